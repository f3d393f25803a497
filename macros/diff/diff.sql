{#
    Compares every incoming row with the open rows in one statement, so the source is read once. The
    indicator is N (new), C (changed), D (deleted), I (identical), or X for a delete of a key that
    is not open. `open_rows` is none if there are none. store.sql explains `packed` and `is_split`.
#}
{% macro diff_sql(request, plan, incoming_rows, open_rows, packed=[], is_split=false) %}
    {% set carried = [] %}
    {% if plan.dedupe_by and not plan.changed_at %} {% do carried.append("_elt_rank") %} {% endif %}
    {% if plan.watermark and not plan.changed_at %}
        {% do carried.append("_elt_watermark") %}
    {% endif %}
    {% if not plan.key %}
        {% set incoming_rows = elt_dbt.number_copies_sql(
            request, plan, incoming_rows, "_elt_deleted", "where _elt_deleted = 0"
        ) %}
    {% endif %}
    {% if not open_rows %}
        {{ return(elt_dbt.first_diff_sql(plan, incoming_rows, carried)) }}
    {% endif %}
    {% set blanked = elt_dbt.blanked_columns(request, plan) | map(attribute="name") | list %}
    {% set packed_names = packed | map(attribute="name") | list %}
    {% set own = ["indicator", "valid_from"] + carried + ([] if plan.key else ["_elt_copy"]) %}
    {% set compared = elt_dbt.all_compared_sql(
        request, plan, incoming_rows, open_rows, carried, is_split
    ) %}
    select
        {% for column in plan.columns if column.name not in packed_names -%}
            {% if column.name not in blanked -%} {{ column.quoted }},
            {% else -%}
                case when indicator <> 'I' then {{ column.quoted }} end as {{ column.quoted }},
            {% endif -%}
        {% endfor -%}
        {% if packed -%}
            case
                when indicator <> 'I'
                then
                    {{ elt_dbt.warehouse_facts().packing.pack.format(elt_dbt.column_list(packed)) }}
            end as _elt_packed,
        {% endif -%}
        {{ own | join(", ") }}
    from ({{ compared }}) as classified
{% endmacro %}

{# The columns that are stored as NULL for an identical row, because no later step reads them. #}
{% macro blanked_columns(request, plan) %}
    {% if request.settings.keep_identical %} {{ return([]) }} {% endif %}
    {{ return(plan.columns | rejectattr("roles") | list if plan.key else plan.columns) }}
{% endmacro %}

{% macro all_compared_sql(request, plan, incoming_rows, open_rows, carried, is_split) %}
    {% if not plan.key %}
        {% set open_rows = elt_dbt.number_copies_sql(
            request, plan, open_rows, "valid_from, _elt_copy"
        ) %}
    {% endif %}
    {% if request.settings.load != "full" or is_split %}
        {{ elt_dbt.compared_rows_sql(plan, incoming_rows, "left", open_rows, carried, is_split) }}
    {% elif not plan.columns | selectattr("type.no_full_join") | list %}
        {{ elt_dbt.compared_rows_sql(plan, incoming_rows, "full", open_rows, carried) }}
    {% else %}
        {# The source is stored, so that both joins see the same rows. #}
        {% set reading = "select * from " ~ elt_dbt.work_table(request, incoming_rows) %}
        {{ elt_dbt.compared_rows_sql(plan, reading, "left", open_rows, carried) }}
        union all
        {{ elt_dbt.compared_rows_sql(plan, reading, "right", open_rows, carried) }}
        where incoming._elt_deleted is null
    {% endif %}
{% endmacro %}

{% macro compared_rows_sql(plan, incoming_rows, side, open_rows, carried, is_split=false) %}
    {% set once = elt_dbt.warehouse_facts().evaluate_once %}
    select
        {% for column in plan.columns -%}
            case
                when incoming._elt_deleted {{ "is not null" if "key" in column.roles else "= 0" }}
                then incoming.{{ column.quoted }}
                else kept.{{ column.quoted }}
            end as {{ column.quoted }},
        {% endfor -%}
        {% for name in carried -%} incoming.{{ name }}, {% endfor -%}
        {% if not plan.key -%}
            coalesce(incoming._elt_nth, kept._elt_copy) as _elt_copy,
        {% endif -%}
        {% if once -%} {{ once }} as _elt_once, {% endif -%}
        kept.valid_from,
        case
            when kept.valid_from is null
            then case incoming._elt_deleted when 0 then 'N' else 'X' end
            when incoming._elt_deleted is null or incoming._elt_deleted = 1
            then 'D'
            when {{ elt_dbt.rows_agree(plan.compared if plan.key else [], "incoming", "kept") }}
            then 'I'
            else 'C'
        end as indicator
    from ({{ incoming_rows }}) as incoming {{ side }}
    join
        ({{ open_rows }}) as kept
        on {{ elt_dbt.meets_open_row(plan.key or plan.compared, "kept", is_split) }}
        {% if not plan.key %} and incoming._elt_nth = kept._elt_nth {% endif %}
{% endmacro %}

{% macro first_diff_sql(plan, incoming_rows, carried) %}
    select
        {{ elt_dbt.column_list(plan.columns) }},
        {% for name in carried -%} {{ name }}, {% endfor -%}
        {% if not plan.key -%} _elt_nth as _elt_copy, {% endif -%}
        cast(null as {{ elt_dbt.warehouse_facts().timestamp }}) as valid_from,
        case _elt_deleted when 0 then 'N' else 'X' end as indicator
    from ({{ incoming_rows }}) as incoming
{% endmacro %}

{#
    Without a key, the nth copy of a row in the source is matched with its nth oldest open version.
#}
{% macro number_copies_sql(request, plan, rows, order, filter="") %}
    select
        copies.*,
        row_number() over (
            partition by {{ elt_dbt.grouping_of(plan.compared) | join(", ") }} order by {{ order }}
        ) as _elt_nth
    from ({{ elt_dbt.window_input(request, rows) }}) as copies {{ filter }}
{% endmacro %}
