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

{# The rows of each of several SELECTs with the same columns, in one round trip. #}
{% macro fetch_each(selects) %}
    {% set parts, found = [], [] %}
    {% for select in selects %}
        {% do parts.append(
            "select {} as _elt_place, own_rows.* from ({}) as own_rows".format(
                loop.index0, select
            )
        ) %}
        {% do found.append([]) %}
    {% endfor %}
    {% for row in elt_dbt.fetch_rows(parts | join("\nunion all\n")) %}
        {% do found[row["_elt_place"] | int].append(row) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{% macro counted(number, noun) %}
    {{ return("{:,} {}{}".format(number, noun, "" if number == 1 else "s")) }}
{% endmacro %}
