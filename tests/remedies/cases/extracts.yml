# What the runner refuses of an external table. The format is described in ../trials.py.
# `table` has the settings of t, in a source that is the folder {name} unless a case says otherwise.
defaults:
  sources: {"{name}": {path: "{name}"}}
  table: {key: id}
  model: "{name}_t_hist"
  reads: select id, v from {table}
  holds: [[1, a]]

# CSV

bad_extract/encoding:
  files: {"{name}/t.csv": {windows: "id,v\n1,é\n"}}
  says: text. Save the file as
  holds: [[1, é]]
  remedies:
    Save the file as UTF-8: {files: {"{name}/t.csv": "id,v\n1,é\n"}}
    set encoding in elt.yml, such as windows-1252: {table: {encoding: windows-1252}}

bad_extract/quote:
  files: {"{name}/t.csv": "id,v\n1,\"a\"b\n"}
  says: has a quote that is not closed
  remedies:
    Enclose the whole value in quotes, and write a quote inside it as "":
      {files: {"{name}/t.csv": "id,v\n1,\"\"\"a\"\"b\"\n"}, holds: [[1, '"a"b']]}

bad_extract/unquoted:
  files: {"{name}/t.csv": "id,v\n1,\"a\n"}
  says: has a quote that is not closed
  remedies:
    "set quote: none in elt.yml": {table: {quote: none}, holds: [[1, '"a']]}

bad_extract/escaped:
  files: {"{name}/t.csv": "id,v\n1,\"a\\\"b\"\n"}
  says: has a quote that is not closed
  remedies:
    'set escape: \': {table: {escape: \}, holds: [[1, 'a"b']]}

bad_extract/byte_order_mark:
  files: {"{name}/t.csv": "\ufeffid,v\n1,a\n"}
  table: {encoding: windows-1252}
  says: begins with the byte order mark
  remedies:
    "Set encoding: utf-8": {table: {encoding: utf-8}}

bad_extract/footer:
  files: {"{name}/t.csv": "id,v\n1,a\nEND OF FILE\n"}
  says: &ragged with quotes around a value that holds
  remedies:
    "set footer_rows: 1": {table: {footer_rows: 1}}

bad_extract/no_footer:
  files: {"{name}/t.csv": "id,v\n1,a\n"}
  table: {footer_rows: 2}
  says: which is fewer than its footer
  remedies:
    Get the whole file: {files: {"{name}/t.csv": "id,v\n1,a\nTotal,1\nEND\n"}}
    correct footer_rows: {table: {footer_rows: 0}}

bad_extract/delimiter:
  files: {"{name}/t.csv": "id;v,w\n1;a,b\n"}
  says: may be separated by
  remedies:
    Set delimiter in elt.yml:
      {table: {delimiter: ;}, reads: 'select id, "v,w" from {table}', holds: [[1, "a,b"]]}

bad_extract/ragged_row:
  files: {"{name}/t.csv": "id,v\n1,a,b\n"}
  says: *ragged
  remedies:
    with quotes around a value that holds the separator:
      {files: {"{name}/t.csv": "id,v\n1,\"a,b\"\n"}, holds: [[1, "a,b"]]}

bad_extract/misread_header:
  files: {"{name}/t.csv": "from,the,shop\nid,v\n1,a\n"}
  says: *ragged
  remedies:
    If the file is misread, set header_row: &second_line {table: {header_row: 2}}

bad_extract/misread_delimiter:
  table: {header_row: 1}
  files: {"{name}/t.csv": "id:v\n1:a,b\n2:c\n3:d\n"}
  says: *ragged
  remedies:
    delimiter, quote or escape in elt.yml: {table: {delimiter: ":"}, holds: [[1, "a,b"], [2, c], [3, d]]}

bad_extract/name_twice:
  files: {"{name}/t.csv": "id,id\nid,v\n1,a\n"}
  says: twice. Rename one of the columns
  remedies:
    Rename one of the columns: &clean {files: {"{name}/t.csv": "id,v\n1,a\n"}}
    If this is not the header, set header_row: *second_line

bad_extract/repeated_name:
  files: {"{name}/t.csv": "id,id\n1,a\n"}
  says: twice. Rename one of the columns
  remedies:
    give column_2 a name under columns: {table: {columns: {column_2: {name: v}}}}

