{# Lines the source's columns up with the stored ones, and returns the column plan. #}
{% macro plan_columns(request, stored, source_columns) %}
    {% set records = elt_dbt.recorded_columns(request, stored) %}
    {% set kept = elt_dbt.kept_columns(request, stored, source_columns, records) %}
    {% set readable = elt_dbt.readable_columns(request, source_columns, kept | list) %}
    {% set pairs, sides = elt_dbt.pair_names(kept | list, readable | list), [] %}
    {% for name, old in kept.items() %}
        {% do sides.append((name, readable.pop(pairs.get(name), none), old)) %}
    {% endfor %}
    {% for name, source in readable.items() if request.settings.follow == "source" %}
        {% do sides.append((name, source, none)) %}
    {% endfor %}
    {% set columns = elt_dbt.planned_columns(request, stored, sides, records) %}
    {% if not columns | selectattr("source") | list %}
        {% do elt_dbt.refuse(request, "no_columns") %}
    {% endif %}
    {% set plan = elt_dbt.with_drift(
        request, stored, elt_dbt.plan_roles(request, stored, source_columns, columns)
    ) %}
    {{ return(dict(plan, layouts=elt_dbt.table_layouts(request, stored, plan))) }}
{% endmacro %}

{# Each of `sides` has a column's name from now on, the source's column and the stored column. #}
{% macro planned_columns(request, stored, sides, records) %}
    {% set columns, exact_forms = [], elt_dbt.dialect("exact_forms") %}
    {% for name, source, old in sides %}
        {% set known = source or old %}
        {% set differs = (
            source and old and source.type.name != old.type.name and not stored.is_blank
        ) %}
        {% set type = (
            elt_dbt.type_for_both(request, stored, source, old) if differs else known.type
        ) %}
        {% set last = records.get(old.name) if old else none %}
        {% set column = {
            "name": name,
            "quoted": known.quoted if known.name == name else elt_dbt.quote_name(name),
            "type": type,
            "forms": exact_forms(type, known.type),
            "source": source,
            "stored": old,
            "last": last,
            "since": last.since if last and last.source else stored.number,
            "roles": [],
        } %}
        {% do columns.append(column) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro type_for_both(request, stored, source, old) %}
    {% set type = elt_dbt.common_type(
        old, source.type, elt_dbt.rows_holding(request, stored, old)
    ) %}
    {% if not type %}
        {% set too = " and its log's" if stored.tables.get("log") else "" %}
        {% do elt_dbt.refuse(
            request, "no_common_type", source.name, old.declared, source.declared, too
        ) %}
    {% endif %}
    {{ return(type) }}
{% endmacro %}

{#
    The rows that hold all of a stored column's values. The log is enough only if the whole history
    derives from it.
#}
{% macro rows_holding(request, stored, column) %}
    {% if column not in stored.tables.get("log", []) %} {{ return(stored.relations.target) }}
    {% elif request.settings.load == "events" and not stored.spell %}
        {{ return(stored.relations.log) }}
    {% endif %}
    {% set both = "(select {0} from {1} union all select {0} from {2}) as both_tables" %}
    {{ return(both.format(column.quoted, stored.relations.target, stored.relations.log)) }}
{% endmacro %}

{# The stored data columns, under the names that they have once `renamed` is applied. #}
{% macro kept_columns(request, stored, source_columns, records) %}
    {% set existing = stored.tables.target or stored.tables.log or [] %}
    {% set columns, kept = elt_dbt.data_columns(existing, request.materialization.reserved), {} %}
    {% set renames = elt_dbt.pending_renames(
        request, source_columns, columns | map(attribute="name") | list, records
    ) %}
    {% for column in columns %}
        {% do kept.update({renames.get(column.name, column.name): column}) %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}

{# A table's columns without our own. #}
{% macro data_columns(columns, reserved) %}
    {% set names = elt_dbt.stored_names(columns | map(attribute="name"), reserved) %}
    {% set found = [] %}
    {% for column, name in zip(columns, names) if column.name == name %}
        {% do found.append(column) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# The source's columns without the excluded ones, by the names under which they would be stored. #}
{% macro readable_columns(request, source_columns, kept_names) %}
    {% set settings, reserved = request.settings, request.materialization.reserved %}
    {% set names, landing = source_columns | map(attribute="name") | list, elt_dbt.landing_of(
        source_columns
    ) %}
    {% set excluded, readable = landing.columns | list if landing else [], {} %}
    {% set dates = ["valid_from", "valid_to"] if settings.from_history else [] %}
    {% for name in settings.exclude_columns %}
        {% set found = [] %}
        {% for spelling in elt_dbt.later_names(name, settings.renamed) %}
            {% do found.extend(elt_dbt.pair_names([spelling], names).values()) %}
        {% endfor %}
        {% do excluded.extend(found) %}
        {% set was_kept = elt_dbt.find_name(elt_dbt.stored_name(name, reserved), kept_names) %}
        {% if not found and (name | lower in names | map("lower") or not was_kept) %}
            {% do elt_dbt.unknown_column(request, source_columns, "exclude_columns", name) %}
        {% endif %}
    {% endfor %}
    {% for column, name in zip(source_columns, elt_dbt.stored_names(names, reserved)) if column.name not in excluded and column.name | lower not in dates %}
        {% if name in readable %}
            {% do elt_dbt.refuse(
                request, "reserved_clash", readable[name].name, column.name, name
            ) %}
        {% endif %}
        {% do readable.update({name: column}) %}
    {% endfor %}
    {{ return(readable) }}
{% endmacro %}

{# A source-wide default (`optional`) may name a column that this table does not have. #}
{% macro unknown_column(request, source_columns, setting, name) %}
    {% set landing = elt_dbt.landing_of(source_columns) or {} %}
    {% set names = source_columns | map(attribute="name") | reject("in", landing.columns) | list %}
    {% if names | map("lower") | select("eq", name | lower) | list | length > 1 %}
        {% do elt_dbt.refuse(request, "ambiguous_column", setting, name) %}
    {% elif setting not in request.settings.optional or setting in ["key", "changed_at"] %}
        {# An excluded column does not reach the stage. #}
        {% if landing and elt_dbt.find_name(
            name, request.settings.exclude_columns
        ) and setting not in ["exclude_columns", "ignore"] %}
            {% do elt_dbt.refuse(request, "excluded_column", setting, name) %}
        {% endif %}
        {% do elt_dbt.refuse(
            request, "unknown_column", setting, name, names | join(", ") | truncate(500)
        ) %}
    {% endif %}
{% endmacro %}

{# For each planned column by name, the one of a table's `existing` columns that holds it today. #}
{% macro holding_columns(columns, existing) %}
    {% set by_name, holders = dict(zip(existing | map(attribute="name"), existing)), {} %}
    {# Old names first: a new column may have taken the name of one that is being renamed. #}
    {% for column in columns if column.stored and column.stored.name in by_name %}
        {% do holders.update({column.name: by_name.pop(column.stored.name)}) %}
    {% endfor %}
    {% set others = columns | map(attribute="name") | reject("in", holders) | list %}
    {% for name, found in (elt_dbt.pair_names(others, by_name | list) if others else {}).items() %}
        {% do holders.update({name: by_name[found]}) %}
    {% endfor %}
    {{ return(holders) }}
{% endmacro %}
