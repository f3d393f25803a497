{#
    The latest versions of each row that has ever matched the filters, with the end of the previous
    version and the start of the next.
#}
{% macro show_story(request, stored, plan, question) %}
    {% set plan, versions = elt_dbt.story_versions(request, stored, plan, question.filters) %}
    {% set times = [] %}
    {% for name in ["valid_from", "valid_to", "_elt_before", "_elt_after"] %}
        {% do times.append(elt_dbt.own_column(name, "timestamp")) %}
    {% endfor %}
    {% set order = elt_dbt.row_order(plan) %}
    {% set latest_first, oldest_first = (
        (order ~ ", valid_from desc", order ~ ", valid_from")
        if plan.key
        else ("valid_from desc, " ~ order, "valid_from, " ~ order)
    ) %}
    {% set select %}
        select {{ elt_dbt.as_text_sql(plan.columns + times) }}
        from ({{ elt_dbt.first_rows_sql(versions, latest_first, question.limit) }}) as shown
        order by {{ oldest_first }}
    {% endset %}
    {% set corrections = elt_dbt.story_corrections(request, stored, plan, versions) %}
    {{
        return(
            (dict(elt_dbt.columns_and_total(plan, versions), corrections=corrections), [select])
        )
    }}
{% endmacro %}

{# Returns the plan with the first key by which no two of the versions overlap, and their SQL. #}
{% macro story_versions(request, stored, plan, filters) %}
    {% for key in elt_dbt.keys_to_try(stored, plan) %}
        {% set plan = elt_dbt.with_key(plan, key) %}
        {% set select = elt_dbt.followed_versions_sql(stored, plan, filters, "1 = 1", "1 = 1") %}
        {% set versions = elt_dbt.with_neighbours_sql(plan, elt_dbt.work_table(request, select)) %}
        {% set conditions = {"clashes": "_elt_before > valid_from"} %}
        {% if loop.last or not elt_dbt.count_where(
            "(" ~ versions ~ ") as placed", conditions
        ).clashes %}
            {{ return((plan, versions)) }}
        {% endif %}
    {% endfor %}
{% endmacro %}

{#
    Adds the previous version's end and the next version's start. Both are NULL if there is no key.
#}
{% macro with_neighbours_sql(plan, work) %}
    {% set window = "over (partition by {} order by valid_from)".format(
        elt_dbt.grouping_of(plan.key) | join(", ")
    ) %}
    {% set never = "cast(null as {})".format(elt_dbt.warehouse_facts().timestamp) %}
    select
        versions.*,
        {{ "lag(valid_to) " ~ window if plan.key else never }} as _elt_before,
        {{ "lead(valid_from) " ~ window if plan.key else never }} as _elt_after
    from {{ work }} as versions
{% endmacro %}
