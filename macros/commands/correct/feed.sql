{#
    A change feed derives each key's versions from its log again and again, so the log must be
    corrected too. No change row is invented for --from or --to. Such a row would repeat the other
    columns' values, and so revert any earlier change that arrives late.
#}
{# Whether a version that begins at this time is derived from the current change feed's log. #}
{% macro is_from_log(stored, time) %}
    {% set spell = elt_dbt.spell_in(stored.last) %}
    {{ return("log" in stored.relations and (not spell or time > spell.after)) }}
{% endmacro %}

{#
    A work table of the effective change rows that are dated exactly at the start or the end of the
    span. None if the history is not a change feed.
#}
{% macro changes_at_bounds(request, stored, plan, span) %}
    {% if "log" not in stored.relations %} {{ return(none) }}
    {% elif not stored.tables.log %}
        {% do elt_dbt.refuse(request, "log_gone", stored.relations.log.identifier) %}
    {% endif %}
    {% set spell = elt_dbt.spell_in(stored.last) or {"since": 0, "after": none} %}
    {% set condition = "_elt_replaced_in is null and _elt_changed_at in ({}, {}) and _elt_load >= {} and {}".format(
        span.start_sql,
        span.end_sql,
        spell.since,
        elt_dbt.is_after_sql("_elt_changed_at", spell.after),
    ) %}
    {% set changes = elt_dbt.logged_changes_sql(stored, plan, condition) %}
    {{ return(elt_dbt.one_change_per_moment(request, plan, changes)[0]) }}
{% endmacro %}

{#
    A version can be split at this time only if the log has a change row for its key at the same
    time.
#}
{% macro check_feed_split(request, plan, matched, is_split, time, flag) %}
    {% set split = "(select * from {} where {}) as kept".format(matched.versions, is_split) %}
    {% set changes = "(select * from {} where _elt_changed_at = {})".format(
        matched.changes, elt_dbt.time_literal(time)
    ) %}
    {% set lacking = elt_dbt.rows_by_key_sql(split, plan.key, changes, is_in=false) %}
    {% if elt_dbt.count_where("(" ~ lacking ~ ") as lacking", {"total": "1 = 1"}).total %}
        {% do elt_dbt.refuse(request, "splits_feed", flag) %}
    {% endif %}
{% endmacro %}

{#
    A part of a version that begins with one of the `changes` takes that row's changed_at and
    ignored values.
#}
{% macro as_opened_sql(plan, parts, changes) %}
    {% if not changes %} {{ return(parts) }} {% endif %}
    select
        {% for column in plan.columns -%}
            {% if column in plan.compared -%} kept.{{ column.quoted }},
            {% else -%}
                case
                    when incoming._elt_changed_at is null
                    then kept.{{ column.quoted }}
                    else incoming.{{ column.quoted }}
                end as {{ column.quoted }},
            {% endif -%}
        {% endfor -%}
        kept.valid_from,
        kept.valid_to
    from ({{ parts }}) as kept
    left join
        {{ changes }} as incoming
        on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        and incoming._elt_changed_at = kept.valid_from
{% endmacro %}

{#
    Merges equal neighbouring versions. The version that was open when the change feed began is
    never merged into its predecessor, because its changed_at decides which change rows take effect.
#}
{% macro merge_corrected(request, stored, plan, versions) %}
    {% set spell = elt_dbt.spell_in(stored.last) %}
    {% if not spell %} {{ return(elt_dbt.merge_versions(request, plan, versions)) }} {% endif %}
    {% set select = "select versions.*, case when {} then 1 else 0 end as _elt_unfrozen from ({}) as versions" %}
    {% set own = [elt_dbt.own_column("_elt_unfrozen")] %}
    {% set plan = dict(plan, columns=plan.columns + own, compared=plan.compared + own) %}
    {% set is_unfrozen = elt_dbt.is_after_sql("valid_to", spell.after) %}
    {{ return(elt_dbt.merge_versions(request, plan, select.format(is_unfrozen, versions))) }}
{% endmacro %}

{#
    The writes that correct the log's change rows and keep a copy of each original. See
    with_corrections.
#}
{% macro correct_log(request, stored, plan, matched, span) %}
    {% if "log" not in stored.relations %} {{ return([]) }} {% endif %}
    {% set feed_log, values = stored.relations.log, {} %}
    {% set parts = elt_dbt.work_table(request, elt_dbt.corrected_parts_sql(plan, matched, span)) %}
    {% set own = ["_elt_changed_at", "_elt_deleted", "_elt_load", "_elt_replaced_in"] %}
    {% set originals %}
        (
            select kept.*
            from ({{ elt_dbt.stored_rows_sql(stored, plan, "log", own) }}) as kept
            inner join {{ parts }} as incoming on {{ elt_dbt.falls_into(stored, plan, "kept") | join(" and ") }}
        ) as originals
    {% endset %}
    {% set marked = dict(
        zip(own, ["_elt_changed_at", elt_dbt.mark_codes().corrected, "_elt_load", 0])
    ) %}
    {% for column in matched.columns %}
        {% do values.update({column.quoted: "incoming." ~ column.quoted}) %}
    {% endfor %}
    {% set conditions = elt_dbt.falls_into(stored, plan, elt_dbt.bare_name(feed_log)) %}
    {% set update = elt_dbt.joined_update_sql(feed_log, values, parts, conditions) %}
    {{ return([elt_dbt.copy_rows(plan, originals, feed_log, marked), {"sql": update}]) }}
{% endmacro %}

{# The conditions under which the log's row `kept` takes effect within the version `incoming`. #}
{% macro falls_into(stored, plan, kept) %}
    {% set spell, time = elt_dbt.spell_in(stored.last), kept ~ "._elt_changed_at" %}
    {% set first = spell and elt_dbt.first_moment_sql(spell.after) %}
    {% set time = (
        "case when {0} < {1} then {1} else {0} end".format(time, first) if spell else time
    ) %}
    {% set conditions = [
        elt_dbt.rows_agree(plan.key, "incoming", kept, joining=true),
        "incoming.valid_from <= {0} and {0} < incoming.valid_to".format(time),
        "{0}._elt_deleted = 0 and {0}._elt_replaced_in is null".format(kept),
    ] %}
    {{ return(conditions + ([kept ~ "._elt_load >= " ~ spell.since] if spell else [])) }}
{% endmacro %}
