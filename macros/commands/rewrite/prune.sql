{#
    `elt-dbt prune`. Versions that ended by `order.before` are removed, if that is set. With
    `order.ignored`, the remaining versions that differ only in ignored columns are merged.
#}
{% macro prune_rewrite(request, stored, plan, order) %}
    {% set loads = elt_dbt.loads_in_effect([request.target])[0].loads %}
    {% set spells = elt_dbt.feed_spells(elt_dbt.reflected_loads(loads)) %}
    {% set rewrite = (
        elt_dbt.prune_ended(
            request, stored, plan, spells, elt_dbt.parse_time(order.before)
        )
        if order.before
        else elt_dbt.new_rewrite(condition="1 = 0")
    ) %}
    {% if order.ignored %}
        {% set rewrite = elt_dbt.prune_ignored(request, stored, plan, spells, rewrite) %}
    {% endif %}
    {{ return(dict(rewrite, status="pruned")) }}
{% endmacro %}

{# These columns with valid_from and valid_to, as the identity of a version. #}
{% macro with_validity(columns) %}
    {% set identity = columns | list %}
    {% for name in ["valid_from", "valid_to"] %}
        {% do identity.append(elt_dbt.own_column(name, "timestamp")) %}
    {% endfor %}
    {{ return(identity) }}
{% endmacro %}

{% macro prune_ended(request, stored, plan, spells, wanted) %}
    {% set before = [wanted, stored.last.as_of] | min if stored.last else wanted %}
    {% set since = [before, stored.complete_from] | select | max %}
    {% set capped = [
        "--before is later than the last load, so the time of that load is used instead."
    ] %}
    {% set rewrite = elt_dbt.new_rewrite(
        condition="valid_to <= " ~ elt_dbt.time_literal(before),
        notes=(capped if before < wanted else [])
        + ["The history is complete from {} UTC on.".format(since)],
        state={"complete_from": since.isoformat(), "pruned_until": before.isoformat()},
    ) %}
    {% set rewrite = elt_dbt.prune_feed(request, stored, plan, spells, rewrite, before) %}
    {% set ended = elt_dbt.removed_versions_sql(request, plan, rewrite) %}
    {% set writes = elt_dbt.prune_diff(request, stored, plan, ended, before) %}
    {{
        return(
            dict(rewrite, writes=rewrite.writes + writes + elt_dbt.prune_kept(request, before))
        )
    }}
{% endmacro %}

{#
    The diff table still holds the values of the rows that the last load deleted, so it is pruned
    too.
#}
{% macro prune_diff(request, stored, plan, ended, before) %}
    {% set diff = elt_dbt.companion(request.target, "_diff") %}
    {% if not stored.last or not load_cached_relation(diff) %} {{ return([]) }}
    {% elif stored.last.load_mode not in ["events", "capture"] %}
        {% set delete = "delete from {} where indicator= 'D'".format(diff) %}
        {{ return([{"sql": delete}] if before == stored.last.as_of else []) }}
    {% endif %}
    {% set identity = plan.key + [elt_dbt.own_column("valid_from", "timestamp")] %}
    {% set deleted = "(select * from {} where indicator= 'D') as kept".format(diff) %}
    {% set going = elt_dbt.rows_by_key_sql(deleted, identity, "(" ~ ended ~ ")") %}
    {% set delete = elt_dbt.delete_by_key_sql(diff, identity, elt_dbt.work_table(request, going)) %}
    {{ return([{"sql": delete}]) }}
{% endmacro %}

{# Prunes the backup tables in which undos and corrections have kept versions and change rows. #}
{% macro prune_kept(request, before) %}
    {% set ends, writes = {"history": "valid_to", "log": "_elt_changed_at"}, [] %}
    {% for each in elt_dbt.tables_beside(request) if each.serves in ends and each.purpose.startswith(("undone_", "corrected_")) %}
        {% set delete = "delete from {} where {} <= {}".format(
            each.table, ends[each.serves], elt_dbt.time_literal(before)
        ) %}
        {% do writes.append({"sql": delete}) %}
    {% endfor %}
    {{ return(writes) }}
{% endmacro %}
