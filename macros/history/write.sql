{# The statements that apply a checked diff to a history, and replace the diff table's rows. #}
{% macro list_history_writes(request, stored, plan, result) %}
    {% if request.settings.load == "events" %}
        {% set diff, (fresh, versions) = result.diff, result.work %}
        {% set writes = elt_dbt.extend_log(stored, plan, fresh) + elt_dbt.replace_versions(
            request, stored, plan, versions, versions
        ) %}
    {% elif request.settings.load == "capture" %}
        {% set diff, writes = result.diff, elt_dbt.captured_writes(request, plan, result) %}
    {% else %}
        {% set diff = elt_dbt.without_identical(request, result) %}
        {% set writes = elt_dbt.close_versions(
            request, plan, result, diff
        ) + elt_dbt.open_versions(request, plan, result, diff) %}
    {% endif %}
    {% set indicators = "'N', 'C', 'D'" ~ (", 'I'" if request.settings.keep_identical) %}
    {% set own, table = {
        "indicator": "indicator",
        "valid_from": "valid_from",
    }, stored.relations.diff %}
    {% do writes.append({"sql": elt_dbt.empty_table_sql(table)}) %}
    {% do writes.append(
        elt_dbt.copy_rows(plan, diff, table, own, "indicator in (" ~ indicators ~ ")")
    ) %}
    {{ return(dict(result, writes=elt_dbt.mark_spell(request, stored) + writes)) }}
{% endmacro %}

{% macro close_versions(request, plan, result, diff) %}
    {% set expected = result.counts.changed + result.counts.deleted %}
    {% if not expected %} {{ return([]) }} {% endif %}
    {% set identity = result.join_key or plan.key or elt_dbt.stored_row_identity(plan) %}
    {% set kept, as_of = elt_dbt.bare_name(request.target), elt_dbt.time_literal(request.as_of) %}
    {% set conditions = [
        "incoming.indicator in ('C', 'D')",
        kept ~ ".valid_to = " ~ elt_dbt.open_end(),
        elt_dbt.meets_open_row(identity, kept, result.is_split),
    ] %}
    {% set update = elt_dbt.joined_update_sql(
        request.target, {"valid_to": as_of}, diff, conditions
    ) %}
    {% set written = request.target ~ " where valid_to = " ~ as_of %}
    {{ return([{"sql": update, "expected": expected, "written": written}]) }}
{% endmacro %}

{# Without a key, a version is identified by all of its stored values. #}
{% macro stored_row_identity(plan) %}
    {% set identity = [
        elt_dbt.own_column("valid_from", "timestamp"),
        elt_dbt.own_column("_elt_copy"),
    ] %}
    {% for column in plan.columns %}
        {% do identity.append(dict(column, forms=elt_dbt.exact_forms(column.type, column.type))) %}
    {% endfor %}
    {{ return(identity) }}
{% endmacro %}

{% macro open_versions(request, plan, result, diff) %}
    {% if not result.counts.new + result.counts.changed %} {{ return([]) }} {% endif %}
    {% set own = {
        "valid_from": elt_dbt.time_literal(request.as_of),
        "valid_to": elt_dbt.open_end(),
    } %}
    {% if not plan.key %} {% do own.update(_elt_copy="_elt_copy") %} {% endif %}
    {{ return([elt_dbt.copy_rows(plan, diff, request.target, own, "indicator in ('N', 'C')")]) }}
{% endmacro %}

{#
    Replaces the versions of `keys` with `versions`. Those from before the table became a feed are
    kept.
#}
{% macro replace_versions(request, stored, plan, versions, keys) %}
    {% set validity = {"valid_from": "valid_from", "valid_to": "valid_to"} %}
    {% set insert = elt_dbt.copy_rows(
        plan, versions, request.target, validity, "_elt_deleted = 0"
    ) %}
    {% set delete = elt_dbt.delete_by_key_sql(request.target, plan.key, keys) %}
    {% set end = elt_dbt.bare_name(request.target) ~ ".valid_to" %}
    {% set is_unfrozen = " and " ~ elt_dbt.is_after_sql(end, stored.spell.after) if stored.spell %}
    {{ return([{"sql": delete ~ is_unfrozen}, insert]) }}
{% endmacro %}
