{# Resolves the arguments of join_over_time to columns of its two sides. #}
{# Turns a name, a mapping, or a list of either into pairs of names. #}
{% macro name_pairs(argument, given) %}
    {% set pairs = [] %}
    {% for item in (
        given
        if given is sequence and given is not string and given is not mapping
        else [given]
    ) %}
        {% do pairs.extend(item.items() if item is mapping else [(item, item)]) %}
    {% endfor %}
    {% for pair in pairs if pair | reject("string") | list or "" in pair %}
        {% do exceptions.raise_compiler_error(
            "join_over_time cannot read {} as {}. Give a column's name, a mapping from names to names, or a list of these.".format(
                given, argument
            )
        ) %}
    {% endfor %}
    {{ return(pairs) }}
{% endmacro %}

{#
    Returns each side's join columns, with the SQL `forms` in which they are compared with the other
    side's.
#}
{% macro join_keys(left, right, on) %}
    {% set keys = ([], []) %}
    {% for names in elt_dbt.name_pairs("on", on) %}
        {% set pair = (
            elt_dbt.required_column(left.label, left.columns, names[0]),
            elt_dbt.required_column(right.label, right.columns, names[1]),
        ) %}
        {% set type = elt_dbt.join_column_type(pair[0], pair[1]) %}
        {% for key, column in zip(keys, pair) %}
            {#
                A stand-in type, such as text for an enum, is read by a function that exists only in
                a load.
            #}
            {% set value = elt_dbt.read_as(
                dict(column, type=dict(column.type, stands_in=false)), type
            ) %}
            {% set compared = {
                "quoted": value,
                "type": type,
                "forms": elt_dbt.exact_forms(type, type),
            } %}
            {% do key.append(dict(column, forms=elt_dbt.grouping_of([compared]))) %}
        {% endfor %}
    {% endfor %}
    {% if not keys[0] %}
        {% do exceptions.raise_compiler_error(
            "join_over_time has no column to join on. Name at least one under on."
        ) %}
    {% endif %}
    {{ return(keys) }}
{% endmacro %}

{#
    The type in which two columns are compared. Text and a number have none, since 007 may or may
    not mean 7.
#}
{% macro join_column_type(one, other) %}
    {% set kinds = {
        "integer": "decimal",
        "float": "decimal",
        "date": "timestamp",
        "instant": "timestamp",
    } %}
    {% set is_alike = kinds.get(one.type.family, one.type.family) == kinds.get(
        other.type.family, other.type.family
    ) %}
    {% set type = is_alike and elt_dbt.wider_type(one.type, other.type) %}
    {% if not type %}
        {% do exceptions.raise_compiler_error(
            "join_over_time cannot compare {}, which is {}, with {}, which is {}. Give one side as a subquery that casts its column.".format(
                one.name, one.type.name, other.name, other.type.name
            )
        ) %}
    {% endif %}
    {{ return(type) }}
{% endmacro %}

{#
    The columns that a side contributes: by default its data columns, except `omitted`. Each has an
    internal `quoted` name, its `value` in that side, and its `title` in the result.
#}
{% macro joined_columns(described, side, given, omitted=[]) %}
    {% set columns, names = [], omitted | map(attribute="name") | list %}
    {% set usual = described.data | map(attribute="name") | reject("in", names) | list %}
    {% for name, title in elt_dbt.name_pairs(
        side ~ "_columns", usual if given is none else given
    ) %}
        {% set column = elt_dbt.required_column(described.label, described.columns, name) %}
        {% do columns.append(
            dict(
                column,
                quoted="_elt_" ~ side ~ "_" ~ loop.index,
                value=column.quoted,
                title=column.name if title == name else elt_dbt.catalog_name(title),
            )
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro check_joined_names(columns) %}
    {% set titles = columns | map(attribute="title") | list %}
    {% set name = elt_dbt.repeated_name(titles + ["valid_from", "valid_to"]) %}
    {% if name %}
        {% do exceptions.raise_compiler_error(
            "join_over_time would give two columns named {0}. Choose or rename them with left_columns and right_columns, as in right_columns={{'{0}': 'other_{0}'}}.".format(
                name
            )
        ) %}
    {% elif not columns %}
        {% do exceptions.raise_compiler_error(
            "join_over_time would give no column. Name at least one under left_columns or right_columns."
        ) %}
    {% endif %}
{% endmacro %}
