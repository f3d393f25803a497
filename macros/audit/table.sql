{# The audit table elt_loads: its layout, and creating it. #}
{% macro audit_format_version() %} {{ return(2) }} {% endmacro %}

{#
    The lowest format version that reads this state correctly, so that older releases keep working
    where they can.
#}
{% macro format_version_of(state) %}
    {% for name in ["span", "spell", "rewrite", "has_erased"] if state.get(name) %}
        {{ return(2) }}
    {% endfor %}
    {{ return(1) }}
{% endmacro %}

{% macro audit_relation() %}
    {{ return(api.Relation.create(target.database, target.schema, "elt_loads", type="table")) }}
{% endmacro %}

{#
    A table's name in the audit. It omits the target's own database, so that the database can be
    copied or renamed.
#}
{% macro audit_name(relation, home=none) %}
    {% set is_elsewhere = relation.database | lower != (home or target.database) | lower %}
    {% set database = [relation.database] if is_elsewhere else [] %}
    {% set name = (database + [relation.schema, relation.identifier]) | join(".") %}
    {{ return(name | lower if elt_dbt.warehouse_facts().name_case else name) }}
{% endmacro %}

{# The package's on-run-start hook, so that no two threads race to create the table. #}
{% macro create_audit_table() %}
    {% if execute and elt_dbt.load_is_selected() and not elt_dbt.has_audit() %}
        {{ elt_dbt.audit_table_sql(elt_dbt.audit_relation()) }}
    {% endif %}
{% endmacro %}

{% macro has_audit() %}
    {{ return(load_cached_relation(elt_dbt.audit_relation()) is not none) }}
{% endmacro %}

{# Creates the table for a command of the runner, which runs no hooks. #}
{% macro require_audit() %}
    {% if elt_dbt.has_audit() %} {{ return(none) }} {% endif %}
    {% do elt_dbt.require_schema(elt_dbt.audit_relation()) %}
    {% do elt_dbt.run_sql(elt_dbt.audit_table_sql(elt_dbt.audit_relation())) %}
{% endmacro %}

{% macro audit_table_sql(relation) %}
    {% set definitions = elt_dbt.audit_columns().items() | map("join", " ") | list %}
    {{ return(elt_dbt.create_shared_table_sql(relation, definitions)) }}
{% endmacro %}

{# For a command that only reads: the audit or, if there is none yet, a subquery with no rows. #}
{% macro readable_audit() %}
    {% if elt_dbt.has_audit() %} {{ return(elt_dbt.audit_relation()) }} {% endif %}
    {% set values = [] %}
    {% for name, type in elt_dbt.audit_columns().items() %}
        {% do values.append("cast(null as {}) as {}".format(type, name)) %}
    {% endfor %}
    {% set no_rows = "(select * from (select {}) as no_loads where 1 = 0)" %}
    {{ return(no_rows.format(values | join(", "))) }}
{% endmacro %}

{% macro audit_columns() %}
    {% set facts = elt_dbt.warehouse_facts() %}
    {% set text, timestamp = facts.text, facts.timestamp %}
    {% set columns = {
        "batch": text,
        "relation": text,
        "load_number": "bigint",
        "as_of": timestamp,
        "status": text,
        "rows_new": "bigint",
        "rows_changed": "bigint",
        "rows_deleted": "bigint",
        "rows_identical": "bigint",
        "seconds": facts.float,
        "key_columns": text,
        "load_mode": text,
        "watermark": text,
        "schema_changes": text,
        "message": text,
        "recorded_at": timestamp,
        "format_version": "int",
    } %}
    {{ return(dict(columns, **dict.fromkeys(elt_dbt.state_columns(), text))) }}
{% endmacro %}

{# Where text has a size limit, a wide table's column_state continues in further columns. #}
{% macro state_columns() %}
    {% set names = ["column_state"] %}
    {% for number in range(2, 9 if elt_dbt.warehouse_facts().max_text_bytes else 2) %}
        {% do names.append("column_state_" ~ number) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{% macro load_is_selected() %}
    {% set ours = elt_dbt.materializations() %}
    {% for id in selected_resources if id in graph.nodes and graph.nodes[id].config.materialized in ours %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
