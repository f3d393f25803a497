{# Permanent unless the config says otherwise: dbt's default, transient, has no Fail-safe. #}
{% macro snowflake__table_design(spec) %}
    {% if config.get("table_format", "default") | lower == "iceberg" or config.get(
        "catalog_name"
    ) %}
        {% do spec.problems.append("A " ~ spec.noun ~ " cannot be an Iceberg table") %}
    {% endif %}
    {% set wanted, keys = config.get("cluster_by") or [], [] %}
    {% for key in ([wanted] if wanted is string else wanted) %}
        {% if modules.re.search("[(:]", key) and not elt_dbt.design_column(spec, key) %}
            {% do keys.append(key) %}
        {% else %}
            {% set columns = elt_dbt.design_columns(spec, "cluster_by", key.split(",")) %}
            {% do elt_dbt.forbid_columns(
                spec,
                "cluster_by",
                columns | selectattr("type.family", "in", ["nested", "other"]),
            ) %}
            {% do keys.append(elt_dbt.column_list(columns)) %}
        {% endif %}
    {% endfor %}
    {% set kind = "transient " if config.get("transient") %}
    {{ return({"kind": kind, "options": "cluster by (" ~ keys | join(", ") ~ ")" if keys, "companions": {"kind": kind}}) }}
{% endmacro %}
