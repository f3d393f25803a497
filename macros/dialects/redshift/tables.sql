{% macro redshift__create_shared_table_sql(relation, definitions) %}
    {{ elt_dbt.default__create_shared_table_sql(relation, definitions) }}
    ;
    commit
{% endmacro %}

{% macro redshift__create_table_from(relation, select) %}
    {% if not elt_dbt.redshift__table_columns([relation])[0] %}
        {% do elt_dbt.run_sql("create table " ~ relation ~ " as " ~ select) %}
    {% endif %}
{% endmacro %}

{% macro redshift__create_work_table(name, select) %}
    {# The table is dropped when the model's connection closes. #}
    {% do elt_dbt.run_sql("create temporary table " ~ name ~ " as\n" ~ select) %} {{ return(name) }}
{% endmacro %}

{% macro redshift__table_columns(relations, listed=none) %}
    {% set selects = [] %}
    {% for relation in relations %}
        {% do selects.append(
            elt_dbt.redshift_columns_sql(loop.index0, elt_dbt.redshift_oid_sql(relation))
        ) %}
    {% endfor %}
    {% set rows = elt_dbt.fetch_rows(selects | join("union all") ~ "order by attnum") %}
    {{ return(elt_dbt.described_columns(rows, relations | length)) }}
{% endmacro %}

{% macro redshift__select_columns(select) %}
    {#
        Describes a temporary table, because a view cannot read an external table or another
        database. The name is new each time, so that no cached plan of the session can refer to an
        earlier table.
    #}
    {% set name = "_elt_described_" ~ local_md5(elt_dbt.utc_now() | string)[:8] %}
    {% set work = elt_dbt.redshift__create_work_table(name, elt_dbt.wrapped(select) ~ " limit 0") %}
    {% set rows = elt_dbt.fetch_rows(
        elt_dbt.redshift_columns_sql(0, "cast('" ~ work ~ "' as regclass)")
        ~ "order by attnum"
    ) %}
    {{ return(elt_dbt.described_columns(rows, 1)[0]) }}
{% endmacro %}

{% macro redshift_columns_sql(place, oid) %}
    select
        {{ place }} as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
    from pg_attribute
    where attrelid = {{ oid }} and attnum > 0 and not attisdropped
{% endmacro %}

{# Even quoted names fold to lower case, unless enable_case_sensitive_identifier is on. #}
{% macro redshift_oid_sql(relation) -%}
    (
        select pg_class.oid
        from pg_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where
            lower(nspname) = lower({{ elt_dbt.text_literal(relation.schema) }})
            and lower(relname) = lower({{ elt_dbt.text_literal(relation.identifier) }})
    )
{%- endmacro %}

{#
    ALTER can only lengthen a plain varchar, outside a transaction, and if no view reads the table.
#}
{% macro redshift__alters_in_place(relation, change, design) %}
    {% if not change.old or change.old.declared == change.type.name %}
        {{ return(true) }}
    {% endif %}
    {% set stays_text = change.old.type.family == change.type.family == "text" %}
    {% if not stays_text or change.old.type.padded or not target.autocommit %}
        {{ return(false) }}
    {% endif %}
    {% set select %}
        select
            format_encoding(cast(attencodingtype as integer)) as kind,
            attisdistkey or attsortkeyord <> 0 or atthasdef
            or attrelid in (select conrelid from pg_constraint where contype in ('p', 'u', 'f')) as is_bound
        from pg_attribute
        where attrelid = {{ elt_dbt.redshift_oid_sql(relation) }} and attname = {{ elt_dbt.text_literal(change.old.name) }}
    {% endset %}
    {% set column = elt_dbt.fetch_rows(select)[0] %}
    {% set is_fixed = column.is_bound or column.kind in [
        "bytedict",
        "runlength",
        "text255",
        "text32k",
    ] %}
    {{ return(not is_fixed and not elt_dbt.redshift_dependent_views(relation)) }}
{% endmacro %}

{% macro redshift__retype_column(relation, name, type, value) %}
    {% do elt_dbt.run_sql(
        "alter table {} alter column {} type {}".format(
            relation, elt_dbt.quote_name(name), type
        )
    ) %}
{% endmacro %}

{# No statement changes a table's schema. LIKE keeps its distribution, sort key and encodings. #}
{% macro redshift__move_table_sql(old, new) %}
    {% set statements = [
        "create table {1} (like {0})",
        "insert into {1} select * from {0}",
        "drop table {0}",
    ] %}
    {{ return((statements | join("\n")).format(old, new).split("\n")) }}
{% endmacro %}
