{# `elt-dbt adopt`: copies another tool's history into this model's. _adopt.yml describes `old`. #}
{% macro adopt_history(report, old, scratch={}) %}
    {% do elt_dbt.require_audit() %}
    {% set request = dict(
        elt_dbt.new_request("ods_history", report), audit=elt_dbt.audit_relation()
    ) %}
    {% do elt_dbt.require_schema(this) %}
    {% do elt_dbt.begin_load() %}
    {% set request = elt_dbt.with_scratch(
        elt_dbt.with_settings(request), {"stage": scratch.stage}
    ) %}
    {# Adopted versions come from no log. The change feed starts after them, with its first load. #}
    {% if request.settings.load == "events" %}
        {% set request = dict(request, settings=dict(request.settings, load="incremental")) %}
    {% endif %}
    {% set table = elt_dbt.table_to_adopt(request, old) %}
    {% set lock = elt_dbt.take_lock(request) %}
    {% set stored = elt_dbt.for_mode(request, elt_dbt.inspect_history(request)) %}
    {% if stored.versions or stored.last %}
        {% do elt_dbt.refuse(request, "has_history") %}
    {% endif %}
    {% set request, skip = elt_dbt.read_stage(request, stored) %}
    {% if skip %} {% do report.update(elt_dbt.outcome_of(skip)) %} {{ return(none) }} {% endif %}

    {% set source_columns = elt_dbt.describe_source(request) %}
    {% set original = elt_dbt.read_original(request, table, old, source_columns) %}
    {% set plan = elt_dbt.plan_adopted_columns(request, stored, original, source_columns) %}
    {% do elt_dbt.check_leftover_columns(request, plan, original) %}
    {% do elt_dbt.check_adopted_dates(request, plan, original) %}
    {% if plan.key and old.checks_gaps and not original.tool %}
        {% do elt_dbt.check_adopted_gaps(request, plan, original) %}
    {% endif %}
    {% do elt_dbt.check_respelled_columns(request, plan, original) %}
    {% do elt_dbt.write_adoption(request, stored, plan, original, lock) %}
{% endmacro %}

{% macro table_to_adopt(request, old) %}
    {% set path = old.path or elt_dbt.read_path(old.name, model) %}
    {% set relation, hint = elt_dbt.find_table(path) if path else (none, "") %}
    {% if not relation %}
        {% do elt_dbt.refuse(request, "nothing_to_adopt", old.name, hint) %}
    {% endif %}
    {% for ours in [request.target, elt_dbt.companion(request.target, "_diff")] %}
        {% if elt_dbt.audit_name(relation) | lower == elt_dbt.audit_name(ours) | lower %}
            {% do elt_dbt.refuse(request, "adopts_itself", ours.identifier) %}
        {% endif %}
    {% endfor %}
    {{ return(relation) }}
{% endmacro %}

{# In the audit, an adoption is one load as of the old table's last change. #}
{% macro write_adoption(request, stored, plan, original, lock) %}
    {% set found = elt_dbt.count_adopted(request, original) %}
    {% set versions, open_rows = found.versions | int, found.open_rows | int %}
    {% set request = dict(elt_dbt.with_key_of(request, plan), as_of=found.last_change) %}
    {% set plan = elt_dbt.with_alterations(request, stored, plan) %}
    {% set result = elt_dbt.new_result(
        status="adopted",
        counts={"new": versions, "changed": 0, "deleted": 0, "identical": 0},
        notes=found.notes,
        state=dict(
            elt_dbt.spell_state(request, stored),
            adopted_at=request.as_of.isoformat(),
            closed_before=versions - open_rows,
        ),
        writes=elt_dbt.mark_spell(request, stored)
        + [
            {"sql": elt_dbt.empty_table_sql(stored.relations.diff)},
            elt_dbt.copy_adopted_rows(request, plan, original),
        ],
    ) %}
    {% set result, table = elt_dbt.accepted(request, stored, plan, result), original.table %}
    {% set summary = "Adopted {} from {}.{}.".format(
        elt_dbt.counted(versions, "version"), table.schema, table.identifier
    ) %}
    {% set files = "Files dated up to {} UTC count as loaded, and later ones will be added." %}
    {% set notes = [files.format(request.as_of)] if request.settings.load == "append" else [] %}
    {% set result = dict(result, notes=[summary] + result.notes + notes) %}
    {% do elt_dbt.write_load(request, stored, plan, result, lock) %}
    {% set outcome = dict(elt_dbt.outcome_of(result), as_of=request.as_of, open_rows=open_rows) %}
    {# With a lock table the load has committed by now, even if applying grants or docs fails. #}
    {% if lock %} {% do request.report.update(outcome) %} {% endif %}
    {% do elt_dbt.finish_tables(request, stored, plan) %}
    {% do elt_dbt.commit_load() %}
    {% do request.report.update(outcome) %}
{% endmacro %}

{% macro copy_adopted_rows(request, plan, original) %}
    {% set rows = elt_dbt.adopted_rows_sql(plan, original) %}
    {% set own = {"valid_from": "valid_from", "valid_to": "valid_to"} %}
    {% if not plan.key %}
        {% set rows = elt_dbt.number_copies_sql(request, plan, rows, "valid_from") %}
        {% do own.update(_elt_copy="_elt_nth") %}
    {% endif %}
    {{ return(elt_dbt.copy_rows(plan, "(" ~ rows ~ ") as adopted", request.target, own)) }}
{% endmacro %}
