# Acceptance cases for history tables. Most reproduce a fault that users of other tools have reported.
#
# A case is one source table, loaded several times; load n runs as of 2024-01-0n 00:00 UTC.
#   columns   default: id int, v varchar(100)
#   settings  the table's settings in elt.yml, on top of {key: [id]}
#   loads     rows, or {rows, columns, settings, refused, counts}. New columns and settings stay in force.
#             `refused` lists words that the message must contain, and the history must not change.
#             Running the last load again changes nothing.
#   stored    the history's data columns; default: every column, in order of first appearance
#   history   the stored values, then the days of valid_from and valid_to (open = 2999-12-31)
#
# A load may also have:
#   says      words that an accepted load's message must contain
#   diff      the diff table's rows: the stored values, the indicator and the day of valid_from
#   sql       statements to run first; {history}, {diff} and {log} stand for the case's tables
# A case whose `sql` leaves its tables damaged lists under `damage` the checks of verify that fail.
# A case with `engine` needs something that only those engines have, and runs on them alone.
#
# The cases in this file run on every engine. A case in another file runs on DuckDB and PostgreSQL,
# and on the cloud warehouses that it names under `tells_apart`. The text there says why the case
# could fail on those warehouses only. `clouds` stands for all three. `make test-long` runs every
# case on every engine.

change_delete_return:
  loads:
    - {rows: [[1, a], [2, b], [3, c]], counts: {new: 3, changed: 0, deleted: 0, identical: 0}}
    - {rows: [[1, x], [3, c], [4, d]], counts: {new: 1, changed: 1, deleted: 1, identical: 1}}
    - [[1, a], [2, b], [3, c], [4, d]]
  history: [[1, a, 1, 2], [1, x, 2, 3], [1, a, 3, open], [2, b, 1, 2], [2, b, 3, open], [3, c, 1, open], [4, d, 2, open]]

null_to_value_and_back:
  loads: [[[1, null], [2, null]], [[1, a], [2, null]], [[1, null], [2, null]]]
  history: [[1, null, 1, 2], [1, a, 2, 3], [1, null, 3, open], [2, null, 1, open]]

case_space_and_empty_are_changes:
  loads: [[[1, mcleod], [2, rye], [3, ""]], [[1, McLeod], [2, "rye "], [3, null]]]
  history: [[1, mcleod, 1, 2], [1, McLeod, 2, open], [2, rye, 1, 2], [2, "rye ", 2, open], [3, "", 1, 2], [3, null, 2, open]]

value_moves_between_columns:
  columns: id int, a varchar(9), b varchar(9)
  loads: [[[1, x, null], [2, ab, c]], [[1, null, x], [2, a, bc]]]
  history: [[1, x, null, 1, 2], [1, null, x, 2, open], [2, ab, c, 1, 2], [2, a, bc, 2, open]]

null_in_key:
  columns: shop varchar(9), bin varchar(9), qty int
  settings: {key: [shop, bin]}
  loads: [[[s1, null, 5], [null, b2, 6]], [[s1, null, 5], [null, b2, 7]], [[null, b2, 7]]]
  history: [[s1, null, 5, 1, 3], [null, b2, 6, 1, 2], [null, b2, 7, 2, open]]

key_parts_that_join_alike:
  columns: x varchar(9), y varchar(9), v int
  settings: {key: [x, y]}
  loads: [[["a|b", c, 1], [a, "b|c", 2]], [["a|b", c, 1], [a, "b|c", 9]]]
  history: [["a|b", c, 1, 1, open], [a, "b|c", 2, 1, 2], [a, "b|c", 9, 2, open]]

all_columns_are_key:
  columns: a int, b int
  settings: {key: [a, b]}
  loads: [[[1, 1], [1, 2]], [[1, 2], [2, 2]]]
  history: [[1, 1, 1, 2], [1, 2, 1, open], [2, 2, 2, open]]

keyless_keeps_copies:
  settings: {key: []}
  loads: [[[1, a], [1, a], [2, b]], [[1, a], [2, b], [2, b]]]
  history: [[1, a, 1, open], [1, a, 1, 2], [2, b, 1, open], [2, b, 2, open]]

duplicate_key_in_first_load:
  loads: [{rows: [[4711, red], [4711, blue], [2, green]], refused: ["4711"]}, [[4711, blue], [2, green]]]
  history: [[4711, blue, 2, open], [2, green, 2, open]]

duplicate_key_beside_unchanged_row:
  loads: [[[4711, oslo]], {rows: [[4711, oslo], [4711, bergen]], refused: ["4711"]}]
  history: [[4711, oslo, 1, open]]

identical_rows_count_once:
  loads: [[[1, a]], [[1, b], [1, b]], [[1, c]]]
  history: [[1, a, 1, 2], [1, b, 2, 3], [1, c, 3, open]]

dedupe_by_highest:
  columns: id int, v varchar(9), seq int
  settings: {dedupe_by: seq}
  loads: [[[4711, a, 1], [4711, b, 2]], {rows: [[4711, c, 3], [4711, d, 3]], refused: ["4711"]}]
  history: [[4711, b, 2, 1, open]]

empty_source_is_refused:
  loads: [[[1, a], [2, b]], {rows: [], refused: [allow-deletes]}, [[1, a], [2, b]]]
  history: [[1, a, 1, open], [2, b, 1, open]]

empty_source_when_allowed:
  settings: {max_deleted: 1}
  loads: [[[1, a]], []]
  history: [[1, a, 1, 2]]

starts_empty:
  loads: [[], [[1, a]]]
  history: [[1, a, 2, open]]

