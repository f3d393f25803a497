{# What a history load adds when its source is a stage. #}
{# Dates the load by the stage's landing. Returns an outcome if there is nothing to load. #}
{% macro read_stage(load) %}
    {# The runner says which landing it has staged, or why it has none. #}
    {% set told = var("_elt_landings", {}).get(model.name, {}) %}
    {% set staged = var("_elt_staged", {}) %}
    {% if model.name in staged %}
        {% set told = {
            "id": staged[model.name],
            "skipped": not staged[model.name]
            and "Not loaded: nothing is waiting in the lake.",
        } %}
    {% endif %}
    {% if told.refused %} {% do elt_dbt.refuse(load, "bad_extract", told.refused) %}
    {% elif told.failed %} {% do exceptions.raise_database_error(told.failed) %}
    {% elif told.skipped %} {{ return(elt_dbt.skipped(told.skipped)) }}
    {% elif model.sources | length != 1 %} {% do elt_dbt.refuse(load, "no_stage") %}
    {% endif %}
    {% do load.update(stage=load.stage or source(*model.sources[0])) %}
    {% if not load_cached_relation(load.stage) %}
        {{ return(elt_dbt.skipped("Not loaded: nothing is staged yet. Run elt-dbt run.")) }}
    {% elif elt_dbt.partial_source() %} {{ return(none) }}
    {% endif %}
    {% do load.update(landing=elt_dbt.staged_landing(load)) %}
    {% if not load.landing %} {% do elt_dbt.refuse(load, "no_stage") %}
    {% elif told.id and told.id != load.landing.id %} {% do elt_dbt.refuse(load, "came_between") %}
    {% elif load.landing.id in load.undone_landings %}
        {{
            return(
                elt_dbt.skipped("Not loaded: the staged landing was undone. Run elt-dbt run.")
            )
        }}
    {% endif %}
    {% do load.update(as_of=load.landing.as_of) %}
    {% do load.memory.update(landing=load.landing.id) %}
    {{ return(none) }}
{% endmacro %}

{% macro staged_landing(load) %}
    {{ return(elt_dbt.landing_of(elt_dbt.select_columns("select * from " ~ load.stage))) }}
{% endmacro %}

{# Rows that a watermark has narrowed are only enough on top of the landing that they follow. #}
{% macro check_narrowed(load) %}
    {% set follows = load.landing.follows if load.landing %}
    {% if follows and not (
        load.watermark
        and load.settings.load != "full"
        and elt_dbt.previous_watermark(load) is not none
        and (load.last.landing or "").endswith(follows)
    ) %}
        {% do elt_dbt.refuse(load, "narrowed_landing") %}
    {% endif %}
{% endmacro %}

{# Audits an extract that the runner has refused. #}
{% macro audit_refused_extract(report, message) %}
    {% set load = elt_dbt.new_load(this.incorporate(type="table"), elt_dbt.history_kind()) %}
    {% do load.update(settings=elt_dbt.read_settings(load)) %}
    {% do elt_dbt.require_audit() %}
    {% do elt_dbt.begin_load() %}
    {% set outcome = {
        "status": "refused",
        "message": elt_dbt.refusal_messages().bad_extract.format(message),
    } %}
    {% do elt_dbt.run_sql(elt_dbt.audit_insert_sql(load, outcome)) %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}
