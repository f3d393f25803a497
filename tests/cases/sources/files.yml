# Files as source systems deliver them. Each case is one source with `path`, and a table `t`.
#
#   files      each file's path, and its text or a recipe for remedies/contents.py
#   settings   the table's settings
#   source     the source's settings
#   open       the open rows after `discover && run`, in the columns given, as text
#   versions   the number of rows in the history
#   status     the table's status, if it is not `loaded`
#   says       words of a warning or of the message. Without any, there must be no warning.
#   then       the same keys, for a second `discover && run`. A null removes a file or a setting.
#   everywhere true if it is also played on PostgreSQL, and from a bucket

no_header:
  everywhere: true
  files:
    t/2024-01-01.csv: "1,ash,Oslo\n2,elm,Rome\n"
    t/2024-01-02.csv: "1,ash,Linz\n2,elm,Rome\n"
  settings: {header_row: 0, key: id, columns: {id: integer, name: text, city: text}}
  open: [{id: "1", city: Linz}, {id: "2", city: Rome}]
  versions: 3
no_header_and_no_setting:
  files: {t.csv: "1,ash,2024-01-31\n2,elm,2024-02-01\n"}
  says: header_row
  then:
    settings: {header_row: 0}
    open: [{column_1: "1", column_2: ash}, {column_1: "2", column_2: elm}]
preamble_as_wide_as_the_table:
  files: {t.csv: "Account:,12345\nCurrency:,EUR\n\nday,amount\n2024-01-02,5\n2024-01-03,6\n"}
  says: header_row
  then: {settings: {header_row: 4}, open: [{amount: "5"}, {amount: "6"}]}

end_of_file_line:
  files: {t.csv: "day,id,amount\n2019-01-01,7,9.00\n***END OF FILE***\n"}
  settings: {footer_rows: 1}
  open: [{id: "7", amount: "9.00"}]
end_of_file_line_and_no_setting:
  files: {t.csv: "day,id,amount\n2019-01-01,7,9.00\n***END OF FILE***\n"}
  says: footer_rows
  status: refused
total_row_and_no_setting:
  files: {t.csv: "id,name,amount\n1,ash,5\n2,elm,6\n3,oak,1\nTotal,,12\n"}
  says: footer_rows
  then: {settings: {footer_rows: 1}, open: [{id: "1"}, {id: "2"}, {id: "3"}]}
rows_that_end_in_a_delimiter:
  files: {t.csv: "id,name\n1,ash,\n2,elm,\n"}
  open: [{id: "1", name: ash}, {id: "2", name: elm}]

null_markers:
  everywhere: true
  files: {t.csv: "id,qty,note\n1,NULL,\"NULL\"\n2,\\N,x\n3,5,\\N\n"}
  settings: {null_values: ["NULL", "\\N"], columns: {qty: integer}}
  open: [{id: "1", qty: null, note: "NULL"}, {id: "2", qty: null, note: x}, {id: "3", qty: "5", note: null}]
null_marker_and_no_setting:
  files: {t.csv: "id,qty\n1,NULL\n2,5\n"}
  settings: {columns: {qty: integer}}
  says: null_values
  status: refused

tabs_without_quoting:
  files: {t.tsv: "id\ttitle\tyear\n1\t\"Open end\t1999\n2\tplain\t2001\n3\tdisc 12\"\t2002\n"}
  settings: {quote: none}
  open: [{id: "1", title: "\"Open end"}, {id: "2", title: plain}, {id: "3", title: "disc 12\""}]
two_quotes_swallow_rows:
  files: {t.tsv: "id\ttitle\tyear\n1\t\"Open end\t1999\n2\tplain\t2001\n3\tdisc 12\"\t2002\n4\tlast\t2003\n"}
  says: quote
  then: {settings: {quote: none}, open: [{id: "1"}, {id: "2"}, {id: "3"}, {id: "4"}]}
backslash_escapes:
  files: {t.csv: "id|label\n1|\"a 3\\\" nail\"\n"}
  settings: {escape: "\\"}
  open: [{id: "1", label: "a 3\" nail"}]
zoned_time_declared_without_zone:
  files: {t.csv: "id,at\n1,2020-01-22T17:00:00Z\n"}
  settings: {columns: {at: timestamp}}
  says: timestamptz
  status: refused
  then: {settings: {columns: {at: timestamptz}}, open: [{id: "1"}]}

month_first_names:
  everywhere: true
  files: {01-22-2020.csv: "id,v\n1,a\n", 01-23-2020.csv: "id,v\n1,b\n"}
  settings: {key: id, files: "*.csv", date_pattern: "%m-%d-%Y"}
  open: [{id: "1", v: b}]
  versions: 2
month_first_names_and_no_setting:
  files: {t.csv: "id\n1\n", 01-22-2020.csv: "id,v\n1,a\n", 01-23-2020.csv: "id,v\n1,b\n"}
  says: date_pattern
  then:
    source: {date_pattern: "%m-%d-%Y"}
    says: now reads the files of 01-22-2020, 01-23-2020