bad_extract/side_note:
  files: {"{name}/t.xlsx": {workbook: {Orders: [[id, v], [1, a, null, why], [2, b]]}}}
  says: which has no name
  remedies:
    list column_4 under columns to load it:
      {table: {columns: {column_4: text}}, reads: "select id, column_4 from {table}", holds: [[1, why], [2, null]]}
    under exclude_columns to leave it out: {table: {exclude_columns: column_4}, holds: [[1, a], [2, b]]}

bad_extract/unnamed_column:
  files: {"{name}/t.csv": "id,w,\nid,w,v\n1,x,a\n"}
  says: which has no name
  remedies:
    Name it: {files: {"{name}/t.csv": "id,w,v\n1,x,a\n"}}
    If the header is misread, set header_row: *second_line

bad_extract/empty_file:
  files: {"{name}/t.csv": ""}
  says: is empty. Get the file again
  remedies:
    Get the file again: *clean
    a table with no rows still needs its header: {files: {"{name}/t.csv": "id,v\n"}, holds: []}

bad_extract/no_header_there:
  files: &csv {"{name}/t.csv": "id,v\n1,a\n"}
  table: {header_row: 5}
  says: has no header at
  remedies:
    Correct header_row: {table: {header_row: 1}}

bad_extract/empty_under_header_row:
  files: {"{name}/t.csv": ""}
  table: {header_row: 2}
  says: has no header at
  remedies:
    if the file is empty, get it again: {files: {"{name}/t.csv": "Title\nid,v\n1,a\n"}}

bad_extract/title_or_header:
  files: {"{name}/t.csv": "Exported:,2024\nid,v\n1,a\n"}
  says: may be a title or the header
  remedies:
    Set header_row in elt.yml to the header's line: *second_line

bad_extract/long_row:
  long: true
  files: {"{name}/t.csv": {huge: "id,v,w\n1,a,...\n"}}
  says: has a row of more than
  remedies:
    Shorten it: {files: {"{name}/t.csv": "id,v,w\n1,a,x\n"}}
    take its long column out of the source: *clean

bad_extract/many_columns:
  long: true
  files: {"{name}/t.csv": {wide: 2001}}
  says: columns, which no warehouse takes
  remedies:
    Split it into several tables:
      files: {"{name}/t.csv": {wide: 1001}, "{name}/u.csv": {wide: 1001}}
      beside: ["{name}_u_hist"]

# Other formats

bad_extract/damaged:
  files: {"{name}/t.parquet": "PAR1 and no more"}
  says: is damaged, or is not what its name says
  remedies:
    Get the file again: &parquet {files: {"{name}/t.parquet": {parquet: &rows [[id, v], [1, a]]}}}

bad_extract/other_format_than_its_name:
  files: {"{name}/t.xls": "id\tv\n1\ta\n"}
  says: is damaged, or is not what its name says
  remedies:
    set file_format in elt.yml: {table: {file_format: csv}}

bad_extract/html:
  files: {"{name}/t.xls": "<html><table><tr><td>id</td></tr></table></html>"}
  says: is HTML or XML
  remedies:
    save it as .xlsx or CSV: {files: {"{name}/t.xls": null, "{name}/t.csv": "id,v\n1,a\n"}}

bad_extract/parquet_name_twice:
  files: {"{name}/t.parquet": {parquet: [[id, id], [1, a]]}}
  says: has two columns of one name. Rename
  remedies:
    Rename one of them: *parquet

bad_extract/no_such_sheet:
  files: {"{name}/t.xlsx": {workbook: {Orders: *rows}}}
  table: {sheet: Order}
  says: has no sheet
  remedies:
    "Set sheet to one of: Orders": &sheet {table: {sheet: Orders}}

bad_extract/several_sheets:
  files: {"{name}/t.xlsx": {workbook: {Notes: [[none]], Orders: *rows}}}
  says: has several sheets
  remedies:
    Set sheet in elt.yml to one of them: *sheet

bad_extract/json:
  files: {"{name}/t.jsonl": '[{"id": 1, "v": "a"}]'}
  says: . Write each row as
  remedies:
    one JSON object on one line: &json {files: {"{name}/t.jsonl": '{"id": 1, "v": "a"}'}}
    "set file_format: json": {table: {file_format: json}}

