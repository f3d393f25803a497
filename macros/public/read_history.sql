{% macro current(history) -%}
    (select * from {{ elt_dbt.with_alias(history) }} where valid_to = {{ elt_dbt.open_end() }})
{%- endmacro %}

{% macro as_of(history, time) -%}
    {%- set moment = elt_dbt.moment_sql(time) -%}
    (
        select *
        from {{ elt_dbt.with_alias(history) }}
        where valid_from <= {{ moment }} and {{ moment }} < valid_to
    )
{%- endmacro %}

{% macro changes(history) %} {{ return(elt_dbt.diff_of(history)) }} {% endmacro %}
