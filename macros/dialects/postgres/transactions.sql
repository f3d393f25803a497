{% macro postgres__begin_load() %}
    {# At a stricter level, a load that waited for the lock would not see the one before it. #}
    {% do elt_dbt.run_sql("commit; begin isolation level read committed") %}
{% endmacro %}

{% macro postgres__lock_tables(relations) %}
    {# The lock is advisory because the table may not exist yet. #}
    {% set statements = [elt_dbt.postgres_settings_sql()] %}
    {% for relation in relations %}
        {% do statements.append(elt_dbt.postgres_lock_sql(relation)) %}
    {% endfor %}
    {% do elt_dbt.run_sql(statements | join(";\n")) %}
{% endmacro %}

{% macro postgres__begin_reading() %}
    {% do elt_dbt.postgres__begin_load() %} {% do elt_dbt.run_sql(elt_dbt.postgres_settings_sql()) %}
{% endmacro %}

{#
    BEGIN is repeated in case a hook has committed. JIT compilation of a wide comparison costs more
    than it saves. The planner has no statistics for our join on arrays, and would choose a merge
    join where a hash join is twice as fast.
#}
{% macro postgres_settings_sql() %}
    {% set statements = [
        "begin isolation level read committed",
        "set local jit = off",
        "set local enable_mergejoin= off",
        "set local extra_float_digits = 3",
        elt_dbt.postgres_text_function_sql(),
    ] %}
    {{ return(statements | join(";\n")) }}
{% endmacro %}

{% macro postgres__read_in_batches(select, take) %}
    {% do elt_dbt.read_through_cursor(select, take, 10000) %}
{% endmacro %}

{% macro postgres_lock_sql(relation) %}
    {% set name = elt_dbt.text_literal("elt_dbt " ~ relation.schema ~ "." ~ relation.identifier) %}
    {{ return("select pg_advisory_xact_lock(hashtextextended(" ~ name | lower ~ ", 0))") }}
{% endmacro %}

{% macro postgres__commit_load() %}
    {# Our own COMMIT matches our own BEGIN: with `autocommit`, the adapter may send neither. #}
    {% do elt_dbt.run_sql("commit") %} {% do adapter.commit() %}
{% endmacro %}
