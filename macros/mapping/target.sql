{#
    Resolves a model's elt_target. Returns its database, schema and name, or none if it is invalid.
    Also returns the node that it names, if it is written as a call of source or ref.
#}
{% macro resolve_target(node) %}
    {% set text = node.config.meta.get("elt_target") %}
    {% if text is not string %} {{ return((none, none)) }} {% endif %}
    {% set call = modules.re.match("[{\\s]*(source|ref)\\s*[(](.*)", text) %}
    {% if not call %} {{ return((elt_dbt.read_path(text, node), none)) }} {% endif %}
    {% set found = elt_dbt.called_node(call) %}
    {% set path = found and [found.database, found.schema, found.identifier or found.alias] %}
    {{ return((path, found)) }}
{% endmacro %}

{% macro called_node(call) %}
    {% set parts = modules.re.split("\\b(?:v|version)\\s*=\\s*", call[2]) %}
    {% set names = modules.re.findall("[\\w-]+", parts[0]) %}
    {% set version = modules.re.findall("[\\w.]+", parts[1:] | join) | first %}
    {% set found = [] %}
    {% for node in (graph.sources if call[1] == "source" else graph.nodes).values() if node.name == names | last and node.resource_type != "test" %}
        {% if names[:-1] in [[], [node.source_name or node.package_name]] and node.get(
            "version"
        ) | string == (version or node.get("latest_version") | string) %}
            {% do found.append(node) %}
        {% endif %}
    {% endfor %}
    {% set own = found | selectattr("package_name", "eq", model.package_name) | list %}
    {{ return((own or found or [none])[0]) }}
{% endmacro %}
