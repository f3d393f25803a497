{% macro redshift__lake_problem(lake) %}
    {% set is_csv, region = lake.format == "csv", lake.access.region %}
    {% if lake.scheme != "s3" %}
        {{ return("Redshift reads a lake only in S3. Set the lake's url to s3://….") }}
        {% elif "\x5c" in lake.url ~ lake.access.iam_role ~ region %}
        {{
            return(
                "Redshift's COPY cannot be given a backslash. Set the lake's url, iam_role and region without one."
            )
        }}
    {% elif is_csv and lake.row_terminator != "\n" %}
        {{
            return(
                'Redshift has no setting for the end of a CSV row. Set the lake\'s row_terminator to "\\n", or format: parquet.'
            )
        }}
    {% elif not is_csv and region and target.region and region != target.region %}
        {{
            return(
                "Redshift reads Parquet only in its own region, {}, and the lake is in {}. Use a bucket in that region, or set format: csv.".format(
                    target.region, region
                )
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro redshift__stage_type(column, landing) %}
    {% set problem = elt_dbt.redshift_column_problem(column, landing) %}
    {% if problem %} {{ return({"problem": problem}) }} {% endif %}
    {% set text = "character varying(%d)" | format(
        [256, 4096, 65535] | select("ge", column.longest) | first
    ) %}
    {# Redshift stores a numeric of 19 digits in 64 bits, which cannot hold every such value. #}
    {% set names = {
        "text": text,
        "numeric": text,
        "uuid": "character varying(36)",
        "binary": "varbyte",
        "decimal": "numeric(20,%d)" | format(column.scale) if column.precision == 19,
    } %}
    {{ return(elt_dbt.named_stage_type(column, names)) }}
{% endmacro %}

{% macro redshift_column_problem(column, landing) %}
    {% set limit = 64000 if column.type == "binary" else 65535 %}
    {% if column.longest > limit %}
        {{
            return(
                "has a value of {:,} bytes, and a stage on Redshift holds {:,}. Leave it out with exclude_columns, or shorten it with an expression under columns in elt.yml".format(
                    column.longest, limit
                )
            )
        }}
    {% elif column.scale and column.scale > 37 %}
        {{
            return(
                "has more than Redshift's 37 decimal places. Declare type: text for it under columns in elt.yml"
            )
        }}
    {% elif column.type == "time" and landing.lake.format != "csv" %}
        {{
            return(
                "is a time of day, which Redshift does not read from Parquet. Declare type: text for it under columns in elt.yml, or set format: csv for the lake"
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro redshift__fill_stage(fresh, columns, landing) %}
    {% do elt_dbt.create_table(fresh, elt_dbt.stage_definitions(columns), {}) %}
    {# The manual does not say in which zone COPY reads Parquet's times. #}
    {% do elt_dbt.run_sql("set timezone to 'UTC'") %}
    {# dbt's listing of tables begins a transaction, whose locks would last through every COPY. #}
    {% do elt_dbt.redshift__commit_load() %}
    {% if landing.lake.format == "csv" and "timestamptz" in columns | map(attribute="type") %}
        {% do elt_dbt.redshift_copy_instants_as_text(fresh, columns, landing) %}
    {% else %} {% do elt_dbt.redshift_copy(fresh, landing) %}
    {% endif %}
{% endmacro %}

{# COPY reads a final Z only under TIMEFORMAT 'auto', which would guess at every other time too. #}
{% macro redshift_copy_instants_as_text(fresh, columns, landing) %}
    {% set work, definitions, values = fresh.identifier ~ "_text", [], [] %}
    {% for column in columns %}
        {% set is_instant = column.type == "timestamptz" %}
        {% do definitions.append(
            column.quoted ~ " " ~ ("varchar(48)" if is_instant else column.declared)
        ) %}
        {% do values.append(
            (
                "cast(replace({}, 'Z', '+00') as timestamptz)" if is_instant else "{}"
            ).format(column.quoted)
        ) %}
    {% endfor %}
    {% do elt_dbt.run_sql(
        "create temporary table {} ({})".format(work, definitions | join(", "))
    ) %}
    {% do elt_dbt.redshift_copy(work, landing) %}
    {% do elt_dbt.run_sql(
        "insert into {} select {} from {}".format(fresh, values | join(", "), work)
    ) %}
    {% do elt_dbt.run_sql("drop table " ~ work) %}
{% endmacro %}

{% macro redshift_copy(table, landing) %}
    {% set lake, files, null_text = landing.lake, landing.files, "" %}
    {#
        COPY reads "" as an empty field too, so if there are empty strings, NULL needs a text of its
        own.
    #}
    {% if lake.format == "csv" and landing.columns | selectattr("empties") | list %}
        {% set null_text = "null_" ~ local_md5(landing.id ~ landing.attempt)[:24] %}
        {% set copies = landing.load_files.with_null_as(null_text) %}
        {% set lake, files = dict(lake, **copies.layout), copies.files %}
    {% endif %}
    {% set role = lake.access.iam_role or "default" %}
    {% set manifest = files[1:] and landing.load_files.put(elt_dbt.redshift_manifest(files)) %}
    {# Without a manifest, FROM is a key prefix, so naming a folder would load every file in it. #}
    {% set urls = [manifest] if manifest else files | map(attribute="url") %}
    {% for url in urls %}
        {% set copy %}
            copy {{ table }} from {{ elt_dbt.text_literal(url) }}
            iam_role {{ role if role == "default" else elt_dbt.text_literal(role) }}
            {{ "manifest" if manifest }}
            {{ elt_dbt.redshift_csv_sql(lake, null_text) if lake.format == "csv" else "format as parquet" }}
        {% endset %}
        {% do elt_dbt.run_sql(copy) %}
    {% endfor %}
{% endmacro %}

{#
    Each file is mandatory, because COPY would otherwise skip a missing file. Parquet needs the
    length.
#}
{% macro redshift_manifest(files) %}
    {% set entries = [] %}
    {% for file in files %}
        {% do entries.append(
            {"url": file.url, "mandatory": true, "meta": {"content_length": file.bytes}}
        ) %}
    {% endfor %}
    {{ return(tojson({"entries": entries})) }}
{% endmacro %}

{# By default, an empty field is an empty string and the text \N is NULL. #}
{% macro redshift_csv_sql(lake, null_text) %}
    {{ "region " ~ elt_dbt.text_literal(lake.access.region) if lake.access.region }}
    format as csv quote as {{ elt_dbt.text_literal(lake.text_qualifier) }}
    delimiter as '{{ "\\%03o" | format(lake.delimiter.encode()[0]) }}'
    null as '{{ null_text }}'
    {{ "encoding as utf16" if lake.encoding == "utf-16" }}
    {{ "ignoreheader as 1" if lake.header }}
    {{ "gzip" if lake.gzip }}
    compupdate off
{% endmacro %}

{% macro redshift__replace_stage(stage, fresh, exists) %}
    {% if exists %}
        {% do elt_dbt.redshift__write_atomically(
            elt_dbt.redshift_swap_writes(stage, fresh), [stage]
        ) %}
    {% else %}
        {% do elt_dbt.run_sql("alter table " ~ fresh ~ " rename to " ~ elt_dbt.bare_name(stage)) %}
    {% endif %}
{% endmacro %}
