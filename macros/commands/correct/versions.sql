{# The versions that a correction replaces, and those that take their place. #}
{% macro validity_columns(plan) %}
    {% set copy = [] if plan.key else [elt_dbt.own_column("_elt_copy")] %}
    {{ return(elt_dbt.with_validity([]) + copy) }}
{% endmacro %}

{#
    Identifies a version by all its columns, since the current key may not have been unique in the
    past.
#}
{% macro version_identity(plan) %}
    {% set identity = elt_dbt.validity_columns(plan) %}
    {% for column in plan.columns %}
        {% do identity.append(dict(column, forms=elt_dbt.exact_forms(column.type, column.type))) %}
    {% endfor %}
    {{ return(identity) }}
{% endmacro %}

{#
    Returns the `columns` to set and two work tables: `values`, with one row of the new values, and
    `versions`, with the versions that match the filters within the span. In `versions`, _elt_wrong
    is 1 where the stored values differ from the new ones.
#}
{% macro versions_to_correct(request, stored, plan, asked, span) %}
    {% set columns = asked["values"] | map(attribute="column") | list %}
    {% set values = elt_dbt.fitted_values(request, asked["values"]) %}
    {% set own = elt_dbt.validity_columns(plan) | map(attribute="name") | list %}
    {% set condition = span.overlaps ~ " and " ~ elt_dbt.filter_sql(asked.filters) %}
    {% set select %}
        select kept.*, case when {{ elt_dbt.rows_agree(columns, "mended", "kept") }} then 0 else 1 end as _elt_wrong
        from ({{ elt_dbt.versions_where_sql(stored, plan, condition, own) }}) as kept
        cross join {{ values }} as mended
    {% endset %}
    {{
        return(
            {
                "columns": columns,
                "values": values,
                "versions": elt_dbt.work_table(request, select),
            }
        )
    }}
{% endmacro %}

{# The part of each wrong version that lies within the span, with the new values. #}
{% macro corrected_parts_sql(plan, matched, span) %}
    {% set names = matched.columns | map(attribute="name") | list %}
    select
        {% for column in plan.columns -%}
            {{ "mended" if column.name in names else "kept" }}.{{ column.quoted }},
        {% endfor -%}
        case
            when valid_from < {{ span.start_sql }} then {{ span.start_sql }} else valid_from
        end as valid_from,
        case
            when valid_to > {{ span.end_sql }} then {{ span.end_sql }} else valid_to
        end as valid_to
        {% if not plan.key %}, _elt_copy {% endif %}
    from {{ matched.versions }} as kept
    cross join {{ matched["values"] }} as mended
    where _elt_wrong = 1
{% endmacro %}

{# The wrong versions, split at the start and the end of the span. #}
{% macro split_versions_sql(plan, matched, span) %}
    {% set part = "select {}, {}, {}{} from {} where _elt_wrong = 1 and {}" %}
    {% set columns, copy = elt_dbt.column_list(plan.columns), "" if plan.key else ", _elt_copy" %}
    {{ elt_dbt.corrected_parts_sql(plan, matched, span) }}
    union all
    {{
        part.format(
            columns,
            "valid_from",
            span.start_sql,
            copy,
            matched.versions,
            "valid_from < " ~ span.start_sql,
        )
    }}
    union all
    {{
        part.format(
            columns,
            span.end_sql,
            "valid_to",
            copy,
            matched.versions,
            "valid_to > " ~ span.end_sql,
        )
    }}
{% endmacro %}

{# Returns two work tables: the versions to remove, and the versions to add. #}
{% macro corrected_versions(request, stored, plan, matched, span) %}
    {% set identity = elt_dbt.version_identity(plan) %}
    {% set columns = elt_dbt.column_list(plan.columns + elt_dbt.validity_columns(plan)) %}
    {% set wrong = elt_dbt.work_table(
        request,
        "select {} from {} where _elt_wrong = 1".format(columns, matched.versions),
    ) %}
    {% set parts = elt_dbt.split_versions_sql(plan, matched, span) %}
    {% set parts = elt_dbt.work_table(
        request, elt_dbt.as_opened_sql(plan, parts, matched.changes)
    ) %}
    {% set near = elt_dbt.work_table(
        request, elt_dbt.near_versions_sql(request, stored, plan, wrong, parts, span)
    ) %}
    {% set others = elt_dbt.rows_by_key_sql(near ~ " as kept", identity, wrong, is_in=false) %}
    {% set merged = elt_dbt.merge_corrected(
        request, stored, plan, "select * from {} union all {}".format(parts, others)
    ) %}
    {% set select %}
        select both_sides.*, sum(_elt_side) over (partition by {{ elt_dbt.grouping_of(identity) | join(", ") }}) as _elt_net
        from ({{ elt_dbt.window_input(request, "select {0}, -1 as _elt_side from {1} union all select {0}, 1 from {2}".format(columns, near, merged)) }}) as both_sides
    {% endset %}
    {% set weighed, sides = elt_dbt.work_table(request, select), [] %}
    {% for side in [-1, 1] %}
        {% set differing = "select {} from {} where _elt_net <> 0 and _elt_side = {}" %}
        {% do sides.append(elt_dbt.work_table(request, differing.format(columns, weighed, side))) %}
    {% endfor %}
    {{ return(sides) }}
{% endmacro %}

{# The wrong versions, and every other version that merge_versions might merge with their parts. #}
{% macro near_versions_sql(request, stored, plan, wrong, parts, span) %}
    {% set own = elt_dbt.validity_columns(plan) | map(attribute="name") | list %}
    {% set versions = elt_dbt.versions_where_sql(
        stored, plan, span.touches if plan.key else "1 = 1", own
    ) %}
    {% set rows = (
        wrong
        if plan.key
        else elt_dbt.work_table(
            request, "select * from {} union all select * from {}".format(wrong, parts)
        )
    ) %}
    {{
        return(
            elt_dbt.rows_by_key_sql("(" ~ versions ~ ") as kept", plan.key or plan.compared, rows)
        )
    }}
{% endmacro %}
