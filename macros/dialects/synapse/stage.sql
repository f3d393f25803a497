{% macro synapse__lake_problem(lake) %}
    {% set is_csv = lake.format == "csv" %}
    {% if lake.scheme != "az" %}
        {{ return("Synapse reads a lake only in Azure Storage. Set the lake's url to az://….") }}
    {% elif not lake.account %}
        {{ return("Synapse needs the lake's storage account. Set AZURE_STORAGE_ACCOUNT_NAME.") }}
    {% elif not lake.url.isascii() or "\x5c" in lake.url %}
        {{
            return(
                "Synapse's COPY takes only a path in ASCII, with no backslash. Change the lake's url."
            )
        }}
    {% elif is_csv and lake.encoding == "utf-16" and lake.row_terminator == "\n" %}
        {{
            return(
                'Synapse reads UTF-16 only with the row_terminator "\\r\\n". Set that for the lake, or encoding: utf-8.'
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro synapse__stage_type(column, landing) %}
    {% set problem = elt_dbt.synapse_column_problem(column, landing) %}
    {% if problem %} {{ return({"problem": problem}) }} {% endif %}
    {#
        A text's length in UTF-8 bytes is an upper bound for its UTF-16 units. A max type is avoided
        where possible, because it rules out a columnstore.
    #}
    {% set sizes = [256, 1000, 8000 if column.type == "binary" else 4000] %}
    {% set size = sizes | select("ge", column.longest) | first | default("max") %}
    {% set names = {
        "text": "nvarchar({})".format(size),
        "numeric": "nvarchar({})".format(size),
        "binary": "varbinary({})".format(size),
        "uuid": "nvarchar(36)",
        "time": "time(6)",
        "timestamptz": "datetimeoffset(6)",
    } %}
    {{ return(elt_dbt.named_stage_type(column, names)) }}
{% endmacro %}

{% macro synapse_column_problem(column, landing) %}
    {% set is_csv = landing.lake.format == "csv" %}
    {% if is_csv and column.type == "binary" %}
        {{
            return(
                "is binary, which Synapse does not read from CSV. Set format: parquet for the lake"
            )
        }}
    {% elif is_csv and column.empties %}
        {{
            return(
                "has empty strings, which Synapse would read from CSV as NULL. Set format: parquet for the lake"
            )
        }}
    {% elif not is_csv and column.type == "time" %}
        {{
            return(
                "is a time of day, which Synapse does not read from Parquet. Declare type: text for it under columns in elt.yml"
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro synapse__fill_stage(fresh, columns, landing) %}
    {% set identify = "select " ~ elt_dbt.synapse_object_id(fresh) ~ " as id" %}
    {% do elt_dbt.create_table(
        fresh, elt_dbt.stage_definitions(columns), {"options": elt_dbt.synapse_heap()}
    ) %}
    {% set created = elt_dbt.fetch_rows(identify) %}
    {% do elt_dbt.run_sql(elt_dbt.synapse_copy_sql(fresh, landing.files, landing.lake)) %}
    {# If another run has dropped the table, COPY has made one with types of its own choice. #}
    {% if elt_dbt.fetch_rows(identify) != created %}
        {% do exceptions.raise_database_error("Another run is filling this stage. Run again.") %}
    {% endif %}
{% endmacro %}

{#
    A managed identity can read Parquet only through the dfs endpoint. AUTO_CREATE_TABLE makes COPY
    use the files' own types, even if the table exists.
#}
{% macro synapse_copy_sql(fresh, files, lake) %}
    {% set is_csv, locations = lake.format == "csv", [] %}
    {% set host = "https://{}.{}.core.windows.net/".format(
        lake.account, "blob" if is_csv else "dfs"
    ) %}
    {% for file in files %}
        {% set path = file.url.removeprefix("az://").replace("*", "\\*") %}
        {% do locations.append(elt_dbt.default__text_literal(host ~ path)) %}
    {% endfor %}
    copy into {{ fresh.include(database=false) }}
    from {{ locations | join(", ") }}
    with (
        credential = (identity = 'Managed Identity'),
    {{
        (
            elt_dbt.synapse_csv_sql(lake)
            if is_csv
            else "file_type = 'PARQUET', auto_create_table = 'ON'"
        )
    }}
    )
{% endmacro %}

{# COPY reads \n as \r\n, which is also its default, so a line feed is given as 0x0A. #}
{% macro synapse_csv_sql(lake) %}
    file_type = 'CSV',
    {{ "compression = 'GZIP'," if lake.gzip }}
    {{ "rowterminator = '0x0A'," if lake.row_terminator == "\n" }}
    fieldterminator = {{ elt_dbt.default__text_literal(lake.delimiter) }},
    fieldquote = {{ elt_dbt.default__text_literal(lake.text_qualifier) }},
    firstrow = {{ 2 if lake.header else 1 }},
    encoding = '{{ "UTF16" if lake.encoding == "utf-16" else "UTF8" }}',
    dateformat = 'ymd'
{% endmacro %}

{% macro synapse__replace_stage(stage, fresh, exists) %}
    {% if exists %}
        {% do elt_dbt.synapse_copy_grants(stage, fresh) %}
        {% do elt_dbt.synapse__swap_tables(stage, fresh) %}
    {% else %} {% do elt_dbt.run_sql(elt_dbt.synapse_rename_sql(fresh, stage)) %}
    {% endif %}
{% endmacro %}
