{#
    The SQL condition for --key. Each filter has a `column` and the `values` that it may have. A
    value is none for NULL, a mapping whose `text` is compared with the column's text, or a string
    that is cast to the column's type. The runner has already left out strings that would match only
    because the cast cuts or rounds them.
#}
{% macro filter_sql(filters) %}
    {% set conditions = [] %}
    {% for filter in filters %}
        {% set ways = [] %}
        {% for value in filter["values"] %}
            {% do ways.append(elt_dbt.has_value_sql(filter.column, value)) %}
        {% endfor %}
        {% do conditions.append("(" ~ (ways | join(" or ") or "1 = 0") ~ ")") %}
    {% endfor %}
    {{ return(conditions | join(" and ") or "1 = 1") }}
{% endmacro %}

{% macro has_value_sql(column, value) %}
    {% set name, type = column.quoted, column.type %}
    {% if value is none %} {{ return(name ~ " is null") }}
    {% elif value is mapping %} {{ return(elt_dbt.has_text_sql(column, value.text)) }}
    {% elif type.family == "boolean" %} {{ return(name ~ " = " ~ elt_dbt.flag_sql(value)) }}
    {% elif type.family == "binary" %}
        {% set spellings = elt_dbt.hex_spellings(value) %}
        {{ return("lower({}) in ({})".format(elt_dbt.text_sql(column), spellings)) }}
    {% elif type.family in ["text", "nested", "other"] %}
        {{ return(elt_dbt.has_text_sql(column, value)) }}
    {% endif %}
    {{ return("{} = cast({} as {})".format(name, elt_dbt.text_literal(value), type.name)) }}
{% endmacro %}

{% macro has_text_sql(column, value) %}
    {% set literal = elt_dbt.text_literal(value) %}
    {% set spelled, text = elt_dbt.text_sql(column), elt_dbt.standard_type("text") %}
    {% set type = column.type if column.type.family == "text" else text %}
    {% set held = elt_dbt.cast_exactly(spelled, type, text) %}
    {% set exact = elt_dbt.values_agree(text, held, elt_dbt.cast_exactly(literal, text, text)) %}
    {# The plain comparison is redundant, but lets the warehouse use an index. #}
    {{ return("({} = {} and {})".format(spelled, literal, exact)) }}
{% endmacro %}

{% macro hex_spellings(digits) %}
    {% set literals = [] %}
    {% for prefix in ["", "0x", "\\x"] %}
        {% do literals.append(elt_dbt.text_literal(prefix ~ digits)) %}
    {% endfor %}
    {{ return(literals | join(", ")) }}
{% endmacro %}

{#
    Finds each row that matches the filters in some version that meets `among`, and selects that
    row's versions that meet `condition`. Filtering the versions directly would make a change look
    like a new or a deleted row.
#}
{% macro followed_versions_sql(
    stored, plan, filters, condition, among, own=["valid_from", "valid_to"]
) %}
    {% set filter, identity = elt_dbt.filter_sql(filters), plan.key or plan.compared %}
    {% set names = identity | map(attribute="name") | list %}
    {% if not filters | rejectattr("column.name", "in", names) | list %}
        {{ return(elt_dbt.versions_where_sql(stored, plan, condition ~ " and " ~ filter, own)) }}
    {% endif %}
    {% set matches = elt_dbt.versions_where_sql(
        stored, plan, "({}) and {}".format(among, filter)
    ) %}
    {% set kept = "(" ~ elt_dbt.versions_where_sql(stored, plan, condition, own) ~ ") as kept" %}
    {{ return(elt_dbt.rows_by_key_sql(kept, identity, "(" ~ matches ~ ")")) }}
{% endmacro %}
