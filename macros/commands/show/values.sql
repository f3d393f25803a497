{# Values go to the runner as exact text, because every driver rounds or reformats some type. #}
{% macro as_text_sql(columns) %}
    {% set values = [] %}
    {% for column in columns %}
        {% do values.append(elt_dbt.text_sql(column) ~ " as _elt_value_" ~ loop.index) %}
    {% endfor %}
    {{ return(values | join(", ")) }}
{% endmacro %}

{% macro text_sql(column) %}
    {% set family, hex = column.type.family, elt_dbt.warehouse_facts().binary_text %}
    {% if family == "text" %} {{ return(column.quoted) }}
    {% elif family == "binary" and hex %} {{ return(hex.format(column.quoted)) }}
    {% endif %}
    {{ return(elt_dbt.cast_exactly(column.quoted, column.type, elt_dbt.standard_type("text"))) }}
{% endmacro %}

{# The first `limit` of `rows` in that order. Without a limit, all rows in no particular order. #}
{% macro first_rows_sql(rows, order, limit) %}
    {% set template = elt_dbt.warehouse_facts().first_rows %}
    {{ return(template.format(rows, order, limit | int) if limit else rows) }}
{% endmacro %}

{# Rows are ordered by the key or, without a key, by the first few columns. #}
{% macro row_order(plan) %}
    {{ return(elt_dbt.key_order(plan.key or plan.columns[:5])) }}
{% endmacro %}
