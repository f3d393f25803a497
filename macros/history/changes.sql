{#
    A history's diff table. dbt clone copies only the history, and then the deferred target's diff
    table is used.
#}
{% macro diff_of(history) %}
    {% set diff = elt_dbt.companion(history, "_diff") %}
    {% set is_running = execute and "nodes" in graph and not elt_dbt.is_only_compiling() %}
    {% set is_view = is_running and (load_cached_relation(history) or {}).is_view %}
    {# If the history is a view, any diff table here is left over from an earlier history. #}
    {% if not is_running or (not is_view and elt_dbt.is_there(diff)) or not elt_dbt.is_there(
        history
    ) %}
        {{ return(diff) }}
    {% endif %}
    {% for id in model.depends_on.nodes if id in graph.nodes and graph.nodes[id].alias == history.identifier %}
        {% set other = elt_dbt.deferred_table(graph.nodes[id]) %}
        {% set deferred = other and diff.incorporate(
            path={"database": other.database, "schema": other.schema}
        ) %}
        {% if deferred and elt_dbt.is_there(deferred) %} {{ return(deferred) }} {% endif %}
    {% endfor %}
    {% set problem = "{0} has no diff table in this target, as after dbt clone. Give dbt --defer to read the other target's, or copy both tables with elt-dbt copy." %}
    {% set tell = exceptions.raise_compiler_error if is_view else exceptions.warn %}
    {% do tell(problem.format(history.identifier)) %}
    {{ return(diff) }}
{% endmacro %}

{# dbt's cache lacks a table that a concurrent run has made, so a miss is checked in the catalog. #}
{% macro is_there(relation) %}
    {% if load_cached_relation(relation) %} {{ return(true) }} {% endif %}
    {% set names = list_relations_without_caching(relation.without_identifier()) | map(
        attribute="name"
    ) %}
    {{ return(relation.identifier | lower in names | map("lower")) }}
{% endmacro %}
