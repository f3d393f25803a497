{% macro duckdb__stage_type(column, landing) %}
    {{ return(elt_dbt.named_stage_type(column, {"binary": "BLOB"})) }}
{% endmacro %}

{% macro duckdb__fill_stage(fresh, columns, landing) %}
    {% set paths = [] %}
    {% for file in landing.files %}
        {# DuckDB reads a path as a glob, so its special characters are escaped with brackets. #}
        {% do paths.append(elt_dbt.text_literal(modules.re.sub("[*?[]", "[\\g<0>]", file.url))) %}
    {% endfor %}
    {% set files = "[" ~ paths | join(", ") ~ "], hive_partitioning = false" %}
    {% do elt_dbt.create_table(fresh, elt_dbt.stage_definitions(columns), {}) %}
    {% do elt_dbt.run_sql(
        "insert into "
        ~ fresh
        ~ " "
        ~ (
            elt_dbt.duckdb_read_csv_sql(files, columns, landing.lake)
            if landing.lake.format == "csv"
            else "select * from read_parquet(" ~ files ~ ")"
        )
    ) %}
{% endmacro %}

{% macro duckdb_read_csv_sql(files, columns, lake) %}
    {% set quote, values, types = elt_dbt.text_literal(lake.text_qualifier), [], [] %}
    {% for column in columns %}
        {% set name = "c" ~ loop.index %}
        {% do values.append("unhex(" ~ name ~ ")" if column.type == "binary" else name) %}
        {% do types.append(name ~ ": 'VARCHAR'") %}
    {% endfor %}
    select {{ values | join(", ") }}
    from
        read_csv(
            {{ files }},
            auto_detect = false,
            columns = {{ "{" ~ types | join(", ") ~ "}" }},
            delim = {{ elt_dbt.text_literal(lake.delimiter) }},
            quote = {{ quote }},
            escape = {{ quote }},
            new_line = '{{ "\\n" if lake.row_terminator | length == 1 else "\\r\\n" }}',
            header = {{ lake.header }},
            encoding = '{{ lake.encoding }}',
            allow_quoted_nulls = false,
            max_line_size = {{ 2_000_000 + 4 * columns | sum(attribute="longest") }}
        )
{% endmacro %}
