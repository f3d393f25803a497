{#
    Records the loads of the extracts that find_unchanged has passed. It runs in the on-run-start
    hook, where the batch is known and no node has read a diff table yet. It leaves each load's
    `counts` and `chain` in the var, which dbt shares with the nodes. If it raises, the runner
    stages the extracts after all.
#}
{% macro record_unchanged() %}
    {% set extracts = var("_elt_unchanged", {}).values() if execute else [] %}
    {% for some in extracts | rejectattr("counts") | sort(attribute="node") | batch(
        elt_dbt.tables_at_once()
    ) %}
        {% set histories = elt_dbt.histories_of(some) %}
        {% do elt_dbt.begin_load() %}
        {% set locks = elt_dbt.take_idle_locks(histories) %}
        {% set loads = elt_dbt.reusable_loads(some) %}
        {% if locks is none or none in loads %} {% do elt_dbt.give_up_shortcut() %} {% endif %}

        {% set writes, rows, results = [], [], [] %}
        {% for extract, history, audited in zip(some, histories, loads) %}
            {% if elt_dbt.rows_in_diff(audited) %}
                {% do writes.append(
                    {"sql": elt_dbt.empty_table_sql(elt_dbt.companion(history, "_diff"))}
                ) %}
            {% endif %}
            {% set request = elt_dbt.unchanged_request(extract, history, audited) %}
            {% do results.append(elt_dbt.unchanged_result(request, audited, extract.is_empty)) %}
            {% do rows.append(elt_dbt.audit_values(request, results[-1])) %}
        {% endfor %}
        {% for sql in elt_dbt.audit_inserts_sql(elt_dbt.audit_relation(), rows) %}
            {% do writes.append({"sql": sql}) %}
        {% endfor %}
        {% if elt_dbt.advance_locks(locks, "done", writes) %}
            {% do elt_dbt.give_up_shortcut() %}
        {% endif %}
        {% do elt_dbt.commit_load() %}
        {% do elt_dbt.share_recorded(some, results) %}
    {% endfor %}
    {{ return("") }}
{% endmacro %}

{# Gives the results to the nodes, and to the runner in case the nodes never start. #}
{% macro share_recorded(extracts, results) %}
    {% set recorded = {} %}
    {% for extract, result in zip(extracts, results) %}
        {% set found = {"counts": result.counts, "chain": result.state.chain} %}
        {% do extract.update(found) %}
        {% do recorded.update({graph.nodes[extract.node].name: found}) %}
    {% endfor %}
    {% do elt_dbt.publish({"recorded": recorded}) %}
{% endmacro %}

{% macro give_up_shortcut() %}
    {% do exceptions.raise_database_error(
        "Another command has used one of the tables meanwhile"
    ) %}
{% endmacro %}

{# Only the fields that the audit needs, since a hook is no model. #}
{% macro unchanged_request(extract, history, audited) %}
    {% set landing = elt_dbt.unchanged_landing(extract) %}
    {% set mode = landing.settings.get("load", audited.load_mode) %}
    {% set fields = {
        "settings": {"key": fromjson(audited.key_columns), "load": mode},
        "as_of": landing.as_of,
        "started": elt_dbt.utc_now(),
        "audited": history,
        "landing": landing,
    } %}
    {{ return(fields) }}
{% endmacro %}

{# What a comparison would find: each row that the last load has read is identical now. #}
{% macro unchanged_result(request, audited, is_empty) %}
    {% set state, counts = audited.state, dict.fromkeys(
        ["new", "changed", "deleted", "identical"], 0
    ) %}
    {% if not is_empty %}
        {% do counts.update(
            identical=(audited.rows_new + audited.rows_changed + audited.rows_identical)
            | int
        ) %}
    {% endif %}
    {% set is_captured = request.settings.load == "capture" %}
    {% set result = elt_dbt.new_result(
        number=audited.load_number | int + 1,
        counts=counts,
        watermark=none if is_captured else audited.watermark,
    ) %}
    {% set stored = elt_dbt.new_stored(
        versions=state.shortcut.versions,
        open_versions=state.shortcut.open_versions,
        last=dict(audited, **state),
    ) %}
    {% set own = dict(elt_dbt.loaded_landing(request, stored, result), is_unstaged=true) %}
    {% if is_captured %}
        {% do own.update(span={"after": audited.as_of.isoformat(), "opened": 0, "closed": 0}) %}
    {% endif %}
    {{ return(dict(result, state=dict(state, **own))) }}
{% endmacro %}

{#
    The node of a load that record_unchanged has recorded. It connects only for hooks, grants or
    docs.
#}
{% macro finish_unchanged(request, extract) %}
    {% set request = dict(request, as_of=elt_dbt.unchanged_landing(extract).as_of) %}
    {% if not extract.counts %} {% do elt_dbt.refuse(request, "came_between") %} {% endif %}
    {% do elt_dbt.announce(
        request, elt_dbt.new_result(counts=extract.counts, state={"chain": extract.chain})
    ) %}
    {% if post_hooks or config.get("grants") or config.get("persist_docs") %}
        {% do elt_dbt.begin_load() %}
        {% do elt_dbt.finish_tables(request, elt_dbt.inspect_tables(request, ["diff"]), none) %}
        {{ run_hooks(post_hooks, inside_transaction=true) }}
        {% do elt_dbt.commit_load() %}
        {{ run_hooks(post_hooks, inside_transaction=false) }}
    {% endif %}
    {{ return({"relations": []}) }}
{% endmacro %}
