# Histories that change to and from load: events. The format is described in history.yml.
#
# A "spell" is a period in which a history is loaded as a change feed. Outside a spell, its log is "idle".

full_to_events_and_back:
  tells_apart: {clouds: "No other case sends the SQL of a feed that begins on existing versions."}
  columns: &columns id int, v varchar(9), seen timestamp
  settings: &settings {changed_at: seen, deleted_when: "v = 'gone'"}
  loads:
    - [[1, a, 2023-12-01], [2, a, 2023-12-01], [3, a, null], [4, a, 2023-12-01], [5, a, 2023-12-01]]
    - settings: {load: events}
      rows:
        - [1, old, 2023-11-01]
        - [1, b, "2024-01-01 12:00:00"]
        - [2, b, 2023-12-02]
        - [2, c, 2023-12-03]
        - [3, old, 2023-12-31]
        - [4, gone, 2023-12-02]
        - [6, a, 2023-01-01]
      counts: {new: 1, changed: 2, deleted: 1, identical: 1}
      says: ["begins after 2024-01-01 00:00:00 UTC", Applied 3 change rows, Only logged 3 change rows]
    - {rows: [[1, late, "2024-01-01 06:00:00"], [2, d, 2023-12-04]], says: [Applied 1 change row]}
    - settings: {load: full}
      rows: [[1, b, "2024-01-01 12:00:00"], [2, d, 2023-12-04], [3, a, null], [6, a, 2023-01-02]]
      counts: {new: 0, changed: 1, deleted: 1, identical: 3}
    - settings: {load: events}
      rows: [[1, late, "2024-01-01 06:00:00"], [1, later, "2024-01-01 07:00:00"], [5, b, 2024-01-03], [4, b, 2024-01-03]]
      says: [Left out 1 duplicate row, Applied 1 change row, Only logged 2 change rows]
  history:
    - [1, a, 2023-12-01 00:00:00, 1, 2024-01-01 06:00:00]
    - [1, late, 2024-01-01 06:00:00, 2024-01-01 06:00:00, 2024-01-01 12:00:00]
    - [1, b, 2024-01-01 12:00:00, 2024-01-01 12:00:00, open]
    - [2, a, 2023-12-01 00:00:00, 1, &after_1 2024-01-01 00:00:00.000001]
    - [2, d, 2023-12-04 00:00:00, *after_1, open]
    - [3, a, null, 1, open]
    - [4, a, 2023-12-01 00:00:00, 1, *after_1]
    - [4, b, 2024-01-03 00:00:00, 2024-01-04 00:00:00.000001, open]
    - [5, a, 2023-12-01 00:00:00, 1, 4]
    - [6, a, 2023-01-01 00:00:00, *after_1, 4]
    - [6, a, 2023-01-02 00:00:00, 4, open]

incremental_to_events_within_one_instant:
  tells_apart: {clouds: "No other case compares dedupe_by, or a zoned time, with an open row's."}
  columns: id int, seen timestamptz, lsn int
  settings: {load: incremental, changed_at: seen, dedupe_by: lsn}
  loads:
    - [[1, &noon "2023-12-01 12:00:00+00:00", 5], [2, *noon, 5]]
    - {settings: {load: events}, rows: [[1, *noon, 4], [2, *noon, 6]], counts: {changed: 1, identical: 1}}
  history:
    - [1, &utc 2023-12-01 12:00:00, 5, 1, open]
    - [2, *utc, 5, 1, *after_1]
    - [2, *utc, 6, *after_1, open]

an_open_row_may_be_later_than_the_switch:  # as when a day's file is loaded as of that day's start
  columns: &dated id int, v varchar(9), seen date
  settings: {load: incremental, changed_at: seen}
  loads:
    - [[1, c, 2024-01-05], [2, a, 9999-12-31]]
    - {settings: {load: events}, rows: [[1, b, 2024-01-04], [2, b, 2024-01-04]], says: [Only logged 1 change row]}
  history: [[1, c, 2024-01-05, 1, open], [2, a, 9999-12-31, 1, 4], [2, b, 2024-01-04, 4, open]]

changed_at_as_text_tells_nothing:
  columns: id int, v varchar(9), seen varchar(10)
  settings: {changed_at: seen}
  loads:
    - [[1, a, long ago]]
    - {settings: {load: events}, columns: *dated, rows: [[1, b, 2023-12-01], [1, c, 2024-01-02]], says: [Only logged 1]}
  history: [[1, a, long ago, 1, 2], [1, c, "2024-01-02", 2, open]]

other_loads_wait_for_the_feeds_last_change:
  columns: *dated
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, a, 2024-01-02]]
    - {settings: {load: full}, rows: [[1, b, 2024-01-02]], refused: [has a change at 2024-01-02]}
    - [[1, b, 2024-01-02]]
  history: [[1, a, 2024-01-02, 2, 3], [1, b, 2024-01-02, 3, open]]

changed_at_is_compared_again_past_the_watermark:
  columns: id int, seen date, seq int
  settings: {load: events, changed_at: seen, watermark: seq, ignore: [seq]}
  loads:
    - [[1, 2023-12-01, 1], [1, 2023-12-02, 2], [2, 2023-12-03, 3]]
    - {settings: {load: incremental}, rows: [[1, 2023-12-02, 2], [2, 2023-12-03, 3]], counts: {changed: 1}}
  history: [[1, 2023-12-01, 1, 2023-12-01, 2], [1, 2023-12-02, 2, 2, open], [2, 2023-12-03, 3, 2023-12-03, open]]

