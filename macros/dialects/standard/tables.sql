{% macro default__create_shared_table_sql(relation, definitions) %}
    {% do elt_dbt.require_schema(relation) %}
    create table if not exists {{ relation }} ({{ definitions | join(", ") }})
{% endmacro %}

{# Asks first, because creating a schema needs a privilege even where it exists. #}
{% macro require_schema(relation) %}
    {% if not elt_dbt.find_name(relation.schema, elt_dbt.schema_names(relation.database)) %}
        {% do adapter.create_schema(relation) %}
    {% endif %}
{% endmacro %}

{% macro default__create_table(relation, definitions, design) %}
    {% do elt_dbt.run_sql(
        "create table " ~ relation ~ " (" ~ definitions
        | join(", ") ~ ") " ~ design.options
    ) %}
{% endmacro %}

{% macro default__create_table_from(relation, select) %}
    {% do elt_dbt.run_sql("create table if not exists " ~ relation ~ " as " ~ select) %}
{% endmacro %}

{% macro default__index_table(relation, indexes) %} {% endmacro %}

{% macro default__alters_in_place(relation, change, design) %} {{ return(true) }} {% endmacro %}

{% macro default__rebuild_notes(relations, rebuilt) %} {{ return([]) }} {% endmacro %}

{% macro default__rename_column(relation, old, new) %}
    {% set old, new = elt_dbt.quote_name(old), elt_dbt.quote_name(new) %}
    {% do elt_dbt.run_sql("alter table {} rename column {} to {}".format(relation, old, new)) %}
{% endmacro %}

{% macro default__retype_column(relation, name, type, value) %}
    {% set alter = "alter table {} alter column {} type {} using {}" %}
    {% do elt_dbt.run_sql(alter.format(relation, elt_dbt.quote_name(name), type, value)) %}
{% endmacro %}

{% macro default__create_successor(relation, successor, definitions, design) %}
    {% do elt_dbt.create_table(successor, definitions, design) %}
{% endmacro %}

{% macro default__copy_to_successor(relation, successor, columns, design) %}
    {% set definitions, values = [], columns | join(", ", attribute="value") %}
    {% for column in columns %}
        {% do definitions.append(column.quoted ~ " " ~ column.type.name) %}
    {% endfor %}
    {% do elt_dbt.create_successor(relation, successor, definitions, design) %}
    {{ return([{"sql": "insert into {} select {} from {}".format(successor, values, relation)}]) }}
{% endmacro %}

{% macro default__drop_table_if_there(relation) %}
    {% do elt_dbt.run_sql("drop table if exists " ~ relation) %}
{% endmacro %}

{# A copy, since not every warehouse can give a table another schema. #}
{% macro default__move_table_sql(old, new) %}
    {{ return(["create table {} as select * from {}".format(new, old), "drop table " ~ old]) }}
{% endmacro %}

{% macro default__empty_table_sql(relation) %}
    {{ return("delete from " ~ relation) }}
{% endmacro %}

{# Turns rows of place, name, declared, storable and stands_in into a list of columns per place. #}
{% macro described_columns(rows, places) %}
    {% set type_facts, quote_name = elt_dbt.dialect("type_facts"), elt_dbt.dialect("quote_name") %}
    {% set types, quoted, tables = {}, {}, [] %}
    {% for _ in range(places) %} {% do tables.append([]) %} {% endfor %}
    {% for row in rows %}
        {% set name, declared = row["name"], row["declared"] %}
        {% if declared not in types %}
            {% set type = type_facts(row["storable"] or declared) %}
            {% do types.update({declared: dict(type, stands_in=row.get("stands_in"))}) %}
        {% endif %}
        {% if name not in quoted %} {% do quoted.update({name: quote_name(name)}) %} {% endif %}
        {% set column = {"name": name, "quoted": quoted[name], "declared": declared} %}
        {% do tables[row["place"]].append(dict(column, type=types[declared])) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro default__schema_names(database) %}
    {{ return(list_schemas(database) | map("first") | list) }}
{% endmacro %}

{% macro default__reach_database(profile) %}
    {% for key in ["host", "port", "account", "server"] if key in profile and profile[key] != target[key] %}
        {{ return(none) }}
    {% endfor %}
    {% set is_own = profile.database | lower == target.database | lower %}
    {{
        return(
            profile.database if is_own or not elt_dbt.warehouse_facts().has_one_database else none
        )
    }}
{% endmacro %}
