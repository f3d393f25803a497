{#
    `elt-dbt undo`: undoes this history's latest load, provided that it is still load `number`. The
    rows that the undo removes or reopens are first copied to a backup table, in the same
    transaction.

    An undo leaves the columns as they are. Narrowing or dropping a column could lose values or
    break a view, and on a cloud warehouse could not be part of the undo's transaction.
#}
{% macro undo_load(report, number) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.check_not_cloned(request) %}
    {% do elt_dbt.begin_load() %}
    {% set lock = elt_dbt.take_lock(request) %}
    {% set stored, plan, loads = elt_dbt.read_history(request, 2) %}
    {% set undone, previous = (loads + [none, none])[:2] %}
    {% if not undone or undone.load_number != number %}
        {% do elt_dbt.refuse(request, "load_on_top") %}
    {% endif %}
    {% set state = elt_dbt.restored_state(request, stored, undone, previous) %}
    {% set records = state.columns or stored.last.columns %}
    {% set settings = dict(request.settings, load=(previous or undone).load_mode) %}
    {% set request = dict(request, settings=settings, as_of=undone.as_of) %}
    {% set stored = dict(stored, spell=elt_dbt.spell_in(undone.state)) %}
    {% set removed, writes = (
        elt_dbt.undo_changes(request, stored, plan, undone, records)
        if undone.load_mode == "events"
        else elt_dbt.undo_versions(request, undone)
    ) %}

    {% if lock %} {% do elt_dbt.claim_lock(request, lock) %} {% endif %}
    {% set kept, copies = elt_dbt.keep_rows(removed) %}
    {% set diff = elt_dbt.companion(request.target, "_diff") %}
    {% if load_cached_relation(diff) %}
        {% do writes.append({"sql": elt_dbt.empty_table_sql(diff)}) %}
    {% endif %}
    {% set note = "Undid the load of batch {}. The rows that it wrote are kept in {}." %}
    {% set result = elt_dbt.new_result(
        status="undone",
        number=stored.number,
        counts={
            "new": undone.rows_new,
            "changed": undone.rows_changed,
            "deleted": undone.rows_deleted,
        },
        notes=[
            note.format(undone.batch, kept | map(attribute="identifier") | join(" and "))
        ],
        watermark=(previous or {}).get("watermark"),
        state=state,
        writes=copies + writes,
    ) %}
    {% set request = elt_dbt.with_key_of(request, elt_dbt.recorded_plan(stored, records)) %}
    {% do elt_dbt.write_rows(request, result, lock) %}
    {% do elt_dbt.commit_load() %}
    {% do report.update(elt_dbt.outcome_of(result), kept=kept) %}
{% endmacro %}

{#
    Except in a change feed, a load's versions can be found by their times, which no other load
    shares. Returns a SELECT of the rows to back up for each table, and the writes.
#}
{% macro undo_versions(request, undone) %}
    {% set as_of, open_end = elt_dbt.time_literal(undone.as_of), elt_dbt.open_end() %}
    {% set table, is_adopted = request.target, undone.status == "adopted" %}
    {% set written = elt_dbt.footprint(undone) %}
    {% set opened = (
        "valid_from <= " ~ as_of if is_adopted else written.dates.format("valid_from")
    ) %}
    {% set closed = "1 = 0" if is_adopted else written.dates.format("valid_to") %}
    {% set later = "valid_from > {0} or valid_to > {0} and valid_to <> {1}".format(
        as_of, open_end
    ) %}
    {% set found = elt_dbt.count_where(
        table, {"opened": opened, "closed": closed, "later": later}
    ) %}
    {% do elt_dbt.check_rewrites(
        request, undone, found.values() | list == [written.opened, written.closed, 0]
    ) %}
    {% set removed, writes = elt_dbt.revert_versions(table, opened, closed) %}
    {% set feed_log = elt_dbt.companion(table, "_log") %}
    {% if undone.state.ends_spell and load_cached_relation(feed_log) %}
        {% do writes.append(
            {
                "sql": "delete from {} where _elt_load = {}".format(
                    feed_log, undone.load_number | int
                )
            }
        ) %}
    {% endif %}
    {{ return(({table: removed}, writes)) }}
{% endmacro %}

{# Like undo_versions, but for a change feed, whose rows must also be removed from the log. #}
{% macro undo_changes(request, stored, plan, undone, records) %}
    {% set number, feed_log = undone.load_number | int, stored.relations.log %}
    {% set brought = "_elt_load = {} and {}".format(number, elt_dbt.is_change_row_sql()) %}
    {% if not stored.tables.log %}
        {% do elt_dbt.refuse(request, "log_gone", feed_log.identifier) %}
    {% endif %}
    {% set logged = elt_dbt.count_where(feed_log, {"logged": brought}).logged %}
    {% set is_intact = logged == undone.state.logged and not elt_dbt.is_pruned_under(
        request, feed_log, undone
    ) %}
    {% do elt_dbt.check_rewrites(request, undone, is_intact) %}
    {% set versions, writes = (
        elt_dbt.undo_spell(request.target, stored.spell.after)
        if stored.spell and stored.spell.since == number
        else elt_dbt.derive_without(request, stored, plan, number, records)
    ) %}
    {% for statement in [
        "delete from {} where _elt_load = {}",
        "update {} set _elt_replaced_in= null where _elt_replaced_in= {}",
    ] %}
        {% do writes.append({"sql": statement.format(feed_log, number)}) %}
    {% endfor %}
    {% set changes = "select * from {} where {}".format(feed_log, brought) %}
    {{ return(({request.target: versions, feed_log: changes}, writes)) }}
{% endmacro %}

{#
    Undoes the first load of a change feed that began on existing versions. Returns the SQL of the
    versions that the load has touched, and the writes.
#}
{% macro undo_spell(table, after) %}
    {% set opened = elt_dbt.is_after_sql("valid_from", after) %}
    {% set closed = (
        elt_dbt.is_after_sql("valid_to", after) ~ " and valid_to < " ~ elt_dbt.open_end()
    ) %}
    {{ return(elt_dbt.revert_versions(table, opened, closed)) }}
{% endmacro %}

{#
    Undoes any other load of a change feed, by deriving the affected keys from the rest of the log.
#}
{% macro derive_without(request, stored, plan, number, records) %}
    {% set columns, plan = plan.columns, elt_dbt.recorded_plan(stored, records) %}
    {#
        If a key column or the tie-breaker has been dropped since, the derived history would be
        wrong.
    #}
    {% for name, record in records.items() if record.roles | reject("in", ["ignore", "watermark"]) | list and name not in columns | map(attribute="name") %}
        {% do elt_dbt.refuse(request, "not_as_loaded") %}
    {% endfor %}
    {% set brought, table = "_elt_load = " ~ number, request.target %}
    {% set is_touched = brought if columns == plan.columns else elt_dbt.is_change_row_sql() %}
    {% set touched = elt_dbt.work_table(
        request, elt_dbt.logged_changes_sql(stored, plan, is_touched)
    ) %}
    {% set match = elt_dbt.has_key_in(plan.key, touched) %}
    {% set is_left = (
        "not {} and (_elt_replaced_in is null or _elt_replaced_in= {}) and {}".format(
            brought, number, match.found
        )
    ) %}
    {% set changes = elt_dbt.logged_changes_sql(stored, plan, is_left, match.join) %}
    {% set versions = elt_dbt.derive_logged(request, stored, plan, changes, touched) %}
    {% set removed = elt_dbt.rows_by_key_sql(table, plan.key, touched, elt_dbt.bare_name(table)) %}
    {{ return((removed, elt_dbt.replace_versions(request, stored, plan, versions, touched))) }}
{% endmacro %}

{#
    Returns the SQL of the `opened` and `closed` versions, and the writes that delete and reopen
    them.
#}
{% macro revert_versions(table, opened, closed) %}
    {% set writes = [
        {"sql": "delete from {} where {}".format(table, opened)},
        {
            "sql": "update {} set valid_to = {} where {}".format(
                table, elt_dbt.open_end(), closed
            )
        },
    ] %}
    {{ return(("select * from {} where {} or {}".format(table, opened, closed), writes)) }}
{% endmacro %}

{#
    Creates a backup table for each relation in `removed`. Returns those tables and the writes that
    fill them. Their names contain this command's batch, so no other command ever writes to them. A
    table that all undos shared would have to follow type changes, which could round the values in
    it.
#}
{% macro keep_rows(removed, status="undone") %}
    {% set purpose, tables, writes = status ~ "_" ~ elt_dbt.batch()[:8], [], [] %}
    {% for relation, select in removed.items() %}
        {% set kept = elt_dbt.service_table(relation, purpose) %}
        {% do elt_dbt.create_table_from(kept, "select * from " ~ relation ~ " where 1 = 0") %}
        {% set insert = "insert into {} {}".format(kept, select) %}
        {% do tables.append(kept) %} {% do writes.append({"sql": insert}) %}
    {% endfor %}
    {{ return((tables, writes)) }}
{% endmacro %}