bad_extract/json_array:
  files: {"{name}/t.json": '[{"id": 1, "v": "a"},'}
  says: as one array of JSON objects
  remedies:
    get it again if it was cut off: {files: {"{name}/t.json": '[{"id": 1, "v": "a"}]'}}

bad_extract/name_that_is_no_text:
  files: {"{name}/t.jsonl": '{"id": 1, "\ud800": "a"}'}
  says: which is not text
  remedies:
    Correct it: *json

bad_extract/empty_name:
  files: {"{name}/t.jsonl": '{"id": 1, "": "a"}'}
  says: has a column without a name
  remedies:
    Give it one: *json

bad_extract/rows_without_columns:
  files: {"{name}/t.jsonl": "{}"}
  says: has rows with no columns
  remedies:
    give them values: *json

bad_extract/names_that_differ_in_case:
  files: {"{name}/t.jsonl": '{"id": 1, "v": "a", "V": "b"}'}
  says: which would be one in the warehouse
  remedies:
    Give one of them another name under columns in elt.yml:
      {table: {columns: {V: {name: w}}}, reads: "select v, w from {table}", holds: [[a, b]]}

bad_extract/stray_cell:
  files: {"{name}/t.xlsx": {cells: {Orders: {A1: id, B1: v, A2: 1, B2: a, XFD1048576: " "}}}}
  says: [cell XFD1048576 of the sheet Orders, is far from the other cells]
  remedies:
    Clear that cell: {files: {"{name}/t.xlsx": {cells: {Orders: {XFD1048576: null}}}}}
    move it next to the others:
      {files: {"{name}/t.xlsx": {cells: {Orders: {XFD1048576: null, C2: " "}}}}}

# Values

bad_extract/misfit_number:
  files: {"{name}/t.csv": "id,v\n1,1.25\n"}
  table: {columns: {v: "decimal(9,1)"}}
  says: &misfit which does not fit
  holds: [[1, 1.25]]
  remedies:
    Correct it: {files: {"{name}/t.csv": "id,v\n1,1.2\n"}, holds: [[1, 1.2]]}
    set the column's type to a wider decimal: {table: {columns: {v: "decimal(9,2)"}}}
    or to text: &text {table: {columns: {v: text}}}

bad_extract/misfit_comma:
  files: {"{name}/t.csv": "id;v\n1;1,25\n"}
  table: {columns: {v: double}}
  says: *misfit
  remedies:
    set decimal_mark: {table: {decimal_mark: ","}, holds: [[1, 1.25]]}
    set the column's type to text: {<<: *text, holds: [[1, "1,25"]]}

bad_extract/misfit_date:
  files: {"{name}/t.csv": "id,v\n1,01/02/2023\n"}
  table: {columns: {v: {type: date}}}
  says: *misfit
  remedies:
    set the column's format, such as "%d/%m/%Y":
      {table: {columns: {v: {format: "%d/%m/%Y"}}}, holds: [[1, 2023-02-01]]}
    its type to text: {<<: *text, holds: [[1, 01/02/2023]]}

bad_extract/misfit_under_a_format:
  files: {"{name}/t.csv": "id,v\n1,soon\n"}
  table: {columns: {v: {type: date, format: "%d/%m/%Y"}}}
  says: *misfit
  remedies:
    set the column's type to text: {table: {columns: {v: {type: text}}}, holds: [[1, soon]]}

bad_extract/misfit_zone:
  files: {"{name}/t.csv": "id,v\n1,2023-01-02T03:04:05Z\n"}
  table: {columns: {v: timestamp}}
  says: *misfit
  remedies:
    set the column's type to timestamptz:
      table: {columns: {v: timestamptz}}
      reads: select v = timestamptz '2023-01-02 03:04:05+00' from {table}
      holds: [[true]]

bad_extract/misfit_time_of_day:
  files: {"{name}/t.csv": "id,v\n1,2023-01-02 03:04\n"}
  table: {columns: {v: date}}
  says: *misfit
  remedies:
    set the column's type to timestamp:
      {table: {columns: {v: timestamp}}, holds: [[1, "2023-01-02 03:04:00"]]}

