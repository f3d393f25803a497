{#
    A stage names its landing in a column that is always NULL. The name is swapped in with the
    rows, costs no query, and is there when the stage is empty.
#}
{% macro landing_column(landing) %}
    {{ return("_elt_landing_" ~ landing.id ~ ("_" ~ landing.follows[-8:] if landing.follows)) }}
{% endmacro %}

{# The landing that these columns name: its `id`, `as_of` and what it `follows`. Or none. #}
{% macro landing_of(columns) %}
    {% for column in columns | reverse if column.name.lower().startswith("_elt_landing_") %}
        {% set match = modules.re.fullmatch(
            "_elt_landing_(([0-9]{20})_[0-9a-f]{8})(?:_([0-9a-f]{8}))?",
            column.name | lower,
        ) %}
        {% if match %}
            {% set as_of = modules.datetime.datetime.strptime(match[2], "%Y%m%d%H%M%S%f") %}
            {{
                return(
                    {"column": column.name, "id": match[1], "as_of": as_of, "follows": match[3]}
                )
            }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
