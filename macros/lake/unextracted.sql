{#
    Plain dbt extracts nothing, so it usually has nothing to load into an external table's history.
    CI must still test that table, so under --empty, --state and --defer its settings are checked
    against the best stage available. Returns what prepare_load does, with a plan if empty tables
    must be created.
#}
{% macro try_unextracted(request, stored, skip) %}
    {% set is_empty = elt_dbt.partial_source() %}
    {% set is_leftover = elt_dbt.is_unused(stored) and request.settings.follow == "source" %}
    {% if is_leftover and not is_empty and elt_dbt.defers_to_another_target() and elt_dbt.deferred_table(
        model
    ) %}
        {% set stored = elt_dbt.without_blank_tables(request, stored) %}
    {% endif %}
    {% set has_table = stored.tables.target %}
    {% set is_ci = (
        is_empty or invocation_args_dict.get("state") or invocation_args_dict.get("defer")
    ) %}
    {% if not is_ci or (request.settings.follow == "target" and not has_table) %}
        {{ return((request, stored, none, skip)) }}
    {% endif %}
    {% set discovered = elt_dbt.discovered_columns(request) %}
    {% set stage = elt_dbt.stage_with(discovered) %}
    {% if not stage and not discovered %}
        {% set note = "Its settings were not tried, since its columns are unknown. List them under columns in elt.yml, and run elt-dbt discover." %}
        {{ return((request, stored, none, dict(skip, notes=skip.notes + [note]))) }}
    {% endif %}
    {% set table = stage or elt_dbt.create_blank_stage(request, discovered) %}
    {% set request = elt_dbt.with_trial_stage(request, table, has_landing=stage) %}
    {% set plan = elt_dbt.plan_columns(request, stored, elt_dbt.describe_source(request)) %}
    {% set is_typed = stage or not discovered | rejectattr("data_type") | list %}
    {% if is_typed and not is_empty %} {% do elt_dbt.try_rows(request, stored, plan) %} {% endif %}

    {# Without a table here, dbt lets the models downstream read the deferred one. #}
    {% set is_new = elt_dbt.defers_to_another_target() and not elt_dbt.deferred_table(model) %}
    {% set is_missing = not has_table and (is_empty or is_new) %}
    {% set needs_tables = is_missing or stored.is_blank %}
    {% if not stage and not needs_tables %} {% do elt_dbt.drop_table_if_there(table) %} {% endif %}
    {% set basis = table.schema ~ "." ~ table.identifier if stage else "the discovered columns" %}
    {% set note = "Its settings suit " ~ basis ~ (", and it is now an empty table" if needs_tables) %}
    {% set plan = elt_dbt.with_alterations(request, stored, plan) if needs_tables else none %}
    {{ return((request, stored, plan, dict(skip, notes=skip.notes + [note ~ "."]))) }}
{% endmacro %}

{# This target's stage, or else the deferred target's. One that lacks a column is out of date. #}
{% macro stage_with(discovered) %}
    {% set own = source(*model.sources[0]) %}
    {% set wanted = discovered | map(attribute="name") | map("lower") | list %}
    {% for database, schema in [(own.database, own.schema)] + elt_dbt.deferred_schemas(
        own.schema
    ) %}
        {% set found = elt_dbt.table_at([database, schema, own.identifier]) %}
        {% set columns = elt_dbt.select_columns("select * from " ~ found) if found else [] %}
        {% set names = columns | map(attribute="name") | map("lower") | list %}
        {% if elt_dbt.landing_of(columns) and not wanted | reject("in", names) | list %}
            {{ return(found) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{% macro with_trial_stage(request, table, has_landing) %}
    {% set landing = elt_dbt.staged_landing(table) if has_landing else none %}
    {% set settings = dict(request.settings, max_deleted=1) %}
    {% set request = dict(request, landing=landing, settings=settings, uses_watermark=false) %}
    {{ return(elt_dbt.with_stage(request, table)) }}
{% endmacro %}

{# Compares as for a first load, since the history may have these very rows. Nothing is written. #}
{% macro try_rows(request, stored, plan) %}
    {# These landings do not consist of whole rows. #}
    {% if request.landing and request.landing.holds in ["keys", "changes"] %}
        {{ return(none) }}
    {% endif %}
    {% set unloaded = dict(stored, versions=0, open_versions=0, last=none, last_change=none) %}
    {% set stored = stored if request.settings.load == "events" else unloaded %}
    {% do request.materialization.compare(elt_dbt.with_key_of(request, plan), stored, plan) %}
{% endmacro %}

{# In the package's on-run-end hook, since each table's own line is lost in a long build. #}
{% macro tell_of_unextracted(results) %}
    {% set names = [] %}
    {% for each in results if each.adapter_response.get("code") == "skipped" %}
        {% if each.node.config.meta.get("elt_staged") %}
            {% do names.append(each.node.name) %}
        {% endif %}
    {% endfor %}
    {% if names and var("_elt_staged", none) is none and not elt_dbt.partial_source() %}
        {% set note = "elt_dbt: dbt does not extract, so {} had nothing new to load. Run elt-dbt run, which extracts and then runs dbt build." %}
        {% do log(note.format(elt_dbt.some_of(names[:3], names | length)), info=true) %}
    {% endif %}
    {{ return("") }}
{% endmacro %}
