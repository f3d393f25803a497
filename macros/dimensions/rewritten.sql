{# How a dimension handles an erasure, a prune or a correction of an upstream history. #}
{# Returns the dimension with the fields that follow from the audit `rows` of those rewrites. #}
{% macro with_upstream_rewrites(stored, dimension, rows) %}
    {% set complete, merged = [], [] %}
    {% for row in rows %}
        {% set state = elt_dbt.audited_state(row).rewrite %}
        {% if state.get("complete_from") %}
            {% do complete.append(elt_dbt.parse_time(state.complete_from)) %}
        {% endif %}
        {% if state.adds and row.status != "corrected" %}
            {% do merged.append(elt_dbt.parse_time(state.changed_until)) %}
            {% do merged.append(elt_dbt.parse_time(state.until or state.changed_until)) %}
        {% endif %}
    {% endfor %}
    {% set edits = rows | rejectattr("status", "eq", "pruned") | list | length %}
    {{
        return(
            dict(
                dimension,
                complete_from=complete | max or none,
                missed_pruned=stored.last and complete and stored.last.as_of < complete | max,
                merged_until=merged | max or none,
                edits=edits,
                is_edited=stored.last and edits != stored.last.get("edits", 0),
            )
        )
    }}
{% endmacro %}

{# The first version of each key in the input. #}
{% macro first_spans_sql(plan, spans) %}
    select *
    from
        (
            select
                spans.*,
                row_number() over (
                    partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }}
                    order by _elt_changed_at
                ) as _elt_nth
            from {{ spans }} as spans
        ) as ordered
    where _elt_nth = 1
{% endmacro %}

{#
    Extra change rows for history_feed_sql. They preserve the dimension's rows whose versions a
    prune or a merge has removed from the history.
#}
{% macro preserving_changes(stored, plan, spans, members) %}
    {% set selects = [] %}
    {% if stored.dimension.complete_from %}
        {% do selects.extend(elt_dbt.pruned_changes(stored, plan, spans, members)) %}
    {% endif %}
    {% if stored.dimension.merged_until %}
        {% do selects.append(elt_dbt.merged_changes_sql(stored, plan, spans, members)) %}
    {% endif %}
    {{ return(selects) }}
{% endmacro %}

{#
    Change rows for the members that begin before their key's first input version, as far as a prune
    explains that.
#}
{% macro pruned_changes(stored, plan, spans, members) %}
    {% set complete, values = elt_dbt.time_literal(stored.dimension.complete_from), [] %}
    {% for column in plan.columns %}
        {% set is_kept = column.source and column not in elt_dbt.type1_columns(plan) %}
        {% do values.append(("kept." if is_kept else "incoming.") ~ column.quoted) %}
    {% endfor %}
    {% set earlier %}
        from ({{ members }}) as kept
        inner join ({{ elt_dbt.first_spans_sql(plan, spans) }}) as incoming
            on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        where kept.valid_from < incoming._elt_changed_at
            and kept.valid_from <= {{ complete }}
            and (kept.valid_to <= incoming._elt_changed_at or not ({{ elt_dbt.may_be_backdated_sql(stored, "incoming._elt_changed_at") }}))
    {% endset %}
    {% set is_pruned = "kept._elt_deleted = 1 or kept.valid_to <= {0} or incoming._elt_changed_at <= {0}".format(
        complete
    ) %}
    {% set select, values = "select {}, {}, {} {}", values | join(", ") %}
    {% set kept = select.format(values, "kept._elt_deleted", "kept.valid_from", earlier) %}
    {% if not stored.dimension.missed_pruned %}
        {{ return([kept ~ " and (" ~ is_pruned ~ ")"]) }}
    {% endif %}
    {#
        A delete was pruned before the dimension read it. It gets the latest time that it can have
        had.
    #}
    {% set unseen = " and kept.valid_from < {} and not ({})".format(complete, is_pruned) %}
    {{ return([kept, select.format(values, 1, complete, earlier) ~ unseen]) }}
{% endmacro %}

{#
    Change rows for the members that begin in the middle of an input version, as after equal
    versions were merged.
#}
{% macro merged_changes_sql(stored, plan, spans, members) %}
    select
        {% for column in plan.columns -%} incoming.{{ column.quoted }}, {% endfor -%}
        incoming._elt_deleted,
        kept.valid_from
    from {{ spans }} as incoming
    inner join
        ({{ members }}) as kept
        on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
    where
        kept._elt_deleted = incoming._elt_deleted
        and kept.valid_from <= {{ elt_dbt.time_literal(stored.dimension.merged_until) }}
        and incoming._elt_changed_at < kept.valid_from
        and kept.valid_from < coalesce(incoming._elt_ended_at, {{ elt_dbt.open_end() }})
{% endmacro %}
