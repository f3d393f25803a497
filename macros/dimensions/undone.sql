{# Returns the audit's names of the histories upstream, and their rows of undos and of rewrites. #}
{% macro upstream_audit(request) %}
    {% set names, literals = [], [] %}
    {% for id in elt_dbt.ancestors_of(model) if id in graph.nodes and graph.nodes[id].config.materialized == "ods_history" %}
        {% set name = elt_dbt.audit_name(dict(graph.nodes[id], identifier=graph.nodes[id].alias)) %}
        {% do names.append(name) %} {% do literals.append(elt_dbt.text_literal(name)) %}
    {% endfor %}
    {% set select %}
        select relation, status, load_number, {{ elt_dbt.state_columns() | join(", ") }}
        from {{ request.audit }} as loads
        where (status = 'undone' or status in {{ elt_dbt.rewrite_statuses_sql() }}) and relation in ({{ literals | join(", ") }})
        order by load_number
    {% endset %}
    {% set rows = elt_dbt.fetch_rows(select) if names else [] %}
    {% set undos = rows | selectattr("status", "eq", "undone") | list %}
    {{ return((names, undos, rows | rejectattr("status", "eq", "undone") | list)) }}
{% endmacro %}

{# Returns the dimension's `undos` and the stored state's `upstream_undo`. #}
{% macro upstream_undos(request, stored, names, undos) %}
    {% set seen, latest, times = elt_dbt.seen_undos(stored, names), dict.fromkeys(names, 0), [] %}
    {% for undo in undos %}
        {% do latest.update({undo.relation: undo.load_number | int}) %}
        {% if undo.relation in seen and undo.load_number > seen[undo.relation] %}
            {% do times.append(elt_dbt.parse_time(elt_dbt.audited_state(undo).loaded_at)) %}
        {% endif %}
    {% endfor %}
    {% if not times %} {{ return((latest, none)) }} {% endif %}
    {% set before = elt_dbt.state_where(
        request, "recorded_at < " ~ elt_dbt.time_literal(times | min)
    ) %}
    {{ return((latest, {"highest_key": before.highest_key or 0})) }}
{% endmacro %}

{#
    The last load's `undos` under the histories' current names. In a copied dimension, they were
    recorded with another target's schema.
#}
{% macro seen_undos(stored, names) %}
    {% set recorded, seen = (stored.last or {}).undos or {}, {} %}
    {% for name in names %}
        {% for old, number in recorded.items() if old == name or (old not in names and old.split(".")[-1] == name.split(".")[-1]) %}
            {% do seen.update({name: recorded.get(name, number)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(seen) }}
{% endmacro %}

{#
    The members that came with a load which has since been undone. They are removed and not marked
    as deleted, since the source never deleted them.
#}
{% macro withdrawn_members(request, stored, plan, members, is_absent) %}
    {% if not (stored.upstream_undo and stored.versions) %}
        {{ return({"table": none, "total": 0}) }}
    {% endif %}
    {% set by_key = "over (partition by " ~ elt_dbt.grouping_of(plan.key) | join(", ") ~ ")" %}
    {% set complete = stored.dimension.complete_from %}
    {% set select %}
        select _elt_key
        from (
            select members.*, min(_elt_key) {{ by_key }} as _elt_first_key, min(valid_to) {{ by_key }} as _elt_first_end
            from ({{ members }}) as members
        ) as kept {{ is_absent.join }}
        where _elt_first_key > {{ stored.upstream_undo.highest_key }} and {{ is_absent.found }}
            {# If a key has a version this old, a prune may explain its absence, so it stays. #}
            and {{ elt_dbt.is_after_sql("_elt_first_end", complete) }}
    {% endset %}
    {% set table = elt_dbt.work_table(request, select) %}
    {{ return(dict(elt_dbt.count_where(table, {"total": "1 = 1"}), table=table)) }}
{% endmacro %}
