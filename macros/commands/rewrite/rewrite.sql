{#
    The one way in which a history's past changes on request: some versions are replaced by others,
    under the load's lock and in one transaction with a row of the audit.
#}
{#
    `rewrite`: what a command asks for.
    - status: for the audit: erased, pruned or corrected.
    - condition: on the history's own columns. It selects the versions that go.
    - among: a work table that narrows those to its keys, or none.
    - identity: the columns of those keys, if they are not the plan's key.
    - added: a work table of the versions that take their place, or none.
    - keeps: whether the versions that go are copied to a table of their own, as an undo's are.
    - writes: further statements of the same transaction.
    - notes: sentences for the audit and the user. They never quote a value.
    - advice: the sentences that the user gets instead, if there is nothing to change.
    - state: what else the audit keeps. See rewrite_state.
#}
{% macro new_rewrite() %}
    {% set fields = {
        "status": none,
        "condition": "1 = 1",
        "among": none,
        "identity": none,
        "added": none,
        "keeps": false,
        "writes": [],
        "notes": [],
        "advice": [],
        "state": {},
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{#
    The macro `<command>_rewrite` takes the request, the stored state, the plan and the runner's
    `order`, and returns a rewrite. With `signature`, which has `who` and `reason`, that is written.
#}
{% macro rewrite_history(report, command, order, signature=none) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.check_not_cloned(request) %}
    {% if signature %} {% do elt_dbt.require_audit() %} {% endif %}
    {% do elt_dbt.begin_load() %}
    {% set lock = elt_dbt.take_lock(request) if signature else none %}
    {% set stored, plan, loads = elt_dbt.read_history(request) %}
    {% set rewrite = elt_dbt[command ~ "_rewrite"](request, stored, plan, order) %}
    {% set removed = elt_dbt.removed_versions_sql(request, plan, rewrite) %}
    {% set effect = elt_dbt.effect_of(
        request, plan, rewrite, removed, elt_dbt.feed_spells(loads)
    ) %}
    {% do report.update(status="planned", removed=effect.removed, added=effect.added, kept=[]) %}
    {% set notes = rewrite.notes if effect.removed or effect.added else rewrite.advice %}
    {% do report.update(message=notes | join(" ") or none) %}
    {% if not signature %} {{ return(none) }} {% endif %}

    {% if lock %} {% do elt_dbt.claim_lock(request, lock) %} {% endif %}
    {% set kept, copies = elt_dbt.keep_rows(
        {request.target: removed} if rewrite.keeps else {}, rewrite.status
    ) %}
    {% set result = elt_dbt.new_result(
        status=rewrite.status,
        counts={"new": effect.added, "deleted": effect.removed},
        notes=[elt_dbt.signed(signature)] + rewrite.notes,
        state={"rewrite": elt_dbt.rewrite_state(stored, rewrite, effect, signature)},
    ) %}
    {% set request = dict(elt_dbt.with_key_of(request, plan), audit=elt_dbt.audit_relation()) %}
    {% set audit = {"sql": elt_dbt.audit_insert_sql(dict(request, settings=none), result)} %}
    {% set writes = copies + elt_dbt.replacing_writes(request, plan, rewrite) + rewrite.writes %}
    {% do elt_dbt.write_rows(request, dict(result, writes=writes + [audit]), lock) %}
    {% do elt_dbt.commit_load() %}
    {% do report.update(status=rewrite.status, kept=kept) %}
{% endmacro %}

{% macro signed(signature) %}
    {% set reason = ", with the reason: " ~ signature.reason.rstrip(".") if signature.reason %}
    {{ return("By " ~ signature.who ~ reason ~ ".") }}
{% endmacro %}

{% macro removed_versions_sql(request, plan, rewrite) %}
    {% set table = request.target %}
    {% if not rewrite.among %}
        {{ return("select * from {} where ({})".format(table, rewrite.condition)) }}
    {% endif %}
    {% set select = elt_dbt.rows_by_key_sql(
        table, rewrite.identity or plan.key, rewrite.among, elt_dbt.bare_name(table)
    ) %}
    {{ return("{} and ({})".format(select, rewrite.condition)) }}
{% endmacro %}

{% macro replacing_writes(request, plan, rewrite) %}
    {% set table, keys = request.target, rewrite.among %}
    {% set delete = (
        elt_dbt.delete_by_key_sql(table, rewrite.identity or plan.key, keys) ~ " and"
        if keys
        else "delete from {} where".format(table)
    ) %}
    {% set own = {"valid_from": "valid_from", "valid_to": "valid_to"} %}
    {% if not plan.key %} {% do own.update(_elt_copy="_elt_copy") %} {% endif %}
    {% set inserts = (
        [elt_dbt.copy_rows(plan, rewrite.added, table, own)] if rewrite.added else []
    ) %}
    {{ return([{"sql": "{} ({})".format(delete, rewrite.condition)}] + inserts) }}
{% endmacro %}
