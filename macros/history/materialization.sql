{% macro history_materialization(name) %}
    {{
        return(
            elt_dbt.new_materialization(
                noun="history",
                setting_names=elt_dbt.shared_settings()
                + ["changed_at", "keep_identical", "follow", "staged"],
                modes=["full", "incremental", "events"],
                reserved=elt_dbt.reserved_names(),
                inspect=elt_dbt.inspect_history,
                own_columns=elt_dbt.history_columns,
                compare=elt_dbt.compare_history,
                list_writes=elt_dbt.list_history_writes,
            )
        )
    }}
{% endmacro %}

{% macro history_columns(request, stored) %}
    {% set types = dict.fromkeys(["valid_from", "valid_to"], elt_dbt.warehouse_facts().timestamp) %}
    {% if not request.settings.key %} {% do types.update(_elt_copy="bigint") %} {% endif %}
    {{ return(elt_dbt.typed_columns(types)) }}
{% endmacro %}

{% macro compare_history(request, stored, plan) %}
    {% set open_rows = elt_dbt.open_versions_sql(stored, plan) if stored.versions else none %}
    {% set result = (
        elt_dbt.compare_feed(request, stored, plan, open_rows)
        if request.settings.load == "events"
        else elt_dbt.compare_rows(request, plan, open_rows)
    ) %}
    {% if not request.landing %} {{ return(result) }} {% endif %}
    {{ return(dict(result, state=dict({"landing": request.landing.id}, **result.state))) }}
{% endmacro %}

{% macro open_versions_sql(stored, plan) %}
    {% set names = stored.tables.target | map(attribute="name") | map("lower") %}
    {% set copy = "_elt_copy" if "_elt_copy" in names else "cast(null as bigint) as _elt_copy" %}
    {% set own = ["valid_from"] + ([] if plan.key else [copy]) %}
    {{ elt_dbt.stored_rows_sql(stored, plan, "target", own) }}
    where valid_to = {{ elt_dbt.open_end() }}
{% endmacro %}
