{# Versions from dated change rows: of a feed, of captured changes, or of a dimension's history. #}
{# Returns a work table of them, and notes. #}
{% macro derive_versions(request, plan, changes) %}
    {% set feed, notes = elt_dbt.one_change_per_moment(request, plan, changes) %}
    {{ return((elt_dbt.work_table(request, elt_dbt.versions_sql(plan, feed)), notes)) }}
{% endmacro %}

{# A work table with the effect of these versions on each of their keys' open rows. #}
{% macro net_diff(request, plan, versions, open_rows) %}
    {% set latest = "select * from " ~ versions ~ " where valid_to = " ~ elt_dbt.open_end() %}
    {{ return(elt_dbt.work_table(request, elt_dbt.diff_sql(request, plan, latest, open_rows))) }}
{% endmacro %}

{# Returns a work table with one row for each key and time, and notes. #}
{% macro one_change_per_moment(request, plan, changes) %}
    {% set feed = elt_dbt.work_table(request, changes) %}
    {% set time = dict(
        elt_dbt.own_column("_elt_changed_at", "timestamp"), source=plan.changed_at.source
    ) %}
    {% if not elt_dbt.has_duplicates(feed, plan.key + [time]) %}
        {{ return((feed, [])) }}
    {% endif %}
    {% set own = [elt_dbt.own_column("_elt_deleted")] %}
    {% if plan.ended_at %}
        {% do own.append(elt_dbt.own_column("_elt_ended_at", "timestamp")) %}
    {% endif %}
    {{ return(elt_dbt.resolve_duplicates(request, plan, feed, plan.key + [time], own)) }}
{% endmacro %}

{#
    One row for each change that altered its key's state, deletes included, with its validity.
    `always` is a condition on the alias `later`, for changes that count even if they alter nothing.
#}
{% macro versions_sql(plan, feed, always=none) %}
    with
        ordered as (
            select
                feed.*,
                row_number() over (
                    partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }}
                    order by _elt_changed_at
                ) as _elt_nth
            from {{ feed }} as feed
        ),
        transitions as (
            select later.*
            from ordered as later
            left join
                ordered as earlier
                on {{ elt_dbt.rows_agree(plan.key, "earlier", "later", joining=true) }}
                and earlier._elt_nth + 1 = later._elt_nth
            where
                earlier._elt_nth is null
                {% if always %} or {{ always }} {% endif %}
                or earlier._elt_deleted <> later._elt_deleted
                or (
                    later._elt_deleted = 0
                    and not ({{ elt_dbt.rows_agree(plan.compared, "earlier", "later") }})
                )
        )
    select
        {{ elt_dbt.column_list(plan.columns) }},
        _elt_deleted,
        _elt_changed_at as valid_from,
        coalesce(
            lead(_elt_changed_at) over (
                partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }}
                order by _elt_changed_at
            ),
            {{ elt_dbt.open_end() }}
        ) as valid_to
    from transitions
{% endmacro %}
