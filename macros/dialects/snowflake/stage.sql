{% macro snowflake__lake_problem(lake) %}
    {% set integration = lake.access.storage_integration or "" %}
    {% if lake.scheme == "file" %}
        {{ return("Snowflake cannot read a local lake. Set the lake's url to s3://… or az://….") }}
    {% elif lake.scheme == "az" and not lake.account %}
        {{ return("Snowflake needs the lake's storage account. Set AZURE_STORAGE_ACCOUNT_NAME.") }}
    {% elif not modules.re.fullmatch('[A-Za-z_][A-Za-z0-9_$]*|"[^"]+"', integration) %}
        {{
            return(
                "Snowflake reads the lake through a storage integration. Give its name as the lake's storage_integration."
            )
        }}
    {% elif lake.format == "csv" and lake.text_qualifier not in "\"'" %}
        {{
            return(
                "Snowflake reads CSV only with a double or single quote as text_qualifier. Set one of them, or format: parquet."
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro snowflake__stage_type(column, landing) %}
    {% set problem = elt_dbt.snowflake_column_problem(column, landing) %}
    {% if problem %} {{ return({"problem": problem}) }} {% endif %}
    {% set names = {
        "text": "VARCHAR(134217728)" if column.longest > 16777216,
        "binary": "BINARY(67108864)" if column.longest > 8388608,
        "uuid": "VARCHAR(36)",
        "time": "TIME(6)",
        "timestamptz": "TIMESTAMP_LTZ(6)",
    } %}
    {{ return(elt_dbt.named_stage_type(column, names)) }}
{% endmacro %}

{% macro snowflake_column_problem(column, landing) %}
    {% set limit = 67108864 if column.type == "binary" else 134217728 %}
    {% set is_csv, folded = landing.lake.format == "csv", column.name | lower %}
    {% if column.longest > limit %}
        {{
            return(
                "has a value of {:,} bytes, and Snowflake holds {:,}. Leave it out with exclude_columns".format(
                    column.longest, limit
                )
            )
        }}
    {% elif column.scale and column.scale > 37 %}
        {{
            return(
                "has more than Snowflake's 37 decimal places. Declare type: text for it under columns in elt.yml"
            )
        }}
    {% elif is_csv and column.type == "real" %}
        {{
            return(
                "is a real, whose digits in CSV Snowflake would read as a different double. Set format: parquet for the lake, or declare type: double for it under columns in elt.yml"
            )
        }}
    {% elif is_csv and column.nulls and landing.columns | length == 1 %}
        {{
            return(
                "is the only column and has NULLs, which are blank lines in CSV that Snowflake does not read. Set format: parquet for the lake"
            )
        }}
    {% elif column.name != folded and landing.columns | map(attribute="name") | map(
        "lower"
    ) | select("eq", folded) | list | length > 1 %}
        {{
            return(
                "differs from another column only in letter case, which Snowflake's COPY ignores. Give it another name under columns in elt.yml"
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro snowflake__fill_stage(fresh, columns, landing) %}
    {# The lake has these rows, and Fail-safe would bill each replaced stage for a week. #}
    {% do elt_dbt.create_table(fresh, elt_dbt.stage_definitions(columns), {"kind": "transient "}) %}
    {% if landing.lake.format == "csv" %}
        {#
            No single format reads times both with and without a zone, and AUTO in COPY means the
            session's format.
        #}
        {% do elt_dbt.run_sql("alter session set timestamp_input_format = 'AUTO'") %}
    {% endif %}
    {% for sql in elt_dbt.snowflake_copies(fresh, landing.files, landing.lake) %}
        {% do elt_dbt.run_sql(sql) %}
    {% endfor %}
{% endmacro %}

{# One COPY for each folder and each 1,000 files, which is the most that FILES accepts. #}
{% macro snowflake_copies(fresh, files, lake) %}
    {% set folders, copies = {}, [] %}
    {% for file in files %}
        {% set folder, name = file.url.rsplit("/", 1) %}
        {% do folders.setdefault(folder, []).append(elt_dbt.text_literal(name)) %}
    {% endfor %}
    {% for folder, names in folders.items() %}
        {% set location = modules.re.sub(
            "^az://", "azure://" ~ lake.account ~ ".blob.core.windows.net/", folder
        ) %}
        {% for some in names | batch(1000) %}
            {% set copy %}
                copy into {{ fresh }} from {{ elt_dbt.text_literal(location ~ "/") }}
                storage_integration = {{ lake.access.storage_integration }}
                files = ({{ some | join(", ") }})
                {{ elt_dbt.snowflake_csv_sql(lake) if lake.format == "csv" else elt_dbt.snowflake_parquet_sql() }}
                on_error = abort_statement
            {% endset %}
            {% do copies.append(copy) %}
        {% endfor %}
    {% endfor %}
    {{ return(copies) }}
{% endmacro %}

{#
    The non-vectorized scanner shifts times and reads bytes as text. By default, the text \N is read
    as NULL.
#}
{% macro snowflake_parquet_sql() %}
    file_format = (type = parquet use_vectorized_scanner = true null_if = ())
    match_by_column_name = case_insensitive
{% endmacro %}

{% macro snowflake_csv_sql(lake) %}
    file_format = (
        type = csv
        compression = {{ "gzip" if lake.gzip else "none" }}
        encoding = '{{ "UTF16" if lake.encoding == "utf-16" else "UTF8" }}'
        skip_header = {{ 1 if lake.header else 0 }}
        record_delimiter = '{{ "\\r\\n" if lake.row_terminator == "\r\n" else "\\n" }}'
        field_delimiter = '{{ "0x%02x" | format(lake.delimiter.encode()[0]) }}'
        field_optionally_enclosed_by = '{{ "0x%02x" | format(lake.text_qualifier.encode()[0]) }}'
        escape_unenclosed_field = none
        null_if = ()
        date_format = 'YYYY-MM-DD'
        time_format = 'HH24:MI:SS.FF'
    )
{% endmacro %}

{# A clone writes no rows, and keeps the stage's grants, which a swap would lose. #}
{% macro snowflake__replace_stage(stage, fresh, exists) %}
    {% if exists %}
        {% do elt_dbt.run_sql(
            "create or replace transient table {} clone {} copy grants".format(
                stage, fresh
            )
        ) %}
        {% do elt_dbt.drop_table_if_there(fresh) %}
    {% else %} {% do elt_dbt.run_sql("alter table " ~ fresh ~ " rename to " ~ stage) %}
    {% endif %}
{% endmacro %}
