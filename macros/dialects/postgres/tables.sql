{% macro postgres__create_shared_table_sql(relation, definitions) %}
    {# IF NOT EXISTS does not stop two first runs from colliding; the lock does. #}
    {{ elt_dbt.postgres_lock_sql(relation) }}
    ;
    {% if not adapter.check_schema_exists(relation.database, relation.schema) %}
        create schema if not exists {{ relation.without_identifier().include(database=false) }};
    {% endif %}
    create table if not exists {{ relation }} ({{ definitions | join(", ") }});
    commit
{% endmacro %}

{% macro postgres__create_work_table(name, select) %}
    {% do elt_dbt.run_sql("create temporary table " ~ name ~ " on commit drop as\n" ~ select) %}
    {{ return(name) }}
{% endmacro %}

{#
    TRUNCATE is far quicker than DELETE, but it blocks readers, and triggers, rules and logical
    decoding may miss it. So it is used only on a large table that has none of those.
#}
{% macro postgres__empty_table_sql(relation) %}
    {% set block %}
        begin
            if current_setting('wal_level') <> 'logical' and (
                select pg_relation_size(oid) > 8000000 and not (relhastriggers or relhasrules)
                from pg_class where oid = to_regclass({{ elt_dbt.text_literal(relation | string) }})
            ) then
                begin
                    lock table {{ relation }} nowait;
                    truncate {{ relation }};
                    return;
                exception when lock_not_available or insufficient_privilege or feature_not_supported then
                    null;
                end;
            end if;
            delete from {{ relation }};
        end
    {% endset %}
    {{ return("do " ~ elt_dbt.text_literal(block)) }}
{% endmacro %}

{% macro postgres__select_columns(select) %}
    {# Creating the view also locks the source's columns and types until the load ends. #}
    {% set view = "pg_temp._elt_described" %}
    {% set rows = elt_dbt.fetch_rows(
        "create view "
        ~ view
        ~ " as "
        ~ elt_dbt.wrapped(select)
        ~ ";"
        ~ elt_dbt.postgres_columns_sql([view])
    ) %}
    {% do elt_dbt.run_sql("drop view " ~ view) %}
    {{ return(elt_dbt.described_columns(rows, 1)[0]) }}
{% endmacro %}

{% macro postgres__table_columns(relations, listed=none) %}
    {% set rows = elt_dbt.fetch_rows(elt_dbt.postgres_columns_sql(relations)) %}
    {{ return(elt_dbt.described_columns(rows, relations | length)) }}
{% endmacro %}

{#
    A history column never has a type that a user defined: DROP TYPE ... CASCADE would take the
    column with it, and renaming an enum label would rewrite the past. A domain is kept as its
    base type, and an enum, a composite, a custom range or a reference such as regclass as text.
#}
{% macro postgres_columns_sql(relations) %}
    with recursive
        resolved as (
            {% for relation in relations %}
                select
                    {{ loop.index0 }} as place,
                    attnum,
                    attname,
                    format_type(atttypid, atttypmod) as declared,
                    atttypid as type_id,
                    atttypmod as modifier
                from pg_attribute
                where
                    attrelid = to_regclass({{ elt_dbt.text_literal(relation | string) }})
                    and attnum > 0
                    and not attisdropped
                union all
            {% endfor %}
            select place, attnum, attname, declared, typbasetype, typtypmod
            from resolved
            inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
        ),
        classified as (
            select
                resolved.*,
                own.typcategory,
                case
                    when core.typnamespace = 'pg_catalog'::regnamespace
                    then core.typname like 'reg%'
                    else core.typtype <> 'b'
                end as stands_in
            from resolved
            inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
            inner join
                pg_type as core
                on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
        )
    select
        place,
        attname as name,
        declared,
        stands_in,
        case
            when not stands_in
            then format_type(type_id, modifier)
            when typcategory = 'A'
            then 'text[]'
            else 'text'
        end as storable
    from classified
    order by attnum
{% endmacro %}

{% macro postgres__move_table_sql(old, new) %}
    {% set renamed, statements = old.incorporate(path={"identifier": new.identifier}), [] %}
    {% if old.identifier != new.identifier %}
        {% do statements.append(
            "alter table {} rename to {}".format(old, elt_dbt.quote_name(new.identifier))
        ) %}
    {% endif %}
    {% if old.schema != new.schema %}
        {# A second history has left indexes of the same names there. #}
        {% set select = "select indexname from pg_indexes where schemaname = {} and tablename = {} and indexname ~ '^_elt_'" %}
        {% for row in elt_dbt.fetch_rows(
            select.format(
                elt_dbt.text_literal(old.schema), elt_dbt.text_literal(old.identifier)
            )
        ) %}
            {% do statements.append(
                "drop index if exists "
                ~ new.incorporate(path={"identifier": row.indexname})
            ) %}
        {% endfor %}
        {% do statements.append(
            "alter table {} set schema {}".format(renamed, elt_dbt.quote_name(new.schema))
        ) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}
