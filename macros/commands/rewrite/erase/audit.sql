{# What an erasure changes in elt_loads, whose messages and watermarks may quote values. #}
{% macro erased_message() %}
    {{ return("An erasure has removed this message, which may have quoted values.") }}
{% endmacro %}

{% macro is_audit_of_sql(relations) %}
    {% set names = [] %}
    {% for relation in relations %}
        {% do names.append(elt_dbt.text_literal(elt_dbt.audit_name(relation))) %}
    {% endfor %}
    {{ return("relation in (" ~ names | join(", ") ~ ")") }}
{% endmacro %}

{#
    A condition for the audit rows, of the history and of the models downstream, whose message may
    quote data. remove_reasons_writes handles the rows of corrections.
#}
{% macro may_quote_sql(request, order) %}
    {{ elt_dbt.is_audit_of_sql([request.target] + order.downstream) }}
    and status in ('loaded', 'adopted', 'refused', 'failed')
    and message <> {{ elt_dbt.text_literal(elt_dbt.erased_message()) }}
{% endmacro %}

{# The corrections that have a reason, which may name the person or a value. #}
{% macro corrections_with_reason(request) %}
    {% set select = "select batch, message, {} from {} as loads where {} and status = 'corrected'".format(
        elt_dbt.state_columns() | join(", "),
        request.audit,
        elt_dbt.is_audit_of_sql([request.target]),
    ) %}
    {% set found = [] %}
    {% for row in elt_dbt.fetch_rows(select) if (elt_dbt.audited_state(row).rewrite or {}).reason %}
        {% do found.append(row) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{#
    The writes that remove those reasons from the audit's message and state, and keep everything
    else.
#}
{% macro remove_reasons_writes(request) %}
    {% set writes = [] %}
    {% for row in elt_dbt.corrections_with_reason(request) %}
        {% set state, values = elt_dbt.audited_state(row), [] %}
        {% set rest = (row.message or "").partition(elt_dbt.signed(state.rewrite))[2] %}
        {% do state.rewrite.update(reason=none) %}
        {% set result = elt_dbt.new_result(
            state=state, notes=[elt_dbt.signed(state.rewrite) ~ rest]
        ) %}
        {% set texts = elt_dbt.audit_texts(request, result) %}
        {% for name in ["message"] + elt_dbt.state_columns() %}
            {% do values.append(
                name
                ~ " = "
                ~ (elt_dbt.text_literal(texts[name]) if name in texts else "null")
            ) %}
        {% endfor %}
        {% set update = (
            "update {} set {} where {} and status = 'corrected' and batch = {}".format(
                elt_dbt.audit_relation(),
                values | join(", "),
                elt_dbt.is_audit_of_sql([request.target]),
                elt_dbt.text_literal(row.batch),
            )
        ) %}
        {% do writes.append({"sql": update}) %}
    {% endfor %}
    {{ return(writes) }}
{% endmacro %}

{#
    The writes to the audit, which come after all others. `order.begun` lists the batches that have
    recorded this erasure as unfinished.
#}
{% macro audit_erasing_writes(request, stored, erasing, sites) %}
    {% set audit, ours = elt_dbt.audit_relation(), elt_dbt.is_audit_of_sql([request.target]) %}
    {% set message = elt_dbt.text_literal(elt_dbt.erased_message()) %}
    {% set may_quote = elt_dbt.may_quote_sql(request, erasing.order) %}
    {% set statements = ["update {} set message = {} where {}".format(audit, message, may_quote)] %}
    {% for condition in elt_dbt.erased_watermarks(request, stored, erasing, sites) %}
        {% do statements.append(
            "update {} set watermark = null where {} and {}".format(audit, ours, condition)
        ) %}
    {% endfor %}
    {% for batch in erasing.order.begun %}
        {% do statements.append(
            "delete from {} where {} and status = 'erasing' and batch = {}".format(
                audit, ours, elt_dbt.text_literal(batch)
            )
        ) %}
    {% endfor %}
    {% set writes = elt_dbt.note_blanked(
        request, stored, erasing
    ) + elt_dbt.remove_reasons_writes(request) %}
    {% for statement in statements %} {% do writes.append({"sql": statement}) %} {% endfor %}
    {{ return(writes) }}
{% endmacro %}

{#
    Conditions for the watermarks to clear: those that equal an erased row's value, and all of them
    if the history ends up empty.
#}
{% macro erased_watermarks(request, stored, erasing, sites) %}
    {% set values, conditions, text = [], [], elt_dbt.standard_type("text") %}
    {% for column in erasing.plan.columns if "watermark" in column.roles and not erasing.order.columns %}
        {% for site in sites %}
            {% set held = elt_dbt.holders_in(site, erasing.names).get(column.name) %}
            {% set select = held and elt_dbt.selected_in_sql(
                erasing, site, elt_dbt.cast_exactly(held.quoted, held.type, text)
            ) %}
            {% if select %} {% do values.append(select) %} {% endif %}
        {% endfor %}
    {% endfor %}
    {% if not values %} {{ return([]) }} {% endif %}
    {% set removed = elt_dbt.work_table(request, values | join(" union all ")) %}
    {% set is_empty = "not exists (select 1 from {})".format(request.target) %}
    {{
        return(
            ["watermark in (select _elt_value from {})".format(removed)]
            + ([is_empty] if stored.tables.target else [])
        )
    }}
{% endmacro %}

{#
    Records which columns were set to NULL. If the source sends a change again with its value, that
    row must replace the erased row in the log and not clash with it.
#}
{% macro note_blanked(request, stored, erasing) %}
    {% if not (stored.last and erasing.order.columns and erasing.plan.changed_at) %}
        {{ return([]) }}
    {% endif %}
    {% set state, values = elt_dbt.audited_state(stored.last), [] %}
    {% for name, record in state.columns.items() if name in erasing.order.columns %}
        {% do record.update(blanked=stored.number) %}
    {% endfor %}
    {% set texts = elt_dbt.audit_texts(request, elt_dbt.new_result(state=state)) %}
    {% for name in elt_dbt.state_columns() if name in texts %}
        {% do values.append(name ~ " = " ~ elt_dbt.text_literal(texts[name])) %}
    {% endfor %}
    {% set update = "update {} set {} where {} and load_number = {}".format(
        elt_dbt.audit_relation(),
        values | join(", "),
        elt_dbt.is_audit_of_sql([request.target]),
        stored.last.load_number | int,
    ) %}
    {{ return([{"sql": update}]) }}
{% endmacro %}

{#
    Commits an audit row that shows the erasure as unfinished. The erasure's last transaction
    deletes it.
#}
{% macro begin_erasure(report, digest, signature) %}
    {% do elt_dbt.require_audit() %}
    {% do elt_dbt.begin_load() %}
    {% set request = dict(
        elt_dbt.history_request(report), audit=elt_dbt.audit_relation(), settings=none
    ) %}
    {% set result = elt_dbt.new_result(
        status="erasing", notes=[elt_dbt.signed(signature)], state={"erasing": digest}
    ) %}
    {% do elt_dbt.run_sql(elt_dbt.audit_insert_sql(request, result)) %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}

{# Whether a rewrite since the last load has left no version. #}
{% macro was_emptied(request, stored) %}
    {% set since = elt_dbt.rewrites_since(request, stored.number - 1) %}
    {{ return(since and not since[-1].changed_until) }}
{% endmacro %}
