{#
    What a feed adds to `prune --before`. Its log loses each key's rows from before the change that
    was in effect at that time. That one stays even if it is a delete, so that an older row that
    comes again is known for what it is. See without_pruned.
#}
{% macro prune_feed(request, stored, plan, spells, rewrite, before) %}
    {% set in_effect = none %}
    {% if stored.last.load_mode == "events" %}
        {% set stored = dict(stored, spell=elt_dbt.spell_in(stored.last)) %}
        {% set in_effect = elt_dbt.changes_in_effect(request, stored, plan, before) %}
        {% set rewrite = elt_dbt.prune_log(request, stored, plan, rewrite, in_effect, before) %}
    {% elif spells and elt_dbt.with_idle_log(stored).tables.log %}
        {% set note = "The log of its time as a feed is not pruned. Drop it if no feed is to follow." %}
        {% set rewrite = dict(rewrite, notes=rewrite.notes + [note]) %}
    {% endif %}
    {{ return(elt_dbt.sparing_pasts(request, stored, plan, spells, rewrite, in_effect, before)) }}
{% endmacro %}

{# A work table with each key's last change up to that time, as a version. The frozen past has none. #}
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
        {# A change that was moved to a spell's first moment is dated earlier in the log. #}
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
    {% set state = dict(rewrite.state, **elt_dbt.pruned_log_state(log, going)) %}
    {{ return(dict(rewrite, writes=[{"sql": delete}, {"sql": mark}], state=state)) }}
{% endmacro %}

{# What the audit keeps of the rows that are `going`. Some warehouses limit its text. #}
{% macro pruned_log_state(log, going) %}
    {% set select %}
        select
            _elt_load as brought_by,
            {{ elt_dbt.warehouse_facts().count }}(case when side < 0 and {{ elt_dbt.is_change_row_sql() }} then 1 end) as gone,
            sum(side) as remaining
        from (
            select _elt_load, _elt_deleted, 1 as side from {{ log }}
            union all
            select _elt_load, _elt_deleted, -1 from {{ going }}
        ) as sides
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

{# A feed on a past is derived from each key's last version there, until a change has replaced that. #}
{% macro sparing_pasts(request, stored, plan, spells, rewrite, in_effect, before) %}
    {% set needed, identity = [], elt_dbt.with_validity(plan.key) %}
    {% for spell in spells if plan.key and spell.loads[0].state.spell and not elt_dbt.is_over(spell, before) %}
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
            "It keeps {} on which the feed builds.".format(
                elt_dbt.counted(total, "older version")
            )
        ]
        if total
        else []
    ) %}
    {{ return(dict(rewrite, among=going, identity=identity, notes=rewrite.notes + notes)) }}
{% endmacro %}

{# Whether the load after a spell may have dated anything by that time. #}
{% macro is_over(spell, time) %}
    {% if not spell.next or not time %} {{ return(false) }} {% endif %}
    {% set state = spell.next.state %}
    {% set after = (state.get("spell") or state.get("span") or {}).get("after") %}
    {{ return(time > elt_dbt.parse_time(after) if after else time >= spell.next.as_of) }}
{% endmacro %}

{# Whether a prune may have removed what a change of load `undone` has put an end to. #}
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
