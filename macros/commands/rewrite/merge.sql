{#
    Merges neighbouring versions that have become equal, as after an erasure, a correction or a
    prune.
#}
{#
    Returns a work table of the versions that loads of the same states would have produced, had they
    compared the plan's `compared` columns. A merged version keeps the ignored values with which it
    opened, and gaps between versions stay.

    `versions` is a SELECT of the plan's columns, valid_from, valid_to and, without a key,
    _elt_copy. The result has the same columns. A command selects the affected versions with their
    new values, passes the result as its rewrite's `added`, and removes all that it has selected.
    Only selected versions are merged, so it must select their neighbours too. Without a key, it
    must also select every version that will equal one of them, because identical rows are
    renumbered.
#}
{% macro merge_versions(request, plan, versions) %}
    {% set rows = elt_dbt.work_table(request, versions) %}
    {% set lanes, steps = plan, elt_dbt.keyed_steps_sql(plan, rows) if plan.key else none %}
    {# The current key may not have been unique while another key was in use. #}
    {% if not plan.key or elt_dbt.has_overlaps(rows, plan.key) %}
        {% set copy = [elt_dbt.own_column("_elt_copy")] %}
        {% set lanes = dict(
            plan,
            columns=plan.columns + copy,
            key=plan.key + plan.compared + copy,
            compared=[],
        ) %}
        {% set steps = elt_dbt.counted_steps_sql(plan, rows) %}
    {% endif %}
    {% set merged = elt_dbt.work_table(
        request, elt_dbt.versions_sql(lanes, elt_dbt.work_table(request, steps))
    ) %}
    {% set select = "select {}, valid_from, valid_to{} from {} where _elt_deleted = 0".format(
        elt_dbt.column_list(plan.columns), "" if plan.key else ", _elt_copy", merged
    ) %}
    {{ return(elt_dbt.work_table(request, select)) }}
{% endmacro %}

{% macro has_overlaps(rows, key) %}
    {% set overlaps = "(" ~ elt_dbt.overlaps_sql(rows, key) ~ ") as overlapping" %}
    {{ return(elt_dbt.count_where(overlaps, {"found": "1 = 1"}).found > 0) }}
{% endmacro %}

{#
    Turns versions into change rows: one at each start, and a delete at each end that no version
    follows at once.
#}
{% macro keyed_steps_sql(plan, rows) %}
    {% set columns = elt_dbt.column_list(plan.columns) %}
    {% set key = elt_dbt.grouping_of(plan.key) | join(", ") %}
    select {{ columns }}, valid_from as _elt_changed_at, 0 as _elt_deleted
    from {{ rows }}
    union all
    select {{ columns }}, valid_to, 1
    from ({{ elt_dbt.with_next_start_sql(rows ~ " as versions", key) }}) as ordered
    where valid_to < coalesce(_elt_next_from, {{ elt_dbt.open_end() }})
{% endmacro %}

{#
    Like keyed_steps_sql, but for rows that may be identical and are therefore counted. Starts and
    ends at the same moment cancel out. The nth copy exists for as long as there are at least n
    copies, so the newest copy ends first, as in a load.
#}
{% macro counted_steps_sql(plan, rows) %}
    {% set columns = elt_dbt.column_list(plan.columns) %}
    {% set identity = elt_dbt.grouping_of(plan.key + plan.compared) | join(", ") %}
    {% set order = "valid_to" if plan.key else "_elt_copy" %}
    {% set bounds %}
        select {{ columns }}, {{ order }} as _elt_order, valid_from as _elt_changed_at, 0 as _elt_deleted
        from {{ rows }}
        union all
        select {{ columns }}, {{ order }}, valid_to, 1 from {{ rows }} where valid_to < {{ elt_dbt.open_end() }}
    {% endset %}
    {% set moment, sign = identity ~ ", _elt_changed_at", "(1 - 2 * _elt_deleted)" %}
    select
        {{ columns }},
        _elt_changed_at,
        _elt_deleted,
        cast(
            _elt_deleted + sum({{ sign }}) over (
                partition by {{ identity }}
                order by _elt_changed_at, _elt_place
                rows between unbounded preceding and current row
            ) as bigint
        ) as _elt_copy
    from
        (
            select
                bounds.*,
                sum({{ sign }}) over (partition by {{ moment }}) as _elt_net,
                row_number() over (
                    partition by {{ moment }}, _elt_deleted order by _elt_order
                ) as _elt_place
            from ({{ bounds }}) as bounds
        ) as placed
    where _elt_place <= {{ sign }} * _elt_net
{% endmacro %}
