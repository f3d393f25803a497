# Mapped writes. The format is described in support/models.py.
defaults:
  columns: id int, v varchar(9)
  select: select * from {source}
  config: {materialized: elt_map, unique_key: id}
  meta: {target: "{table}", action: upsert}

update_touches_mapped_columns:
  tells_apart: {clouds: "Each spells a joined UPDATE, and compares case and spaces, in its own way."}
  meta: {action: update}
  select: select v as V, id from {source}
  loads:
    - sql: &target >
        create table {table} (id int, v varchar(5), own int);
        insert into {table} values (1, 'a', 7), (2, 'a', 7), (null, 'a', 7), (4, 'a', 7)
      rows: [[1, A], [2, a], [null, null], [9, a]]
      counts: [0, 2, 0, 1]
      says: [Left out 1 row with a key]
    - {rows: [[2, "a "]], counts: [0, 1, 0, 0]}
  rows: [[1, A, 7], [2, "a ", 7], [null, null, 7], [4, a, 7]]

insert_adds_missing_keys:
  meta: {action: insert}
  loads:
    - {sql: *target, rows: [[1, b], [1, c], [null, b], [5, b], [5, b]], counts: [1, 0, 0, 3]}
    - {rows: [[5, c]], counts: [0, 0, 0, 1]}
  rows: [[1, a, 7], [2, a, 7], [null, a, 7], [4, a, 7], [5, b, null]]

insert_without_a_key_adds_all:
  tells_apart: {clouds: "No other case sends an INSERT without a join."}
  meta: {action: insert}
  config: {unique_key: []}
  loads: [{sql: &empty "create table {table} (id int, v varchar(5))", rows: [[1, a], [1, a]]}, [[1, a]]]
  rows: [[1, a], [1, a], [1, a]]

upsert_does_both:
  tells_apart: {clouds: "It sends both writes in one transaction."}
  loads: [{sql: *target, rows: [[1, b], [2, a], [5, b]], counts: [1, 1, 0, 1]}, {rows: [], counts: [0, 0, 0, 0]}]
  rows: [[1, b, 7], [2, a, 7], [null, a, 7], [4, a, 7], [5, b, null]]

one_input_row_for_many_target_rows:
  tells_apart: {synapse: "It has no row count, so the written rows are counted."}
  columns: own int, v varchar(9)
  config: {unique_key: own}
  loads: [{sql: *target, rows: [[7, b]], counts: [0, 4, 0, 0]}]
  rows: [[1, b, 7], [2, b, 7], [null, b, 7], [4, b, 7]]

input_rows_that_disagree:
  tells_apart: {clouds: "A joined UPDATE could silently pick one of the rows."}
  meta: {action: update}
  loads:
    - {sql: *target, rows: [[1, b], [1, B], [2, b]], refused: ["id = 1 (2 rows)"]}
    - {rows: [[1, b], [1, b], [9, x], [9, y]], counts: [0, 1, 0, 0]}
    - {meta: {dedupe_by: v}, rows: [[2, x], [2, y]]}
  rows: [[1, b, 7], [2, y, 7], [null, a, 7], [4, a, 7]]

names_that_histories_reserve:
  columns: id int, indicator int, valid_from date
  loads:
    - {sql: "create table {table} (id int, indicator int, valid_from date)", rows: [[1, 1, 2024-01-01]]}
    - [[1, 2, 2024-01-02]]
  rows: [[1, 2, 2]]

an_unknown_target_column:
  columns: id int, owm int
  loads: [{sql: *target, rows: [[1, 1]], refused: [selects owm, nearest is own]}]
  rows: &untouched [[1, a, 7], [2, a, 7], [null, a, 7], [4, a, 7]]

text_that_would_be_cut:
  tells_apart: {clouds: "They differ in whether a cast cuts text, and in trailing spaces."}
  loads:
    - {sql: *empty, rows: [[1, abcde], [2, abcdef]], refused: [Column v, 1 value, abcdef]}
    - {rows: [[2, "abcde "]], refused: [1 value]}
    - [[1, abcde]]
  engine: postgres snowflake redshift synapse
  rows: [[1, abcde]]

numbers_that_would_be_rounded:
  tells_apart: {clouds: "Each rounds and overflows in its own way."}
  columns: id int, v decimal(12,3)
  loads:
    - {sql: &price "create table {table} (id int, v decimal(5,2))", rows: [[1, 1.235]], refused: [Column v, 1.235]}
    - {rows: [[1, 1000]], refused: [1000]}
    - {columns: "id int, v double precision", rows: [[1, 0.125]], refused: [0.125]}
    - {rows: [[1, 19.99]]}
    - {columns: "id int, v decimal(12,3)", rows: [[1, 19.99], [2, -999.99], [3, null]], counts: [2, 0, 0, 1]}
  rows: [[1, 19.99], [2, -999.99], [3, null]]

