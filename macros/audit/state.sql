{#
    The state that a load leaves for the next one, as JSON in elt_loads. These names are a stored
    format.
    - first_load: the number of the table's first load. A table that is dropped begins again.
    - versions_before: how many rows the table had before that load.
    - adopted_at: the last change of the history that was adopted, if one was.
    - closed_before: in the row of an adoption, how many of its versions had ended.
    - key_since: the as-of time since which the key has been what it is, if it has ever changed.
    - kind: the materialization.
    - model: the model's name, by which a table is found again after its schema has changed.
    - source_table: the table whose history this is.
    - changed_until: the latest time at which a version of a history began or ended.
    - columns: each column's `roles`, its `source` name, `type` and `place` there, the load `since`
      which it has been read, what it `was` called before, and before which load it was `blanked`.
    - deleted_when: that setting.
    - deleted_when_since: the load since which that setting has been what it is.
    - skip_when: that setting.
    - landing: the id of the landing that was loaded.
    - holds: the kind of rows in that landing. See landing_contents.
    - chain: the earlier loads that this one depends on. See chain_of.
    - needs_all_rows: whether an incremental extract was loaded across a gap, so all rows are due.
    - shortcut: if an equal extract needs no comparison, a digest of the `model`, and how many
      `versions` and `open_versions` the history has after this load.
    - is_unstaged: whether this load was of such an extract, so that the stage holds an earlier one.
    - hashing: how that landing's values were hashed, as in its manifest.
    - span: of captured changes, the time `after` which they are dated, and how many versions
      were `opened` and `closed`.
    - logged: how many change rows were new to a feed's log.
    - last_logged: the number of the last load that brought any.
    - spell: if the table became a feed later, `since` which load and `after` which time.
    - ends_spell: whether this load has marked in the log that a feed has ended.
    - rewrite: in the row of an erase, a prune or a correction, what rewrite_state describes.
    - erasing: in the row of an unfinished erasure, a salted digest of what it was asked.
    - highest_key: the highest surrogate key that a dimension has ever given.
    - undos: the number of the latest undo of each history upstream of a dimension.
    - edits: how many erasures and corrections those histories have had, if any.
    - latest_start: the latest start of a version that a dimension has read from a history.
    - has_erased: whether a dimension has the column that marks erased rows.
    - is_backdated: whether a dimension's first versions were backdated.
    - has_unknown_member: whether it was to have the unknown member.
    - back_to: in the row of an undo, the as-of time to which it went back, if any load is left.
    - loaded_at: in such a row, when the first load after that time was made.
    - undone_landings: in such a row, the landings whose loads have been undone.
#}
{% macro state_for_audit(request, stored, plan, own) %}
    {% set last = stored.last or {
        "first_load": stored.number,
        "versions_before": stored.versions | int,
    } %}
    {% set is_rekeyed = stored.versions and (plan.key_changed or plan.key_retyped) %}
    {% set state = {
        "first_load": last.first_load or 0,
        "versions_before": last.get("versions_before"),
        "adopted_at": last.get("adopted_at"),
        "key_since": request.as_of.isoformat() if is_rekeyed else last.get("key_since"),
        "kind": model.config.materialized,
        "model": model.name,
    } %}
    {% do state.update(own) %}
    {% do state.update(
        columns=elt_dbt.column_records(stored, plan),
        deleted_when=request.settings.deleted_when,
        deleted_when_since=plan.deleted_when_since,
    ) %}
    {{ return(state) }}
{% endmacro %}

{% macro column_records(stored, plan) %}
    {# In a rebuild, only the landing's manifest knows of an erasure. #}
    {% set in_landing = var("_elt_blanked", {}).get(model.name, []) if plan.changed_at else [] %}
    {% set records, places = {}, elt_dbt.source_places(plan) %}
    {% for column in plan.columns %}
        {% set record, source, old = {"roles": column.roles}, column.source, column.stored %}
        {% if source %}
            {% do record.update(source=source.name, type=source.type.name) %}
            {% do record.update(place=places[source.name], since=column.since) %}
        {% endif %}
        {% set was = old.name if old and old.name != column.name else (column.last or {}).was %}
        {% if was %} {% do record.update(was=was) %} {% endif %}
        {% set blanked = (
            stored.number + 1
            if column.name | lower in in_landing
            else (column.last or {}).blanked
        ) %}
        {% if blanked %} {% do record.update(blanked=blanked) %} {% endif %}
        {% do records.update({column.name: record}) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}

{# The state in a row of the audit. #}
{% macro audited_state(row) %}
    {% set parts = [] %}
    {% for name in elt_dbt.state_columns() %} {% do parts.append(row[name] or "") %} {% endfor %}
    {{ return(fromjson(parts | join or "{}")) }}
{% endmacro %}
