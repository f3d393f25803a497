{#
    Finds the selected rows in a site (see places.sql), whose columns may have other names and types
    than the history's.
#}
{#
    Returns two conditions, and a row is selected if it meets either. `own` tests the row's own
    values against the filters. `like` matches it with the row `incoming` of the selected
    identities. A condition is none if the site lacks the columns for it.
#}
{% macro site_conditions(erasing, site) %}
    {% set holders, seen = elt_dbt.holders_in(site, erasing.names), elt_dbt.seen_sql(
        erasing, site
    ) %}
    {% set filter, is_keyed = elt_dbt.site_filter_sql(erasing, site), erasing.plan.key %}
    {% set always = [elt_dbt.is_data_sql(site), elt_dbt.has_values_sql(erasing, site)] %}
    {% set own = filter and (always + [filter, elt_dbt.is_early_sql(erasing, seen)]) | join(
        " and "
    ) %}
    {% set lacking = erasing.identity | rejectattr("name", "in", holders) | list %}
    {#
        Without a key, a row that has a start time is selected by that time alone, because it may be
        a later copy of a selected row.
    #}
    {% set is_dated = site.role == "history" or (erasing.appended_at and site.role != "kept") %}
    {% set needs_like = is_keyed or (filter and erasing.before and not is_dated) %}
    {% if lacking or not erasing.selected or not needs_like %}
        {{ return({"own": own, "like": none}) }}
    {% endif %}
    {% set like = always + ([] if is_keyed else [filter]) %}
    {% for column in erasing.identity %}
        {% do like.append(elt_dbt.same_value_sql(column, holders[column.name])) %}
    {% endfor %}
    {% if erasing.before %}
        {# The delete row that ended a version may repeat that version's values. #}
        {% set deleted = (
            elt_dbt.own_sql(site, "_elt_deleted")
            or elt_dbt.own_sql(site, "_elt_change")
            or (
                erasing.tells_deletes
                and site.has_source_names
                and "incoming._elt_is_gone"
            )
        ) %}
        {% set at_end = " or {} = incoming._elt_until and {} = 1".format(seen, deleted) if deleted %}
        {% do like.append("({} < incoming._elt_until{})".format(seen, at_end or "")) %}
    {% endif %}
    {{ return({"own": own, "like": like | join(" and ")}) }}
{% endmacro %}

{# The filters as a condition on the site's columns. None if the site lacks a filtered column. #}
{% macro site_filter_sql(erasing, site) %}
    {% set holders, filters = elt_dbt.holders_in(site, erasing.names), [] %}
    {% for column in erasing.plan.columns if column.name in erasing.order.filters %}
        {% set held = holders.get(column.name) %}
        {% if not held %} {{ return(none) }} {% endif %}
        {% if elt_dbt.type_holds(column.type, held.type) %}
            {% set held = dict(column, quoted=elt_dbt.read_as(held, column.type)) %}
        {% endif %}
        {% do filters.append(erasing.order.filter_on(column.name, held)) %}
    {% endfor %}
    {{ return(elt_dbt.filter_sql(filters)) }}
{% endmacro %}

{# Compares two values in the wider of their types, so that no cast can fail, or else as text. #}
{% macro same_value_sql(column, held) %}
    {% set ours = dict(column, quoted="incoming." ~ column.quoted) %}
    {% set type = (
        column.type
        if elt_dbt.type_holds(column.type, held.type)
        else (
            held.type
            if elt_dbt.type_holds(held.type, column.type)
            else elt_dbt.standard_type("text")
        )
    ) %}
    {{
        return(
            elt_dbt.values_agree(
                type, elt_dbt.read_as(ours, type), elt_dbt.read_as(held, type), joining=true
            )
        )
    }}
{% endmacro %}

{#
    A condition: the row holds data. A captured TRUNCATE holds none, and neither do a log's marker
    rows, except the originals that a correction kept.
#}
{% macro is_data_sql(site) %}
    {% set kind = elt_dbt.own_sql(site, "_elt_deleted") or elt_dbt.own_sql(site, "_elt_change") %}
    {{
        return(
            "{} in (0, 1, {})".format(kind, elt_dbt.mark_codes().corrected) if kind else "1 = 1"
        )
    }}
{% endmacro %}

{% macro blanked_in(erasing, site) %}
    {% set found = [] %}
    {% for name, held in elt_dbt.holders_in(site, erasing.names).items() if name in erasing.order.columns %}
        {% do found.append(held) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# A condition: the row still has something to erase. #}
{% macro has_values_sql(erasing, site) %}
    {% if not erasing.order.columns %} {{ return("1 = 1") }} {% endif %}
    {% set names = elt_dbt.blanked_in(erasing, site) | map(attribute="quoted") | list %}
    {{ return("(" ~ names | join(" is not null or ") ~ " is not null)" if names else "1 = 0") }}
{% endmacro %}

{#
    The SQL for a time at which the row's values were valid. A row without a date counts as current.
#}
{% macro seen_sql(erasing, site) %}
    {% set present = elt_dbt.time_literal(modules.datetime.datetime(2999, 12, 30)) %}
    {% set timestamp, began = elt_dbt.standard_type("timestamp"), elt_dbt.own_sql(
        site, "valid_from"
    ) %}
    {% set changed_at = erasing.plan.changed_at and elt_dbt.holders_in(site, erasing.names).get(
        erasing.plan.changed_at.name
    ) %}
    {% if erasing.appended_at and site.role == "diff" %}
        {{ return(elt_dbt.time_literal(erasing.appended_at)) }}
    {% elif not site.has_source_names %}
        {% set indicator = elt_dbt.own_sql(site, "indicator") %}
        {% set in_diff = "case when {} = 'D' then {} else {} end".format(
            indicator, began, present
        ) %}
        {{ return(in_diff if indicator else began or elt_dbt.logged_at_sql(erasing, site)) }}
    {% elif elt_dbt.own_sql(site, "_elt_commit") %}
        {{ return("cast({} as {})".format(elt_dbt.own_sql(site, "_elt_commit"), timestamp.name)) }}
    {% elif changed_at and changed_at.type.family in ["date", "timestamp", "instant"] %}
        {{ return(elt_dbt.read_as(changed_at, timestamp)) }}
    {% endif %}
    {% set landing = elt_dbt.landing_of(site.columns) %}
    {{ return(elt_dbt.time_literal(landing.as_of) if landing else present) }}
{% endmacro %}

{#
    When a log row took effect. A change dated before its spell took effect at the spell's first
    moment.
#}
{% macro logged_at_sql(erasing, site) %}
    {% set time, spell = elt_dbt.own_sql(site, "_elt_changed_at"), erasing.spell %}
    {% if not spell %} {{ return(time) }} {% endif %}
    {% set moved = "case when {0} >= {1} and {2} < {3} then {3} else {2} end" %}
    {% set load, first = elt_dbt.own_sql(site, "_elt_load"), elt_dbt.first_moment_sql(
        spell.after
    ) %}
    {{ return(moved.format(load, spell.since, time, first)) }}
{% endmacro %}

{#
    Selects `value` as _elt_value from each selected row. None if the site lacks the columns to find
    them.
#}
{% macro selected_in_sql(erasing, site, value="1") %}
    {% set found, selects = elt_dbt.site_conditions(erasing, site), [] %}
    {% set select = "select {} as _elt_value from {}".format(value, site.rows) %}
    {% if found.own %} {% do selects.append(select ~ " where " ~ found.own) %} {% endif %}
    {% if found.like %}
        {% do selects.append(
            "{} inner join {} as incoming on {} where case when {} then 1 else 0 end = 0".format(
                select, erasing.selected, found.like, found.own or "1 = 0"
            )
        ) %}
    {% endif %}
    {{ return(selects | join(" union all ") or none) }}
{% endmacro %}

{% macro count_selected(erasing, site, value="1") %}
    {% set select = elt_dbt.selected_in_sql(erasing, site, value) %}
    {{
        return(
            select
            and elt_dbt.count_where(
                "(" ~ select ~ ") as found", {"total": "_elt_value = 1"}
            ).total
        )
    }}
{% endmacro %}

{# The writes that delete a site's selected rows, or set the erased columns to NULL in them. #}
{% macro site_writes(erasing, site) %}
    {% set found, table, blanks = elt_dbt.site_conditions(erasing, site), site.table, {} %}
    {% for held in elt_dbt.blanked_in(erasing, site) %}
        {% do blanks.update({held.bare: "null"}) %}
    {% endfor %}
    {% if erasing.order.columns and not blanks %} {{ return([]) }} {% endif %}
    {% set assignments, writes = blanks.items() | map("join", " = ") | join(", "), [] %}
    {% set start = "update {0} set {1}" if blanks else "delete from {0}" %}
    {% if found.own %}
        {% do writes.append({"sql": start.format(table, assignments) ~ " where " ~ found.own}) %}
    {% endif %}
    {% if found.like %}
        {% set statement = (
            elt_dbt.joined_update_sql(table, blanks, erasing.selected, [found.like])
            if blanks
            else elt_dbt.joined_delete_sql(table, erasing.selected, found.like)
        ) %}
        {% do writes.append({"sql": statement}) %}
    {% endif %}
    {{ return(writes) }}
{% endmacro %}

{% macro joined_delete_sql(table, rows, condition) %}
    {% set statement = (
        "delete from {} using {} as incoming where {}"
        if elt_dbt.warehouse_facts().joins_for_exists
        else "delete from {} where exists (select 1 from {} as incoming where {})"
    ) %}
    {{ return(statement.format(table, rows, condition)) }}
{% endmacro %}
