{# `dbt run-operation reset_event_example` empties the tables of the models in models/events. #}
{% macro reset_event_example() %}
    {% do adapter.execute("select 1", auto_begin=true) %}  {# begins the transaction that is committed below #}
    {% for node in graph.nodes.values() if node.resource_type == "model" and node.fqn[:2] == ["elt_dbt", "events"] %}
        {% set table = adapter.get_relation(node.database, node.schema, node.alias) %}
        {% if table %}
            {% do adapter.execute("delete from " ~ table) %}
            {% do log("Emptied " ~ node.name ~ ".", info=true) %}
        {% endif %}
    {% endfor %}
    {% do adapter.commit() %}
{% endmacro %}
