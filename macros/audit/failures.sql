{#
    The package's on-run-end hook. It audits the loads that failed on a statement, which cannot
    audit themselves because Jinja catches no errors. A load that was refused or had committed
    already has its row.
#}
{% macro audit_failures(results) %}
    {% set rows, audit, ours = [], elt_dbt.audit_relation(), elt_dbt.materializations() %}
    {% for failed in results if failed.status == "error" and failed.node.config.materialized in ours %}
        {# The runner audits the extracts that it could not stage, since only it knows why. #}
        {% if var("_elt_staged", {}).get(failed.node.name) is not false %}
            {% do rows.append(elt_dbt.failure_sql(failed)) %}
        {% endif %}
    {% endfor %}
    {% if not rows %} {{ return("") }} {% endif %}
    {% set columns = (
        "batch, relation, as_of, status, seconds, message, recorded_at, format_version"
    ) %}
    insert into {{ audit }} ({{ columns }})
    select failures.{{ columns.replace(", ", ", failures.") }}
    from ({{ rows | join(" union all ") }}) as failures
    left join {{ audit }} as loads on loads.batch = failures.batch and loads.relation = failures.relation
    where loads.batch is null
{% endmacro %}

{# `failed` is dbt's result for the node. #}
{% macro failure_sql(failed) %}
    {% set node, text = failed.node, elt_dbt.warehouse_facts().text %}
    {% set texts = {
        "batch": elt_dbt.batch(),
        "relation": elt_dbt.audit_name(elt_dbt.relation_of(node)),
        "status": "failed",
        "message": elt_dbt.failure_message(failed.message or "dbt gave no reason."),
    } %}
    select
    {% for name, value in texts.items() -%}
            cast({{ elt_dbt.text_literal(value) }} as {{ text }}) as {{ name }},
    {% endfor -%}
    {{ elt_dbt.time_literal(elt_dbt.run_as_of()) }} as as_of,
    {{ failed.execution_time | round(3) }} as seconds,
    {{ elt_dbt.time_literal(elt_dbt.utc_now()) }} as recorded_at,
    {{ elt_dbt.format_version_of({}) }} as format_version
{% endmacro %}

{#
    The error on one line, without dbt's headings and macro stack or the warehouse's excerpts of the
    SQL.
#}
{% macro failure_message(message) %}
    {% set noise = "(?m)^ *(\\w+ Error( in .*)?|> .*|compiled code at .*|LINE \\d+:.*|\\^) *$" %}
    {{ return((modules.re.sub(noise, "", message).split() | join(" "))[:2000]) }}
{% endmacro %}
