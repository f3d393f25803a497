{#
    The state from which the next load continues: that of the previous load, with today's column
    names. `loaded_at` is when the first load after the previous one ran, even if that load was
    undone and repeated.
#}
{% macro restored_state(request, stored, undone, previous) %}
    {# The state from which the undone load continued: the previous load's, or an earlier undo's. #}
    {% set base = elt_dbt.state_where(request, "load_number < " ~ undone.load_number | int) %}
    {% set was_made_again = base.status == "undone" and (previous or not base.back_to) %}
    {% set records = previous and elt_dbt.under_present_names(
        base.columns, undone.state.columns, stored.last.columns
    ) %}
    {% set landings = [undone.state.landing] if undone.state.landing else [] %}
    {{
        return(
            dict(
                previous.state if previous else {"first_load": stored.number},
                columns=records or {},
                back_to=previous.as_of.isoformat() if previous else none,
                loaded_at=base.loaded_at if was_made_again else undone.recorded_at.isoformat(),
                undone_landings=stored.undone_landings + landings,
            )
        )
    }}
{% endmacro %}

{#
    Returns the column records of `base` under today's names. `present` has the undone load's
    columns in the same order, as any later undos have left them.
#}
{% macro under_present_names(base, undone, present) %}
    {% set names, records = {}, {} %}
    {% for name, now in zip(undone, present) %}
        {% set was = undone[name].was %}
        {% do names.setdefault(was if name not in base and was in base else name, now) %}
    {% endfor %}
    {% for name, record in base.items() %}
        {% set now = names.get(name, name) %}
        {% set renamed = now != name and dict(record, was=present[now].was, is_caught_up=true) %}
        {% do records.update({now: renamed or record}) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}
