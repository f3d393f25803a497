# Histories of tables in the warehouse. The format is described in ../trials.py.
defaults:
  columns: id int, v text
  rows: [[1, a]]
  model: "{name}_hist"
  select: select * from {source}
  config: {materialized: ods_history, unique_key: id}
  reads: select id, v from {table}
  holds: [[1, a]]

# Settings

unknown_setting:
  meta: {ignor: v}
  remedies:
    "Use one of: elt_ignore": {meta: {ignor: null, ignore: v}}

outside_meta:
  config: {elt_ignore: v}
  remedies:
    Move it into the model's meta: {config: {elt_ignore: null}, meta: {ignore: v}}

wrong_value:
  meta: {max_deleted: 50}
  remedies:
    Make it a share from 0 to 1: {meta: {max_deleted: 0.5}}

needs_setting:
  config: {unique_key: null}
  meta: {dedupe_by: v}
  remedies:
    Set key: {config: {unique_key: id}}
    remove dedupe_by: {meta: {dedupe_by: null}}

unknown_column:
  columns: nr int, v text
  config: {unique_key: nr}
  loads: [{}]
  provoke: {columns: "id int, v text"}
  remedies:
    Correct key: {config: {unique_key: id}, holds: [[null, a], [1, a]]}
    use renamed if the column has a new name: {meta: {renamed: {nr: id}}}

unknown_in_condition:
  rows: [[1, a], [2, gone]]
  meta: {deleted_when: "w = 'gone'"}
  remedies:
    Correct deleted_when: {meta: {deleted_when: "v = 'gone'"}}

ambiguous_column:
  engine: postgres
  select: select id, v, 1 as "Ab", 2 as "aB" from {source}
  meta: {ignore: ab}
  remedies:
    Spell the name exactly as the source does: {meta: {ignore: Ab}}

excluded_column:
  columns: id int, v text, n int
  rows: [[1, a, 1]]
  meta: {exclude_columns: n, dedupe_by: n}
  remedies:
    Take it out of exclude_columns: {meta: {exclude_columns: null}}
    change dedupe_by: {meta: {dedupe_by: v}}

unfollowed_column:
  columns: id int, v text, n int
  rows: [[1, a, 1]]
  meta: {follow: target, dedupe_by: n}
  provoke: {sql: "create table {table} (id int, v text)"}
  remedies:
    Add the column to that table: {sql: "alter table {table} add n int"}
    change dedupe_by: {meta: {dedupe_by: v}}

ignored_key:
  config: {unique_key: [id, v]}
  meta: {ignore: v}
  remedies:
    Remove the column from ignore: {meta: {ignore: null}}
    or from the key: {config: {unique_key: id}}

all_ignored:
  config: {unique_key: null}
  meta: {ignore: [id, v]}
  remedies:
    Ignore fewer columns: {meta: {ignore: v}}
    move some from ignore to key: {config: {unique_key: id}, meta: {ignore: v}}

no_columns/excluded:
  config: {unique_key: null}
  meta: {exclude_columns: [id, v]}
  remedies:
    Check exclude_columns: {meta: {exclude_columns: null}}

no_columns/unfollowed:
  meta: {follow: target}
  provoke: {sql: "create table {table} (other int)"}
  remedies:
    the columns of {model}: {sql: "alter table {table} add id int; alter table {table} add v text"}

physical_design:
  engine: postgres
  config: {indexes: [{columns: [id], unique: true}]}
  remedies:
    Add valid_from to it. Correct the table's config:
      config: {indexes: [{columns: [id, valid_from], unique: true}]}

no_stage:
  meta: {staged: true}
  remedies:
    remove elt_staged: {meta: {staged: null}}

# Data

clashing_rows:
  loads: [{}]
  provoke: {rows: [[1, a], [1, b]]}
  holds: [[1, a], [1, b]]
  remedies:
    Correct the source: {rows: [[1, b]]}
    set a key that is unique: {config: {unique_key: [id, v]}}
    set dedupe_by to a column: {meta: {dedupe_by: v}}

tied_rows:
  columns: id int, v text, n int
  rows: [[1, a, 1], [1, A, 1]]
  meta: {dedupe_by: n}
  remedies:
    Correct the source: {rows: [[1, a, 2], [1, A, 1]]}
    set dedupe_by to a column that tells these rows apart: {meta: {dedupe_by: v}}

open_rows_clash:
  loads: [{rows: [[1, a], [2, a]]}]
  provoke: {rows: [[1, a]], config: {unique_key: v}}
  remedies:
    such as the previous key: {config: {unique_key: id}, holds: [[1, a], [2, a]]}

empty_source:
  loads: [{}]
  provoke: {rows: []}
  reads: select id, v from {table} where valid_to = '2024-01-11'
  remedies:
    run with --allow-deletes: &allow {run: {allow_deletes: true}}
    "the var elt_allow_deletes: true": &allow_in_dbt {run: {vars: {elt_allow_deletes: true}}}
    set max_deleted to 1: {meta: {max_deleted: 1}}

