{#
    `elt-dbt doctor` creates and drops only objects with a scratch name, so that it cannot harm a
    user's.
#}
{% macro require_scratch_name(name) %}
    {% if not modules.re.fullmatch("(?i)_?elt_doctor_[0-9a-f]{12}", name) %}
        {% do exceptions.raise_compiler_error(
            name ~ " is not a scratch name, so doctor leaves it alone"
        ) %}
    {% endif %}
{% endmacro %}

{# Runs a trivial query, and returns the target's database and schema. #}
{% macro probe_connection() %}
    {% do elt_dbt.warehouse_facts() %}  {# fails early on an unsupported warehouse #}
    {% do elt_dbt.fetch_rows("select 1 as answer") %}
    {{ return((target.database, target.schema)) }}
{% endmacro %}

{% macro create_scratch_schema(database, schema) %}
    {% do elt_dbt.require_scratch_name(schema) %}
    {% do adapter.create_schema(api.Relation.create(database, schema)) %}
{% endmacro %}

{% macro drop_scratch_schema(database, schema) %}
    {% do elt_dbt.require_scratch_name(schema) %}
    {% if elt_dbt.find_name(schema, elt_dbt.schema_names(database)) %}
        {% do adapter.drop_schema(api.Relation.create(database, schema)) %}
    {% endif %}
{% endmacro %}

{# Runs on a scratch table each kind of statement that a load runs on a history. #}
{% macro probe_writing(database, schema, name) %}
    {% do elt_dbt.require_scratch_name(name) %}
    {% set table, facts = (
        api.Relation.create(database, schema, name, type="table"),
        elt_dbt.warehouse_facts(),
    ) %}
    {% set row = "select cast(1 as {0}) as id, cast(1 as {0}) as amount".format(facts.integer) %}
    {% do elt_dbt.create_table_from(table, row) %}
    {% for statement in [
        "insert into {} values (2, 2)",
        "update {} set amount = 3 where id = 2",
        "delete from {} where id = 1",
        "alter table {} add added int",
    ] %}
        {% do elt_dbt.run_sql(statement.format(table)) %}
    {% endfor %}
    {# Where work tables are created in the schema, the privileges tested above cover them. #}
    {% if not facts.work_needs_schema %}
        {% do elt_dbt.create_work_table("_elt_work", "select id from " ~ table) %}
    {% endif %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}

{% macro drop_probe_table(database, schema, name) %}
    {% do elt_dbt.require_scratch_name(name) %}
    {#
        Looks the table up first, since a role that could not create it may not be allowed to run
        DROP.
    #}
    {% set table = elt_dbt.find_table([database, schema, name])[0] %}
    {% if table %}
        {% do elt_dbt.drop_table_if_there(table) %} {% do elt_dbt.commit_load() %}
    {% endif %}
{% endmacro %}

{#
    Tests read access to each of `tables`, which has a `path` and `columns` as the catalog spells
    them.
#}
{% macro probe_reading(tables) %}
    {% for table in tables %}
        {% set path = elt_dbt.quote_names(table.path) | join(".") %}
        {% set columns = elt_dbt.quote_names(table.columns) | join(", ") or "*" %}
        {% do elt_dbt.fetch_rows("select {} from {} where 1 = 0".format(columns, path)) %}
    {% endfor %}
{% endmacro %}

{# Replaces a source table of the self-test. `columns` maps names to types, and `rows` hold text. #}
{% macro fill_test_source(name, columns, rows) %}
    {% do elt_dbt.require_scratch_name(target.schema) %}
    {% set facts, selects = elt_dbt.warehouse_facts(), [] %}
    {% set types = dict(facts, short_text=facts.short_text.format(20)) %}
    {% for row in rows %}
        {% set values = [] %}
        {% for (column, type), value in zip(columns.items(), row) %}
            {% do values.append(
                "cast({} as {}) as {}".format(
                    elt_dbt.text_literal(value), types.get(type, type), column
                )
            ) %}
        {% endfor %}
        {% do selects.append("select " ~ values | join(", ")) %}
    {% endfor %}
    {% set table = api.Relation.create(target.database, target.schema, name, type="table") %}
    {% do elt_dbt.drop_table_if_there(table) %}
    {% do elt_dbt.create_table_from(table, selects | join("\nunion all\n")) %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}
