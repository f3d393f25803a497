{# What a history load adds when its source is a stage. #}
{# Returns the request, dated by the stage's landing, and a result if there is nothing to load. #}
{% macro read_stage(request, stored) %}
    {% if not request.settings.staged %} {{ return((request, none)) }} {% endif %}
    {# The landing that the runner has staged: none if nothing waits, and false if it could not. #}
    {% set expected = var("_elt_staged", {}).get(model.name, "") %}
    {% if expected is false %}
        {# So dbt skips its dependents, and tells hooks and run_results.json. #}
        {% do exceptions.raise_database_error(
            "Not loaded: its extract was refused or failed. The output of elt-dbt says why."
        ) %}
    {% elif expected is none %}
        {% set message = "Not loaded: nothing is waiting in the lake." %}
        {{ return((request, elt_dbt.skipped("nothing_waiting", message))) }}
    {% elif model.sources | length != 1 %} {% do elt_dbt.refuse(request, "no_stage") %}
    {% endif %}
    {% set stage = request.stage or source(*model.sources[0]) %}
    {% if not load_cached_relation(stage) %}
        {% set message = "Not loaded: nothing is staged yet. Run elt-dbt run." %}
        {{ return((request, elt_dbt.skipped("nothing_staged", message))) }}
    {% elif elt_dbt.partial_source() %} {{ return((request, none)) }}
    {% endif %}
    {% set landing = elt_dbt.staged_landing(stage) %}
    {% if not landing %} {% do elt_dbt.refuse(request, "no_stage") %}
    {% elif expected and expected != landing.id %} {% do elt_dbt.refuse(request, "came_between") %}
    {% elif landing.id in stored.undone_landings %}
        {% set message = "Not loaded: the staged landing was undone. Run elt-dbt run." %}
        {{ return((request, elt_dbt.skipped("landing_undone", message))) }}
    {% endif %}
    {{ return((dict(request, stage=stage, landing=landing, as_of=landing.as_of), none)) }}
{% endmacro %}

{% macro staged_landing(stage) %}
    {{ return(elt_dbt.landing_of(elt_dbt.select_columns("select * from " ~ stage))) }}
{% endmacro %}

{# An incremental extract is only enough on top of the landing that it follows. #}
{% macro check_incremental_extract(request, stored, plan) %}
    {% set follows = request.landing and request.landing.follows %}
    {% set can_resume = request.settings.load != "full" and plan.last_watermark is not none %}
    {% if follows and not (can_resume and (stored.last.landing or "").endswith(follows)) %}
        {% do elt_dbt.refuse(request, "narrowed_landing") %}
    {% endif %}
{% endmacro %}

{# Audits an extract that the runner has refused, and whose model it therefore does not build. #}
{% macro audit_refused_extract(report, message) %}
    {% do elt_dbt.require_audit() %}
    {% do elt_dbt.begin_load() %}
    {% set request = elt_dbt.with_settings(elt_dbt.new_request("ods_history")) %}
    {% set result = elt_dbt.refusal(request, "bad_extract", message) %}
    {% do elt_dbt.run_sql(elt_dbt.audit_insert_sql(request, result)) %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}