a_key_that_would_be_rounded:
  columns: id decimal(9,1), v varchar(9)
  loads: [{sql: *target, rows: [[1.4, b]], refused: [Column id, 1.4]}, [[2.0, b]]]
  rows: [[1, a, 7], [2, b, 7], [null, a, 7], [4, a, 7]]

a_time_that_would_be_cut:
  tells_apart: {clouds: "Each has its own casts between times."}
  columns: id int, v timestamp
  loads:
    - {sql: "create table {table} (id int, v date)", rows: [[1, "2024-01-01 10:00:00"]], refused: [Column v]}
    - [[1, "2024-01-01 00:00:00"]]
    - {columns: "id int, v timestamptz", rows: [[2, "2024-01-02 00:00:00+00:00"]]}
    - {columns: "id int, v varchar(30)", rows: [[3, "2024-01-03 10:00:00"]], refused: [Column v]}
    - [[3, "2024-01-03"]]
  rows: [[1, 2024-01-01], [2, 2024-01-02], [3, 2024-01-03]]

text_that_spells_a_number:
  tells_apart: {clouds: "Each reads a number from text in its own way."}
  loads: [{sql: *price, rows: [[1, "1.235"]], refused: [1.235]}, [[1, "1.50"], [2, "7"]]]
  rows: [[1, 1.5], [2, 7]]

text_with_more_than_a_timestamp_holds:
  tells_apart: {clouds: "Each reads a time from text in its own way."}
  columns: id int, v varchar(40)
  loads:
    - {sql: "create table {table} (id int, v timestamp)", rows: [[1, "2024-01-01 10:00:00+02:00"]], refused: [Column v]}
    - {rows: [[1, "2024-01-01 10:00:00.1234567"]], refused: [Column v]}
    - [[1, "2024-01-01 10:00:00.5"]]
  rows: [[1, 2024-01-01 10:00:00.5]]

text_that_other_types_would_change:
  engine: duckdb postgres
  columns: id int, r text, a text, t text, u text
  loads:
    - sql: create table {table} (id int, r real, a decimal(5,2)[], t time, u uuid)
      rows: [[1, 16777217, null, null, null]]
      refused: [Column r]
    - {select: "select id, array[1.235]::text as a from {source}", rows: [[1, 1, 1, 1, 1]], refused: [Column a]}
    - {select: "select * from {source}", rows: [[1, null, null, "2024-01-01 10:00:00", null]], refused: [Column t]}
    - {rows: [[1, 0.5, null, "10:00:00", A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11]], counts: [1, 0, 0, 0]}
    - {sql: "update {table} set t = null, u = null", rows: []}
  rows: [[1, 0.5, null, null, null]]

text_that_is_no_number:
  tells_apart: {clouds: "Each reports a failed cast in its own way."}
  engine: postgres snowflake redshift synapse
  loads: [{sql: *price, rows: [[1, abc]], failed: [Column v, cannot be cast]}]
  rows: []

text_that_duckdb_cannot_cast:
  engine: duckdb
  loads: [{sql: *price, rows: [[1, abc]], refused: [Column v, such as abc]}]
  rows: []

a_number_as_text:
  columns: id int, v int
  loads: [{sql: *empty, rows: [[1, 12345]]}, {rows: [[1, 12345]], counts: [0, 0, 0, 1]}]
  rows: [[1, "12345"]]

an_untyped_null:
  tells_apart: {clouds: "Each gives a bare NULL another type."}
  select: select id, null as v, 'x' as own from {source}
  loads: [{sql: "create table {table} (id int, v date, own varchar(1))", rows: [[1, a]]}]
  rows: [[1, null, x]]

a_constraint_takes_the_update_back:
  tells_apart: {clouds: "Each rolls a failed write back in its own way."}
  loads:
    - sql: "create table {table} (id int, v varchar(5) not null); insert into {table} values (1, 'a')"
      rows: [[1, b], [2, null]]
      failed: [constraint]
  rows: [[1, a]]

a_history_as_target:
  history: {}
  select: select id, v from {source}
  loads:
    - {meta: {target: "{table}_hist"}, rows: [[1, a]], refused: [only its own loads]}
    - {meta: {target: "ref('{name}_hist')"}, rows: [[1, a]], refused: [only its own loads]}
    - {meta: {target: "{table}_diff"}, rows: [[1, a]], refused: [only its own loads]}
    - {meta: {target: elt_loads}, rows: [[1, a]], refused: [only its own loads]}
  rows: null

wrong_map_settings:
  loads:
    - {sql: *target, meta: {action: merge}, rows: [], refused: ["insert, update or upsert"]}
    - {meta: {action: update, target: "{table}s"}, rows: [], refused: [does not exist, nearest is wrong_map_settings]}
    - {meta: {target: "ref('nothing')"}, rows: [], refused: [elt_target]}
    - {meta: {target: "{table}"}, config: {unique_key: []}, rows: [], refused: [update needs a unique_key]}
    - {config: {unique_key: own}, rows: [], refused: [names the column own]}
  rows: *untouched
