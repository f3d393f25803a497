{#
    A change feed whose log has been pruned. Because the audit can be lost, a marker row in the log
    records the time up to which it was pruned. That row belongs to no load, and has this code in
    _elt_deleted.
#}
{% macro pruned_code() %} {{ return(5) }} {% endmacro %}

{% macro mark_pruned_sql(log, time) %}
    insert into {{ log }} (_elt_changed_at, _elt_deleted, _elt_load, _elt_replaced_in)
    select {{ elt_dbt.time_literal(time) }}, {{ elt_dbt.pruned_code() }}, 0, 0
{% endmacro %}

{#
    Returns the received rows, except those that would only bring back a pruned version, and notes.
#}
{% macro without_pruned(request, stored, plan, received) %}
    {% if not stored.pruned_until %} {{ return((received, [])) }} {% endif %}
    {% set is_early = "_elt_changed_at <= " ~ elt_dbt.time_literal(stored.pruned_until) %}
    {% set found = elt_dbt.count_where(received, {"early": is_early, "total": "1 = 1"}) %}
    {% if not found.early %} {{ return((received, [])) }} {% endif %}
    {% set logged = elt_dbt.logged_rows_sql(stored, plan) ~ " and " ~ is_early %}
    {% set first = elt_dbt.latest_per_key(request, plan, logged, "_elt_changed_at", false, "asc") %}
    {% set select %}
        select incoming.*
        from {{ received }} as incoming
        left join {{ first }} as kept on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        where case when incoming._elt_changed_at < kept._elt_changed_at then 0 else 1 end = 1
    {% endset %}
    {% set rest = elt_dbt.work_table(request, select) %}
    {% set left_out = found.total - elt_dbt.count_where(rest, {"total": "1 = 1"}).total %}
    {% set note = "Left out " ~ elt_dbt.counted(left_out, "change row") ~ " of the pruned past." %}
    {{ return((rest, [note] if left_out else [])) }}
{% endmacro %}