newer_file_in_a_subfolder:
  everywhere: true
  files: {t/2024-01-01.csv: "id,v\n1,a\n", t/2024/2024-01-02.csv: "id,v\n1,b\n"}
  says: 2024-01-02.csv
  then: {settings: {files: t/**/*}, open: [{v: b}], versions: 2}
part_files:
  everywhere: true
  files: {t/part-00000.csv: "id,v\n1,a\n", t/part-00001.csv: "id,v\n2,b\n", t/_SUCCESS: ""}
  settings: {key: id}
  open: [{id: "1", v: a}, {id: "2", v: b}]
partitions_become_a_column:
  everywhere: true
  files: {t/region=eu/part-0.csv: "id,v\n1,a\n", t/region=us/part-0.csv: "id,v\n2,b\n"}
  settings: {key: id}
  open: [{id: "1", region: eu}, {id: "2", region: us}]
a_folder_of_parts_per_day:
  everywhere: true
  files:
    t/dt=2024-01-01/part-0.csv: "id,v\n1,a\n"
    t/dt=2024-01-01/part-1.csv: "id,v\n2,a\n"
    t/dt=2024-01-02/part-0.csv: "id,v\n1,a\n2,b\n"
  settings: {key: id, files: "t/**/*.csv", date_pattern: "dt=%Y-%m-%d"}
  open: [{id: "1", v: a}, {id: "2", v: b}]
  versions: 3

json_lines_named_json:
  files: {t.json: "{\"id\": 1, \"n\": 2}\n{\"id\": 2, \"n\": 3}\n"}
  open: [{id: "1", n: "2"}, {id: "2", n: "3"}]
json_array:
  everywhere: true
  files: {t.json: "[{\"id\": 1, \"n\": 2},\n {\"id\": 2, \"n\": 3}]"}
  open: [{id: "1", n: "2"}, {id: "2", n: "3"}]
delete_marker_only_on_some_days:
  everywhere: true
  files:
    t/2024-01-01.jsonl: "{\"id\": 1, \"v\": \"a\"}\n"
    t/2024-01-02.jsonl: "{\"id\": 1, \"deleted\": true}\n"
    t/2024-01-03.jsonl: "{\"id\": 2, \"v\": \"b\"}\n"
  settings: {load: incremental, key: id, deleted_when: deleted, columns: {deleted: boolean}}
  open: [{id: "2", v: b}]
  versions: 2
change_envelopes:
  everywhere: true
  files:
    t.jsonl: |
      {"before": null, "after": {"id": 1, "v": "a"}, "op": "c", "ts_ms": 1704103200000}
      {"before": null, "after": {"id": 2, "v": "b"}, "op": "c", "ts_ms": 1704103200000}
      {"before": {"id": 1}, "after": null, "op": "d", "ts_ms": 1704189600000}
  settings:
    load: events
    key: id
    changed_at: changed
    deleted_when: "op = 'd'"
    exclude_columns: [before, after, ts_ms]
    columns:
      id: {expression: "coalesce(after ->> 'id', before ->> 'id')", type: bigint}
      v: {expression: "after ->> 'v'"}
      changed: {expression: "epoch_ms(ts_ms)"}
  open: [{id: "2", v: b}]
  versions: 2
daily_sales_without_a_key:
  everywhere: true
  files: {t/2024-01-01.csv: "invoice,item\n7,ash\n7,ash\n", t/2024-01-02.csv: "invoice,item\n7,ash\n8,elm\n"}
  settings: {load: append, key: []}
  open: [{invoice: "7"}, {invoice: "7"}, {invoice: "7"}, {invoice: "8"}]

a_delivery_waits_for_its_ready_file:
  everywhere: true
  files:
    t/dt=2024-01-01/part-0.csv: "id,v\n1,a\n"
    t/dt=2024-01-01/_SUCCESS: ""
    t/dt=2024-01-02/part-0.csv: "id,v\n1,b\n"
    t/dt=2024-01-03/part-0.csv: "id,v\n1,c\n2,b\n"
    t/dt=2024-01-03/_SUCCESS: ""
  settings: {key: id, date_pattern: "dt=%Y-%m-%d", ready_file: _SUCCESS}
  open: [{id: "1", v: a}]
  says: The delivery of 2024-01-02 00:00:00 UTC waits for a _SUCCESS
  then:
    files: {t/dt=2024-01-02/part-1.csv: "id,v\n2,b\n", t/dt=2024-01-02/_SUCCESS: ""}
    open: [{id: "1", v: c}, {id: "2", v: b}]
    versions: 4
