# Incremental loads, watermarks and change feeds. The format is described in history.yml.

incremental_delete_meets_update:
  columns: id int, op varchar(1), seq int
  settings: {load: incremental, deleted_when: "op = 'D'"}
  loads:
    - [[1, I, 1], [2, I, 1]]
    - {rows: [[1, U, 2], [1, D, 3], [2, D, 2], [2, U, 3]], refused: ["id = 1", "id = 2"]}
    - {settings: {dedupe_by: seq}, rows: [[1, U, 2], [1, D, 3], [2, D, 2], [2, U, 3], [3, I, 1], [3, D, 2]], diff: [[1, I, 1, D, 1], [2, U, 3, C, 1]]}
  history: [[1, I, 1, 1, 3], [2, I, 1, 1, 3], [2, U, 3, 3, open]]

watermark_reads_from_the_highest:
  columns: id int, v varchar(9), seq int
  settings: {load: incremental, watermark: seq}
  loads:
    - [[1, a, 9], [2, a, 10], [3, a, null]]
    - {rows: [[1, missed, 9], [2, b, 10], [3, b, null], [4, a, 11]], counts: {new: 1, changed: 2, identical: 0}}
    - []
    - {rows: [[1, missed, 9], [2, missed, 10]], counts: {changed: 0}}
    - {settings: {load: full}, rows: [[1, found, 9], [2, b, 10], [3, b, null]]}
  history: [[1, a, 9, 1, 5], [1, found, 9, 5, open], [2, a, 10, 1, 2], [2, b, 10, 2, open], [3, a, null, 1, 2], [3, b, null, 2, open], [4, a, 11, 2, 5]]

watermark_stays_after_a_refusal:
  columns: id int, v varchar(9), seq int
  settings: {load: incremental, watermark: seq}
  loads: [[[1, a, 1]], {rows: [[2, a, 2], [3, a, 5], [3, b, 5]], refused: ["id = 3"]}, [[2, a, 2], [3, a, 5]]]
  history: [[1, a, 1, 1, open], [2, a, 2, 3, open], [3, a, 5, 3, open]]

lookback_in_time:
  tells_apart: {clouds: "Each formats a zoned time, and subtracts the lookback, in its own way."}
  columns: id int, seen timestamptz
  settings: {load: incremental, watermark: seen, lookback: 2 Hours}
  loads:
    - [[1, "2023-12-01 10:00:00.000001+00:00"]]
    - {rows: [[2, "2023-12-01 08:00:00.000001+00:00"], [3, "2023-12-01 08:00:00+00:00"]], counts: {new: 1}}
    - []
  history: [[1, 2023-12-01 10:00:00.000001, 1, open], [2, 2023-12-01 08:00:00.000001, 2, open]]

lookback_in_numbers:
  tells_apart: {clouds: "A driver could round a watermark above 2^53."}
  columns: id int, seq bigint
  settings: {load: incremental, watermark: seq, lookback: 2}
  loads: [[[1, 9007199254740995]], [[2, 9007199254740993], [3, 9007199254740992]], []]
  history: [[1, 9007199254740995, 1, open], [2, 9007199254740993, 2, open]]

lookback_needs_a_unit_for_times:
  tells_apart: {synapse: "Its dateadd cannot subtract seconds from a date."}
  columns: id int, seen date
  settings: {load: incremental, watermark: seen, lookback: 2}
  loads:
    - {rows: [[1, 2023-12-05]], refused: [3 days]}
    - {settings: {lookback: 2d}, rows: [[1, 2023-12-05]]}
    - [[1, 2023-12-05], [2, 2023-12-03], [3, 2023-12-02]]
  history: [[1, 2023-12-05, 2, open], [2, 2023-12-03, 3, open]]

watermark_ignores_the_future:
  columns: id int, seen timestamp
  settings: {load: incremental, watermark: seen}
  loads: [[[1, 2023-12-01], [2, 2900-01-01]], [[3, 2023-12-02], [4, 2023-11-30]]]
  history: [[1, 2023-12-01, 1, open], [2, 2900-01-01, 1, open], [3, 2023-12-02, 2, open]]

