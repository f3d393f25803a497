{#
    The dicts that the steps of a load pass to each other. Each is always held in a variable of the
    same name, so that a test can find any use of a field that is not declared here. A step never
    changes one of them. It returns a copy, as in dict(plan, notes=notes).
#}
{#
    `request`: the load that is to be made.
    - materialization: see new_materialization.
    - settings: the model's settings, or none until they have been checked.
    - select: the model's SQL.
    - as_of: the time of the load, in UTC.
    - started: when the work began.
    - target: the table to write.
    - target_model: the id of the model that builds a mapped write's target, if one does.
    - lock_subject: the relation after which the lock table is named, if that is not the target.
    - audit: the table elt_loads, or an empty subquery if a read-only command finds none.
    - audited: the relation under whose name the load is audited.
    - stage: the table that holds an external source's rows.
    - landing: the landing in that stage. It has its `id` and `as_of`, the landing that it `follows`
      if it is incremental, the kind of rows that it `holds`, the `settings` that this kind
      overrides, and the names of our own `columns` in the stage.
    - checks_time: false if the source is only compared, so that any as-of time will do.
    - uses_watermark: false if all rows must be read.
    - report: for a command of the runner, the dict that receives a refusal instead of the audit.
    - outcome: for a load outside dbt build, the dict that receives the outcome instead of the log.
    - work_tables: the names given to work tables so far. This list grows.
#}
{% macro new_request(name, report=none) %}
    {% set relation = this.incorporate(type="table") %}
    {% set fields = {
        "materialization": elt_dbt[elt_dbt.materializations()[name] ~ "_materialization"](
            name
        ),
        "settings": none,
        "select": compiled_code,
        "as_of": elt_dbt.run_as_of(),
        "started": elt_dbt.utc_now(),
        "target": relation,
        "target_model": none,
        "lock_subject": none,
        "audit": elt_dbt.audit_relation() if report is none else elt_dbt.readable_audit(),
        "audited": relation,
        "stage": none,
        "landing": none,
        "checks_time": true,
        "uses_watermark": true,
        "report": report,
        "outcome": none,
        "work_tables": [],
    } %}
    {{ return(fields) }}
{% endmacro %}

{#
    `materialization`: what differs between a history, a dimension and a mapped write.
    - noun: what messages call its table.
    - setting_names: the settings that it takes.
    - modes: the values of the setting `load`, with the default first.
    - needs_key: whether unique_key is required.
    - overwrites: whether it changes rows in place, and keeps no versions.
    - owns_tables: false if it only writes to a table that someone else has made.
    - reserved: our own column names. A source column with such a name is stored with a prefix.
    - configure: (request) returns the request with its settings.
    - inspect: (request) returns the stored state.
    - plan_columns: (request, stored, the source's columns) returns the column plan.
    - own_columns: (request, stored) returns the columns that we add to the target.
    - compare: (request, stored, plan) returns the result. It writes only to work tables.
    - list_writes: (request, stored, plan, result) returns the result with its writes. A dry run
      never calls it, so it may use up a sequence's values.
    - explain_duplicates: (request, plan, examples) may refuse duplicate keys in its own words.
#}
{% macro new_materialization() %}
    {% set fields = {
        "noun": none,
        "setting_names": [],
        "modes": ["full"],
        "needs_key": false,
        "overwrites": false,
        "owns_tables": true,
        "reserved": [],
        "configure": elt_dbt.with_settings,
        "inspect": none,
        "plan_columns": elt_dbt.plan_columns,
        "own_columns": none,
        "compare": none,
        "list_writes": none,
        "explain_duplicates": none,
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{#
    `stored`: what the warehouse held when the load began.
    - relations: the tables by role: `target` and, for a history, `diff` and a feed's `log`.
    - tables: the columns of each role's table. The list is empty if there is no such table yet.
    - versions: how many rows the target has.
    - open_versions: how many of them are open, in a history.
    - is_blank: whether the tables were made from a blank stage, so that any type may still change.
    - last_change: the latest time at which a version began or ended.
    - last_logged: the number of the last load that has rows in a feed's log, or 0.
    - log_marks: the numbers of the last loads in which the table has `begun` and `ended` being a
      feed, and of the last whose rows were `corrected` later, or 0. It is none without a log.
    - pruned_until: the time up to which a feed's log has been pruned, or none.
    - complete_from: for a command, the time up to which a history has been pruned, or none.
    - spell: if the table became a feed when it already had versions, the number of the load `since`
      which it is a feed, and the time `after` which versions come from the log. Otherwise none.
    - last: the audit's row of the last load that has not been undone, with its state; or none.
    - number: the load_number that this load gets.
    - undone_landings: the ids of the landings whose loads were undone.
    - upstream_undo: set if a history upstream of this dimension has had a load undone since the
      dimension's last load. Only surrogate keys above its `highest_key` can stem from that load.
    - dimension: what else is known of a dimension. See new_dimension.
    - notes: sentences for the load's message.
#}
{% macro new_stored() %}
    {% set fields = {
        "relations": {},
        "tables": {},
        "versions": 0,
        "open_versions": 0,
        "is_blank": false,
        "last_change": none,
        "last_logged": 0,
        "log_marks": none,
        "pruned_until": none,
        "complete_from": none,
        "spell": none,
        "last": none,
        "number": 1,
        "undone_landings": [],
        "upstream_undo": none,
        "dimension": none,
        "notes": [],
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{#
    `plan`: the columns as they will be after the load.
    - columns: in the table's order. Each has its `name`, `quoted` name and `type`, the `forms` in
      which it is compared, and the `roles` that settings give it. `source` and `stored` describe
      it on either side, or are none. `last` is what the last load recorded of it, and `since` is
      the number of the load since which it has been read without a break.
    - source_columns: all columns of the model's SQL, or none if no source is read.
    - key: the key's columns. Without any, the whole row is the identity.
    - compared: the columns in which a difference is a change.
    - dedupe_by: the column that ranks duplicates, or none.
    - watermark: the column by which an incremental load finds recent rows, or none.
    - changed_at: the column that dates a feed's change or a version of an input history, or none.
    - ended_at: the column that ends such a version, or none.
    - key_changed: whether the key is on other columns than in the last load, or there was none.
    - key_retyped: whether a column of the key has another type in the source than it had.
    - last_watermark: the value from which rows are read, or none if all must be.
    - deleted_when_since: the number of the load since which deleted_when has been what it is.
    - layouts: for each of our tables by role, our `own_columns` and the physical `design`.
    - alterations: for each of those that exists, the columns to add, rename or retype.
    - schema_changes: sentences that say how the source's columns have changed.
    - notes: other sentences for the load's message.
#}
{% macro new_plan() %}
    {% set fields = {
        "columns": [],
        "source_columns": none,
        "key": [],
        "compared": [],
        "dedupe_by": none,
        "watermark": none,
        "changed_at": none,
        "ended_at": none,
        "key_changed": false,
        "key_retyped": false,
        "last_watermark": none,
        "deleted_when_since": none,
        "layouts": {},
        "alterations": {},
        "schema_changes": [],
        "notes": [],
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{#
    `result`: what the load has found, and what it is to write.
    - status: loaded, skipped, refused, failed, adopted, undone or copied.
    - reason: for a load that was skipped or refused, a code on which the runner can branch.
    - number: the audit's load_number. Only a load, an adoption or an undo has one.
    - counts: the rows that are `new`, `changed`, `deleted` and `identical`.
    - rewritten: how many more rows differ from the source, although they open no version.
    - schema_changes: as in the plan.
    - notes: the sentences of the message.
    - watermark: the highest value that was read, as text.
    - state: what the audit keeps for the next load. See audit/state.sql.
    - diff: the work table with each key's indicator, if the load has one.
    - open_rows: the SQL of the rows that it was compared with, or none if there were none.
    - is_split: whether its join was split (see diff/store.sql), which shows that no open key has a NULL.
    - join_key: the key in the forms in which the diff has met the open rows, or none.
    - work: anything else that `compare` leaves for `list_writes`.
    - writes: the statements of the load's one transaction, as write_atomically takes them.
#}
{% macro new_result() %}
    {% set fields = {
        "status": "loaded",
        "reason": none,
        "number": none,
        "counts": {},
        "rewritten": 0,
        "schema_changes": [],
        "notes": [],
        "watermark": none,
        "state": {},
        "diff": none,
        "open_rows": none,
        "is_split": false,
        "join_key": none,
        "work": none,
        "writes": [],
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}
