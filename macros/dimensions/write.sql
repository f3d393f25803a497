{# The statements that apply a dimension's changes. New surrogate keys are assigned only here. #}
{% macro list_dimension_writes(request, stored, plan, result) %}
    {% set dimension, member_changes, table = stored.dimension, result.work, request.target %}
    {% set writes = elt_dbt.follow_settings(request, stored, plan, member_changes.members) %}
    {% for keys in member_changes.removed %}
        {% set delete = "delete from {} where {} in (select _elt_key from {})" %}
        {% do writes.append({"sql": delete.format(table, dimension.surrogate.quoted, keys)}) %}
    {% endfor %}
    {% do writes.extend(elt_dbt.change_members(request, dimension, plan, member_changes)) %}
    {% if not member_changes.opening %} {{ return(dict(result, writes=writes)) }} {% endif %}

    {% set rows, highest = elt_dbt.keyed_rows(request, plan, member_changes, dimension) %}
    {% set own = dict(elt_dbt.own_values(dimension), **{dimension.surrogate.quoted: "_elt_key"}) %}
    {% do writes.append(elt_dbt.copy_rows(plan, "(" ~ rows ~ ") as keyed", table, own)) %}
    {{ return(dict(result, writes=writes, state=dict(result.state, highest_key=highest))) }}
{% endmacro %}

{#
    The writes that bring existing rows in line with settings that have changed since the last load.
#}
{% macro follow_settings(request, stored, plan, members) %}
    {% set settings, dimension = request.settings, stored.dimension %}
    {% set table, writes = request.target, [] %}
    {% if dimension.marks_deletes and dimension.unmarked %}
        {% set update = "update {} set is_deleted = {} where is_deleted is null" %}
        {% do writes.append({"sql": update.format(table, elt_dbt.flag_sql(0))}) %}
    {% endif %}
    {% if settings.unknown_member and not dimension.has_unknown_member %}
        {% do writes.append({"sql": elt_dbt.add_unknown_member_sql(table, dimension)}) %}
    {% endif %}
    {% if not stored.versions or settings.from_history %} {{ return(writes) }} {% endif %}
    {% if settings.backdate_first_version and not (stored.last and stored.last.is_backdated) %}
        {% set update = "update {0} set valid_from= {1} where version = 1 and valid_from > {1}" %}
        {% do writes.append({"sql": update.format(table, elt_dbt.beginning_of_time())}) %}
    {% endif %}
    {% if elt_dbt.type1_columns(plan) and elt_dbt.role_moved(plan.columns, "type1_columns") %}
        {% set latest = elt_dbt.work_table(request, elt_dbt.latest_members_sql(members)) %}
        {% do writes.append(elt_dbt.spread_type1_values(table, dimension, plan, latest)) %}
    {% endif %}
    {{ return(writes) }}
{% endmacro %}

{# The updates of existing rows. #}
{% macro change_members(request, dimension, plan, member_changes) %}
    {% set table, rows, writes = request.target, member_changes.table, [] %}
    {% if member_changes.rewriting %}
        {% set values = elt_dbt.own_values(dimension, "incoming.") %}
        {% for column in member_changes.rewritten_columns if "key" not in column.roles %}
            {% do values.update({column.quoted: "incoming." ~ column.quoted}) %}
        {% endfor %}
        {% set write = elt_dbt.update_members(table, dimension, values, rows, "_elt_opens = 0") %}
        {% do writes.append(dict(write, expected=member_changes.rewriting)) %}
    {% endif %}
    {% if member_changes.closing %}
        {% set values = {
            "valid_to": elt_dbt.time_literal(request.as_of),
            "is_latest": elt_dbt.flag_sql(0),
        } %}
        {% set write = elt_dbt.update_members(table, dimension, values, rows, "_elt_opens = 1") %}
        {% do writes.append(dict(write, expected=member_changes.closing)) %}
    {% endif %}
    {% if member_changes.spreads_type1 and elt_dbt.type1_columns(plan) %}
        {% do writes.append(elt_dbt.spread_type1_values(table, dimension, plan, rows)) %}
    {% endif %}
    {{ return(writes) }}
{% endmacro %}

{% macro update_members(table, dimension, values, changes, condition) %}
    {% set key = dimension.surrogate.quoted %}
    {% set is_named = elt_dbt.bare_name(table) ~ "." ~ key ~ " = incoming._elt_prior" %}
    {% set update = elt_dbt.joined_update_sql(table, values, changes, [is_named, condition]) %}
    {% set written = "{} where {} in (select _elt_prior from {} where {})" %}
    {{ return({"sql": update, "written": written.format(table, key, changes, condition)}) }}
{% endmacro %}

{# Gives every version of a key the Type 1 values of that key's row in `rows`. #}
{% macro spread_type1_values(table, dimension, plan, rows) %}
    {% set columns, kept, values = elt_dbt.type1_columns(plan), elt_dbt.bare_name(table), {} %}
    {% for column in columns %}
        {% do values.update({column.quoted: "incoming." ~ column.quoted}) %}
    {% endfor %}
    {% set conditions = [
        elt_dbt.rows_agree(plan.key, "incoming", kept, joining=true),
        elt_dbt.is_member_sql(dimension.surrogate, dimension.erased, kept ~ "."),
        "not (" ~ elt_dbt.rows_agree(columns, "incoming", kept) ~ ")",
    ] %}
    {{ return({"sql": elt_dbt.joined_update_sql(table, values, rows, conditions)}) }}
{% endmacro %}

{#
    The SQL for the dimension's own columns, except the surrogate key. `row` is the qualifier of the
    change row.
#}
{% macro own_values(dimension, row="") %}
    {% set values = {} %}
    {% if dimension.is_versioned %}
        {% set is_latest = "case when {}valid_to = {} then 1 else 0 end".format(
            row, elt_dbt.open_end()
        ) %}
        {% do values.update(valid_from=row ~ "valid_from", valid_to=row ~ "valid_to") %}
        {% do values.update(is_latest=elt_dbt.flag_sql(is_latest), version=row ~ "_elt_version") %}
    {% endif %}
    {% if dimension.marks_deletes %}
        {% do values.update(is_deleted=elt_dbt.flag_sql(row ~ "_elt_deleted")) %}
    {% endif %}
    {{ return(values) }}
{% endmacro %}

{% macro add_unknown_member_sql(table, dimension) %}
    {% set own = dict(
        elt_dbt.own_values(dimension),
        **{dimension.surrogate.quoted: elt_dbt.unknown_key()}
    ) %}
    {% set insert %}
        insert into {{ table }} ({{ own | join(", ") }})
        select {{ own.values() | join(", ") }}
        from (
            select {{ elt_dbt.beginning_of_time() }} as valid_from, {{ elt_dbt.open_end() }} as valid_to, 1 as _elt_version, 0 as _elt_deleted
        ) as nobody
    {% endset %}
    {{ return(insert) }}
{% endmacro %}