many_deletes:
  loads: [{sql: "insert into {source} select range, 'a' from range(2, 151)"}]
  provoke: {sql: "delete from {source} where id > 30"}
  reads: select count(*) from {table} where valid_to = '2024-01-11'
  holds: [[120]]
  remedies:
    run with --allow-deletes: *allow
    "the var elt_allow_deletes: true": *allow_in_dbt
    raise max_deleted: {meta: {max_deleted: 0.8}}

# Columns

no_common_type:
  loads: [{columns: "id int, v int", rows: [[1, 5]]}]
  provoke: {columns: "id int, v blob", rows: [[1, b]]}
  remedies:
    Cast it in the source:
      select: select id, decode(v) as v from {source}
      holds: [[1, 5], [1, b]]
    rename the history's column so that the next load adds a new column:
      sql: alter table {table} rename v to old_v
      reads: select old_v, decode(v) from {table}
      holds: [[5, null], [null, b]]

renamed_onto_column:
  loads: [{columns: "id int, v text, w text", rows: [[1, a, x]]}]
  provoke: {columns: "id int, v text", rows: [[1, a]], meta: {renamed: {w: v}}}
  remedies:
    Remove that entry; the old values stay under w:
      meta: {renamed: null}
      reads: select v, w from {table}
      holds: [[a, x], [a, null]]

reserved_clash:
  columns: id int, valid_to text, src_valid_to text
  rows: [[1, a, b]]
  reads: select id, src_valid_to from {table}
  remedies:
    Rename one: {columns: "id int, valid_to text, other text"}
    list it in exclude_columns: {meta: {exclude_columns: src_valid_to}}

watermark_type:
  columns: id int, v text, is_new boolean
  rows: [[1, a, true]]
  meta: {load: incremental, watermark: is_new}
  remedies:
    Choose a time, number or text column: {meta: {watermark: id}}

lookback_unit/time:
  columns: &dated id int, v text, seen timestamp
  rows: &change [[1, a, 2023-01-01]]
  meta: {load: incremental, watermark: seen, lookback: 3}
  remedies:
    a span such as 3 days: {meta: {lookback: 3 days}}
    90 minutes for a time: {meta: {lookback: 90 minutes}}

lookback_unit/number:
  meta: {load: incremental, watermark: id, lookback: 3 days}
  remedies:
    a plain number for a number: {meta: {lookback: 3}}

lookback_unit/text:
  meta: {load: incremental, watermark: v, lookback: 3}
  remedies:
    no lookback for text: {meta: {lookback: null}}

# Time

future_time:
  provoke: {run: {as_of: "2900-01-01"}}
  remedies:
    Give a time that has passed: {}
    omit it to use the current time: &now {run: {as_of: now}}

earlier_time:
  loads: [{}]
  provoke: &early {rows: [[1, b]], run: {as_of: 1}}
  holds: [[1, a], [1, b]]
  remedies:
    Run again with a later as-of time: {}
    omit it to use the current time: *now

history_ahead:
  loads: [{}]
  provoke: {<<: *early, sql: "delete from ods.elt_loads where relation = '{table}'"}
  holds: [[1, a], [1, b]]
  remedies:
    Run again with a later as-of time: {}
    omit it to use the current time: *now

# Feeds

changed_at_type:
  columns: id int, v text, seen text
  rows: *change
  meta: &feed {load: events, changed_at: seen}
  remedies:
    Cast it to a date: {select: "select id, v, seen::date as seen from {source}"}
    a timestamp in the source: {columns: *dated}

undated_changes:
  columns: *dated
  rows: [[1, a, null]]
  meta: *feed
  remedies:
    Give each row the time of its change: {rows: *change}

clashing_rows/feed:
  columns: *dated
  rows: *change
  meta: *feed
  loads: [{}]
  provoke: {rows: [[1, b, 2023-01-01]]}
  remedies:
    Correct the source: {rows: [[1, b, 2023-01-02]], holds: [[1, a], [1, b]]}
    set dedupe_by: {meta: {dedupe_by: v}, holds: [[1, b]]}
    another key needs another table name:
      {config: {unique_key: [id, v]}, model: "{name}_second_hist", holds: [[1, b]]}

rank_became_text:
  columns: id int, v text, seen timestamp, step enum('low', 'high')
  rows: [[1, a, 2023-01-01, low]]
  meta: {<<: *feed, dedupe_by: step}
  remedies:
    Choose another column: {meta: {dedupe_by: v}}

feed_redefined:
  columns: *dated
  rows: *change
  meta: *feed
  loads: [{}]
  provoke: {rows: &next_change [[1, b, 2023-01-02]], config: {unique_key: v}}
  remedies:
    Put the setting back: {config: {unique_key: id}, holds: [[1, a], [1, b]]}
    give the table another name: &second {model: "{name}_second_hist", holds: [[1, b]]}

