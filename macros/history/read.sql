{# Reads a stored history without its source, for the commands that show or repair it. #}
{% macro history_request(report) %}
    {{ return(dict(elt_dbt.new_request("ods_history", report), settings=elt_dbt.new_settings())) }}
{% endmacro %}

{# Returns the stored state, the last load's plan, and up to `most` of the loads, newest first. #}
{% macro read_history(request, most=none) %}
    {% set table = request.target %}
    {% if not load_cached_relation(table) %}
        {% do elt_dbt.refuse(request, "not_loaded") %}
    {% endif %}
    {% set relations, tables = {"target": table}, {
        "target": elt_dbt.select_columns("select * from " ~ table)
    } %}
    {% if elt_dbt.count_validity_columns(request, tables.target) != 2 %}
        {% do elt_dbt.refuse(request, "name_taken", table.identifier, "history") %}
    {% endif %}
    {% set found = elt_dbt.loads_in_effect([table], most)[0] %}
    {% set latest = found.undo or found.loads | first or {"load_number": none} %}
    {% set stored = elt_dbt.with_last_load(request, elt_dbt.new_stored(), latest) %}
    {% if stored.last and stored.last.load_mode == "events" %}
        {% do relations.update(log=elt_dbt.companion(table, "_log")) %}
        {% do tables.update(log=elt_dbt.table_columns([relations.log])[0]) %}
    {% endif %}
    {% set records = (
        stored.last.columns if stored.last else elt_dbt.configured_roles(tables.target)
    ) %}
    {% set stored = dict(
        stored, relations=relations, tables=tables, complete_from=found.complete_from
    ) %}
    {{ return((stored, elt_dbt.recorded_plan(stored, records), found.loads)) }}
{% endmacro %}

{# Without an audit, the model's own key is all that is known. #}
{% macro configured_roles(columns) %}
    {% set key, records = config.get("unique_key") or [], {} %}
    {% for name in elt_dbt.stored_names(
        [key] if key is string else key, elt_dbt.reserved_names()
    ) %}
        {% set found = elt_dbt.find_name(name, columns | map(attribute="name") | list) %}
        {% do records.update({found: {"roles": ["key"]}}) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}

{# The history's columns with the roles that they had in the load that left these `records`. #}
{% macro recorded_plan(stored, records) %}
    {% set columns, by_role = [], {} %}
    {% for found in elt_dbt.data_columns(stored.tables.target, elt_dbt.reserved_names()) %}
        {% set record = records.get(found.name, {}) %}
        {% set forms = elt_dbt.recorded_forms(found.type, record) %}
        {% set column = dict(
            found, forms=forms, source=found, stored=found, roles=record.roles or []
        ) %}
        {% do columns.append(column) %}
        {% for role in column.roles %}
            {% do by_role.setdefault(role, []).append(column) %}
        {% endfor %}
    {% endfor %}
    {{
        return(
            elt_dbt.new_plan(
                columns=columns,
                key=by_role.key or [],
                compared=elt_dbt.compared_columns(columns),
                changed_at=by_role.get("changed_at", [none])[0],
                dedupe_by=by_role.get("dedupe_by", [none])[0] if by_role.changed_at else none,
            )
        )
    }}
{% endmacro %}

{# How a column of this type was compared in the load that left its `record`. #}
{% macro recorded_forms(type, record) %}
    {% set is_other = record.type and record.type != type.name %}
    {{ return(elt_dbt.exact_forms(type, elt_dbt.type_facts(record.type) if is_other else type)) }}
{% endmacro %}

{# The versions that meet a condition, in the shape that diff_sql takes for open rows. #}
{% macro versions_where_sql(stored, plan, condition, own=["valid_from", "valid_to"]) %}
    {{ elt_dbt.stored_rows_sql(stored, plan, "target", own) }} where {{ condition }}
{% endmacro %}

{# The change rows of the log that meet a condition, as derive_versions takes them. #}
{% macro logged_changes_sql(stored, plan, condition, join="") %}
    {% set own = ["_elt_changed_at", "_elt_deleted", "_elt_load", "_elt_replaced_in"] %}
    select {{ elt_dbt.feed_columns_sql(plan) }} {% if stored.spell %}, kept._elt_load {% endif %}
    from ({{ elt_dbt.stored_rows_sql(stored, plan, "log", own) }}) as kept {{ join }}
    where {{ condition }}
{% endmacro %}

{#
    A work table of the versions that those change rows produce. derive_after_past explains `keys`.
#}
{% macro derive_logged(request, stored, plan, changes, keys) %}
    {% if not stored.spell %}
        {{ return(elt_dbt.derive_versions(request, plan, changes)[0]) }}
    {% endif %}
    {{ return(elt_dbt.derive_after_past(request, stored, plan, changes, changes, keys)[0]) }}
{% endmacro %}

{% macro with_next_start_sql(rows, identity) %}
    select
        *,
        lead(valid_from) over (
            partition by {{ identity }} order by valid_from, valid_to
        ) as _elt_next_from
    from {{ rows }}
{% endmacro %}

{% macro overlaps_sql(rows, key) %}
    {% set identity = elt_dbt.grouping_of(key) | join(", ") %}
    select *
    from ({{ elt_dbt.with_next_start_sql(rows ~ " as versions", identity) }}) as ordered
    where valid_to > _elt_next_from
{% endmacro %}

{# The key as a load compares it: the test's argument, else the tested model's unique_key. #}
{% macro tested_key(history, key) %}
    {% if not elt_dbt.can_describe_inputs() %} {{ return("") }} {% endif %}
    {% set key = key or graph.nodes.get(model.attached_node, {}).get("config", {}).get(
        "unique_key"
    ) %}
    {% if not key %}
        {% do exceptions.raise_compiler_error(
            "This test needs a key, and "
            ~ history
            ~ " has no unique_key. Give the test the argument key."
        ) %}
    {% endif %}
    {% set described, columns = elt_dbt.comparable_columns(history), [] %}
    {% for name in ([key] if key is string else key) %}
        {% set kept_name = elt_dbt.stored_name(name, elt_dbt.reserved_names()) %}
        {% do columns.append(elt_dbt.required_column(history, described, kept_name)) %}
    {% endfor %}
    {{ return(elt_dbt.grouping_of(columns) | join(", ")) }}
{% endmacro %}
