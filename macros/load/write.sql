{# All that a load changes: first the tables' columns, and then the rows in one transaction. #}
{% macro write_load(request, stored, plan, result, lock) %}
    {% set list_writes = result.status == "loaded" and request.materialization.list_writes %}
    {% set result = list_writes(request, stored, plan, result) if list_writes else result %}
    {% if lock %}
        {% do elt_dbt.check_source_unchanged(request, plan) %}
        {% set has_ddl = (
            [] in stored.tables.values() or plan.alterations.values() | select | list
        ) %}
        {% if has_ddl or not lock.token or elt_dbt.warehouse_facts().reads_uncommitted %}
            {% do elt_dbt.claim_lock(request, lock) %}
        {% endif %}
    {% endif %}
    {% do elt_dbt.shape_tables(request, stored, plan, lock) %}
    {% do elt_dbt.write_rows(request, result, lock) %}
    {% if stored.is_blank and result.number and request.target == request.audited %}
        {% do elt_dbt.drop_table_if_there(elt_dbt.blank_stage(request)) %}
    {% endif %}
{% endmacro %}

{# Runs the writes in one transaction with the audit row. A skipped load has no audit row. #}
{% macro write_rows(request, result, lock) %}
    {% set audit = [{"sql": elt_dbt.audit_insert_sql(request, result)}] if result.number else [] %}
    {% if lock %} {% set mismatch = elt_dbt.advance_lock(lock, "done", result.writes + audit) %}
    {% else %} {% set mismatch = elt_dbt.write_atomically(result.writes + audit) %}
    {% endif %}
    {% do elt_dbt.refuse_mismatch(request, mismatch) %}
{% endmacro %}

{# `mismatch` is as write_atomically returns it. #}
{% macro refuse_mismatch(request, mismatch) %}
    {% if not mismatch %} {{ return(none) }}
    {% elif mismatch.write.swaps_token %} {% do elt_dbt.refuse(request, "came_between") %}
    {% endif %}
    {% set expected = elt_dbt.counted(mismatch.write.expected, "version") %}
    {% do elt_dbt.refuse(request, "other_writer", expected, mismatch.found) %}
{% endmacro %}

{# An insert of the data columns of `rows`. `own` maps each of our own columns to its SQL. #}
{% macro copy_rows(plan, rows, relation, own, condition="1 = 1") %}
    {% set columns = elt_dbt.column_list(plan.columns) %}
    {% set insert %}
        insert into {{ relation }} ({{ columns }}, {{ own | join(", ") }})
        select {{ columns }}, {{ own.values() | join(", ") }}
        from {{ rows }}
        where {{ condition }}
    {% endset %}
    {{ return({"sql": insert}) }}
{% endmacro %}
