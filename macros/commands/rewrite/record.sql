{# What the audit keeps of a rewrite, so that loads, undo and verify can tell it from damage. #}
{#
    These names are a stored format.
    - who, reason: as they were given.
    - after_load: the load_number of the audit's latest row before it.
    - until: the as-of time of the last load before it.
    - opened, closed: by how much it has changed the number of versions that began, and that ended,
      at times when the history was no feed.
    - adds: whether it has added any version.
    - changed_until: the latest time at which a version began or ended, afterwards.
    - last_logged: the last load that still has rows in a feed's log, if it has removed any.
    - unlogged: by load_number, how many change rows it has removed from that log.
    - uncounted: the last of the loads for which `unlogged` had no room.
    - complete_from: the time up to which it, or any before it, has pruned the history.
    - pruned_until: the time up to which it has pruned the history itself.
    - bounds: the times of no load at which it has made versions begin or end.
    - columns, start, end: what a correction has set, and for which span.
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

{# How many versions are `removed` and `added`, and the rest of what rewrite_state takes. #}
{% macro effect_of(request, plan, rewrite, removed, spells) %}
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

{# A condition on a time: the loads' counts cover it. A feed's are checked against its log instead. #}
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

{# The stored state with the last load's traces as the rewrites since have left them. #}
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

{# An undo can pass only a rewrite that has removed versions, and none that the load has written. #}
{% macro check_rewrites(request, undone, is_intact) %}
    {% for each in elt_dbt.rewrites_since(request, undone.load_number) if each.adds or not is_intact %}
        {% do elt_dbt.refuse(
            request, "rewritten", each.status, each.recorded_at.replace(microsecond=0)
        ) %}
    {% endfor %}
    {% if not is_intact %} {% do elt_dbt.refuse(request, "not_as_loaded") %} {% endif %}
{% endmacro %}
