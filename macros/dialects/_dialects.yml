# The macros that each warehouse implements as <adapter>__<name>, unless the default__ version in
# standard/ works for it. All of them are internal.
macros:
  - name: dialect
    config: {docs: {show: false}}
    description: The current warehouse's version of a macro. Raises if the warehouse is not supported.
    arguments:
      - &name {name: name, type: string}

  - name: warehouse_facts
    config: {docs: {show: false}}
    description: |
      The facts about a warehouse that the shared SQL depends on.

      Type names:

      - `text`, `integer`, `float`, `boolean` and `timestamp`.
      - `decimal` and `short_text`, which are templates that take a size.
      - `wide_types`: the types to try, in order, when neither of two types holds the other.

      Limits: `max_digits`, `max_name_bytes` and, if text has a limit, `max_text_bytes`.

      SQL templates:

      - `count`: the function that counts rows.
      - `earlier` subtracts seconds from a time, and `later` adds one unit to a time.
      - `equals_null_safely` and `joins_null_safely`. The latter must allow a hash join.
      - `evaluate_once`: a value that stops the planner from copying a subquery's expressions to
        each place that uses them.
      - `to_utc` makes a date or a time comparable with a UTC `timestamp`. A time without a zone is
        taken to be in UTC.
      - `from_zone` converts a local time in a given zone to UTC.
      - `next_value`, if there are sequences, takes a sequence's name and that name as a literal.
      - `first_rows` takes a SELECT, an order and a number of rows.
      - `binary_text` gives the hex digits of a binary value, where a cast does not.
      - `sortable_name` shortens a `text` that holds a table's name, where a window function may not
        accept that type.

      Traits:

      - `name_case`: how the letter case of names is treated, if they are not kept as written.
      - `enforces_keys`: declared keys are enforced.
      - `plans_by_keys`: the planner trusts declared keys, although they are not enforced.
      - `refuses_constant_windows`: a window function cannot partition or order by a constant.
      - `has_one_database`: a connection cannot read another database.
      - `reads_uncommitted`: a query may see rows that have not been committed.
      - `takes_no_lock`: a load does not lock its tables.
      - `fetches_files`: the warehouse reads the lake's files by itself.
      - `fixes_distribution`: an UPDATE may not set a key column, by which rows are distributed.
      - `joins_for_exists`: a NULL-safe EXISTS is written as a left join, or as DELETE's USING.
      - `work_needs_schema`: temporary tables are created in a schema.
      - `fixed_snapshot_columns`: the adapter's snapshot cannot rename its meta columns.
      - `sorts_nulls_last`: NULLs sort last, whatever the session's settings.
      - `takes_scripts`: one call may hold several statements, and returns the last row count.
      - `transactional_ddl`: DDL can be rolled back. Without it, a lock table keeps loads apart.

      Optimizations:

      - `split_join`: set where a full join is slower than a left join. It has the statements
        that `begin` and `end` the planner's settings for that, and the template to `analyze` a work
        table. A source qualifies if each line that `explain` gives for it matches `plain_step`.
      - `packing`: set where a NULL takes as much room as a value. It has a template that packs a
        list of columns into one value, and one that reads a table with that value, `_elt_packed`,
        unpacked again.

  # Statements and transactions
  - name: quote_name
    config: {docs: {show: false}}
    description: An identifier that means exactly this name.
    arguments: [*name]

  - name: bare_name
    config: {docs: {show: false}}
    description: The qualifier for a table in its own UPDATE or DELETE, since some warehouses allow no alias there.
    arguments:
      - &relation {name: relation, type: relation}

  - name: joined_update_sql
    config: {docs: {show: false}}
    description: |
      An UPDATE that sets `values`, the SQL for each quoted column, from the row of `rows` that meets
      all `conditions`. The conditions refer to that row by `alias`, and to the table by its `bare_name`.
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
    description: Sends a statement, and never retries it. Returns its row count, or none.
    arguments: [{name: statement, type: string}]

  - name: fetch_rows
    config: {docs: {show: false}}
    description: Sends a query, and never retries it. Returns its rows as dicts with lower-case names.
    arguments:
      - &select {name: select, type: string}

  - name: read_in_batches
    config: {docs: {show: false}}
    description: |
      Runs a query whose rows may not fit in memory. `take` is called one or more times with a
      driver's cursor. It must read the cursor to its end, and return the number of rows.
    arguments: [*select, {name: take, type: any}]

  - name: begin_reading
    config: {docs: {show: false}}
    description: Sets a connection up to compare and format values as a load does, without taking a lock.

  - name: nestable
    config: {docs: {show: false}}
    description: A SELECT with the same rows that is valid as a subquery.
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
      Runs the `sql` of all writes, or of none. A write may state its `expected` row count, and in
      `written` a table and condition that find the written rows. At the first unexpected count, the
      macro stops and returns that `write` and the count `found`. Otherwise it returns none. If there
      are `lock_tables`, it locks them in a transaction of its own, and ends that transaction.
    arguments: [{name: writes, type: "list[any]"}, {name: lock_tables, type: "list[relation]"}]

  - name: discard_load
    config: {docs: {show: false}}
    description: Rolls back all that the load has not committed, so that the audit can be written.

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
    description: A statement that removes all rows, and that can be rolled back.
    arguments: [*relation]

  - name: table_design
    config: {docs: {show: false}}
    description: |
      A table's physical design from the model's config: `options` for CREATE TABLE, `indexes`,
      and the design of its `companions`. Any setting that the warehouse forbids is added to `spec.problems`.
    arguments: [{name: spec, type: any, description: See `new_spec`.}]

  - name: create_table
    config: {docs: {show: false}}
    description: Creates an empty table with that design.
    arguments: [*relation, *definitions, &design {name: design, type: any}]

  - name: index_table
    config: {docs: {show: false}}
    description: Creates the indexes that the table lacks. `indexes` maps each index's name to its columns.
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
      The columns of each table, or an empty list for a table that does not exist. A column has its
      `name`, that name `quoted`, its `declared` type, and in `type` the facts of the type in which it
      can be stored. Those include the `collation`, if a cast must name it. `listed` is the result of
      `listed_relations`, if the caller already has it.

      It queries the catalog, because adapter.get_columns_in_relation loses array, domain and time
      types, and does not escape names.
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
      For a load that changes columns, sentences that tell the user what to do after a rebuild.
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
      Creates the successor with these columns, each with its `quoted` name, its `type` and the SQL for
      its `value` in `relation`. Returns the writes that fill it, unless it was created with its rows.
    arguments: [*relation, *successor, {name: columns, type: "list[any]"}, *design]

  - name: swap_tables
    config: {docs: {show: false}}
    description: |
      Puts the successor in the table's place, and keeps the table's grants and views. It must fail
      if the successor has been dropped, and must lose neither table if it is interrupted. Returns any
      remaining writes, which are run in one transaction under the lock.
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
      A struct type that holds both, or none. `wider_field` does the same for two fields.
      This macro is needed only where types have `is_struct`.
    arguments: [{name: old, type: any}, {name: new, type: any}, {name: wider_field, type: any}]

  - name: cast_exactly
    config: {docs: {show: false}}
    description: SQL for a value in a type that holds it, the same on every connection.
    arguments: &cast [*value, {name: from, type: any}, {name: to, type: any}]

  - name: cast_or_null
    config: {docs: {show: false}}
    description: |
      Like `cast_exactly`, for a type that may not hold the value. A number out of range becomes NULL,
      and long text is cut. Any other value that cannot be cast becomes NULL or raises an error.
    arguments: *cast

  - name: sortable
    config: {docs: {show: false}}
    description: These columns, with shorter `forms` where a window or a GROUP BY may not accept their usual forms.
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
      Forms that join faster than the column's usual forms, or none. They are exact in a join if one
      side has no NULL, and always exact for grouping.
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
    description: A message that says why this warehouse cannot read the lake and what to change, or none.
    arguments: [{name: lake, type: any, description: As in a landing.}]

  - name: stage_type
    config: {docs: {show: false}}
    description: |
      The `declared` type that holds every value of a landed column. If there is none, it returns a
      `problem`: the rest of a sentence that begins with the column's name, and then the remedy.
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
