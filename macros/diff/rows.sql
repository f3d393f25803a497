{# The rows on either side of a load, under the planned names and types. #}
{% macro source_rows_sql(request, plan) %}
    {% set select, is_marked = elt_dbt.nestable(request.select), request.settings.deleted_when %}
    {% if elt_dbt.has_bare_keys(request) %}
        {% set select = "select * from " ~ request.stage ~ " where _elt_key_only is null" %}
    {% endif %}
    {% set select = (
        elt_dbt.unskipped_source_sql(request, plan, select)
        if request.settings.skip_when
        else select
    ) %}
    {% set rows %}
        select
            {% for column in plan.columns -%}
                {{ elt_dbt.read_as(column.source, column.type) }} as {{ column.quoted }},
            {% endfor -%}
            {# These two are ordered as the source types them, whatever the history does. -#}
            {% if plan.dedupe_by -%} source_rows.{{ plan.dedupe_by.source.quoted }} as _elt_rank, {% endif -%}
            {% if plan.watermark -%} source_rows.{{ plan.watermark.source.quoted }} as _elt_watermark, {% endif -%}
            {% if plan.changed_at -%} {{ elt_dbt.change_time_sql(request, plan.changed_at.source) }} as _elt_changed_at, {% endif -%}
            {% if plan.ended_at -%} {{ elt_dbt.change_time_sql(request, plan.ended_at.source) }} as _elt_ended_at, {% endif -%}
            {{ "_elt_is_marked" if is_marked else 0 }} as _elt_deleted
        from ({{ elt_dbt.marked_source_sql(request, plan, select) if is_marked else "\n" ~ select ~ "\n" }}) as source_rows
    {% endset %}
    {{ return(elt_dbt.past_watermark_sql(request, plan, rows) if plan.watermark else rows) }}
{% endmacro %}

{% macro change_time_sql(request, source) %}
    {% if source.type.family not in ["date", "timestamp", "instant"] %}
        {% do elt_dbt.refuse(request, "changed_at_type", source.name, source.declared) %}
    {% endif %}
    {{ return(elt_dbt.read_as(source, elt_dbt.standard_type("timestamp"))) }}
{% endmacro %}

{#
    The rows of the target, diff or log table as the plan types them, with our columns `own_names`.
    The table may not have been altered yet.
#}
{% macro stored_rows_sql(stored, plan, role, own_names) %}
    {% set holders = elt_dbt.holding_columns(plan.columns, stored.tables[role]) %}
    select
        {% for column in plan.columns -%}
            {{ elt_dbt.read_as(holders.get(column.name), column.type) }} as {{ column.quoted }},
        {% endfor -%}
        {{ own_names | join(", ") }}
    from {{ stored.relations[role] if stored.tables[role] else "(select 1 as _elt_one) as absent" }}
{% endmacro %}
