{% macro redshift__table_design(spec) %}
    {% if spec.relation.database | lower != target.database | lower %}
        {% do spec.problems.append(
            "A Redshift transaction writes to one database, so the table must be in the target's database, like elt_loads"
        ) %}
    {% endif %}
    {% set backup = "backup no " if config.get("backup") is false %}
    {% set keys = elt_dbt.redshift_distribution(spec) ~ " " ~ elt_dbt.redshift_sort_key(spec) %}
    {{ return({"options": backup ~ keys}) }}
{% endmacro %}

{# The table is distributed on the key by default, which keeps a row's versions together. #}
{% macro redshift_distribution(spec) %}
    {% set dist = config.get("dist") %}
    {% if dist and dist is not string %}
        {% do spec.problems.append("dist takes one column, or all, even or auto") %}
        {{ return("") }}
    {% elif dist | trim | lower in ["all", "even", "auto"] %}
        {{ return("diststyle " ~ dist | trim | lower) }}
    {% endif %}
    {% set column = (
        elt_dbt.redshift_key_columns(spec, "dist", dist)[0]
        if dist
        else elt_dbt.spreading_key(spec)
    ) %}
    {{ return("diststyle key distkey (" ~ column.quoted ~ ")" if column else "diststyle auto") }}
{% endmacro %}

{#
    The table is sorted on valid_to by default, so that a load reads only the blocks of the open
    rows.
#}
{% macro redshift_sort_key(spec) %}
    {% set sort, kind = (
        config.get("sort") or ("auto" if spec.overwrites else "valid_to"),
        (config.get("sort_type") or "compound") | lower,
    ) %}
    {% if sort | lower == "auto" %} {{ return("sortkey auto") }} {% endif %}
    {% set columns = elt_dbt.redshift_key_columns(
        spec, "sort", sort.split(",") if sort is string else sort
    ) %}
    {% set limit = {"compound": 400, "interleaved": 8}.get(kind) %}
    {% if not limit %} {% do spec.problems.append("sort_type must be compound or interleaved") %}
    {% elif columns | length > limit %}
        {% do spec.problems.append(
            "A sort key that is " ~ kind ~ " has at most " ~ limit ~ " columns"
        ) %}
    {% endif %}
    {{ return(kind ~ " sortkey (" ~ elt_dbt.column_list(columns) ~ ")") }}
{% endmacro %}

{% macro redshift_key_columns(spec, setting, names) %}
    {% set columns = elt_dbt.design_columns(spec, setting, names) %}
    {% do elt_dbt.forbid_columns(spec, setting, columns | selectattr("type.textless")) %}
    {{ return(columns) }}
{% endmacro %}
