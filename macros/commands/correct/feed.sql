{#
    A feed derives a key again from its log, so a correction is made there too. No change row is
    made up for a bound: it would repeat the other columns, and undo a change that arrives late.
#}
{# Whether a version that begins at this time comes from the log of the present feed. #}
{% macro is_from_log(stored, time) %}
    {% set spell = elt_dbt.spell_in(stored.last) %}
    {{ return("log" in stored.relations and (not spell or time > spell.after)) }}
{% endmacro %}

{#
    The version that was open when a feed began is not merged into the one before it, since its
    changed_at decides which of the feed's rows count.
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

{# The writes that mend the change rows, and keep each as it came. See with_corrections. #}
{% macro correct_log(request, stored, plan, judged, span) %}
    {% if "log" not in stored.relations %} {{ return([]) }} {% endif %}
    {% set feed_log, values = stored.relations.log, {} %}
    {% if not stored.tables.log %}
        {% do elt_dbt.refuse(request, "log_gone", feed_log.identifier) %}
    {% endif %}
    {% set parts = elt_dbt.work_table(request, elt_dbt.mended_parts_sql(plan, judged, span)) %}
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
    {% for column in judged.columns %}
        {% do values.update({column.quoted: "incoming." ~ column.quoted}) %}
    {% endfor %}
    {% set conditions = elt_dbt.falls_into(stored, plan, elt_dbt.bare_name(feed_log)) %}
    {% set update = elt_dbt.joined_update_sql(feed_log, values, parts, conditions) %}
    {{ return([elt_dbt.copy_rows(plan, originals, feed_log, marked), {"sql": update}]) }}
{% endmacro %}

{# Conditions: the log's row `kept` takes effect within the version `incoming`. #}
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
