{#
    The rows that change, with their new values. `_elt_is_hit` is 0 in a row that is only
    renumbered.
#}
{% macro erased_members_sql(stored, built, rows, columns) %}
    {% set marked %}
        select members.*, case when hit._elt_key is null then 0 else 1 end as _elt_is_hit
        from {{ built.members }} as members
        left join ({{ rows }}) as hit on hit._elt_key = members.{{ built.surrogate.quoted }}
    {% endset %}
    {% if columns %} {{ return(elt_dbt.blanked_members_sql(built, marked, columns)) }} {% endif %}
    {% set values = {} %}
    {% for column in built.data %}
        {% do values.update(
            {column.quoted: "case when _elt_is_hit = 0 then " ~ column.quoted ~ " end"}
        ) %}
    {% endfor %}
    {% if built.is_versioned %}
        {# A member's remaining versions are renumbered from 1. #}
        {% set is_first = "_elt_is_hit = 0 and version = _elt_hits + 1" %}
        {% set settings = {"backdate_first_version": (stored.last or {}).is_backdated} %}
        {% do values.update(
            version="version - (1 - _elt_is_hit) * _elt_hits",
            valid_from=elt_dbt.start_sql(settings, "valid_from", is_first),
        ) %}
    {% endif %}
    {{ elt_dbt.changed_members_sql(built, values) }}
    from
        (
            select marked.*, sum(_elt_is_hit) over (partition by {{ built.identity }}) as _elt_hits
            from ({{ marked }}) as marked
        ) as counted
    where _elt_hits > 0
{% endmacro %}

{#
    All versions share the latest version's Type 1 values, so these are erased only if every version
    is selected.
#}
{% macro blanked_members_sql(built, marked, columns) %}
    {% set values, holds = {}, [] %}
    {% for column in columns %}
        {% set is_hit = "_elt_latest_is_hit" if column in built.type1 else "_elt_is_hit" %}
        {% do values.update(
            {column.quoted: "case when {} = 0 then {} end".format(is_hit, column.quoted)}
        ) %}
        {% do holds.append("({} = 1 and {} is not null)".format(is_hit, column.quoted)) %}
    {% endfor %}
    {{ elt_dbt.changed_members_sql(built, values) }}
    from
        (
            select
                marked.*,
                min(_elt_is_hit) over (partition by {{ built.identity }}) as _elt_latest_is_hit
            from ({{ marked }}) as marked
        ) as counted
    where {{ holds | join(" or ") }}
{% endmacro %}

{% macro changed_members_sql(built, values) %}
    select
        {% for column in built.columns.values() if column != built.erased -%}
            {% set name = column.name | lower if column not in built.data -%}
            {{ values.get(column.quoted) or values.get(name) or column.quoted }}
            as {{ column.quoted }},
        {% endfor -%}
        {{ built.surrogate.quoted }} as _elt_prior,
        _elt_is_hit
{% endmacro %}

{% macro with_erased_column(request, built) %}
    {% if built.erased %} {{ return(built) }} {% endif %}
    {% set column = elt_dbt.typed_columns({"_elt_erased": elt_dbt.warehouse_facts().boolean})[0] %}
    {% do elt_dbt.alter_table(request.target, [column]) %}
    {{ return(dict(built, erased=column)) }}
{% endmacro %}

{#
    Uses UPDATE where the warehouse allows it, since a fact table's foreign key may forbid or
    cascade a DELETE.
#}
{% macro erasing_writes(request, built, changes, columns) %}
    {% set table, key, values = request.target, built.surrogate.quoted, {} %}
    {% set moves = elt_dbt.warehouse_facts().fixes_distribution %}
    {% for column in built.columns.values() if column != built.erased %}
        {% if moves or column in (columns or built.data) or (
            not columns and column.name | lower in ["version", "valid_from"]
        ) %}
            {% do values.update({column.quoted: "incoming." ~ column.quoted}) %}
        {% endif %}
    {% endfor %}
    {% if not columns %}
        {% do values.update(_elt_erased=elt_dbt.flag_sql("nullif(incoming._elt_is_hit, 0)")) %}
    {% endif %}
    {% if not moves %}
        {{ return([elt_dbt.update_members(table, built, values, changes, "1 = 1")]) }}
    {% endif %}
    {% set delete = "delete from {} where {} in (select _elt_prior from {})" %}
    {% set insert = "insert into {} ({}) select {} from {} as incoming".format(
        table, values | join(", "), values.values() | join(", "), changes
    ) %}
    {{ return([{"sql": delete.format(table, key, changes)}, {"sql": insert}]) }}
{% endmacro %}
