{# Stores a SELECT's rows for this load alone, and returns how to refer to them. #}
{% macro work_table(request, select) %}
    {% do request.work_tables.append("_elt_work_" ~ (request.work_tables | length + 1)) %}
    {{ return(elt_dbt.create_work_table(request.work_tables[-1], select)) }}
{% endmacro %}

{# A planner that refuses a window over a constant cannot see one in a work table. #}
{% macro window_input(request, select) %}
    {% if not elt_dbt.warehouse_facts().refuses_constant_windows %} {{ return(select) }} {% endif %}
    {{ return("select * from " ~ elt_dbt.work_table(request, select)) }}
{% endmacro %}
