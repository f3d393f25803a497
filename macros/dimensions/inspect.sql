{% macro inspect_dimension(request) %}
    {% do elt_dbt.check_dimension_settings(request) %}
    {% set stored = elt_dbt.inspect_tables(request) %}
    {% set dimension = elt_dbt.dimension_of(request, stored.tables.target) %}
    {% set dates = ", a version, " ~ elt_dbt.sound_validity() if dimension.is_versioned %}
    {% set extent = elt_dbt.dimension_extent_sql(request, stored, dimension) %}
    {% set stored, found = elt_dbt.inspect_rows(
        request, stored, extent, "a surrogate key" ~ dates
    ) %}
    {#
        The audit remembers the highest key, so that even the key of a removed row is never reused.
    #}
    {% set highest = [(found.top_key or 0) | int, found.highest_key or 0, 0] | max %}
    {% set restarts = request.settings.restart_when_empty and not stored.versions %}
    {% set histories, undone, rewrites = elt_dbt.upstream_audit(request) %}
    {% set undos, upstream_undo = elt_dbt.upstream_undos(request, stored, histories, undone) %}
    {% set dimension = dict(
        elt_dbt.with_upstream_rewrites(stored, dimension, rewrites),
        unmarked=found.unmarked or 0,
        has_unknown_member=(found.unknown_members or 0) > 0,
        highest_key=0 if restarts else highest,
        undos=undos,
    ) %}
    {{ return(dict(stored, dimension=dimension, upstream_undo=upstream_undo)) }}
{% endmacro %}

{# Describes the dimension from the settings and, if the table exists, from its columns. #}
{% macro dimension_of(request, columns) %}
    {% set settings, names = request.settings, columns | map(attribute="name") | list %}
    {% set name = elt_dbt.surrogate_name(model) %}
    {% set name, type = elt_dbt.find_name(name, names) or name, elt_dbt.warehouse_facts().integer %}
    {% set had_deletes = "is_deleted" in names | map("lower") %}
    {% set dimension = elt_dbt.new_dimension(
        surrogate={
            "name": name,
            "quoted": elt_dbt.quote_name(name),
            "type": {"name": type},
            "leads": true,
        },
        is_versioned=not request.materialization.overwrites,
        erased=elt_dbt.erased_column(columns),
        had_deletes=had_deletes,
        marks_deletes=had_deletes
        or settings.load == "full"
        or settings.detect_deletes
        or settings.deleted_when
        or settings.from_history,
    ) %}
    {% if columns %}
        {% do elt_dbt.check_dimension_columns(request, dimension, columns) %}
    {% endif %}
    {{ return(dimension) }}
{% endmacro %}

{% macro check_dimension_settings(request) %}
    {% set settings, facts = request.settings, elt_dbt.warehouse_facts() %}
    {% set name, limit = elt_dbt.surrogate_name(model), facts.max_name_bytes %}
    {% set is_taken = request.materialization.reserved.count(name | lower) > 1 %}
    {% if limit and name.encode() | length > limit %}
        {% set expected = "at most " ~ limit ~ " bytes long" %}
        {% do elt_dbt.refuse(request, "wrong_value", "surrogate_key", name, expected) %}
    {% elif is_taken or name.lower().startswith("_elt_") %}
        {% set expected = "a name that the dimension does not use itself" %}
        {% do elt_dbt.refuse(request, "wrong_value", "surrogate_key", name, expected) %}
    {% elif settings.sequence and not facts.next_value %}
        {% do elt_dbt.refuse(request, "no_sequences") %}
    {% elif settings.sequence and not modules.re.fullmatch(
        "([\\w$]+[.]){0,2}[\\w$]+", settings.sequence
    ) %}
        {% set expected = "a name or schema.name, in letters, digits and _" %}
        {% do elt_dbt.refuse(request, "wrong_value", "sequence", settings.sequence, expected) %}
    {% elif settings.from_history and settings.watermark %}
        {% set expected = "none, since from_history reads every version" %}
        {% do elt_dbt.refuse(request, "wrong_value", "watermark", settings.watermark, expected) %}
    {% endif %}
{% endmacro %}

{% macro check_dimension_columns(request, dimension, columns) %}
    {% set key = columns | selectattr("name", "eq", dimension.surrogate.name) | first %}
    {% set names = columns | map(attribute="name") | map("lower") | list %}
    {% set dates = elt_dbt.count_validity_columns(request, columns) %}
    {% set has_versions = dates == 2 and "version" in names and "is_latest" in names %}
    {% set is_of_type = has_versions if dimension.is_versioned else dates == 0 %}
    {% if not (is_of_type and key and key.type.family in ["integer", "decimal"]) %}
        {% set type = 2 if dimension.is_versioned else 1 %}
        {% do elt_dbt.refuse(request, "not_a_dimension", type, dimension.surrogate.name) %}
    {% endif %}
{% endmacro %}

{% macro dimension_extent_sql(request, stored, dimension) %}
    {% if not stored.tables.target %} {{ return("select 0 as versions, 0 as sound") }} {% endif %}
    {% set key, unknown = dimension.surrogate.quoted, elt_dbt.unknown_key() %}
    {% set count = elt_dbt.warehouse_facts().count ~ "(case when {} then 1 end)" %}
    {% set dates = " and version > 0 and valid_from < valid_to and valid_to <= " %}
    {% set is_dated = dates ~ elt_dbt.open_end() if dimension.is_versioned %}
    select
        {{ count.format(key ~ " is null or " ~ key ~ " <> " ~ unknown) }} as versions,
        {{ count.format(key ~ " <> " ~ unknown ~ is_dated) }} as sound,
        {{ count.format(key ~ " = " ~ unknown) }} as unknown_members,
        {{ count.format("is_deleted is null" if dimension.had_deletes else "1 = 1") }} as unmarked,
        {% if is_dated and not request.settings.from_history %}
            max(valid_from) as last_change,
        {% endif %}
        max({{ key }}) as top_key
    from {{ request.target }}
{% endmacro %}
