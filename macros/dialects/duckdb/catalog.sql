{% macro duckdb_columns_query(database, schema) %}
    with
        relations as (
            select table_oid, comment
            from duckdb_tables()
            union all
            select view_oid, comment
            from duckdb_views()
        )
    select
        c.table_name,
        relations.comment as table_comment,
        c.column_name,
        c.comment as column_comment,
        c.is_nullable
    from duckdb_columns() as c
    inner join relations on relations.table_oid = c.table_oid
    where {{ elt_dbt.duckdb_in_schema(database, schema) }}
    order by c.table_name, c.column_index
{% endmacro %}

{% macro duckdb_keys_query(database, schema) %}
    with
        declared as (
            select
                table_name,
                'constraint ' || constraint_index as key_name,
                constraint_type = 'PRIMARY KEY' as is_primary,
                constraint_column_names as column_names
            from duckdb_constraints()
            where
                constraint_type in ('PRIMARY KEY', 'UNIQUE')
                and {{ elt_dbt.duckdb_in_schema(database, schema) }}
            union all
            select
                table_name,
                'index ' || index_name,
                false,
                list_transform(
                    try_cast(expressions as varchar[]),
                    lambda part:replace(regexp_replace(part, '^"(.*)"$', '\1'), '""', '"')
                )
            from duckdb_indexes()
            where is_unique and {{ elt_dbt.duckdb_in_schema(database, schema) }}
        )
    select table_name, key_name, is_primary, part.column_name
    from declared, unnest(column_names)
    with ordinality as part(column_name, place)
    order by table_name, key_name, part.place
{% endmacro %}

{% macro duckdb_in_schema(database, schema) %}
    lower(database_name) = lower({{ elt_dbt.text_literal(database) }})
    and schema_name = {{ elt_dbt.text_literal(schema) }}
{% endmacro %}

{% macro duckdb__catalog_columns(database, schema) %}
    {{ return(elt_dbt.fetch_rows(elt_dbt.duckdb_columns_query(database, schema))) }}
{% endmacro %}

{% macro duckdb__catalog_keys(database, schema) %}
    {{ return(elt_dbt.fetch_rows(elt_dbt.duckdb_keys_query(database, schema))) }}
{% endmacro %}

{#
    Another target's file is attached read-only, under an alias since it may have the same name as
    ours.
#}
{% macro duckdb__reach_database(profile) %}
    {% if profile.get("path") == target.path %} {{ return(profile.database) }} {% endif %}
    {% set attached = elt_dbt.fetch_rows("select database_name from duckdb_databases()") | map(
        attribute="database_name"
    ) %}
    {% if profile.database in attached and (
        profile.database != target.database or "path" not in profile
    ) %}
        {{ return(profile.database) }} {% elif "path" not in profile %} {{ return(none) }}
    {% endif %}
    {% do elt_dbt.run_sql(
        "attach if not exists "
        ~ elt_dbt.text_literal(profile.path)
        ~ " as _elt_origin (read_only)"
    ) %}
    {{ return("_elt_origin") }}
{% endmacro %}
