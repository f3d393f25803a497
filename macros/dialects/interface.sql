{# Everything that a warehouse must supply. _dialects.yml states each contract. #}
{% macro dialect(name) %}
    {# Not adapter.dispatch, under which Redshift would inherit PostgreSQL's pieces. #}
    {% set piece = elt_dbt.get(adapter.type() ~ "__" ~ name) or elt_dbt.get("default__" ~ name) %}
    {% if not piece %} {% do elt_dbt.warehouse_facts() %} {% endif %}
    {{ return(piece) }}
{% endmacro %}

{% macro warehouse_facts() %}
    {% if adapter.type() not in ["duckdb", "postgres", "snowflake", "redshift", "synapse"] %}
        {% do exceptions.raise_compiler_error(
            "The "
            ~ adapter.type()
            ~ " adapter is not supported by elt_dbt. Use a duckdb, postgres, snowflake, redshift or synapse target."
        ) %}
    {% endif %}
    {% set usual = {
        "transactional_ddl": true,
        "enforces_keys": true,
        "integer": "bigint",
        "float": "double precision",
        "boolean": "boolean",
        "short_text": "varchar({0})",
        "count": "count",
        "to_utc": "{0}",
        "earlier": "{0} - interval '{1} seconds'",
        "later": "{0} + interval '1 {1}'",
        "from_zone": "({0} at time zone {1}) at time zone 'UTC'",
        "first_rows": "select * from ({0}) as _elt_rows order by {1} limit {2}",
        "equals_null_safely": "{0} is not distinct from {1}",
        "joins_null_safely": "{0} is not distinct from {1}",
    } %}
    {# Dispatch is slow, but nothing else finds a macro while a data test is parsed. #}
    {% set dispatch = adapter.dispatch %}
    {% set own = elt_dbt.get(adapter.type() ~ "__warehouse_facts") or dispatch(
        "warehouse_facts", "elt_dbt"
    ) %}
    {{ return(dict(usual, **own())) }}
{% endmacro %}

{% macro quote_name(name) %} {{ return(elt_dbt.dialect("quote_name")(name)) }} {% endmacro %}

{% macro bare_name(relation) %} {{ return(elt_dbt.dialect("bare_name")(relation)) }} {% endmacro %}

{% macro joined_update_sql(relation, values, rows, conditions, alias="incoming") %}
    {{ return(elt_dbt.dialect("joined_update_sql")(relation, values, rows, conditions, alias)) }}
{% endmacro %}

{% macro text_literal(text) %} {{ return(elt_dbt.dialect("text_literal")(text)) }} {% endmacro %}

{% macro run_sql(statement) %} {{ return(elt_dbt.dialect("run_sql")(statement)) }} {% endmacro %}

{% macro fetch_rows(select) %} {{ return(elt_dbt.dialect("fetch_rows")(select)) }} {% endmacro %}

{% macro read_in_batches(select, take) %}
    {{ return(elt_dbt.dialect("read_in_batches")(select, take)) }}
{% endmacro %}

{% macro begin_reading() %} {{ return(elt_dbt.dialect("begin_reading")()) }} {% endmacro %}

{% macro begin_load() %} {{ return(elt_dbt.dialect("begin_load")()) }} {% endmacro %}

{% macro lock_tables(relations) %}
    {{ return(elt_dbt.dialect("lock_tables")(relations)) }}
{% endmacro %}

{% macro write_atomically(writes, lock_tables=[]) %}
    {{ return(elt_dbt.dialect("write_atomically")(writes, lock_tables)) }}
{% endmacro %}

{% macro discard_load() %} {{ return(elt_dbt.dialect("discard_load")()) }} {% endmacro %}

{% macro commit_load() %} {{ return(elt_dbt.dialect("commit_load")()) }} {% endmacro %}

{% macro create_shared_table_sql(relation, definitions) %}
    {{ return(elt_dbt.dialect("create_shared_table_sql")(relation, definitions)) }}
{% endmacro %}

{% macro create_table_from(relation, select) %}
    {{ return(elt_dbt.dialect("create_table_from")(relation, select)) }}
{% endmacro %}

{% macro create_work_table(name, select) %}
    {{ return(elt_dbt.dialect("create_work_table")(name, select)) }}
{% endmacro %}

{% macro nestable(select) %} {{ return(elt_dbt.dialect("nestable")(select)) }} {% endmacro %}

{% macro table_design(spec) %} {{ return(elt_dbt.dialect("table_design")(spec)) }} {% endmacro %}

{% macro create_table(relation, definitions, design) %}
    {{ return(elt_dbt.dialect("create_table")(relation, definitions, design)) }}
{% endmacro %}

{% macro index_table(relation, indexes) %}
    {{ return(elt_dbt.dialect("index_table")(relation, indexes)) }}
{% endmacro %}

{% macro alters_in_place(relation, change, design) %}
    {{ return(elt_dbt.dialect("alters_in_place")(relation, change, design)) }}
{% endmacro %}

{% macro rename_column(relation, old, new) %}
    {{ return(elt_dbt.dialect("rename_column")(relation, old, new)) }}
{% endmacro %}

{% macro retype_column(relation, name, type, value) %}
    {{ return(elt_dbt.dialect("retype_column")(relation, name, type, value)) }}
{% endmacro %}

{% macro rebuild_notes(relations, rebuilt) %}
    {{ return(elt_dbt.dialect("rebuild_notes")(relations, rebuilt)) }}
{% endmacro %}

{% macro attached_policies(relation) %}
    {{ return(elt_dbt.dialect("attached_policies")(relation)) }}
{% endmacro %}

{% macro copy_to_successor(relation, successor, columns, design) %}
    {{ return(elt_dbt.dialect("copy_to_successor")(relation, successor, columns, design)) }}
{% endmacro %}

{% macro create_successor(relation, successor, definitions, design) %}
    {{ return(elt_dbt.dialect("create_successor")(relation, successor, definitions, design)) }}
{% endmacro %}

{% macro swap_tables(relation, successor) %}
    {{ return(elt_dbt.dialect("swap_tables")(relation, successor)) }}
{% endmacro %}

{% macro drop_table_if_there(relation) %}
    {{ return(elt_dbt.dialect("drop_table_if_there")(relation)) }}
{% endmacro %}

{% macro move_table_sql(old, new) %}
    {{ return(elt_dbt.dialect("move_table_sql")(old, new)) }}
{% endmacro %}

{% macro empty_table_sql(relation) %}
    {{ return(elt_dbt.dialect("empty_table_sql")(relation)) }}
{% endmacro %}

{% macro table_columns(relations, listed=none) %}
    {{ return(elt_dbt.dialect("table_columns")(relations, listed)) }}
{% endmacro %}

{% macro select_columns(select) %}
    {{ return(elt_dbt.dialect("select_columns")(select)) }}
{% endmacro %}

{% macro type_facts(name) %} {{ return(elt_dbt.dialect("type_facts")(name)) }} {% endmacro %}

{% macro type_synonyms() %} {{ return(elt_dbt.dialect("type_synonyms")()) }} {% endmacro %}

{% macro text_holding(old, new) %}
    {{ return(elt_dbt.dialect("text_holding")(old, new)) }}
{% endmacro %}

{% macro cast_exactly(value, from, to) %}
    {{ return(elt_dbt.dialect("cast_exactly")(value, from, to)) }}
{% endmacro %}

{% macro cast_or_null(value, from, to) %}
    {{ return(elt_dbt.dialect("cast_or_null")(value, from, to)) }}
{% endmacro %}

{% macro wider_struct(old, new, wider_field) %}
    {{ return(elt_dbt.dialect("wider_struct")(old, new, wider_field)) }}
{% endmacro %}

{% macro sortable(columns) %} {{ return(elt_dbt.dialect("sortable")(columns)) }} {% endmacro %}

{% macro values_fit(relation, column, type) %}
    {{ return(elt_dbt.dialect("values_fit")(relation, column, type)) }}
{% endmacro %}

{% macro exact_forms(type, source_type) %}
    {{ return(elt_dbt.dialect("exact_forms")(type, source_type)) }}
{% endmacro %}

{% macro plain_forms(column) %} {{ return(elt_dbt.dialect("plain_forms")(column)) }} {% endmacro %}

{% macro schema_names(database) %}
    {{ return(elt_dbt.dialect("schema_names")(database)) }}
{% endmacro %}

{% macro reach_database(profile) %}
    {{ return(elt_dbt.dialect("reach_database")(profile)) }}
{% endmacro %}

{% macro catalog_columns(database, schema) %}
    {{ return(elt_dbt.dialect("catalog_columns")(database, schema)) }}
{% endmacro %}

{% macro catalog_keys(database, schema) %}
    {{ return(elt_dbt.dialect("catalog_keys")(database, schema)) }}
{% endmacro %}

{% macro snapshot_key(columns) %}
    {{ return(elt_dbt.dialect("snapshot_key")(columns)) }}
{% endmacro %}

{% macro lake_problem(lake) %} {{ return(elt_dbt.dialect("lake_problem")(lake)) }} {% endmacro %}

{% macro stage_type(column, landing) %}
    {{ return(elt_dbt.dialect("stage_type")(column, landing)) }}
{% endmacro %}

{% macro fill_stage(fresh, columns, landing) %}
    {{ return(elt_dbt.dialect("fill_stage")(fresh, columns, landing)) }}
{% endmacro %}

{% macro replace_stage(stage, fresh, exists) %}
    {{ return(elt_dbt.dialect("replace_stage")(stage, fresh, exists)) }}
{% endmacro %}
