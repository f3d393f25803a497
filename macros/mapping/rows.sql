{#
    The work tables number their columns, since the target table may use any name, even a reserved
    one.
#}
{% macro plan_mapped_columns(request, stored, source_columns) %}
    {% set names, columns = stored.tables.target | map(attribute="name") | list, [] %}
    {% set pairs = elt_dbt.pair_names(source_columns | map(attribute="name") | list, names) %}
    {% for source in source_columns %}
        {% if source.name not in pairs %}
            {% set nearest = elt_dbt.nearest_name(source.name, names) %}
            {% do elt_dbt.refuse(request, "unknown_target_column", source.name, nearest) %}
        {% endif %}
        {% set kept = stored.tables.target[names.index(pairs[source.name])] %}
        {% set stem = modules.re.sub("[^a-z0-9]", "_", kept.name | lower)[:40] %}
        {% set column = {
            "name": kept.name,
            "quoted": "_elt_" ~ loop.index ~ "_" ~ stem,
            "type": kept.type,
            "forms": elt_dbt.exact_forms(kept.type, kept.type),
            "source": source,
            "stored": kept,
            "last": none,
            "since": stored.number,
            "roles": [],
        } %}
        {% do columns.append(column) %}
    {% endfor %}
    {{ return(elt_dbt.plan_roles(request, stored, source_columns, columns)) }}
{% endmacro %}

{#
    Returns a work table with the model's deduplicated rows in the target table's types, and notes.
#}
{% macro mapped_rows(request, plan) %}
    {% set select = elt_dbt.nestable(request.select) %}
    {% set raw %}
        select {% for column in plan.columns %} {{ elt_dbt.read_as(column.source, column.source.type) }} as {{ column.quoted }}, {% endfor %} 0 as _elt_deleted
        from ({{ "\n" ~ select ~ "\n" }}) as source_rows
    {% endset %}
    {% set received = elt_dbt.work_table(request, raw) %}
    {% for column in plan.columns %}
        {% do elt_dbt.check_fit(request, received, column) %}
    {% endfor %}
    {% set typed %}
        select
            {% for column in plan.columns -%}
                {{ elt_dbt.converted_sql("received." ~ column.quoted, column.source.type, column.type, elt_dbt.cast_exactly) }} as {{ column.quoted }},
            {% endfor -%}
            {% if plan.dedupe_by -%} received.{{ plan.dedupe_by.quoted }} as _elt_rank, {% endif -%}
            _elt_deleted
        from {{ received }} as received
    {% endset %}
    {% set work = elt_dbt.work_table(request, typed) %}
    {% if not (plan.key and elt_dbt.has_duplicates(work, plan.key)) %}
        {{ return((work, [])) }}
    {% endif %}
    {{ return(elt_dbt.resolve_mapped_duplicates(request, plan, work)) }}
{% endmacro %}

{# Resolves duplicate keys only among the rows that will be written. The other rows may conflict. #}
{% macro resolve_mapped_duplicates(request, plan, work) %}
    {% set action, match = request.settings.action, elt_dbt.match_in_target(request.target, plan) %}
    {% set is_written = {
        "insert": "not " ~ match.found,
        "update": match.found,
        "upsert": "1 = 1",
    }[action] %}
    {% set rows = work ~ " as _elt_input" ~ (match.join if action != "upsert") %}
    {% set written = elt_dbt.work_table(
        request, "select _elt_input.* from {} where {}".format(rows, is_written)
    ) %}
    {% if not elt_dbt.has_duplicates(written, plan.key) %} {{ return((work, [])) }} {% endif %}
    {% set resolved, notes = elt_dbt.resolve_duplicates(request, plan, written, plan.key) %}
    {% set columns = elt_dbt.column_list(plan.columns) ~ (", _elt_rank" if plan.dedupe_by) ~ ", _elt_deleted" %}
    {% set select %}
        select {{ columns }} from {{ resolved }}
        union all
        select {{ columns }} from {{ rows }} where not ({{ is_written }})
    {% endset %}
    {{ return((elt_dbt.work_table(request, select), notes)) }}
{% endmacro %}
