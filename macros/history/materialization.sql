{% macro history_materialization(name) %}
    {{
        return(
            elt_dbt.new_materialization(
                noun="history",
                setting_names=elt_dbt.shared_settings()
                + ["changed_at", "skip_when", "keep_identical", "follow"]
                + ["staged", "source_table", "replaces"],
                modes=["full", "incremental", "events", "append"],
                reserved=elt_dbt.reserved_names(),
                inspect=elt_dbt.inspect_history,
                own_columns=elt_dbt.history_columns,
                compare=elt_dbt.compare_history,
                list_writes=elt_dbt.list_history_writes,
            )
        )
    }}
{% endmacro %}

{% macro history_columns(request, stored) %}
    {% set types = dict.fromkeys(["valid_from", "valid_to"], elt_dbt.warehouse_facts().timestamp) %}
    {% if not request.settings.key %} {% do types.update(_elt_copy="bigint") %} {% endif %}
    {{ return(elt_dbt.typed_columns(types)) }}
{% endmacro %}

{% macro compare_history(request, stored, plan) %}
    {% do elt_dbt.check_source_table(request, stored) %}
    {% set notes = elt_dbt.check_history_is_current(request, stored) %}
    {% set notes = notes + var("_elt_gaps", {}).get(model.name, []) %}
    {% do elt_dbt.check_forbidden(request, plan) %}
    {% set open_rows = elt_dbt.open_versions_sql(stored, plan) if stored.versions else none %}
    {% if request.settings.load == "events" %}
        {% set result = elt_dbt.compare_feed(request, stored, plan, open_rows) %}
    {% elif request.settings.load == "capture" %}
        {% set result = elt_dbt.compare_captured(request, stored, plan, open_rows) %}
    {% elif request.settings.load == "append" %}
        {% set result = elt_dbt.compare_appended(request, stored, plan, open_rows) %}
    {% else %} {% set result = elt_dbt.compare_rows(request, plan, open_rows) %}
    {% endif %}
    {% set state = dict(elt_dbt.history_state(request, stored, plan, result), **result.state) %}
    {{ return(dict(result, state=state, notes=notes + result.notes)) }}
{% endmacro %}

{% macro history_state(request, stored, plan, result) %}
    {% set counts, settings = result.counts, request.settings %}
    {% set changed_until = (
        request.as_of
        if counts.new + counts.changed + counts.deleted
        else stored.last_change
    ) %}
    {% set state = {
        "source_table": settings.source_table or elt_dbt.parent_name(),
        "changed_until": changed_until.isoformat() if changed_until else none,
        "skip_when": settings.skip_when,
    } %}
    {% do state.update(elt_dbt.spell_state(request, stored, result.state.logged)) %}
    {% if request.landing %}
        {% do state.update(elt_dbt.landing_state(request, stored, plan, result)) %}
        {% do state.update(elt_dbt.shortcut_state(request, stored, result)) %}
    {% endif %}
    {{ return(state) }}
{% endmacro %}

{# How many open versions had no matching row in what the load read. #}
{% macro unreceived_rows(stored, result) %}
    {% set counts = result.counts %}
    {{ return(stored.open_versions - counts.changed - counts.deleted - counts.identical) }}
{% endmacro %}

{% macro open_versions_sql(stored, plan) %}
    {% set names = stored.tables.target | map(attribute="name") | map("lower") %}
    {% set copy = "_elt_copy" if "_elt_copy" in names else "cast(null as bigint) as _elt_copy" %}
    {% set own = ["valid_from"] + ([] if plan.key else [copy]) %}
    {{ elt_dbt.stored_rows_sql(stored, plan, "target", own) }}
    where valid_to = {{ elt_dbt.open_end() }}
{% endmacro %}
