{% macro default__lake_problem(lake) %} {{ return(none) }} {% endmacro %}

{# Most of the lake's types have their standard names. `names` has the warehouse's exceptions. #}
{% macro named_stage_type(column, names) %}
    {% set facts = elt_dbt.warehouse_facts() %}
    {% set usual = {
        "text": facts.text,
        "numeric": facts.text,
        "double": facts.float,
        "boolean": facts.boolean,
        "timestamp": facts.timestamp,
        "decimal": facts.decimal | format(column.precision or 0, column.scale or 0),
    } %}
    {{ return({"declared": names.get(column.type) or usual.get(column.type, column.type)}) }}
{% endmacro %}

{# Runs in the open transaction. #}
{% macro default__replace_stage(stage, fresh, exists) %}
    {% do elt_dbt.drop_table_if_there(stage) %}
    {% do elt_dbt.run_sql("alter table " ~ fresh ~ " rename to " ~ elt_dbt.bare_name(stage)) %}
{% endmacro %}

{% macro stage_definitions(columns) %}
    {% set definitions = [] %}
    {% for column in columns %}
        {% do definitions.append(column.quoted ~ " " ~ column.declared) %}
    {% endfor %}
    {{ return(definitions) }}
{% endmacro %}
