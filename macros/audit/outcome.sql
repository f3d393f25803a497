{# How a load ends: a row in the audit, a line in dbt's output and a result for the runner. #}
{% macro audit_insert_sql(load, outcome) %}
    {% set now, accepted = elt_dbt.utc_now(), outcome.status != "refused" %}
    {% set row = {
        "load_number": load.number if accepted else "null",
        "as_of": elt_dbt.time_literal(load.as_of),
        "seconds": (now - load.started).total_seconds() | round(3),
        "recorded_at": elt_dbt.time_literal(now),
        "format_version": elt_dbt.audit_format_version(),
    } %}
    {% set text_literal = elt_dbt.dialect("text_literal") %}
    {% for name, text in elt_dbt.audit_texts(load, outcome).items() if text is not none %}
        {% do row.update({name: text_literal(text)}) %}
    {% endfor %}
    {% for name, count in outcome.get("counts", {}).items() %}
        {% do row.update({"rows_" ~ name: count}) %}
    {% endfor %}
    insert into {{ load.audit }} ({{ row | join(", ") }})
    select {{ row.values() | join(", ") }}
{% endmacro %}

{% macro audit_texts(load, outcome) %}
    {% set accepted, limit = (
        outcome.status != "refused",
        elt_dbt.warehouse_facts().max_text_bytes,
    ) %}
    {% set key = (
        load.key | map(attribute="name") | list
        if "key" in load
        else (load.settings or {}).get("key")
    ) %}
    {% set texts = {
        "batch": var("_elt_batch", none) or invocation_id,
        "relation": elt_dbt.audit_name(load.audited),
        "status": outcome.status,
        "key_columns": none if key is none else tojson(key),
        "load_mode": (load.settings or {}).get("load"),
        "watermark": load.get("next_watermark") if accepted else none,
        "schema_changes": accepted and load.schema_changes | join("\n") or none,
        "message": outcome.message,
    } %}
    {% for name in ["key_columns", "schema_changes", "message"] if limit and texts[name] %}
        {% do texts.update({name: texts[name][: limit // 4]}) %}
    {% endfor %}
    {% if accepted %}
        {# The JSON is ASCII, so a character is a byte. #}
        {% set state = tojson(load.state or elt_dbt.column_state(load)) %}
        {% set parts = state | batch(limit) | map("join") if limit else [state] %}
        {% do texts.update(zip(elt_dbt.state_columns(), parts)) %}
    {% endif %}
    {{ return(texts) }}
{% endmacro %}

{#
    Takes back whatever the load did, commits the reason to the audit, and raises it. A command that is
    no load gives a `report`, and is told there instead.
#}
{% macro refuse(load, reason) %}
    {% set template = elt_dbt.refusal_messages()[reason] %}
    {% set message = template.format(
        *varargs, table=load.target.identifier, noun=load.kind.noun, as_of=load.as_of
    ) %}
    {% set outcome = {"status": "refused", "reason": reason, "message": message} %}
    {% if load.report is not none %} {% do load.report.update(outcome) %}
    {% else %}
        {% do elt_dbt.discard_load() %}
        {% do elt_dbt.run_sql(elt_dbt.audit_insert_sql(load, outcome)) %}
        {% do elt_dbt.commit_load() %}
        {% do elt_dbt.publish(dict(outcome, as_of=load.as_of.isoformat())) %}
    {% endif %}
    {% do exceptions.raise_database_error(
        "Load refused; the " ~ load.kind.noun ~ " is unchanged. " ~ message
    ) %}
{% endmacro %}

{% macro announce(load, outcome) %}
    {% set counts = outcome.get("counts") %}
    {% set summary = (
        "{new:,} new, {changed:,} changed, {deleted:,} deleted, {identical:,} identical".format(
            **counts
        )
        if counts
        else "skipped"
    ) %}
    {% do store_raw_result(
        "main",
        message=summary,
        code=outcome.status,
        rows_affected=counts.new + counts.changed + counts.deleted if counts else 0,
    ) %}
    {% do elt_dbt.publish(dict(outcome, as_of=load.as_of.isoformat())) %}
    {% if outcome.message %}
        {% do log(load.audited.identifier ~ ": " ~ outcome.message, info=true) %}
    {% endif %}
{% endmacro %}
