{#
    A backslash is an escape character in Redshift, and the adapter splits statements wrongly if one
    comes before a quote. The literal therefore contains none.
#}
{% macro redshift__text_literal(text) %}
    {% if not text or "\\" not in text %}
        {{ return(elt_dbt.default__text_literal(text)) }}
    {% endif %}
    {% set spare = "~^`|\x01\x02\x03\x04" | reject("in", text) | first %}
    {% set literal = elt_dbt.default__text_literal(text.replace("\\", spare)) %}
    {{ return("replace({}, chr({}), chr(92))".format(literal, spare.encode()[0])) }}
{% endmacro %}

{#
    After some errors adapter.execute reconnects and sends that one statement again, outside the
    transaction and without its work tables. add_query fails instead.
#}
{% macro redshift_cursor(statement) %}
    {{ return(adapter.add_query(statement, auto_begin=false)[1]) }}
{% endmacro %}

{% macro redshift__run_sql(statement) %}
    {{ return(elt_dbt.redshift_cursor(statement).rowcount) }}
{% endmacro %}

{% macro redshift__fetch_rows(select) %}
    {{ return(elt_dbt.cursor_rows(elt_dbt.redshift_cursor(select))) }}
{% endmacro %}

{% macro redshift__lock_tables(relations) %}
    {#
        A pre-hook or a listing may have begun a transaction. Its snapshot would be older than the
        lock's token, and its reads of elt_loads would clash with other loads' writes.
    #}
    {% if pre_hooks %} {% do adapter.add_query("commit") %} {% do adapter.commit() %}
    {% else %} {% do elt_dbt.redshift__commit_load() %}
    {% endif %}
    {% do elt_dbt.redshift__begin_reading() %}
{% endmacro %}

{% macro redshift__begin_reading() %}
    {% do elt_dbt.run_sql("set extra_float_digits to 2") %}
{% endmacro %}

{# A cluster of one node fetches at most 1,000 rows at a time. #}
{% macro redshift__read_in_batches(select, take) %}
    {% do elt_dbt.run_sql("commit; begin") %}
    {% do elt_dbt.read_through_cursor(select, take, 1000) %}
    {% do elt_dbt.run_sql("commit") %}
{% endmacro %}

{#
    The lock comes before the snapshot. The transaction reads no table that another history's load
    writes, so inserting into elt_loads from several threads cannot violate serializability.
#}
{% macro redshift__write_atomically(writes, lock_tables) %}
    {% do elt_dbt.run_sql("commit; begin; lock " ~ lock_tables | join(", ")) %}
    {% set mismatch = elt_dbt.default__write_atomically(writes, lock_tables) %}
    {% do elt_dbt.run_sql("rollback" if mismatch else "commit") %}
    {{ return(mismatch) }}
{% endmacro %}

{% macro redshift__commit_load() %}
    {# Not adapter.commit(), which fails unless a hook has begun a transaction. #}
    {% do elt_dbt.run_sql("commit") %}
{% endmacro %}
