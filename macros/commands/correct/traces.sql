{#
    Reads what earlier corrections have left: for each, an audit row and a table of the replaced
    versions.
#}
{#
    The audited states of the corrections since load `number`. Each has its `span` and, if it still
    exists, the `kept` table of replaced versions.
#}
{% macro corrections_since(request, number) %}
    {% set found = [] %}
    {% for each in elt_dbt.rewrites_since(request, number) if each.status == "corrected" %}
        {% set kept = elt_dbt.service_table(request.target, "corrected_" ~ each.batch[:8]) %}
        {% do found.append(
            dict(
                each,
                span=elt_dbt.span_of(each),
                kept=kept if load_cached_relation(kept) else none,
            )
        ) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{#
    Selects these columns of the replaced versions. A column that was renamed since is found by
    position.
#}
{% macro replaced_rows_sql(stored, columns, kept) %}
    {% set theirs, values = elt_dbt.select_columns("select * from " ~ kept), [] %}
    {% set names = stored.tables.target | map(attribute="name") | list %}
    {% for column in columns %}
        {% set in_place = (
            theirs[names.index(column.name) :][:1]
            | rejectattr("name", "in", names)
            | list
        ) %}
        {% set holder = (
            theirs | selectattr("name", "eq", column.name) | list + in_place + [none]
        ) | first %}
        {% do values.append(elt_dbt.read_as(holder, column.type) ~ " as " ~ column.quoted) %}
    {% endfor %}
    {{ return("(select {} from {})".format((values + ["valid_from"]) | join(", "), kept)) }}
{% endmacro %}

{#
    For `show`: the corrections that affect these versions, each with the affected keys in
    `key_texts`.
#}
{% macro story_corrections(request, stored, plan, versions) %}
    {% set found = [] %}
    {% for each in (elt_dbt.corrections_since(request, stored.last.first_load or 0) if stored.last else []) if each.kept %}
        {% set identity = (
            plan.key or plan.compared | rejectattr("name", "in", each.columns) | list
        ) %}
        {% set rows = elt_dbt.rows_by_key_sql(
            "(select * from ({}) as placed where {}) as kept".format(
                versions, each.span.overlaps
            ),
            identity,
            elt_dbt.replaced_rows_sql(stored, identity, each.kept),
        ) %}
        {% set select = "select {} from ({}) as corrected".format(
            elt_dbt.as_text_sql(plan.key) or "distinct 1 as found", rows
        ) %}
        {% set keys = [] %}
        {% for row in elt_dbt.fetch_rows(select) %}
            {% do keys.append(row.values() | list) %}
        {% endfor %}
        {% if keys %} {% do found.append(dict(each, key_texts=keys)) %} {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{#
    For `verify`: the `rows` that no correction since load `number` explains. The log of a change
    feed that has ended is not corrected, because the history is never derived from it again.
#}
{% macro uncorrected_rows_sql(request, stored, plan, rows, number) %}
    {% set joins, conditions = [], ["1 = 1"] %}
    {% for each in elt_dbt.corrections_since(request, number) %}
        {% set match = (
            elt_dbt.has_key_in(
                plan.key,
                elt_dbt.replaced_rows_sql(stored, plan.key, each.kept),
                alias="_elt_keys_" ~ loop.index,
            )
            if each.kept
            else {"join": "", "found": "1 = 1"}
        ) %}
        {% do joins.append(match.join) %}
        {% do conditions.append("not ({} and {})".format(each.span.touches, match.found)) %}
    {% endfor %}
    {% set select = "select kept.* from ({}) as kept {} where {}" %}
    {{ return(select.format(rows, joins | join, conditions | join(" and ")) if joins else rows) }}
{% endmacro %}
