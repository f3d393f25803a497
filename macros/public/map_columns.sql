{% macro map_columns(inputs, expressions={}) %}
    {% set table = elt_dbt.can_describe_inputs() and elt_dbt.mapped_table() %}
    {% if not table %}
        {{ return("/* the columns follow once the target and the inputs exist */ *") }}
    {% endif %}
    {% set values = elt_dbt.match_columns(table, elt_dbt.input_columns(inputs), expressions) %}
    {% do elt_dbt.probe_expressions(inputs, expressions) %}
    {% set items = [] %}
    {% for name, value in values.items() %}
        {% do items.append(value ~ " as " ~ elt_dbt.quote_name(name)) %}
    {% endfor %}
    {{ return(items | join(",\n    ")) }}
{% endmacro %}