new_column_forces_one_full_read:
  columns: id int, seq int
  settings: {load: incremental, watermark: seq}
  loads:
    - [[1, 1], [2, 2]]
    - {columns: "id int, seq int, v int", rows: [[1, 1, 7], [2, 2, null]]}
    - [[1, 1, 8], [2, 2, null]]
  history: [[1, 1, null, 1, 2], [1, 1, 7, 2, open], [2, 2, null, 1, open]]

another_watermark_forces_a_full_read:
  columns: id int, seq int
  settings: {load: incremental, watermark: seq}
  loads: [[[1, 100]], {settings: {watermark: id}, rows: [[2, 5]]}]
  history: [[1, 100, 1, open], [2, 5, 2, open]]

emptied_history_forces_a_full_read:
  columns: id int, seq int
  settings: {load: incremental, watermark: seq}
  loads: [[[1, 1], [2, 2]], {sql: "delete from {history}", rows: [[1, 1], [2, 2]]}]
  damage: [counts]
  history: [[1, 1, 2, open], [2, 2, 2, open]]

events_delete_and_return:
  tells_apart: {clouds: "No acceptance case sends the SQL for a feed's deletes."}
  columns: id int, op varchar(1), seen date
  settings: &feed {load: events, changed_at: seen, deleted_when: "op = 'D'"}
  loads:
    - {rows: [[1, U, 2023-12-01], [2, D, 2023-12-03]], counts: {new: 1, deleted: 0}}
    - {rows: [[1, D, 2023-12-02], [1, D, 2023-12-03], [2, U, 2023-12-01]], diff: [[1, U, 2023-12-01, D, 2023-12-01]]}
    - {rows: [[1, U, 2023-12-04], [1, U, 2023-12-01]], counts: {new: 1}, says: [1 duplicate row]}
  history:
    - [1, U, 2023-12-01, 2023-12-01, 2023-12-02]
    - [1, U, 2023-12-04, 2023-12-04, open]
    - [2, U, 2023-12-01, 2023-12-01, 2023-12-03]

events_clash_across_batches:
  tells_apart: {clouds: "No acceptance case ranks or replaces the rows of a log."}
  columns: id int, op varchar(1), seen date, seq int
  settings: *feed
  loads:
    - [[1, A, 2023-12-01, 2]]
    - {rows: [[1, B, 2023-12-01, 1]], refused: [key and time, "id = 1, seen = 2023-12-01"]}
    - {settings: {dedupe_by: seq}, rows: [[1, B, 2023-12-01, 1]], counts: {changed: 0}}
    - {rows: [[1, C, 2023-12-01, 2]], refused: [tie in seq]}
    - {rows: [[1, C, 2023-12-01, 3]], counts: {changed: 1}}
  history: [[1, C, 2023-12-01, 3, 2023-12-01, open]]

events_need_a_time:
  tells_apart: {clouds: "Each turns an instant into UTC in its own way."}
  columns: id int, op varchar(1), seen timestamp
  settings: *feed
  loads:
    - {rows: [[1, U, null], [2, U, 2999-12-31]], refused: [seen is NULL, 2 change rows]}
    - {columns: "id int, op varchar(1), seen varchar(20)", rows: [[1, U, x]], refused: [Cast it]}
    - {columns: "id int, op varchar(1), seen timestamptz", rows: [[1, U, "2023-12-01 05:00:00+05:00"]]}
  history: [[1, U, 2023-12-01, 2023-12-01, open]]

