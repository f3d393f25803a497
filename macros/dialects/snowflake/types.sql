{% macro snowflake__warehouse_facts() %}
    {{
        return(
            {
                "text": "VARCHAR",
                "integer": "NUMBER(38,0)",
                "timestamp": "TIMESTAMP_NTZ(6)",
                "decimal": "NUMBER(%d,%d)",
                "max_digits": 38,
                "wide_types": [
                    "FLOAT",
                    "TIMESTAMP_NTZ(9)",
                    "TIMESTAMP_LTZ(9)",
                    "TIMESTAMP_TZ(9)",
                    "VARIANT",
                ],
                "max_name_bytes": 255,
                "to_utc": "to_timestamp_ntz(date_part(epoch_microsecond, dateadd(second, 0, {0})), 6)",
                "next_value": "{0}.nextval",
                "from_zone": "convert_timezone({1}, 'UTC', {0})",
                "work_needs_schema": true,
                "name_case": "upper",
                "transactional_ddl": false,
                "enforces_keys": false,
                "fetches_files": true,
                "joins_for_exists": true,
            }
        )
    }}
{% endmacro %}

{% macro snowflake__type_facts(name) %}
    {% set base, sizes = elt_dbt.split_type(name) %}
    {% set size = sizes[0] if sizes else none %}
    {% set facts = {
        "VARCHAR": {"family": "text", "length": size, "uncollated": "collate({0}, '')"},
        "NUMBER": {"family": "decimal", "digits": size - sizes[1], "scale": sizes[1]} if sizes[1:],
        "FLOAT": {"family": "float", "digits": 15},
        "BOOLEAN": {"family": "boolean", "low": 0, "high": 1, "digits": 1, "scale": 0},
        "DATE": {"family": "date", "scale": 0},
        "TIME": {"family": "time", "scale": size},
        "TIMESTAMP_NTZ": {"family": "timestamp", "scale": size},
        "TIMESTAMP_LTZ": {"family": "instant", "scale": size},
        "TIMESTAMP_TZ": {"family": "instant", "scale": size, "zoned": true},
        "UUID": {"family": "uuid"},
        "BINARY": {"family": "binary", "length": size, "textless": true, "narrow": true},
        "VARIANT": {"family": "nested", "textless": true, "holds": ["OBJECT", "ARRAY"]},
    } %}
    {% set found = facts.get(base) or elt_dbt.snowflake_other_facts(name, base) %}
    {{ return(dict({"name": name, "length": elt_dbt.scalar_text_length()}, **found)) }}
{% endmacro %}

{#
    Types that CAST does not fully support. A geospatial value is `made_by` a function. A vector or
    a structured value is cast `by_way_of` a semi-structured type.
#}
{% macro snowflake_other_facts(name, base) %}
    {% set type = {"family": "other", "textless": true} %}
    {% if base in ["GEOGRAPHY", "GEOMETRY"] %}
        {% set function = "to_" ~ base | lower %}
        {% do type.update({"made_by": function, "null": function ~ "(null)"}) %}
    {% elif base in ["VECTOR", "ARRAY", "OBJECT", "MAP"] and name != base %}
        {% set step = "ARRAY" if base == "VECTOR" else "VARIANT" %}
        {% do type.update(
            {"by_way_of": step, "null": "cast(cast(null as {}) as {})".format(step, name)}
        ) %}
    {% endif %}
    {{ return(type) }}
{% endmacro %}

{% macro snowflake__text_holding(old, new) %}
    {% set size = "(" ~ [old.length, new.length] | max ~ ")" if old.length and new.length %}
    {{ return(elt_dbt.snowflake__type_facts("VARCHAR" ~ size)) }}
{% endmacro %}

{# Formats and zones are spelled out, because a plain cast takes them from the session. #}
{% macro snowflake__cast_exactly(value, from, to) %}
    {% if to.made_by %}
        {{ return(value if from.name == to.name else to.made_by ~ "(" ~ value ~ ")") }}
    {% endif %}
    {% set day, clock = "YYYY-MM-DD", "HH24:MI:SS.FF9" %}
    {% set formats = {
        "date": day,
        "time": clock,
        "timestamp": day ~ " " ~ clock,
        "instant": day ~ " " ~ clock ~ " TZH:TZM",
    } %}
    {% if from.family == "instant" and not (from.zoned and to.family != "timestamp") %}
        {% set value = "convert_timezone('UTC', " ~ value ~ ")" %}
    {% endif %}
    {% if from.family in ["date", "timestamp"] and to.family == "instant" %}
        {% set value = "to_timestamp_tz(to_varchar(cast({} as timestamp_ntz(9)), '{}') || ' +00:00', '{}')".format(
            value, formats.timestamp, formats.instant
        ) %}
    {% elif to.family == "text" and from.family in formats %}
        {% set value = "to_varchar({}, '{}')".format(value, formats[from.family]) %}
    {% elif to.family == "text" and from.family == "float" %}
        {% set value = elt_dbt.float_as_text(value, from, ["to_varchar(" ~ value ~ ")", "to_varchar(" ~ value ~ ", 'FM0.0000000000000000EE')"]) %}
    {% elif from.family == "boolean" and to.family != "text" %}
        {% set value = "cast(" ~ value ~ " as integer)" %}
    {% elif from.made_by and to.family == "text" %} {% set value = "st_asewkt(" ~ value ~ ")" %}
    {% elif from.by_way_of and not to.by_way_of %}
        {% set value = "cast({} as {})".format(value, from.by_way_of) %}
    {% endif %}
    {{ return("cast(" ~ value ~ " as " ~ to.name ~ ")") }}
{% endmacro %}

{% macro snowflake__exact_forms(type, source_type) %}
    {% if elt_dbt.holds_numbers_as_text(type, source_type) %}
        {{ return([elt_dbt.trim_trailing_zeros(type.uncollated, "regexp_like({0}, {1})")]) }}
    {% elif type.family == "text" %} {{ return([type.uncollated]) }}
    {% elif type.family == "float" %} {{ return(["{0}", "({0} = 0 and to_varchar({0}) = '-0')"]) }}
    {% elif type.zoned %} {{ return(["{0}", "to_varchar({0}, 'TZH:TZM')"]) }}
    {% elif type.name == "VARIANT" %}
        {# typeof reports a whole number as INTEGER or DECIMAL, depending on how it is stored. #}
        {{ return(["{0}", "replace(typeof({0}), 'INTEGER', 'DECIMAL')"]) }}
    {% elif type.made_by %} {{ return(["st_asewkb({0})"]) }}
    {% elif type.name.startswith("VECTOR") %} {{ return(["cast({0} as array)"]) }}
    {% endif %}
    {{ return(["{0}"]) }}
{% endmacro %}
