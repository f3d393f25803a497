# Keys, duplicates, deletes and settings. The format is described in history.yml.

diff_shows_the_last_load:
  tells_apart: {clouds: "Each empties and fills the diff within a transaction of its own kind."}
  loads:
    - {rows: [[1, a], [2, b], [3, c]], diff: [[1, a, N, null], [2, b, N, null], [3, c, N, null]]}
    - {rows: [[1, x], [3, c], [4, d]], diff: [[1, x, C, 1], [2, b, D, 1], [4, d, N, null]]}
    - {rows: [[1, x], [3, c], [4, d]], diff: []}
  history: [[1, a, 1, 2], [1, x, 2, open], [2, b, 1, 2], [3, c, 1, open], [4, d, 2, open]]

diff_with_identical_rows:
  tells_apart: {clouds: "No other case sends the SQL that keeps identical rows."}
  settings: {keep_identical: true}
  loads: [[[1, a], [2, b]], {rows: [[1, a], [2, c]], diff: [[1, a, I, 1], [2, c, C, 1]]}]
  history: [[1, a, 1, open], [2, b, 1, 2], [2, c, 2, open]]

refusal_leaves_the_diff:
  loads: [[[1, a]], {rows: [[1, b], [1, c]], refused: ["id = 1 (2 rows)", dedupe_by], diff: [[1, a, N, null]]}]
  history: [[1, a, 1, open]]

null_key_is_a_key:
  loads: [[[null, a]], [[null, a]], [[null, b]], {rows: [[null, b], [null, c]], refused: ["id = NULL"]}]
  history: [[null, a, 1, 3], [null, b, 3, open]]

keys_differ_in_case_and_space:
  tells_apart: {redshift synapse: "Their `=` ignores trailing spaces, and Synapse's letter case too."}
  columns: id varchar(9), v int
  loads: [[[a, 1], [A, 2], ["a ", 3], ["", 4], [null, 5]], [[a, 1], [A, 9], ["a ", 3], [null, 5]]]
  history: [[a, 1, 1, open], [A, 2, 1, 2], [A, 9, 2, open], ["a ", 3, 1, open], ["", 4, 1, 2], [null, 5, 1, open]]

many_duplicate_keys:
  loads:
    - rows: [[1, a], [1, b], [2, a], [2, b], [3, a], [3, b], [4, a], [4, b], [5, a], [5, b], [6, a], [6, b], [7, a], [7, b]]
      refused: ["id = 5 (2 rows); and 2 more"]
    - [[1, a]]
  history: [[1, a, 2, open]]

identical_copies_are_reported:
  loads:
    - {rows: [[1, a], [1, a], [1, a]], says: [2 duplicate rows], counts: {new: 1}}
    - {rows: [[1, a], [1, a]], says: [1 duplicate row], counts: {identical: 1}}
  history: [[1, a, 1, open]]

duplicates_differ_in_an_ignored_column:
  columns: id int, v varchar(9), synced int
  settings: {ignore: [synced]}
  loads: [[[1, a, 1]], {rows: [[1, a, 2], [1, a, 3]], refused: ["id = 1"]}]
  history: [[1, a, 1, 1, open]]

dedupe_keeps_an_unchanged_winner:
  tells_apart: {clouds: "They differ in where NULL sorts."}
  columns: id int, v varchar(9), seq int
  settings: {dedupe_by: SEQ}
  loads:
    - [[1, b, 10]]
    - {rows: [[1, a, 9], [1, x, 9], [1, b, 10], [1, b, 10], [1, z, null]], counts: {changed: 0, identical: 1}}
  history: [[1, b, 10, 1, open]]

dedupe_orders_as_the_source_types:
  columns: id int, v varchar(9), seq varchar(9)
  settings: {dedupe_by: seq}
  loads: [[[1, a, x]], {columns: "id int, v varchar(9), seq int", rows: [[1, old, 9], [1, new, 10]]}]
  history: [[1, a, x, 1, 2], [1, new, "10", 2, open]]

