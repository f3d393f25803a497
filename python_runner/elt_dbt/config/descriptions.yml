# What each setting of elt.yml means. The JSON Schema and the tables in docs/reference/settings.md are
# both generated from this file, so run `make format` after you change it.
#
#   text:     one or two sentences. A link is relative to docs/reference, and the schema keeps its words.
#   default:  the default in words, only where the model has no value for it.

top level:
  sources:
    text: The [sources](#source-settings) whose tables get a history, by name.
  vars:
    text: "[Variables](variables.md) that every setting can read with `var()`."
  lake:
    text: Where and how extracts of external sources are [stored](#lake-settings).
  transfers:
    text: The [file copies](#transfer-settings) that `elt-dbt transfer` runs, by name.
  idle:
    text: The [signal](#idle-settings) that `elt-dbt idle` sends when nothing is running.
  after:
    text: SQL to run, or a webhook to call, [after a command](#after-settings).

source:
  schema:
    text: The warehouse schema that holds the tables. With `url`, the schema in that database.
  database:
    text: The database of `schema`, on Snowflake or Redshift, or an attached database on DuckDB.
    default: the target's
  url:
    text: The SQLAlchemy URL of an [external database](sources.md).
  path:
    text: A folder or bucket that holds the source's [files](files.md).
  storage_options:
    text: The [credentials](lake.md#stores) for a `path` in a bucket.
  consistent:
    text: Whether all tables of a `url` are read [at the same instant](sources.md#consistent-reads).
    default: "`true` for PostgreSQL"
  hash_secret:
    text: The [secret](../guides/hashing.md#the-secret) for `hash_columns`. Give it with `env_var()`.
  include:
    text: The tables to load, as names or as patterns with `*`, `?` and `[…]`.
  exclude:
    text: The tables to leave out, as names or patterns. It takes precedence over `include`.
  prefix:
    text: The text that starts the name of each history table.
    default: "`<source>_`"
  description:
    text: The source's description in the dbt docs site.
  tables:
    text: Settings for single tables, by name. List only the tables that need any.
  vars:
    text: "[Variables](variables.md#declaring-a-variable) for this source only."
  for_each:
    text: The name of a grid variable. The source is [repeated](variables.md#repeating-with-for_each) for each row.

table:
  key:
    text: The primary key columns. With `[]`, the whole row is the identity and identical rows are all kept.
    default: "[discovered](commands/discover.md#keys)"
  name:
    text: The `<name>` in `<name>_hist`, `<name>_diff` and the table's other relations.
    default: "[prefix and table](commands/discover.md#names)"
  description:
    text: The table's description in the dbt docs site.
    default: its comment in the source
  replaces:
    text: A dbt snapshot, or a `schema.table`, whose versions the first load [adopts](../guides/moving-from-snapshots.md#from-a-dbt-snapshot).
  ignore:
    text: Columns that are stored but not compared, so that a change in them alone opens no version.
  exclude_columns:
    text: Columns that are never stored.
  hash_columns:
    text: Columns of an external source that are stored only as [keyed hashes](../guides/hashing.md).
  clear_columns:
    text: Columns that you mean to store unhashed, where the [checks against leaks](../guides/hashing.md#checks-against-leaks) would refuse them.
  hash_secret_version:
    text: Raise this number when you [change the secret](../guides/hashing.md#the-secret) on purpose.
  renamed:
    text: "Columns that were [renamed in the source](schema-drift.md#renamed-columns), as `{old: new}`."
  dedupe_by:
    text: The column whose highest value wins when different rows share a key.
  load:
    text: "The [load mode](load-modes.md): `full` (a missing row is a delete), `incremental`, `events` or `append`."
  watermark:
    text: A column that rises with each change. Loads then [read only recent rows](load-modes.md#watermarks).
  lookback:
    text: How far before the last watermark a load starts to read, such as `2 hours`.
  changed_at:
    text: "Under `load: events`, the column that holds the time of each change."
  deleted_when:
    text: A SQL condition on the source's columns that marks a row as a delete.
  skip_when:
    text: A SQL condition for [rows that are not loaded](load-modes.md#bad-rows).
  detect_deletes:
    text: "Under `load: incremental`, `true` also reads all keys to [find deleted rows](load-modes.md#deletes). `false` tells `verify` to expect missed deletes."
  capture:
    text: "`log` turns on [change data capture](../guides/change-data-capture.md) (CDC) for a PostgreSQL table."
  max_deleted:
    text: The largest [share of the open rows](#the-limit-on-deletes) that one load may delete, from 0 to 1.
  keep_identical:
    text: Whether unchanged rows are written to the diff table too. They are counted either way.
  index_on:
    text: "[Indexes](#indexes) on the history, on PostgreSQL and Synapse: `key`, `open_rows` or both."
  follow:
    text: With `target`, the [existing history tables decide](#follow-target) which tables and columns are loaded.
  method:
    text: With `snapshot`, the table is loaded by [a dbt snapshot](#method-snapshot) instead.
  config:
    text: dbt config for the stub, such as `schema`, `tags`, `grants`, hooks and [physical design](../guides/warehouses/cloud-warehouses.md#physical-design).
  extracts:
    text: "[Several extracts](sources.md#several-extracts), by name, whose rows together make up the table."
  vars:
    text: "[Variables](variables.md#declaring-a-variable) for this table only."
  for_each:
    text: The name of a grid variable. The table is [repeated](variables.md#repeating-with-for_each) for each row.

extract:
  table:
    text: The table to read in the source.
    default: the entry's name
  query:
    text: A [SELECT](sources.md#queries-and-columns) in the source's own SQL, to read instead of a table.
  files:
    text: One or more patterns below `path` that [select the files](files.md#choosing-the-files) to read.
  python:
    text: The [Python function](python-sources.md) that yields the rows, as `module:function`.
  columns:
    text: "[Settings for single columns](#column-settings), by name. `opened: date` is short for `opened: {type: date}`."
  retention_days:
    text: How many days loaded extracts [stay in the archive](lake.md#retention). `0` keeps them forever.
    default: the lake's

file:
  file_format:
    text: "The [format](file-formats.md) of the files: `csv`, `json`, `parquet` or `excel`."
    default: by the extension
  date_pattern:
    text: How a file's time is [written in its path](files.md#choosing-the-files), as for `strptime`. `none` means that the files are undated.
    default: detected
  ready_file:
    text: The name of a marker file, such as `_SUCCESS`, that shows that a [delivery is complete](files.md#waiting-for-a-delivery).
  encoding:
    text: The text encoding, such as `windows-1252` or `utf-16`.
    default: "`utf-8`"
  delimiter:
    text: The character between CSV fields, or `tab`.
    default: detected
  quote:
    text: The character that quotes a CSV field, or `none`.
    default: '`"`'
  escape:
    text: The character that escapes a quote, a delimiter or a line end in CSV.
  header_row:
    text: The number of the header's line or row, counted from 1. `0` means that there is no header.
    default: detected
  footer_rows:
    text: How many rows at the end of each file or sheet are not data.
    default: "`0`"
  null_values:
    text: Texts that mean NULL in a CSV file or a sheet.
  decimal_mark:
    text: The decimal separator, `.` or `,`, in columns that are declared as numbers.
  sheet:
    text: The sheet to read from a workbook.
    default: the only one with cells

column:
  name:
    text: The column's name in the history.
    default: its name in the source
  type:
    text: The [type](source-types.md) to store the column as, such as `date`, `bigint` or `decimal(9,2)`.
    default: the source's
  format:
    text: How a declared date or time is written, as for `strptime`.
  expression:
    text: A [SQL expression](sources.md#queries-and-columns) that replaces the column of this name, or adds it.
  description:
    text: The column's description in the dbt docs site.

lake:
  url:
    text: A folder, `s3://bucket/prefix` or `az://container/prefix`.
  storage_options:
    text: The [credentials](lake.md#stores) and endpoint of the bucket or container.
  region:
    text: The region of a lake on S3, for the runner and for Redshift.
  storage_integration:
    text: The storage integration through which [Snowflake](../guides/warehouses/snowflake.md) reads the lake.
  iam_role:
    text: The IAM role with which [Redshift](../guides/warehouses/redshift.md) reads the lake.
  retention_days:
    text: How many days loaded extracts [stay in the archive](lake.md#retention). `0` keeps them forever.
  max_file_mb:
    text: The size in MB at which an extract is split into several files.
  format:
    text: The format of the lake's files, `parquet` or `csv`.
  delimiter:
    text: For `csv`, the character between fields.
  text_qualifier:
    text: For `csv`, the character that quotes text.
  row_terminator:
    text: For `csv`, the line end, `lf` or `crlf`.
  header:
    text: For `csv`, whether each file starts with the column names.
  encoding:
    text: For `csv`, the text encoding, `utf-8` or `utf-16`.
  gzip:
    text: For `csv`, whether the files are compressed.

variable:
  default:
    text: The value to use when neither `targets` nor `query` gives one.
  targets:
    text: "A value for each dbt target, as `{prod: value}`."
  query:
    text: A SELECT that finds the value in the warehouse.
  grid:
    text: Whether the value is all rows of `query`, for use with `for_each`.
  private:
    text: Whether `--vars` and inner `vars` are forbidden to override the variable.

after:
  sql:
    text: One or more SQL statements to run in the warehouse. They can select from `{{ steps }}`.
  webhook:
    text: A URL to which the command's result is posted as JSON.
  commands:
    text: "The commands after which this happens: any of `run`, `backfill` and `transfer`."

transfer:
  from:
    text: The folder, `s3://bucket/prefix` or `az://container/prefix` to copy from.
  to:
    text: The folder, bucket or container to copy to.
  from_options:
    text: The [credentials](lake.md#stores) and endpoint for `from`.
  to_options:
    text: The credentials and endpoint for `to`.
  match:
    text: A Python regular expression. Only files whose name contains a match are copied.
    default: every file
  max_files:
    text: The largest number of files that one command tries to copy.
    default: no limit
  gzip:
    text: Whether to compress each file and add `.gz` to its name.
  unzip:
    text: Whether to copy the members of each `.zip` file instead of the file itself.
  max_unzipped_mb:
    text: The largest size in MB to which one `.zip` file may expand.
  max_members:
    text: The largest number of files that one `.zip` file may hold.
  vars:
    text: "[Variables](variables.md#declaring-a-variable) for this transfer only."
  for_each:
    text: The name of a grid variable. The transfer is [repeated](variables.md#repeating-with-for_each) for each row.

idle:
  webhook:
    text: A URL to which `message` is posted.
  message:
    text: The text to post to the webhook.
  command:
    text: A program and its arguments, as a list, to run instead of posting. No shell is used.
  timeout_seconds:
    text: How long the post or the program may take.
