# What a warehouse must supply, each as <adapter>__<name>, unless the default__ in standard/ suits
# it. All of these macros are internal.
macros:
  - name: dialect
    config: {docs: {show: false}}
    description: The current warehouse's version of a macro. Raises if the warehouse is not supported.
    arguments:
      - &name {name: name, type: string}

  - name: warehouse_facts
    config: {docs: {show: false}}
    description: |
      - Type names: `text`, `integer`, `float`, `boolean`, `timestamp`, the templates `decimal` and
        `short_text`, and `wide_types` to try in order.
      - Limits: `max_digits`, `max_name_bytes` and, if text has one, `max_text_bytes`.
      - Templates: `count`, `earlier`, `equals_null_safely`, and `joins_null_safely`, which must
        allow a hash join. `evaluate_once` is a value that keeps the planner from copying its
        subquery's expressions to each place that uses them. `to_utc` turns a date or a time, with a zone
        or in UTC without one, into what compares with a UTC `timestamp`. `next_value`, if there are sequences, takes one's name and that name as a literal.
        `later` adds one unit to a time, `from_zone` turns a zone's clock into UTC, `first_rows` takes
        a SELECT, an order and a number, and `binary_text` gives hex digits where a cast does not.
        `sortable_name` shortens a `text` that holds a table's name, where a window may not take that type.
      - Traits: `name_case` (where names are not kept as written), `enforces_keys`,
        `plans_by_keys` (the planner believes them regardless), `refuses_constant_windows`,
        `has_one_database` (a connection reads no other), `reads_uncommitted`, `takes_no_lock`,
        `fetches_files` (it reads the lake by itself),
        `fixes_distribution` (an UPDATE may not set a column of the key, by which rows are spread),
        `joins_for_exists` (it gets a left join, or DELETE's USING, for a NULL-safe EXISTS),
        `work_needs_schema` (for temporary tables), `fixed_snapshot_columns`, `sorts_nulls_last`
        (whatever the session's settings), `takes_scripts` (several statements in one call, which gives
        the last one's row count) and `transactional_ddl`. Without the last, loads are kept apart by a
        lock table.
      - `diff_in_halves`: where a full join is slower than a left one, the statements that `begin`
        and `end` the planner's settings for that, and the template to `analyze` a work table. A
        source qualifies if each line that `explain` gives for it matches `plain_step`.
      - `packing`: where a NULL takes as much room as a value, the template that makes one value of a
        list of columns, and the one that reads a table with that value, `_elt_packed`, spread out.

  # Statements and transactions
  - name: quote_name
    config: {docs: {show: false}}
    description: An identifier that means exactly this name.
    arguments: [*name]

  - name: bare_name
    config: {docs: {show: false}}
    description: What stands for a table in its own UPDATE or DELETE, where not all allow an alias.
    arguments:
      - &relation {name: relation, type: relation}

  - name: joined_update_sql
    config: {docs: {show: false}}
    description: |
      An UPDATE that sets `values`, the SQL for each quoted column, from the one of `rows` that meets
      all `conditions`. Those call that row by `alias`, and the table by its `bare_name`.
    arguments:
      - *relation
      - {name: values, type: any}
      - {name: rows, type: string}
      - {name: conditions, type: "list[string]"}
      - {name: alias, type: string}

  - name: text_literal
    config: {docs: {show: false}}
    description: A literal that means exactly this text, or NULL for none.
    arguments: [{name: text, type: any}]

  - name: run_sql
    config: {docs: {show: false}}
    description: Sends a statement once, never again after an error. Returns its row count, or none.
    arguments: [{name: statement, type: string}]

  - name: fetch_rows
    config: {docs: {show: false}}
    description: The same for a query. Returns its rows as dicts, with names in lower case.
    arguments:
      - &select {name: select, type: string}

  - name: read_in_batches
    config: {docs: {show: false}}
    description: |
      Runs a query whose rows may not fit in memory. `take` is called with a driver's cursor, once or
      more, reads it to its end and returns how many rows that were.
    arguments: [*select, {name: take, type: any}]

  - name: begin_reading
    config: {docs: {show: false}}
    description: Sets a connection up to compare and spell values as a load does, with no lock.

  - name: nestable
    config: {docs: {show: false}}
    description: A SELECT with the same rows that may stand in a subquery.
    arguments: [*select]

  - name: begin_load
    config: {docs: {show: false}}
    description: Runs before the pre-hooks, so that they and the load can share one transaction.

  - name: lock_tables
    config: {docs: {show: false}}
    description: |
      Runs after the pre-hooks. With transactional DDL, it keeps other loads of these tables out until
      the commit. They may not exist yet.
    arguments: [{name: relations, type: "list[relation]"}]

  - name: write_atomically
    config: {docs: {show: false}}
    description: |
      Runs each write's `sql`, all or none. A write may state the row count that is `expected`, and
      a table and condition that find the rows `written`. At the first other count, it stops and
      returns that `write` and the count `found`; otherwise none. Given `lock_tables`, it makes a
      transaction of its own, in which it holds those, and leaves none open.
    arguments: [{name: writes, type: "list[any]"}, {name: lock_tables, type: "list[relation]"}]

  - name: discard_load
    config: {docs: {show: false}}
    description: Takes back all that the load has not committed, so that the audit can be written.

  - name: commit_load
    config: {docs: {show: false}}
    description: Commits.

  - name: snapshot_key
    config: {docs: {show: false}}
    description: The `unique_key` that the adapter's snapshot takes for these quoted columns.
    arguments: [{name: columns, type: "list[string]"}]

  # Tables
  - name: create_shared_table_sql
    config: {docs: {show: false}}
    description: DDL for a table and its schema, which other runs may be creating at the same time.
    arguments: [*relation, &definitions {name: definitions, type: "list[string]"}]

  - name: create_table_from
    config: {docs: {show: false}}
    description: Creates a plain table together with its rows, unless it exists.
    arguments: [*relation, *select]

  - name: create_work_table
    config: {docs: {show: false}}
    description: |
      Stores a SELECT's rows where no other load sees them, and neither a failure nor a kill leaves
      them behind. Returns how to refer to them.
    arguments: [*name, *select]

  - name: empty_table_sql
    config: {docs: {show: false}}
    description: A statement that removes all rows, and that a rollback takes back.
    arguments: [*relation]

  - name: table_design
    config: {docs: {show: false}}
    description: |
      A table's physical design from the model's config: `options` for CREATE TABLE, `indexes`,
      and the design of its `companions`. What the warehouse forbids is added to `spec.problems`.
    arguments: [{name: spec, type: any, description: See `new_spec`.}]

  - name: create_table
    config: {docs: {show: false}}
    description: Creates an empty table with that design.
    arguments: [*relation, *definitions, &design {name: design, type: any}]

  - name: index_table
    config: {docs: {show: false}}
    description: Creates those indexes, given as columns by name, that the table lacks.
    arguments: [*relation, {name: indexes, type: any}]

  - name: drop_table_if_there
    config: {docs: {show: false}}
    description: Drops a table that may not exist.
    arguments: [*relation]

  - name: move_table_sql
    config: {docs: {show: false}}
    description: The statements with which a user gives a table another schema or name.
    arguments:
      - {name: old, type: relation}
      - {name: new, type: relation}

  - name: table_columns
    config: {docs: {show: false}}
    description: |
      The columns of each table; none if it does not exist. Each has its `name`, that name `quoted`,
      its `declared` type, and `type`: the facts of the type in which it can be stored, with the
      `collation` for that if a cast must name it.
      `listed` is the answer of `listed_relations`, if the caller already has it.
    arguments: [{name: relations, type: "list[relation]"}, {name: listed, type: any}]

  - name: select_columns
    config: {docs: {show: false}}
    description: The columns of a SELECT, as `table_columns` gives them, without reading its rows.
    arguments: [*select]

  # Changing a table
  - name: alters_in_place
    config: {docs: {show: false}}
    description: Whether ALTER TABLE can add, rename or retype this column. If not, the table is rebuilt.
    arguments: [*relation, {name: change, type: any}, *design]

  - name: rename_column
    config: {docs: {show: false}}
    description: Renames a column.
    arguments: [*relation, {name: old, type: string}, {name: new, type: string}]

  - name: retype_column
    config: {docs: {show: false}}
    description: Gives a column a new type, and the SQL `value` as its content. Users' views survive.
    arguments: [*relation, *name, {name: type, type: string}, &value {name: value, type: string}]

  - name: rebuild_notes
    config: {docs: {show: false}}
    description: |
      Sentences on what rebuilds leave for the user to do, for a load that changes columns.
      `relations` are our tables by role, and `rebuilt` the roles that this load rebuilds.
    arguments: [{name: relations, type: any}, {name: rebuilt, type: "list[string]"}]

  - name: attached_policies
    config: {docs: {show: false}}
    description: The kinds of protection on a table that a rebuild would lose, in words.
    arguments: [*relation]

  - name: create_successor
    config: {docs: {show: false}}
    description: Creates the empty table that is to replace `relation`.
    arguments: [*relation, &successor {name: successor, type: relation}, *definitions, *design]

  - name: copy_to_successor
    config: {docs: {show: false}}
    description: |
      Creates that table with these columns, each with its `quoted` name, its `type` and the SQL for
      its `value` in `relation`. Returns the writes that fill it, unless it has its rows already.
    arguments: [*relation, *successor, {name: columns, type: "list[any]"}, *design]

  - name: swap_tables
    config: {docs: {show: false}}
    description: |
      Puts the successor in the table's place, with its grants and under its views. It must fail if
      the successor has been dropped, and lose neither table wherever it is stopped. Returns the
      writes that are left to be done in one transaction under the lock, if any are.
    arguments: [*relation, *successor]

  # Types
  - name: type_facts
    config: {docs: {show: false}}
    description: |
      A type's `name` and `family`: integer, decimal, float, boolean, text, date, timestamp,
      instant, time, binary, uuid, nested or other. Where they apply, also `low`, `high`, `digits`
      (before the point; for a float, in all), `scale`, `unbounded`, `length`, `padded`, `element`,
      `is_struct`, `zoned` (keeps its offset), `stands_in` (text for an enum or the like), `holds`
      (names of types), `narrow` (has a short range), `no_full_join`, `null` (its NULL, where
      a cast gives none) and `textless` (has no exact text).
    arguments: [*name]

  - name: type_synonyms
    config: {docs: {show: false}}
    description: The usual name for each other name of a type, in lower case.

  - name: text_holding
    config: {docs: {show: false}}
    description: The text type that holds the text of both types.
    arguments: [{name: old, type: any}, {name: new, type: any}]

  - name: wider_struct
    config: {docs: {show: false}}
    description: |
      A struct type that holds both, or none. `wider_field` gives the same for two fields.
      It is needed only where types have `is_struct`.
    arguments: [{name: old, type: any}, {name: new, type: any}, {name: wider_field, type: any}]

  - name: cast_exactly
    config: {docs: {show: false}}
    description: SQL for a value in a type that holds it, the same on every connection.
    arguments: &cast [*value, {name: from, type: any}, {name: to, type: any}]

  - name: cast_or_null
    config: {docs: {show: false}}
    description: |
      The same for a type that may not hold it. A number out of range becomes NULL, and long text
      is cut. What else cannot be cast becomes NULL or fails.
    arguments: *cast

  - name: sortable
    config: {docs: {show: false}}
    description: These columns, with shorter `forms` where a window or a GROUP BY may not take theirs.
    arguments: [{name: columns, type: "list[any]"}]

  - name: values_fit
    config: {docs: {show: false}}
    description: Whether every stored value of a column survives a cast to `type` and back.
    arguments: [*relation, {name: column, type: any}, &type {name: type, type: any}]

  - name: exact_forms
    config: {docs: {show: false}}
    description: |
      Templates over `{0}` that are all equal for two values exactly when the values are the same.
      Each can be grouped, sorted and hashed. `source_type` is the type before it was stored.
    arguments: [*type, {name: source_type, type: any}]

  - name: plain_forms
    config: {docs: {show: false}}
    description: |
      Forms that join quicker than the column's own, and are as exact where one side has no NULL.
      They still group exactly. None if there are none.
    arguments: [{name: column, type: any}]

  # The catalog
  - name: schema_names
    config: {docs: {show: false}}
    description: The schemas of a database, as the catalog spells them.
    arguments:
      - &database {name: database, type: string}

  - name: reach_database
    config: {docs: {show: false}}
    description: |
      The name under which this connection can read another target's database, or none. `profile`
      is that target as Jinja's `target` would have it, or only its `database`.
    arguments: [{name: profile, type: any}]

  - name: catalog_columns
    config: {docs: {show: false}}
    description: |
      A schema's `table_name`, `table_comment`, `column_name`, `column_comment`, `is_nullable` and,
      where the catalog has it, `table_rows`, in column order.
    arguments: &schema [*database, {name: schema, type: string}]

  - name: catalog_keys
    config: {docs: {show: false}}
    description: |
      A schema's primary and unique keys: `table_name`, `key_name`, `is_primary` and `column_name`,
      in key order.
    arguments: *schema

  # The lake
  - name: lake_problem
    config: {docs: {show: false}}
    description: Why this warehouse cannot read the lake, and what would work. None if it can.
    arguments: [{name: lake, type: any, description: As in a landing.}]

  - name: stage_type
    config: {docs: {show: false}}
    description: |
      The `declared` type that holds every value of a landed column. Or a `problem`, in words that
      follow the column's name and end in the remedy.
    arguments:
      - {name: column, type: any}
      - &landing {name: landing, type: any, description: See `publish_stage`.}

  - name: fill_stage
    config: {docs: {show: false}}
    description: Creates `fresh` with just these columns, and bulk-loads the landing's files into it.
    arguments: [&fresh {name: fresh, type: relation}, {name: columns, type: "list[any]"}, *landing]

  - name: replace_stage
    config: {docs: {show: false}}
    description: Gives `fresh` the stage's name. No reader may see part of either table's rows.
    arguments: [{name: stage, type: relation}, *fresh, {name: exists, type: bool}]
