{#
    Refuses a target that the package or a snapshot maintains, or that dbt builds in no fixed order
    with this model. The package's tables are recognized by their models, by the audit, or by their
    names and columns.
#}
{% macro check_target(request, columns) %}
    {% set table = request.target %}
    {% if elt_dbt.is_our_model(table) or elt_dbt.looks_ours(
        table, columns
    ) or elt_dbt.is_audited(request) %}
        {% do elt_dbt.refuse(request, "our_target") %}
    {% elif request.target_model and not elt_dbt.depends_on(model, request.target_model) %}
        {% do elt_dbt.refuse(request, "unordered_target", request.settings.target.strip("{} ")) %}
    {% endif %}
{% endmacro %}

{% macro is_our_model(relation) %}
    {% set ours, with_tables = [elt_dbt.audit_name(elt_dbt.audit_relation())], ["snapshot"] %}
    {% do with_tables.extend(elt_dbt.materializations() | reject("eq", "elt_map")) %}
    {% for node in graph.nodes.values() | selectattr("config.materialized", "in", with_tables) %}
        {% do ours.append(elt_dbt.audit_name(dict(node, identifier=node.alias))) %}
    {% endfor %}
    {{ return(elt_dbt.audit_name(relation) | lower in ours | map("lower")) }}
{% endmacro %}

{% macro looks_ours(relation, columns) %}
    {% set name = relation.identifier | lower %}
    {% set names = columns | map(attribute="name") | map("lower") | list %}
    {% set is_diff = name.endswith("_diff") and "indicator" in names and "valid_from" in names %}
    {{ return(is_diff or "_elt_changed_at" in names or name.startswith("_elt_")) }}
{% endmacro %}

{% macro is_audited(request) %}
    {% set is_its_load %}
        lower(relation) = {{ elt_dbt.text_literal(elt_dbt.audit_name(request.target) | lower) }}
        and load_number is not null and load_mode in ('full', 'incremental', 'events', 'append', 'capture')
    {% endset %}
    {{ return(elt_dbt.count_where(request.audit ~ " as loads", {"loads": is_its_load}).loads) }}
{% endmacro %}

{#
    On a warehouse without locks, two models running at once could both insert the same missing key.
#}
{% macro check_other_maps(request) %}
    {% set threads, table = invocation_args_dict.get("threads") or target.threads, request.target %}
    {% if threads == 1 or not elt_dbt.warehouse_facts().takes_no_lock %}
        {{ return(none) }}
    {% endif %}
    {% set path = [table.database, table.schema, table.identifier] %}
    {% for id in selected_resources if id != model.unique_id and id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% set adds = (
            node.config.materialized == "elt_map"
            and node.config.meta.get("elt_action") != "update"
        ) %}
        {% set adds_here = adds and elt_dbt.resolve_target(node)[0] | lower == path | lower %}
        {% if adds_here and not (
            elt_dbt.depends_on(model, id) or elt_dbt.depends_on(node, model.unique_id)
        ) %}
            {% do elt_dbt.refuse(request, "unordered_maps", node.name) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{% macro depends_on(node, id) %} {{ return(id in elt_dbt.ancestors_of(node)) }} {% endmacro %}
