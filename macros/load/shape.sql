{#
    Creates or alters our tables to hold the planned columns. Where DDL commits, a load may stop
    after any statement, and the next load plans from the history's columns. So columns are changed
    in the history last and added to it first: from every state in between, the next load arrives at
    the same plan.
#}
{% macro shape_tables(request, stored, plan, lock) %}
    {% set steps = [] %}
    {% for role, changes in plan.alterations.items() if role != "target" %}
        {% do steps.append((role, changes | selectattr("old") | list)) %}
    {% endfor %}
    {% for role in plan.layouts %}
        {% set changes = plan.alterations.get(role, []) %}
        {% do steps.append(
            (role, changes if role == "target" else changes | rejectattr("old") | list)
        ) %}
    {% endfor %}
    {% for role, changes in steps %}
        {% if not stored.tables[role] %}
            {% do elt_dbt.create_to_plan(
                stored.relations[role], plan.columns, plan.layouts[role]
            ) %}
        {% elif changes | selectattr("rebuilds") | list %}
            {% do elt_dbt.rebuild_table(
                request, stored, role, changes, plan.layouts[role].design, lock
            ) %}
        {% elif changes %} {% do elt_dbt.alter_table(stored.relations[role], changes) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{% macro create_to_plan(relation, columns, layout) %}
    {% set definitions, leading = [], layout.own_columns | selectattr("leads") | list %}
    {% for column in leading + columns + layout.own_columns | rejectattr("leads") | list %}
        {% do definitions.append(column.quoted ~ " " ~ column.type.name) %}
    {% endfor %}
    {% do elt_dbt.create_table(relation, definitions, layout.design) %}
{% endmacro %}

{% macro alter_table(relation, changes) %}
    {% for change in changes %}
        {% set type = change.type.name %}
        {% if not change.old %}
            {% do elt_dbt.run_sql(
                "alter table {} add {} {}".format(relation, change.quoted, type)
            ) %}
        {% elif change.old.declared != type %}
            {% do elt_dbt.retype_column(relation, change.old.name, type, change.value) %}
        {% endif %}
        {% if change.old and change.old.name != change.name %}
            {% do elt_dbt.rename_column(relation, change.old.name, change.name) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{#
    For a change that the warehouse cannot make in place: fills a new table, the successor, and
    swaps it in.
#}
{% macro rebuild_table(request, stored, role, changes, design, lock) %}
    {% set relation, columns = stored.relations[role], [] %}
    {% set successor = elt_dbt.service_table(
        request.target, "next_" ~ role[0] ~ invocation_id[:8]
    ) %}
    {% for column in stored.tables[role] %}
        {% set kept = dict(column, value=elt_dbt.read_as(column, column.type)) %}
        {% do columns.append(changes | selectattr("old", "eq", column) | first or kept) %}
    {% endfor %}
    {% for change in changes if not change.old %}
        {% do columns.append(dict(change, value=elt_dbt.read_as(none, change.type))) %}
    {% endfor %}

    {% set fill = elt_dbt.copy_to_successor(relation, successor, columns, design) %}
    {# The token is checked after the successor exists, so a load that takes over later drops it. #}
    {% set mismatch = elt_dbt.advance_lock(lock, "claimed", fill) %}
    {% if mismatch %} {% do elt_dbt.drop_table_if_there(successor) %} {% endif %}
    {% do elt_dbt.refuse_mismatch(request, mismatch) %}
    {% set writes = elt_dbt.swap_tables(relation, successor) %}
    {% do elt_dbt.refuse_mismatch(
        request, writes and elt_dbt.advance_lock(lock, "claimed", writes)
    ) %}
{% endmacro %}
