{# The arguments after the history are named like a snapshot's configs, so that those can be copied. #}
{% macro as_snapshot(
    history,
    unique_key=none,
    updated_at=none,
    dbt_valid_to_current=none,
    snapshot_meta_column_names={},
    protect_snapshot=true
) -%}
    {%- if not elt_dbt.can_read_inputs("as_snapshot") -%}
        {{ return(elt_dbt.unbuilt_sql("as_snapshot")) }}
    {%- endif -%}
    {%- set described = elt_dbt.describe_versions(history, "as_snapshot") -%}
    {%- set names = elt_dbt.snapshot_names(snapshot_meta_column_names or {}) -%}
    {%- set columns = elt_dbt.columns_as_in_source(described) -%}
    {%- do elt_dbt.check_snapshot_names(described, columns, names) -%}
    {%- set key = elt_dbt.snapshot_key_parts(history, described, columns, unique_key) -%}
    {%- set dated_by = updated_at and elt_dbt.required_column(
        described.label, columns, updated_at
    ) -%}
    {%- if protect_snapshot -%}
        {%- do elt_dbt.check_replaced_snapshot(history, described, names) -%}
    {%- endif -%}
    {%- set end = "nullif(_elt_to, " ~ elt_dbt.open_end() ~ ")" -%}
    (
        select
            {{ elt_dbt.column_list(columns.values()) }},
            {{ elt_dbt.snapshot_id_sql(key or ["_elt_nth"], dated_by) }} as {{ names.dbt_scd_id }},
            _elt_from as {{ names.dbt_updated_at }},
            _elt_from as {{ names.dbt_valid_from }},
            {{
                (
                    "coalesce({}, {})".format(end, dbt_valid_to_current)
                    if dbt_valid_to_current
                    else end
                )
            }} as {{ names.dbt_valid_to }}
        from ({{ elt_dbt.snapshot_rows_sql(described, columns, not key) }}) as renamed
    )
{%- endmacro %}
