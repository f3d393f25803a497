# The format is described in support/models.py.
defaults:
  columns: id int, v varchar(9)
  select: select * from {source}
  config: {materialized: dimension_t2, unique_key: id, alias: "{name}"}
  meta: {}

type1_overwrites:
  tells_apart: {clouds: "Each spells a joined UPDATE, and compares spaces and NULL, in its own way."}
  config: &type1 {materialized: dimension_t1}
  loads:
    - [[10, a], [null, a], [9, a]]
    - {rows: [[10, "a "], [null, null], [1, a]], counts: [1, 2, 0, 0]}
    - {rows: [[9, a], [9, a]], counts: [0, 0, 0, 1], says: [1 duplicate row]}
  names: [type1_overwrites_model_sk, id, v]
  rows: [[1, 9, a], [2, 10, "a "], [3, null, null], [4, 1, a]]

type1_delete_and_return:
  tells_apart: {synapse: "Its flags are bits."}
  config: *type1
  meta: {load: full, surrogate_key: sk}
  loads:
    - [[1, a], [2, a], [3, a]]
    - {rows: [[1, a]], counts: [0, 0, 2, 1]}
    - {rows: [[1, a], [2, b]], counts: [1, 0, 0, 1]}
  names: [sk, id, v, is_deleted]
  rows: [[1, 1, a, false], [2, 2, b, false], [3, 3, a, true]]

type1_of_a_key_alone:
  columns: id int
  config: *type1
  meta: {unknown_member: true}
  loads: [[[2]], [[1], [2]]]
  rows: [[-1, null], [1, 2], [2, 1]]

type1_with_another_key:
  config: *type1
  loads:
    - [[1, a], [2, a]]
    - {config: {unique_key: v}, rows: [[1, a]], refused: [not unique, v = a]}
    - {config: {unique_key: [id, v]}, rows: [[1, b]]}
  rows: [[1, 1, a], [2, 2, a], [3, 1, b]]

type2_versions:
  tells_apart: {clouds: "It sends the usual writes of a Type 2 dimension."}
  meta: {surrogate_key: sk}
  loads:
    - [[2, a], [null, a]]
    - {rows: [[2, A], [1, a]], counts: [1, 1, 0, 0]}
    - {rows: [[2, a], [null, null], [1, a]], counts: [0, 2, 0, 1]}
    - {rows: [], counts: [0, 0, 0, 0]}
  names: [sk, id, v, valid_from, valid_to, is_latest, version]
  rows:
    - [1, 2, a, 1, 2, false, 1]
    - [2, null, a, 1, 3, false, 1]
    - [3, 1, a, 2, open, true, 1]
    - [4, 2, A, 2, 3, false, 2]
    - [5, 2, a, 3, open, true, 3]
    - [6, null, null, 3, open, true, 2]

keys_in_order_of_their_bytes:
  tells_apart: {clouds: "They differ in collation, and in where NULL sorts."}
  config: {materialized: dimension_t1, unique_key: [v, id]}
  loads: [[[1, e2], [1, e10], [null, E3], [2, E3], [1, null], [1, "e2 "]]]
  rows: [[1, 2, E3], [2, null, E3], [3, 1, e10], [4, 1, e2], [5, 1, "e2 "], [6, 1, null]]

type2_delete_and_return:
  meta: {load: full}
  loads:
    - [[1, a], [2, a]]
    - {rows: [[1, a]], counts: [0, 0, 1, 1]}
    - {rows: [], refused: [source is empty, the dimension has 1 open row]}
    - {rows: [[1, a], [2, a]], counts: [1, 0, 0, 1]}
  rows:
    - [1, 1, a, 1, open, true, 1, false]
    - [2, 2, a, 1, 2, false, 1, false]
    - [3, 2, a, 2, 4, false, 2, true]
    - [4, 2, a, 4, open, true, 3, false]

deletes_turned_on_later:
  tells_apart: {clouds: "It adds a flag column, and writes the unknown member's typed NULLs."}
  meta: {unknown_member: true}
  loads: [[[1, a], [2, a]], {meta: {load: full}, rows: [[1, a]]}, {meta: {load: incremental}, rows: [[3, a]]}]
  rows:
    - [-1, null, null, ever, open, true, 1, false]
    - [1, 1, a, 1, open, true, 1, false]
    - [2, 2, a, 1, 2, false, 1, false]
    - [3, 2, a, 2, open, true, 2, true]
    - [4, 3, a, 3, open, true, 1, false]

