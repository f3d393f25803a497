{#
    Whether a macro may query this node's inputs. It may not while dbt parses, or compiles for the
    docs before the inputs are built. It then returns placeholder SQL, which is never run.
#}
{% macro can_describe_inputs() %}
    {% if not execute or not elt_dbt.is_only_compiling() %} {{ return(execute) }} {% endif %}
    {% for id in model.depends_on.nodes if id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% set is_built = elt_dbt.table_at(
            [node.database, node.schema, node.alias]
        ) or elt_dbt.deferred_table(node) %}
        {% if not is_built and node.config.materialized not in ["ephemeral", "elt_map"] %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{% macro is_only_compiling() %} {{ return(flags.WHICH in ["compile", "generate"]) }} {% endmacro %}
