{#
    A spell is a period in which a history is loaded as a change feed (`load: events`), before or
    after loads in other modes. Because the audit can be lost, the log itself has a marker row where
    a spell begins on existing versions, and where a spell ends. A marker row has no data, counts as
    replaced, and has one of these codes in _elt_deleted. The code `corrected` differs: it marks the
    original of a corrected change row, which keeps its data.
#}
{% macro mark_codes() %} {{ return({"begun": 2, "ended": 3, "corrected": 4}) }} {% endmacro %}

{% macro is_change_row_sql() %} {{ return("_elt_deleted < 2") }} {% endmacro %}

{% macro log_extent_sql(log) %}
    select
        {% for name, code in elt_dbt.mark_codes().items() -%}
            max(case when _elt_deleted = {{ code }} then _elt_load end) as {{ name }}_in,
        {% endfor -%}
        max(
            case when _elt_deleted = {{ elt_dbt.pruned_code() }} then _elt_changed_at end
        ) as pruned_until,
        max(_elt_load) as last_logged
    from {{ log }}
{% endmacro %}

{#
    For each marker code, the number of the last load that has one, or 0. `row` is from
    log_extent_sql.
#}
{% macro log_marks_in(row) %}
    {% set marks = {} %}
    {% for name in elt_dbt.mark_codes() %}
        {% do marks.update({name: (row[name ~ "_in"] or 0) | int}) %}
    {% endfor %}
    {{ return(marks) }}
{% endmacro %}

{#
    Adds the log of an earlier spell to the stored state. A user's table of the same name is left
    out.
#}
{% macro with_idle_log(stored) %}
    {% set log = elt_dbt.companion(stored.relations.target, "_log") %}
    {% set cached = load_cached_relation(log) %}
    {% set columns = (
        elt_dbt.table_columns([log], [cached])[0] if cached and cached.is_table else []
    ) %}
    {% set names = columns | map(attribute="name") | map("lower") | list %}
    {% if "_elt_changed_at" not in names or "_elt_replaced_in" not in names %}
        {{ return(stored) }}
    {% endif %}
    {% set relations, tables = dict(stored.relations, log=log), dict(stored.tables, log=columns) %}
    {{ return(dict(stored, relations=relations, tables=tables)) }}
{% endmacro %}

{#
    Whether the history has each of the log's columns, with the same type. A recreated history may
    not.
#}
{% macro log_fits(stored) %}
    {% set declared = {} %}
    {% for column in stored.tables.target %}
        {% do declared.update({column.name: column.declared}) %}
    {% endfor %}
    {% for column in elt_dbt.data_columns(stored.tables.log or [], elt_dbt.reserved_names()) %}
        {% if declared.get(column.name) != column.declared %} {{ return(false) }} {% endif %}
    {% endfor %}
    {{ return(true if stored.tables.log else false) }}
{% endmacro %}

{#
    The stored state for this load's mode, which a landing may have overridden. In modes other than
    events, an existing log that matches the history's columns stays in the state, so that it gets
    the same schema changes.
#}
{% macro for_mode(request, stored) %}
    {% if request.settings.load == "events" %}
        {{ return(dict(stored, spell=elt_dbt.present_spell(stored))) }}
        {% elif "log" not in stored.relations or elt_dbt.log_fits(stored) %} {{ return(stored) }}
    {% endif %}
    {% set relations, tables = dict(stored.relations), dict(stored.tables) %}
    {% do relations.pop("log") %} {% do tables.pop("log") %}
    {% set stored = dict(stored, relations=relations, tables=tables) %}
    {{
        return(
            elt_dbt.begun_anew(request, stored) if stored.last and not tables.target else stored
        )
    }}
{% endmacro %}

{#
    The spell that a load under events continues or begins. None if the whole history comes from the
    log.
#}
{% macro present_spell(stored) %}
    {% set last, marks = stored.last or {}, stored.log_marks or {"begun": 0, "ended": 0} %}
    {% set is_interrupted = marks.ended > marks.begun or (last and last.load_mode != "events") %}
    {% set is_unexplained = last.get("spell") or not (last or stored.last_logged) %}
    {% if not stored.versions and not stored.last_logged %} {{ return(none) }}
    {% elif is_interrupted or (is_unexplained and not marks.begun) %}
        {% set after = [last.as_of, stored.last_change] | select | max %}
        {{ return({"since": stored.number, "after": after or none}) }}
    {% elif not marks.begun %} {{ return(none) }}
    {% elif last.get("spell", {}).since == marks.begun %} {{ return(elt_dbt.spell_in(last)) }}
    {% endif %}
    {% set select = "select _elt_changed_at as begun_at from {} where _elt_load = {} and _elt_deleted = {}" %}
    {% set found = elt_dbt.fetch_rows(
        select.format(stored.relations.log, marks.begun, elt_dbt.mark_codes().begun)
    ) %}
    {{ return({"since": marks.begun, "after": found[0].begun_at}) }}
{% endmacro %}

{# The spell that an audited state records, or none. #}
{% macro spell_in(state) %}
    {% set spell = state.get("spell") %}
    {{ return(dict(spell, after=elt_dbt.parse_time(spell.after)) if spell else none) }}
{% endmacro %}

{% macro begins_spell(stored) %}
    {{ return(stored.spell and stored.spell.since == stored.number) }}
{% endmacro %}

{# Refuses a change feed whose log is gone, or whose versions from before the spell are gone. #}
{% macro check_spell(request, stored) %}
    {% if request.settings.load != "events" %} {{ return(none) }} {% endif %}
    {% set last, log = stored.last, stored.relations.log.identifier %}
    {% set was_empty = (
        stored.tables.target
        and last
        and not (last.get("changed_until") or last.get("adopted_at"))
    ) %}
    {% if stored.versions and not stored.tables.log and (not last or last.load_mode == "events") %}
        {% do elt_dbt.refuse(request, "log_gone", log) %}
    {% elif stored.spell and not stored.versions and not was_empty and not elt_dbt.was_emptied(
        request, stored
    ) %}
        {% do elt_dbt.refuse(request, "past_gone", log) %}
    {% endif %}
{% endmacro %}

{#
    The audit's record of the log and its spell. `logged` is the number of rows that this load logs.
#}
{% macro spell_state(request, stored, logged=0) %}
    {% set marks, spell = stored.log_marks, stored.spell %}
    {% if request.settings.load != "events" %}
        {{ return({"ends_spell": true} if marks and marks.ended <= marks.begun else {}) }}
    {% endif %}
    {% set writes_log = logged or elt_dbt.begins_spell(stored) %}
    {% set state = {"last_logged": stored.number if writes_log else stored.last_logged} %}
    {{ return(dict(state, spell=dict(spell, after=spell.after.isoformat())) if spell else state) }}
{% endmacro %}

{# The writes to the log with which this load begins or ends a spell. #}
{% macro mark_spell(request, stored) %}
    {% set log, codes = elt_dbt.companion(request.target, "_log"), elt_dbt.mark_codes() %}
    {% set mark = "insert into {} (_elt_changed_at, _elt_deleted, _elt_load, _elt_replaced_in) select {}, {}, {}, 0" %}
    {% if elt_dbt.spell_state(request, stored).ends_spell %}
        {% set as_of = elt_dbt.time_literal(request.as_of) %}
        {{ return([{"sql": mark.format(log, as_of, codes.ended, stored.number)}]) }}
    {% elif not elt_dbt.begins_spell(stored) %} {{ return([]) }}
    {% endif %}
    {% set after = elt_dbt.time_literal(stored.spell.after) %}
    {% set retire = "update {} set _elt_replaced_in= {} where _elt_replaced_in is null and {}".format(
        log, stored.number, elt_dbt.is_retired_sql(stored)
    ) %}
    {{ return([{"sql": retire}, {"sql": mark.format(log, after, codes.begun, stored.number)}]) }}
{% endmacro %}

{#
    A condition for the log rows that a new spell sets aside, so that they take effect if the source
    sends them again. The frozen versions cannot reflect rows that are dated after them, nor rows
    from loads that this history table has not had.
#}
{% macro is_retired_sql(stored) %}
    {% set last = stored.last or {"first_load": 0, "load_number": 0} %}
    {% set is_later = elt_dbt.is_after_sql("_elt_changed_at", stored.spell.after) %}
    {% set condition = "({} or _elt_load < {} or _elt_load > {})" %}
    {{ return(condition.format(is_later, last.first_load or 0, last.load_number | int)) }}
{% endmacro %}
