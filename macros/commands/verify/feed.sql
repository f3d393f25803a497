{#
    The loads, newest first, that the history still reflects. A change feed that began on an empty
    history has written all of it, so any loads before that feed are left out.
#}
{% macro reflected_loads(loads) %}
    {% for each in loads %}
        {% set is_whole = each.load_mode == "events" and not each.state.spell %}
        {% if is_whole and loop.nextitem and (
            loop.nextitem.load_mode != "events" or loop.nextitem.state.spell
        ) %}
            {{ return(loads[: loop.index]) }}
        {% endif %}
    {% endfor %}
    {{ return(loads) }}
{% endmacro %}

{#
    The spells in which a history was a change feed (see history/spells.sql), oldest first. Each has
    its `loads`, newest first, the `next` load after them if there is one, and in `dates` a
    condition for its times, with {0} for the column.
#}
{% macro feed_spells(loads) %}
    {% set spells, run = [], [] %}
    {% for each, next in zip(loads, [none] + loads) | list | reverse if each.load_mode == "events" %}
        {% do run.insert(0, each) %}
        {% if not next or next.load_mode != "events" or next.state.get(
            "spell"
        ) != each.state.get("spell") %}
            {% set after = (elt_dbt.spell_in(each.state) or {}).after %}
            {% set dates = [elt_dbt.is_after_sql("{0}", after)] %}
            {% if next and next.load_mode != "events" %}
                {% do dates.append(elt_dbt.is_before_sql("{0}", next)) %}
            {% elif next and next.state.spell %}
                {% do dates.append(
                    "not "
                    ~ elt_dbt.is_after_sql("{0}", elt_dbt.spell_in(next.state).after)
                ) %}
            {% endif %}
            {% do spells.append(
                {"loads": run | list, "next": next, "dates": dates | join(" and ")}
            ) %}
            {% do run.clear() %}
        {% endif %}
    {% endfor %}
    {{ return(spells) }}
{% endmacro %}

{% macro verify_present_spell(request, stored, plan, spell) %}
    {% if not stored.tables.log %}
        {% do elt_dbt.refuse(request, "log_gone", stored.relations.log.identifier) %}
    {% endif %}
    {% do elt_dbt.verify_feed(request, stored, plan, spell) %}
{% endmacro %}

{#
    Checks a spell that has ended. It is skipped if the log has been dropped since, or if the key or
    the order of changes is no longer the same, because the log would then give other versions.
#}
{% macro verify_ended_spell(request, stored, spell) %}
    {% set stored = stored if stored.tables.log else elt_dbt.with_idle_log(stored) %}
    {% set state = spell.loads[0].state %}
    {% if not (spell.next.state.ends_spell and elt_dbt.log_fits(stored)) or state.get(
        "key_since"
    ) != stored.last.get("key_since") %}
        {{ return(none) }}
    {% endif %}
    {% set is_marked = "_elt_load = " ~ spell.next.load_number | int %}
    {% set records = dict(zip(stored.last.columns, state.columns.values())) %}
    {% set plan = elt_dbt.recorded_plan(stored, records) %}
    {% for column in [plan.changed_at, plan.dedupe_by] if column and column.type.family == "text" %}
        {% if elt_dbt.type_facts(records[column.name].type).family != "text" %}
            {{ return(none) }}
        {% endif %}
    {% endfor %}
    {% set since = stored.complete_from %}
    {% if plan.key and plan.changed_at and not elt_dbt.has_ended_by(
        spell, since
    ) and elt_dbt.count_where(stored.relations.log, {"marks": is_marked}).marks %}
        {% do elt_dbt.verify_feed(request, stored, plan, spell, since) %}
    {% endif %}
{% endmacro %}

{#
    Checks that a spell's versions are what its log gives, and that the log has the rows that the
    loads brought. Versions that had ended by `pruned` may be missing, because prune leaves the log
    of an ended spell alone.
#}
{% macro verify_feed(request, stored, plan, spell, pruned=none) %}
    {% set stored = dict(stored, spell=elt_dbt.spell_in(spell.loads[0].state)) %}
    {% set is_kept = (
        "_elt_load < {0} and coalesce(_elt_replaced_in, {0}) >= {0}".format(
            spell.next.load_number | int
        )
        if spell.next
        else "_elt_replaced_in is null"
    ) %}
    {% set changes = elt_dbt.logged_changes_sql(stored, plan, is_kept) %}
    {% set derived = elt_dbt.derive_logged(request, stored, plan, changes, false) %}
    {% set columns = elt_dbt.with_validity(plan.columns) %}
    {% set sides = [
        elt_dbt.spell_versions_sql(stored, plan, spell.next),
        "select {} from {} where _elt_deleted = 0".format(
            elt_dbt.column_list(columns), derived
        ),
    ] %}
    {% set unmatched %}
        select *
        from (
            select both_sides.*, count(*) over (partition by {{ elt_dbt.grouping_of(columns) | join(", ") }}) as _elt_copies
            from ({{ sides | join(" union all ") }}) as both_sides
        ) as counted
        where _elt_copies <> 2 {% if pruned %} and {{ elt_dbt.is_after_sql("valid_to", pruned) }} {% endif %}
    {% endset %}
    {% set unmatched = (
        elt_dbt.uncorrected_rows_sql(
            request, stored, plan, unmatched, spell.next.load_number
        )
        if spell.next
        else unmatched
    ) %}
    {% do elt_dbt.find_damage(request.report, "log", unmatched, plan.key) %}
    {% do elt_dbt.verify_logged(request, stored.relations.log, spell.loads) %}
{% endmacro %}

{# The versions that overlap the spell, as they were before the `next` load. #}
{% macro spell_versions_sql(stored, plan, next) %}
    {% set is_in = elt_dbt.is_after_sql("valid_to", stored.spell and stored.spell.after) %}
    {% if not next %} {{ return(elt_dbt.versions_where_sql(stored, plan, is_in)) }} {% endif %}
    {% set end = "case when {} then valid_to else {} end as _elt_end".format(
        elt_dbt.is_before_sql("valid_to", next), elt_dbt.open_end()
    ) %}
    {% set is_in = is_in ~ " and " ~ elt_dbt.is_before_sql("valid_from", next) %}
    select {{ elt_dbt.column_list(plan.columns) }}, valid_from, _elt_end as valid_to
    from ({{ elt_dbt.versions_where_sql(stored, plan, is_in, ["valid_from", end]) }}) as clipped
{% endmacro %}

{% macro verify_logged(request, table, loads) %}
    {% set select = "select _elt_load as brought_by, {}(*) as total from {} where {} group by _elt_load" %}
    {% set found = {} %}
    {% for row in elt_dbt.fetch_rows(
        select.format(elt_dbt.warehouse_facts().count, table, elt_dbt.is_change_row_sql())
    ) %}
        {% do found.update({row.brought_by: row.total}) %}
    {% endfor %}
    {% set rewrites = elt_dbt.rewrites_since(request, loads[-1].load_number) %}
    {% set uncounted = rewrites | map(attribute="uncounted", default=0) | max or 0 %}
    {# If the log is older than the audit, its load numbers belong to other loads. #}
    {% for each in loads | reverse if "logged" in each.state and not each.state.versions_before and each.load_number > uncounted %}
        {% set gone = [] %}
        {% for one in rewrites if one.unlogged %}
            {% do gone.append(one.unlogged.get(each.load_number | int | string, 0)) %}
        {% endfor %}
        {% set there = found.get(each.load_number, 0) %}
        {% do elt_dbt.compare_count(
            request.report,
            "Rows of the log from",
            each,
            there,
            each.state.logged - gone | sum,
        ) %}
    {% endfor %}
{% endmacro %}