ignored_column:
  columns: id int, v varchar(9), "SYNCED_AT" int
  settings: {ignore: [synced_at]}
  loads: [[[1, a, 100]], [[1, a, 200]], [[1, b, 300]]]
  history: [[1, a, 100, 1, 3], [1, b, 300, 3, open]]

column_added:
  loads:
    - [[1, a], [2, b]]
    - {columns: "id int, v varchar(100), tier varchar(9)", rows: [[1, a, null], [2, b, gold]]}
  history: [[1, a, null, 1, open], [2, b, null, 1, 2], [2, b, gold, 2, open]]

column_dropped:
  columns: id int, v varchar(9), fax int
  loads: [[[1, a, 55], [2, b, null]], {columns: "id int, v varchar(9)", rows: [[1, a], [2, b]]}]
  history: [[1, a, 55, 1, 2], [1, a, null, 2, open], [2, b, null, 1, open]]

columns_reordered:
  columns: id int, a int, b int
  loads: [[[1, 10, 20]], {columns: "b int, id int, a int", rows: [[20, 1, 10], [21, 2, 11]]}]
  history: [[1, 10, 20, 1, open], [2, 11, 21, 2, open]]

column_changes_case:
  loads: [[[1, a]], {columns: 'id int, "V" varchar(100)', rows: [[1, a], [2, b]]}]
  history: [[1, a, 1, open], [2, b, 2, open]]

column_renamed:
  loads: [[[1, a]], {columns: "id int, title varchar(100)", settings: {renamed: {v: title}}, rows: [[1, a]]}]
  stored: [id, title]
  history: [[1, a, 1, open]]

integer_becomes_decimal:
  columns: id int, v int
  loads: [[[1, 4], [2, 5]], {columns: "id int, v decimal(9,2)", rows: [[1, "4.00"], [2, "5.25"]]}]
  history: [[1, 4, 1, open], [2, 5, 1, 2], [2, 5.25, 2, open]]

integer_grows:
  columns: id int, v int
  loads: [[[1, 4]], {columns: "id bigint, v bigint", rows: [[1, 5000000000], [6000000000, 1]]}]
  history: [[1, 4, 1, 2], [1, 5000000000, 2, open], [6000000000, 1, 2, open]]

integer_becomes_text:
  columns: id int, v int
  loads: [[[1, 7], [2, 8]], {columns: "id int, v varchar(9)", rows: [[1, "007"], [2, "8"]]}]
  history: [[1, "7", 1, 2], [1, "007", 2, open], [2, "8", 1, open]]

date_becomes_timestamp:
  columns: id int, v date
  loads:
    - [[1, 2020-05-01], [2, 2020-05-02]]
    - {columns: "id int, v timestamp", rows: [[1, 2020-05-01 10:30:00], [2, 2020-05-02 00:00:00]]}
  history: [[1, 2020-05-01, 1, 2], [1, 2020-05-01 10:30:00, 2, open], [2, 2020-05-02, 1, open]]

text_grows:
  columns: id int, v varchar(3)
  loads: [[[1, abc]], {columns: "id int, v varchar(20)", rows: [[1, abcdefghij]]}]
  history: [[1, abc, 1, 2], [1, abcdefghij, 2, open]]

key_column_disappears:
  columns: account_no int, v varchar(9)
  settings: {key: [account_no]}
  loads: [[[1, a]], {columns: "v varchar(9)", rows: [[a]], refused: [account_no]}]
  history: [[1, a, 1, open]]

awkward_names:
  columns: '"Order No" int, "Net %: EU" int, "group" int, "it''s" int, "größe" int'
  settings: {key: [Order No]}
  loads: [[[1, 2, 3, 4, 5]], [[1, 2, 9, 4, 5]]]
  history: [[1, 2, 3, 4, 5, 1, 2], [1, 2, 9, 4, 5, 2, open]]

source_has_our_column_names:
  columns: id int, valid_from date, indicator varchar(9)
  loads: [[[1, 2020-01-01, x]], [[1, 2021-01-01, x]]]
  stored: [id, src_valid_from, src_indicator]
  history: [[1, 2020-01-01, x, 1, 2], [1, 2021-01-01, x, 2, open]]

incremental_then_full:
  settings: {load: incremental}
  loads: [[[1, a], [2, b]], [[2, c]], [], {settings: {load: full}, rows: [[2, c]]}]
  history: [[1, a, 1, 4], [2, b, 1, 2], [2, c, 2, open]]

change_tracking_deletes:
  columns: id int, v varchar(9), op varchar(1)
  settings: {load: incremental, deleted_when: "op = 'D'", ignore: [op]}
  loads: [[[1, a, I], [2, b, I]], [[1, null, D], [2, b, U], [9, null, D]], [[1, a, I]]]
  history: [[1, a, I, 1, 2], [1, a, I, 3, open], [2, b, I, 1, open]]

events_several_per_key:
  columns: id int, v varchar(9), seen timestamp
  settings: {load: events, changed_at: seen}
  loads: [[[1, new, 2023-12-01], [1, new, 2023-12-02], [1, paid, 2023-12-03], [1, new, 2023-12-04]]]
  history:
    - [1, new, 2023-12-01, 2023-12-01, 2023-12-03]
    - [1, paid, 2023-12-03, 2023-12-03, 2023-12-04]
    - [1, new, 2023-12-04, 2023-12-04, open]

events_arrive_late:
  columns: id int, v varchar(9), seen timestamp
  settings: {load: events, changed_at: seen}
  loads: [[[1, low, 2023-12-01], [1, low, 2023-12-09]], [[1, mid, 2023-12-05]]]
  history:
    - [1, low, 2023-12-01, 2023-12-01, 2023-12-05]
    - [1, mid, 2023-12-05, 2023-12-05, 2023-12-09]
    - [1, low, 2023-12-09, 2023-12-09, open]
