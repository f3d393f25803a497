{#
    Refuses a correction of the key, of an ignored column, or of a column that orders a change feed.
#}
{% macro check_correctable(request, plan, columns) %}
    {% for column in columns %}
        {% if "key" in column.roles %}
            {% do elt_dbt.refuse(request, "sets_key", column.name) %}
            {% elif "ignore" in column.roles %}
            {% do elt_dbt.refuse(request, "sets_ignored", column.name) %}
        {% elif plan.changed_at and column.roles | select(
            "in", ["changed_at", "dedupe_by"]
        ) | list %}
            {% do elt_dbt.refuse(request, "sets_order", column.name) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# A work table of one row, with each value in its column's type. #}
{% macro fitted_values(request, values) %}
    {% set selected = [] %}
    {% for value in values %}
        {% set column = value.column %}
        {% do selected.append(
            elt_dbt.fitted_sql(request, column, value.text) ~ " as " ~ column.quoted
        ) %}
    {% endfor %}
    {{ return(elt_dbt.work_table(request, "select " ~ selected | join(", "))) }}
{% endmacro %}

{#
    The SQL for a value in its column's type. The runner has already checked numbers and times. Any
    other value must read back from that type unchanged, as in a mapped write.
#}
{% macro fitted_sql(request, column, text) %}
    {% set type, plain = column.type, elt_dbt.standard_type("text") %}
    {% if text is none %} {{ return(type.null or "cast(null as " ~ type.name ~ ")") }}
    {% elif type.textless %}
        {% do elt_dbt.refuse(request, "sets_textless", column.name, column.declared) %}
    {% endif %}
    {% set literal = (
        elt_dbt.flag_sql(text) if type.family == "boolean" else elt_dbt.text_literal(text)
    ) %}
    {% set is_spelled = type.family in ["text", "nested", "other"] %}
    {% set given = "cast({} as {})".format(literal, (plain if is_spelled else type).name) %}
    {% if is_spelled or column.declared != type.name %}
        {% set source = dict(column, type=plain if is_spelled else type) %}
        {% do elt_dbt.check_reads_back(request, dict(column, source=source), given) %}
    {% endif %}
    {{ return(elt_dbt.cast_exactly(given, plain, type) if is_spelled else given) }}
{% endmacro %}

{% macro check_reads_back(request, column, given) %}
    {% set rows = elt_dbt.work_table(request, "select {} as {}".format(given, column.quoted)) %}
    {% set refusal = elt_dbt.refusal(request, "sets_misfit", column.name, column.declared) %}
    {#
        The refusal is reported in advance, because some casts raise an error instead of giving
        NULL.
    #}
    {% set before = dict(request.report) %}
    {% do request.report.update(elt_dbt.outcome_of(refusal)) %}
    {% if elt_dbt.count_where(rows, {"misfits": elt_dbt.misfit_sql(column)}).misfits %}
        {% do elt_dbt.refuse(request, "sets_misfit", column.name, column.declared) %}
    {% endif %}
    {% do request.report.clear() %} {% do request.report.update(before) %}
{% endmacro %}