deletes_by_a_flag:
  tells_apart: {synapse: "T-SQL cannot select a condition as a value."}
  meta: {deleted_when: "v = 'gone'"}
  loads: [[[1, a], [2, gone]], [[1, gone]], [[1, gone]]]
  rows: [[1, 1, a, 1, 2, false, 1, false], [2, 1, a, 2, open, true, 2, true]]

null_key_is_not_the_unknown_member:
  meta: {unknown_member: true, load: full, type1_columns: v}
  loads: [[[null, a]], [[null, b]]]
  rows: [[-1, null, null, ever, open, true, 1, false], [1, null, b, 1, open, true, 1, false]]

type1_columns_reach_every_version:
  columns: id int, v varchar(9), mail varchar(9)
  meta: {type1_columns: [MAIL]}
  loads:
    - [[1, a, x], [2, a, x]]
    - [[1, b, x], [2, a, y]]
    - {rows: [[1, b, null], [2, b, z]], counts: [0, 2, 0, 0]}
  rows:
    - [1, 1, a, null, 1, 2, false, 1]
    - [2, 2, a, z, 1, 3, false, 1]
    - [3, 1, b, null, 2, open, true, 2]
    - [4, 2, b, z, 3, open, true, 2]

options_turned_on_later:
  tells_apart: {clouds: "It sends the UPDATEs for Type 1 columns and for backdating."}
  loads:
    - [[1, a], [2, a]]
    - [[1, b], [2, b]]
    - {meta: {type1_columns: [v], backdate_first_version: true}, rows: [[2, c], [3, a]]}
  rows:
    - [1, 1, b, ever, 2, false, 1]
    - [2, 2, c, ever, 2, false, 1]
    - [3, 1, b, 2, open, true, 2]
    - [4, 2, c, 2, open, true, 2]
    - [5, 3, a, ever, open, true, 1]

ignored_and_deduplicated:
  columns: id int, v varchar(9), seen int
  meta: {ignore: [seen]}
  loads:
    - {rows: [[1, a, 1], [1, b, 2]], refused: ["id = 1 (2 rows)"]}
    - {meta: {dedupe_by: seen}, rows: [[1, a, 1], [1, b, 2]]}
    - {rows: [[1, b, 3]], counts: [0, 0, 0, 1]}
  rows: [[1, 1, b, 2, 2, open, true, 1]]

watermarked_dimension:
  columns: id int, seen int
  config: *type1
  meta: {watermark: seen}
  loads: [[[1, 5]], [[2, 4], [3, 6]]]
  rows: [[1, 1, 5], [2, 3, 6]]

drifting_dimension:
  tells_apart: {clouds: "They rebuild the table, which must keep its surrogate keys."}
  columns: id int, v int, was int
  meta: {surrogate_key: sk}
  loads:
    - [[1, 1, 1], [2, 2, 2]]
    - columns: id bigint, v varchar(9), became int, extra int
      meta: {renamed: {was: became}}
      rows: [[1, "1", 1, null], [2, x, 2, 2]]
      counts: [0, 1, 0, 1]
      says: [Column became was renamed, in the dimension]
  names: [sk, id, v, became, valid_from, valid_to, is_latest, version, extra]
  rows:
    - [1, 1, "1", 1, 1, open, true, 1, null]
    - [2, 2, "2", 2, 1, 2, false, 1, null]
    - [3, 2, x, 2, 2, open, true, 2, 2]

our_names_in_the_input:
  columns: id int, version int, is_latest int, is_deleted int, sk int
  meta: {surrogate_key: sk}
  loads: [[[1, 7, 7, 7, 7]], [[1, 7, 7, 7, 7]]]
  names: [sk, id, src_version, src_is_latest, src_is_deleted, src_sk, valid_from, valid_to, is_latest, version]
  rows: [[1, 1, 7, 7, 7, 7, 1, open, true, 1]]

