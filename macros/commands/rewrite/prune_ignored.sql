{#
    `prune --ignored`: extends a rewrite, so that it also merges the versions that it does not
    remove.
#}
{% macro prune_ignored(request, stored, plan, spells, rewrite) %}
    {% set plan, ignored = elt_dbt.with_current_ignore(request, plan) %}
    {% set notes = elt_dbt.merging_notes(spells, ignored) %}
    {% set rewrite = dict(rewrite, notes=rewrite.notes + notes, advice=notes) %}
    {% if not ignored %} {{ return(rewrite) }} {% endif %}
    {% set own = ["valid_from", "valid_to"] + ([] if plan.key else ["_elt_copy"]) %}
    {% set condition = "not ({}) and {}".format(
        rewrite.condition, elt_dbt.is_mergeable_sql(spells)
    ) %}
    {% set rows = "(" ~ elt_dbt.versions_where_sql(stored, plan, condition, own) ~ ") as kept" %}
    {% set state = plan.key + plan.compared %}
    {% set continuing = elt_dbt.work_table(request, elt_dbt.continuing_versions_sql(state, rows)) %}
    {% set merging = elt_dbt.work_table(
        request, elt_dbt.rows_by_key_sql(rows, state, continuing)
    ) %}

    {% set identity, going = elt_dbt.with_validity(state), [] %}
    {% for part in [
        merging,
        "(" ~ elt_dbt.removed_versions_sql(request, plan, rewrite) ~ ") as ended",
    ] %}
        {% do going.append("select {} from {}".format(elt_dbt.column_list(identity), part)) %}
    {% endfor %}
    {{
        return(
            dict(
                rewrite,
                condition="1 = 1",
                among=elt_dbt.work_table(request, going | join(" union all ")),
                identity=identity,
                added=elt_dbt.merge_versions(request, plan, "select * from " ~ merging),
            )
        )
    }}
{% endmacro %}

{#
    Returns a plan and the columns that the model's settings ignore now. The plan compares all other
    columns exactly as they are stored, because older loads may have compared them differently from
    the last load.
#}
{% macro with_current_ignore(request, plan) %}
    {% set settings, names = elt_dbt.with_settings(request).settings, [] %}
    {% for name in settings.ignore %}
        {% set found = elt_dbt.named_column(
            plan.columns, name, settings.renamed, elt_dbt.reserved_names()
        ) %}
        {% do names.append(found.name if found else none) %}
    {% endfor %}
    {% set key, compared, ignored = [], [], [] %}
    {% for column in plan.columns %}
        {% set group = (
            key
            if "key" in column.roles
            else ignored if column.name in names else compared
        ) %}
        {% do group.append(dict(column, forms=elt_dbt.exact_forms(column.type, column.type))) %}
    {% endfor %}
    {% if not key and not compared %} {% do elt_dbt.refuse(request, "all_ignored") %} {% endif %}
    {{ return((dict(plan, key=key, compared=compared), ignored)) }}
{% endmacro %}

{#
    A condition for the versions that may be merged. A change feed's versions must remain what its
    log gives, and damaged versions must remain for verify to find.
#}
{% macro is_mergeable_sql(spells) %}
    {% set conditions = ["valid_from < valid_to and valid_to <= " ~ elt_dbt.open_end()] %}
    {% for spell in spells %}
        {% do conditions.append("not (" ~ spell.dates.format("valid_to") ~ ")") %}
        {% set after = (elt_dbt.spell_in(spell.loads[0].state) or {}).after %}
        {% if after %}
            {% do conditions.append("not (" ~ elt_dbt.valid_at_sql(after) ~ ")") %}
        {% endif %}
    {% endfor %}
    {{ return(conditions | join(" and ")) }}
{% endmacro %}

{# The `rows` that begin exactly when a version with the same values in the `state` columns ends. #}
{% macro continuing_versions_sql(state, rows) %}
    {% set ends = "(select {}, valid_to as valid_from from {})".format(
        elt_dbt.column_list(state), rows
    ) %}
    {% set start = elt_dbt.own_column("valid_from", "timestamp") %}
    {{ return(elt_dbt.rows_by_key_sql(rows, state + [start], ends)) }}
{% endmacro %}

{% macro merging_notes(spells, ignored) %}
    {% if not ignored %}
        {{
            return(
                ["No column is ignored. Set ignore in elt.yml, and run elt-dbt discover first."]
            )
        }}
    {% endif %}
    {% set notes = ["Ignored: " ~ ignored | map(attribute="name") | join(", ") ~ "."] %}
    {% if spells and not spells[-1].next %}
        {% do notes.append(
            "The change feed's versions are not merged here, but by its first load after ignore has changed."
        ) %}
    {% elif spells %}
        {% do notes.append(
            "The versions from the time when the table was a change feed are not merged."
        ) %}
    {% endif %}
    {{ return(notes) }}
{% endmacro %}
