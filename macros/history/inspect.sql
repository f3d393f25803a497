{% macro inspect_history(request) %}
    {% set stored = elt_dbt.inspect_history_tables(request) %}
    {% set extent = elt_dbt.extent_sql(request, stored.tables.target) %}
    {% if stored.tables.log %}
        {% set both = "select * from ({}) as history left join ({}) as logged on 1 = 1" %}
        {% set extent = both.format(extent, elt_dbt.log_extent_sql(stored.relations.log)) %}
    {% endif %}
    {% set stored, row = elt_dbt.inspect_rows(request, stored, extent, elt_dbt.sound_validity()) %}
    {% set stored = dict(
        stored, log_marks=elt_dbt.log_marks_in(row) if stored.tables.log else none
    ) %}
    {% set stored = elt_dbt.with_blank_mark(
        request, dict(stored, pruned_until=row.get("pruned_until"))
    ) %}
    {#
        A feed's log refers to loads by number, so numbers must not start again after the audit is
        lost.
    #}
    {{ return(dict(stored, number=[stored.number, stored.last_logged + 1] | max)) }}
{% endmacro %}

{% macro inspect_history_tables(request) %}
    {% do elt_dbt.check_names(request) %}
    {% if request.settings.load == "events" %}
        {{ return(elt_dbt.inspect_tables(request, ["diff", "log"])) }}
    {% endif %}
    {{ return(elt_dbt.with_idle_log(elt_dbt.inspect_tables(request, ["diff"]))) }}
{% endmacro %}

{# For the runner, when a history exists but the audit has no load of it. #}
{% macro report_last_change(report) %}
    {% set request = elt_dbt.history_request(report) %}
    {% set extent = elt_dbt.extent_sql(request, elt_dbt.table_columns([request.target])[0]) %}
    {% set found = elt_dbt.fetch_rows(extent)[0] %}
    {% do report.update(last_change=found.get("last_change")) %}
    {% set stored = elt_dbt.with_idle_log(
        elt_dbt.new_stored(
            relations={"target": request.target},
            versions=found.versions,
            last_change=report.last_change,
        )
    ) %}
    {% if not stored.tables.log %} {{ return(none) }} {% endif %}
    {% set row = elt_dbt.fetch_rows(elt_dbt.log_extent_sql(stored.relations.log))[0] %}
    {% set stored = dict(
        stored, log_marks=elt_dbt.log_marks_in(row), last_logged=row.last_logged
    ) %}
    {% do report.update(frozen_until=(elt_dbt.present_spell(stored) or {}).get("after")) %}
{% endmacro %}

{% macro check_names(request) %}
    {% set name = request.target.identifier %}
    {% set is_plain = not name.lower().endswith("_hist") %}
    {% set limit = elt_dbt.warehouse_facts().max_name_bytes %}
    {% if limit and name.encode() | length + (5 if is_plain else 0) > limit %}
        {% do elt_dbt.refuse(request, "long_name", limit) %}
    {% endif %}
    {% set twins = graph.nodes.values() | selectattr("alias", "eq", name ~ "_hist") if is_plain %}
    {% for node in twins if (node.schema, node.config.materialized) == (model.schema, "ods_history") %}
        {% do elt_dbt.refuse(request, "shared_diff", node.alias) %}
    {% endfor %}
{% endmacro %}

{% macro extent_sql(request, columns) %}
    {% if elt_dbt.count_validity_columns(request, columns) == 2 %}
        {{ return(elt_dbt.versions_extent_sql(request.target)) }}
    {% endif %}
    select {{ elt_dbt.warehouse_facts().count ~ "(*)" if columns else 0 }} as versions, 0 as sound
    {% if columns %} from {{ request.target }} {% endif %}
{% endmacro %}

{#
    Counts all versions, those with valid dates and the open ones, and finds the last change. It
    scans the whole history, because nothing cheaper shows that a row was edited by hand.
#}
{% macro versions_extent_sql(versions) %}
    {% set open_end, count = elt_dbt.open_end(), elt_dbt.warehouse_facts().count %}
    select
        {{ count }} (*) as versions,
        {{ count }} (
            case when valid_from < valid_to and valid_to <= {{ open_end }} then 1 end
        ) as sound,
        {{ count }} (case when valid_to = {{ open_end }} then 1 end) as open_versions,
        max(case when valid_to = {{ open_end }} then valid_from else valid_to end) as last_change
    from {{ versions }}
{% endmacro %}
