{% macro redshift__warehouse_facts() %}
    {#
        Redshift has no IS DISTINCT FROM, and a full join accepts only `=`, so no compared form is
        ever NULL.
    #}
    {#
        Tells timestamptz from timestamp: AT TIME ZONE with an eastern zone makes only a timestamptz
        later.
    #}
    {% set to_utc = (
        "case when ({0} at time zone 'Asia/Tokyo') > ({0} at time zone 'UTC')"
        ~ " then cast({0} at time zone 'UTC' as timestamp) else cast({0} as timestamp) end"
    ) %}
    {{
        return(
            {
                "text": "character varying(65535)",
                "timestamp": "timestamp without time zone",
                "decimal": "numeric(%d,%d)",
                "max_digits": 38,
                "wide_types": [
                    "double precision",
                    "timestamp without time zone",
                    "timestamp with time zone",
                ],
                "max_name_bytes": 127,
                "max_text_bytes": 65535,
                "to_utc": to_utc.format("coalesce({0}, cast(null as timestamp))"),
                "from_zone": "convert_timezone({1}, 'UTC', {0})",
                "name_case": "lower",
                "transactional_ddl": false,
                "enforces_keys": false,
                "fetches_files": true,
                "plans_by_keys": true,
                "refuses_constant_windows": true,
                "equals_null_safely": "{0} = {1}",
                "joins_null_safely": "{0} = {1}",
            }
        )
    }}
{% endmacro %}

{% macro redshift__type_facts(name) %}
    {% set base, sizes = elt_dbt.split_type(name) %}
    {% set size, bits = sizes[0] if sizes else none, {
        "smallint": 16,
        "integer": 32,
        "bigint": 64,
    }.get(name) %}
    {% set text = {
        "family": "text",
        "length": size or 65535,
        "uncollated": "collate({0}, 'case_sensitive')",
    } %}
    {# Redshift stores a numeric of 19 digits in 64 bits, which cannot hold every such value. #}
    {% set facts = {
        "character varying": text,
        "character": dict(text, padded=true),
        "numeric": {"family": "decimal", "digits": size - sizes[1], "scale": sizes[1], "narrow": size == 19} if sizes[1:],
        "real": {"family": "float", "digits": 6},
        "double precision": {"family": "float", "digits": 15},
        "boolean": {"family": "boolean", "low": 0, "high": 1, "digits": 1, "scale": 0},
        "date": {"family": "date", "scale": 0},
        "time without time zone": {"family": "time", "scale": 6},
        "timestamp without time zone": {"family": "timestamp", "scale": 6},
        "timestamp with time zone": {"family": "instant", "scale": 6},
        "binary varying": {"family": "binary", "length": size, "textless": true, "narrow": true},
    } %}
    {% set other = {
        "family": "other",
        "textless": name in ["super", "geometry", "geography", "hllsketch"],
        "no_full_join": name == "super",
    } %}
    {% set found = elt_dbt.integer_facts(name, bits) if bits else facts.get(base) or other %}
    {{ return(dict({"name": name, "length": elt_dbt.scalar_text_length()}, **found)) }}
{% endmacro %}

{% macro redshift__text_holding(old, new) %}
    {{
        return(
            elt_dbt.redshift__type_facts(
                "character varying(%d)" | format([old.length, new.length] | max)
            )
        )
    }}
{% endmacro %}

{% macro redshift__cast_exactly(value, from, to) %}
    {% set value = elt_dbt.redshift_text(value, from) if to.family == "text" else value %}
    {{ return(elt_dbt.default__cast_exactly(value, from, to)) }}
{% endmacro %}

{% macro redshift_text(value, type) %}
    {% if type.family == "float" %}
        {% set spellings = [
            "cast(" ~ value ~ " as varchar)",
            "cast(cast(" ~ value ~ " as double precision) as varchar)",
        ] %}
        {{
            return(
                elt_dbt.float_as_text(value, type, spellings[: 2 if type.name == "real" else 1])
            )
        }}
    {% endif %}
    {% set spellings = {
        "boolean": "case when {0} then 'true' when not {0} then 'false' end",
        "instant": "cast({0} at time zone 'UTC' as varchar) || '+00'",
        "binary": "to_hex({0})",
        "super": "json_serialize({0})",
        "geometry": "to_hex(st_asewkb({0}))",
        "geography": "to_hex(st_asewkb({0}))",
    } %}
    {{ return((spellings.get(type.family) or spellings.get(type.name, "{0}")).format(value)) }}
{% endmacro %}

{% macro redshift__exact_forms(type, source_type) %}
    {% set fillers = {
        "integer": "0",
        "decimal": "cast(0 as " ~ type.name ~ ")",
        "boolean": "false",
        "date": "'2000-01-01'",
        "time": "'00:00'",
        "timestamp": "'2000-01-01'",
        "instant": "'2000-01-01 00:00+00'",
    } %}
    {% if type.family in fillers %}
        {{ return(elt_dbt.never_null_forms("{0}", fillers[type.family])) }}
    {% elif type.family == "float" %}
        {# On the compute nodes NaN need not equal itself. #}
        {% set kind = "case when {0} is null then 1 else case lower(cast({0} as varchar)) when 'nan' then 2 when '-0' then 3 else 0 end end" %}
        {{ return(["case when " ~ kind ~ " = 0 then {0} else 0 end", kind]) }}
    {% elif type.family == "binary" %}
        {{ return(elt_dbt.never_null_forms("{0}", "from_hex('00')")) }}
    {% endif %}
    {% set text = elt_dbt.standard_type("text") %}
    {# A cast would silently cut a long value. Without the cast, such a value fails the load. #}
    {% set form = text.uncollated.format(
        elt_dbt.redshift_text("{0}", type)
        if type.family == "text" or type.textless
        else elt_dbt.redshift__cast_exactly("{0}", type, text)
    ) %}
    {% if elt_dbt.holds_numbers_as_text(type, source_type) %}
        {% set form = elt_dbt.trim_trailing_zeros(form, "{0} ~ {1}") %}
    {% endif %}
    {# `=` ignores trailing spaces, and the length does not. #}
    {{ return(["coalesce(" ~ form ~ ", '')", "coalesce(octet_length(" ~ form ~ "), -1)"]) }}
{% endmacro %}

{# A join is collocated only on the distribution key itself, and not on a coalesce of it. #}
{% macro redshift__plain_forms(column) %}
    {% set type = column.type %}
    {% if type.family in [
        "integer",
        "decimal",
        "boolean",
        "date",
        "time",
        "timestamp",
        "instant",
    ] %}
        {{ return(["{0}"]) }}
    {% elif type.family == "text" and column.forms == elt_dbt.redshift__exact_forms(type, type) %}
        {{ return([type.uncollated, "octet_length(" ~ type.uncollated ~ ")"]) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}