a_removed_rows_key_is_not_reused:
  config: *type1
  meta: {surrogate_key: sk}
  loads:
    - [[1, a], [2, a]]
    - {sql: "delete from {table} where sk = 2", rows: [[3, a]]}
    - {sql: "drop table {table}", rows: [[4, a]], says: [starts anew]}
    - {sql: "delete from {table}", rows: [[5, a]]}
  rows: [[5, 5, a]]

an_emptied_dimension_starts_over:
  config: *type1
  meta: {restart_when_empty: true}
  loads: [[[1, a], [2, a]], {sql: "delete from {table}", rows: [[3, a]]}, [[4, a]]]
  rows: [[1, 3, a], [2, 4, a]]

keys_from_a_sequence:
  tells_apart: {snowflake: "It has its own syntax for a sequence's next value."}
  engine: duckdb postgres snowflake
  meta: {sequence: raw.shared_keys}
  loads:
    - {sql: create sequence raw.shared_keys start with 100 increment by 10, rows: [[2, a], [1, a]]}
    - [[2, b]]
    - {sql: create sequence ods.late_keys start with 110, meta: {sequence: late_keys}, rows: [[3, a]], refused: [gave 1 key, above 120]}
    - {meta: {sequence: null}, rows: [[3, a]]}
  rows:
    - [100, 1, a, 1, open, true, 1]
    - [110, 2, a, 1, 2, false, 1]
    - [120, 2, b, 2, open, true, 2]
    - [121, 3, a, 4, open, true, 1]

a_warehouse_without_sequences:
  tells_apart: {redshift synapse: "They have no sequences."}
  engine: redshift synapse
  meta: {sequence: keys}
  loads: [{rows: [[1, a]], refused: [has no sequences]}]
  rows: null

a_dimension_keeps_its_definition:
  meta: {surrogate_key: sk}
  loads:
    - [[1, a]]
    - {config: {unique_key: v}, rows: [[1, b]], refused: [Another unique_key]}
    - {config: {unique_key: id, materialized: dimension_t1}, rows: [[1, b]], refused: [not a Type 1 dimension]}
    - {config: {materialized: dimension_t2}, meta: {surrogate_key: other}, rows: [[1, b]], refused: [surrogate key other]}
    - {config: {materialized: ods_history}, meta: {surrogate_key: null}, rows: [[1, b]], refused: [elt_surrogate_key]}
  rows: [[1, 1, a, 1, open, true, 1]]

a_dimension_is_no_history:
  loads: [[[1, a]], {config: {materialized: ods_history}, rows: [[1, b]], refused: [was built as dimension_t2]}]
  rows: [[1, 1, a, 1, open, true, 1]]

a_dimension_is_taken_over:
  config: *type1
  meta: {surrogate_key: sk}
  loads:
    - sql: "create table {table} (sk int, id int, v varchar(9)); insert into {table} values (null, 3, 'a'), (7, 1, 'a')"
      rows: [[1, b]]
      refused: [1 row, a surrogate key]
    - {sql: "delete from {table} where sk is null", rows: [[1, b], [2, a]]}
  rows: [[7, 1, b], [8, 2, a]]

wrong_dimension_settings:
  loads:
    - {config: {unique_key: []}, rows: [], refused: [needs a unique_key]}
    - {config: {unique_key: id}, meta: {load: events}, rows: [], refused: [incremental or full]}
    - {meta: {load: full, surrogate_key: version}, rows: [], refused: [does not use itself]}
    - {meta: {surrogate_key: sk, type1_columns: [nope]}, rows: [], refused: [names the column nope]}
    - {config: *type1, rows: [], refused: [Unknown setting elt_type1_columns]}
  rows: null

type1_detects_deletes:
  config: *type1
  columns: id int, seq int
  meta: {watermark: seq, detect_deletes: true, surrogate_key: sk}
  loads:
    - [[1, 1], [2, 2], [3, 3]]
    - {rows: [[2, 2], [3, 3]], counts: [0, 0, 1, 1]}
    - {rows: [[1, 4], [3, 3]], counts: [1, 0, 1, 1]}
  names: [sk, id, seq, is_deleted]
  rows: [[1, 1, 4, false], [2, 2, 2, true], [3, 3, 3, false]]
