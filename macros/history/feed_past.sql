{#
    A feed on a past that other loads have written. That is frozen up to the spell's `after`, and
    what follows is derived from the versions that were open then and from the spell's change rows.
#}
{#
    Returns a work table of the versions that reach past `after`, notes, and the judged changes.
    `changes` and the `logged` rows have _elt_load. `keys` may hold those to derive, and is
    otherwise true for the keys of the changes, or false for all.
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
    {% set judged = elt_dbt.work_table(
        request, elt_dbt.judged_changes_sql(plan, after, feed, past, earlier)
    ) %}
    {% set steps = elt_dbt.work_table(
        request, elt_dbt.steps_after_sql(plan, after, judged, past)
    ) %}
    {{ return((elt_dbt.work_table(request, elt_dbt.versions_sql(plan, steps)), notes, judged)) }}
{% endmacro %}

{# A work table with each key's row of the latest `time` or, ascending, of the earliest. #}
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
    A change counts if it is later than all that is known of its key. Those up to the spell's first
    moment would all take effect then, so only the latest of them does.
#}
{% macro judged_changes_sql(plan, after, feed, past, earlier) %}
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

{# For a key's last frozen version `kept`: its end, or else its own changed_at, or else `after`. #}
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

{% macro steps_after_sql(plan, after, judged, past) %}
    {% set columns, first = elt_dbt.column_list(plan.columns), elt_dbt.first_moment_sql(after) %}
    select {{ columns }}, valid_from as _elt_changed_at, 0 as _elt_deleted
    from {{ past }}
    where valid_to > {{ elt_dbt.time_literal(after) }}
    union all
    select
        {{ columns }},
        case when _elt_changed_at < {{ first }} then {{ first }} else _elt_changed_at end,
        _elt_deleted
    from {{ judged }}
    where _elt_counts = 1
{% endmacro %}

{# What has become of this load's rows that could not be put where they are dated. #}
{% macro past_notes(stored, judged) %}
    {% set after, is_new = stored.spell.after, "_elt_load = " ~ stored.number %}
    {% set is_moved = "_elt_counts = 1 and _elt_changed_at <= " ~ elt_dbt.time_literal(after) %}
    {% set found = elt_dbt.count_where(
        judged,
        {
            "moved": is_new ~ " and " ~ is_moved,
            "superseded": is_new ~ " and _elt_counts = 0",
        },
    ) %}
    {% set begins = "The feed begins after {} UTC, and the history up to then stays as it is." %}
    {% set notes = [begins.format(after)] if elt_dbt.begins_spell(stored) else [] %}
    {% for name, note in {
        "moved": "Applied {} from before the feed began just after {} UTC.",
        "superseded": "Only logged {}, superseded by what is known of the same key.",
    }.items() if found[name] %}
        {% do notes.append(note.format(elt_dbt.counted(found[name], "change row"), after)) %}
    {% endfor %}
    {{ return(notes) }}
{% endmacro %}
