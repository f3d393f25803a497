{#
    A mapped write has no table of its own. It is audited under the model's name, and locks its
    target table.
#}
{% macro map_materialization(name) %}
    {{
        return(
            elt_dbt.new_materialization(
                noun="target table",
                setting_names=["action", "target", "dedupe_by"],
                owns_tables=false,
                configure=elt_dbt.configure_map,
                inspect=elt_dbt.inspect_map,
                plan_columns=elt_dbt.plan_mapped_columns,
                compare=elt_dbt.compare_map,
            )
        )
    }}
{% endmacro %}

{% macro configure_map(request) %}
    {% set settings, (path, node) = elt_dbt.with_settings(
        request
    ).settings, elt_dbt.resolve_target(model) %}
    {% if settings.action not in ["insert", "update", "upsert"] %}
        {% set expected = "insert, update or upsert" %}
        {% do elt_dbt.refuse(
            request, "wrong_value", "elt_action", settings.action or "not set", expected
        ) %}
    {% elif not path %}
        {% set expected = "schema.table, or a source() or ref() of this project written as text" %}
        {% do elt_dbt.refuse(
            request, "wrong_value", "elt_target", settings.target or "not set", expected
        ) %}
    {% elif settings.action != "insert" and not settings.key %}
        {% do elt_dbt.refuse(request, "needs_key", "An " ~ settings.action) %}
    {% endif %}
    {% set request = dict(request, settings=dict(settings, load=settings.action)) %}
    {% set table, hint = elt_dbt.find_table(path) %}
    {% if not table %}
        {% do elt_dbt.refuse(request, "no_target", path[1:] | join("."), hint) %}
    {% endif %}
    {% set built_by = node.unique_id if node and node.resource_type != "source" else none %}
    {# A view that dbt clone has created would pass the writes on to another target's table. #}
    {% if built_by and node.config.materialized != "view" and (
        elt_dbt.table_at(path) or {}
    ).is_view %}
        {% do elt_dbt.refuse(request, "cloned_target", node.name) %}
    {% endif %}
    {% set subject = elt_dbt.lock_subject(table) %}
    {{ return(dict(request, target=table, target_model=built_by, lock_subject=subject)) }}
{% endmacro %}

{#
    The lock table goes beside the audit table, because the package must not add tables to the
    target table's schema.
#}
{% macro lock_subject(relation) %}
    {% set name = relation.identifier ~ "_" ~ local_md5(elt_dbt.audit_name(relation))[:8] %}
    {{ return(elt_dbt.audit_relation().incorporate(path={"identifier": name})) }}
{% endmacro %}

{% macro inspect_map(request) %}
    {% set columns = elt_dbt.select_columns("select * from " ~ request.target) %}
    {% do elt_dbt.check_target(request, columns) %}
    {% set stored = elt_dbt.new_stored(
        relations={"target": request.target}, tables={"target": columns}
    ) %}
    {{ return(elt_dbt.inspect_rows(request, stored, "select 1 as versions")[0]) }}
{% endmacro %}

{% macro compare_map(request, stored, plan) %}
    {% set work, notes = elt_dbt.mapped_rows(request, plan) %}
    {% set result = elt_dbt.mapped_result(request, stored, plan, work, notes) %}
    {% if elt_dbt.is_on("elt_preview_maps") %} {{ return(elt_dbt.preview_map(result)) }} {% endif %}
    {% if result.counts.new and plan.key %} {% do elt_dbt.check_other_maps(request) %} {% endif %}
    {{ return(result) }}
{% endmacro %}

{% macro preview_map(result) %}
    {% set summary = "Previewed only: it would insert {new:,} and update {changed:,} rows." %}
    {% set lines = [summary.format(**result.counts)] + result.notes %}
    {% for write in result.writes %}
        {% do lines.append(modules.re.sub("(?m)^\\s+| +$", "", write.sql) | trim ~ ";") %}
    {% endfor %}
    {{ return(elt_dbt.skipped("previewed", lines | join("\n"))) }}
{% endmacro %}
