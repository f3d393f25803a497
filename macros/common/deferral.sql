{# What dbt's --defer tells of the other target. #}
{# The node's table there, or none if it has none or this run does not defer. #}
{% macro deferred_table(node) %}
    {% set other = node.get("defer_relation") %}
    {{ return(other and elt_dbt.table_at([other.database, other.schema, other.alias])) }}
{% endmacro %}

{# Each database and schema that may stand there for this one. dbt appends custom schemas to it. #}
{% macro deferred_schemas(schema) %}
    {% set places = [] %}
    {% for node in graph.nodes.values() if node.get("defer_relation") and node.schema.startswith(schema) %}
        {% set other, custom = node.defer_relation, node.schema.removeprefix(schema) %}
        {% do places.append((other.database, other.schema.removesuffix(custom))) %}
    {% endfor %}
    {{ return(places | unique | list) }}
{% endmacro %}

{# Production may defer too, but only to itself. #}
{% macro defers_to_another_target() %}
    {% for node in graph.nodes.values() if node.get("defer_relation") and node.resource_type == "model" %}
        {% set other = node.defer_relation %}
        {% if node.config.get("schema") == other.config.get("schema") and node.config.get(
            "database"
        ) == other.config.get("database") %}
            {% if (node.database, node.schema) != (other.database, other.schema) %}
                {{ return(true) }}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
