{# The statements of a mapped write, and how many of the target's rows each touches. #}
{% macro mapped_result(request, stored, plan, work, notes) %}
    {% set action, table, writes = request.settings.action, request.target, [] %}
    {% set counts = elt_dbt.count_mapped_rows(request, stored, plan, work) %}
    {% if action == "insert" %}
        {% do counts.update(changed=0, identical=counts.changed + counts.identical) %}
    {% elif action == "update" and counts.new %}
        {% set note = "Left out {} with a key that {} lacks." %}
        {% set notes = notes + [
            note.format(elt_dbt.counted(counts.new, "row"), table.identifier)
        ] %}
        {% do counts.update(new=0) %}
    {% endif %}
    {% if counts.changed %}
        {% do writes.append({"sql": elt_dbt.mapped_update_sql(table, plan, work)}) %}
    {% endif %}
    {% if counts.new %}
        {% do writes.append({"sql": elt_dbt.mapped_insert_sql(table, plan, work)}) %}
    {% endif %}
    {{ return(elt_dbt.new_result(counts=counts, notes=notes, writes=writes)) }}
{% endmacro %}

{#
    Counts the changes with a history's diff, in which the target table's rows serve as the open
    rows.
#}
{% macro count_mapped_rows(request, stored, plan, work) %}
    {% if not plan.key %}
        {% set counts = elt_dbt.count_where(work, {"new": "1 = 1"}) %}
        {{ return(dict(counts, changed=0, deleted=0, identical=0)) }}
    {% endif %}
    {% set own = [elt_dbt.time_literal(request.as_of) ~ " as valid_from"] %}
    {% set open_rows = elt_dbt.stored_rows_sql(stored, plan, "target", own) %}
    {% set diff = elt_dbt.diff_sql(request, plan, "select * from " ~ work, open_rows) %}
    {{ return(elt_dbt.count_diff("(" ~ diff ~ ") as diff")) }}
{% endmacro %}

{% macro mapped_update_sql(table, plan, work) %}
    {% set values = {} %}
    {% for column in plan.compared %}
        {% set value = elt_dbt.written_sql(column, "_elt_input." ~ column.quoted) %}
        {% do values.update({column.stored.quoted: value}) %}
    {% endfor %}
    {% set conditions = [
        elt_dbt.target_agrees(table, plan.key, joining=true),
        "not (" ~ elt_dbt.target_agrees(table, plan.compared) ~ ")",
    ] %}
    {{ return(elt_dbt.joined_update_sql(table, values, work, conditions, "_elt_input")) }}
{% endmacro %}

{% macro mapped_insert_sql(table, plan, work) %}
    {% set names, values = [], [] %}
    {% for column in plan.columns %}
        {% do names.append(column.stored.quoted) %}
        {% do values.append(elt_dbt.written_sql(column, column.quoted)) %}
    {% endfor %}
    insert into {{ table }} ({{ names | join(", ") }})
    select {{ values | join(", ") }}
    from {{ work }} as _elt_input
    {% if plan.key %}
        {% set match = elt_dbt.match_in_target(table, plan) %}
        {{ match.join }}
        where not {{ match.found }}
    {% endif %}
{% endmacro %}

{#
    A match, as in diff/matching.sql, that is found if the target table has the key of the row
    `_elt_input`.
#}
{% macro match_in_target(table, plan) %}
    {% set given, kept = elt_dbt.mapped_forms(table, plan.key) %}
    {{ return(elt_dbt.has_forms_in(given, kept, table)) }}
{% endmacro %}

{# A condition: the row `_elt_input` and the target's agree in these columns. #}
{% macro target_agrees(table, columns, joining=false) %}
    {% set given, kept = elt_dbt.mapped_forms(table, columns) %}
    {{ return(elt_dbt.forms_agree(given, kept, joining)) }}
{% endmacro %}

{# The expressions to compare, for the row `_elt_input` and for the target table's row. #}
{% macro mapped_forms(table, columns) %}
    {% set ours, theirs = [], [] %}
    {% for column in columns %}
        {% set kept = elt_dbt.bare_name(table) ~ "." ~ column.stored.quoted %}
        {% if column.stored.declared != column.type.name %}
            {% set kept = elt_dbt.cast_exactly(kept, column.type, column.type) %}
        {% endif %}
        {% for form in elt_dbt.exact_forms(column.type, column.type) %}
            {% do ours.append(form.format("_elt_input." ~ column.quoted)) %}
            {% do theirs.append(form.format(kept)) %}
        {% endfor %}
    {% endfor %}
    {{ return((ours, theirs)) }}
{% endmacro %}
