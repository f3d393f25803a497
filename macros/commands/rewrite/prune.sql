{# `elt-dbt prune`. The `order` has the time `before` which the ended versions go. #}
{% macro prune_rewrite(request, stored, plan, order) %}
    {% set before = elt_dbt.parse_time(order.before) %}
    {{
        return(
            elt_dbt.new_rewrite(
                status="pruned",
                condition="valid_to <= " ~ elt_dbt.time_literal(before),
                notes=["The history is complete from {} UTC on.".format(before)],
                state={"complete_from": before.isoformat()},
            )
        )
    }}
{% endmacro %}
