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

{% macro counted(number, noun) %}
    {{ return("{:,} {}{}".format(number, noun, "" if number == 1 else "s")) }}
{% endmacro %}
