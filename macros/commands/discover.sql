{# Operations that the runner calls. Each answers through `publish`. #}
{# Columns and declared keys: a few queries for each of `schemas`, however many tables it has. #}
{% macro read_catalog(schemas) %}
    {% set answers = [] %}
    {% for wanted in schemas %}
        {% set database = elt_dbt.catalog_name(wanted.database or target.database) %}
        {% set known = elt_dbt.schema_names(database) %}
        {% set name = elt_dbt.find_name(wanted.schema, known) %}
        {% do answers.append(
            {
                "database": database,
                "name": name,
                "known": known,
                "columns": elt_dbt.catalog_columns(database, name) if name else [],
                "keys": elt_dbt.catalog_keys(database, name) if name else [],
                "enforces_keys": elt_dbt.warehouse_facts().enforces_keys,
            }
        ) %}
    {% endfor %}
    {% do elt_dbt.publish(answers) %}
{% endmacro %}

{#
    Publishes the target's database and schema, dbt's name for each of `custom_schemas`, and the
    tables that have been loaded.
#}
{% macro read_target(custom_schemas) %}
    {% do elt_dbt.warehouse_facts() %}  {# fails early on an unsupported warehouse #}
    {% set audit, schemas = elt_dbt.audit_relation(), [] %}
    {% for custom in custom_schemas %}
        {% set node = {
            "resource_type": "model",
            "name": "",
            "package_name": project_name,
            "config": {"schema": custom},
        } %}
        {% do schemas.append(generate_schema_name(custom, node) | trim) %}
    {% endfor %}
    {% set exists = adapter.get_relation(audit.database, audit.schema, audit.identifier) %}
    {% set select = "select distinct relation, load_mode from {} where load_number is not null" %}
    {% set loads = elt_dbt.fetch_rows(select.format(audit)) if exists else [] %}
    {% set place = {"database": target.database, "schema": target.schema} %}
    {% do elt_dbt.publish(dict(place, schemas=schemas, loads=loads)) %}
{% endmacro %}

{#
    For each candidate key, counts the table's rows, the distinct keys and the keys that contain a
    NULL.
#}
{% macro probe_keys(probes) %}
    {% set selects, count = [], elt_dbt.warehouse_facts().count %}
    {% for probe in probes %}
        {% set keys = elt_dbt.quote_names(probe.table) | join(".") %}
        {% set columns = elt_dbt.quote_names(probe.columns) %}
        {% if elt_dbt.warehouse_facts().plans_by_keys %}
            {#
                The planner trusts a declared key and could skip the grouping, so a copy is grouped.
            #}
            {% set keys = elt_dbt.create_work_table(
                "_elt_keys_" ~ loop.index,
                "select " ~ columns | join(", ") ~ " from " ~ keys,
            ) %}
        {% endif %}
        {% set select %}
            select
                {{ loop.index }} as place,
                cast(coalesce(sum(_elt_rows), 0) as bigint) as total,
                {{ count }}(*) as distinct_keys,
                {{ count }}(case when {{ columns | join(" is null or ") }} is null then 1 end) as null_keys
            from (
                select {{ columns | join(", ") }}, {{ count }}(*) as _elt_rows
                from {{ keys }}
                group by {{ columns | join(", ") }}
            ) as grouped
        {% endset %}
        {% do selects.append(select) %}
    {% endfor %}
    {% do elt_dbt.publish(elt_dbt.fetch_rows(selects | join("union all") ~ "order by place")) %}
{% endmacro %}

{% macro column_names(relation) %}
    {{ return(elt_dbt.table_columns([relation])[0] | map(attribute="name") | list) }}
{% endmacro %}