an_idle_log_follows_the_columns:
  tells_apart: {clouds: "Each alters a log outside a feed's load in its own way."}
  columns: id int, was int, n int, seen date
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, 1, 1, 2023-12-01], [1, 1, 1, 2023-12-03]]
    - settings: {load: incremental, renamed: {was: became}}
      columns: id int, became int, n varchar(9), seen date, extra int
      rows: [[2, 2, x, 2023-12-01, 2]]
    - settings: {load: events}
      rows: [[1, 1, "1", 2023-12-01, null], [1, 9, "9", 2023-12-02, null], [2, 3, y, 2024-01-03, 3]]
      says: [Left out 1 duplicate row, Only logged 1 change row]
  stored: [id, became, n, seen, extra]
  history:
    - [1, 1, "1", 2023-12-01, null, 2023-12-01, open]
    - [2, 2, x, 2023-12-01, 2, 2, 3]
    - [2, 3, y, 2024-01-03, 3, 3, open]

a_type_must_hold_the_past_and_the_log:
  columns: id int, n bigint, seen date
  engine: duckdb
  settings: {changed_at: seen}
  loads:
    - [[1, 9007199254740993, 2023-12-01]]
    - {settings: {load: events}, rows: [[2, 1, 2024-01-02]]}
    - {columns: "id int, n double, seen date", rows: []}
  history: [[1, "9007199254740993", 2023-12-01, 1, open], [2, "1", 2024-01-02, 2, open]]

a_feed_begins_under_any_key_that_is_unique:
  columns: *dated
  settings: {key: [], changed_at: seen}
  loads:
    - [[1, a, 2023-12-01], [1, b, 2023-12-01]]
    - {settings: {load: events, key: [id]}, rows: &row [[2, a, 2024-01-02]], refused: [not unique]}
    - {settings: {key: [v]}, rows: *row}
    - {settings: {key: [id]}, rows: *row, refused: [Another key]}
  history: [[1, a, 2023-12-01, 1, 2], [1, b, 2023-12-01, 1, open], [2, a, 2024-01-02, 2, open]]

a_row_from_beyond_a_spell_counts_when_it_comes_again:
  columns: *dated
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, a, 2023-12-01], [1, a, 2024-01-09], [2, a, 2023-12-01], [2, a, 2024-01-09]]
    - {settings: {load: full}, rows: [[1, b, 2024-01-02], [2, b, 2024-01-02]]}
    - {settings: {load: events, ignore: [], dedupe_by: v}, rows: [[1, a, 2024-01-09]]}
  history:
    - [1, a, 2023-12-01, 2023-12-01, 2]
    - [1, b, 2024-01-02, 2, 9]
    - [1, a, 2024-01-09, 9, open]
    - [2, a, 2023-12-01, 2023-12-01, 2]
    - [2, b, 2024-01-02, 2, open]

an_idle_log_may_be_dropped:
  columns: *dated
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, a, 2023-12-01]]
    - {settings: {load: full}, rows: [[1, b, 2024-01-02]]}
    - {sql: "drop table {log}", settings: {load: events}, rows: [[1, c, 2024-01-03]]}
  history: [[1, a, 2023-12-01, 2023-12-01, 2], [1, b, 2024-01-02, 2, 3], [1, c, 2024-01-03, 3, open]]

an_empty_history_has_no_past:
  columns: *dated
  settings: {changed_at: seen}
  loads: [[], {settings: {load: events}, rows: [[1, a, 2023-12-01]]}, {settings: {load: full}, rows: [[1, b, 2024-01-03]]}]
  history: [[1, a, 2023-12-01, 2023-12-01, 3], [1, b, 2024-01-03, 3, open]]

a_log_outlives_its_history:
  columns: id int, v varchar(9), seen date
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, b, 2023-12-02]]
    - {sql: "drop table {history}", settings: {load: full}, rows: [[1, a, 2023-12-01]], says: [starts anew]}
    - {settings: {load: events}, rows: [[1, b, 2023-12-02]], says: [Applied 1 change row]}
  history: [[1, a, 2023-12-01, 2, &after_2 2024-01-02 00:00:00.000001], [1, b, 2023-12-02, *after_2, open]]

a_log_of_other_types_is_left_alone:
  tells_apart: {redshift: "The diff that is left over has text that must become a number."}
  columns: *dated
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, b, 2023-12-02]]
    - {sql: "drop table {history}", settings: {load: full}, columns: "id int, v int, seen date", rows: [[1, 1, 2023-12-01]]}
    - [[1, 1, 2023-12-01]]
  history: [[1, 1, 2023-12-01, 2, open]]

a_table_that_is_only_named_like_a_log_is_left_alone:
  loads: [[[1, a]], {sql: "create table {log} (n int)", rows: [[1, b]]}]
  history: [[1, a, 1, 2], [1, b, 2, open]]

edits_are_found_in_a_spell_that_has_ended:
  columns: *dated
  settings: {load: events, changed_at: seen}
  loads:
    - [[1, a, 2023-12-01]]
    - {settings: {load: full}, rows: [[1, b, 2024-01-02]]}
    - {sql: "update {history} set v = 'z' where v = 'a'", rows: [[1, b, 2024-01-02]]}
  damage: [log]
  history: [[1, z, 2023-12-01, 2023-12-01, 2], [1, b, 2024-01-02, 2, open]]

edits_are_found_before_and_in_a_spell:
  columns: *dated
  settings: {changed_at: seen}
  loads:
    - [[1, a, 2023-12-01], [2, a, 2023-12-01]]
    - {settings: {load: events}, rows: [[1, b, 2024-01-02]]}
    - {sql: "delete from {history} where id = 2 or v = 'b'", rows: []}
  damage: [counts, log]
  history: [[1, a, 2023-12-01, 1, 2]]
