{# Stores a SELECT's rows for this load alone, and returns how to refer to them. #}
{% macro work_table(request, select) %}
    {% do request.work_tables.append("_elt_work_" ~ (request.work_tables | length + 1)) %}
    {{ return(elt_dbt.create_work_table(request.work_tables[-1], select)) }}
{% endmacro %}

{# Some planners reject a window over a constant column. A work table hides that it is constant. #}
{% macro window_input(request, select) %}
    {% if not elt_dbt.warehouse_facts().refuses_constant_windows %} {{ return(select) }} {% endif %}
    {{ return("select * from " ~ elt_dbt.work_table(request, select)) }}
{% endmacro %}
