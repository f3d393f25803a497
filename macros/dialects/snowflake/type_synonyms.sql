{% macro snowflake__type_synonyms() %}
    {% set groups = {
        "text": "char, character, nchar, nvarchar2, nchar varying",
        "decimal(38,0)": "byteint, tinyint, smallint, int, integer, bigint",
        "double": "real, float4",
        "timestamp": "timestamp_ntz, timestampntz",
        "timestamptz": "timestamp_tz",
        "timestamp_ltz": "timestampltz, timestamp with local time zone",
    } %}
    {{ return(elt_dbt.default__type_synonyms(groups)) }}
{% endmacro %}
