{#
    `elt-dbt correct`. `order` has the times `start` and `end`, of which `end` may be none, and a
    function `ask`. Given the history's columns and key, `ask` returns the `filters` (see
    filter_sql) and the `values` to set. Each value has a `column` and a `text`, which is none for
    NULL.
#}
{% macro correct_rewrite(request, stored, plan, order) %}
    {% if not stored.last %} {% do elt_dbt.refuse(request, "not_audited") %} {% endif %}
    {% set asked = order.ask(plan.columns, elt_dbt.stated_key(request)) %}
    {% set columns = asked["values"] | map(attribute="column") | list %}
    {% do elt_dbt.check_correctable(request, plan, columns) %}
    {% set span = elt_dbt.span_of(order) %}
    {% set matched = elt_dbt.versions_to_correct(request, stored, plan, asked, span) %}
    {% set matched = dict(
        matched, changes=elt_dbt.changes_at_bounds(request, stored, plan, span)
    ) %}
    {% set splits, is_open = elt_dbt.check_span(request, stored, plan, matched, span) %}
    {% set removed, added = elt_dbt.corrected_versions(request, stored, plan, matched, span) %}
    {% set names = columns | map(attribute="name") | list %}
    {{
        return(
            elt_dbt.new_rewrite(
                status="corrected",
                among=removed,
                identity=elt_dbt.version_identity(plan),
                added=added,
                keeps=true,
                writes=elt_dbt.correct_log(request, stored, plan, matched, span),
                notes=elt_dbt.correction_notes(stored, plan, names, span, is_open),
                state={
                    "bounds": splits,
                    "columns": names,
                    "start": order.start,
                    "end": order.end,
                },
            )
        )
    }}
{% endmacro %}

{# The names of the key's columns in the order in which the user has stated them. #}
{% macro stated_key(request) %}
    {% set loads = elt_dbt.loads_in_effect([request.target], 1)[0].loads %}
    {{ return(fromjson(loads[0].key_columns) if loads else []) }}
{% endmacro %}

{#
    The `start` and `end` of a correction, from the runner's order or from the audit, as times and
    as SQL.
#}
{% macro span_of(stated) %}
    {% set start, end = elt_dbt.parse_time(stated.start), stated.end and elt_dbt.parse_time(
        stated.end
    ) %}
    {% set first, last = elt_dbt.time_literal(start), (
        elt_dbt.time_literal(end) if end else elt_dbt.open_end()
    ) %}
    {{
        return(
            {
                "start": start,
                "end": end,
                "start_sql": first,
                "end_sql": last,
                "overlaps": "(valid_from < {} and valid_to > {})".format(last, first),
                "touches": "(valid_from <= {} and valid_to >= {})".format(last, first),
            }
        )
    }}
{% endmacro %}

{#
    Returns the times at which versions must be split, and whether an open version is corrected. A
    split after the last load is refused, because the new version would make the next load look too
    early, or hide that load's changes.
#}
{% macro check_span(request, stored, plan, matched, span) %}
    {% set is_split = "_elt_wrong = 1 and valid_from < {0} and valid_to > {0}" %}
    {% set conditions = {
        "selected": "1 = 1",
        "start": is_split.format(span.start_sql),
        "end": is_split.format(span.end_sql),
        "open": "_elt_wrong = 1 and valid_to = " ~ elt_dbt.open_end(),
    } %}
    {% set found, splits = elt_dbt.count_where(matched.versions, conditions), [] %}
    {% if not found.selected %} {% do elt_dbt.refuse(request, "nothing_to_correct") %} {% endif %}
    {% for side, flag in {"start": "--from", "end": "--to"}.items() if found[side] %}
        {% if elt_dbt.is_from_log(stored, span[side]) %}
            {% do elt_dbt.check_feed_split(
                request, plan, matched, conditions[side], span[side], flag
            ) %}
        {% elif span[side] > stored.last.as_of %}
            {% do elt_dbt.refuse(request, "after_last_load", flag, stored.last.as_of) %}
        {% endif %}
        {% do splits.append(span[side].isoformat()) %}
    {% endfor %}
    {{ return((splits, found.open > 0 and not span.end)) }}
{% endmacro %}

{% macro correction_notes(stored, plan, names, span, is_open) %}
    {% set until = "to {} UTC".format(span.end) if span.end else "UTC on" %}
    {% set notes = ["Sets {} from {} {}.".format(names | join(", "), span.start, until)] %}
    {% set mode = stored.last.load_mode %}
    {% if not is_open or (mode == "append" and not plan.key) %} {{ return(notes) }} {% endif %}
    {% set sequel = {
        "full": "the next load opens a version with it again",
        "events": "the row's next change opens a version with it again",
        "append": "a file that repeats the row is refused",
    }.get(mode, "the next load that reads the row opens a version with it again") %}
    {{ return(notes + ["If the source still has the wrong value, " ~ sequel ~ "."]) }}
{% endmacro %}
