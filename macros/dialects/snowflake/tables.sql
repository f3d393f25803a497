{% macro snowflake__create_work_table(name, select) %}
    {#
        The connection outlives the model, so an earlier model on this thread may have left the
        table.
    #}
    {% set work = this.incorporate(path={"identifier": name}) | string %}
    {% do elt_dbt.run_sql("create or replace temporary table " ~ work ~ " as\n" ~ select) %}
    {{ return(work) }}
{% endmacro %}

{% macro snowflake__table_columns(relations, listed=none) %}
    {# DESCRIBE needs no running warehouse, and information_schema takes seconds. #}
    {% set tables = [] %}
    {% for relation, exists in zip(relations, listed or elt_dbt.listed_relations(relations)) %}
        {% do tables.append(elt_dbt.snowflake_describe("table " ~ relation) if exists else []) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro snowflake__select_columns(select) %}
    {% set query = adapter.execute(elt_dbt.wrapped(select) ~ " limit 0")[0].query_id %}
    {{ return(elt_dbt.snowflake_describe("result '" ~ query ~ "'")) }}
{% endmacro %}

{% macro snowflake_describe(subject) %}
    {#
        An expression without a size has the largest size, but a column gets that size only if it is
        declared.
    #}
    {% set rows, largest = [], {"VARCHAR": "VARCHAR(134217728)", "BINARY": "BINARY(67108864)"} %}
    {% for row in elt_dbt.fetch_rows("describe " ~ subject) %}
        {% set declared = modules.re.sub(" COLLATE '.*", "", row.type) %}
        {% do rows.append(
            {"place": 0, "name": row.name, "declared": largest.get(declared, declared)}
        ) %}
    {% endfor %}
    {{ return(elt_dbt.described_columns(rows, 1)[0]) }}
{% endmacro %}

{% macro snowflake__create_table(
    relation, definitions, design, template="create {}table {} ({}) {}"
) %}
    {% do elt_dbt.run_sql(
        template.format(design.kind, relation, definitions | join(", "), design.options)
    ) %}
{% endmacro %}

{# ALTER can only lengthen text or add digits to a number, and cannot change a clustering column. #}
{% macro snowflake__alters_in_place(relation, change, design) %}
    {% if not change.old %} {{ return(true) }} {% endif %}
    {% set old, new = change.old.type, change.type %}
    {% set grows = (
        old.family == new.family
        and old.scale == new.scale
        and new.family in ["text", "decimal"]
        and elt_dbt.type_holds(new, old)
    ) %}
    {% set word = "(?i)(?<![\\w$])" ~ modules.re.escape(change.name) ~ "(?![\\w$])" %}
    {% set clusters = modules.re.search(word, (design.options or "").partition("(")[2]) %}
    {{ return((old.name == new.name or grows) and not clusters) }}
{% endmacro %}

{% macro snowflake__retype_column(relation, name, type, value) %}
    {# The statement must repeat a collation, which a schema may have given the column. #}
    {% set column = (
        elt_dbt.fetch_rows("describe table " ~ relation)
        | selectattr("name", "eq", name)
        | first
    ) %}
    {% set collation = modules.re.findall(" COLLATE '.*", column.type) | join %}
    {% do elt_dbt.run_sql(
        "alter table {} alter column {} set data type {}{}".format(
            relation, elt_dbt.quote_name(name), type, collation
        )
    ) %}
{% endmacro %}

{# The table's owner may read its DDL, and need not be allowed to call policy_references. #}
{% macro snowflake__attached_policies(relation) %}
    {% set select = (
        "select get_ddl('table', " ~ elt_dbt.text_literal(relation | string) ~ ") as ddl"
    ) %}
    {% set code = modules.re.sub(
        "'(?:[^'\\\\]|\\\\.)*'|" ~ '"[^"]*"',
        "",
        elt_dbt.fetch_rows(select)[0].ddl | lower,
    ) %}
    {{
        return(
            modules.re.findall(
                "\\b(?:row access|masking|aggregation|projection|join|privacy|lifecycle) policy\\b|\\btag(?= *[(])",
                code,
            )
        )
    }}
{% endmacro %}

{% macro snowflake__create_successor(relation, successor, definitions, design) %}
    {#
        Only CREATE LIKE and CREATE OR REPLACE can copy grants, and only the latter takes new
        columns.
    #}
    {% do elt_dbt.run_sql(
        "create {}table {} like {} copy grants".format(design.kind, successor, relation)
    ) %}
    {% do elt_dbt.snowflake__create_table(
        successor, definitions, design, "create or replace {}table {} ({}) {} copy grants"
    ) %}
{% endmacro %}

{% macro snowflake__swap_tables(relation, successor) %}
    {% do elt_dbt.run_sql("alter table " ~ relation ~ " swap with " ~ successor) %}
    {% do elt_dbt.drop_table_if_there(successor) %}
    {{ return([]) }}
{% endmacro %}

{% macro snowflake__move_table_sql(old, new) %}
    {{ return(["alter table {} rename to {}".format(old, new)]) }}
{% endmacro %}
