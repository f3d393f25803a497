{% macro duckdb__type_synonyms() %}
    {% set groups = {
        "text": "char, character, bpchar, nchar",
        "tinyint": "int1",
        "smallint": "short, int16",
        "integer": "signed, int32",
        "bigint": "long, int64",
        "hugeint": "int128",
        "real": "float",
        "boolean": "logical",
        "timestamp": "timestamp_us",
    } %}
    {{ return(elt_dbt.default__type_synonyms(groups)) }}
{% endmacro %}
