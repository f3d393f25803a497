{#
    A rewrite is the only way in which erase, prune and correct change a history. It replaces some
    versions by others, under the same lock as a load and in one transaction with an audit row.
#}
{#
    `rewrite`: the change that a command asks for.
    - status: the status for the audit: erased, pruned or corrected.
    - condition: a condition on the history's columns that selects the versions to remove.
    - among: a work table of keys to which that selection is limited, or none.
    - identity: the columns of those keys, if they are not the plan's key.
    - added: a work table of the versions to add, or none.
    - keeps: whether the removed versions are copied to a backup table, as in an undo.
    - writes: further statements for the same transaction.
    - notes: sentences for the audit and the user. They never quote data.
    - advice: the sentences that the user gets instead if there is nothing to change.
    - state: further entries for the audit. See rewrite_state.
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
    Calls the macro `<command>_rewrite` with the request, the stored state, the plan and `order`,
    which holds the command's arguments. Writes the returned rewrite if there is a `signature`, with
    `who` and `reason`. Without a signature, this is a dry run.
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
    {% set effect = elt_dbt.effect_of(request, rewrite, removed, elt_dbt.feed_spells(loads)) %}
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
