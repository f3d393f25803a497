{#
    `elt-dbt undo`: takes back this history's latest load, if that is still load `number`. The rows
    that it removes or reopens are first copied to a table of their own, in the same transaction.
#}
{% macro undo_load(report, number) %}
    {% set load = elt_dbt.standing_history(report) %}
    {% do elt_dbt.begin_load() %}
    {% do elt_dbt.lock_table(load.target) %}
    {% do elt_dbt.await_turn(load, load.target) %}
    {% set undone, previous = (elt_dbt.read_standing(load, 2) + [none, none])[:2] %}
    {% if not undone or undone.load_number != number %}
        {% do elt_dbt.refuse(load, "load_on_top") %}
    {% endif %}
    {% set state = elt_dbt.restored_state(load, undone, previous) %}
    {% do load.update(
        as_of=undone.as_of,
        state=state,
        next_watermark=(previous or {}).get("watermark"),
        kept={},
    ) %}
    {% do load.settings.update(load=(previous or undone).load_mode) %}

    {% if undone.load_mode == "events" %} {% do elt_dbt.undo_changes(load, undone, previous) %}
    {% else %} {% do elt_dbt.undo_state(load, undone) %}
    {% endif %}
    {% if previous %} {% do elt_dbt.recall_columns(load, state.columns) %} {% endif %}
    {% set diff = elt_dbt.companion(load.target, "_diff") %}
    {% if load_cached_relation(diff) %}
        {% do load.writes.append({"sql": elt_dbt.empty_table_sql(diff)}) %}
    {% endif %}

    {% do elt_dbt.claim_turn(load) %}
    {% for relation, rows in load.kept.items() %}
        {% do elt_dbt.create_table_from(relation, "select * from " ~ rows ~ " where 1 = 0") %}
    {% endfor %}
    {% do load.update(
        notes=[
            "Took back the load of batch {}. What it wrote is kept in {}.".format(
                undone.batch, load.kept | map(attribute="identifier") | join(" and ")
            )
        ]
    ) %}
    {% set counts = {
        "new": undone.rows_new,
        "changed": undone.rows_changed,
        "deleted": undone.rows_deleted,
    } %}
    {% set outcome = elt_dbt.accept(load, counts, "undone") %}
    {% do elt_dbt.commit_load() %}
    {% do report.update(outcome, kept=load.kept | list) %}
{% endmacro %}

{# A full or incremental load dated all that it did with its as-of time, and no other load has that. #}
{% macro undo_state(load, undone) %}
    {% set as_of, open_end = elt_dbt.time_literal(undone.as_of), elt_dbt.open_end() %}
    {% set is_adopted = undone.status == "adopted" %}
    {% set opened = "valid_from " ~ ("<= " if is_adopted else "= ") ~ as_of %}
    {% set closed = "1 = 0" if is_adopted else "valid_to = " ~ as_of %}
    {% set found = elt_dbt.count_where(
        load.target,
        {
            "opened": opened,
            "closed": closed,
            "later": "valid_from > {0} or valid_to > {0} and valid_to <> {1}".format(
                as_of, open_end
            ),
        },
    ) %}
    {% if found != {
        "opened": undone.rows_new + undone.rows_changed,
        "closed": undone.rows_changed + undone.rows_deleted,
        "later": 0,
    } %}
        {% do elt_dbt.refuse(load, "not_as_loaded") %}
    {% endif %}
    {% do elt_dbt.keep_rows(load, load.target, opened ~ " or " ~ closed) %}
    {% do load.writes.append({"sql": "delete from {} where {}".format(load.target, opened)}) %}
    {% do load.writes.append(
        {
            "sql": "update {} set valid_to = {} where {}".format(
                load.target, open_end, closed
            )
        }
    ) %}
{% endmacro %}

{# A feed's load is taken out of the log, and its keys' history is derived from what is left. #}
{% macro undo_changes(load, undone, previous) %}
    {% set number = undone.load_number | int %}
    {% set brought, replaced = "_elt_load = " ~ number, "_elt_replaced_in= " ~ number %}
    {% if not load.tables.log %} {% do elt_dbt.refuse(load, "log_gone", load.log.identifier) %}
    {% elif elt_dbt.count_where(load.log, {"logged": brought}).logged != undone.state.logged %}
        {% do elt_dbt.refuse(load, "not_as_loaded") %}
    {% endif %}
    {% set columns, records = load.columns, load.state.columns or load.last.columns %}
    {% do elt_dbt.recall_columns(load, records) %}
    {# Derived under a part of its key, or with no tie-breaker, a history would be wrong. #}
    {% for name, record in records.items() if record.roles | reject("in", ["ignore", "watermark"]) | list and name not in columns | map(attribute="name") %}
        {% do elt_dbt.refuse(load, "not_as_loaded") %}
    {% endfor %}
    {% set every_key = columns != load.columns %}
    {% set touched = elt_dbt.work_table(
        load, elt_dbt.logged_changes_sql(load, "1 = 1" if every_key else brought)
    ) %}
    {% set left = "not {} and (_elt_replaced_in is null or {}) and {}".format(
        brought, replaced, elt_dbt.has_key_in(load, touched)
    ) %}
    {% set versions = elt_dbt.derive_versions(load, elt_dbt.logged_changes_sql(load, left)) %}

    {% do elt_dbt.keep_rows(
        load,
        load.target,
        elt_dbt.has_key_in(load, touched, elt_dbt.bare_name(load.target)),
    ) %}
    {% do elt_dbt.keep_rows(load, load.log, brought) %}
    {% do elt_dbt.replace_versions(load, versions, touched) %}
    {% do load.writes.append({"sql": "delete from {} where {}".format(load.log, brought)}) %}
    {% do load.writes.append(
        {
            "sql": "update {} set _elt_replaced_in= null where {}".format(
                load.log, replaced
            )
        }
    ) %}
{% endmacro %}

{# The name has this undo's batch, so no other undo ever writes to it. #}
{% macro keep_rows(load, relation, condition) %}
    {% set kept = elt_dbt.service_table(
        relation, "undone_" ~ var("_elt_batch", invocation_id)[:8]
    ) %}
    {% do load.kept.update({kept: relation}) %}
    {% do load.writes.append(
        {
            "sql": "insert into {} select * from {} where {}".format(
                kept, relation, condition
            )
        }
    ) %}
{% endmacro %}
