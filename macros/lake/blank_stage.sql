{#
    Where nothing is staged, as in CI, an empty table takes the stage's place. It has the columns
    and types that discovery listed in the source's YAML. Those types are approximate, so the table
    stays until the first load, as a sign that the history's types may still change freely.
#}
{% macro blank_stage(request) %}
    {{ return(elt_dbt.service_table(request.audited, "blank")) }}
{% endmacro %}

{# The stage's columns as discovery knows them, each with its `name` and any `data_type`. #}
{% macro discovered_columns(request) %}
    {% set id = model.depends_on.nodes | select("in", graph.sources) | first %}
    {% set listed, columns = graph.sources[id].columns, [] %}
    {% for name, column in listed.items() %}
        {# As in a real stage, a column has its new name unless the source has that too. #}
        {% set later = elt_dbt.later_names(name, request.settings.renamed)[-1] %}
        {% set is_taken = elt_dbt.find_name(later, listed | list) or later in columns | map(
            attribute="name"
        ) %}
        {% do columns.append(
            {"name": name if is_taken else later, "data_type": column.data_type}
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro create_blank_stage(request, discovered) %}
    {% set values, settings, table = [], request.settings, elt_dbt.blank_stage(request) %}
    {% set times = [settings.changed_at, settings.watermark] | select | map("lower") | list %}
    {% for column in discovered %}
        {% set guess = "timestamp" if column.name | lower in times else "text" %}
        {% do values.append(
            "cast(null as {}) as {}".format(
                elt_dbt.blank_type(column.name, column.data_type or guess),
                elt_dbt.quote_name(elt_dbt.staged_name(column.name)),
            )
        ) %}
    {% endfor %}
    {% set select = "select * from (select {}) as blank where 1 = 0".format(values | join(", ")) %}
    {% do elt_dbt.drop_table_if_there(table) %}
    {% do elt_dbt.create_table_from(table, select) %}
    {{ return(table) }}
{% endmacro %}

{# The warehouse's type for one of the lake's, or text where a stage could not have that. #}
{% macro blank_type(name, type) %}
    {% set sizes = modules.re.findall("[0-9]+", type) | map("int") | list + [0, 0] %}
    {% set column = {
        "name": name,
        "type": type.partition("(")[0],
        "precision": sizes[0],
        "scale": sizes[1],
        "longest": 0,
    } %}
    {% set landing = {"columns": [column], "lake": {"format": "parquet"}} %}
    {% set found = elt_dbt.dialect("stage_type")(column, landing) %}
    {{ return(found.declared or elt_dbt.warehouse_facts().text) }}
{% endmacro %}

{#
    Drops the tables that an earlier --empty build has left, which dbt would read instead of the
    deferred ones.
#}
{% macro without_blank_tables(request, stored) %}
    {% for role, relation in stored.relations.items() if stored.tables[role] %}
        {% do adapter.drop_relation(relation) %}
    {% endfor %}
    {% do adapter.drop_relation(elt_dbt.blank_stage(request)) %}
    {{ return(dict(stored, tables=dict.fromkeys(stored.tables, []), is_blank=false)) }}
{% endmacro %}

{% macro is_unused(stored) %}
    {{
        return(
            stored.tables.target and not (stored.versions or stored.last or stored.last_logged)
        )
    }}
{% endmacro %}

{# The stored state, marked if the tables were made from a blank stage and have had no load. #}
{% macro with_blank_mark(request, stored) %}
    {% set may_be = request.settings.staged and elt_dbt.is_unused(stored) %}
    {% if may_be and load_cached_relation(elt_dbt.blank_stage(request)) %}
        {{ return(dict(stored, is_blank=true)) }}
    {% endif %}
    {{ return(stored) }}
{% endmacro %}
