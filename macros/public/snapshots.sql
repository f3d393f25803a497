{# The meta column names for generated snapshot stubs, so that one stub works on every adapter. #}
{% macro snapshot_columns() %}
    {% set names = {"dbt_valid_from": "valid_from", "dbt_valid_to": "valid_to"} %}
    {{ return({} if elt_dbt.warehouse_facts().fixed_snapshot_columns else names) }}
{% endmacro %}