bad_extract/misfit_in_any_type:
  sources: {"{name}": {path: null, python: "{name}_code:t"}}
  files:
    "{name}_code.py": |
      import pyarrow as pa
      def t(): yield pa.table(dict(id=[1], v=['a'], w=pa.array([b'\xff']).view(pa.string())))
  says: *misfit
  remedies:
    list the column in exclude_columns: {table: {exclude_columns: w}}

bad_extract/misfit_bytes:
  files: {"{name}/t.parquet": {parquet: [[id, v], [1, !!binary /w==]]}}
  table: {columns: {v: text}}
  says: *misfit
  remedies:
    set the column's type to binary:
      {table: {columns: {v: binary}}, reads: "select hex(v) from {table}", holds: [[FF]]}

changed_at_type/file:
  files: {"{name}/t.csv": &seen "id,v,seen\n1,a,2023-01-01 10:00\n"}
  table: &feed {load: events, changed_at: seen}
  remedies: &declare
    declare its type under columns in elt.yml: {table: {columns: {seen: timestamp}}}

changed_at_type/dated_file:
  files: {"{name}/t/2023-01-02.csv": *seen}
  table: *feed
  remedies: *declare

changed_at_type/function:
  sources: {"{name}": {path: null, python: "{name}_code:t"}}
  files: {"{name}_code.py": "def t(): yield dict(id=1, v='a', seen='2023-01-01 10:00')"}
  table: *feed
  remedies: *declare

lookback_unit/file:
  files: {"{name}/t.csv": *seen}
  table: {load: incremental, watermark: seen, lookback: 3 days}
  remedies: *declare

no_common_type/file:
  files: {"{name}/t.parquet": {parquet: [[id, v], [1, 5]]}}
  loads: [{}]
  provoke: {files: {"{name}/t.parquet": {parquet: [[id, v], [1, !!binary YQ==]]}}}
  remedies:
    declare its type under columns in elt.yml: {<<: *text, holds: [[1, 5], [1, a]]}

bad_extract/misfit_marker:
  files: {"{name}/t.csv": "id,v\n1,N/A\n"}
  table: {columns: {v: {type: integer}}}
  says: *misfit
  holds: [[1, null]]
  remedies:
    list it in null_values if it is not quoted: {table: {null_values: N/A}}
    an expression that makes it NULL, such as nullif("v"::text, 'N/A'):
      table: {columns: {v: {expression: "nullif(\"v\"::text, 'N/A')"}}}

bad_extract/misfit_currency:
  files: {"{name}/t.csv": "id,v\n1,\"$1,234.50\"\n"}
  table: {columns: {v: {type: "decimal(9,2)"}}}
  says: *misfit
  remedies:
    takes out the $, such as translate("v"::text, '$', ''):
      {table: {columns: {v: {expression: "translate(\"v\"::text, '$', '')"}}}, holds: [[1, "1234.50"]]}

bad_extract/misfit_brackets:
  files: {"{name}/t.csv": "id,v\n1,(12.50)\n"}
  table: {columns: {v: {type: "decimal(9,2)"}}}
  says: *misfit
  remedies:
    makes it a negative number, such as translate("v"::text, '()', '-'):
      {table: {columns: {v: {expression: "translate(\"v\"::text, '()', '-')"}}}, holds: [[1, "-12.50"]]}

bad_extract/misfit_epoch:
  files: {"{name}/t.jsonl": '{"id": 1, "v": 1706702400}'}
  table: {columns: {v: {type: timestamp}}}
  says: *misfit
  remedies:
    reads it as seconds since 1970, such as epoch_ms("v"::bigint * 1000):
      {table: {columns: {v: {expression: 'epoch_ms("v"::bigint * 1000)'}}}, holds: [[1, 2024-01-31 12:00:00]]}

# Settings

bad_extract/failing_expression:
  files: {"{name}/t.csv": "id,w\n1,a\n"}
  table: {columns: {v: {expression: "coalesce(x, w)"}}}
  says: To read a column that some files lack
  remedies:
    the expression in elt.yml: {table: {columns: {v: {expression: w}}}}
    give it a type under columns: {table: {columns: {x: text}}}

bad_extract/expression_of_other_rows:
  files: *csv
  table: {columns: {v: {expression: "max(v) over ()"}}}
  says: from that row alone
  remedies:
    Correct it in elt.yml: {table: {columns: {v: {expression: lower(v)}}}}

