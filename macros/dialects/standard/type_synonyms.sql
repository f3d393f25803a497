{# The usual name for each other name of a type, in lower case. A dialect gives its own `groups`. #}
{% macro default__type_synonyms(groups={}) %}
    {% set usual = {
        "text": "varchar, character varying, char varying, nvarchar, string",
        "char": "character, bpchar, nchar",
        "smallint": "int2",
        "integer": "int, int4",
        "bigint": "int8",
        "decimal": "numeric, number, dec",
        "real": "float4",
        "double": "double precision, float, float8",
        "boolean": "bool",
        "timestamp": "timestamp without time zone, datetime",
        "timestamptz": "timestamp with time zone",
        "time": "time without time zone",
        "timetz": "time with time zone",
        "binary": "varbinary, binary varying, varbyte, bytea, blob",
    } %}
    {% set synonyms = {} %}
    {% for name, others in usual.items() | list + groups.items() | list %}
        {% do synonyms.update(dict.fromkeys(others.split(", "), name)) %}
    {% endfor %}
    {{ return(synonyms) }}
{% endmacro %}
