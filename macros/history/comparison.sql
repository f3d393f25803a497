{# Exact, NULL-safe comparison. Each column carries `forms`: templates from exact_forms. #}
{# Expressions that are equal for two rows exactly when the columns are. #}
{% macro identity_of(columns, alias=none) %}
    {% set expressions = [] %}
    {% for column in columns %}
        {% for form in column.forms %}
            {% do expressions.append(
                form.format(alias ~ "." ~ column.quoted if alias else column.quoted)
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(expressions) }}
{% endmacro %}

{# A condition: two rows agree in these columns. `joining` asks for a form that can be hashed. #}
{% macro rows_agree(columns, left, right, joining=false) %}
    {{
        return(
            elt_dbt.forms_agree(
                elt_dbt.identity_of(columns, left), elt_dbt.identity_of(columns, right), joining
            )
        )
    }}
{% endmacro %}

{# The same for two SQL values of one type. #}
{% macro values_agree(type, left, right, joining=false) %}
    {% set forms, sides = elt_dbt.exact_forms(type, type), [] %}
    {% for value in [left, right] %}
        {% do sides.append(elt_dbt.identity_of([{"quoted": value, "forms": forms}])) %}
    {% endfor %}
    {{ return(elt_dbt.forms_agree(sides[0], sides[1], joining)) }}
{% endmacro %}

{# Joins rows to the open ones. Where none of those has a NULL in its key, a plain = is exact. #}
{% macro meets_open_row(load, identity, left, right) %}
    {% if not load.in_halves %}
        {{ return(elt_dbt.rows_agree(identity, left, right, joining=true)) }}
    {% endif %}
    {% set pairs = zip(elt_dbt.identity_of(identity, left), elt_dbt.identity_of(identity, right)) %}
    {{ return(pairs | map("join", " = ") | join(" and ")) }}
{% endmacro %}

{% macro forms_agree(left, right, joining) %}
    {% set template = elt_dbt.warehouse_facts()[
        "joins_null_safely" if joining else "equals_null_safely"
    ] %}
    {% set conditions = [] %}
    {% for pair in zip(left, right) %}
        {% do conditions.append(template.format(*pair)) %}
    {% endfor %}
    {{ return(conditions | join("\n    and ") or "1 = 1") }}
{% endmacro %}

{# One of our own work columns, shaped so that it can be compared along with the source's. #}
{% macro own_column(name, kind="integer") %}
    {% set type = elt_dbt.standard_type(kind) %}
    {{
        return(
            {"name": name, "quoted": name, "type": type, "forms": elt_dbt.exact_forms(type, type)}
        )
    }}
{% endmacro %}

{% macro column_list(columns) %}
    {{ return(columns | map(attribute="quoted") | join(", ")) }}
{% endmacro %}

{# The columns of a table that stands, by name, ready to be compared. #}
{% macro comparable_columns(relation) %}
    {% set columns = {} %}
    {% for column in elt_dbt.select_columns("select * from " ~ relation) %}
        {% do columns.update(
            {
                column.name: dict(
                    column,
                    quoted=elt_dbt.quote_name(column.name),
                    forms=elt_dbt.exact_forms(column.type, column.type),
                )
            }
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro required_column(relation, columns, name) %}
    {% set found = elt_dbt.find_name(name, columns | list) %}
    {% if not found %}
        {% do exceptions.raise_compiler_error(
            "{} has no column {}. Name one of: {}.".format(
                relation, name, columns | join(", ")
            )
        ) %}
    {% endif %}
    {{ return(columns[found]) }}
{% endmacro %}
