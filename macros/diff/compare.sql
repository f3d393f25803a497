{#
    A full or an incremental load, in which the source says what each row is now. Returns a result
    whose diff is checked and has one row per key. `open_rows` is none if the table has no rows.
#}
{% macro compare_rows(request, plan, open_rows) %}
    {% set source_rows, notes = elt_dbt.source_rows_sql(request, plan), [] %}
    {% set join_key = elt_dbt.key_for_joins(plan.key, open_rows) %}
    {% set detects = open_rows and elt_dbt.detects_deletes(request) %}
    {% if detects %}
        {% set rows = elt_dbt.with_absent_sql(
            request, dict(plan, key=join_key), source_rows, open_rows
        ) %}
        {# The rows are stored, so that the planner sees how few they are. #}
        {% set source_rows = "select * from " ~ elt_dbt.work_table(request, rows) %}
    {% endif %}
    {% set diff, counts, is_split = elt_dbt.store_diff(
        request, dict(plan, key=join_key), source_rows, open_rows
    ) %}
    {% set has_duplicates, watermark = counts.pop("duplicates", 0), elt_dbt.next_watermark(
        plan, diff
    ) %}
    {% if has_duplicates or plan.key_retyped or (plan.key and plan.key_changed) %}
        {% do elt_dbt.check_open_rows(request, plan.key, open_rows) %}
    {% endif %}
    {% if has_duplicates %}
        {% set indicator = elt_dbt.own_column("indicator", "text") %}
        {% set diff, notes = elt_dbt.resolve_duplicates(
            request, plan, diff, plan.key, [indicator]
        ) %}
        {% set counts = elt_dbt.count_diff(diff) %}
    {% endif %}
    {% if detects %}
        {% do notes.extend(
            elt_dbt.check_detected_deletes(request, plan, diff, counts, open_rows)
        ) %}
    {% else %} {% do elt_dbt.check_deletes(request, plan, counts) %}
    {% endif %}
    {% set result = elt_dbt.new_result(counts=counts, notes=notes, watermark=watermark) %}
    {{
        return(
            dict(result, diff=diff, open_rows=open_rows, is_split=is_split, join_key=join_key)
        )
    }}
{% endmacro %}

{#
    The key for joins. A column with no NULL among the open rows is compared by its plain form,
    which joins faster.
#}
{% macro key_for_joins(key, open_rows) %}
    {% set conditions, columns = {}, [] %}
    {% for column in key if open_rows %}
        {% if elt_dbt.plain_forms(column) %}
            {% do conditions.update({loop.index: column.quoted ~ " is null"}) %}
        {% endif %}
    {% endfor %}
    {% if not conditions %} {{ return(key) }} {% endif %}
    {% set nulls = elt_dbt.count_where("(" ~ open_rows ~ ") as kept", conditions) %}
    {% for column in key %}
        {% set is_plain = nulls.get(loop.index) == 0 %}
        {% do columns.append(
            dict(column, forms=elt_dbt.plain_forms(column)) if is_plain else column
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# The rows of each indicator and, given a key, `duplicates`: above 0 if it is not unique. #}
{% macro count_diff(diff, key=none) %}
    {% set count = elt_dbt.warehouse_facts().count %}
    {% set select %}
        select
            {% for indicator in "NCDI" -%}
                {{ count }}(case when indicator = '{{ indicator }}' then 1 end) as rows_{{ loop.index }},
            {% endfor -%}
            {{ elt_dbt.count_duplicates_sql(diff, key, in_aggregate=true) if key else 0 }} as duplicates
        from {{ diff }}
    {% endset %}
    {% set names = ["new", "changed", "deleted", "identical"] + (["duplicates"] if key else []) %}
    {{ return(dict(zip(names, elt_dbt.fetch_rows(select)[0].values() | map("int")))) }}
{% endmacro %}
