{#
    An extract that equals the last loaded one changes nothing, so it needs neither a stage nor a
    comparison. The runner compares the extracts, and find_unchanged checks the histories. Their
    loads are then recorded together in the on-run-start hook, and their nodes only report them.

    Each of `extracts` has the `node` that loads it, a digest of that `model`, the `landing` as
    landing_column takes it, the id of the one that it comes `after`, and whether it `is_empty`.
#}
{# For a load's state: what must still be true for the next load to take the shortcut. #}
{% macro shortcut_state(request, stored, result) %}
    {% set settings, digest = request.settings, var("_elt_models", {}).get(model.name) %}
    {# A condition may read the clock or another table, and a note may be due again. #}
    {% set may_differ = settings.deleted_when or settings.skip_when or result.notes %}
    {% set writes_anyway = (
        settings.load in ["events", "append"]
        or settings.keep_identical
        or stored.tables.log
    ) %}
    {% if not digest or may_differ or writes_anyway or not elt_dbt.selects_whole_stage(request) %}
        {{ return({}) }}
    {% endif %}
    {% set counts = result.counts %}
    {% set span = result.state.get("span") or {
        "opened": counts.new + counts.changed,
        "closed": counts.changed + counts.deleted,
    } %}
    {% set shortcut = {
        "model": digest,
        "versions": stored.versions | int + span.opened,
        "open_versions": stored.open_versions + span.opened - span.closed,
    } %}
    {{ return({"shortcut": shortcut}) }}
{% endmacro %}

{#
    For the runner: the indexes of the extracts whose tables are still as their last loads left
    them.
#}
{% macro find_unchanged(extracts) %}
    {% set listed, candidates, places = {}, [], [] %}
    {% for extract, audited in zip(extracts, elt_dbt.reusable_loads(extracts)) %}
        {% if audited and elt_dbt.has_all_tables(graph.nodes[extract.node], listed) %}
            {% do candidates.append((loop.index0, extract, audited)) %}
        {% endif %}
    {% endfor %}
    {% for some in candidates | batch(elt_dbt.tables_at_once()) %}
        {% set selects = [] %}
        {% for _, extract, audited in some %}
            {% do selects.append(elt_dbt.unchanged_extent_sql(extract, audited)) %}
        {% endfor %}
        {% for (place, _, audited), rows in zip(some, elt_dbt.fetch_each(selects)) %}
            {% if elt_dbt.is_as_left(rows[0], audited) %} {% do places.append(place) %} {% endif %}
        {% endfor %}
        {% do elt_dbt.commit_load() %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}

{# More would strain a planner, or a server's table of locks. #}
{% macro tables_at_once() %} {{ return(200) }} {% endmacro %}

{# For each extract, the audit row of the last load if its result can be reused, or none. #}
{% macro reusable_loads(extracts) %}
    {% set categories = [
        "in_effect",
        "undo",
        "refusal",
        "failure",
        "rewrite",
        "unfinished",
        "copy",
    ] %}
    {% set found, now = [], elt_dbt.utc_now() %}
    {% for extract, rows in zip(
        extracts,
        elt_dbt.audit_rows(elt_dbt.histories_of(extracts), dict.fromkeys(categories, 1)),
    ) %}
        {% set audited, landing = rows | first, elt_dbt.unchanged_landing(extract) %}
        {% set is_last = (
            audited
            and audited.status == "loaded"
            and audited.format_version <= elt_dbt.audit_format_version()
            and not rows | selectattr("recorded_at", "gt", audited.recorded_at) | list
        ) %}
        {#
            The load number is checked too, since another machine's clock may have dated the
            rewrite.
        #}
        {% set edit = rows | selectattr("category", "eq", "rewrite") | first %}
        {% set fits = (
            is_last
            and not (edit and edit.state.rewrite.after_load >= audited.load_number)
            and audited.state.landing == extract.after
            and audited.state.get("shortcut", {}).model == extract.model
            and audited.as_of < landing.as_of <= now
            and elt_dbt.may_follow(landing, audited)
        ) %}
        {% do found.append(audited if fits else none) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# As has_no_gap would find, for a landing whose columns and settings are those of the one before. #}
{% macro may_follow(landing, audited) %}
    {% set state, mode = audited.state, landing.settings.get("load", audited.load_mode) %}
    {% set has_bound = audited.watermark is not none and state.shortcut.versions %}
    {% set has_no_gap = mode == "capture" or (mode == "incremental" and has_bound) %}
    {{ return(not state.needs_all_rows and (has_no_gap or not landing.follows)) }}
{% endmacro %}

{% macro unchanged_landing(extract) %}
    {{ return(elt_dbt.landing_of([{"name": elt_dbt.landing_column(extract.landing)}])) }}
{% endmacro %}

{% macro histories_of(extracts) %}
    {% set relations = [] %}
    {% for extract in extracts %}
        {% do relations.append(elt_dbt.relation_of(graph.nodes[extract.node])) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}

{# `listed` keeps each schema's names, since dbt's cache would scan the schema for each table. #}
{% macro has_all_tables(node, listed) %}
    {% set history, stage = elt_dbt.relation_of(node), graph.sources[node.depends_on.nodes[0]] %}
    {% set tables = [history, elt_dbt.companion(history, "_diff")] %}
    {% do tables.append(api.Relation.create(stage.database, stage.schema, stage.identifier)) %}
    {% if not elt_dbt.warehouse_facts().transactional_ddl %}
        {% do tables.append(elt_dbt.service_table(history, "lock")) %}
    {% endif %}
    {% for table in tables %}
        {% set place = (table.database, table.schema) %}
        {% if place not in listed %}
            {% set rows = list_relations_without_caching(table.without_identifier()) %}
            {% do listed.update(
                {place: dict.fromkeys(rows | map(attribute="name") | map("lower"))}
            ) %}
        {% endif %}
        {% if table.identifier | lower not in listed[place] %} {{ return(false) }} {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{# It names each column, and so fails if one is gone, or if another table has the diff's name. #}
{% macro unchanged_extent_sql(extract, audited) %}
    {% set history, quote_name = elt_dbt.histories_of([extract])[0], elt_dbt.dialect(
        "quote_name"
    ) %}
    {% set columns, count = [], elt_dbt.warehouse_facts().count %}
    {% for name in audited.state.columns %} {% do columns.append(quote_name(name)) %} {% endfor %}
    {% set versions = "(select {}, valid_from, valid_to from {}) as stored_versions".format(
        columns | join(", "), history
    ) %}
    select *
    from ({{ elt_dbt.versions_extent_sql(versions) }}) as extent
    cross join
        (
            select {{ count }} (indicator) as diff_rows, max(valid_from) as diff_until
            from {{ elt_dbt.companion(history, "_diff") }}
        ) as changes
{% endmacro %}

{% macro is_as_left(extent, audited) %}
    {% set state = audited.state %}
    {% set changed_until = state.changed_until and elt_dbt.parse_time(state.changed_until) %}
    {{
        return(
            extent.versions == extent.sound == state.shortcut.versions
            and extent.open_versions == state.shortcut.open_versions
            and extent.last_change == changed_until
            and extent.diff_rows == elt_dbt.rows_in_diff(audited)
        )
    }}
{% endmacro %}

{% macro rows_in_diff(audited) %}
    {{ return(audited.rows_new + audited.rows_changed + audited.rows_deleted) }}
{% endmacro %}
