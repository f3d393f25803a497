{# The adapter lets a contract say timestamp and boolean. #}
{% macro synapse__type_synonyms() %}
    {{ return(elt_dbt.default__type_synonyms({"timestamp": "datetime2", "boolean": "bit"})) }}
{% endmacro %}
