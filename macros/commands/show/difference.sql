{#
    The changes between two times. It uses a load's diff to compare the versions that began in
    between with those that ended.
#}
{% macro show_changes(request, stored, plan, question) %}
    {% set plan, ended, began = elt_dbt.differing_versions(stored, plan, question) %}
    {# Without a key, every column tells rows apart. #}
    {% set plan = elt_dbt.with_columns(plan, question.columns) if plan.key else plan %}
    {% set any_ended = elt_dbt.count_where("(" ~ ended ~ ") as ended", {"total": "1 = 1"}).total %}
    {% set select = elt_dbt.diff_sql(request, plan, began, any_ended and ended) %}
    {#
        If no version ended, a work table would save no join, and could be as large as the history.
    #}
    {% set diff = (
        elt_dbt.work_table(request, select) if any_ended else "(" ~ select ~ ") as diff"
    ) %}
    {% set result = elt_dbt.new_result(
        counts=elt_dbt.count_diff(diff), diff=diff, open_rows=ended
    ) %}
    {% set found = {"columns": plan.columns, "counts": result.counts} %}
    {{ return((found, elt_dbt.changes_selects(plan, result, question.limit))) }}
{% endmacro %}

{# Returns the plan with the first key that is unique on both sides of the diff, and those sides. #}
{% macro differing_versions(stored, plan, question) %}
    {% set start, end = elt_dbt.valid_at_sql(question.start), elt_dbt.valid_at_sql(question.end) %}
    {% for key in elt_dbt.keys_to_try(stored, plan, question.start, question.end) %}
        {% set plan, sides, clashes, is_last = elt_dbt.with_key(plan, key), [], [], loop.last %}
        {% for here, there, own in [
            (start, end, "valid_from, 0 as _elt_copy"),
            (end, start, "0 as _elt_deleted"),
        ] %}
            {% set condition = "{} and not ({})".format(here, there) %}
            {% set side = elt_dbt.followed_versions_sql(
                stored, plan, question.filters, condition, start ~ " or " ~ end, [own]
            ) %}
            {% do sides.append(side) %}
            {% do clashes.append(
                not is_last and elt_dbt.has_duplicates("(" ~ side ~ ") as side", plan.key)
            ) %}
        {% endfor %}
        {% if true not in clashes %} {{ return([plan] + sides) }} {% endif %}
    {% endfor %}
{% endmacro %}
