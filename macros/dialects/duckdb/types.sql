{% macro duckdb__warehouse_facts() %}
    {{
        return(
            {
                "text": "VARCHAR",
                "integer": "BIGINT",
                "timestamp": "TIMESTAMP",
                "decimal": "DECIMAL(%d,%d)",
                "max_digits": 38,
                "to_utc": "make_timestamp(epoch_us(coalesce({0}, cast(null as timestamp))))",
                "next_value": "nextval({1})",
                "binary_text": "hex({0})",
                "takes_no_lock": true,
                "takes_scripts": true,
                "packing": {
                    "pack": "[struct_pack({0})]",
                    "unpack": "(select * exclude (_elt_packed), unnest(_elt_packed[1]) from {0})",
                },
                "wide_types": ["DOUBLE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"],
            }
        )
    }}
{% endmacro %}

{% macro duckdb__type_facts(name) %}
    {% set bits = {
        "TINYINT": 8,
        "SMALLINT": 16,
        "INTEGER": 32,
        "BIGINT": 64,
        "HUGEINT": 128,
    }.get(name.lstrip("U")) %}
    {% if bits %} {{ return(elt_dbt.integer_facts(name, bits, signed=name[0] != "U")) }}
    {% elif name.endswith("[]") %}
        {{
            return(
                {
                    "name": name,
                    "family": "nested",
                    "element": name[:-2],
                    "textless": elt_dbt.duckdb_has_no_exact_text(name),
                }
            )
        }}
    {% elif name.endswith("]") or name.startswith(
        ("STRUCT", "MAP", "UNION", "TUPLE", "VARIANT")
    ) %}
        {{
            return(
                {
                    "name": name,
                    "family": "nested",
                    "is_struct": name.startswith("STRUCT") and name.endswith(")"),
                    "textless": elt_dbt.duckdb_has_no_exact_text(name),
                }
            )
        }}
    {% elif name.startswith("DECIMAL(") %}
        {% set precision, scale = name[8:-1].split(",") | map("int") %}
        {{
            return(
                {"name": name, "family": "decimal", "digits": precision - scale, "scale": scale}
            )
        }}
    {% endif %}
    {% set facts = {
        "VARCHAR": {"family": "text"},
        "BOOLEAN": {"family": "boolean", "low": 0, "high": 1, "digits": 1, "scale": 0},
        "FLOAT": {"family": "float", "digits": 6},
        "DOUBLE": {"family": "float", "digits": 15},
        "DATE": {"family": "date", "scale": 0},
        "TIMESTAMP_S": {"family": "timestamp", "scale": 0},
        "TIMESTAMP_MS": {"family": "timestamp", "scale": 3},
        "TIMESTAMP": {"family": "timestamp", "scale": 6},
        "TIMESTAMP_NS": {"family": "timestamp", "scale": 9, "narrow": true},
        "TIMESTAMP WITH TIME ZONE": {"family": "instant", "scale": 6},
        "BLOB": {"family": "binary", "textless": true},
    } %}
    {{ return(dict(facts.get(name, {"family": "other"}), name=name)) }}
{% endmacro %}

{% macro duckdb_has_no_exact_text(nested_type) %}
    {# As text, a union loses its tag, and an inner time follows the connection's zone. #}
    {{
        return(
            modules.re.search("UNION[(]|VARIANT|TIMESTAMP WITH TIME ZONE", nested_type)
            is not none
        )
    }}
{% endmacro %}

{% macro duckdb__cast_exactly(value, from, to) %}
    {% if from.family == "text" and to.family == "binary" %}
        {{ return("encode(cast(" ~ value ~ " as varchar))") }}
    {% elif from.family == "instant" and to.family == "text" %}
        {% set utc = "cast(" ~ value ~ " at time zone 'UTC' as varchar)" %}
        {{ return(utc ~ " || if(isfinite(" ~ value ~ "), '+00', '')") }}
    {% endif %}
    {{ return(elt_dbt.default__cast_exactly(value, from, to)) }}
{% endmacro %}

{% macro duckdb__cast_or_null(value, from, to) %}
    {{ return("try(" ~ elt_dbt.duckdb__cast_exactly(value, from, to) ~ ")") }}
{% endmacro %}

{# A struct with the fields of both. DuckDB casts by field name, and fills the rest with NULL. #}
{% macro duckdb__wider_struct(old, new, wider_field) %}
    {% set fields = {} %}
    {% for struct in [old, new] %}
        {% for field in elt_dbt.duckdb__select_columns(
            "select unnest(cast(null as " ~ struct.name ~ "))"
        ) %}
            {% set known = fields.setdefault(field.name | lower, field) %}
            {% do known.update(type=wider_field(known.type, field.type)) %}
            {% if not known.type %} {{ return(none) }} {% endif %}
        {% endfor %}
    {% endfor %}
    {% set definitions = [] %}
    {% for field in fields.values() %}
        {% do definitions.append(field.quoted ~ " " ~ field.type.name) %}
    {% endfor %}
    {# Described, so that the name is spelled as the catalog will spell it. #}
    {{
        return(
            elt_dbt.duckdb__select_columns(
                "select cast(null as struct(" ~ definitions | join(", ") ~ "))"
            )[0].type
        )
    }}
{% endmacro %}

{% macro duckdb__values_fit(relation, column, type) %}
    {% set value = column.quoted %}
    {% set round_trip = "try_cast(try_cast({} as {}) as {})".format(
        value, type.name, column.type.name
    ) %}
    {% set select %}
        select count(*) as misfits
        from {{ relation }}
        where cast({{ round_trip }} as varchar) is distinct from cast({{ value }} as varchar)
            or {{ round_trip }} is distinct from {{ value }}
    {% endset %}
    {{ return(elt_dbt.fetch_rows(select)[0].misfits == 0) }}
{% endmacro %}

{% macro duckdb__exact_forms(type, source_type) %}
    {# encode() gives the bytes, out of reach of the column's or the database's collation. #}
    {% if elt_dbt.holds_numbers_as_text(type, source_type) %}
        {{ return(["encode(" ~ elt_dbt.without_trailing_zeros("{0}") ~ ")"]) }}
    {% elif type.family == "text" %} {{ return(["encode({0})"]) }}
    {% elif type.family == "float" %} {{ return(["{0}", "({0} = 0 and signbit({0}))"]) }}
    {% elif type.family in ["nested", "other"] %}
        {#
            Both forms are needed: as values '1 day' equals '24 hours', and as text a union loses
            its tag.
        #}
        {{ return(["{0}", "encode(cast({0} as varchar))"]) }}
    {% endif %}
    {{ return(["{0}"]) }}
{% endmacro %}
