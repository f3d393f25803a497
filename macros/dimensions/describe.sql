{% macro is_dimension(node) %}
    {{ return(node and elt_dbt.materializations().get(node.config.materialized) == "dimension") }}
{% endmacro %}

{# What `lookup` and the tests need to know of a built dimension: its node's settings and columns. #}
{% macro describe_dimension(relation, node) %}
    {% if not elt_dbt.is_dimension(node) %}
        {% do exceptions.raise_compiler_error(
            relation
            ~ " is not a dimension. Give the ref() of a dimension_t1 or dimension_t2 model."
        ) %}
    {% endif %}
    {% set reserved, meta = elt_dbt.dimension_reserved_names(node), node.config.meta %}
    {% set columns, found = elt_dbt.comparable_columns(relation), {"key": [], "type1": []} %}
    {% for role, names in zip(
        found, [node.config.unique_key, meta.get("elt_type1_columns") or []]
    ) %}
        {% for name in ([names] if names is string else names) %}
            {% set latest_name = elt_dbt.later_names(name, meta.get("elt_renamed") or {})[-1] %}
            {% set kept_name = elt_dbt.stored_name(latest_name, reserved) %}
            {% do found[role].append(elt_dbt.required_column(relation, columns, kept_name)) %}
        {% endfor %}
    {% endfor %}
    {% set surrogate = elt_dbt.required_column(relation, columns, elt_dbt.surrogate_name(node)) %}
    {% set erased = elt_dbt.erased_column(columns.values()) %}
    {% set is_member = elt_dbt.is_member_sql(surrogate, erased) %}
    {{
        return(
            dict(
                found,
                columns=columns,
                reserved=reserved,
                is_versioned=node.config.materialized == "dimension_t2",
                surrogate=surrogate,
                erased=erased,
                is_member=is_member,
                identity=elt_dbt.grouping_of(found.key) | join(", "),
                members="(select * from {} where {})".format(relation, is_member),
            )
        )
    }}
{% endmacro %}

{% macro tested_dimension(relation) %}
    {% if not elt_dbt.can_describe_inputs() %}
        {{ return({"surrogate": {"forms": []}, "key": [], "type1": [], "columns": {}}) }}
    {% endif %}
    {% set node = graph.nodes.get(model.attached_node or model.unique_id) %}
    {{ return(elt_dbt.describe_dimension(relation, node)) }}
{% endmacro %}

{#
    Describes the table with which a test compares: its `columns`, or the whole dimension if it is
    one.
#}
{% macro describe_other(built, relation, as_dimension=false) %}
    {% if not built.columns %} {{ return({"columns": {}}) }} {% endif %}
    {% set node = as_dimension and (
        graph.nodes.get(model.attached_node)
        if relation is string
        else elt_dbt.node_of(relation)
    ) %}
    {% if elt_dbt.is_dimension(node) %}
        {{ return(elt_dbt.describe_dimension(relation, node)) }}
    {% endif %}
    {{ return({"columns": elt_dbt.comparable_columns(relation)}) }}
{% endmacro %}

{# The dimension's natural key, and those of its attributes that the other table has too. #}
{% macro shared_columns(built, other) %}
    {% set columns = [] %}
    {% for name, column in built.columns.items() if name | lower not in built.reserved and column != built.erased %}
        {% if column in built.key or elt_dbt.find_name(name, other.columns | list) %}
            {% do columns.append(column) %}
        {% endif %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# A described relation's rows under the names and types of `columns`. #}
{% macro shared_rows_sql(relation, described, columns, own=[]) %}
    {% if not columns %} {{ return("") }} {% endif %}
    {% set values = [] %}
    {% for column in columns %}
        {% set theirs = elt_dbt.required_column(relation, described.columns, column.name) %}
        {% do values.append(elt_dbt.read_as(theirs, column.type) ~ " as " ~ column.quoted) %}
    {% endfor %}
    select {{ (values + own) | join(", ") }}
    from {{ relation }}
{% endmacro %}

{#
    Like shared_rows_sql, but from a dimension it selects only the latest versions that are not
    deleted.
#}
{% macro present_rows_sql(relation, described, columns) %}
    {{ elt_dbt.shared_rows_sql(relation, described, columns) }}
    {% if columns and described.surrogate %}
        where
            {{ described.is_member }}
            {% if described.is_versioned %} and is_latest = {{ elt_dbt.flag_sql(1) }} {% endif %}
            {% if "is_deleted" in described.columns | map("lower") %}
                and is_deleted = {{ elt_dbt.flag_sql(0) }}
            {% endif %}
    {% endif %}
{% endmacro %}
