{# Which type holds the values of two others. A type is a dict of facts; see type_facts. #}
{# The narrowest type that holds both without converting them to text, or none. #}
{% macro wider_type(old, new) %}
    {% set facts = elt_dbt.warehouse_facts() %}
    {% set candidates = [old.name, new.name] %}
    {% if old.element and new.element %}
        {% set element = elt_dbt.wider_part(
            elt_dbt.type_facts(old.element), elt_dbt.type_facts(new.element)
        ) %}
        {{ return(element and elt_dbt.type_facts(element.name ~ "[]")) }}
    {% elif old.is_struct and new.is_struct %}
        {{ return(elt_dbt.wider_struct(old, new, elt_dbt.wider_part)) }}
    {% elif old.family == new.family == "text" %}
        {% do candidates.append(elt_dbt.text_holding(old, new).name) %}
    {% elif old.family in ["integer", "decimal"] and new.family in ["integer", "decimal"] %}
        {% set scale = [old.scale, new.scale, 0] | max %}
        {% set precision = [old.digits, new.digits, 0] | max + scale %}
        {% for size in [precision, precision + 1] if size <= facts.max_digits %}
            {% do candidates.append(facts.decimal | format(size, scale)) %}
        {% endfor %}
    {% endif %}
    {% for name in candidates + facts.wide_types %}
        {% set type = elt_dbt.type_facts(name) %}
        {% set blurs = type.family == "float" and elt_dbt.is_short_float_and_fraction(old, new) %}
        {% if not blurs and elt_dbt.type_holds(type, old) and elt_dbt.type_holds(type, new) %}
            {{ return(type) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# 19.99 in a 4-byte float is 19.989999771118164 once widened, so no float serves this pair. #}
{% macro is_short_float_and_fraction(old, new) %}
    {% set float, other = (old, new) if old.family == "float" else (new, old) %}
    {{
        return(
            float.family == "float"
            and float.digits < 15
            and other.family == "decimal"
            and other.scale > 0
        )
    }}
{% endmacro %}

{# The parts of a nested value get a plain cast, which is exact only within these families. #}
{% macro wider_part(old, new) %}
    {% set families = [old.family, new.family] | unique | sort %}
    {% if families in [["integer", "text"], ["decimal", "text"], ["text", "uuid"]] %}
        {{ return(elt_dbt.standard_type("text")) }}
    {% endif %}
    {% set is_plain = families | length == 1 or families == ["decimal", "integer"] %}
    {{ return(elt_dbt.wider_type(old, new) if is_plain else none) }}
{% endmacro %}

{#
    The type for a stored column whose source now has type `new`: a wider one, else the new one
    if it fits all that is stored, else text, else none.
#}
{% macro common_type(column, new, relation) %}
    {% set old = column.type %}
    {% set wider = elt_dbt.wider_type(old, new) %}
    {% if wider %} {{ return(wider) }} {% endif %}
    {% if old.textless or new.textless %} {{ return(none) }} {% endif %}
    {% set blurs = new.family == "float" and elt_dbt.is_short_float_and_fraction(old, new) %}
    {% set type = elt_dbt.widest_decimal(old, new) or new %}
    {% for alike in [["integer", "decimal", "float"], ["date", "timestamp"], ["nested"]] if not blurs %}
        {% if old.family in alike and new.family in alike and elt_dbt.values_fit(
            relation, column, type
        ) %}
            {{ return(type) }}
        {% endif %}
    {% endfor %}
    {{ return(elt_dbt.text_holding(old, new)) }}
{% endmacro %}

{# For two exact numbers, the most digits that the warehouse has, if they hold the new type. #}
{% macro widest_decimal(old, new) %}
    {% if old.family not in ["integer", "decimal"] or new.family != "decimal" %}
        {{ return(none) }}
    {% endif %}
    {% set facts = elt_dbt.warehouse_facts() %}
    {% set type = elt_dbt.type_facts(
        facts.decimal | format(facts.max_digits, [old.scale, new.scale] | max)
    ) %}
    {{ return(type if elt_dbt.type_holds(type, new) else none) }}
{% endmacro %}

{# SQL that reads a described column as `type`. A column that is not there reads as NULL. #}
{% macro read_as(column, type) %}
    {% set value = column.quoted if column else type.null or "cast(null as " ~ type.name ~ ")" %}
    {% if column and column.declared != type.name %}
        {% set value = elt_dbt.cast_exactly(value, column.type, type) %}
    {% endif %}
    {{ return(type.uncollated.format(value) if type.uncollated else value) }}
{% endmacro %}
