{#
    The plan for these columns. A column that a setting names gets that setting as one of its
    `roles`.
#}
{% macro plan_roles(request, stored, source_columns, columns) %}
    {% set settings, found = request.settings, {"key": []} %}
    {% set named = {
        "key": settings.key,
        "dedupe_by": [settings.dedupe_by] if settings.key and settings.dedupe_by,
        "changed_at": [settings.changed_at] if settings.load == "events" and settings.changed_at,
        "watermark": [settings.watermark] if settings.watermark,
        "ignore": settings.ignore,
        "type1_columns": settings.type1_columns,
    } %}
    {% for role, names in named.items() %}
        {% for name in names %}
            {% set column = elt_dbt.column_for_role(request, source_columns, columns, role, name) %}
            {% if column %}
                {% do column.roles.append(role) %} {% do found.setdefault(role, []).append(column) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% set key, retyped = found.key | unique(true, "name") | list, [] %}
    {% set compared = elt_dbt.compared_columns(columns) %}
    {% if not key and not compared %} {% do elt_dbt.refuse(request, "all_ignored") %} {% endif %}
    {% for column in key if column.last and column.last.type != column.source.type.name %}
        {% do retyped.append(column) %}
    {% endfor %}
    {% set is_same_condition = stored.last and stored.last.deleted_when == settings.deleted_when %}
    {% set plan = elt_dbt.new_plan(
        columns=columns,
        source_columns=source_columns,
        key=key,
        compared=compared,
        dedupe_by=found.get("dedupe_by", [none])[0],
        watermark=found.get("watermark", [none])[0],
        changed_at=found.get("changed_at", [none])[0],
        key_changed=not stored.last or elt_dbt.role_moved(columns, "key"),
        key_retyped=retyped != [],
        deleted_when_since=(
            stored.last.deleted_when_since if is_same_condition else stored.number
        ),
    ) %}
    {% if not plan.watermark %} {{ return(plan) }} {% endif %}
    {{ return(dict(plan, last_watermark=elt_dbt.last_watermark(request, stored, plan))) }}
{% endmacro %}

{# The column that a setting names, or none if the setting may do without it. #}
{% macro column_for_role(request, source_columns, columns, role, name) %}
    {% set settings = request.settings %}
    {% set column = elt_dbt.named_column(
        columns, name, settings.renamed, request.materialization.reserved
    ) %}
    {% if role == "ignore" and column and "key" in column.roles %}
        {% if role not in settings.optional %}
            {% do elt_dbt.refuse(request, "ignored_key", name) %}
        {% endif %}
    {# Every other role needs the column's values in each load. #}
    {% elif column and (column.source or role == "ignore") %} {{ return(column) }}
    {% elif not elt_dbt.find_name(name, source_columns | map(attribute="name") | list) %}
        {% do elt_dbt.unknown_column(request, source_columns, role, name) %}
    {% elif role != "ignore" %}
        {% if settings.follow == "target" and not column %}
            {% do elt_dbt.refuse(request, "unfollowed_column", role, name) %}
        {% endif %}
        {% do elt_dbt.refuse(request, "excluded_column", role, name) %}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro compared_columns(columns) %}
    {% set compared = [] %}
    {% for column in columns if not column.roles | select("in", ["key", "ignore", "changed_at"]) | list %}
        {% do compared.append(column) %}
    {% endfor %}
    {{ return(compared) }}
{% endmacro %}

{# Whether a role now falls on other columns than in the last load. #}
{% macro role_moved(columns, role) %}
    {% for column in columns if (role in column.roles) != (role in (column.last.roles if column.last else [])) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
