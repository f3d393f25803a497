{# Lists the statements that apply a checked work table, then runs them as one transaction. #}
{% macro apply_writes(load) %}
    {% if load.is_dry %} {{ return(none) }}
    {% elif load.lock %} {% do elt_dbt.write_in_turn(load, "done", load.writes) %}
    {% else %} {% do elt_dbt.refuse_mismatch(load, elt_dbt.write_atomically(load.writes)) %}
    {% endif %}
{% endmacro %}

{% macro refuse_mismatch(load, mismatch) %}
    {% if mismatch and mismatch.write.is_turn %} {% do elt_dbt.refuse(load, "came_between") %}
    {% elif mismatch %}
        {% do elt_dbt.refuse(
            load,
            "other_writer",
            elt_dbt.counted(mismatch.write.expected, "version"),
            mismatch.found,
        ) %}
    {% endif %}
{% endmacro %}

{# Not every warehouse lets an UPDATE or a DELETE give its table an alias. #}
{% macro bare_name(relation) %}
    {{ return(relation.include(database=false, schema=false) | string) }}
{% endmacro %}

{% macro close_versions(load, work, expected) %}
    {% if not expected %} {{ return(none) }} {% endif %}
    {% set identity = load.key or elt_dbt.stored_row_identity(load) %}
    {% if load.is_dry and not load.key %}
        {% do elt_dbt.foresee_closing(load, work, identity, expected) %}
    {% endif %}
    {% set kept, as_of = elt_dbt.bare_name(load.target), elt_dbt.time_literal(load.as_of) %}
    {% set update %}
        update {{ load.target }}
        set valid_to = {{ as_of }}
        from {{ work }} as incoming
        where incoming.indicator in ('C', 'D')
            and {{ kept }}.valid_to = {{ elt_dbt.open_end() }}
            and {{ elt_dbt.meets_open_row(load, identity, "incoming", kept) }}
    {% endset %}
    {% do load.writes.append(
        {
            "sql": update,
            "expected": expected,
            "written": load.target ~ " where valid_to = " ~ as_of,
        }
    ) %}
{% endmacro %}

{# Rows that were copied by hand are found only as they are closed, and a plan closes none. #}
{% macro foresee_closing(load, work, identity, expected) %}
    {% set rows = "({}) as kept inner join {} as incoming on {}".format(
        elt_dbt.open_versions_sql(load),
        work,
        elt_dbt.rows_agree(identity, "incoming", "kept", joining=true),
    ) %}
    {% set found = elt_dbt.count_where(rows, {"closed": "incoming.indicator= 'D'"}).closed %}
    {% do elt_dbt.refuse_mismatch(
        load, found != expected and {"write": {"expected": expected}, "found": found}
    ) %}
{% endmacro %}

{# Without a key, only all that is stored of a row, exactly as it is stored, tells it apart. #}
{% macro stored_row_identity(load) %}
    {% set identity = [
        elt_dbt.own_column("valid_from", "timestamp"),
        elt_dbt.own_column("_elt_copy"),
    ] %}
    {% for column in load.columns %}
        {% do identity.append(dict(column, forms=elt_dbt.exact_forms(column.type, column.type))) %}
    {% endfor %}
    {{ return(identity) }}
{% endmacro %}

{% macro open_versions(load, work, expected) %}
    {% if not expected %} {{ return(none) }} {% endif %}
    {% set own = {"valid_from": elt_dbt.time_literal(load.as_of), "valid_to": elt_dbt.open_end()} %}
    {% if not load.key %} {% do own.update(_elt_copy="_elt_copy") %} {% endif %}
    {% do elt_dbt.copy_rows(load, work, load.target, own, "indicator in ('N', 'C')") %}
{% endmacro %}

{% macro replace_diff(load, work) %}
    {% set indicators = "'N', 'C', 'D'" ~ (", 'I'" if load.settings.keep_identical) %}
    {% do load.writes.append({"sql": elt_dbt.empty_table_sql(load.diff)}) %}
    {% do elt_dbt.copy_rows(
        load,
        work,
        load.diff,
        {"indicator": "indicator", "valid_from": "valid_from"},
        "indicator in (" ~ indicators ~ ")",
    ) %}
{% endmacro %}

{# Inserts the data columns, and `own`: our columns with the SQL for each. #}
{% macro copy_rows(load, work, relation, own, condition="1 = 1") %}
    {% set columns = elt_dbt.column_list(load.columns) %}
    {% set insert %}
        insert into {{ relation }} ({{ columns }}, {{ own | join(", ") }})
        select {{ columns }}, {{ own.values() | join(", ") }}
        from {{ work }}
        where {{ condition }}
    {% endset %}
    {% do load.writes.append({"sql": insert}) %}
{% endmacro %}