bad_extract/unknown_name:
  files: *csv
  table: {exclude_columns: vv}
  says: Correct elt.yml, and run
  remedies:
    Did you mean v? Correct elt.yml, and run elt-dbt discover:
      {table: {exclude_columns: v}, reads: "select * exclude (valid_from, valid_to) from {table}", holds: [[1]]}

bad_extract/all_excluded:
  files: *csv
  table: {key: [], exclude_columns: [id, v]}
  says: No column of the source is left to read
  remedies:
    Check exclude_columns: {table: {exclude_columns: null}}

bad_extract/none_followed:
  files: *csv
  table: {key: [], follow: target}
  provoke: {sql: "create table {table} (other int)"}
  says: No column of the source is left to read
  remedies:
    the history's columns: {sql: "alter table {table} add id int; alter table {table} add v text"}

excluded_column/external:
  files: *csv
  table: {exclude_columns: id}
  remedies:
    Take it out of exclude_columns: {table: {exclude_columns: null}}

# Folders

bad_extract/two_files:
  files: {<<: *csv, "{name}/t.jsonl": '{"id": 2}'}
  says: would be one table
  remedies:
    Remove: {files: {"{name}/t.jsonl": null}}
    rename one: {files: {"{name}/t.jsonl": null, "{name}/u.jsonl": '{"id": 2}'}}

bad_extract/other_format:
  files: {"{name}/t/2023-01-01.csv": &a "id,v\n1,a\n", "{name}/t/2023-01-02.xml": <t/>}
  says: . Convert it, or move
  remedies:
    Convert it:
      files: {"{name}/t/2023-01-02.xml": null, "{name}/t/2023-01-02.csv": &b "id,v\n1,b\n"}
      holds: &both [[1, a], [1, b]]
    move it away: {files: {"{name}/t/2023-01-02.xml": null}}
    set files to a pattern without it: &only_csv {table: {files: t/2*.csv}}

bad_extract/other_ending:
  files: {"{name}/t/2023-01-01.csv": *a, "{name}/t/2023-01-02.dat": *b}
  says: . Convert it, or move
  remedies:
    set file_format in elt.yml: {table: {file_format: csv}, holds: *both}

bad_extract/undated_file:
  files: {"{name}/t/2023-01-01.csv": *a, "{name}/t/new.csv": *b}
  says: has no date at the end of its name
  remedies:
    Name it like 2024-01-31.csv:
      {files: {"{name}/t/new.csv": null, "{name}/t/2023-01-31.csv": *b}, holds: *both}
    move it away: {files: {"{name}/t/new.csv": null}}
    To leave the file out, set files: *only_csv

bad_extract/date_of_another_kind:
  files: {"{name}/t/2023-01-01.csv": *a, "{name}/t/01-02-2023.csv": *b}
  says: has no date at the end of its name
  remedies:
    set date_pattern in elt.yml: &month_first {table: {date_pattern: "%m-%d-%Y"}, holds: *both}

