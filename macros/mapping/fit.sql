{# Refuses values that do not fit their column. A value fits if it would read back unchanged. #}
{% macro check_fit(request, received, column) %}
    {% set source, kept = column.source, column.stored %}
    {% if source.declared == kept.declared or (
        kept.declared == kept.type.name
        and elt_dbt.type_holds(kept.type, source.type)
        and source.type.family != "text"
    ) %}
        {{ return(none) }}
    {% endif %}
    {% set text = elt_dbt.standard_type("text") %}
    {% set example = (
        "null"
        if source.type.textless
        else elt_dbt.cast_exactly(column.quoted, source.type, text)
    ) %}
    {% set select %}
        select {{ elt_dbt.warehouse_facts().count }}(*) as misfits, min(cast({{ example }} as {{ elt_dbt.warehouse_facts().text }})) as example
        from {{ received }}
        where {{ column.quoted }} is not null and ({{ elt_dbt.misfit_sql(column) }})
    {% endset %}
    {% set failure = "Column {} of {} is {}, and the model gives it a value ({}) that cannot be cast to that. Nothing was written. Correct the value in the model; dbt's log has the warehouse's reason.".format(
        kept.name, request.target.identifier, kept.declared, source.declared
    ) %}
    {% set found = try_or_compiler_error(failure, elt_dbt.fetch_rows, select)[0] %}
    {% if found.misfits %}
        {% set such_as = ", such as " ~ found.example | string | truncate(80, true) if found.example is not none %}
        {% set values = elt_dbt.counted(found.misfits | int, "value") ~ such_as %}
        {% do elt_dbt.refuse(request, "value_misfit", kept.name, kept.declared, values) %}
    {% endif %}
{% endmacro %}

{% macro misfit_sql(column) %}
    {% set from, to = column.source.type, column.type %}
    {% set common = elt_dbt.comparing_type(from, to) %}
    {% set written = elt_dbt.written_sql(column, elt_dbt.converted_sql(column.quoted, from, to, elt_dbt.cast_or_null)) %}
    {% set read_back = elt_dbt.cast_or_null(written, to, common) %}
    {% set given = elt_dbt.converted_sql(column.quoted, from, common, elt_dbt.cast_or_null) %}
    {% set is_same = (
        "{0} = {1}".format(read_back, given)
        if common.family == "float"
        else elt_dbt.values_agree(common, read_back, given)
    ) %}
    {% set faults = [written ~ " is null", "case when " ~ is_same ~ " then 0 else 1 end = 1"] %}
    {% if from.family == "text" and common.family == "timestamp" %}
        {# Even a timestamp would silently drop a UTC offset, or a seventh fractional digit. #}
        {% for pattern in ["%:%+%", "%:%-%", "%._______%"] %}
            {% do faults.append("{} like '{}'".format(column.quoted, pattern)) %}
        {% endfor %}
    {% endif %}
    {{ return(faults | join(" or ")) }}
{% endmacro %}

{#
    The type in which a value is compared with what it reads back as. Text is compared as a number,
    a time or the like only where parsing it loses nothing.
#}
{% macro comparing_type(from, to) %}
    {% if to.family == "text" %}
        {{ return(from if from.family == "text" else elt_dbt.standard_type("text")) }}
    {% elif from.family != "text" %} {{ return(from) }}
    {% elif to.family in ["integer", "decimal"] and to.scale < 18 %}
        {{ return(elt_dbt.type_facts(elt_dbt.warehouse_facts().decimal | format(38, 18))) }}
    {% elif to.family in ["date", "timestamp"] %} {{ return(elt_dbt.standard_type("timestamp")) }}
    {% endif %}
    {% set is_lossless = (
        to.family in ["boolean", "uuid"]
        or to.unbounded
        or to.textless
        or to.name | lower in ["uuid", "json", "jsonb"]
    ) %}
    {{ return(to if is_lossless else elt_dbt.standard_type("text")) }}
{% endmacro %}

{#
    Casts through an intermediate type where a direct cast would depend on the connection's
    settings.
#}
{% macro converted_sql(value, from, to, cast) %}
    {% if from.name == to.name %} {{ return(value) }} {% endif %}
    {% set step = "text" if to.family == "text" != from.family else "timestamp" if (from.family, to.family) == ("instant", "date") %}
    {% if not step %} {{ return(cast(value, from, to)) }} {% endif %}
    {% set between = elt_dbt.standard_type(step) %}
    {{ return(cast(elt_dbt.cast_exactly(value, from, between), between, to)) }}
{% endmacro %}

{#
    Casts to the column's declared type where that differs from the type it is compared in, as for
    an enum.
#}
{% macro written_sql(column, value) %}
    {% set declared = column.stored.declared %}
    {% if declared == column.type.name %} {{ return(value) }} {% endif %}
    {{ return("cast({} as {})".format(value, declared.partition(" collate ")[0])) }}
{% endmacro %}
