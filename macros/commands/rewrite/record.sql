{# What the audit keeps of a rewrite, so that loads, undo and verify can tell it from damage. #}
{#
    These names are a stored format.
    - who, reason: as the user gave them.
    - after_load: the load_number of the last audit row before the rewrite.
    - until: the as-of time of the last load before the rewrite.
    - opened, closed: the change in the number of versions that began and that ended, counting only
      times when the history was not a change feed.
    - adds: whether the rewrite added any version.
    - changed_until: the latest time at which a version begins or ends, after the rewrite.
    - last_logged: the last load that still has rows in the log, if the rewrite removed log rows.
    - unlogged: for each load_number, how many change rows the rewrite removed from the log.
    - uncounted: the last load that did not fit into `unlogged`.
    - complete_from: the time up to which this or any earlier rewrite has pruned the history.
    - pruned_until: the time up to which this rewrite has pruned the history.
    - bounds: the times at which the rewrite split versions, and which belong to no load.
    - columns, start, end: the columns that a correction set, and for which span.
#}
{% macro rewrite_state(stored, rewrite, effect, signature) %}
    {% set state = {
        "after_load": stored.number - 1,
        "until": stored.last.as_of.isoformat() if stored.last else none,
        "opened": effect.opened,
        "closed": effect.closed,
        "adds": effect.added > 0,
        "complete_from": (
            stored.complete_from.isoformat() if stored.complete_from else none
        ),
        "changed_until": effect.last_change.isoformat() if effect.last_change else none,
    } %}
    {{ return(dict(state, **dict(signature, **rewrite.state))) }}
{% endmacro %}

{#
    Counts the versions that are `removed` and `added`, and finds the other values for
    rewrite_state.
#}
{% macro effect_of(request, rewrite, removed, spells) %}
    {% set sides = [(request.target, 0), ("(" ~ removed ~ ") as removed", -1)] + (
        [(rewrite.added, 1)] if rewrite.added else []
    ) %}
    {% set count, open_end, moments = elt_dbt.warehouse_facts().count, elt_dbt.open_end(), [] %}
    {% for rows, side in sides %}
        {% for column, is_start in [("valid_from", 1), ("valid_to", 0)] %}
            {% do moments.append(
                "select {0} as moment, {1} as is_start, {2} as side, {3}(*) as total from {4} group by {0}".format(
                    column, is_start, side, count, rows
                )
            ) %}
        {% endfor %}
    {% endfor %}
    {% set is_counted = elt_dbt.is_counted_sql("moment", spells) %}
    {% set select %}
        select
            sum(removed) as removed,
            sum(added) as added,
            sum(case when {{ is_counted }} then opened end) as opened,
            sum(case when {{ is_counted }} then closed end) as closed,
            max(case when remaining > 0 and moment < {{ open_end }} then moment end) as last_change
        from (
            select
                moment,
                sum(case when side = -1 then is_start * total else 0 end) as removed,
                sum(case when side = 1 then is_start * total else 0 end) as added,
                sum(side * is_start * total) as opened,
                sum(side * (1 - is_start) * total) as closed,
                sum(case when side = -1 then -total else total end) as remaining
            from ({{ moments | join(" union all ") }}) as moments
            group by moment
        ) as by_moment
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0] %}
    {% set effect = {"last_change": found.last_change} %}
    {% for name in ["removed", "added", "opened", "closed"] %}
        {% do effect.update({name: (found[name] or 0) | int}) %}
    {% endfor %}
    {{ return(effect) }}
{% endmacro %}

{#
    A condition: the audit's counts cover the time in `column`. Times within a spell are checked
    against the change feed's log instead.
#}
{% macro is_counted_sql(column, spells) %}
    {% set conditions = [column ~ " < " ~ elt_dbt.open_end()] %}
    {% for spell in spells %}
        {% do conditions.append("not (" ~ spell.dates.format(column) ~ ")") %}
    {% endfor %}
    {{ return(conditions | join(" and ")) }}
{% endmacro %}

{% macro rewrite_statuses_sql() %} {{ return("('erased', 'pruned', 'corrected')") }} {% endmacro %}

{# The states of the rewrites that this table has had since load `number`, oldest first. #}
{% macro rewrites_since(request, number) %}
    {% set select %}
        select status, batch, recorded_at, {{ elt_dbt.state_columns() | join(", ") }}
        from {{ request.audit }} as loads
        where relation = {{ elt_dbt.text_literal(elt_dbt.audit_name(request.audited)) }}
            and status in {{ elt_dbt.rewrite_statuses_sql() }}
        order by recorded_at
    {% endset %}
    {% set found = [] %}
    {% for row in elt_dbt.fetch_rows(select) %}
        {% set state = elt_dbt.audited_state(row).rewrite %}
        {% if state and state.after_load >= number %}
            {% do found.append(
                dict(
                    state, batch=row.batch, status=row.status, recorded_at=row.recorded_at
                )
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{#
    The stored state, with the last load's changed_until and last_logged adjusted for later
    rewrites.
#}
{% macro after_rewrites(request, stored) %}
    {% set last = dict(stored.last) %}
    {% for each in elt_dbt.rewrites_since(request, last.first_load or 0) if each.until %}
        {% set until = elt_dbt.parse_time(each.until) %}
        {% if until > last.as_of %} {% do last.update(changed_until=none, last_logged=0) %}
        {% elif until == last.as_of %}
            {% do last.update(changed_until=each.changed_until) %}
            {% do last.update(last_logged=each.get("last_logged", last.get("last_logged"))) %}
        {% endif %}
    {% endfor %}
    {{ return(dict(stored, last=last)) }}
{% endmacro %}

{#
    Refuses to undo a load if a later rewrite added versions, or if the load's rows are no longer
    intact.
#}
{% macro check_rewrites(request, undone, is_intact) %}
    {% for each in elt_dbt.rewrites_since(request, undone.load_number) if each.adds or not is_intact %}
        {% do elt_dbt.refuse(
            request, "rewritten", each.status, each.recorded_at.replace(microsecond=0)
        ) %}
    {% endfor %}
    {% if not is_intact %} {% do elt_dbt.refuse(request, "not_as_loaded") %} {% endif %}
{% endmacro %}