keyless_with_nulls:
  tells_apart: {redshift synapse: "They join and number NULL through a filler value."}
  settings: {key: []}
  loads:
    - [[null, null], [null, null], [1, null]]
    - {rows: [[null, null], [null, null], [null, null]], counts: {new: 1, changed: 0, deleted: 1, identical: 2}}
    - {rows: [[null, null]], diff: [[null, null, D, 1], [null, null, D, 2]]}
  history: [[null, null, 1, open], [null, null, 1, 3], [null, null, 2, 3], [1, null, 1, 2]]

keyless_copies_merge_under_ignore:
  tells_apart: {clouds: "No other case renumbers stored identical rows."}
  settings: {key: []}
  loads: [[[1, a], [1, b]], {settings: {ignore: [v]}, rows: [[1, c], [1, d]], counts: {identical: 2}}, [[2, e]]]
  history: [[1, a, 1, 3], [1, b, 1, 3], [2, e, 3, open]]

keyless_ignoring_everything:
  settings: {key: []}
  loads: [[[1, a]], {settings: {ignore: [id, v]}, rows: [[2, b]], refused: [every column]}]
  history: [[1, a, 1, open]]

key_dropped_then_restated:
  tells_apart: {redshift synapse: "The dropped key is also the distribution column."}
  loads:
    - [[1, a]]
    - {settings: {key: []}, rows: [[1, a], [1, a]], says: [the whole row]}
    - {settings: {key: [id]}, rows: [[1, a]], refused: [open rows, "id = 1"]}
    - {settings: {key: []}, rows: [[1, a]]}
    - {settings: {key: [id]}, rows: [[1, b]], says: [The key is now id]}
  history: [[1, a, 1, 5], [1, a, 2, 4], [1, b, 5, open]]

new_key_must_fit_untouched_rows:
  tells_apart: {clouds: "It sends the check of the open rows under a new key."}
  settings: {load: incremental}
  loads: [[[1, a], [2, a]], {settings: {key: [v]}, rows: [[3, b]], refused: [open rows, "v = a"]}]
  history: [[1, a, 1, open], [2, a, 1, open]]

excluded_column_is_not_stored:
  columns: id int, v varchar(9), ssn int
  settings: {exclude_columns: [SSN]}
  loads: [[[1, a, 5]], [[1, a, 6]]]
  stored: [id, v]
  history: [[1, a, 1, open]]

column_excluded_later:
  loads: [[[1, a]], {settings: {exclude_columns: [v]}, rows: [[1, b]], says: [not read]}]
  history: [[1, a, 1, 2], [1, null, 2, open]]

settings_name_unknown_columns:
  loads:
    - [[1, a]]
    - {settings: {ignore: [nope]}, rows: [[1, b]], refused: [ignore, nope, "id, v"]}
    - {settings: {ignore: [], exclude_columns: [nope]}, rows: [[1, b]], refused: [exclude_columns, nope]}
    - {settings: {exclude_columns: [], dedupe_by: nope}, rows: [[1, b]], refused: [dedupe_by, nope]}
    - {settings: {dedupe_by: null, renamed: {v: nope}}, rows: [[1, b]], refused: [renamed, nope]}
  history: [[1, a, 1, open]]

settings_contradict_each_other:
  loads:
    - [[1, a]]
    - {settings: {ignore: [id]}, rows: [[1, b]], refused: [part of the key]}
    - {settings: {ignore: [], exclude_columns: [id]}, rows: [[1, b]], refused: [Take it out of exclude_columns]}
    - {settings: {exclude_columns: [], key: [], load: incremental}, rows: [[1, b]], refused: [needs a key]}
    - {settings: {key: [id], lookback: "5"}, rows: [[1, b]], refused: [needs a watermark]}
  history: [[1, a, 1, open]]

reserved_name_meets_its_substitute:
  columns: id int, valid_to int, src_valid_to int
  loads: [{rows: [[1, 2, 3]], refused: [both be kept]}, {settings: {exclude_columns: [src_valid_to]}, rows: [[1, 2, 3]]}]
  stored: [id, src_valid_to]
  history: [[1, 2, 2, open]]

key_has_one_of_our_names:
  tells_apart: {snowflake: "It spells our own columns in upper case."}
  columns: _elt_copy int, "Valid_From" int
  settings: {key: [_elt_copy], ignore: [valid_from]}
  loads: [[[1, 2]], [[1, 3]]]
  stored: [src__elt_copy, src_Valid_From]
  history: [[1, 2, 1, open]]

