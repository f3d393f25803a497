{#
    What the next load builds on: the previous load's state, under the names that its columns have now.
    `loaded_at` is when the first load after that one was made, even if it was undone and made again.
#}
{% macro restored_state(request, stored, undone, previous) %}
    {# What the undone load itself built on: the previous load, or an undo that went back to it. #}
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

{# The column records of `base`. Those of `present` are the undone load's, in order, after any later undos. #}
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
