{# dbt creates the `indexes` of the config. Only what a history cannot keep is checked here. #}
{% macro postgres__table_design(spec) %}
    {% set names = spec.own_columns | map(attribute="name") | map("lower") %}
    {% set own = names | reject("in", ["is_latest", "is_deleted"]) | list %}
    {% for index in config.get("indexes") or [] if index.unique and not spec.overwrites %}
        {% if not modules.re.findall("\\w+", index.columns | lower) | select("in", own) | list %}
            {% set subject = "A unique index on " ~ index.columns | join(", ") %}
            {% do spec.problems.append(
                subject ~ " would reject a row's second version. Add valid_from to it"
            ) %}
        {% endif %}
    {% endfor %}
    {{ return({"indexes": elt_dbt.wanted_indexes(spec)}) }}
{% endmacro %}

{% macro postgres__index_table(relation, indexes) %}
    {% for name, columns in indexes.items() %}
        {% set create = "create index if not exists {} on {} ({})" %}
        {% do elt_dbt.run_sql(create.format(name, relation, elt_dbt.column_list(columns))) %}
    {% endfor %}
{% endmacro %}
