{# What a history load adds when its source is a stage. #}
{# Returns the request, dated by the stage's landing, and a result if there is nothing to load. #}
{% macro read_stage(request, stored) %}
    {% if not request.settings.staged %} {{ return((request, none)) }} {% endif %}
    {# The landing that the runner has staged: none if nothing waits, and false if it could not. #}
    {% set expected = var("_elt_staged", {}).get(model.name, "") %}
    {% if expected is false %}
        {#
            The node fails, so that dbt skips its dependents and shows the failure to hooks and in
            run_results.json. With --exclude it would be hidden, and dbt runs no hook if nothing is
            left.
        #}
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
    {% elif not expected and stored.last and stored.last.get(
        "is_unstaged"
    ) and landing.as_of < stored.last.as_of %}
        {{ return((request, elt_dbt.already_loaded(stored.last.as_of))) }}
    {% endif %}
    {% set request = dict(request, settings=dict(request.settings, **landing.settings)) %}
    {{ return((dict(request, stage=stage, landing=landing, as_of=landing.as_of), none)) }}
{% endmacro %}

{# The request, with its model reading this table in place of the stage. #}
{% macro with_stage(request, table) %}
    {% set select = request.select.replace(source(*model.sources[0]) | string, table | string) %}
    {{ return(dict(request, select=select, stage=table)) }}
{% endmacro %}

{% macro staged_landing(stage) %}
    {{ return(elt_dbt.landing_of(elt_dbt.select_columns("select * from " ~ stage))) }}
{% endmacro %}

{# Whether the model's SQL is still the stub's, which takes every row and column as it is. #}
{% macro selects_whole_stage(request) %}
    {% set code = modules.re.sub("--.*|/[*](?s:.*?)[*]/", " ", request.select) %}
    {{ return(code.lower().split() == ("select * from " ~ request.stage).lower().split()) }}
{% endmacro %}

{# An incremental or captured extract is complete only on top of the landing that it follows. #}
{% macro has_no_gap(request, stored, plan) %}
    {% set follows = request.landing and request.landing.follows %}
    {% set may_follow = request.settings.load == "capture" or plan.last_watermark is not none %}
    {{
        return(
            not follows or (may_follow and ((stored.last or {}).landing or "").endswith(follows))
        )
    }}
{% endmacro %}

{#
    Refuses an extract after a gap, unless the runner accepts the gap and reads all rows next. It is
    never loaded as a full load.
#}
{% macro check_incremental_extract(request, stored, plan) %}
    {% set may_load = (
        elt_dbt.has_no_gap(request, stored, plan)
        or elt_dbt.is_on("elt_allow_gaps")
        or model.name in var("_elt_replayed", [])
    ) %}
    {% if request.landing and request.landing.follows and (
        request.settings.load == "full" or not may_load
    ) %}
        {% set way = (
            "set load: incremental for that run"
            if request.settings.load == "full"
            else "run with --select " ~ model.name ~ " --allow-gaps"
        ) %}
        {% do elt_dbt.refuse(request, "narrowed_landing", way) %}
    {% endif %}
{% endmacro %}

{% macro landing_state(request, stored, plan, result) %}
    {% set was_short = (
        request.landing.follows and stored.last and stored.last.get("needs_all_rows")
    ) %}
    {% set is_short = (
        true if was_short or not elt_dbt.has_no_gap(request, stored, plan) else false
    ) %}
    {% set state = dict(
        elt_dbt.loaded_landing(request, stored, result, is_short), needs_all_rows=is_short
    ) %}
    {% set hashing = elt_dbt.hashing_of_landing().get(
        "record", (stored.last or {}).get("hashing")
    ) %}
    {{ return(dict(state, hashing=hashing) if hashing else state) }}
{% endmacro %}

{# The part of a load's state that names its landing, whether or not that was staged. #}
{% macro loaded_landing(request, stored, result, is_short=false) %}
    {% set chain = dict(elt_dbt.chain_of(request, stored, result), is_short=is_short) %}
    {{ return({"landing": request.landing.id, "holds": request.landing.holds, "chain": chain}) }}
{% endmacro %}

{#
    From the runner: the manifest's `record` of hash_columns, and `rekeys` if a key's hashing has
    changed.
#}
{% macro hashing_of_landing() %}
    {{ return(var("_elt_hashing", {}).get(model.name, {})) }}
{% endmacro %}

{#
    Which landings the history depends on after this load. The runner writes this to the manifest
    only when it archives the landing, since until then an earlier one may be refused or undone.
    - load: that setting.
    - previous: the time of the load before.
    - since: the time of the load from which on every landing is needed to arrive at these rows.
      That is this load's own if its landing held every open key, and was not appended. The load
      counts this, because no kind of source promises it.
    - reached: where the audit tells neither, the time of the history's last change.
#}
{% macro chain_of(request, stored, result) %}
    {% set chain, as_of = {"load": request.settings.load}, request.as_of.isoformat() %}
    {% if not stored.versions and not stored.tables.log %} {{ return(dict(chain, since=as_of)) }}
    {% elif stored.last %}
        {% do chain.update(
            previous=stored.last.as_of.isoformat(),
            since=stored.last.get("chain", {}).get("since"),
        ) %}
    {% elif stored.last_change and stored.last_change < request.as_of %}
        {% do chain.update(reached=stored.last_change.isoformat()) %}
    {% endif %}
    {% set is_partial = (
        chain.load in ["events", "append"]
        or request.landing.follows
        or elt_dbt.unreceived_rows(stored, result)
    ) %}
    {{ return(chain if is_partial else dict(chain, since=as_of)) }}
{% endmacro %}

{# Audits an extract that never came to a load, with the `status` refused or failed. #}
{% macro audit_stopped_extract(report, status, message) %}
    {% do elt_dbt.require_audit() %}
    {% do elt_dbt.begin_load() %}
    {% set request = elt_dbt.with_settings(elt_dbt.new_request("ods_history")) %}
    {% set result = dict(elt_dbt.refusal(request, "bad_extract", message), status=status) %}
    {% do elt_dbt.run_sql(elt_dbt.audit_insert_sql(request, result)) %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}
