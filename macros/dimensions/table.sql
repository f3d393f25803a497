{#
    A dimension's own columns, and the SQL that reads its rows. In these macros, a member is any row
    other than the unknown member and erased rows.
#}
{% macro unknown_key() %} {{ return(-1) }} {% endmacro %}

{# The first erasure of a row adds this column. It is true in such rows, and otherwise NULL. #}
{% macro erased_column(columns) %}
    {% for column in columns if column.name | lower == "_elt_erased" %}
        {{ return(column) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{% macro is_member_sql(surrogate, erased, prefix="") %}
    {% set is_known = prefix ~ surrogate.quoted ~ " <> " ~ elt_dbt.unknown_key() %}
    {{ return(is_known ~ (" and " ~ prefix ~ erased.quoted ~ " is null" if erased)) }}
{% endmacro %}

{% macro beginning_of_time() %} {{ return(elt_dbt.time_literal("1900-01-01")) }} {% endmacro %}

{# 1 or 0 as the warehouse's boolean. Not every warehouse has TRUE and FALSE. #}
{% macro flag_sql(number) %}
    {{ return("cast(" ~ number ~ " as " ~ elt_dbt.warehouse_facts().boolean ~ ")") }}
{% endmacro %}

{% macro surrogate_name(node) %}
    {% set name = node.config.meta.get("elt_surrogate_key") or node.name ~ "_sk" %}
    {{ return(elt_dbt.catalog_name(name)) }}
{% endmacro %}

{% macro dimension_reserved_names(node) %}
    {% set own = ["is_latest", "version"] if node.config.materialized == "dimension_t2" else [] %}
    {% set surrogate = elt_dbt.surrogate_name(node) %}
    {{ return(elt_dbt.reserved_names() + own + ["is_deleted", surrogate | lower]) }}
{% endmacro %}

{% macro dimension_columns(request, stored) %}
    {% set facts, types = elt_dbt.warehouse_facts(), {} %}
    {% if stored.dimension.is_versioned %}
        {% do types.update(valid_from=facts.timestamp, valid_to=facts.timestamp) %}
        {% do types.update(is_latest=facts.boolean, version="int") %}
    {% endif %}
    {% if stored.dimension.marks_deletes %}
        {% do types.update(is_deleted=facts.boolean) %}
    {% endif %}
    {{ return([stored.dimension.surrogate] + elt_dbt.typed_columns(types)) }}
{% endmacro %}

{#
    The members under the planned names and types, except those whose keys are in the work table
    `withdrawn`. A Type 1 row is read as a first, open version.
#}
{% macro members_sql(stored, plan, withdrawn=none) %}
    {% set is_there, key = stored.tables.target, stored.dimension.surrogate.quoted %}
    {% set is_versioned = is_there and stored.dimension.is_versioned %}
    {% set deleted = "case when is_deleted = " ~ elt_dbt.flag_sql(1) ~ " then 1 else 0 end" %}
    {% set own = [
        (key if is_there else "cast(null as bigint)") ~ " as _elt_key",
        ("version" if is_versioned else 1) ~ " as _elt_version",
        (deleted if stored.dimension.had_deletes else 0) ~ " as _elt_deleted",
        "valid_from" if is_versioned else elt_dbt.beginning_of_time() ~ " as valid_from",
        "valid_to" if is_versioned else elt_dbt.open_end() ~ " as valid_to",
    ] %}
    {{ elt_dbt.stored_rows_sql(stored, plan, "target", own) }}
    where
        {{
            (
                elt_dbt.is_member_sql(stored.dimension.surrogate, stored.dimension.erased)
                if is_there
                else "1 = 0"
            )
        }}
        {% if withdrawn %}
            and not exists (
                select 1
                from {{ withdrawn }} as withdrawn
                where
                    withdrawn._elt_key = {{ elt_dbt.bare_name(stored.relations.target) }}.{{ key }}
            )
        {% endif %}
{% endmacro %}

{% macro latest_members_sql(members) %}
    select * from ({{ members }}) as members where valid_to = {{ elt_dbt.open_end() }}
{% endmacro %}

{% macro live_members_sql(members) %}
    {{ elt_dbt.latest_members_sql(members) }} and _elt_deleted = 0
{% endmacro %}

{# The compared columns in which a change opens a version. #}
{% macro versioned_columns(plan) %}
    {{ return(plan.compared | reject("in", elt_dbt.type1_columns(plan)) | list) }}
{% endmacro %}

{% macro type1_columns(plan) %}
    {% set columns = [] %}
    {% for column in plan.columns if "type1_columns" in column.roles and "key" not in column.roles %}
        {% do columns.append(column) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