log_gone:
  columns: *dated
  rows: *change
  meta: *feed
  loads: [{}]
  provoke: {rows: *next_change, sql: "alter table ods.{name}_log rename to {name}_backup"}
  remedies:
    Restore the log:
      sql: create table ods.{name}_log as select * from ods.{name}_backup
      holds: [[1, a], [1, b]]
    give the table another name: *second
    "load once with load: incremental": {meta: {load: incremental}, holds: [[1, a], [1, b]]}

past_gone:
  columns: *dated
  rows: *change
  loads: [{}, {meta: *feed}]
  provoke: {rows: *next_change, sql: "alter table {table} rename to {name}_backup"}
  remedies:
    Restore the history:
      sql: create table {table} as select * from ods.{name}_backup
      holds: [[1, a], [1, b]]
    To start an empty history instead, rename:
      {sql: "alter table ods.{name}_log rename to {name}_aside", holds: [[1, b]]}

feed_ahead:
  columns: *dated
  rows: *change
  meta: *feed
  loads: [{}, {rows: [[1, c, 2900-01-01]]}]
  provoke: {rows: *next_change, meta: {load: full}}
  remedies:
    "Keep load: events until then": {meta: {load: events}, holds: [[1, a], [1, b], [1, c]]}
    use elt-dbt undo to undo the load that brought that change:
      command: undo --yes --select {model}
      holds: [[1, a], [1, b]]

log_differs:
  columns: *dated
  rows: *change
  meta: *feed
  loads: [{}]
  provoke: {rows: *next_change, sql: "alter table {table} rename v to w"}
  remedies:
    Make the same change in both tables:
      sql: alter table ods.{name}_log rename v to w
      reads: select w, v from {table}
      holds: [[a, null], [null, b]]

no_common_type/feed:
  columns: id int, v int, seen timestamp
  rows: [[1, 5, 2023-01-01]]
  meta: *feed
  loads: [{}]
  provoke: {columns: "id int, v blob, seen timestamp", rows: *next_change}
  remedies:
    rename the history's column and its log's so that the next load adds a new column:
      sql: alter table {table} rename v to old_v; alter table ods.{name}_log rename v to old_v
      reads: select old_v, decode(v) from {table}
      holds: [[5, null], [null, b]]

# Stored tables

name_taken/view:
  provoke: {sql: "create view {table} as select 1 as mine"}
  remedies:
    drop it: {sql: "drop view {table}"}
    give this table another name: &renamed {model: "{name}_second_hist"}

name_taken/diff:
  provoke: {sql: "create table ods.{name}_diff (mine int)"}
  remedies:
    Rename: {sql: "alter table ods.{name}_diff rename to {name}_mine"}

shared_diff:
  model: "{name}"
  files:
    models/{name}_hist.sql: "{{ config(materialized='ods_history') }} select 1 as id"
  remedies:
    Give one of them another name: {model: "{name}_second"}

long_name:
  engine: postgres
  config: {alias: a_name_of_sixty_bytes_which_leaves_no_room_for_a_suffix_at_all}
  remedies:
    Give the model a shorter alias: {config: {alias: "{model}"}}

unsound_rows:
  loads: [{}]
  provoke: {rows: [[1, b]], sql: "update {table} set valid_to = '9999-12-31'"}
  remedies:
    at most 2999-12-31. Correct the rows:
      sql: update {table} set valid_to = '2999-12-31'
      holds: [[1, a], [1, b]]
    give this table another name: *second

validity_type:
  provoke:
    sql: >
      create table {table} as select 1 as id, 'old' as v,
      date '2023-01-01' as valid_from, timestamp '2999-12-31' as valid_to
  remedies:
    Make it a timestamp without time zone:
      sql: alter table {table} alter valid_from type timestamp
      holds: [[1, old], [1, a]]

indicator_column:
  columns: id int, indicator text
  provoke: {sql: "create table {table} (id int, indicator text)"}
  remedies:
    Rename it to src_indicator:
      sql: alter table {table} rename indicator to src_indicator
      reads: select id, src_indicator from {table}

# Appending

appends_undated:
  meta: {load: append}
  remedies:
    "Use load: full": {meta: {load: full}}
    "load: incremental with a key": {meta: {load: incremental}}

# Refusals that need more than a sequence of runs, and are tested in Python

source_changed:
  followed_in: test_a_source_that_changes_its_columns_during_the_load

came_between:
  followed_in: test_a_load_that_was_overtaken_is_run_again

other_writer:
  followed_in: test_another_writer_is_stopped

has_policies:
  followed_in: test_a_column_grant_is_revoked_so_that_the_table_can_be_rebuilt

newer_format:
  followed_in: test_an_older_package_is_upgraded

captured_by_query:
  followed_in: test_a_model_that_filters_its_stage_is_refused
