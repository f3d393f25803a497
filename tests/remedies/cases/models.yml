# Dimensions and mapped writes. The format is described in ../trials.py.
defaults:
  columns: id int, v text
  rows: [[1, a]]
  model: "{name}"
  select: select * from {source}
  config: {materialized: dimension_t2, unique_key: id}
  reads: select id, v from {table}
  holds: [[1, a]]

# Dimensions

needs_key/dimension:
  config: {unique_key: null}
  remedies:
    Set it to the columns that identify a row: {config: {unique_key: id}}

wrong_value/surrogate_key:
  meta: {surrogate_key: version}
  remedies:
    a name that the dimension does not use itself: {meta: {surrogate_key: sk}}

other_kind:
  loads: [{}]
  provoke: {rows: [[1, b]], config: {materialized: ods_history}}
  remedies:
    Put the materialization back: {config: {materialized: dimension_t2}, holds: [[1, a], [1, b]]}
    give the model another name: &second {model: "{name}_second", holds: [[1, b]]}

not_a_dimension/other_type:
  loads: [{}]
  provoke: {rows: [[1, b]], config: {materialized: dimension_t1}}
  remedies:
    Check the materialization: {config: {materialized: dimension_t2}, holds: [[1, a], [1, b]]}
    give the model another name: *second

not_a_dimension/other_surrogate_key:
  config: {materialized: dimension_t1}
  provoke: {sql: "create table {table} as select 7 as sk, 1 as id, 'old' as v"}
  remedies:
    elt_surrogate_key: {meta: {surrogate_key: sk}, reads: "select sk, v from {table}", holds: [[7, a]]}

key_redefined:
  loads: [{}]
  provoke: {rows: [[1, b]], config: {unique_key: v}}
  remedies:
    Put the previous key back: {config: {unique_key: id}, holds: [[1, a], [1, b]]}
    give the model another name: *second

clashing_rows/dimension:
  loads: [{}]
  provoke: {rows: [[1, a], [1, b]]}
  holds: [[1, a], [1, b]]
  remedies:
    another key needs another table name: {config: {unique_key: [id, v]}, model: "{name}_second"}
    set dedupe_by: {meta: {dedupe_by: v}}

no_sequences:
  engine: redshift
  columns: id int, v varchar(9)
  meta: {sequence: raw.keys}
  remedies:
    Remove the setting. New surrogate keys then count up:
      {meta: {sequence: null}, reads: "select {name}_sk, v from {table}"}

sequence_behind:
  engine: postgres  # DuckDB cannot restart one
  loads: [{}]
  provoke:
    sql: create sequence raw.{name}_keys
    rows: [[1, b]]
    meta: {sequence: "raw.{name}_keys"}
  remedies:
    Restart the sequence above 1:
      sql: alter sequence raw.{name}_keys restart with 2
      reads: select {name}_sk, v from {table}
      holds: [[1, a], [2, b]]

clashing_versions:
  files: &history
    models/{name}_hist.sql: >
      {{ config(materialized='ods_history', unique_key='id') }} select * from {source}
  select: &versions select * from {{ ref('{name}_hist') }}
  loads: [{}]
  provoke: {rows: [[1, b]]}
  holds: [[1, a], [1, b]]
  remedies:
    "set elt_from_history: true": {meta: {from_history: true}}
    correct the source: {select: "select * from {{ ref('{name}_hist') }} where valid_to > now()"}
    set elt_dedupe_by: {meta: {dedupe_by: valid_from}}

undated_input:
  files: *history
  select: select id, v, valid_from from {{ ref('{name}_hist') }}
  meta: {from_history: true}
  remedies:
    Add it to the SELECT: {select: *versions}

overlapping_input/other_key:
  files: *history
  select: *versions
  config: {unique_key: v}
  meta: {from_history: true}
  loads: [{}]
  provoke: {rows: [[1, a], [2, a]]}
  remedies:
    use the history's own key as unique_key. If that changes the key of a loaded dimension:
      {config: {unique_key: id}, model: "{name}_second", holds: [[1, a], [2, a]]}