bad_extract/other_date_pattern:
  files: {"{name}/t/01-01-2023.csv": *a, "{name}/t/01-02-2023.csv": *b}
  table: {files: t/*, date_pattern: "%d.%m.%Y"}
  says: has no date like
  remedies:
    correct date_pattern: *month_first
    "set date_pattern: none": {table: {date_pattern: none, key: []}, holds: *both}

bad_extract/several_dates:
  files: {"{name}/t/2022-12-01_to_2023-01-01.csv": *a}
  table: {date_pattern: "%Y-%m-%d"}
  says: has several dates
  remedies:
    Add the text before or after the right one: {table: {date_pattern: "to_%Y-%m-%d"}}

bad_extract/parts_of_different_seconds:
  files: {"{name}/t/part-0_20230101120000.csv": *a, "{name}/t/part-1_20230101120005.csv": *b}
  table: {key: []}
  says: although their times differ
  holds: *both
  remedies:
    without the time of day, as in "%Y%m%d":
      {table: {date_pattern: "%Y%m%d"}, reads: "select id, v from {table} where year(valid_to) = 2999"}
    Otherwise set it with the time of day: {table: {date_pattern: "%Y%m%d%H%M%S"}}

bad_extract/table_log:
  files: {"{name}/t/part-0.csv": *a, "{name}/t/part-1.csv": *b, "{name}/t/_delta_log/0.json": "{}"}
  table: {files: t/**/*.csv}
  says: is the log of a table
  remedies:
    Export the table, and load that: {files: {"{name}/export/0.csv": *a}, table: {files: export/*}}

bad_extract/parts_of_two_formats:
  files: {"{name}/t/a.csv": *a, "{name}/t/manifest.json": "{}"}
  table: {files: t/*}
  says: but have different formats
  remedies:
    Set files in elt.yml to a pattern for the data alone: {table: {files: t/*.csv}}

bad_extract/parts_without_a_header:
  files: {"{name}/t/part-0.csv": "1,a\n", "{name}/t/part-1.csv": "2,b\n"}
  table: {key: []}
  says: have no column in common
  remedies:
    "set header_row: 0 in elt.yml":
      {table: {header_row: 0}, reads: "select column_1, column_2 from {table}", holds: [[1, a], [2, b]]}

bad_extract/part_of_another_table:
  files: {"{name}/t/part-0.csv": *a, "{name}/t/part-1.csv": "x,y\n2,b\n"}
  says: have no column in common
  remedies:
    set files to a pattern without it: {table: {files: t/part-0*}}

bad_extract/different_tables:
  files: {"{name}/t/t_2023-01-01.csv": *a, "{name}/t/u_2023-01-02.csv": *b}
  says: seem to be of different tables
  remedies:
    Give each table a folder:
      files: {"{name}/t/u_2023-01-02.csv": null, "{name}/u/u_2023-01-02.csv": *b}
    give the files the same name before their dates:
      {files: {"{name}/t/u_2023-01-02.csv": null, "{name}/t/t_2023-01-02.csv": *b}, holds: *both}
    set files in elt.yml to a pattern for this table's: {table: {files: t/t_*}}

bad_extract/same_time:
  files: {"{name}/t/2023-01-01.csv": *a, "{name}/t/20230101.csv": *b}
  says: have the same time
  remedies:
    Remove one: {files: {"{name}/t/20230101.csv": null}}
    add the time of day, as in 2024-01-31T120000Z.csv:
      {files: {"{name}/t/20230101.csv": null, "{name}/t/2023-01-01T120000Z.csv": *b}, holds: *both}
    set files in elt.yml to a pattern for them: {table: {files: t/*, key: []}, holds: *both}

bad_extract/one_extract_lacks_a_date:
  files:
    "{name}/east/2023-01-01.csv": *a
    "{name}/west/2023-01-02.csv": &west "id,v\n2,b\n"
    "{name}/east/2023-01-02.csv": *a
  table: &regions {extracts: {east: {table: east}, west: {table: west}}}
  says: since they are loaded together
  remedies:
    Add it: {files: {"{name}/west/2023-01-01.csv": *west}, holds: [[1, a], [2, b]]}

bad_extract/some_extracts_are_dated:
  files: {"{name}/east/2023-01-01.csv": *a, "{name}/west.csv": *west}
  table: *regions
  says: Only some of this table's extracts are dated files
  remedies:
    Make them two tables:
      table: {extracts: null, table: east}
      sources: {"{name}": {tables: {u: {table: west}}}}
      beside: ["{name}_u_hist"]
      reads: select id, v from {table} union all select id, v from ods.{name}_u_hist
      holds: [[1, a], [2, b]]

# Functions and databases

bad_extract/no_row:
  sources: &function {"{name}": {path: null, python: "{name}_code:t"}}
  files: {"{name}_code.py": "def t(): yield 1, 'a'"}
  says: Yield dicts, lists of dicts
  remedies:
    Yield dicts: &dicts {files: {"{name}_code.py": "def t(): yield dict(id=1, v='a')"}}
    lists of dicts: {files: {"{name}_code.py": "def t(): yield [dict(id=1, v='a')]"}}
    Arrow batches:
      files: {"{name}_code.py": "import pyarrow\ndef t(): yield pyarrow.record_batch(dict(id=[1], v=['a']))"}

bad_extract/value_of_no_type:
  sources: *function
  files: {"{name}_code.py": "def t(): yield dict(id=1, v=set('a'))"}
  says: which no type keeps
  remedies:
    Convert it in the source: *dicts

bad_extract/query_name_twice:
  says: The query has two columns of one name
  followed_in: test_a_column_of_a_query_is_given_an_alias

# Stages

name_taken/stage:
  files: *csv
  provoke: {sql: "create table ods.{name}_t_stage (mine int)"}
  remedies:
    Rename: {sql: "alter table ods.{name}_t_stage rename to {name}_mine"}
    drop it: {sql: "drop table ods.{name}_t_stage"}
    give this table another name: {table: {name: "{name}_u"}, model: "{name}_u_hist"}

bad_extract/model_without_its_stage:
  files:
    <<: *csv
    models/{name}_t_hist.sql: >
      {{ config(materialized='ods_history', meta={'elt_staged': true}) }} select 1 as id
  says: must read one source, its stage
  remedies:
    Correct the model:
      files:
        models/{name}_t_hist.sql: >
          {{ config(materialized='ods_history', meta={'elt_staged': true}) }}
          select * from {{ source('{name}', 't') }}

no_stage/other_table:
  files: *csv
  model: "{name}_copy"
  select: select 1 as id
  config: {materialized: ods_history}
  meta: {staged: true}
  beside: ["{name}_t_hist"]
  remedies:
    Correct the model: {select: "select * from {{ source('{name}', 't') }}"}

bad_extract/long_column_name:
  engine: postgres
  files: {"{name}/t.csv": "id,a_name_of_more_than_sixty_three_bytes_which_postgresql_would_cut_off\n1,a\n"}
  says: has a name of more than
  remedies:
    Give it a shorter name under columns in elt.yml:
      table: {columns: {a_name_of_more_than_sixty_three_bytes_which_postgresql_would_cut_off: {name: v}}}

bad_extract/zero_byte:
  engine: postgres
  files: {"{name}/t.parquet": {parquet: [[id, v, w], [1, a, "\0"]]}}
  says: holds a zero byte
  remedies:
    Remove it in the source: {files: {"{name}/t.parquet": {parquet: [[id, v, w], [1, a, ""]]}}}
    list the column in exclude_columns: {table: {exclude_columns: w}}

bad_extract/system_column:
  engine: postgres
  files: {"{name}/t.csv": "id,xmin\n1,a\n"}
  says: has the name of one of PostgreSQL's own
  remedies:
    Give it another name under columns in elt.yml: {table: {columns: {xmin: {name: v}}}}

bad_extract/difference_from_the_manifest:
  says: from the landing's files, and the manifest has
  followed_in: test_a_landing_that_was_misread_is_landed_again

bad_extract/unreadable_format:
  says: cannot be loaded.
  followed_in: test_a_landing_in_a_format_that_cannot_be_read_is_landed_again

# A project's life

bad_extract/deletes_of_files:
  files: {"{name}/t.csv": "id,v\n1,a\n"}
  table: {load: incremental, detect_deletes: true}
  says: detect_deletes needs a database
  remedies:
    "use load: full": {table: {load: full}}
    remove detect_deletes: {table: {detect_deletes: null}}

bad_extract/other_secret:
  says: hash_secret is not the one
  followed_in: test_a_changed_secret_is_refused_until_its_version_is_raised

bad_extract/landed_with_other_secret:
  says: was hashed with another secret
  followed_in: test_a_machine_that_only_loads_checks_what_has_landed

bad_extract/landed_in_clear:
  says: in clear, and the history has hashes
  followed_in: test_a_machine_that_only_loads_checks_what_has_landed

bad_extract/unhashed:
  says: would now be stored in clear
  followed_in: test_hashing_is_turned_on_and_off_with_notice

bad_extract/hashed_name:
  says: hash_columns names
  followed_in: test_no_setting_leaves_a_column_in_clear_unnoticed

bad_extract/hashed_order:
  says: and hashes have none
  followed_in: test_no_setting_leaves_a_column_in_clear_unnoticed

bad_extract/hashed_condition:
  says: would see only the hash
  followed_in: test_no_setting_leaves_a_column_in_clear_unnoticed

bad_extract/hashed_input:
  says: before it is hashed
  followed_in: test_no_setting_leaves_a_column_in_clear_unnoticed

bad_extract/rehashed_key:
  says: The key is hashed differently
  followed_in: test_newly_hashing_an_incremental_key_or_a_feed_column_is_refused

bad_extract/rehashed_feed:
  says: would clash with those in its log
  followed_in: test_newly_hashing_an_incremental_key_or_a_feed_column_is_refused

bad_extract/keys_of_another_key:
  says: finds deletes by the key
  followed_in: test_a_landing_that_detects_deletes_is_refused_after_the_key_changes

keys_by_query:
  followed_in: test_a_model_that_filters_its_stage_is_refused

narrowed_landing:
  followed_in: test_an_incremental_extract_is_refused_without_the_load_it_builds_on

history_behind:
  followed_in: test_a_history_that_is_restored_without_its_audit_is_refused

other_source:
  followed_in: test_a_history_refuses_another_source_table_even_without_the_lock_file

outdated_stub:
  followed_in: test_a_stub_that_would_store_what_is_forbidden_is_refused

forbidden_column:
  followed_in: test_an_edited_stub_or_a_snapshot_that_stores_an_excluded_column_is_refused

bad_extract/future_time:
  files: *csv
  provoke: {run: {as_of: "2999-01-01"}}
  says: is in the future
  remedies:
    Give a time that has passed: {}
    omit it to use the current time: {run: {as_of: now}}

bad_extract/earlier_time:
  files: *csv
  loads: [{}]
  provoke: {run: {as_of: 1}}
  says: and the table is already loaded as of
  remedies:
    Run again with a later time: {}
    omit it to use the current time: {run: {as_of: now}}

bad_extract/forbidden_column:
  says: and this table's stub would store it
  followed_in: test_a_stub_that_would_store_what_is_forbidden_is_refused

bad_extract/archive_ahead:
  says: To load them first, run elt-dbt backfill
  followed_in:
    - test_a_dropped_incremental_history_needs_a_backfill_or_allow_gaps
    - test_a_restore_under_another_targets_name_is_refused

bad_extract/gap:
  says: which the lake lacks
  followed_in:
    - test_a_restore_with_a_gap_in_the_lake_is_refused
    - &others test_the_alternative_remedies_for_a_gap_an_undo_a_rename_and_a_late_file

bad_extract/undone_in_the_lake:
  says: which the lake says was undone
  followed_in: [test_a_restore_to_before_an_undo_asks_for_that_undo, *others]

bad_extract/former_folder:
  says: under this table's former name
  followed_in: [test_a_renamed_table_is_refused_while_landings_wait_under_its_old_name, *others]

bad_extract/late_file:
  says: was never loaded
  followed_in: [test_a_late_file_that_has_landed_is_cleared_by_moving_it_away, *others]

bad_extract/file_without_columns:
  files: {"{name}/t/2024-01-01.jsonl": "", "{name}/t/2024-01-02.csv": "id,v\n1,a\n"}
  says: has no row and no column
  remedies:
    Move it away: {files: {"{name}/t/2024-01-01.jsonl": null}}

# Appending

bad_extract/append_without_dates:
  files: {"{name}/t.csv": "id,v\n1,a\n"}
  table: {load: append}
  says: takes only dated files
  remedies:
    Put the date in each file's name:
      files: {"{name}/t.csv": null, "{name}/t_2024-01-01.csv": "id,v\n1,a\n"}
    "use load: full": {table: {load: full}}

bad_extract/append_of_a_landing:
  says: is not of a dated file
  followed_in: test_append_refuses_a_landing_that_is_not_from_a_dated_file

not_for_append:
  files: {"{name}/t/2024-01-01.csv": "id,v\n1,a\n"}
  table: {load: append, deleted_when: "v = 'gone'"}
  remedies:
    Remove deleted_when: {table: {deleted_when: null}}
    choose another load: {table: {load: incremental}}

appended_key:
  files: {"{name}/t/2024-01-01.csv": "id,v\n1,a\n"}
  table: {load: append}
  loads: [{}]
  provoke: {files: {"{name}/t/2024-01-02.csv": "id,v\n1,b\n"}}
  reads: select id, v from {table} where valid_to = '2999-12-31'
  remedies:
    Correct the file:
      {files: {"{name}/t/2024-01-02.csv": "id,v\n2,b\n"}, holds: [[1, a], [2, b]]}
    "set key: [] to add every row": {table: {key: []}, holds: [[1, a], [1, b]]}
    "set load: incremental": {table: {load: incremental}, holds: [[1, b]]}