events_are_sent_again_across_drift:
  tells_apart: {clouds: "The log is altered or rebuilt along with the history."}
  columns: id int, op varchar(1), seen date, fax int
  settings: {load: events, changed_at: seen, watermark: seen}
  loads:
    - [[1, A, 2023-12-01, 5], [1, B, 2023-12-02, 5]]
    - {columns: "id int, op varchar(1), seen date, fax int, tier int", rows: [[1, A, 2023-12-01, 5, 7], [1, B, 2023-12-02, 5, null]]}
    - {columns: "id bigint, op varchar(9), seen timestamp, tier int", rows: [[1, B, 2023-12-02, null], [1, C, 2023-12-03, 8]]}
  history:
    - [1, A, 2023-12-01, 5, 7, 2023-12-01, 2023-12-02]
    - [1, B, 2023-12-02, 5, null, 2023-12-02, 2023-12-03]
    - [1, C, 2023-12-03, null, 8, 2023-12-03, open]

events_column_renamed:
  columns: id int, op varchar(1), seen date
  settings: *feed
  loads:
    - [[1, A, 2023-12-01]]
    - {columns: "id int, op varchar(1), dated date", settings: {renamed: {seen: dated}}, rows: [[1, A, 2023-12-01], [1, B, 2023-12-02]]}
  stored: [id, op, dated]
  history: [[1, A, 2023-12-01, 2023-12-01, 2023-12-02], [1, B, 2023-12-02, 2023-12-02, open]]

events_follow_a_new_ignore:
  columns: id int, op varchar(1), seen date
  settings: *feed
  loads: [[[1, A, 2023-12-01], [1, B, 2023-12-02]], {settings: {ignore: [op]}, rows: []}]
  history: [[1, A, 2023-12-01, 2023-12-01, open]]

events_keep_their_key_and_log:
  columns: id int, op varchar(1), seen date
  settings: *feed
  loads:
    - [[1, A, 2023-12-01]]
    - {settings: {key: [op]}, rows: [[1, B, 2023-12-02]], refused: [Another key]}
    - {sql: "drop table {log}", settings: {key: [id]}, rows: [[1, B, 2023-12-02]], refused: [is missing]}
  damage: [table]
  history: [[1, A, 2023-12-01, 2023-12-01, open]]

events_history_is_rebuilt_from_the_log:
  columns: id int, op varchar(1), seen date
  settings: *feed
  loads: [[[1, A, 2023-12-01]], {sql: "drop table {history}", rows: [[2, A, 2023-12-02]]}]
  history: [[1, A, 2023-12-01, 2023-12-01, open], [2, A, 2023-12-02, 2023-12-02, open]]

events_history_was_altered_alone:
  columns: id int, op varchar(1), seen date
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, A, 2023-12-01]]
    - {sql: "alter table {history} rename column op to was", rows: [], refused: [both tables]}
    - {sql: "alter table {log} rename column op to was", rows: []}
  stored: [id, was, seen, op]
  history: [[1, A, 2023-12-01, null, 2023-12-01, open]]

events_keep_a_dropped_column_when_sent_again:
  columns: id int, seen date, d int
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, 2023-12-01, 5], [1, 2023-12-02, 6]]
    - {columns: "id int, seen date", rows: [[1, 2023-12-01], [1, 2023-12-02]]}
    - {columns: "id int, seen date, c int", rows: [[1, 2023-12-01, 0], [1, 2023-12-02, 0]]}
    - {columns: "id int, seen date", rows: [[1, 2023-12-01], [1, 2023-12-02], [1, 2023-12-03]]}
  history:
    - [1, 2023-12-01, 5, 0, 2023-12-01, 2023-12-02]
    - [1, 2023-12-02, 6, 0, 2023-12-02, 2023-12-03]
    - [1, 2023-12-03, null, null, 2023-12-03, open]

events_meet_a_late_deleted_when:
  columns: id int, op varchar(1), seen date
  settings: {load: events, changed_at: seen, watermark: seen}
  loads:
    - &sent [[1, A, 2023-12-01], [1, D, 2023-12-02], [2, A, 2023-12-03]]
    - {settings: {deleted_when: "op = 'D'"}, rows: *sent, counts: {deleted: 1}}
  history: [[1, A, 2023-12-01, 2023-12-01, 2023-12-02], [2, A, 2023-12-03, 2023-12-03, open]]

