{#
    Judges every incoming row against the open rows in one statement, so the source is read once.
    Besides N, C, D and I, the indicator X marks a delete of a key that is not open.
#}
{% macro diff_sql(load, incoming_rows, packed=[]) %}
    {% set carried = (["_elt_rank"] if load.dedupe_by else []) + (
        ["_elt_watermark"] if load.watermark else []
    ) %}
    {% set carried = [] if load.changed_at else carried %}
    {% set incoming_rows = (
        incoming_rows
        if load.key
        else elt_dbt.number_copies_sql(
            load, incoming_rows, "_elt_deleted", "where _elt_deleted = 0"
        )
    ) %}
    {% if not load.versions %}
        {{ return(elt_dbt.first_diff_sql(load, incoming_rows, carried)) }}
    {% endif %}
    select
        {% set packed_names = packed | map(attribute="name") | list -%}
        {% for column in load.columns if column.name not in packed_names -%}
            {% if elt_dbt.kept_if_identical(load, column) -%} {{ column.quoted }},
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
        {{
            (["indicator", "valid_from"] + carried + ([] if load.key else ["_elt_copy"])) | join(
                ", "
            )
        }}
    from ({{ elt_dbt.all_judged_sql(load, incoming_rows, carried) }}) as judged
{% endmacro %}

{# An identical row keeps only what the check for repeated keys needs. #}
{% macro kept_if_identical(load, column) %}
    {{ return(load.settings.keep_identical or (load.key and column.roles)) }}
{% endmacro %}

{% macro all_judged_sql(load, incoming_rows, carried) %}
    {% set open_rows = load.kind.open_rows_sql(load) %}
    {% set open_rows = (
        open_rows
        if load.key
        else elt_dbt.number_copies_sql(load, open_rows, "valid_from, _elt_copy")
    ) %}
    {% if load.settings.load != "full" or load.in_halves %}
        {{ elt_dbt.judged_rows_sql(load, incoming_rows, "left", open_rows, carried) }}
    {% elif not load.columns | selectattr("type.no_full_join") | list %}
        {{ elt_dbt.judged_rows_sql(load, incoming_rows, "full", open_rows, carried) }}
    {% else %}
        {# Stored, so that both halves judge one reading of the source. #}
        {% set stored = "select * from " ~ elt_dbt.work_table(load, incoming_rows) %}
        {{ elt_dbt.judged_rows_sql(load, stored, "left", open_rows, carried) }}
        union all
        {{ elt_dbt.judged_rows_sql(load, stored, "right", open_rows, carried) }}
        where incoming._elt_deleted is null
    {% endif %}
{% endmacro %}

{% macro judged_rows_sql(load, incoming_rows, side, open_rows, carried) %}
    select
        {% for column in load.columns -%}
            case
                when incoming._elt_deleted {{ "is not null" if "key" in column.roles else "= 0" }}
                then incoming.{{ column.quoted }}
                else kept.{{ column.quoted }}
            end as {{ column.quoted }},
        {% endfor -%}
        {% for name in carried -%} incoming.{{ name }}, {% endfor -%}
        {% if not load.key -%}
            coalesce(incoming._elt_nth, kept._elt_copy) as _elt_copy,
        {% endif -%}
        {% if elt_dbt.warehouse_facts().evaluate_once -%}
            {{ elt_dbt.warehouse_facts().evaluate_once }} as _elt_once,
        {% endif -%}
        kept.valid_from,
        case
            when kept.valid_from is null
            then case incoming._elt_deleted when 0 then 'N' else 'X' end
            when incoming._elt_deleted is null or incoming._elt_deleted = 1
            then 'D'
            when {{ elt_dbt.rows_agree(load.compared if load.key else [], "incoming", "kept") }}
            then 'I'
            else 'C'
        end as indicator
    from ({{ incoming_rows }}) as incoming {{ side }}
    join
        ({{ open_rows }}) as kept
        on {{ elt_dbt.meets_open_row(load, load.key or load.compared, "incoming", "kept") }}
        {% if not load.key %} and incoming._elt_nth = kept._elt_nth {% endif %}
{% endmacro %}

{% macro first_diff_sql(load, incoming_rows, carried) %}
    select
        {{ elt_dbt.column_list(load.columns) }},
        {% for name in carried -%} {{ name }}, {% endfor -%}
        {% if not load.key -%} _elt_nth as _elt_copy, {% endif -%}
        cast(null as {{ elt_dbt.warehouse_facts().timestamp }}) as valid_from,
        case _elt_deleted when 0 then 'N' else 'X' end as indicator
    from ({{ incoming_rows }}) as incoming
{% endmacro %}

{# Without a key, the nth copy of a row in the source meets the nth oldest open one. #}
{% macro number_copies_sql(load, rows, order, filter="") %}
    select
        copies.*,
        row_number() over (
            partition by {{ elt_dbt.identity_of(load.compared) | join(", ") }} order by {{ order }}
        ) as _elt_nth
    from ({{ elt_dbt.window_input(load, rows) }}) as copies {{ filter }}
{% endmacro %}

{# The rows of each kind and, in the same round trip, `repeats`: above 0 if a value of `key` repeats. #}
{% macro count_diff(work, key=none) %}
    {% set count = elt_dbt.warehouse_facts().count %}
    {% set select %}
        select
            {% for indicator in "NCDI" -%}
                {{ count }}(case when indicator = '{{ indicator }}' then 1 end) as rows_{{ loop.index }},
            {% endfor -%}
            {{ elt_dbt.any_repeats_sql(work, key) if key else 0 }} as repeats
        from {{ work }}
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0].values() | map("int") | list %}
    {{ return(dict(zip(["new", "changed", "deleted", "identical", "repeats"], found))) }}
{% endmacro %}

{# How many rows meet each of the named conditions. #}
{% macro count_where(rows, conditions) %}
    {% set select %}
        select
            {% for name, condition in conditions.items() -%}
                {{ elt_dbt.warehouse_facts().count }}(case when {{ condition }} then 1 end) as rows_{{ name }}{{ "," if not loop.last }}
            {% endfor -%}
        from {{ rows }}
    {% endset %}
    {{ return(dict(zip(conditions, elt_dbt.fetch_rows(select)[0].values() | map("int")))) }}
{% endmacro %}
