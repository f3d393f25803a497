{#
    Finds the rows and columns of a dimension that hold values which are erased from a history. The
    models between the two can do anything, so a dimension's column counts as a copy of the
    history's only if it has the same name and matching values. Whatever cannot be decided is
    reported to the user as a doubt.
#}
{#
    Returns the same fields as erased_by_name. Each doubt has a `code` and the `names` of some
    columns.
#}
{% macro erased_through_history(request, stored, built, order) %}
    {% set sides = elt_dbt.both_sides(request, built, order) %}
    {% set needs_link = order.narrows or not order.columns %}
    {% set doubt = elt_dbt.doubt_of_link(sides, order) if needs_link else none %}
    {% set rows = (
        elt_dbt.selected_members_sql(stored, built, sides, order)
        if needs_link and not doubt
        else sides.members
    ) %}
    {% set columns, doubts = (
        elt_dbt.traced_columns(built, sides, order, rows) if order.columns else ([], [])
    ) %}
    {% if order.columns and not columns and not doubts %} {{ return({"rows": none, "doubts": []}) }}
    {% elif doubt %} {{ return({"rows": none, "doubts": [doubt]}) }}
    {% elif needs_link and sides.unmatched and order.filters(sides.shared) is none %}
        {% do doubts.append({"code": "unfiltered_members", "names": []}) %}
    {% elif elt_dbt.count_stuck(built, sides, order) %}
        {% do doubts.append({"code": "later_versions", "names": []}) %}
    {% endif %}
    {{ return({"rows": rows, "columns": columns, "doubts": doubts}) }}
{% endmacro %}

{#
    Describes the dimension and the history side by side.
    - shared: the columns that both have, under the history's names and in a type that holds both.
    - ours: the dimension's column for each of the history's column names.
    - link: the shared columns by which a member is found in the history, or none.
    - members, versions: the SQL of the dimension and of the history, with the shared columns.
    - named: the SQL of the versions that match the filters.
    - is_shortened: whether a prune or an undo has removed versions from the history.
    - unmatched: how many members have link values that the history lacks.
#}
{% macro both_sides(request, built, order) %}
    {% set history = order.history.relation %}
    {% set theirs = elt_dbt.data_columns(
        elt_dbt.comparable_columns(history).values() | list, elt_dbt.reserved_names()
    ) %}
    {% set shared, ours, members, versions = [], {}, [], ["valid_from", "valid_to"] %}
    {% for column in theirs %}
        {% set own = elt_dbt.named_column(built.data, column.name, {}, built.reserved) %}
        {% set type = own and elt_dbt.type_holding_both(own.type, column.type) %}
        {% do ours.update({column.name: own} if own else {}) %}
        {% if type %}
            {% do shared.append(dict(column, type=type, forms=elt_dbt.exact_forms(type, type))) %}
            {% do members.append(elt_dbt.read_as(own, type) ~ " as " ~ column.quoted) %}
            {% do versions.append(elt_dbt.read_as(column, type) ~ " as " ~ column.quoted) %}
        {% endif %}
    {% endfor %}
    {% set versions = "select {} from {}".format(versions | join(", "), history) %}
    {% set shortenings = (
        elt_dbt.is_audit_of_sql([history]) ~ " and status in ('pruned', 'undone')"
    ) %}
    {#
        There are no filters if a filtered column is newer than the last load, and so only in the
        lake.
    #}
    {% set filters = order.filters(theirs) %}
    {% set sides = {
        "shared": shared,
        "ours": ours,
        "link": elt_dbt.link_of(built, shared, ours, order),
        "members": elt_dbt.dated_members_sql(built, members),
        "versions": versions,
        "is_shortened": elt_dbt.count_where(
            request.audit ~ " as loads", {"total": shortenings}
        ).total,
        "named": versions
        ~ " where "
        ~ ("1 = 0" if filters is none else elt_dbt.filter_sql(filters)),
    } %}
    {% set unmatched = sides.link and elt_dbt.count_unmatched(sides, sides.members, sides.link) %}
    {{ return(dict(sides, unmatched=unmatched)) }}
{% endmacro %}

{% macro type_holding_both(one, other) %}
    {% if elt_dbt.type_holds(one, other) %} {{ return(one) }} {% endif %}
    {{ return(other if elt_dbt.type_holds(other, one) else none) }}
{% endmacro %}

{#
    The link must be part of the natural key. Otherwise a member could hold other people's values
    too.
#}
{% macro link_of(built, shared, ours, order) %}
    {% set key, link = order.history.key, [] %}
    {% for column in shared if ours[column.name] in built.key and (not key or column.name in key) %}
        {% do link.append(column) %}
    {% endfor %}
    {% set is_whole = link | length == (key or built.key) | length %}
    {{ return(link if is_whole and (key or order.filters(link) is not none) else none) }}
{% endmacro %}

{# How many of `rows` agree with no version of the history in these columns. #}
{% macro count_unmatched(sides, rows, columns) %}
    {% set unmatched = elt_dbt.rows_by_key_sql(
        "(" ~ rows ~ ") as kept", columns, "(" ~ sides.versions ~ ")", is_in=false
    ) %}
    {{ return(elt_dbt.count_where("(" ~ unmatched ~ ") as strangers", {"total": "1 = 1"}).total) }}
{% endmacro %}

{#
    Returns a doubt, unless the link columns hold the history's values and do not merely share its
    names.
#}
{% macro doubt_of_link(sides, order) %}
    {% if not sides.link %} {{ return({"code": "other_key", "names": []}) }} {% endif %}
    {% if not sides.unmatched and order.history.is_only_input %} {{ return(none) }} {% endif %}
    {% if not sides.unmatched or sides.is_shortened %}
        {% for column in sides.shared if column not in sides.link and elt_dbt.agrees_now(sides, column) %}
            {{ return(none) }}
        {% endfor %}
    {% endif %}
    {{ return({"code": "other_values", "names": sides.link | map(attribute="name") | list}) }}
{% endmacro %}

{#
    Whether the live members that occur in the history agree with it in this column, and at least
    one of them has a value there.
#}
{% macro agrees_now(sides, column) %}
    {% set live = "(" ~ elt_dbt.live_members_sql(sides.members) ~ ") as kept" %}
    {% set known = elt_dbt.rows_by_key_sql(live, sides.link, "(" ~ sides.versions ~ ")") %}
    {% set rows = elt_dbt.with_value_sql(known, column) %}
    {% set filled = elt_dbt.count_where("(" ~ rows ~ ") as filled", {"total": "1 = 1"}).total %}
    {{
        return(
            filled and not elt_dbt.count_unmatched(sides, rows, elt_dbt.with_link(sides, column))
        )
    }}
{% endmacro %}

{% macro with_link(sides, column) %}
    {{ return((sides.link or []) | reject("eq", column) | list + [column]) }}
{% endmacro %}

{% macro with_value_sql(rows, column) %}
    select * from ({{ rows }}) as candidates where {{ column.quoted }} is not null
{% endmacro %}

{#
    The members to erase. The filters are also applied to the dimension itself, because it keeps
    rows that a prune or an undo has removed from the history. If the history keeps a key, only
    those of its rows are erased that match the filters themselves.
#}
{% macro selected_members_sql(stored, built, sides, order) %}
    {% set rows = elt_dbt.linked_members_sql(sides, order) %}
    {% if order.filters(sides.shared) %}
        {% set keys = "select _elt_key from ({}) as linked union all {}".format(
            rows, elt_dbt.matching_members_sql(built, sides, order, is_stuck=0)
        ) %}
        {% set select = "select * from ({}) as members where _elt_key in ({})" %}
        {% set rows = select.format(sides.members, keys) %}
    {% endif %}
    {% if not order.before %} {{ return(rows) }} {% endif %}
    {{ elt_dbt.early_members_sql(stored, built, sides, rows, elt_dbt.time_literal(order.before)) }}
{% endmacro %}

{#
    All rows of the keys that match the filters in the history, and of the keys that match them in
    the dimension and are missing from the history.
#}
{% macro linked_members_sql(sides, order) %}
    {% set link, filters = elt_dbt.column_list(sides.link), order.filters(sides.shared) %}
    {% set keys = ["select {} from ({}) as named".format(link, sides.named)] %}
    {% if filters is not none %}
        {% set own = "(select * from ({}) as named where {}) as kept".format(
            sides.members, elt_dbt.filter_sql(filters)
        ) %}
        {% set lost = elt_dbt.rows_by_key_sql(
            own, sides.link, "(" ~ sides.versions ~ ")", is_in=false
        ) %}
        {% do keys.append("select {} from ({}) as named".format(link, lost)) %}
    {% endif %}
    {{
        elt_dbt.rows_by_key_sql(
            "(" ~ sides.members ~ ") as kept", sides.link, "(" ~ keys | join(" union all ") ~ ")"
        )
    }}
{% endmacro %}

{#
    The keys of the rows that match the filters. Only a member's earliest versions can be erased, so
    a matching version is stuck if it follows a version that stays.
#}
{% macro matching_members_sql(built, sides, order, is_stuck) %}
    {% set meets = elt_dbt.filter_sql(order.filters(sides.shared)) %}
    select _elt_key
    from
        (
            select
                members.*,
                {% if built.is_versioned and not order.columns %}
                    case
                        when
                            valid_from > min(
                                case
                                    when {{ meets }} then {{ elt_dbt.open_end() }} else valid_from
                                end
                            ) over (partition by {{ elt_dbt.grouping_of(sides.link) | join(", ") }})
                        then 1
                        else 0
                    end
                {% else %} 0
                {% endif %} as _elt_is_stuck
            from ({{ sides.members }}) as members
        ) as classified
    where {{ meets }} and _elt_is_stuck = {{ is_stuck }}
{% endmacro %}

{% macro count_stuck(built, sides, order) %}
    {% if order.columns or not built.is_versioned or not order.filters(sides.shared) %}
        {{ return(0) }}
    {% endif %}
    {% set rows = (
        "({} and _elt_key not in (select _elt_key from ({}) as linked)) as stuck".format(
            elt_dbt.matching_members_sql(built, sides, order, is_stuck=1),
            elt_dbt.linked_members_sql(sides, order),
        )
    ) %}
    {{ return(elt_dbt.count_where(rows, {"total": "1 = 1"}).total) }}
{% endmacro %}

{# The `rows` whose values come from a version that began before the time `before`. #}
{% macro early_members_sql(stored, built, sides, rows, before) %}
    {% set by_link = "over (partition by " ~ elt_dbt.grouping_of(sides.link) | join(", ") ~ ")" %}
    select distinct kept._elt_key
    from ({{ rows }}) as kept
    left join
        (
            select
                {{ elt_dbt.column_list(sides.link) }},
                max(
                    case when valid_from < {{ before }} then valid_to end
                ) {{ by_link }} as _elt_until,
                min(
                    case when valid_from >= {{ before }} then valid_from end
                ) {{ by_link }} as _elt_next
            from ({{ sides.versions }}) as versions
        ) as bounds
        on {{ elt_dbt.rows_agree(sides.link, "bounds", "kept", joining=true) }}
    where
        {% if built.is_versioned %}
            {# A backdated first version has an early valid_from, whenever it really began. #}
            _elt_began < _elt_until
            or (_elt_began < {{ before }} and (_elt_next is null or valid_to <= _elt_next))
        {% else %}
            _elt_next is null
            or (
                _elt_until is not null
                and _elt_next
                > {{ elt_dbt.time_literal(stored.last.as_of if stored.last else "1900-01-01") }}
            )
            {% if sides.shared | length > sides.link | length %}
                or kept._elt_key in ({{ elt_dbt.stale_members_sql(sides, before) }})
            {% endif %}
        {% endif %}
{% endmacro %}

{#
    The members with a value that only versions before that time have. This happens when a row no
    longer passes the model's filter, so that its member is not updated.
#}
{% macro stale_members_sql(sides, before) %}
    select held._elt_key
    from ({{ sides.members }}) as held
    inner join
        ({{ sides.versions }}) as versions
        on {{ elt_dbt.rows_agree(sides.link, "versions", "held", joining=true) }}
    group by held._elt_key
    having
        {% for column in sides.shared if column not in sides.link %}
            {{ "or" if not loop.first }} max(
                case
                    when
                        held.{{ column.quoted }} is not null
                        and {{ elt_dbt.rows_agree([column], "versions", "held") }}
                    then versions.valid_from
                end
            )
            < {{ before }}
        {% endfor %}
{% endmacro %}

{#
    Returns the dimension's columns to set to NULL, and doubts. Any other column with a value in
    these rows may be derived from an erased column, unless it is a copy of the history's column of
    the same name.
#}
{% macro traced_columns(built, sides, order, rows) %}
    {% set has_value, blanked, unknown = {}, [], [] %}
    {% for column in built.data %}
        {% do has_value.update({loop.index: column.quoted ~ " is not null"}) %}
    {% endfor %}
    {% set table = "{} as members where {} in (select _elt_key from ({}) as selected)" %}
    {% set filled = elt_dbt.count_where(
        table.format(built.members, built.surrogate.quoted, rows), has_value
    ) %}
    {% set members = "select * from " ~ table.format("(" ~ sides.members ~ ")", "_elt_key", rows) %}
    {% for column, total in zip(built.data, filled.values()) if total %}
        {% set name = sides.ours.items() | selectattr("1", "eq", column) | map("first") | first %}
        {% set is_erased = name in order.columns and column not in built.key %}
        {% if is_erased and order.history.is_only_input %} {% do blanked.append(column) %}
        {% elif not elt_dbt.is_copy(sides, members, name) %} {% do unknown.append(column.name) %}
        {% elif is_erased %} {% do blanked.append(column) %}
        {% elif name in order.columns %} {% do unknown.append(column.name) %}
        {% endif %}
    {% endfor %}
    {{ return((blanked, [{"code": "unknown_columns", "names": unknown}] if unknown else [])) }}
{% endmacro %}

{#
    Whether a column is a copy of the history's. If versions have been removed from the history, it
    is enough that the live members agree.
#}
{% macro is_copy(sides, members, name) %}
    {% set column = sides.shared | selectattr("name", "eq", name) | first %}
    {% if not column %} {{ return(false) }} {% endif %}
    {% set rows = elt_dbt.with_value_sql(members, column) %}
    {% if not elt_dbt.count_unmatched(sides, rows, elt_dbt.with_link(sides, column)) %}
        {{ return(true) }}
    {% endif %}
    {{ return(sides.is_shortened and sides.link and elt_dbt.agrees_now(sides, column)) }}
{% endmacro %}
