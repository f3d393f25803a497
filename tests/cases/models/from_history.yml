# Type 2 dimensions that are fed from a history. The format is described in support/models.py.
defaults:
  columns: id int, v varchar(9), other int
  history: {max_deleted: 1}
  select: select id, v, valid_from, valid_to from {source}
  config: {materialized: dimension_t2, unique_key: id, alias: "{name}"}
  meta: {from_history: true}

built_seldom:
  loads:
    - {rows: [[1, a, 1], [2, a, 1]], unbuilt: true}
    - {rows: [[1, a, 2]], unbuilt: true}
    - {rows: [[1, b, 2], [2, a, 1]], unbuilt: true}
    - {rows: [[1, b, 3]], counts: [2, 2, 2, 0]}
  names: [built_seldom_model_sk, id, v, valid_from, valid_to, is_latest, version, is_deleted]
  rows:
    - [1, 1, a, 1, 3, false, 1, false]
    - [2, 1, b, 3, open, true, 2, false]
    - [3, 2, a, 1, 2, false, 1, false]
    - [4, 2, a, 2, 3, false, 2, true]
    - [5, 2, a, 3, 4, false, 3, false]
    - [6, 2, a, 4, open, true, 4, true]

built_daily:
  loads:
    - [[1, a, 1], [2, a, 1]]
    - {rows: [[1, a, 2]], counts: [0, 0, 1, 1]}
    - [[1, b, 2], [2, a, 1]]
    - [[1, b, 3]]
    - {rows: [[1, b, 4]], counts: [0, 0, 0, 1]}
  rows:
    - [1, 1, a, 1, 3, false, 1, false]
    - [2, 2, a, 1, 2, false, 1, false]
    - [3, 2, a, 2, 3, false, 2, true]
    - [4, 1, b, 3, open, true, 2, false]
    - [5, 2, a, 3, 4, false, 3, false]
    - [6, 2, a, 4, open, true, 4, true]

fed_with_every_option:
  tells_apart: {clouds: "It sends the usual writes of a dimension fed from a history, with those of each option."}
  select: select * from {source}
  meta: {type1_columns: [other], unknown_member: true, backdate_first_version: true}
  loads: [[[null, a, 1]], [[null, a, 2]], [[null, b, 2], [1, a, 1]], [[null, b, 3], [1, a, 1]]]
  rows:
    - [-1, null, null, null, ever, open, true, 1, false]
    - [1, null, a, 3, ever, 3, false, 1, false]
    - [2, 1, a, 1, ever, open, true, 1, false]
    - [3, null, b, 3, 3, open, true, 2, false]

a_late_change_splits_a_version:
  tells_apart: {clouds: "It sends the UPDATE that re-dates versions."}
  columns: id int, v varchar(9), seen date
  history: &feed {load: events, changed_at: seen}
  loads:
    - [[1, a, 2024-01-10], [1, c, 2024-01-20], [2, a, 2024-01-10]]
    - {rows: [[1, b, 2024-01-15], [2, a, 2024-01-05]], says: [Re-dated 2 versions]}
  rows:
    - [1, 1, a, 10, 15, false, 1, false]
    - [4, 1, b, 15, 20, false, 2, false]
    - [2, 1, c, 20, open, true, 3, false]
    - [3, 2, a, 5, open, true, 1, false]

a_column_joins_and_leaves:
  loads:
    - [[1, a, 1]]
    - [[1, a, 2]]
    - {select: "select * from {source}", rows: [[1, a, 2]]}
    - {select: "select id, v, valid_from, valid_to from {source}", rows: [[1, a, 3]]}
  rows: [[1, 1, a, 1, 2, false, 1, false, 1], [2, 1, a, 2, open, true, 2, false, 2]]

a_version_is_taken_back:
  tells_apart: {redshift synapse: "Their DELETE takes no alias."}
  loads:
    - [[1, a, 1]]
    - [[1, b, 1]]
    - sql: "delete from {table}_hist where v = 'b'; update {table}_hist set valid_to = '2999-12-31'"
      rows: [[1, a, 1]]
      says: [Removed 1 version]
    - [[1, b, 1]]
  rows: [[1, 1, a, 1, 4, false, 1, false], [3, 1, b, 4, open, true, 2, false]]

a_key_leaves_the_select:
  meta: {load: full}
  loads:
    - [[1, a, 1], [2, a, 1]]
    - {select: "select id, v, valid_from, valid_to from {source} where id = 1", rows: [[1, a, 1], [2, a, 1]]}
    - {rows: [[1, a, 1], [2, a, 1]], counts: [0, 0, 0, 1]}
  rows: [[1, 1, a, 1, open, true, 1, false], [2, 2, a, 1, 2, false, 1, false], [3, 2, a, 2, open, true, 2, true]]

every_key_leaves_the_select:
  meta: {load: full}
  loads:
    - [[1, a, 1], [2, a, 1]]
    - {select: "select id, v, valid_from, valid_to from {source} where id = 0", rows: [[1, a, 1], [2, a, 1]], refused: [2 open rows]}
  rows: [[1, 1, a, 1, open, true, 1, false], [2, 2, a, 1, open, true, 1, false]]

options_reach_settled_keys:
  loads:
    - [[1, a, 1]]
    - [[1, b, 1]]
    - {meta: {backdate_first_version: true}, rows: [[1, b, 1]]}
    - {meta: {type1_columns: v}, rows: [[1, b, 1]], counts: [0, 0, 0, 1]}
  rows: [[1, 1, b, ever, 2, false, 1, false], [2, 1, b, 2, open, true, 2, false]]

inputs_that_are_no_history:
  loads:
    - [[1, a, 1], [2, a, 1]]
    - {select: "select id, v, valid_from from {source}", rows: &later [[1, b, 1], [2, a, 1]], refused: [history's valid_to]}
    - {select: "select id, v, valid_from, max(valid_to) over () as valid_to from {source}", rows: *later, refused: [1 version whose dates]}
    - {select: "select * from {source}", meta: {from_history: false}, rows: *later, refused: ["set elt_from_history: true"]}
  rows: [[1, 1, a, 1, open, true, 1, false], [2, 2, a, 1, open, true, 1, false]]

only_the_open_versions:
  loads:
    - [[1, a, 1]]
    - [[1, b, 1]]
    - select: select id, v, valid_from, valid_to from {source} where v = 'b'
      rows: [[1, b, 1]]
      refused: [begins after 1 version]
  rows: [[1, 1, a, 1, 2, false, 1, false], [2, 1, b, 2, open, true, 2, false]]
