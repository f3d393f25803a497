{# The audit as the runner's commands read it. A load is `in_effect` until it is undone. #}
{% macro categorized_loads_sql(names) %}
    select
        relation,
        as_of,
        recorded_at,
        load_number,
        load_mode,
        case
            when status = 'failed'
            then 'failure'
            when status = 'copied'
            then 'copy'
            when status = 'erasing'
            then 'unfinished'
            when status in {{ elt_dbt.rewrite_statuses_sql() }}
            then 'rewrite'
            when load_number is null
            then 'refusal'
            when status = 'undone'
            then 'undo'
            when
                lead(status) over (
                    partition by
                        {{ elt_dbt.sortable_relation() }},
                        as_of,
                        case when load_number is null then 1 else 0 end
                    order by load_number
                )
                = 'undone'
            then 'taken_back'
            else 'in_effect'
        end as category
    from {{ elt_dbt.audit_relation() }} as loads
    where relation in ({{ names | join(", ") }})
{% endmacro %}

{#
    What an audit row says that its load did to a history that is not a feed: how many versions it
    `opened` and `closed`, and a condition on their `dates`, with {0} for the column.
#}
{% macro footprint(audited) %}
    {% set as_of, span = elt_dbt.time_literal(audited.as_of), audited.state.get("span") %}
    {% if span %}
        {% set is_after = elt_dbt.is_after_sql(
            "{0}", span.after and elt_dbt.parse_time(span.after)
        ) %}
        {{ return(dict(span, dates="(" ~ is_after ~ " and {0} <= " ~ as_of ~ ")")) }}
    {% endif %}
    {% set found = {
        "opened": audited.rows_new + audited.rows_changed,
        "closed": audited.rows_changed + audited.rows_deleted,
        "dates": "{0} = " ~ as_of,
    } %}
    {{ return(found) }}
{% endmacro %}

{% macro sortable_relation() %}
    {{ return(elt_dbt.warehouse_facts().get("sortable_name", "{0}").format("relation")) }}
{% endmacro %}

{# For each of `relations`, its rows newest first, with their `category`: at most `most[category]` of each. #}
{% macro audit_rows(relations, most, with_state=true) %}
    {% set found, names, literals, limits = {}, [], [], [] %}
    {% for relation in relations %}
        {% do names.append(elt_dbt.audit_name(relation)) %}
        {% do literals.append(elt_dbt.text_literal(names[-1])) %}
    {% endfor %}
    {% for category, limit in most.items() %}
        {% do limits.append("category = '{}'".format(category) ~ (" and place <= " ~ limit if limit)) %}
    {% endfor %}
    {% set columns = elt_dbt.audit_columns() | reject(
        "in", [] if with_state else elt_dbt.state_columns()
    ) %}
    {% set select %}
        select loads.{{ columns | join(", loads.") }}, category
        from (
            select categorized.*, row_number() over (partition by {{ elt_dbt.sortable_relation() }}, category order by load_number desc, recorded_at desc) as place
            from ({{ elt_dbt.categorized_loads_sql(literals) }}) as categorized
        ) as placed
        inner join {{ elt_dbt.audit_relation() }} as loads
            on loads.relation = placed.relation and loads.recorded_at = placed.recorded_at
            and coalesce(loads.load_number, 0) = coalesce(placed.load_number, 0)
        where {{ limits | join(" or ") }}
        order by coalesce(loads.load_number, 0) desc, loads.recorded_at desc
    {% endset %}
    {% for row in (elt_dbt.fetch_rows(select) if names and elt_dbt.has_audit() else []) %}
        {% do found.setdefault(row.relation, []).append(
            dict(row, state=elt_dbt.audited_state(row) if with_state else {})
        ) %}
    {% endfor %}
    {% set answers = [] %}
    {% for name in names %} {% do answers.append(found.get(name, [])) %} {% endfor %}
    {{ return(answers) }}
{% endmacro %}

{#
    For each of `relations`:
    - loads: up to `most` of the loads that have not been undone, newest first.
    - undo: the latest undo, if no load has followed it.
    - refusal, failure: the latest of each, if no load or undo has followed it.
    - complete_from: the time up to which the history has been pruned.
    - copy: the row of `elt-dbt copy`, if the history came from another target.
#}
{% macro loads_in_effect(relations, most=none) %}
    {% set answers, limits = [], {"in_effect": most, "undo": 1, "refusal": 1, "failure": 1} %}
    {% for rows in elt_dbt.audit_rows(relations, dict(limits, rewrite=1, copy=1)) %}
        {% set latest = rows | selectattr("load_number") | first or {"state": {}} %}
        {% set first_load = latest.state.first_load or 0 %}
        {% set not_undone = rows | selectattr("category", "eq", "in_effect") %}
        {% set answer = {
            "loads": not_undone | selectattr("load_number", "ge", first_load) | list,
            "undo": latest if latest.category == "undo" else none,
            "refusal": none,
            "failure": none,
            "copy": rows | selectattr("category", "eq", "copy") | first or none,
            "complete_from": elt_dbt.complete_from_in(
                rows | selectattr("category", "eq", "rewrite") | first or none,
                latest.state,
            ),
        } %}
        {% for row in rows if row.category in ["refusal", "failure"] and (not latest.category or row.recorded_at > latest.recorded_at) %}
            {% do answer.update({row.category: row}) %}
        {% endfor %}
        {% do answers.append(answer) %}
    {% endfor %}
    {{ return(answers) }}
{% endmacro %}

{#
    The time up to which a history is pruned, from its latest rewrite. It is none if the table has
    been dropped and started again since.
#}
{% macro complete_from_in(row, state) %}
    {% set last = row.state.rewrite if row else {} %}
    {# A table that is older than its audit may have been pruned before the audit's first load. #}
    {% set first = (state.first_load or 0) - (1 if state.get("versions_before") else 0) %}
    {% set is_pruned = last.complete_from and last.after_load >= first %}
    {{ return(elt_dbt.parse_time(last.complete_from) if is_pruned else none) }}
{% endmacro %}
