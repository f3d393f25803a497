{% macro synapse__table_design(spec) %}
    {% set indexes = elt_dbt.wanted_indexes(spec) %}
    {% for index in config.get("indexes") or [] %}
        {% if index.unique %}
            {% do spec.problems.append("Synapse has no unique indexes") %}
        {% endif %}
        {% set columns = elt_dbt.design_columns(spec, "indexes", index.columns) %}
        {% do indexes.update({elt_dbt.index_name(spec, columns): columns}) %}
    {% endfor %}
    {% for columns in indexes.values() %}
        {% do elt_dbt.forbid_columns(spec, "An index", columns | selectattr("type.is_max")) %}
    {% endfor %}
    {% set distribution, storage = elt_dbt.synapse_distribution(spec), elt_dbt.synapse_storage(
        spec
    ) %}
    {% set options = "with (distribution = {}, {})".format(distribution, storage) %}
    {% set companions = {"options": elt_dbt.synapse_heap()} %}
    {{ return({"options": options, "indexes": indexes, "companions": companions}) }}
{% endmacro %}

{# The table is distributed on the key by default, which keeps a row's versions together. #}
{% macro synapse_distribution(spec) %}
    {% set dist, key = config.get("dist"), elt_dbt.spreading_key(spec) %}
    {% if not dist %}
        {{ return("hash(" ~ key.quoted ~ ")" if key and not key.type.is_max else "round_robin") }}
    {% endif %}
    {% set match = modules.re.fullmatch(
        "(?i)round_robin|replicate|hash *[(](.+)[)]", dist | trim
    ) %}
    {% if not match %}
        {% do spec.problems.append("dist must be ROUND_ROBIN, REPLICATE or HASH(column)") %}
        {{ return("") }}
    {% elif not match[1] %} {{ return(match[0] | lower) }}
    {% endif %}
    {% set columns = elt_dbt.design_columns(spec, "dist", match[1].split(",")) %}
    {% do elt_dbt.forbid_columns(spec, "dist", columns | selectattr("type.is_max")) %}
    {% for column in columns if column.name in spec.updated %}
        {% set problem = "dist cannot use {}, because a distribution column cannot be updated" %}
        {% do spec.problems.append(problem.format(column.name)) %}
    {% endfor %}
    {% if columns | length > 8 %}
        {% do spec.problems.append("HASH takes at most 8 columns") %}
    {% endif %}
    {{ return("hash(" ~ elt_dbt.column_list(columns) ~ ")") }}
{% endmacro %}

{# The table is a columnstore by default, unless it has a column that a columnstore cannot hold. #}
{% macro synapse_storage(spec) %}
    {% set too_long = spec.columns | selectattr("type.is_max") | list %}
    {% set index = (
        config.get("index") or ("heap" if too_long else "clustered columnstore index")
    ) | trim %}
    {% set match = modules.re.fullmatch(
        "(?i)heap|(clustered +columnstore +index)(?: +order *[(](.+)[)])?|clustered +index *[(](.+)[)]",
        index,
    ) %}
    {% if not match %}
        {% do spec.problems.append(
            "index must be HEAP, CLUSTERED COLUMNSTORE INDEX or CLUSTERED INDEX (columns)"
        ) %}
        {{ return("") }}
    {% elif match[3] %}
        {{ return("clustered index (" ~ elt_dbt.synapse_index_keys(spec, match[3]) ~ ")") }}
    {% elif not match[1] %} {{ return("heap") }}
    {% endif %}
    {% do elt_dbt.forbid_columns(spec, "A columnstore", too_long) %}
    {% set order = elt_dbt.design_columns(spec, "index", match[2].split(",")) if match[2] else [] %}
    {% do elt_dbt.forbid_columns(
        spec, "A columnstore's ORDER", order | selectattr("type.family", "eq", "text")
    ) %}
    {{ return("clustered columnstore index" ~ (" order (" ~ elt_dbt.column_list(order) ~ ")" if order)) }}
{% endmacro %}

{% macro synapse_index_keys(spec, written) %}
    {% set keys = [] %}
    {% for name, direction in modules.re.findall("(?i)([^,]+?)( +asc| +desc|) *(?:,|$)", written) %}
        {% set columns = elt_dbt.design_columns(spec, "index", name) %}
        {% do elt_dbt.forbid_columns(spec, "An index", columns | selectattr("type.is_max")) %}
        {% do keys.append(elt_dbt.column_list(columns) ~ direction) %}
    {% endfor %}
    {{ return(keys | join(", ")) }}
{% endmacro %}

{% macro synapse__index_table(relation, indexes) %}
    {% set select = (
        "select name from sys.indexes where object_id = "
        ~ elt_dbt.synapse_object_id(relation)
    ) %}
    {% set present = elt_dbt.fetch_rows(select) | map(attribute="name") | list %}
    {% for name, columns in indexes.items() if name not in present %}
        {% set create = "create index {} on {} ({})" %}
        {% do elt_dbt.run_sql(create.format(name, relation, elt_dbt.column_list(columns))) %}
    {% endfor %}
{% endmacro %}