names_that_look_like_code:
  tells_apart: {clouds: "Each has its own escapes in literals, and its own splitter of statements."}
  columns: '"a""b" int, "{{ x }}" int, "{0} %s \n" int, "--;" int, kept int, incoming int, "名前" int'
  settings: {key: ['a"b', "{0} %s \\n", "名前"], ignore: ["{{ x }}"]}
  loads: [[[1, 2, 3, 4, 5, 6, 7]], [[1, 0, 3, 4, 5, 6, 7]], [[1, 8, 3, 9, 5, 6, 7]]]
  history: [[1, 2, 3, 4, 5, 6, 7, 1, 3], [1, 8, 3, 9, 5, 6, 7, 3, open]]

columns_differ_in_case_alone:
  tells_apart: {snowflake: "It folds names to upper case."}
  engine: postgres snowflake
  columns: id int, "Tag" int, "tag" int
  settings: {ignore: [Tag]}
  loads:
    - [[1, 2, 3]]
    - [[1, 9, 3]]
    - [[1, 9, 4]]
    - {settings: {ignore: [tAg]}, rows: [[1, 9, 5]], refused: [letter case alone]}
  history: [[1, 2, 3, 1, 3], [1, 9, 4, 3, open]]

full_load_with_soft_deletes:
  tells_apart: {synapse: "T-SQL cannot select a condition as a value, and this condition ends in a comment."}
  columns: id int, gone int
  settings: {deleted_when: gone = 1 -- set by the shop}
  loads: [[[1, 0], [2, null], [3, 1]], {rows: [[1, 1], [2, null]], diff: [[1, 0, D, 1]]}]
  history: [[1, 0, 1, 2], [2, null, 1, open]]

audit_was_lost:
  tells_apart: {clouds: "Their lock table outlives the audit rows."}
  loads:
    - [[1, a]]
    - {sql: "delete from ods.elt_loads where relation = '{history}'", rows: [[1, b]]}
  history: [[1, a, 1, 2], [1, b, 2, open]]

history_is_ahead_of_the_audit:
  loads:
    - [[1, a]]
    - {sql: "update {history} set valid_from = '2024-01-09'", rows: [[1, b]], refused: [2024-01-09]}
  damage: [counts, dates]
  history: [[1, a, 9, open]]

history_was_dropped:
  tells_apart: {clouds: "Each finds a table's columns in its own way, and the lock table outlives the history."}
  loads: [[[1, a]], {sql: "drop table {history}", rows: [[1, a]], says: [starts anew]}]
  history: [[1, a, 2, open]]

history_has_two_open_rows:
  tells_apart: {snowflake: "Its joined UPDATE would silently pick one of the two rows."}
  loads:
    - [[1, a]]
    - {sql: "insert into {history} select * from {history}", rows: [[1, b]], refused: [open rows, "id = 1"]}
  damage: [open_rows, overlaps, counts]
  history: [[1, a, 1, open], [1, a, 1, open]]

history_has_another_open_end:
  loads:
    - [[1, a]]
    - {sql: "update {history} set valid_to = null", rows: [[1, a]], refused: [2999-12-31]}
  damage: [ranges]
  history: [[1, a, 1, null]]

keyless_history_was_doubled:
  tells_apart: {clouds: "Each counts the written rows and rolls back in its own way."}
  settings: {key: []}
  loads:
    - [[1, a]]
    - {sql: "insert into {history} select * from {history}", rows: [[1, a]], refused: [close 1 version and found 2]}
  damage: [counts]
  history: [[1, a, 1, open], [1, a, 1, open]]

diff_name_is_taken:
  loads:
    - {sql: "create table {diff} as select 1 as mine", rows: [[1, a]], refused: [not a diff table]}
    - {sql: "drop table {diff}", rows: [[1, a]]}
  history: [[1, a, 2, open]]

audit_is_from_a_newer_release:
  loads:
    - [[1, a]]
    - {sql: "update ods.elt_loads set format_version = 99 where relation = '{history}'", rows: [[1, b]], refused: [Upgrade]}
  damage: [table]
  history: [[1, a, 1, open]]
