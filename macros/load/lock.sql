{#
    On a warehouse where DDL commits, no lock can last for a whole load. There each table has a lock
    table of one row, whose column `mark` holds a token: an invocation's id and its progress. A load
    reads the token first, and starts each later transaction with a compare-and-swap on it. So a
    load that another has overtaken writes nothing, and a killed load leaves no lock behind.
#}
{#
    `lock`: this load's view of the lock table. It is the one value that steps change.
    - table: the lock table.
    - token: the token that this load last read or wrote, or none if there is no such table yet.
    - swaps: how many tokens it has made.
#}
{% macro new_lock(table) %} {{ return({"table": table, "token": none, "swaps": 0}) }} {% endmacro %}

{# Keeps other loads of the target out. Returns a lock, or none if the transaction holds one. #}
{% macro take_lock(request) %}
    {% do elt_dbt.lock_tables([request.target]) %}
    {% if elt_dbt.warehouse_facts().transactional_ddl %} {{ return(none) }} {% endif %}
    {% set lock = elt_dbt.new_lock(
        elt_dbt.service_table(request.lock_subject or request.target, "lock")
    ) %}
    {% if not load_cached_relation(lock.table) %} {{ return(lock) }} {% endif %}
    {# The retries are for another load that committed while this one waited. #}
    {% for _ in range(3) if elt_dbt.read_token(request, lock) %} {{ return(lock) }} {% endfor %}
    {% do elt_dbt.refuse(request, "came_between") %}
{% endmacro %}

{# Reads the token, and returns whether this load can go ahead with it. #}
{% macro read_token(request, lock) %}
    {% set rows = elt_dbt.fetch_rows("select mark from " ~ lock.table) %}
    {% if rows | length != 1 %}
        {% do elt_dbt.refuse(request, "name_taken", lock.table.identifier, "lock") %}
    {% endif %}
    {% do lock.update(token=rows[0].mark) %}
    {% if elt_dbt.is_claimed(lock.token) %}
        {#
            The load that claimed it may be dead or alive. Our swap either waits for its writes or
            makes them fail.
        #}
        {% if elt_dbt.advance_lock(lock, "clearing") %} {{ return(false) }} {% endif %}
        {% do elt_dbt.drop_service_tables(request.target, "next_") %}
        {{ return(not elt_dbt.advance_lock(lock, "cleared")) }}
    {% endif %}
    {# Where reads see uncommitted rows, only a write shows that this token is committed. #}
    {% set is_unsure = elt_dbt.warehouse_facts().reads_uncommitted %}
    {{ return(not (is_unsure and elt_dbt.compare_and_swap([lock], [lock.token]))) }}
{% endmacro %}

{% macro is_claimed(token) %} {{ return(token.endswith(("claimed", "clearing"))) }} {% endmacro %}

{# take_lock for many loaded tables at once. Returns their locks, or none if any is in use. #}
{% macro take_idle_locks(relations) %}
    {% do elt_dbt.lock_tables(relations) %}
    {% set facts, locks, selects = elt_dbt.warehouse_facts(), [], [] %}
    {% if facts.transactional_ddl %} {{ return([]) }} {% endif %}
    {% for relation in relations %}
        {% do locks.append(elt_dbt.new_lock(elt_dbt.service_table(relation, "lock"))) %}
        {% do selects.append("select mark from " ~ locks[-1].table) %}
    {% endfor %}
    {% for lock, rows in zip(locks, elt_dbt.fetch_each(selects)) %}
        {% if rows | length != 1 or elt_dbt.is_claimed(rows[0].mark) %}
            {{ return(none) }}
        {% endif %}
        {% do lock.update(token=rows[0].mark) %}
    {% endfor %}
    {% set is_lost = facts.reads_uncommitted and elt_dbt.advance_locks(locks, "claimed", []) %}
    {{ return(none if is_lost else locks) }}
{% endmacro %}

{#
    Must come before any change that others can see ahead of the load's commit, such as DDL. It
    commits, so the token stays swapped even after a rollback.
#}
{% macro claim_lock(request, lock) %}
    {% if not lock.token %}
        {% set type = elt_dbt.warehouse_facts().short_text.format(64) %}
        {% do elt_dbt.create_table_from(
            lock.table, "select cast('new' as " ~ type ~ ") as mark"
        ) %}
        {% do lock.update(token="new") %}
    {% endif %}
    {% do elt_dbt.refuse_mismatch(request, elt_dbt.advance_lock(lock, "claimed")) %}
{% endmacro %}

{% macro advance_lock(lock, progress, writes=[]) %}
    {{ return(elt_dbt.advance_locks([lock], progress, writes)) }}
{% endmacro %}

{# No token is used twice, so a transaction that a driver repeats fails its compare-and-swap. #}
{% macro advance_locks(locks, progress, writes) %}
    {% set tokens = [] %}
    {% for lock in locks %}
        {% do lock.update(swaps=lock.swaps + 1) %}
        {% do tokens.append([invocation_id, lock.swaps, progress] | join(" ")) %}
    {% endfor %}
    {{ return(elt_dbt.compare_and_swap(locks, tokens, writes)) }}
{% endmacro %}

{# One transaction that swaps each token and does `writes`. Returns what stopped it, or none. #}
{% macro compare_and_swap(locks, tokens, writes=[]) %}
    {% set swaps = [] %}
    {% for lock, token in zip(locks, tokens) %}
        {% set old, new = elt_dbt.text_literal(lock.token), elt_dbt.text_literal(token) %}
        {% set swap = {
            "sql": "update {} set mark = {} where mark = {}".format(lock.table, new, old),
            "expected": 1,
            "written": lock.table ~ " where mark = " ~ new,
            "swaps_token": true,
        } %}
        {% do swaps.append(swap) %}
    {% endfor %}
    {% set mismatch = elt_dbt.write_atomically(
        swaps + writes, locks | map(attribute="table") | list
    ) %}
    {% for lock, token in zip(locks, tokens) if not mismatch %}
        {% do lock.update(token=token) %}
    {% endfor %}
    {{ return(mismatch) }}
{% endmacro %}
