{#
    The part of `prune --before` that is specific to change feeds. For each key, the log loses the
    rows before the change that was in effect at that time. That change stays even if it is a
    delete, so that an older row can be recognized if the source sends it again. See without_pruned.
#}
{% macro prune_feed(request, stored, plan, spells, rewrite, before) %}
    {% set in_effect = none %}
    {% if stored.last.load_mode == "events" %}
        {% set stored = dict(stored, spell=elt_dbt.spell_in(stored.last)) %}
        {% set in_effect = elt_dbt.changes_in_effect(request, stored, plan, before) %}
        {% set rewrite = elt_dbt.prune_log(request, stored, plan, rewrite, in_effect, before) %}
    {% elif spells and elt_dbt.with_idle_log(stored).tables.log %}
        {% set note = "The log table from the time when this was a change feed is not pruned. Drop it unless you will use load: events again." %}
        {% set rewrite = dict(rewrite, notes=rewrite.notes + [note]) %}
    {% endif %}
    {{
        return(
            elt_dbt.keep_spell_bases(request, stored, plan, spells, rewrite, in_effect, before)
        )
    }}
{% endmacro %}

{#
    A work table with each key's last change up to that time, as a version. Versions from before the
    feed began are left out.
#}
{% macro changes_in_effect(request, stored, plan, before) %}
    {% if not stored.tables.log %}
        {% do elt_dbt.refuse(request, "log_gone", stored.relations.log.identifier) %}
    {% endif %}
    {% set changes = elt_dbt.logged_changes_sql(stored, plan, "_elt_replaced_in is null") %}
    {% set select = "select * from {} where {} and {}".format(
        elt_dbt.derive_logged(request, stored, plan, changes, false),
        elt_dbt.valid_at_sql(before),
        elt_dbt.is_after_sql("valid_from", stored.spell and stored.spell.after),
    ) %}
    {{ return(elt_dbt.work_table(request, select)) }}
{% endmacro %}

{% macro prune_log(request, stored, plan, rewrite, in_effect, before) %}
    {% set log, identity = stored.relations.log, plan.key + [
        elt_dbt.own_column("_elt_changed_at", "timestamp")
    ] %}
    {% set has_data = "_elt_deleted in (0, 1, {})".format(elt_dbt.mark_codes().corrected) %}
    {% set select %}
        select kept.{{ identity | map(attribute="quoted") | join(", kept.") }}, kept._elt_load, kept._elt_deleted
        from (select * from {{ log }} where {{ has_data }}) as kept
        inner join {{ in_effect }} as incoming on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        where kept._elt_changed_at < incoming.valid_from
        {# A change that took effect at the spell's first moment has an earlier date in the log. #}
        {% if stored.spell %} and incoming.valid_from > {{ elt_dbt.first_moment_sql(stored.spell.after) }} {% endif %}
    {% endset %}
    {% set going = elt_dbt.work_table(request, select) %}
    {% set delete = (
        elt_dbt.delete_by_key_sql(log, identity, going)
        ~ " and "
        ~ elt_dbt.bare_name(log)
        ~ "."
        ~ has_data
    ) %}
    {% set mark = elt_dbt.mark_pruned_sql(log, before) %}
    {% set counted = (
        "(select _elt_load from {} where _elt_deleted <> "
        ~ elt_dbt.mark_codes().corrected
        ~ ") as logged"
    ) %}
    {% set state = dict(
        rewrite.state,
        **elt_dbt.pruned_log_state(counted.format(log), counted.format(going))
    ) %}
    {{ return(dict(rewrite, writes=[{"sql": delete}, {"sql": mark}], state=state)) }}
{% endmacro %}

{#
    The audit's record of the log rows that are `going`. It is capped, since some warehouses limit
    text.
#}
{% macro pruned_log_state(log, going) %}
    {% set select %}
        select _elt_load as brought_by, {{ elt_dbt.warehouse_facts().count }}(case when gone = 1 then 1 end) as gone, sum(1 - 2 * gone) as remaining
        from (select _elt_load, 0 as gone from {{ log }} union all select _elt_load, 1 from {{ going }}) as sides
        group by _elt_load
        order by _elt_load
    {% endset %}
    {% set loads, most, unlogged = elt_dbt.fetch_rows(select), 10000, {} %}
    {% set touched = loads | selectattr("gone") | list %}
    {% for row in touched[-most:] %}
        {% do unlogged.update({row.brought_by | int | string: row.gone | int}) %}
    {% endfor %}
    {% set last_logged = loads | selectattr("remaining") | map(attribute="brought_by") | max or 0 %}
    {% set uncounted = touched[-most - 1].brought_by if touched | length > most else 0 %}
    {{
        return(
            {"unlogged": unlogged, "last_logged": last_logged | int, "uncounted": uncounted | int}
        )
    }}
{% endmacro %}

{#
    Exempts from the prune each key's last version from before a spell. The change feed derives the
    key from that version until a change has replaced it.
#}
{% macro keep_spell_bases(request, stored, plan, spells, rewrite, in_effect, before) %}
    {% set needed, identity = [], elt_dbt.with_validity(plan.key) %}
    {% for spell in spells if plan.key and spell.loads[0].state.spell and not elt_dbt.has_ended_by(spell, before) %}
        {% set after = elt_dbt.time_literal(elt_dbt.spell_in(spell.loads[0].state).after) %}
        {% set frozen = elt_dbt.versions_where_sql(stored, plan, "valid_from <= " ~ after) %}
        {% set past = elt_dbt.latest_per_key(request, plan, frozen, "valid_to", false) %}
        {% set rows = (
            past
            if spell.next
            else "("
            ~ elt_dbt.rows_by_key_sql(
                past ~ " as kept", plan.key, in_effect, is_in=false
            )
            ~ ") as unchanged"
        ) %}
        {% do needed.append(
            "select {} from {} where {}".format(
                elt_dbt.column_list(identity), rows, rewrite.condition
            )
        ) %}
    {% endfor %}
    {% if not needed %} {{ return(rewrite) }} {% endif %}
    {% set spared = elt_dbt.work_table(request, needed | join(" union all ")) %}
    {% set ended = (
        "(" ~ elt_dbt.versions_where_sql(stored, plan, rewrite.condition) ~ ") as kept"
    ) %}
    {% set going = elt_dbt.work_table(
        request, elt_dbt.rows_by_key_sql(ended, identity, spared, is_in=false)
    ) %}
    {% set total = elt_dbt.count_where(spared, {"total": "1 = 1"}).total %}
    {% set notes = (
        [
            "It keeps {} that the change feed still needs.".format(
                elt_dbt.counted(total, "older version")
            )
        ]
        if total
        else []
    ) %}
    {{ return(dict(rewrite, among=going, identity=identity, notes=rewrite.notes + notes)) }}
{% endmacro %}

{#
    Whether the spell had ended by this time, so that a later load may have written versions up to
    it.
#}
{% macro has_ended_by(spell, time) %}
    {% if not spell.next or not time %} {{ return(false) }} {% endif %}
    {% set state = spell.next.state %}
    {% set after = (state.get("spell") or state.get("span") or {}).get("after") %}
    {{ return(time > elt_dbt.parse_time(after) if after else time >= spell.next.as_of) }}
{% endmacro %}

{# Whether a prune may have removed a version that a change row of the load `undone` had closed. #}
{% macro is_pruned_under(request, log, undone) %}
    {% for each in elt_dbt.rewrites_since(request, undone.load_number) if each.pruned_until %}
        {% set is_early = "_elt_load = {} and {} and _elt_changed_at <= {}".format(
            undone.load_number | int,
            elt_dbt.is_change_row_sql(),
            elt_dbt.time_literal(elt_dbt.parse_time(each.pruned_until)),
        ) %}
        {% if elt_dbt.count_where(log, {"early": is_early}).early %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
