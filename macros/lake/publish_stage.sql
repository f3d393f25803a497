{#
    Fills a fresh table from a landing's files, checks it against the manifest, and puts it in the
    stage's place. Returns why the landing is refused, or none. _lake.yml describes `landing`.
#}
{% macro publish_stage(stage, landing) %}
    {% set columns = elt_dbt.stage_columns(landing) %}
    {% for column in columns if column.problem %} {{ return(column.problem) }} {% endfor %}
    {% do elt_dbt.begin_load() %}
    {% do elt_dbt.lock_tables([stage]) %}
    {% set existing = elt_dbt.table_columns([stage])[0] %}
    {% if existing and not elt_dbt.landing_of(existing) %}
        {{ return(elt_dbt.refusal_messages().name_taken.format(stage.identifier, "stage")) }}
    {% endif %}

    {% set fresh = elt_dbt.fresh_stage(stage, landing) %}
    {% do elt_dbt.fill_stage(fresh, columns, landing) %}
    {% set difference = elt_dbt.difference_from_manifest(fresh, columns, landing) %}
    {% if difference %} {% do elt_dbt.drop_table_if_there(fresh) %}
    {% else %}
        {% do elt_dbt.run_sql(
            "alter table " ~ fresh ~ " add " ~ elt_dbt.landing_column(landing) ~ " int"
        ) %}
        {% for old, new in (landing.renames or {}).items() %}
            {% do elt_dbt.rename_column(
                fresh, elt_dbt.staged_name(old), elt_dbt.staged_name(new)
            ) %}
        {% endfor %}
        {% do elt_dbt.replace_stage(stage, fresh, existing | length > 0) %}
    {% endif %}
    {% do elt_dbt.commit_load() %}
    {{ return(difference) }}
{% endmacro %}

{# The landing's columns, each with its `quoted` name and `declared` type, or a `problem`. #}
{% macro stage_columns(landing) %}
    {% set columns, limit = [], elt_dbt.warehouse_facts().max_name_bytes %}
    {% set stage_type = elt_dbt.dialect("stage_type") %}
    {% for column in landing.columns %}
        {% set name = elt_dbt.staged_name(column.name) %}
        {% set found = stage_type(column, landing) %}
        {% if limit and name.encode() | length > limit %}
            {% set found = {
                "problem": "has a name of more than {} bytes. Give it a shorter name under columns in elt.yml".format(
                    limit
                )
            } %}
        {% endif %}
        {% do columns.append(
            dict(
                column,
                quoted=elt_dbt.quote_name(name),
                declared=found.declared,
                problem=found.problem
                and "Column " ~ column.name ~ " " ~ found.problem ~ ".",
            )
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{#
    Where unquoted names are upper case, a lower-case column would have to be quoted in every query.
#}
{% macro staged_name(name) %}
    {{
        return(
            elt_dbt.catalog_name(name) if modules.re.fullmatch("[a-z_][a-z0-9_]*", name) else name
        )
    }}
{% endmacro %}

{# A name that no other run fills. Where DDL commits, the tables of earlier attempts are dropped. #}
{% macro fresh_stage(stage, landing) %}
    {% if not elt_dbt.warehouse_facts().transactional_ddl %}
        {% do elt_dbt.drop_service_tables(stage, "new_") %}
    {% endif %}
    {{ return(elt_dbt.service_table(stage, "new_" ~ landing.attempt)) }}
{% endmacro %}

{# The values are counted too, since a reader may take an empty string for NULL, or the reverse. #}
{% macro difference_from_manifest(fresh, columns, landing) %}
    {% set count, counts = elt_dbt.warehouse_facts().count, [] %}
    {% for column in columns %}
        {% do counts.append("{}({}) as values_{}".format(count, column.quoted, loop.index)) %}
    {% endfor %}
    {% set found = elt_dbt.fetch_rows(
        "select " ~ count ~ "(*) as total, " ~ counts | join(", ") ~ " from " ~ fresh
    )[0] %}
    {% set message = "The warehouse read {:,} {} from the landing's files, and the manifest has {:,}. Land again, with format: parquet for the lake if it is csv." %}
    {% if found.total != landing.rows %}
        {{ return(message.format(found.total | int, "rows", landing.rows)) }}
    {% endif %}
    {% for column in columns %}
        {% set nulls = landing.rows - found["values_" ~ loop.index] | int %}
        {% if nulls != column.nulls %}
            {{ return(message.format(nulls, "NULLs in " ~ column.name, column.nulls)) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{#
    Runs before the threads start, since they would race to create a schema and to fill dbt's cache.
#}
{% macro prepare_stages(stages) %}
    {% for stage in stages | unique(true, "schema") %}
        {% do elt_dbt.require_schema(stage) %} {% do load_cached_relation(stage) %}
    {% endfor %}
    {{ return(elt_dbt.warehouse_facts().get("fetches_files", false)) }}
{% endmacro %}
