{% macro duckdb__create_shared_table_sql(relation, definitions) %}
    create schema if not exists {{ relation.without_identifier() }};
    create table if not exists {{ relation }} ({{ definitions | join(", ") }})
{% endmacro %}

{% macro duckdb__create_work_table(name, select) %}
    {# The table is dropped when the model's connection closes. #}
    {% do elt_dbt.run_sql("create or replace temporary table " ~ name ~ " as\n" ~ select) %}
    {{ return(name) }}
{% endmacro %}

{% macro duckdb__table_columns(relations, listed=none) %}
    {# DESCRIBE costs the same for any size of catalog; duckdb_columns() does not. #}
    {% set selects = [] %}
    {% for relation, exists in zip(relations, listed or elt_dbt.listed_relations(relations)) %}
        {% do selects.append(exists and "select * from " ~ relation) %}
    {% endfor %}
    {{ return(elt_dbt.duckdb_describe(selects)) }}
{% endmacro %}

{% macro duckdb__select_columns(select) %}
    {{ return(elt_dbt.duckdb_describe([elt_dbt.wrapped(select)])[0]) }}
{% endmacro %}

{% macro duckdb_describe(selects) %}
    {% set parts = [] %}
    {% for select in selects %}
        {% set part %}
            select
                {{ loop.index0 }} as place,
                column_name as name,
                column_type as declared,
                {# An enum gains and loses labels, so it is kept as text. -#}
                replace(
                    regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
                    '"NULL"',
                    'INTEGER'
                ) as storable,
                column_type like 'ENUM(%' as stands_in
            from (describe {{ select }})
        {% endset %}
        {% if select %} {% do parts.append(part) %} {% endif %}
    {% endfor %}
    {# From the cursor, since adapter.execute takes longer to build its table than DuckDB to answer. #}
    {% set rows = parts and elt_dbt.cursor_rows(adapter.add_query(parts | join("union all"))[1]) %}
    {{ return(elt_dbt.described_columns(rows, selects | length)) }}
{% endmacro %}

{% macro duckdb__rename_column(relation, old, new) %}
    {% do elt_dbt.duckdb_require_no_index(
        relation, "Column " ~ old ~ " must be renamed to " ~ new
    ) %}
    {% do elt_dbt.default__rename_column(relation, old, new) %}
{% endmacro %}

{% macro duckdb__retype_column(relation, name, type, value) %}
    {% do elt_dbt.duckdb_require_no_index(relation, "Column " ~ name ~ " must become " ~ type) %}
    {% do elt_dbt.default__retype_column(relation, name, type, value) %}
{% endmacro %}

{# DuckDB cannot alter an indexed table, even if the same transaction has dropped the index. #}
{% macro duckdb_require_no_index(relation, change) %}
    {% set select %}
        select index_name from duckdb_indexes()
        where {{ elt_dbt.duckdb_in_schema(relation.database, relation.schema) }}
            and table_name = {{ elt_dbt.text_literal(relation.identifier) }}
    {% endset %}
    {% set names = elt_dbt.fetch_rows(select) | map(attribute="index_name") | join(", ") %}
    {% if names %}
        {% do exceptions.raise_database_error(
            "{}, and DuckDB cannot alter {} while it has an index. Nothing was changed."
            " Drop {}, load again, then recreate it.".format(
                change, relation.identifier, names
            )
        ) %}
    {% endif %}
{% endmacro %}
