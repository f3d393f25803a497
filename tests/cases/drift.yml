# Schema drift: added, dropped and renamed columns. The format is described in history.yml.
# test_type_changes.py covers the pairs of types.

each_change_is_reported_everywhere:
  tells_apart: {clouds: "They differ in which changes of a number they make in place."}
  columns: id decimal(5,0), b int, c decimal(9,0)
  loads:
    - [[1, null, 3]]
    - columns: c decimal(5,0), id decimal(9,0), d int
      rows: [[3, 1, null]]
      says: [Column id changed, Column b is not read, Column c is now, Column d was added, another order]
      counts: {identical: 1}
  history: [[1, null, 3, null, 1, open]]

each_change_is_reported:
  tells_apart: {synapse: "It keeps a name's letter case, and ignores it."}
  engine: duckdb postgres synapse  # Snowflake has one integer type, and Redshift one letter case
  columns: id int, a int, b int, c bigint
  loads:
    - [[1, 1, null, 3]]
    - columns: 'c int, id bigint, "A" int, d int'
      rows: [[3, 1, 1, null]]
      says: [Column id changed, Column A was spelled a, Column b is not read, Column c is now, Column d was added, another order]
      counts: {identical: 1}
  history: [[1, 1, null, 3, null, 1, open]]

column_brought_back:
  loads:
    - [[1, a], [2, null]]
    - {columns: id int, rows: [[1], [2]]}
    - {columns: "id int, v int", rows: [[1, 5], [2, null]], says: [is back]}
  history: [[1, a, 1, 2], [1, null, 2, 3], [1, "5", 3, open], [2, null, 1, open]]

ignored_column_dropped:
  settings: {ignore: [v]}
  loads: [[[1, a]], {columns: id int, rows: [[1], [2]]}]
  history: [[1, a, 1, open], [2, null, 2, open]]

key_renamed:
  tells_apart: {clouds: "Each renames in its own way, and on two of them the key is the distribution column."}
  loads:
    - [[1, a]]
    - {columns: "code bigint, v varchar(100)", settings: {renamed: {ID: code}}, rows: [[1, a]], says: [renamed from id]}
    - {settings: {key: [code]}, rows: [[1, b]], diff: [[1, b, C, 1]]}
  stored: [code, v]
  history: [[1, a, 1, 3], [1, b, 3, open]]

renamed_too_late:
  loads:
    - [[1, a]]
    - {columns: "id int, title varchar(9)", rows: [[1, a]]}
    - {settings: {renamed: {v: title}}, rows: [[1, a]], refused: [both]}
  history: [[1, a, null, 1, 2], [1, null, a, 2, open]]

renamed_and_old_name_reused:
  loads:
    - [[1, a]]
    - {columns: "id int, v int, title varchar(100)", settings: {renamed: {v: title}}, rows: [[1, null, a]]}
    - [[1, 7, a]]
  stored: [id, title, v]
  history: [[1, a, null, 1, 3], [1, a, 7, 3, open]]

renamed_twice:
  loads:
    - [[1, a]]
    - {columns: "id int, w varchar(100)", settings: {renamed: {v: w}}, rows: [[1, a]]}
    - {columns: "id int, x varchar(100)", settings: {renamed: {v: w, w: x}}, rows: [[1, a]]}
  stored: [id, x]
  history: [[1, a, 1, open]]

renamed_and_back:
  loads:
    - [[1, a]]
    - {columns: "id int, w varchar(100)", settings: {renamed: {v: w}}, rows: [[1, a]]}
    - {columns: "id int, v varchar(100)", settings: {renamed: {w: v}}, rows: [[1, a]]}
  stored: [id, v]
  history: [[1, a, 1, open]]

renamed_before_the_first_load:
  settings: {renamed: {old: v}}
  loads: [[[1, a]]]
  history: [[1, a, 1, open]]

key_becomes_text:
  tells_apart: {redshift synapse: "The key is the distribution column, so the table must be rebuilt."}
  loads: [[[7, a], [8, b]], {columns: "id varchar(9), v varchar(100)", rows: [["7", a], ["08", b]]}]
  history: [["7", a, 1, open], ["8", b, 1, 2], ["08", b, 2, open]]

text_keys_meet_as_numbers:
  tells_apart: {clouds: "Each trims the zeros of a number in text with its own functions."}
  columns: id varchar(9), v int
  loads: [[["5.5", 1], ["5.50", 2]], {columns: "id decimal(9,1), v int", rows: [["5.5", 1]], refused: [open rows]}]
  history: [["5.5", 1, 1, open], ["5.50", 2, 1, open]]

keyless_type_changes:
  tells_apart: {redshift: "It numbers copies from a work table of its own."}
  columns: id int, v int
  settings: {key: []}
  loads: [[[1, 2], [1, 2]], {columns: "id bigint, v varchar(9)", rows: [[1, "2"]]}]
  history: [[1, "2", 1, open], [1, "2", 1, 2]]

refused_load_changes_no_column:
  tells_apart: {clouds: "Their DDL cannot be rolled back."}
  columns: id int, v int
  loads: [[[1, 7]], {columns: "id int, v varchar(9), w int", rows: [[1, a, 1], [1, b, 2]], refused: ["id = 1"]}]
  stored: [id, v]
  history: [[1, 7, 1, open]]

key_renamed_twice:
  loads:
    - [[1, a]]
    - {columns: "k int, v varchar(100)", settings: {renamed: {id: k}}, rows: [[1, a]]}
    - {columns: "k2 int, v varchar(100)", settings: {renamed: {id: k, k: k2}}, rows: [[1, a]]}
  stored: [k2, v]
  history: [[1, a, 1, open]]

keyless_texts_meet_as_numbers:
  columns: v varchar(9)
  settings: {key: []}
  loads: [[["5"]], [["5"], ["5.0"], ["5.00"]], {columns: v int, rows: [[5]]}]
  history: [["5", 1, open], ["5.0", 2, 3], ["5.00", 2, 3]]
