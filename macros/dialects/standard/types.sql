{# A name such as decimal(9,2), as its base and its sizes. #}
{% macro split_type(name) %}
    {% set sizes = modules.re.findall("-?[0-9]+", name.partition("(")[2]) | map("int") | list %}
    {{ return((modules.re.sub("[(].*[)]", "", name), sizes)) }}
{% endmacro %}

{% macro default__sortable(columns) %} {{ return(columns) }} {% endmacro %}

{# For warehouses whose text has a limit: enough for any number, time or identifier. #}
{% macro scalar_text_length() %} {{ return(48) }} {% endmacro %}

{% macro default__text_holding(old, new) %}
    {{ return(elt_dbt.standard_type("text")) }}
{% endmacro %}

{# A condition: the size of a number is less than ten to this power. NaN is not. #}
{% macro is_smaller_sql(value, power) %}
    {{
        return(
            "abs(cast({0} as {2})) < cast('1e{1}' as {2})".format(
                value, power, elt_dbt.warehouse_facts().float
            )
        )
    }}
{% endmacro %}

{# For numbers, on a warehouse with no TRY_CAST between them: the range is tested first. #}
{% macro default__values_fit(relation, column, type) %}
    {% if type.family not in ["integer", "decimal", "float"] %} {{ return(false) }} {% endif %}
    {% set value, digits = column.quoted, [] %}
    {% for side in [column.type, type] %}
        {% do digits.append(side.digits - (1 if side.family == "integer" else 0)) %}
    {% endfor %}
    {% set select %}
        select max(
            case when {{ elt_dbt.is_smaller_sql(value, digits | min) }}
            then case when cast(cast({{ value }} as {{ type.name }}) as {{ column.type.name }}) = {{ value }} then 0 else 1 end
            else 1 end
        ) as misfits
        from {{ relation }}
        where {{ value }} is not null
    {% endset %}
    {{ return(not elt_dbt.fetch_rows(select)[0].misfits) }}
{% endmacro %}

{% macro default__cast_exactly(value, from, to) %}
    {# A plain cast would apply the connection's time zone. #}
    {% if from.family in ["date", "timestamp"] and to.family == "instant" %}
        {% set value = "cast(" ~ value ~ " as timestamp) at time zone 'UTC'" %}
    {% elif from.family == "instant" and to.family == "timestamp" %}
        {% set value = value ~ " at time zone 'UTC'" %}
    {% elif from.family == "boolean" and to.family != "text" %}
        {% set value = "cast(" ~ value ~ " as integer)" %}
    {% endif %}
    {{ return("cast(" ~ value ~ " as " ~ to.name ~ ")") }}
{% endmacro %}

{% macro default__cast_or_null(value, from, to) %}
    {% if from.family == to.family == "text" and to.length %}
        {% set value = "substring({}, 1, {})".format(value, to.length) %}
    {% endif %}
    {% set cast = elt_dbt.cast_exactly(value, from, to) %}
    {% if from.family not in ["integer", "decimal", "float"] or to.family not in ["integer", "decimal"] or to.unbounded %}
        {{ return(cast) }}
    {% endif %}
    {% set in_range = (
        "{} between {} and {}".format(value, to.low, to.high)
        if to.family == "integer"
        else elt_dbt.is_smaller_sql(value, [to.digits, 308] | min)
    ) %}
    {{ return("case when " ~ in_range ~ " then " ~ cast ~ " end") }}
{% endmacro %}

{# The first of `spellings` that reads back as the float. If none does, the statement fails. #}
{% macro float_as_text(value, type, spellings) %}
    {% set cases = [] %}
    {% for text in spellings %}
        {% do cases.append(
            "when lower({1}) = 'nan' or cast({1} as {2}) = {0} then {1}".format(
                value, text, type.name
            )
        ) %}
    {% endfor %}
    {% set failure = (
        "cast(cast(replace({0}, {0}, 'No exact text for a float') as {1}) as varchar(9))"
    ) %}
    {{
        return(
            "case " ~ cases
            | join(" ") ~ " else " ~ failure.format(spellings[0], type.name) ~ " end"
        )
    }}
{% endmacro %}

{% macro holds_numbers_as_text(type, source_type) %}
    {{ return(type.family == "text" and source_type.family in ["integer", "decimal", "float"]) }}
{% endmacro %}

{% macro without_trailing_zeros(text) %}
    {{
        return(
            "regexp_replace(" ~ text ~ ", '^(-?[0-9]+)(?:[.]0+|([.][0-9]*[1-9])0+)$', '\\1\\2')"
        )
    }}
{% endmacro %}

{# The same with POSIX patterns. `matches` is a template that tests {0} against the pattern {1}. #}
{% macro trim_trailing_zeros(text, matches) %}
    {% set is_fraction = matches.format(text, "'^-?[0-9]+[.][0-9]+$'") %}
    {{
        return(
            "case when {1} then rtrim(rtrim({0}, '0'), '.') else {0} end".format(
                text, is_fraction
            )
        )
    }}
{% endmacro %}

{#
    Two forms that are never NULL, for a warehouse that can hash-join only on a plain `=`. `filler`
    is any value of the type, and the second form tells a real `filler` from NULL.
#}
{% macro never_null_forms(form, filler) %}
    {{
        return(
            ["coalesce(" ~ form ~ ", " ~ filler ~ ")", "case when {0} is null then 1 else 0 end"]
        )
    }}
{% endmacro %}

{% macro default__plain_forms(column) %} {{ return(none) }} {% endmacro %}