events_cannot_rank_by_an_enum:
  engine: duckdb
  columns: id int, seen date, step enum('new', 'done')
  settings: {load: events, changed_at: seen}
  loads: [[[1, 2023-12-01, new]], {settings: {dedupe_by: step}, rows: [[1, 2023-12-01, done]], refused: [sorts differently]}]
  history: [[1, 2023-12-01, new, 2023-12-01, open]]

events_keys_meet_as_numbers:
  columns: id varchar(9), seen date
  settings: {load: events, changed_at: seen}
  loads:
    - [["1.1", 2023-12-01], ["1.10", 2023-12-02]]
    - {columns: "id decimal(3,1), seen date", rows: [["1.1", 2023-12-03]], refused: [open rows]}
  history: [["1.1", 2023-12-01, 2023-12-01, open], ["1.10", 2023-12-02, 2023-12-02, open]]

watermark_does_not_revive_an_outranked_row:
  tells_apart: {clouds: "No other case sends the SQL of a watermark with dedupe_by."}
  columns: id int, ver int, seq int
  settings: {load: incremental, watermark: seq, dedupe_by: ver}
  loads: [[[1, 2, 10], [1, 1, 11], [2, 1, 5]], {rows: [[1, 2, 10], [1, 1, 11], [2, 9, 5]], counts: {changed: 0}}]
  history: [[1, 2, 10, 1, open], [2, 1, 5, 1, open]]

another_ignore_forces_a_full_read:
  columns: id int, v int, seq int
  settings: {load: incremental, watermark: seq, ignore: [v]}
  loads: [[[1, 1, 1]], [[1, 2, 1], [2, 1, 2]], {settings: {ignore: []}, rows: [[1, 2, 1], [2, 1, 2]]}]
  history: [[1, 1, 1, 1, 3], [1, 2, 1, 3, open], [2, 1, 2, 2, open]]

watermark_ignores_nan:
  tells_apart: {snowflake redshift: "They differ in how NaN compares."}
  engine: duckdb postgres snowflake redshift
  columns: id int, seq double precision
  settings: {load: incremental, watermark: seq, deleted_when: "id = 9"}
  loads: [[[1, 1], [9, NaN]], [[2, 2], [3, 0]]]
  history: [[1, 1, 1, open], [2, 2, 2, open]]

deleted_when_loses_its_column:
  tells_apart: {snowflake synapse: "The condition quotes a name in their own ways."}
  columns: id int, op varchar(1)
  settings:
    load: incremental
    deleted_when:
      default: ("op" in ('D', 'x or y = 1')) and current_date is not null and true
      snowflake: ("OP" in ('D', 'x or y = 1')) and current_date is not null and true
      synapse: ([op] in ('D', 'x or y = 1')) and current_timestamp is not null
  loads:
    - [[1, I]]
    - {columns: "id int, action varchar(1)", rows: [[1, D]], refused: [deleted_when names the column op]}
    - {settings: {deleted_when: "nope is null"}, rows: [[1, D]], refused: [deleted_when names the column nope]}
  stored: [id, op]
  history: [[1, I, 1, open]]

incremental_key_changes_spelling:
  columns: id varchar(9), v int
  settings: {load: incremental}
  loads: [[["01", 1], ["2", 1]], {columns: "id int, v int", rows: [[1, 1], [2, 1]], says: [until a full load]}]
  history: [["01", 1, 1, open], ["1", 1, 2, open], ["2", 1, 1, open]]

events_compare_anew_for_every_key:  # once the source has numbers, 5.50 and 5.5 are one value
  columns: id int, v varchar(9), seen date
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, "5.50", 2023-12-01], [1, "5.5", 2023-12-02]]
    - {columns: "id int, v int, seen date", rows: [[2, 7, 2023-12-03]]}
  history: [[1, "5.50", 2023-12-01, 2023-12-01, open], [2, "7", 2023-12-03, 2023-12-03, open]]
