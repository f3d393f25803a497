# detect_deletes, for a source in the warehouse. The format is described in history.yml.

detected_deletes:
  tells_apart: {clouds: "Each finds the absent keys, and types the NULLs of a union, in its own way."}
  columns: shop varchar(9), id int, v varchar(9), seq int
  settings: {key: [shop, id], load: incremental, watermark: seq, detect_deletes: true}
  loads:
    - [[a, 1, x, 1], ["a ", 1, x, 1], [A, 1, x, 1], [null, 1, x, 1], [null, null, x, 1], [b, 1, x, 2]]
    - rows: [[a, 1, unread, 1], [null, 1, x, 1], [b, 1, y, 3], [c, null, x, 3]]
      counts: {new: 1, changed: 1, deleted: 3, identical: 0}
    - rows: [[a, 1, unread, 1], [A, 1, late, 1], [b, 1, y, 3], [c, null, x, 3]]
      counts: {new: 0, changed: 0, deleted: 1, identical: 2}
      says: ["lacks 1 key", "shop = A, id = 1", "--full"]
    - {rows: [], refused: [The source is empty, 3 open rows]}
  history:
    - [a, 1, x, 1, 1, open]
    - ["a ", 1, x, 1, 1, 2]
    - [A, 1, x, 1, 1, 2]
    - [null, 1, x, 1, 1, 3]
    - [null, null, x, 1, 1, 2]
    - [b, 1, x, 2, 1, 2]
    - [b, 1, y, 3, 2, open]
    - [c, null, x, 3, 2, open]

detected_deletes_meet_conditions_and_duplicates:
  tells_apart: {clouds: "The rank of an absent key is a NULL without a type."}
  columns: id int, op varchar(1), seq int
  settings:
    {load: incremental, watermark: seq, dedupe_by: seq, deleted_when: "op = 'D'", skip_when: "op = 'S'", detect_deletes: true}
  loads:
    - [[1, I, 1], [2, I, 1], [3, I, 1], [4, I, 1], [5, I, 2]]
    - rows: [[1, I, 1], [1, U, 3], [1, U, 4], [2, I, 1], [2, D, 3], [3, S, 3], [4, I, 1]]
      diff: [[1, U, 4, C, 1], [2, I, 1, D, 1], [3, I, 1, D, 1], [5, I, 2, D, 1]]
  history: [[1, I, 1, 1, 2], [1, U, 4, 2, open], [2, I, 1, 1, 2], [3, I, 1, 1, 2], [4, I, 1, 1, open], [5, I, 2, 1, 2]]

detected_deletes_catch_up_once_they_are_on:
  columns: id int, seq int
  settings: {load: incremental, watermark: seq}
  loads:
    - [[1, 1], [2, 2], [3, 3]]
    - {rows: [[2, 2], [3, 3]], counts: {deleted: 0}}
    - {settings: {detect_deletes: true}, rows: [[2, 2], [3, 3]], counts: {deleted: 1, identical: 1}}
    - {settings: {detect_deletes: false}, rows: [[3, 3]], counts: {deleted: 0}}
  history: [[1, 1, 1, 3], [2, 2, 1, open], [3, 3, 1, open]]

detected_deletes_without_a_watermark:
  settings: {load: incremental, detect_deletes: true}
  loads: [[[1, a], [2, a]], [[1, b]]]
  history: [[1, a, 1, 2], [1, b, 2, open], [2, a, 1, 2]]

detected_deletes_read_a_respelled_key_again:
  columns: id varchar(9), seq int
  settings: {load: incremental, watermark: seq, detect_deletes: true}
  loads: [[["01", 1], ["2", 2]], {columns: "id int, seq int", rows: [[1, 1], [2, 2]]}]
  history: [["01", 1, 1, 2], ["1", 1, 2, open], ["2", 2, 1, open]]
