{# The stored state with the columns of the target and of its companions, such as `diff`. #}
{% macro inspect_tables(request, companions=[]) %}
    {% set relations = {"target": request.target} %}
    {% for role in companions %}
        {% do relations.update({role: elt_dbt.companion(request.target, "_" ~ role)}) %}
    {% endfor %}
    {% set listed = elt_dbt.listed_relations(relations.values()) %}
    {% set tables = dict(
        zip(relations, elt_dbt.table_columns(relations.values() | list, listed))
    ) %}
    {% for role, cached in zip(relations, listed) if tables[role] %}
        {% do elt_dbt.check_ownership(request, role, relations[role], cached, tables[role]) %}
    {% endfor %}
    {{ return(elt_dbt.new_stored(relations=relations, tables=tables)) }}
{% endmacro %}

{# A table or view that merely has one of our names must not be written to. #}
{% macro check_ownership(request, role, relation, cached, columns) %}
    {% set names = columns | map(attribute="name") | map("lower") | list %}
    {% set ours = {"diff": ["indicator", "valid_from"], "log": ["_elt_changed_at"]}.get(role, []) %}
    {% if role == "target" and cached and cached.is_view and elt_dbt.looks_cloned(request, names) %}
        {% do elt_dbt.refuse(request, "cloned_view", model.name) %}
        {% elif (cached and not cached.is_table) or ours | reject("in", names) | list %}
        {% set noun = request.materialization.noun if role == "target" else role %}
        {% do elt_dbt.refuse(request, "name_taken", relation.identifier, noun) %}
    {% endif %}
{% endmacro %}

{#
    For the commands that rewrite a table. Through a view made by dbt clone, they would rewrite the
    original.
#}
{% macro check_not_cloned(request) %}
    {% if (load_cached_relation(request.target) or {}).is_view %}
        {% do elt_dbt.refuse(request, "cloned_view", model.name) %}
    {% endif %}
{% endmacro %}

{# On a warehouse without zero-copy clones, dbt clone makes a view of the other target's table. #}
{% macro looks_cloned(request, names) %}
    {% set is_dimension = request.materialization.noun == "dimension" %}
    {{ return((elt_dbt.surrogate_name(model) | lower if is_dimension else "valid_to") in names) }}
{% endmacro %}

{#
    Adds the last accepted load to the stored state. The same round trip runs `extent`, a query that
    sums the table up in one row. Returns the state, and the last load's record or else that row.
    `soundness` describes, for a refusal, which rows `extent` counts as sound. It is none for a
    table that we do not own.
#}
{% macro inspect_rows(request, stored, extent, soundness=none) %}
    {% set is_new = not stored.tables.target %}
    {% set select %}
        select *
        from ({{ extent }}) as extent
        left join ({{ elt_dbt.last_load_sql(request.audit, request.audited) }}) as last_load on 1 = 1
        {% if is_new -%} left join ({{ elt_dbt.former_places_sql(request) }}) as former_places on 1 = 1 {%- endif %}
    {% endset %}
    {% set rows = elt_dbt.fetch_rows(select) %}
    {% set row = rows[0] %}
    {% set notes = (
        elt_dbt.former_place_notes(request, rows, begins=request.report is none)
        if is_new
        else []
    ) %}
    {% set stored = elt_dbt.with_last_load(request, stored, row) %}
    {% set stored = dict(stored, versions=row.versions, last_change=row.get("last_change")) %}
    {% set stored = dict(stored, open_versions=row.get("open_versions", 0) | int) %}
    {% set stored = dict(
        stored,
        last_logged=(row.get("last_logged") or 0) | int,
        notes=stored.notes + notes,
    ) %}
    {% if stored.last and not stored.tables.target and not stored.tables.log %}
        {{ return((elt_dbt.begun_anew(request, dict(stored, notes=notes)), stored.last)) }}
    {% elif soundness and stored.last and stored.last.kind != model.config.materialized %}
        {% do elt_dbt.refuse(request, "other_kind", stored.last.kind, model.config.materialized) %}
    {% elif soundness and row.sound < row.versions %}
        {% set unsound = elt_dbt.counted(row.versions - row.sound, "row") %}
        {% do elt_dbt.refuse(request, "unsound_rows", unsound, soundness) %}
    {% endif %}
    {{ return((stored, stored.last or row)) }}
{% endmacro %}

{% macro begun_anew(request, stored) %}
    {% set note = "The {} table was gone although elt_loads records earlier loads, so it starts anew." %}
    {{
        return(
            dict(
                stored,
                last=none,
                notes=[note.format(request.materialization.noun)] + stored.notes,
            )
        )
    }}
{% endmacro %}

{% macro sound_validity() %}
    {{ return("valid_from before valid_to, and a valid_to of at most 2999-12-31") }}
{% endmacro %}

{# How many of valid_from and valid_to are among these columns. Refuses any that cannot serve. #}
{% macro count_validity_columns(request, columns) %}
    {% set found = [] %}
    {% for column in columns if column.name | lower in ["valid_from", "valid_to", "indicator"] %}
        {% if column.name | lower == "indicator" %}
            {% do elt_dbt.refuse(request, "indicator_column") %}
        {% elif column.type.family != "timestamp" or column.type.scale < 6 or column.type.narrow %}
            {% do elt_dbt.refuse(request, "validity_type", column.name, column.declared) %}
        {% endif %}
        {% do found.append(column) %}
    {% endfor %}
    {{ return(found | length) }}
{% endmacro %}
