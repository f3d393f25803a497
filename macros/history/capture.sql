{#
    Compares a landing of CDC rows, which are in the order of the source's transaction log. All of
    them are later than the last load, so each key's open version is all that is needed of its past.
    Unlike a change feed, CDC therefore keeps no log table.
#}
{% macro compare_captured(request, stored, plan, open_rows) %}
    {% do elt_dbt.check_captured(request, plan, open_rows) %}
    {% set after = [(stored.last or {}).as_of, stored.last_change] | select | max or none %}
    {% set received = elt_dbt.work_table(
        request, elt_dbt.captured_rows_sql(request, plan, after)
    ) %}
    {% set truncates = elt_dbt.count_where(received, {"found": "_elt_change = 2"}).found %}
    {% if open_rows and not truncates %}
        {% set touched = elt_dbt.rows_by_key_sql(
            "(" ~ open_rows ~ ") as kept", plan.key, received
        ) %}
        {% set open_rows = "select * from " ~ elt_dbt.work_table(request, touched) %}
    {% endif %}
    {% set steps = elt_dbt.captured_steps_sql(plan, received, open_rows, truncates) %}
    {% set feed = elt_dbt.work_table(request, elt_dbt.committed_states_sql(plan, steps)) %}
    {% set versions = elt_dbt.work_table(request, elt_dbt.versions_sql(plan, feed)) %}
    {% set diff = elt_dbt.net_diff(request, plan, versions, open_rows) %}
    {% set state, earlier = elt_dbt.count_captured(stored, versions, after) %}
    {% set result = elt_dbt.new_result(counts=elt_dbt.count_diff(diff), diff=diff, state=state) %}
    {{ return(dict(result, open_rows=open_rows, work=(versions, earlier))) }}
{% endmacro %}

{#
    Refuses a model with SQL of its own, since a filter or a join would treat a delete as an
    ordinary row.
#}
{% macro check_captured(request, plan, open_rows) %}
    {% if not elt_dbt.selects_whole_stage(request) %}
        {% do elt_dbt.refuse(request, "captured_by_query") %}
    {% elif plan.key_changed or plan.key_retyped %}
        {% do elt_dbt.check_open_rows(request, plan.key, open_rows) %}
    {% endif %}
{% endmacro %}

{# _elt_change is 0 for a row, 1 for a delete and 2 for a TRUNCATE. _elt_step counts them from 1. #}
{% macro captured_rows_sql(request, plan, after) %}
    {% set is_absent, rows = ["_elt_change <> 0"], elt_dbt.nestable(request.select) %}
    {# As in a full load, a row is closed when it comes to meet deleted_when or skip_when. #}
    {% for setting in ["deleted_when", "skip_when"] if request.settings[setting] %}
        {% do is_absent.append(elt_dbt.condition_sql(request, plan, setting) ~ " = 1") %}
    {% endfor %}
    select
        {% for column in plan.columns -%}
            {{ elt_dbt.read_as(column.source, column.type) }} as {{ column.quoted }},
        {% endfor -%}
        cast(_elt_commit as {{ elt_dbt.warehouse_facts().timestamp }}) as _elt_changed_at,
        _elt_step,
        _elt_change,
        case when {{ is_absent | join(" or ") }} then 1 else 0 end as _elt_deleted
    from ({{ "\n" ~ rows ~ "\n" }}) as source_rows
    {#
        The history can already have some of these changes after --allow-gaps, or if the audit was
        lost.
    #}
    {% if after %} where _elt_commit > {{ elt_dbt.time_literal(after) }} {% endif %}
{% endmacro %}

{# The open versions and the changes, plus a delete for each of them at the next TRUNCATE. #}
{% macro captured_steps_sql(plan, received, open_rows, truncates) %}
    {% set columns = elt_dbt.column_list(plan.columns) %}
    {% set steps %}
        select {{ columns }}, _elt_changed_at, _elt_step, _elt_deleted from {{ received }} where _elt_change <> 2
        {% if open_rows %}
            union all
            select {{ columns }}, valid_from, 0, 0 from ({{ open_rows }}) as kept
        {% endif %}
    {% endset %}
    {{ steps }}
    {% if truncates %}
        union all
        select {{ columns }}, _elt_truncated_at, _elt_truncate, 1
        from ({{ steps }}) as steps
        inner join
            (
                select
                    _elt_changed_at as _elt_truncated_at,
                    _elt_step as _elt_truncate,
                    coalesce(lag(_elt_step) over (order by _elt_step), 0) as _elt_previous
                from {{ received }}
                where _elt_change = 2
            ) as truncates
            on _elt_previous <= _elt_step
            and _elt_step < _elt_truncate
    {% endif %}
{% endmacro %}

{# No two commits share a time, so a key's last step of each time is what was committed. #}
{% macro committed_states_sql(plan, steps) %}
    select {{ elt_dbt.column_list(plan.columns) }}, _elt_changed_at, _elt_deleted
    from
        (
            select
                steps.*,
                row_number() over (
                    partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }}, _elt_changed_at
                    order by _elt_step desc
                ) as _elt_place
            from ({{ steps }}) as steps
        ) as placed
    where _elt_place = 1
{% endmacro %}

{# Returns the audit's state, and how many of the versions that were open are closed. #}
{% macro count_captured(stored, versions, after) %}
    {% set is_new, count = (
        elt_dbt.is_after_sql("valid_from", after),
        elt_dbt.warehouse_facts().count,
    ) %}
    {% set is_closed = "_elt_deleted = 0 and valid_to < " ~ elt_dbt.open_end() %}
    {% set select %}
        select
            {{ count }}(case when _elt_deleted = 0 and {{ is_new }} then 1 end) as opened,
            {{ count }}(case when {{ is_closed }} then 1 end) as closed,
            {{ count }}(case when {{ is_closed }} and not {{ is_new }} then 1 end) as earlier,
            max(case when {{ is_closed }} then valid_to when _elt_deleted = 0 then valid_from end) as last_change
        from {{ versions }}
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0] %}
    {% set until = [found.last_change, stored.last_change] | select | max %}
    {% set span = {
        "after": after.isoformat() if after else none,
        "opened": found.opened | int,
        "closed": found.closed | int,
    } %}
    {% set state = {"span": span, "changed_until": until.isoformat() if until else none} %}
    {{ return((state, found.earlier | int)) }}
{% endmacro %}

{% macro captured_writes(request, plan, result) %}
    {% set (versions, expected), span, writes = result.work, result.state.span, [] %}
    {% set after, open_end = span.after and elt_dbt.parse_time(span.after), elt_dbt.open_end() %}
    {% set is_new, kept = elt_dbt.is_after_sql("valid_from", after), elt_dbt.bare_name(
        request.target
    ) %}
    {% if expected %}
        {% set conditions = [
            "incoming.valid_to < " ~ open_end,
            "incoming.valid_from= " ~ kept ~ ".valid_from",
            kept ~ ".valid_to = " ~ open_end,
            elt_dbt.rows_agree(plan.key, "incoming", kept, joining=true),
        ] %}
        {% set update = elt_dbt.joined_update_sql(
            request.target, {"valid_to": "incoming.valid_to"}, versions, conditions
        ) %}
        {% set written = "{} where {} and valid_to < {} and not {}".format(
            request.target, elt_dbt.is_after_sql("valid_to", after), open_end, is_new
        ) %}
        {% do writes.append({"sql": update, "expected": expected, "written": written}) %}
    {% endif %}
    {% set validity = {"valid_from": "valid_from", "valid_to": "valid_to"} %}
    {% set insert = elt_dbt.copy_rows(
        plan, versions, request.target, validity, "_elt_deleted = 0 and " ~ is_new
    ) %}
    {{ return(writes + [insert] if span.opened else writes) }}
{% endmacro %}
