{#
    Plans the old table's columns as if they were the history's, so that the first load need not
    alter any.
#}
{% macro plan_adopted_columns(request, stored, original, source_columns) %}
    {% set columns = [] %}
    {% for name, column in original.columns.items() %}
        {% set described = {
            "name": name,
            "quoted": elt_dbt.quote_name(name),
            "declared": column.type.name,
        } %}
        {% do columns.append(dict(described, type=dict(column.type, stands_in=false))) %}
    {% endfor %}
    {% set relations = dict(stored.relations, target=original.rows) %}
    {% set as_history = dict(stored, relations=relations, tables={"target": columns}) %}
    {% set plan = elt_dbt.plan_columns(request, as_history, source_columns) %}
    {% for column in plan.key if not column.stored %}
        {% do elt_dbt.refuse(
            request, "adopted_key_missing", column.source.name, original.table.identifier
        ) %}
    {% endfor %}
    {% set absent = (
        plan.columns | rejectattr("stored") | map(attribute="source.name") | join(", ")
    ) %}
    {% set note = (
        "The old table has no column for "
        ~ absent
        ~ ", so the adopted versions hold NULL there."
    ) %}
    {% set columns = elt_dbt.with_existing_columns(request, stored, plan.columns) %}
    {{ return(dict(plan, columns=columns, schema_changes=[], notes=[note] if absent else [])) }}
{% endmacro %}

{#
    An empty history table may exist already, for example after an undo. The audit must then list
    that table's columns, in their order.
#}
{% macro with_existing_columns(request, stored, planned) %}
    {% set by_name, held, columns = dict(zip(planned | map(attribute="name"), planned)), {}, [] %}
    {% for name, holder in elt_dbt.holding_columns(planned, stored.tables.target).items() %}
        {% do held.update({holder.name: by_name.pop(name)}) %}
    {% endfor %}
    {% for existing in elt_dbt.data_columns(
        stored.tables.target, request.materialization.reserved
    ) %}
        {% set unfilled = elt_dbt.planned_columns(
            request, stored, [(existing.name, none, existing)], {}
        )[0] %}
        {% do columns.append(held.get(existing.name) or dict(unfilled, stored=none)) %}
    {% endfor %}
    {{ return(columns + by_name.values() | list) }}
{% endmacro %}

{#
    If the source lacks a column, the first load would set it to NULL and so open a version for
    every row.
#}
{% macro check_leftover_columns(request, plan, original) %}
    {% set leftovers, conditions, filled = plan.compared | rejectattr("source") | list, {}, [] %}
    {% if not leftovers %} {{ return(none) }} {% endif %}
    {% for column in leftovers %}
        {% do conditions.update({loop.index0: column.quoted ~ " is not null"}) %}
    {% endfor %}
    {% for place, count in elt_dbt.count_where(elt_dbt.adopted_open_rows_sql(plan, original), conditions).items() if count %}
        {% do filled.append(original.columns[leftovers[place].stored.name].name) %}
    {% endfor %}
    {% if not filled %} {{ return(none) }} {% endif %}
    {% set unpaired = plan.columns | rejectattr("stored") | selectattr("source") %}
    {% set names = unpaired | map(attribute="source.name") | join(", ") | truncate(500) %}
    {% set hint = names and " Only the source has: " ~ names ~ "." %}
    {% do elt_dbt.refuse(request, "leftover_columns", filled | join(", "), hint) %}
{% endmacro %}

{% macro adopted_open_rows_sql(plan, original) %}
    {% set is_open = "_elt_deleted = 0 and valid_to = " ~ elt_dbt.open_end() %}
    {{ return("(" ~ elt_dbt.adopted_rows_sql(plan, original, is_open) ~ ") as kept") }}
{% endmacro %}

{#
    The old tool may have given a column another type. Its number 1.5 does not equal the source's
    text 1.50, nor does its double 19.99 equal the source's 4-byte float. For such pairs of types, a
    difference is refused instead of being recorded as a change.
#}
{% macro check_respelled_columns(request, plan, original) %}
    {% for column in plan.columns if column.stored and column.source and "ignore" not in column.roles %}
        {% set old, new = column.stored.type, column.source.type %}
        {% if (column.type.family == "text" and old.family != new.family) or (
            old.family == new.family == "float" and old.digits != new.digits
        ) %}
            {% set rows = elt_dbt.respelled_rows_sql(request, plan, original, column) %}
            {% set found = elt_dbt.first_keys("(" ~ rows ~ ")", [column], 3) %}
            {% set examples = elt_dbt.some_of(
                found.examples | map(attribute="words") | list, found.total
            ) %}
            {% if examples %}
                {% set name, table = column.source.name, original.table.identifier %}
                {% do elt_dbt.refuse(
                    request, "adopted_respelled", name, old.name, table, new.name, examples
                ) %}
            {% endif %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{#
    The values of open rows that the source does not have under the same key. If the column is
    itself part of the row's identity, rows cannot be paired. The values are then returned only if
    the source has none of them.
#}
{% macro respelled_rows_sql(request, plan, original, column) %}
    {% set key = [] if "key" in column.roles else plan.key %}
    {% set columns = elt_dbt.column_list(key + [column]) %}
    {% set same_key = elt_dbt.grouping_of(key) | join(", ") %}
    {% set same_value = elt_dbt.grouping_of(key + [column]) | join(", ") %}
    {% set both_sides %}
        select {{ columns }}, 0 as _elt_is_new from {{ elt_dbt.adopted_open_rows_sql(plan, original) }}
        union all
        select {{ columns }}, 1 from ({{ elt_dbt.source_rows_sql(request, plan) }}) as incoming
        where _elt_deleted = 0
    {% endset %}
    select {{ column.quoted }}
    from
        (
            select marked.*, max(_elt_is_met) over () as _elt_any_met
            from
                (
                    select
                        both_sides.*,
                        max(_elt_is_new) over (
                            {{ "partition by " ~ same_key if key }}
                        ) as _elt_has_key,
                        max(_elt_is_new) over (partition by {{ same_value }})
                        - min(_elt_is_new) over (partition by {{ same_value }}) as _elt_is_met
                    from ({{ elt_dbt.window_input(request, both_sides) }}) as both_sides
                ) as marked
        ) as compared
    where
        _elt_is_new = 0 and _elt_has_key = 1 and {{ "_elt_is_met" if key else "_elt_any_met" }} = 0
{% endmacro %}
