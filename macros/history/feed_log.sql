{#
    The log table of a change feed. A source often sends a change again. If the repeated row has a
    column that it lacked before, or meets a new deleted_when, it is logged and replaces the first
    copy.
#}
{% macro logged_rows_sql(stored, plan) %}
    {% set own = ["_elt_changed_at", "_elt_deleted", "_elt_load"] %}
    {{ elt_dbt.stored_rows_sql(stored, plan, "log", own) }}
    where
        _elt_replaced_in is null
        {% if elt_dbt.begins_spell(stored) %}
            and not {{ elt_dbt.is_retired_sql(stored) }}
        {% endif %}
{% endmacro %}

{#
    The received rows that the log lacks. A repeated row keeps its logged values in columns that the
    source has dropped since.
#}
{% macro fresh_changes_sql(stored, plan, received) %}
    {% set is_logged = stored.tables.log %}
    {% set inherits = is_logged and plan.columns | rejectattr("source") | list %}
    {% set unseen %}
        select
            {% for column in plan.columns -%}
                {{ "kept" if inherits and not column.source else "incoming" }}.{{ column.quoted }},
            {% endfor -%}
            incoming._elt_changed_at,
            incoming._elt_deleted
        from {{ received }} as incoming
        {% if inherits %}
            left join ({{ elt_dbt.logged_rows_sql(stored, plan) }}) as kept
                on {{ elt_dbt.same_change(plan, or_fuller=true) }}
        {% endif %}
        {% if is_logged %}
            {% set logged = "(" ~ elt_dbt.logged_rows_sql(stored, plan) ~ ")" %}
            {% set known = elt_dbt.match_in(logged, "known", elt_dbt.same_change(plan, kept="known")) %}
            {{ known.join }}
            where not {{ known.found }}
        {% endif %}
    {% endset %}
    {% set columns = plan.columns + [elt_dbt.own_column("_elt_deleted")] %}
    {{ return(elt_dbt.distinct_rows_sql(unseen, columns)) }}
{% endmacro %}

{#
    The received rows, with the corrected values in any row that was corrected after it first
    arrived.
#}
{% macro with_corrections(request, stored, plan, received) %}
    {% if not (stored.log_marks and stored.log_marks.corrected) %}
        {{ return(received) }}
    {% endif %}
    {% set own = ["_elt_changed_at", "0 as _elt_deleted", "_elt_load"] %}
    {% set is_original = "{}._elt_deleted = {}".format(
        elt_dbt.bare_name(stored.relations.log), elt_dbt.mark_codes().corrected
    ) %}
    {% set select %}
        select
            {% for column in plan.columns -%}
                {% if column.source and column in plan.compared -%}
                    case
                        when kept._elt_load is null or kept._elt_load < {{ column.since }} and kept.{{ column.quoted }} is null
                        then incoming.{{ column.quoted }}
                        else kept.{{ column.quoted }}
                    end as {{ column.quoted }},
                {% else -%} incoming.{{ column.quoted }},
                {% endif -%}
            {% endfor -%}
            incoming._elt_changed_at,
            incoming._elt_deleted
        from {{ received }} as incoming
        left join ({{ elt_dbt.stored_rows_sql(stored, plan, "log", own) }} where {{ is_original }}) as known
            on {{ elt_dbt.same_change(plan, true, "known") }}
        left join ({{ elt_dbt.logged_rows_sql(stored, plan) }}) as kept
            on {{ elt_dbt.rows_agree(plan.key, "known", "kept", joining=true) }}
            and known._elt_changed_at = kept._elt_changed_at
            and kept._elt_deleted = 0
            and {{ elt_dbt.rows_agree([plan.dedupe_by] if plan.dedupe_by else [], "known", "kept") }}
    {% endset %}
    {{ return(elt_dbt.work_table(request, select)) }}
{% endmacro %}

{#
    A condition: `incoming` is the same change as `kept`, judging by the source's current columns.
    With `or_fuller`, `incoming` may also have values that were not read when `kept` was logged.
#}
{% macro same_change(plan, or_fuller=false, kept="kept") %}
    {{ elt_dbt.rows_agree(plan.key, "incoming", kept, joining=true) }}
    and incoming._elt_changed_at = {{ kept }}._elt_changed_at
    and (
        incoming._elt_deleted = {{ kept }}._elt_deleted
        {% if or_fuller %} or {{ kept }}._elt_load < {{ plan.deleted_when_since }} {% endif %}
    )
    {% for column in plan.columns if column.source %}
        and (
            {{ elt_dbt.rows_agree([column], "incoming", kept) }}
            {% if or_fuller %}
                or {{ kept }}._elt_load
                < {{ [column.since, (column.last or {}).blanked or 0] | max }}
                and {{ kept }}.{{ column.quoted }} is null
            {% endif %}
        )
    {% endfor %}
{% endmacro %}


{% macro extend_log(stored, plan, fresh) %}
    {% set log = stored.relations.log %}
    {% set conditions = [
        "_elt_replaced_in is null",
        elt_dbt.same_change(plan, true, elt_dbt.bare_name(log)),
    ] %}
    {% set replace = elt_dbt.joined_update_sql(
        log, {"_elt_replaced_in": stored.number}, fresh, conditions
    ) %}
    {% set own = {
        "_elt_changed_at": "_elt_changed_at",
        "_elt_deleted": "_elt_deleted",
        "_elt_load": stored.number,
    } %}
    {{ return([{"sql": replace}, elt_dbt.copy_rows(plan, fresh, log, own)]) }}
{% endmacro %}
