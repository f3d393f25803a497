{#
    A change feed that began on versions which other loads had written. Those are frozen up to the
    spell's `after`. Later versions are derived from the versions that were open at that time and
    from the spell's change rows.
#}
{#
    Returns a work table of the versions that end after `after`, notes, and the classified changes.
    `changes` and the `logged` rows have _elt_load. `keys` is a table of the keys to derive, true
    for the keys of the changes, or false for all keys.
#}
{% macro derive_after_past(request, stored, plan, changes, logged, keys=true) %}
    {% set since, after = stored.spell.since, stored.spell.after %}
    {% set own = "select * from ({}) as changes where _elt_load >= {}".format(changes, since) %}
    {% set feed, notes = elt_dbt.one_change_per_moment(request, plan, own) %}
    {% set keys = feed if keys is true else keys %}
    {% set frozen = elt_dbt.versions_where_sql(
        stored, plan, "valid_from <= " ~ elt_dbt.time_literal(after)
    ) %}
    {% set past = elt_dbt.latest_per_key(request, plan, frozen, "valid_to", keys) %}
    {% set earlier = logged and elt_dbt.latest_per_key(
        request,
        plan,
        "select * from ({}) as logged where _elt_load < {}".format(logged, since),
        "_elt_changed_at",
        feed,
    ) %}
    {% set classified = elt_dbt.work_table(
        request, elt_dbt.classified_changes_sql(plan, after, feed, past, earlier)
    ) %}
    {% set steps = elt_dbt.work_table(
        request, elt_dbt.steps_after_sql(plan, after, classified, past)
    ) %}
    {{
        return(
            (elt_dbt.work_table(request, elt_dbt.versions_sql(plan, steps)), notes, classified)
        )
    }}
{% endmacro %}

{#
    A work table with each key's row of the latest `time`, or of the earliest if `direction` is asc.
#}
{% macro latest_per_key(request, plan, rows, time, keys, direction="desc") %}
    {% set rows = (
        elt_dbt.rows_by_key_sql("(" ~ rows ~ ") as kept", plan.key, keys)
        if keys
        else rows
    ) %}
    {% set select %}
        select *
        from (
            select
                candidates.*,
                row_number() over (partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }} order by {{ time }} {{ direction }}) as _elt_recency
            from ({{ elt_dbt.window_input(request, rows) }}) as candidates
        ) as placed
        where _elt_recency = 1
    {% endset %}
    {{ return(elt_dbt.work_table(request, select)) }}
{% endmacro %}

{% macro first_moment_sql(after) %}
    {{ return(elt_dbt.time_literal(after + modules.datetime.timedelta(microseconds=1))) }}
{% endmacro %}

{#
    Sets _elt_counts to 1 in each change that takes effect, which it does if it is later than all
    that is known of its key. Changes dated up to the spell's first moment would all take effect at
    that moment, so only the latest of them does.
#}
{% macro classified_changes_sql(plan, after, feed, past, earlier) %}
    {% set is_early = "_elt_changed_at <= " ~ elt_dbt.first_moment_sql(after) %}
    {% set known = elt_dbt.known_until_sql(plan, after) %}
    select
        {% for column in plan.columns -%} incoming.{{ column.quoted }}, {% endfor -%}
        incoming._elt_changed_at,
        incoming._elt_deleted,
        incoming._elt_load,
        case
            when incoming.{{ is_early }} and incoming._elt_lateness > 1
            then 0
            {% if earlier -%}
                when incoming._elt_changed_at < earlier._elt_changed_at then 0
            {% endif %}
            when kept.valid_from is null or incoming._elt_changed_at > {{ known }}
            then 1
            {% if plan.dedupe_by -%}
                when
                    incoming._elt_changed_at = {{ known }}
                    and kept.valid_to > {{ elt_dbt.time_literal(after) }}
                    and incoming._elt_rank > kept.{{ plan.dedupe_by.quoted }}
                then 1
            {% endif -%}
            else 0
        end as _elt_counts
    from
        (
            select
                feed.*,
                row_number() over (
                    partition by
                        {{ elt_dbt.grouping_of(plan.key) | join(", ") }},
                        case when {{ is_early }} then 1 else 0 end
                    order by _elt_changed_at desc
                ) as _elt_lateness
            from {{ feed }} as feed
        ) as incoming
    left join
        {{ past }} as kept on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
    {% if earlier %}
        left join
            {{ earlier }} as earlier
            on {{ elt_dbt.rows_agree(plan.key, "incoming", "earlier", joining=true) }}
    {% endif %}
{% endmacro %}

{#
    The time up to which a key is known from its last frozen version `kept`: that version's end if
    it is closed, or else its changed_at, or else `after`.
#}
{% macro known_until_sql(plan, after) %}
    {% set type, switch = plan.changed_at.type, elt_dbt.time_literal(after) %}
    {% set column = {
        "quoted": "kept." ~ plan.changed_at.quoted,
        "declared": type.name,
        "type": type,
    } %}
    case
        when kept.valid_to <= {{ switch }}
        then kept.valid_to
        {% if type.family in ["date", "timestamp", "instant"] -%}
                {% set own = elt_dbt.read_as(column, elt_dbt.standard_type("timestamp")) %}
            when {{ own }} < {{ elt_dbt.open_end() }}
            then {{ own }}
        {% endif -%}
        else {{ switch }}
    end
{% endmacro %}

{% macro steps_after_sql(plan, after, classified, past) %}
    {% set columns, first = elt_dbt.column_list(plan.columns), elt_dbt.first_moment_sql(after) %}
    select {{ columns }}, valid_from as _elt_changed_at, 0 as _elt_deleted
    from {{ past }}
    where valid_to > {{ elt_dbt.time_literal(after) }}
    union all
    select
        {{ columns }},
        case when _elt_changed_at < {{ first }} then {{ first }} else _elt_changed_at end,
        _elt_deleted
    from {{ classified }}
    where _elt_counts = 1
{% endmacro %}

{#
    Notes on this load's change rows that could not take effect at the time at which they are dated.
#}
{% macro past_notes(stored, classified) %}
    {% set after, is_new = stored.spell.after, "_elt_load = " ~ stored.number %}
    {% set is_moved = "_elt_counts = 1 and _elt_changed_at <= " ~ elt_dbt.time_literal(after) %}
    {% set found = elt_dbt.count_where(
        classified,
        {
            "moved": is_new ~ " and " ~ is_moved,
            "superseded": is_new ~ " and _elt_counts = 0",
        },
    ) %}
    {% set begins = "The feed begins after {} UTC, and the history up to then stays as it is." %}
    {% set notes = [begins.format(after)] if elt_dbt.begins_spell(stored) else [] %}
    {% for name, note in {
        "moved": "Applied {} from before the feed began, with effect from just after {} UTC.",
        "superseded": "Only logged {}, because the history already has newer data for the same key.",
    }.items() if found[name] %}
        {% do notes.append(note.format(elt_dbt.counted(found[name], "change row"), after)) %}
    {% endfor %}
    {{ return(notes) }}
{% endmacro %}
