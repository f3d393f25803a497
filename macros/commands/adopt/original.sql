{#
    `original`: the other tool's history. It is read once into a work table, so that the checks see
    exactly the rows that are copied.
    - table: the other tool's table.
    - rows: the work table, with the history's column names and converted dates.
    - columns: the columns to copy, by their new names.
    - deleted: the column that flags a delete marker, if there is one.
    - tool: the tool that wrote the table, if that is known.
#}
{% macro read_original(request, table, old, source_columns) %}
    {% set columns = elt_dbt.select_columns("select * from " ~ table) %}
    {% set source_names = source_columns | map(attribute="name") | list %}
    {% set layout, values = (
        old.lay_out(columns, source_names, request.settings.exclude_columns),
        [],
    ) %}
    {% do elt_dbt.check_snapshot_clock(request, table, layout, old) %}
    {% for name, column in layout.columns.items() %}
        {% do values.append(
            elt_dbt.read_as(column, column.type) ~ " as " ~ elt_dbt.quote_name(name)
        ) %}
    {% endfor %}
    {% set select %}
        select
            {{ values | join(", ") }},
            {{ elt_dbt.adopted_dates_sql(layout, old) }},
            {{ elt_dbt.delete_flag_sql(layout.deleted) }} as _elt_deleted
        from {{ table }}
    {% endset %}
    {% set fields = {
        "table": table,
        "rows": elt_dbt.work_table(request, select),
        "columns": layout.columns,
        "deleted": layout.deleted,
        "tool": layout.tool,
    } %}
    {{ return(fields) }}
{% endmacro %}

{# 1 for a row that only records a delete, 0 for a version, and NULL if the flag says neither. #}
{% macro delete_flag_sql(column) %}
    {% if not column %} {{ return("0") }} {% endif %}
    {% set flag = "lower(rtrim(coalesce({}, '')))".format(elt_dbt.text_sql(column)) %}
    case
        when {{ flag }} in ('true', 't', '1', 'y', 'yes')
        then 1
        when {{ flag }} in ('false', 'f', '0', 'n', 'no', '')
        then 0
    end
{% endmacro %}

{# The old rows that meet a condition, under the history's names and types. #}
{% macro adopted_rows_sql(plan, original, condition="_elt_deleted = 0 and valid_from < valid_to") %}
    select
        {% for column in plan.columns -%}
            {{ elt_dbt.read_as(column.stored, column.type) }} as {{ column.quoted }},
        {% endfor -%}
        valid_from,
        valid_to,
        _elt_deleted
    from {{ original.rows }}
    where {{ condition }}
{% endmacro %}

{# Returns the number of `versions` to copy and of `open_rows`, the `last_change` and `notes`. #}
{% macro count_adopted(request, original) %}
    {% set count, open_end = elt_dbt.warehouse_facts().count, elt_dbt.open_end() %}
    {% set is_kept = "_elt_deleted = 0 and valid_from < valid_to" %}
    {% set select %}
        select
            {{ count }}(case when {{ is_kept }} then 1 end) as versions,
            {{ count }}(case when {{ is_kept }} and valid_to = {{ open_end }} then 1 end) as open_rows,
            {{ count }}(case when _elt_deleted = 0 and valid_from = valid_to then 1 end) as timeless,
            {{ count }}(case when _elt_deleted = 1 then 1 end) as markers,
            max(case when {{ is_kept }} then case when valid_to = {{ open_end }} then valid_from else valid_to end end) as last_change
        from {{ original.rows }}
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0] %}
    {% if not found.versions %}
        {% do elt_dbt.refuse(request, "adopted_nothing", original.table.identifier) %}
    {% endif %}
    {% set notes = [] %}
    {% if found.markers %}
        {% set markers = elt_dbt.counted(found.markers | int, "delete marker") %}
        {% do notes.append("Left out " ~ markers ~ ": here, a deleted key has no row.") %}
    {% endif %}
    {% if found.timeless %}
        {% set timeless = elt_dbt.counted(found.timeless | int, "version") %}
        {% do notes.append("Left out " ~ timeless ~ " with the same start and end.") %}
    {% endif %}
    {{ return(dict(found, notes=notes)) }}
{% endmacro %}
