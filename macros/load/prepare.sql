{#
    Everything that a load does before it writes, which is all that a dry run does. Returns the
    updated request, the stored state, the plan and the result. The plan is none if there is nothing
    to write.
#}
{% macro prepare_load(request) %}
    {% set materialization = request.materialization %}
    {% set stored = materialization.inspect(request) %}
    {% set request, skip = elt_dbt.read_stage(request, stored) %}
    {% set stored = elt_dbt.for_mode(request, stored) %}
    {% set skip = skip or elt_dbt.reason_to_skip(request, stored) %}
    {% if skip %} {{ return(elt_dbt.without_load(request, stored, skip)) }} {% endif %}
    {% set skip, notes = elt_dbt.await_adoption(request, stored) %}
    {% if skip %} {{ return((request, stored, none, skip)) }} {% endif %}
    {% set stored = dict(stored, notes=stored.notes + notes) %}
    {% do elt_dbt.check_spell(request, stored) %}
    {% do elt_dbt.check_time(request, stored) %}

    {% set plan = materialization.plan_columns(request, stored, elt_dbt.describe_source(request)) %}
    {% set request = elt_dbt.with_detected_deletes(elt_dbt.with_key_of(request, plan), plan) %}
    {% do elt_dbt.check_incremental_extract(request, stored, plan) %}
    {% set result = materialization.compare(request, stored, plan) %}
    {% if result.status == "skipped" %} {{ return((request, stored, none, result)) }} {% endif %}

    {% set plan = elt_dbt.with_alterations(request, stored, plan) %}
    {{ return((request, stored, plan, elt_dbt.accepted(request, stored, plan, result))) }}
{% endmacro %}

{#
    What prepare_load returns for a skipped load. Under --empty, downstream models still need
    tables.
#}
{% macro without_load(request, stored, skip) %}
    {% if request.settings.staged and model.name not in var(
        "_elt_staged", {}
    ) and request.report is none %}
        {% set remedy = (
            ["dbt does not extract: for that, run elt-dbt run."]
            if skip.reason == "already_loaded"
            else []
        ) %}
        {{
            return(
                elt_dbt.try_unextracted(request, stored, dict(skip, notes=skip.notes + remedy))
            )
        }}
    {% elif skip.reason != "partial_source" or stored.tables.target %}
        {{ return((request, stored, none, skip)) }}
    {% endif %}
    {% set plan = elt_dbt.plan_columns(request, stored, elt_dbt.describe_source(request)) %}
    {{ return((request, stored, elt_dbt.with_alterations(request, stored, plan), skip)) }}
{% endmacro %}

{% macro reason_to_skip(request, stored) %}
    {% set flag, exists = elt_dbt.partial_source(), stored.tables.target %}
    {% set is_loaded = exists and stored.last and stored.last.as_of == request.as_of %}
    {% if request.settings.follow == "target" and not exists %}
        {% set message = "Not loaded: under follow: target, the history table must exist first." %}
        {{ return(elt_dbt.skipped("no_table_to_follow", message)) }}
    {% elif flag %}
        {% set message = "Not loaded: " ~ flag ~ " hides rows of the source." %}
        {{ return(elt_dbt.skipped("partial_source", message)) }}
    {% elif is_loaded and request.checks_time and not stored.upstream_undo %}
        {{ return(elt_dbt.already_loaded(request.as_of)) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro already_loaded(as_of) %}
    {{ return(elt_dbt.skipped("already_loaded", "Already loaded as of " ~ as_of ~ " UTC.")) }}
{% endmacro %}

{# The dbt flag that hides rows of the source in this run, or none. #}
{% macro partial_source() %}
    {% set is_sample = invocation_args_dict.get("sample") %}
    {{ return("--empty" if flags.EMPTY else "--sample" if is_sample else none) }}
{% endmacro %}

{% macro skipped(reason, message) %}
    {{ return(elt_dbt.new_result(status="skipped", reason=reason, notes=[message])) }}
{% endmacro %}

{% macro describe_source(request) %}
    {% if config.get("sql_header") %} {% do elt_dbt.run_sql(config.get("sql_header")) %} {% endif %}
    {{ return(elt_dbt.select_columns(request.select)) }}
{% endmacro %}

{# From here on the key is spelled as in the table, which is how the audit records it. #}
{% macro with_key_of(request, plan) %}
    {% set settings = dict(request.settings, key=plan.key | map(attribute="name") | list) %}
    {{ return(dict(request, settings=settings)) }}
{% endmacro %}

{# Completes a result with the notes and the state that go into the audit. #}
{% macro accepted(request, stored, plan, result) %}
    {% set notes = plan.schema_changes + stored.notes + plan.notes + result.notes %}
    {% set rebuilt = [] %}
    {% for role, changes in plan.alterations.items() if changes | selectattr("rebuilds") | list %}
        {% do rebuilt.append(role) %}
    {% endfor %}
    {% if "target" in rebuilt and not stored.is_blank %}
        {% do notes.append(
            "The table is rebuilt for that, from its config and with the grants that this user can see."
        ) %}
    {% endif %}
    {% if rebuilt or plan.schema_changes %}
        {% do notes.extend(elt_dbt.rebuild_notes(stored.relations, rebuilt)) %}
    {% endif %}
    {% set state = elt_dbt.state_for_audit(request, stored, plan, result.state) %}
    {% set result = dict(result, number=stored.number, schema_changes=plan.schema_changes) %}
    {{ return(dict(result, notes=notes, state=state)) }}
{% endmacro %}
