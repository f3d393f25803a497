{# The one list of our materializations, each with its family. The runner reads this file too. #}
{% macro materializations() %}
    {{
        return(
            {
                "ods_history": "history",
                "dimension_t1": "dimension",
                "dimension_t2": "dimension",
                "elt_map": "map",
            }
        )
    }}
{% endmacro %}

{% materialization ods_history, default %}
    {{ return(elt_dbt.materialize("ods_history")) }}
{% endmaterialization %}

{% materialization dimension_t1, default %}
    {{ return(elt_dbt.materialize("dimension_t1")) }}
{% endmaterialization %}

{% materialization dimension_t2, default %}
    {{ return(elt_dbt.materialize("dimension_t2")) }}
{% endmaterialization %}

{% materialization elt_map, default %}
    {{ return(elt_dbt.materialize("elt_map")) }}
{% endmaterialization %}
