{# Hands an answer to the runner, which listens to dbt's log. #}
{% macro publish(answer) %} {% do log("elt_dbt result: " ~ tojson(answer)) %} {% endmacro %}
