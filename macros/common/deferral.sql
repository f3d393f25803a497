{# The other target, when dbt runs with --defer. #}
{# The node's table there, or none if it has none or this run does not defer. #}
{% macro deferred_table(node) %}
    {% set other = node.get("defer_relation") %}
    {{ return(other and elt_dbt.table_at([other.database, other.schema, other.alias])) }}
{% endmacro %}

{#
    Each database and schema there that may correspond to this schema, without dbt's custom
    suffixes.
#}
{% macro deferred_schemas(schema) %}
    {% set places = [] %}
    {% for node in graph.nodes.values() if node.get("defer_relation") and node.schema.startswith(schema) %}
        {% set other, custom = node.defer_relation, node.schema.removeprefix(schema) %}
        {% do places.append((other.database, other.schema.removesuffix(custom))) %}
    {% endfor %}
    {{ return(places | unique | list) }}
{% endmacro %}

{# A production run may use --defer too, and then defers to itself. #}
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
