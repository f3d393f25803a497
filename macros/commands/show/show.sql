{#
    `elt-dbt show`. Given the history's columns and key, `ask` returns the question: a `view`,
    `filters` (see filter_sql), either `as_of` or `start` and `end`, the names of the wanted
    `columns`, and a `limit`. `take` is called with the cursor of each query, after the result's
    `columns` have been put in the report.
#}
{% macro show_history(report, ask, take) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_reading() %}
    {% set stored, plan, loads = elt_dbt.read_history(request, 1) %}
    {% set names = plan.key | map(attribute="name") | list %}
    {% set question = ask(plan.columns, fromjson(loads[0].key_columns) if loads else names) %}
    {# Each view returns its entries for the report, and the SELECTs of its rows. #}
    {% set views = {
        "story": elt_dbt.show_story,
        "rows": elt_dbt.show_rows,
        "changes": elt_dbt.show_changes,
    } %}
    {% set found, selects = views[question.view](request, stored, plan, question) %}
    {% do report.update(found, complete_from=stored.complete_from) %}
    {# A short result is read without a server-side cursor, which would prevent a parallel query. #}
    {% set is_short = question.limit and question.limit <= 10000 %}
    {% set read = elt_dbt.read_at_once if is_short else elt_dbt.read_in_batches %}
    {% for select in selects %} {% do read(select, take) %} {% endfor %}
{% endmacro %}

{% macro valid_at_sql(time) %}
    {% if not time or time | string >= "2999-12-31" %}
        {{ return("valid_to = " ~ elt_dbt.open_end()) }}
    {% endif %}
    {{ return("valid_from <= {0} and {0} < valid_to".format(elt_dbt.time_literal(time))) }}
{% endmacro %}

{% macro columns_and_total(plan, rows) %}
    {% set found = elt_dbt.count_where("(" ~ rows ~ ") as shown", {"total": "1 = 1"}) %}
    {{ return(dict(found, columns=plan.columns)) }}
{% endmacro %}

{% macro show_rows(request, stored, plan, question) %}
    {% set plan = elt_dbt.with_columns(plan, question.columns) %}
    {% set filter = elt_dbt.filter_sql(question.filters) %}
    {% set condition = elt_dbt.valid_at_sql(question.as_of) ~ " and " ~ filter %}
    {% set rows = elt_dbt.versions_where_sql(stored, plan, condition) %}
    {% set found, order = elt_dbt.columns_and_total(plan, rows), elt_dbt.row_order(plan) %}
    {% if not found.total %}
        {% set first = dict(elt_dbt.own_column("began", "timestamp"), quoted="min(valid_from)") %}
        {% set select = "select {} as began from {}".format(
            elt_dbt.text_sql(first), request.target
        ) %}
        {{ return((dict(found, began=elt_dbt.fetch_rows(select)[0].began), [])) }}
    {% endif %}
    {% set select %}
        select {{ elt_dbt.as_text_sql(plan.columns) }}
        from ({{ elt_dbt.first_rows_sql(rows, order, question.limit) }}) as shown
        order by {{ order }}
    {% endset %}
    {{ return((found, [select])) }}
{% endmacro %}