an_export_that_is_being_written_again:
  files: {t/part-0.csv: "id,v\n1,a\n", t/part-1.csv: "id,v\n2,b\n", t/_SUCCESS: ""}
  settings: {key: id, ready_file: _SUCCESS}
  then:
    files: {t/part-1.csv: null, t/_SUCCESS: null}
    status: skipped
    says: waits for a _SUCCESS
    open: [{id: "1"}, {id: "2"}]
a_bad_part_refuses_its_delivery:
  files: {t/part-0.csv: "id,v\n1,a\n", t/part-1.csv: "id,v\n2,b\n"}
  settings: {key: id, columns: {id: integer}}
  then:
    files: {t/part-0.csv: "id,v\n1,z\n", t/part-1.csv: "id,v\n2,b\n3.5,c\n"}
    status: refused
    says: part-1.csv, line 3
    open: [{v: a}, {v: b}]
a_late_part_of_an_earlier_delivery:
  everywhere: true
  files: {t/dt=2024-01-01/part-0.csv: "id,v\n1,a\n", t/dt=2024-01-02/part-0.csv: "id,v\n1,b\n"}
  settings: {key: id, date_pattern: "dt=%Y-%m-%d"}
  then:
    files: {t/dt=2024-01-01/part-1.csv: "id,v\n2,a\n"}
    status: skipped
    says: dt=2024-01-01/part-1.csv came after the delivery of 2024-01-01
    open: [{id: "1", v: b}]
parquet_parts_whose_columns_have_grown:
  files:
    t/region=a%2Fb/part-00000-c000.snappy.parquet: {parquet: [[id], [1]]}
    t/region=__HIVE_DEFAULT_PARTITION__/part-00000-c000.snappy.parquet: {parquet: [[id, v], [2, 0.5]]}
    t/.part-00000-c000.snappy.parquet.crc: x
  open: [{id: "1", v: null, region: a/b}, {id: "2", v: "0.5", region: null}]
an_unload_without_endings:
  files: {t/0000_part_00: "1|a\n", t/0001_part_00: "", t/0002_part_00: "2|b\n", t/manifest: "{}"}
  settings: {file_format: csv, header_row: 0, columns: {id: integer, v: text}}
  open: [{id: "1", v: a}, {id: "2", v: b}]
strays_do_not_stop_a_source:
  files:
    t/2024-01-01.csv: "id,v\n1,a\n"
    t/2024-01-01.json: '{"rows": 1}'
    t/manifest.json: '{"entries": []}'
    t/backup/2023-12-31.csv: "id,v\n1,z\n"
    manifest.json: '{"entries": []}'
    backup/t.csv: "id,v\n1,z\n"
  open: [{id: "1", v: a}]
  says: Left out of

a_declared_column_that_the_file_lacks:
  files: {t.csv: "id,v\n1,a\n"}
  settings: {load: incremental, key: id, deleted_when: "op = 'D'", columns: {op: text}}
  open: [{id: "1", op: null}]
  says: The source has no column op, so it is NULL
a_declared_key_is_never_made_up:
  files: {t.csv: "v\na\n"}
  settings: {key: code, columns: {code: integer}}
  status: refused
  says: code
a_declared_column_under_its_old_name:
  files: {t/2024-01-01.csv: "id,old\n1,a\n", t/2024-01-02.csv: "id,v\n1,a\n"}
  settings: {key: id, renamed: {old: v}, columns: {v: text}}
  open: [{id: "1", v: a}]
  versions: 1
a_late_part_after_the_others_were_cleared_away:
  files: {t/dt=2024-01-01/r=eu/part-0.csv: "id\n1\n", t/dt=2024-01-02/r=eu/part-0.csv: "id\n1\n"}
  settings: {key: id, date_pattern: "dt=%Y-%m-%d"}
  then:
    files: {t/dt=2024-01-01/r=eu/part-0.csv: null, t/dt=2024-01-01/r=us/part-0.csv: "id\n2\n"}
    status: skipped
    says: r=us/part-0.csv came after
an_export_that_turns_out_to_be_dated:
  files: {t/dt=2024-01-01/part-0.csv: "id\n1\n", t/dt=2024-01-02/part-0.csv: "id\n1\n"}
  open: [{dt: "2024-01-01"}, {dt: "2024-01-02"}]
  then:
    settings: {date_pattern: "dt=%Y-%m-%d"}
    status: refused
    says: take back each such load with elt-dbt undo
a_feed_whose_files_have_expired:
  files: {t/a.csv: "id,at\n1,2024-01-01\n", .keep: ""}
  settings: {files: t/*.csv, load: events, key: id, changed_at: at, columns: {at: date}}
  then: {files: {t/a.csv: null}, status: skipped, says: waits for a file like t/*.csv, open: [{id: "1"}]}
an_earlier_appended_file_is_corrected:
  files: {t/2024-01-01.csv: "id\n1\n", t/2024-01-02.csv: "id\n2\n"}
  settings: {load: append}
  then: {files: {t/2024-01-01.csv: "id\n1\n3\n"}, status: skipped, says: 2024-01-01.csv has changed}
