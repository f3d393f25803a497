{# This folder has the default implementations, which suit most warehouses. #}
{# Not every version of adapter.quote doubles a quote inside the name. #}
{% macro default__quote_name(name) %}
    {{ return('"' ~ name.replace('"', '""') ~ '"') }}
{% endmacro %}

{% macro default__bare_name(relation) %}
    {{ return(relation.include(database=false, schema=false) | string) }}
{% endmacro %}

{% macro default__joined_update_sql(relation, values, rows, conditions, alias) %}
    {% set update = "update {}\nset {}\nfrom {} as {}\nwhere {}" %}
    {% set assignments = values.items() | map("join", " = ") | join(", ") %}
    {{ return(update.format(relation, assignments, rows, alias, conditions | join("\nand "))) }}
{% endmacro %}

{% macro default__text_literal(text) %}
    {{ return("null" if text is none else "'" ~ text.replace("'", "''") ~ "'") }}
{% endmacro %}

{% macro default__run_sql(statement) %}
    {{ return(adapter.execute(statement, auto_begin=true)[0].rows_affected) }}
{% endmacro %}

{% macro default__fetch_rows(select) %}
    {% set table = adapter.execute(select, auto_begin=true, fetch=true)[1] %}
    {{ return(elt_dbt.named_rows(table.column_names, table.rows)) }}
{% endmacro %}

{% macro cursor_rows(cursor) %}
    {{ return(elt_dbt.named_rows(cursor.description | map("first"), cursor.fetchall())) }}
{% endmacro %}

{% macro named_rows(names, rows) %}
    {% set names, named = names | map("lower") | list, [] %}
    {% for row in rows %} {% do named.append(dict(zip(names, row))) %} {% endfor %}
    {{ return(named) }}
{% endmacro %}

{% macro read_at_once(select, take) %} {% do take(adapter.add_query(select)[1]) %} {% endmacro %}

{% macro default__read_in_batches(select, take) %}
    {% do elt_dbt.read_at_once(select, take) %}
{% endmacro %}

{# For a driver that would hold a whole result in memory. A transaction must be open. #}
{% macro read_through_cursor(select, take, rows) %}
    {% do elt_dbt.run_sql("declare _elt_rows cursor for " ~ select) %}
    {% set fetch, batches = "fetch forward " ~ rows ~ " from _elt_rows", [1] %}
    {# The loop reaches what is appended to its list. #}
    {% for _ in batches if take(adapter.add_query(fetch, auto_begin=false)[1]) %}
        {% do batches.append(1) %}
    {% endfor %}
    {% do elt_dbt.run_sql("close _elt_rows") %}
{% endmacro %}

{% macro default__begin_reading() %} {% endmacro %}

{% macro default__begin_load() %} {% endmacro %}

{% macro default__lock_tables(relations) %} {% endmacro %}

{#
    Runs in the open transaction. Writes are sent together as one script, up to each write whose row
    count must be checked.
#}
{% macro default__write_atomically(writes, lock_tables) %}
    {% set script, one_by_one = [], not elt_dbt.warehouse_facts().takes_scripts %}
    {% for write in writes %}
        {% do script.append(write.sql) %}
        {% if write.expected or loop.last or one_by_one %}
            {% set found = elt_dbt.run_sql(script | join("\n;\n")) %}
            {% do script.clear() %}
            {% if write.expected and found not in [write.expected, none] %}
                {{ return({"write": write, "found": found}) }}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{% macro default__discard_load() %}
    {# dbt has no rollback for macros. Opening another transaction keeps its bookkeeping true. #}
    {% if elt_dbt.warehouse_facts().transactional_ddl %}
        {% do elt_dbt.run_sql("rollback; begin") %}
    {% endif %}
{% endmacro %}

{% macro default__commit_load() %} {% do adapter.commit() %} {% endmacro %}

{% macro default__nestable(select) %} {{ return(select) }} {% endmacro %}

{# The line breaks are for a SELECT that ends in a comment. #}
{% macro wrapped(select) %}
    {{ return("select * from (\n" ~ select ~ "\n) as source_rows") }}
{% endmacro %}

{% macro default__snapshot_key(columns) %} {{ return(columns) }} {% endmacro %}
