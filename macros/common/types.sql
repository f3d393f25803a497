{# Facts about types, for the dialects and the algorithms alike. See type_facts. #}
{# The warehouse's `text`, `integer` or `timestamp`. #}
{% macro standard_type(family) %}
    {{ return(elt_dbt.type_facts(elt_dbt.warehouse_facts()[family])) }}
{% endmacro %}

{% macro integer_facts(name, bits, signed=true) %}
    {% set high = 2 ** (bits - 1 if signed else bits) - 1 %}
    {{
        return(
            {
                "name": name,
                "family": "integer",
                "low": -high - 1 if signed else 0,
                "high": high,
                "digits": high | string | length,
                "scale": 0,
            }
        )
    }}
{% endmacro %}

{# Whether every possible value of `narrow` can be read back from `wide`. #}
{% macro type_holds(wide, narrow) %}
    {% set exact = narrow.family in ["boolean", "integer", "decimal"] %}
    {% if wide.name == narrow.name or narrow.name in wide.get("holds", []) %} {{ return(true) }}
    {% elif wide.family == "integer" %}
        {{ return("low" in narrow and wide.low <= narrow.low and narrow.high <= wide.high) }}
    {% elif wide.family == "decimal" %}
        {{
            return(
                narrow.digits <= wide.digits - (1 if wide.narrow else 0)
                and narrow.scale <= wide.scale
                if exact
                else narrow.family == "float" and "unbounded" in wide
            )
        }}
    {% elif wide.family == "float" %}
        {{
            return(
                (exact or narrow.family == "float")
                and narrow.digits + [narrow.get("scale", 0), 0] | max <= wide.digits
            )
        }}
    {% elif wide.family == "text" and (narrow.textless or narrow.unicode and not wide.unicode) %}
        {{ return(false) }}
    {% elif wide.family == "binary" and narrow.family == "binary" %}
        {{ return(not wide.length or (narrow.length and narrow.length <= wide.length)) }}
    {% elif wide.family == "text" and (wide.length or wide.padded) %}
        {{
            return(
                narrow.length
                and narrow.length <= (wide.length or narrow.length)
                and (narrow.padded or not wide.padded)
            )
        }}
    {% elif wide.family == "text" %} {{ return(true) }}
    {% endif %}
    {% set families = {
        "timestamp": ["date", "timestamp"],
        "instant": ["date", "timestamp", "instant"],
        "time": ["time"],
        "binary": ["text"],
    } %}
    {{
        return(
            narrow.family in families.get(wide.family, [])
            and narrow.get("scale", 0) <= wide.get("scale", 0)
            and not wide.narrow
            and (wide.zoned or not narrow.zoned)
        )
    }}
{% endmacro %}
