# The tables that `elt-dbt doctor --self-test` loads. Each is one history, and one line of the report.
#
# shows       The line that the report prints if the table passes.
# settings    The table's settings, as in elt.yml. A day may add to them.
# is_landed   The source is a folder of Parquet files, and not a table in the warehouse.
# models      The models that build the history, for a table that has no source.
# columns     The history's columns. A day may give its source other columns.
# not_in_csv  How many of the last columns a CSV lake leaves out, since not every warehouse loads them.
# days        For each day, the source's `rows` and the load's `counts`: new, changed, deleted, identical.
#             A load without counts must be refused. As of that day, the history must hold the rows in
#             `holds`, which default to the source's.

changes:
  shows: New, changed and deleted rows, and changes of only letter case or a trailing space.
  settings: {key: [id]}
  columns: {id: integer, title: short_text}
  days:
    - rows: [[1, same], [2, old], [3, gone], [4, case], [5, space], [6, null], [7, null]]
      counts: [7, 0, 0, 0]
    - rows: [[1, same], [2, new], [4, CASE], [5, "space "], [6, ""], [7, null], [8, "it's \\ new"]]
      counts: [1, 4, 1, 2]

NULL keys:
  shows: Keys with NULL in them, beside 0 and the empty string.
  settings: {key: [id, part]}
  columns: {id: integer, part: short_text, amount: integer}
  days:
    - rows: [[null, null, 1], [0, "", 2], [null, a, 3], [1, null, 4], [null, A, 5]]
      counts: [5, 0, 0, 0]
    - rows: [[null, null, 9], [0, "", 2], [null, a, 3], [0, null, 6], [null, A, 5]]
      counts: [1, 1, 1, 3]

no key:
  shows: A table without a key, in which one of several identical rows is deleted.
  settings: {key: []}
  columns: {title: short_text, amount: integer}
  days:
    - rows: [[a, 1], [a, 1], [a, 1], [b, null]]
      counts: [4, 0, 0, 0]
    - rows: [[a, 1], [a, 1], [b, null], [b, null]]
      counts: [1, 0, 1, 3]

drift:
  shows: Columns that are added, dropped, renamed and given another type.
  settings: {key: [id]}
  columns: {id: integer, amount: "decimal(12,2)", new_name: short_text, dropped: integer, added: date}
  days:
    - columns: {id: integer, amount: "decimal(6,0)", old_name: short_text, dropped: integer}
      rows: [[1, 10, a, null], [2, 20, b, 7]]
      counts: [2, 0, 0, 0]
      holds: [[1, "10", a, null, null], [2, "20", b, 7, null]]
    - columns: {id: integer, amount: "decimal(12,2)", new_name: short_text, added: date}
      settings: {renamed: {old_name: new_name}}
      rows: [[1, "10.00", a, null], [2, "20.25", b, "2024-02-29"]]
      counts: [0, 1, 0, 1]
      holds: [[1, "10", a, null, null], [2, "20.25", b, null, "2024-02-29"]]

feed:
  shows: Change rows that repeat, delete, have a NULL key and correct the past.
  settings: {key: [id], load: events, changed_at: happened, deleted_when: "op = 'D'", ignore: [op]}
  columns: {id: integer, title: short_text}
  days:
    - columns: &feed {id: integer, title: short_text, op: short_text, happened: timestamp}
      rows:
        - [1, first, I, "2023-12-01 00:00:00"]
        - [2, first, I, "2023-12-01 00:00:00"]
        - [null, first, I, "2023-12-01 00:00:00"]
      counts: [3, 0, 0, 0]
      holds: [[1, late], [2, first], [null, first]]
    - columns: *feed
      rows:
        - [1, first, I, "2023-12-01 00:00:00"]
        - [1, last, U, "2024-01-01 12:00:00"]
        - [1, late, U, "2023-12-15 00:00:00"]
        - [2, first, D, "2024-01-01 12:00:00"]
        - [null, last, U, "2024-01-01 00:00:00.000001"]
      counts: [0, 2, 1, 0]
      holds: [[1, last], [null, last]]

refusal:
  shows: A key that repeats is refused, and changes nothing.
  settings: {key: [id]}
  columns: {id: integer, title: short_text}
  days:
    - rows: &before [[1, a], [2, b]]
      counts: [2, 0, 0, 0]
    - rows: [[1, a], [1, twice], [3, c]]
      holds: *before

bulk load:
  shows: Awkward values of each type, through the lake and a stage.
  is_landed: true
  settings: {key: [id]}
  columns:
    {id: integer, title: text, price: "decimal(19,4)", ratio: float, is_set: boolean, born: date,
     seen: timestamp, sent: instant, note: text, raw_bytes: binary}
  not_in_csv: 2
  days:
    - rows:
        - &awkward
          [9007199254740993, " \"\u00e9\u6ce8\U0001f600\",\n\\N ", "999999999999999.9999", 0.30000000000000004, true,
           "9999-12-31", "2024-03-10 02:30:00.000001", "2024-11-03 08:30:00.000001+00:00", "", 00ff00]
        - [2, null, null, null, null, null, null, null, null, null]
        - [3, gone, "1", 1.0, true, "2024-01-01", null, null, x, ab]
      counts: [3, 0, 0, 0]
    - rows:
        - *awkward
        - [2, "NULL", "-0.0001", 1.5e+300, false, "1900-01-01", "1969-12-31 23:59:59.999999",
           "1969-12-31 23:59:59.999999+00:00", y, cd]
      counts: [0, 1, 1, 1]

dimension:
  shows: Type 2 with surrogate keys, and lookup.
  models:
    titles_dim: |
      {{ config(materialized="dimension_t2", unique_key="id") }}
      select id, title from {{ elt_dbt.current(ref("changes_test_hist")) }} as titles
    # Looks up the dimension's member for each version of the history "changes", at that version's time.
    dimension_test_hist: |
      {{ config(materialized="ods_history", unique_key="titles_dim_sk") }}
      {% set facts = "(select id, valid_from as seen from " ~ ref("changes_test_hist") ~ " where id < 4)" %}
      select titles_dim_sk, id, seen from {{ elt_dbt.lookup(facts, ref("titles_dim"), time="seen") }} as looked_up
  columns: {titles_dim_sk: integer, id: integer, seen: timestamp}
  days:
    - counts: [3, 0, 0, 0]
      holds: [&one [1, 1, "2024-01-01"], &two [2, 2, "2024-01-01"], &three [3, 3, "2024-01-01"]]
    - counts: [1, 0, 0, 3]
      holds: [*one, *two, *three, [8, 2, "2024-01-02"]]
