{# How a load ends: a row in the audit, a line in dbt's output and an outcome for the runner. #}
{% macro audit_insert_sql(request, result) %}
    {{
        return(
            elt_dbt.audit_inserts_sql(request.audit, [elt_dbt.audit_values(request, result)])[0]
        )
    }}
{% endmacro %}

{# One statement for all rows that fill the same columns, so that no NULL needs a type. #}
{% macro audit_inserts_sql(audit, rows) %}
    {% set selects, statements = {}, [] %}
    {% for row in rows %}
        {% do selects.setdefault(row | join(", "), []).append(
            "select " ~ row.values() | join(", ")
        ) %}
    {% endfor %}
    {% for columns, alike in selects.items() %}
        {% do statements.append(
            "insert into {} ({})\n{}".format(
                audit, columns, alike | join("\nunion all\n")
            )
        ) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{# The SQL for each column of a load's row that is not NULL. #}
{% macro audit_values(request, result) %}
    {% set now, text_literal = elt_dbt.utc_now(), elt_dbt.dialect("text_literal") %}
    {% set row = {
        "load_number": result.number or "null",
        "as_of": elt_dbt.time_literal(request.as_of),
        "seconds": (now - request.started).total_seconds() | round(3),
        "recorded_at": elt_dbt.time_literal(now),
        "format_version": elt_dbt.format_version_of(result.state),
    } %}
    {% for name, text in elt_dbt.audit_texts(request, result).items() if text is not none %}
        {% do row.update({name: text_literal(text)}) %}
    {% endfor %}
    {% for name, count in result.counts.items() %}
        {% do row.update({"rows_" ~ name: count}) %}
    {% endfor %}
    {{ return(row) }}
{% endmacro %}

{% macro audit_texts(request, result) %}
    {% set settings, limit = request.settings, elt_dbt.warehouse_facts().max_text_bytes %}
    {% set texts = {
        "batch": elt_dbt.batch(),
        "relation": elt_dbt.audit_name(request.audited),
        "status": result.status,
        "key_columns": settings and tojson(settings.key),
        "load_mode": settings and settings.load,
        "watermark": result.watermark,
        "schema_changes": result.schema_changes | join("\n") or none,
        "message": result.notes | join(" ") or none,
    } %}
    {% for name in ["key_columns", "schema_changes", "message"] if limit and texts[name] %}
        {% do texts.update({name: texts[name][: limit // 4]}) %}
    {% endfor %}
    {% if result.state %}
        {# The JSON is ASCII, so a character is a byte. #}
        {% set state = tojson(result.state) %}
        {% set parts = state | batch(limit) | map("join") if limit else [state] %}
        {% do texts.update(zip(elt_dbt.state_columns(), parts)) %}
    {% endif %}
    {{ return(texts) }}
{% endmacro %}

{% macro batch() %} {{ return(var("_elt_batch", none) or invocation_id) }} {% endmacro %}

{% macro run_as_of() %}
    {% set stated = var("elt_as_of", none) %}
    {{ return(elt_dbt.parse_time(run_started_at if stated is none else stated)) }}
{% endmacro %}

{# What the runner is told. It branches on `status` and `reason`, and never on the message. #}
{% macro outcome_of(result) %}
    {% set outcome = {"status": result.status, "reason": result.reason, "counts": result.counts} %}
    {{
        return(
            dict(
                outcome,
                message=result.notes | join(" ") or none,
                chain=result.state.get("chain"),
            )
        )
    }}
{% endmacro %}

{# The result for one of refusal_messages. Further arguments fill the message's placeholders. #}
{% macro refusal(request, reason) %}
    {% set message = elt_dbt.refusal_messages()[reason].format(
        *varargs,
        table=request.target.identifier,
        noun=request.materialization.noun,
        as_of=request.as_of
    ) %}
    {{ return(elt_dbt.new_result(status="refused", reason=reason, notes=[message])) }}
{% endmacro %}

{#
    Rolls the load back, commits the refusal to the audit, and raises it. For a command of the
    runner, the refusal goes into its report instead of the audit.
#}
{% macro refuse(request, reason) %}
    {% set result = elt_dbt.refusal(request, reason, *varargs) %}
    {% set outcome = elt_dbt.outcome_of(result) %}
    {% if request.report is not none %} {% do request.report.update(outcome) %}
    {% else %}
        {% do elt_dbt.discard_load() %}
        {% do elt_dbt.run_sql(elt_dbt.audit_insert_sql(request, result)) %}
        {% do elt_dbt.commit_load() %}
        {% do elt_dbt.publish_outcome(request, outcome) %}
    {% endif %}
    {% set start = "Load refused; the " ~ request.materialization.noun ~ " is unchanged. " %}
    {% do exceptions.raise_database_error(start ~ outcome.message) %}
{% endmacro %}

{% macro announce(request, result) %}
    {% set outcome, counts = elt_dbt.outcome_of(result), result.counts %}
    {% set summary = (
        "{new:,} new, {changed:,} changed, {deleted:,} deleted, {identical:,} identical"
    ) %}
    {% do store_raw_result(
        "main",
        message=summary.format(**counts) if counts else "skipped",
        code=result.status,
        rows_affected=counts.new + counts.changed + counts.deleted if counts else 0,
    ) %}
    {% do elt_dbt.publish_outcome(request, outcome) %}
    {% if outcome.message %}
        {% do log(request.audited.identifier ~ ": " ~ outcome.message, info=true) %}
    {% endif %}
{% endmacro %}

{% macro publish_outcome(request, outcome) %}
    {% set tell = elt_dbt.publish if request.outcome is none else request.outcome.update %}
    {% do tell(dict(outcome, as_of=request.as_of.isoformat())) %}
{% endmacro %}
