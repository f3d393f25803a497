{#
    The audit row from which the next load continues. Only loads, adoptions and undos have a
    load_number, and no number is used twice. An undo's row repeats the state of the load that it
    went back to, so the latest numbered row is enough.
#}
{% macro last_load_sql(audit, audited) %}
    select
        load_number,
        status,
        as_of,
        load_mode,
        watermark,
        format_version,
        {{ elt_dbt.state_columns() | join(", ") }}
    from
        (
            select loads.*, row_number() over (order by load_number desc) as place
            from {{ audit }} as loads
            where
                relation = {{ elt_dbt.text_literal(elt_dbt.audit_name(audited)) }}
                and load_number is not null
        ) as accepted
    where place = 1
{% endmacro %}

{# The state in the latest such row that meets a condition, with its `status`; or an empty one. #}
{% macro state_where(request, condition) %}
    {% set rows = "(select * from {} as audited where {})".format(request.audit, condition) %}
    {% set found = elt_dbt.fetch_rows(elt_dbt.last_load_sql(rows, request.audited)) %}
    {{ return(dict(elt_dbt.audited_state(found[0]), status=found[0].status) if found else {}) }}
{% endmacro %}

{# The stored state with what that row says: the last load, if one is left, and the next number. #}
{% macro with_last_load(request, stored, row) %}
    {% if row.load_number is none %} {{ return(stored) }}
    {% elif row.format_version > elt_dbt.audit_format_version() %}
        {% do elt_dbt.refuse(request, "newer_format", row.format_version) %}
    {% endif %}
    {% set last = dict(row, **elt_dbt.audited_state(row)) %}
    {% set stored = dict(stored, last=last, number=row.load_number | int + 1) %}
    {% if row.status != "undone" %} {{ return(stored) }} {% endif %}
    {% set earlier = dict(last, as_of=elt_dbt.parse_time(last.back_to)) if last.back_to else none %}
    {{ return(dict(stored, last=earlier, undone_landings=last.undone_landings)) }}
{% endmacro %}
