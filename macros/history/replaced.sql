{#
    A history that `replaces` a snapshot must adopt it before its first load, or it would lack the
    snapshot's past for good. The runner does that, and plain dbt cannot. Returns a result if the
    load is skipped, and otherwise notes.
#}
{% macro await_adoption(request, stored) %}
    {% set name = request.settings.replaces %}
    {% if not name or stored.versions or stored.last %} {{ return((none, [])) }} {% endif %}
    {% set table, known, hint = elt_dbt.replaced_table(name) %}
    {% if not table and known %}
        {% set note = "This target has no rows in {0}, so the history begins without the versions of {1}. If they are in another table, run elt-dbt undo --select {2}, write replaces as that schema.table, and run elt-dbt discover and elt-dbt run." %}
        {{ return((none, [note.format(known, name, model.name)])) }}
    {% elif elt_dbt.defers_to_another_target() %}
        {{ return((none, ["Under --defer, the history begins without adopting " ~ name ~ "."])) }}
    {% elif not table %} {% do elt_dbt.refuse(request, "replaces_unknown", name, hint) %}
    {% elif request.report is none %}
        {% do elt_dbt.refuse(request, "awaits_adoption", name, model.name) %}
    {% endif %}
    {% set message = "Not planned: a run first adopts " ~ name ~ "." %}
    {{ return((elt_dbt.skipped("awaits_adoption", message), [])) }}
{% endmacro %}

{#
    Returns the replaced table if it has rows here, its schema.table if the name is known to be
    right, and otherwise a hint.
#}
{% macro replaced_table(name) %}
    {# Macros cannot see a disabled snapshot, so the runner tells them of it. #}
    {% set paths = [var("_elt_replaced", {}).get(model.name)] %}
    {% for node in graph.nodes.values() if node.resource_type == "snapshot" and node.name | lower == name | lower %}
        {% do paths.append([node.database, node.schema, node.alias]) %}
    {% endfor %}
    {% set known = paths | select | first %}
    {% set path = known or elt_dbt.read_path(name, model) %}
    {% set table, hint = elt_dbt.find_table(path) if path else (none, "") %}
    {% set has_rows = table and elt_dbt.count_where(table, {"old": "1 = 1"}).old %}
    {{
        return(
            (table if has_rows else none, path[1:] | join(".") if known or table else none, hint)
        )
    }}
{% endmacro %}

{# For the runner, which calls this only for a history with no load in the audit. #}
{% macro report_awaited_adoption(report) %}
    {% set request = elt_dbt.with_settings(elt_dbt.new_request("ods_history", report)) %}
    {% set name = request.settings.replaces %}
    {% set is_new = not elt_dbt.inspect_history(request).versions %}
    {% do report.update(awaits=is_new and elt_dbt.replaced_table(name)[0] is not none) %}
{% endmacro %}
