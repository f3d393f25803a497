{#
    The versions that the dimension should have. The history's versions are turned into change rows,
    and those into versions, as in a change feed.
#}
{% macro wanted_versions(request, stored, plan, spans, members, is_absent) %}
    {% set feed = elt_dbt.work_table(
        request,
        elt_dbt.history_feed_sql(request, stored, plan, spans, members, is_absent),
    ) %}
    {# A version that facts may refer to is not merged away when the dimension loses a column. #}
    {% set select = elt_dbt.versions_sql(plan, feed, always="later._elt_key is not null") %}
    {% set versions = elt_dbt.work_table(request, select) %}
    {% set numbered = elt_dbt.numbered_versions_sql(request, plan, versions) %}
    {{ return(elt_dbt.work_table(request, numbered)) }}
{% endmacro %}

{# Each of the history's versions, with the start of the next and the key's last Type 1 values. #}
{% macro spans_sql(plan, received) %}
    {% set by_key = "partition by " ~ elt_dbt.grouping_of(plan.key) | join(", ") %}
    {% set type1 = elt_dbt.type1_columns(plan) %}
    select
        {% for column in plan.columns -%}
            {% if column in type1 -%}
                first_value({{ column.quoted }}) over (
                    {{ by_key }}
                    order by _elt_changed_at desc
                    rows between unbounded preceding and current row
                ) as
            {% endif -%}
            {{ column.quoted }},
        {% endfor -%}
        _elt_deleted,
        _elt_changed_at,
        _elt_ended_at,
        lead(_elt_changed_at) over ({{ by_key }} order by _elt_changed_at) as _elt_next_at
    from {{ received }}
{% endmacro %}

{#
    Refuses input versions with impossible dates. Returns the latest start among the versions, or
    none.
#}
{% macro check_spans(request, spans) %}
    {% set end = "coalesce(_elt_ended_at, " ~ elt_dbt.open_end() ~ ")" %}
    {% set is_unsound = "_elt_changed_at is null or _elt_changed_at >= {0} or _elt_changed_at >= {1} or {0} > _elt_next_at".format(
        end, elt_dbt.open_end()
    ) %}
    {% set select = "select {}(case when {} then 1 end) as unsound, max(_elt_changed_at) as latest_start from {}" %}
    {% set found = elt_dbt.fetch_rows(
        select.format(elt_dbt.warehouse_facts().count, is_unsound, spans)
    )[0] %}
    {% if found.unsound %}
        {% set versions = elt_dbt.counted(found.unsound | int, "version") %}
        {% do elt_dbt.refuse(request, "overlapping_input", versions) %}
    {% endif %}
    {{ return(found.latest_start) }}
{% endmacro %}

{# No version that the dimension has read began after this time. None if it was never loaded. #}
{% macro latest_start_read(stored) %}
    {% set last = stored.last or {} %}
    {% set time = last.get("latest_start") or last.get("as_of") %}
    {{ return(elt_dbt.parse_time(time) if time else none) }}
{% endmacro %}

{# A condition: the member `kept` is backdated, and may really have begun at `start`. #}
{% macro may_be_backdated_sql(stored, start) %}
    {% set latest = elt_dbt.latest_start_read(stored) if not stored.upstream_undo else none %}
    {% set is_backdated = "kept.valid_from= " ~ elt_dbt.beginning_of_time() %}
    {{ return(is_backdated ~ (" and not " ~ elt_dbt.is_after_sql(start, latest) if latest)) }}
{% endmacro %}

{#
    A change row at each version's start and a delete at each gap. Each has the `_elt_key` of the
    member that starts at the same time, if there is one.
#}
{% macro history_feed_sql(request, stored, plan, spans, members, is_absent) %}
    {% set columns, as_of = elt_dbt.column_list(plan.columns), elt_dbt.time_literal(
        request.as_of
    ) %}
    select incoming.*, kept._elt_key
    from
        (
            select {{ columns }}, _elt_deleted, _elt_changed_at
            from {{ spans }}
            union all
            select {{ columns }}, 1 as _elt_deleted, _elt_ended_at
            from {{ spans }}
            where _elt_ended_at < coalesce(_elt_next_at, {{ elt_dbt.open_end() }})
            {% for select in elt_dbt.preserving_changes(stored, plan, spans, members) -%}
                union all
                {{ select }}
            {% endfor -%}
            {% if request.settings.load == "full" %}
                {# A key that the input lacks keeps its versions, and is deleted now. #}
                {% set absent = "from ({}) as kept{} where {}".format(
                    members, is_absent.join, is_absent.found
                ) %}
                union all
                select {{ columns }}, _elt_deleted, valid_from {{ absent }}
                union all
                select
                    {{ columns }},
                    1 as _elt_deleted,
                    {{ as_of }} as valid_from {{ absent }}
                    and valid_to = {{ elt_dbt.open_end() }}
                    and _elt_deleted = 0
                    and valid_from < {{ as_of }}
            {% endif %}
        ) as incoming
    left join
        ({{ members }}) as kept
        on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        and kept.valid_from = incoming._elt_changed_at
{% endmacro %}

{#
    A match, as in diff/matching.sql, that is found if the input has no version of the member
    `kept`.
#}
{% macro absence_from_input(plan, spans, changed_keys) %}
    {% set given = elt_dbt.has_key_in(plan.key, spans) %}
    {% set changed = (
        elt_dbt.has_key_in(plan.key, changed_keys, alias="_elt_changed")
        if changed_keys
        else {}
    ) %}
    {% set is_changed = " and " ~ changed.found if changed %}
    {{ return({"join": given.join ~ changed.join, "found": "not " ~ given.found ~ is_changed}) }}
{% endmacro %}

{# `_elt_start` is when a version really began, whatever its valid_from. #}
{% macro numbered_versions_sql(request, plan, versions) %}
    select
        {{ elt_dbt.column_list(plan.columns) }},
        _elt_deleted,
        _elt_version,
        _elt_row,
        _elt_start,
        {{ elt_dbt.start_sql(request.settings, "_elt_start", "_elt_version = 1") }} as valid_from,
        valid_to
    from
        (
            select
                versions.*,
                valid_from as _elt_start,
                row_number() over (
                    partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }}
                    order by valid_from
                ) as _elt_version,
                row_number() over (order by valid_from) as _elt_row
            from {{ versions }} as versions
        ) as numbered
{% endmacro %}
