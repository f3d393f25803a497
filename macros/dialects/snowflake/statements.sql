{% macro snowflake__text_literal(text) %}
    {{ return(elt_dbt.default__text_literal(text and text.replace("\\", "\\\\"))) }}
{% endmacro %}

{#
    Sends the writes as one scripting block that rolls back on an error. If they were sent one by
    one, a failure would leave the transaction open on a connection that dbt reuses, and the next
    model's DDL would commit it.
#}
{% macro snowflake__write_atomically(writes, lock_tables) %}
    {% set block %}
        declare
            written integer;
        begin
            begin transaction;
            {# Waits for the lock, so that the next statement sees what its last holder wrote. -#}
            {% for table in lock_tables -%}
                update {{ table }} set mark = mark;
            {% endfor -%}
            {% for write in writes -%}
                {{ elt_dbt.snowflake_scriptable(write.sql) | trim }};
                {% if write.expected -%}
                    written := sqlrowcount;
                    if (written <> {{ write.expected }}) then
                        rollback;
                        return '{{ loop.index0 }} ' || written;
                    end if;
                {% endif -%}
            {% endfor -%}
            commit;
            return 'done';
        exception
            when other then
                rollback;
                raise;
        end;
    {% endset %}
    {% set literal = (
        elt_dbt.snowflake__text_literal(block) if "$$" in block else "$$" ~ block ~ "$$"
    ) %}
    {% set answer = elt_dbt.fetch_rows("execute immediate " ~ literal)[0].values() | first %}
    {% if answer == "done" %} {{ return(none) }} {% endif %}
    {% set place, found = answer.split() | map("int") %}
    {{ return({"write": writes[place], "found": found}) }}
{% endmacro %}

{#
    Snowflake Scripting lacks the type VECTOR. Only a rebuild names that type, to fill a new column
    with NULL, and an untyped NULL does the same.
#}
{% macro snowflake_scriptable(sql) %}
    {% set typed_null = "cast[(]cast[(]null as ARRAY[)] as VECTOR[(][^()]*[)][)]" %}
    {{ return(modules.re.sub(typed_null, "null", sql)) }}
{% endmacro %}
