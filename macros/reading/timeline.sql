{#
    The SQL of join_over_time. It has no WITH, which some warehouses do not allow in a subquery. Its
    filters use <> where = would do, because = makes the planner expect few rows and choose a nested
    loop.
#}
{% macro form_names(key) %}
    {% set names = [] %}
    {% for _ in key | sum(attribute="forms", start=[]) %}
        {% do names.append("_elt_form_" ~ loop.index) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# A side's versions that have a positive length, and no NULL in the `required` columns. #}
{% macro side_sql(described, key, columns, required=[]) %}
    {% set end = "case when {0} < {1} then {0} else {1} end".format(
        described.end, elt_dbt.open_end()
    ) %}
    select
        {% for form, name in zip(
            key | sum(attribute="forms", start=[]), elt_dbt.form_names(key)
        ) -%}
            {{ form }} as {{ name }},
        {% endfor -%}
        {% for column in columns -%} {{ column.value }} as {{ column.quoted }}, {% endfor -%}
        {{ described.start }} as _elt_from,
        {{ end }} as _elt_to
    from {{ described.rows }} as versions
    where
        case when {{ described.start }} < {{ end }} then 1 else 0 end <> 0
        {% for column in required -%} and {{ column.quoted }} is not null {% endfor %}
{% endmacro %}

{#
    The right side's versions, grouped with their neighbours in time into slices, numbered by
    `_elt_slice`. A slice holds about the square root of a key's number of versions. The query is
    evaluated twice, so it uses rank, which unlike row_number is deterministic.
#}
{% macro sliced_sql(versions, forms, columns, with_gaps) %}
    {% set in_order = "partition by " ~ forms | join(", ") ~ " order by _elt_from, _elt_to" %}
    {% set size = "case when _elt_place < 1024 then 16 when _elt_place < 65536 then 128 else 1024 end" %}
    select
        {{ forms | join(", ") }},
        _elt_place - _elt_place % {{ size }} as _elt_slice,
        {% if with_gaps -%} {{ elt_dbt.version_or_gap_sql(columns) }}
        {% else -%}
            {% for column in columns -%} {{ column.quoted }}, {% endfor -%} _elt_from, _elt_to
        {% endif %}
    from
        (
            select
                versions.*,
                {% if with_gaps -%}
                    row_number() over ({{ in_order }}) as _elt_nth,
                    coalesce(
                        lead(_elt_from) over ({{ in_order }}), {{ elt_dbt.open_end() }}
                    ) as _elt_next,
                    max(_elt_to) over (
                        {{ in_order }} rows between unbounded preceding and current row
                    ) as _elt_covered,
                {% endif -%}
                rank() over ({{ in_order }}) as _elt_place
            from ({{ versions }}) as versions
        ) as ordered
    {% if with_gaps -%}
        cross join
            (
                select 0 as _elt_part
                union all
                select 1
                union all
                select 2
            ) as parts
        where
            _elt_part = 0
            or (_elt_part = 1 and _elt_covered < _elt_next)
            or (_elt_part = 2 and _elt_nth = 1)
    {% endif %}
{% endmacro %}

{#
    Part 0 is the version itself, part 1 the gap after it, and part 2 the time before the key's
    first version. The columns of a gap are NULL.
#}
{% macro version_or_gap_sql(columns) %}
    {% for column in columns -%}
        {% set value = "case when _elt_part = 0 then " ~ column.quoted ~ " end" -%}
        {# A CASE may drop the size of a type. -#}
        {% set is_plain = column.declared == column.type.name and column.type.family not in [
            "nested",
            "other",
        ] -%}
        {{ "cast({} as {})".format(value, column.declared) if is_plain else value }}
        as {{ column.quoted }},
    {% endfor -%}
    case
        _elt_part
        when 0
        then _elt_from
        when 1
        then _elt_covered
        else {{ elt_dbt.time_literal("0001-01-01") }}
    end as _elt_from,
    case _elt_part when 0 then _elt_to when 1 then _elt_next else _elt_from end as _elt_to
{% endmacro %}

{#
    One row for each period in which a left and a right version overlap. A left version is joined
    first to the slices of its key, and then only to the versions in the slices that it overlaps.
    Otherwise keys with many versions would take quadratic time. Outer joins force the planner to
    keep that order. The second join takes the key from the slice, because a merge join could
    otherwise reuse the sort order of `ours` and match on the key alone.
#}
{% macro shared_times_sql(versions, sliced, forms, columns, keeps_unmatched) %}
    select
        {{ elt_dbt.column_list(columns) }},
        case
            when theirs._elt_from > ours._elt_from then theirs._elt_from else ours._elt_from
        end as valid_from,
        case
            when theirs._elt_to < ours._elt_to then theirs._elt_to else ours._elt_to
        end as valid_to
    from ({{ versions }}) as ours
    left join
        (
            select
                {{ forms | join(", ") }},
                _elt_slice,
                min(_elt_from) as _elt_from,
                max(_elt_to) as _elt_to
            from ({{ sliced }}) as sliced
            group by {{ forms | join(", ") }}, _elt_slice
        ) as slices
        on {{ elt_dbt.meets_in_time_sql("slices", "ours", forms) }}
    left join
        ({{ sliced }}) as theirs
        on {{ elt_dbt.meets_in_time_sql("theirs", "slices", forms) }}
        and theirs._elt_slice = slices._elt_slice
    where
        case
            when
                theirs._elt_slice
                is not null {{ "or slices._elt_slice is null" if keeps_unmatched }}
            then 1
            else 0
        end
        <> 0
{% endmacro %}

{# A condition: `alias` has the key of `keyed`, and overlaps `ours`. #}
{% macro meets_in_time_sql(alias, keyed, forms) %}
    {% for form in forms -%} {{ alias }}.{{ form }} = {{ keyed }}.{{ form }} and {% endfor -%}
    {{ alias }}._elt_from < ours._elt_to and ours._elt_from < {{ alias }}._elt_to
{% endmacro %}

{# Merges equal neighbours. Equal rows are counted, since the columns need not identify a row. #}
{% macro merged_timeline_sql(rows, columns) %}
    {% set plan = elt_dbt.new_plan(columns=columns, key=columns) %}
    select
        {% for column in columns -%}
            {{ column.quoted }} as {{ elt_dbt.quote_name(column.title) }},
        {% endfor -%}
        _elt_changed_at as valid_from,
        coalesce(_elt_next, {{ elt_dbt.open_end() }}) as valid_to
    from
        (
            select
                steps.*,
                lead(_elt_changed_at) over (
                    partition by {{ elt_dbt.grouping_of(columns) | join(", ") }}, _elt_copy
                    order by _elt_changed_at
                ) as _elt_next
            from ({{ elt_dbt.counted_steps_sql(plan, "(" ~ rows ~ ") as shared_times") }}) as steps
        ) as spans
    where _elt_deleted <> 1
{% endmacro %}