overlapping_input/other_dates:
  files: *history
  select: select id, v, valid_to as valid_from, valid_from as valid_to from {{ ref('{name}_hist') }}
  meta: {from_history: true}
  remedies:
    Select the history's valid_from and valid_to unchanged: {select: *versions}

shortened_history:
  files: *history
  select: *versions
  meta: {from_history: true}
  loads: [{}, {rows: [[1, b]]}]
  provoke: {select: &open_versions "select * from {{ ref('{name}_hist') }} where valid_to > now()"}
  remedies: &whole_or_allowed
    Select every version of the history: {select: *versions, holds: [[1, a], [1, b]]}
    run with --allow-deletes: {run: {allow_deletes: true}, holds: [[1, b]]}

shortened_history/only_open_versions:
  files: *history
  select: *open_versions
  meta: {from_history: true}
  loads: [{}]
  provoke: {rows: [[1, b]]}
  remedies: *whole_or_allowed

# Mapped writes

needs_key/upsert:
  config: {materialized: elt_map, unique_key: null}
  meta: &upsert {action: upsert, target: "{table}"}
  provoke: &with_target {sql: "create table {table} (id int, v text)"}
  remedies:
    Set it to the columns that identify a row: {config: {unique_key: id}}

wrong_value/action:
  config: &map {materialized: elt_map}
  meta: {target: "{table}"}
  provoke: *with_target
  remedies:
    Make it insert, update or upsert: {meta: {action: insert}}

no_target:
  config: *map
  meta: *upsert
  provoke: {sql: "create table ods.{name}_real (id int, v text)"}
  remedies:
    Create the table: *with_target
    correct elt_target: {meta: {target: "ods.{name}_real"}, reads: "from ods.{name}_real"}

our_target:
  config: *map
  meta: {action: upsert, target: ods.elt_loads}
  provoke: *with_target
  remedies:
    Choose another table: {meta: *upsert}

unordered_target:
  config: *map
  meta: {action: upsert, target: "ref('{name}_built')"}
  files:
    models/{name}_built.sql: "{{ config(materialized='table') }} select 1 as id, 'old' as v"
  provoke: {sql: "create table ods.{name}_built (id int, v text)"}
  remedies:
    "Add this line to the model: -- depends_on: {{ ref('{name}_built') }}":
      select: |
        -- depends_on: {{ ref('{name}_built') }}
        select * from {source}
      reads: from ods.{name}_built

unknown_target_column:
  config: *map
  meta: *upsert
  select: select id, v as vv from {source}
  provoke: *with_target
  remedies:
    The nearest is v. Rename it in the SELECT: {select: "select id, v from {source}"}
    leave it out: {select: "select id from {source}", holds: [[1, null]]}

value_misfit:
  columns: id int, v decimal(9, 2)
  rows: [[1, 1.26]]
  config: *map
  meta: *upsert
  provoke: {sql: "create table {table} (id int, v decimal(9, 1))"}
  holds: [[1, 1.3]]
  remedies:
    Widen the column: {sql: "alter table {table} alter v type decimal(9, 2)", holds: [[1, 1.26]]}
    cast: {select: "select id, v::decimal(9, 1) as v from {source}"}
    round the value in the model: {select: "select id, round(v, 1) as v from {source}"}

unordered_maps:
  beside: ["{name}_other"]
  config: *map
  meta: *upsert
  files:
    models/{name}_other.sql: >
      {{ config(materialized='elt_map', unique_key='id',
      meta={'elt_action': 'insert', 'elt_target': '{table}'}) }}
      select 2 as id, 'b' as v
  provoke: *with_target
  holds: [[1, a], [2, b]]
  remedies:
    with a comment that holds its ref():
      select: |
        -- {{ ref('{name}_other') }}
        select * from {source}
    run with one thread: {run: {threads: 1}}
