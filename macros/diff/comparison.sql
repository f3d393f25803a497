{#
    Exact, NULL-safe comparison. Each column has `forms`, from exact_forms: SQL templates that are
    all equal for two values only if the values are identical, whatever the collation.
#}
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

{# The same for a window, a GROUP BY or an ORDER BY. #}
{% macro grouping_of(columns) %}
    {{ return(elt_dbt.identity_of(elt_dbt.sortable(columns))) }}
{% endmacro %}

{# A condition: two rows agree in these columns. `joining` asks for a form that can be hashed. #}
{% macro rows_agree(columns, left, right, joining=false) %}
    {% set sides = elt_dbt.identity_of(columns, left), elt_dbt.identity_of(columns, right) %}
    {{ return(elt_dbt.forms_agree(sides[0], sides[1], joining)) }}
{% endmacro %}

{# The same for two SQL values of one type. #}
{% macro values_agree(type, left, right, joining=false) %}
    {% set forms, sides = elt_dbt.exact_forms(type, type), [] %}
    {% for value in [left, right] %}
        {% do sides.append(elt_dbt.identity_of([{"quoted": value, "forms": forms}])) %}
    {% endfor %}
    {{ return(elt_dbt.forms_agree(sides[0], sides[1], joining)) }}
{% endmacro %}

{#
    The condition that joins `incoming` to the open rows. In a split join no open key is NULL, so =
    is exact.
#}
{% macro meets_open_row(identity, kept, is_split) %}
    {% if not is_split %}
        {{ return(elt_dbt.rows_agree(identity, "incoming", kept, joining=true)) }}
    {% endif %}
    {% set pairs = zip(
        elt_dbt.identity_of(identity, "incoming"), elt_dbt.identity_of(identity, kept)
    ) %}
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
{% macro own_column(name, family="integer") %}
    {% set type = elt_dbt.standard_type(family) %}
    {% set forms = elt_dbt.exact_forms(type, type) %}
    {{ return({"name": name, "quoted": name, "type": type, "forms": forms}) }}
{% endmacro %}

{# The columns of an existing table, by name, ready to be compared. #}
{% macro comparable_columns(relation) %}
    {% set columns = {} %}
    {% for column in elt_dbt.select_columns("select * from " ~ relation) %}
        {% set forms = elt_dbt.exact_forms(column.type, column.type) %}
        {% do columns.update({column.name: dict(column, forms=forms)}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro required_column(relation, columns, name) %}
    {% set found = elt_dbt.find_name(name, columns | list) %}
    {% if not found %}
        {% set message = "{} has no column {}. Name one of: {}." %}
        {% do exceptions.raise_compiler_error(
            message.format(relation, name, columns | join(", "))
        ) %}
    {% endif %}
    {{ return(columns[found]) }}
{% endmacro %}

{# The same on every warehouse: text by its bytes, and NULL last. #}
{% macro key_order(key) %}
    {% set terms, sorts_nulls_last = [], elt_dbt.warehouse_facts().sorts_nulls_last %}
    {% for column in key %}
        {% set is_null = "case when " ~ column.quoted ~ " is null then 1 else 0 end" %}
        {% set nulls_last = [] if sorts_nulls_last else [is_null] %}
        {% do terms.extend((nulls_last + elt_dbt.grouping_of([column])) | unique) %}
    {% endfor %}
    {{ return(terms | join(", ")) }}
{% endmacro %}
