{#
    One SELECT each for the first `limit` new, changed and deleted rows of the result's diff, if it
    has any.
#}
{% macro changes_selects(plan, result, limit) %}
    {% set selects = [] %}
    {% for indicator, change in {"N": "new", "C": "changed", "D": "deleted"}.items() if result.counts[change] %}
        {% set rows = "select {} from {} where indicator= '{}'".format(
            elt_dbt.column_list(plan.columns), result.diff, indicator
        ) %}
        {% set rows = elt_dbt.first_rows_sql(rows, elt_dbt.row_order(plan), limit) %}
        {% set label = "after" if indicator == "C" else change %}
        {% do selects.append(elt_dbt.changes_sql(plan, rows, result.open_rows, label)) %}
    {% endfor %}
    {{ return(selects) }}
{% endmacro %}

{#
    Selects rows as text. The first column says new or deleted, or before and after for a changed
    row's pair.
#}
{% macro changes_sql(plan, rows, open_rows, change) %}
    {% set type = elt_dbt.warehouse_facts().short_text.format(7) %}
    select _elt_change, {{ elt_dbt.as_text_sql(plan.columns) }}
    from
        (
            select
                cast('{{ change }}' as {{ type }}) as _elt_change,
                {{ elt_dbt.column_list(plan.columns) }}
            from ({{ rows }}) as incoming
            {% if change == "after" %}
                union all
                select
                    cast('before' as {{ type }}) as _elt_change,
                    {% for column in plan.columns %}
                        kept.{{ column.quoted }}{{ "," if not loop.last }}
                    {% endfor %}
                from ({{ rows }}) as incoming {{ elt_dbt.join_old_rows_sql(plan, open_rows) }}
            {% endif %}
        ) as changes
    order by {{ elt_dbt.row_order(plan) }}, _elt_change desc
{% endmacro %}

{% macro join_old_rows_sql(plan, open_rows) %}
    inner join
        ({{ open_rows }}) as kept
        on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
{% endmacro %}

{# For each compared column, the number of changed rows in which it differs. #}
{% macro changed_columns(plan, result) %}
    {% set conditions, names = {}, plan.compared | map(attribute="name") %}
    {% for column in plan.compared %}
        {% set is_same = elt_dbt.rows_agree([column], "incoming", "kept") %}
        {% do conditions.update({loop.index: "not (" ~ is_same ~ ")"}) %}
    {% endfor %}
    {% set join = elt_dbt.join_old_rows_sql(plan, result.open_rows) %}
    {% set pairs = "(select * from {} where indicator= 'C') as incoming {}".format(
        result.diff, join
    ) %}
    {{ return(dict(zip(names, elt_dbt.count_where(pairs, conditions).values()))) }}
{% endmacro %}
