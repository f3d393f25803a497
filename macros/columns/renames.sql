{# The entries of `renamed` that this load must apply, as stored names: old to new. #}
{% macro pending_renames(request, source_columns, kept_names, records) %}
    {% set settings, reserved = request.settings, request.materialization.reserved %}
    {% set renames, source_names = {}, source_columns | map(attribute="name") | list %}
    {% for old, new in settings.renamed.items() %}
        {% set kept_old = elt_dbt.find_name(elt_dbt.stored_name(old, reserved), kept_names) %}
        {% set kept_new = elt_dbt.find_name(elt_dbt.stored_name(new, reserved), kept_names) %}
        {% set offered = elt_dbt.find_name(new, source_names) %}
        {% set is_applied = kept_new and records.get(kept_new, {}).was == kept_old %}
        {#
            A rename that is set for the whole source does not apply to a table that has both
            columns.
        #}
        {% set is_meant = "renamed" not in settings.optional or not elt_dbt.find_name(
            old, source_names
        ) %}
        {% if not kept_new and not offered %}
            {# In a chain of renames, the middle name is gone from both. #}
            {% if new not in settings.renamed or kept_old %}
                {% do elt_dbt.unknown_column(request, source_columns, "renamed", new) %}
            {% endif %}
        {% elif kept_old and is_meant and not is_applied %}
            {% set name = elt_dbt.stored_name(offered or new, reserved) %}
            {% if kept_new not in [none, kept_old] or name in renames.values() %}
                {% do elt_dbt.refuse(request, "renamed_onto_column", old, new) %}
            {% endif %}
            {% do renames.update({kept_old: name}) %}
        {% endif %}
    {% endfor %}
    {{ return(renames) }}
{% endmacro %}

{#
    What the last load recorded of each column, under the column's present name. Where DDL commits,
    a load may have renamed a column and then failed before it recorded that.
#}
{% macro recorded_columns(request, stored) %}
    {% set records, reserved = (
        dict(stored.last.columns if stored.last else {}),
        request.materialization.reserved,
    ) %}
    {% set names = stored.tables.target | map(attribute="name") | list %}
    {% for old, new in request.settings.renamed.items() %}
        {% set recorded = elt_dbt.find_name(elt_dbt.stored_name(old, reserved), records | list) %}
        {% set kept = elt_dbt.find_name(elt_dbt.stored_name(new, reserved), names) %}
        {# If both names are in the table, the later one was added. #}
        {% if recorded and kept and kept not in records and recorded not in names[
            : names.index(kept)
        ] %}
            {% do records.update(
                {kept: dict(records.pop(recorded), was=recorded, is_caught_up=true)}
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}
