# show, undo and adopt. The format is described in ../trials.py.
defaults:
  columns: id int, v text
  rows: [[1, b]]
  model: "{name}_hist"
  select: select * from {source}
  config: {materialized: ods_history, unique_key: id}
  reads: select v, valid_from::date from {table}
  holds: [[a, 2023-01-01], [b, 2023-02-01]]

not_loaded:
  provoke: {command: "show {model}"}
  remedies:
    Load it with elt-dbt run: {holds: [[b, 2024-01-11]]}

load_on_top:
  followed_in: test_an_undo_that_was_overtaken_is_run_again

not_as_loaded:
  loads: [{}]
  provoke:
    sql: insert into {table} select 2, 'edited', valid_from, valid_to from {table}
    command: &undo undo --select {model} --yes
  remedies:
    elt-dbt verify says what differs:
      - {command: "verify --select {model}", status: damaged, says: "2, where the audit has 1"}
      - {sql: "delete from {table} where id = 2", command: *undo, holds: [[b, 2024-01-13]]}

rewritten:
  followed_in: test_a_load_that_an_erasure_has_altered_is_corrected

has_history:
  old: &past [[1, a, 2023-01-01, 2023-02-01], [1, b, 2023-02-01, null]]
  loads: [{}]
  provoke: &adopt {command: "adopt {model} --from {source}_old"}
  remedies:
    Undo its loads with elt-dbt undo: [{command: *undo}, *adopt]
    rename the table: {<<: *adopt, sql: "alter table {table} rename to {name}_aside"}

nothing_to_adopt:
  old: *past
  provoke: {command: "adopt {model} --from {name}_old"}
  remedies:
    schema.table: *adopt
    Give a snapshot's name:
      sql: create table ods.{name}_snap as from {source}_old
      files:
        snapshots/{name}.sql: >
          {% snapshot {name}_snap %}
          {{ config(strategy='check', unique_key='id', check_cols='all') }} from {source}
          {% endsnapshot %}
      command: adopt {model} --from {name}_snap

adopts_itself:
  old: *past
  provoke:
    sql: create table {table} as from {source}_old
    command: adopt {model} --from {table}
  remedies:
    Rename that table:
      sql: alter table {table} rename to {name}_aside
      command: adopt {model} --from ods.{name}_aside
    give the history another name:
      model: "{name}_second_hist"
      command: adopt {model} --from ods.{name}_hist

adopted_nothing:
  old: [[1, b, 2023-01-01, 2023-01-01]]
  provoke: *adopt
  remedies:
    --inclusive-end:
      command: &inclusive adopt {model} --from {source}_old --inclusive-end day
      holds: [[b, 2023-01-01], [b, 2024-01-12]]
    start a new history with elt-dbt run: {holds: [[b, 2024-01-11]]}

adopted_key_missing:
  old: *past
  provoke: {<<: *adopt, sql: "alter table {source}_old rename id to nr"}
  remedies:
    --rename OLD=id: {command: "adopt {model} --from {source}_old --rename nr=id"}

leftover_columns:
  old: *past
  provoke: {<<: *adopt, sql: "alter table {source}_old add gone text default 'no'"}
  remedies:
    Pair a column with --rename OLD=NEW:
      select: select *, 'no' as flag from {source}
      command: adopt {model} --from {source}_old --rename gone=flag
    name a delete flag with --deleted:
      command: adopt {model} --from {source}_old --deleted gone
    leave it out with --drop: {command: "adopt {model} --from {source}_old --drop gone"}
    keep it by listing it under ignore: {<<: *adopt, meta: {ignore: gone}}

adopted_respelled:
  old: *past
  select: select *, '1.50' as price from {source}
  provoke: {<<: *adopt, sql: "alter table {source}_old add price double default 1.5"}
  remedies:
    Give both one type, in the source: {<<: *adopt, select: "select *, 1.5::double as price from {source}"}
    in a view that you adopt:
      sql: >
        create view {source}_view as
        select * replace (price::decimal(9, 2)::text as price) from {source}_old
      command: &adopt_view adopt {model} --from {source}_view

adopted_respelled/changed:
  old: *past
  select: select *, '2.5' as price from {source}
  provoke: {<<: *adopt, sql: "alter table {source}_old add price double default 1.5"}
  remedies:
    let the old tool load them first:
      <<: *adopt
      sql: >
        update {source}_old set valid_to = '2023-03-01' where valid_to is null;
        insert into {source}_old values (1, 'b', '2023-03-01', null, 2.5)
      holds: [[a, 2023-01-01], [b, 2023-02-01], [b, 2023-03-01]]

adopted_flag:
  old: *past
  provoke:
    sql: alter table {source}_old add gone text default 'alive'
    command: adopt {model} --from {source}_old --deleted gone
  remedies:
    Create a view that converts the flag to true or false, and adopt the view:
      sql: create view {source}_view as select * replace (gone <> 'alive' as gone) from {source}_old
      command: adopt {model} --from {source}_view --deleted gone

adopted_clock:
  followed_in: test_a_snapshot_is_adopted_in_its_zone

adopted_backwards:
  old: [[1, a, 2023-01-01, 2023-02-01], [1, b, 2023-02-01, 1900-01-01]]
  provoke: *adopt
  remedies:
    give it as --open-end: {command: "adopt {model} --from {source}_old --open-end 1900-01-01"}
    correct them in a view, and adopt that: &in_a_view
      sql: >
        create view {source}_view as select id, v, valid_from,
        lead(valid_from) over (order by valid_from) as valid_to from {source}_old
      command: *adopt_view

adopted_future/open_end:
  old: [[1, a, 2023-01-01, 2023-02-01], [1, b, 2023-02-01, 2500-01-01]]
  provoke: *adopt
  remedies:
    give it as --open-end: {command: "adopt {model} --from {source}_old --open-end 2500-01-01"}

adopted_future/zone:
  old: [[1, b, 2023-01-01, null]]
  provoke: {<<: *adopt, sql: "update {source}_old set valid_from = now() + interval 8 hour"}
  remedies:
    give --timezone:
      - {command: "adopt {model} --from {source}_old --timezone Asia/Tokyo"}
      - {run: {as_of: now}, reads: "select v, valid_from < now() from {table}", holds: [[b, true]]}

adopted_overlaps/key:
  old: [[1, b, 2023-01-01, null], [2, b, 2023-02-01, null]]
  rows: [[1, b], [2, b]]
  config: {unique_key: v}
  provoke: *adopt
  remedies:
    Check the key: {<<: *adopt, config: {unique_key: id}, holds: [[b, 2023-01-01], [b, 2023-02-01]]}

adopted_overlaps/ends:
  old: *past
  provoke: {command: *inclusive}
  remedies:
    --inclusive-end: *adopt

adopted_overlaps/rows:
  old: [[1, a, 2023-01-01, null], [1, b, 2023-02-01, null]]
  provoke: *adopt
  remedies:
    correct them in a view and adopt that: *in_a_view

adopted_gaps:
  old: [[1, a, 2023-01-01, 2023-01-31], [1, b, 2023-02-01, null]]
  provoke: *adopt
  remedies:
    give that step as --inclusive-end, such as day: {command: *inclusive}
    give --allow-gaps: {command: "adopt {model} --from {source}_old --allow-gaps"}

awaits_adoption:
  followed_in: test_the_first_load_adopts_the_snapshot_or_is_refused_until_it_is_adopted

replaces_unknown:
  followed_in: test_the_first_load_adopts_the_snapshot_or_is_refused_until_it_is_adopted

cloned_view:
  followed_in: test_a_clone_is_read_and_never_written_to

cloned_target:
  followed_in: test_a_clone_is_read_and_never_written_to

copies_itself:
  followed_in: test_what_copy_cannot_do_is_named

has_own_loads:
  followed_in: test_a_copy_in_the_wrong_direction_loses_nothing

copy_while_erasing:
  followed_in: test_a_copy_is_refused_while_the_original_changes

copy_overtaken:
  followed_in: test_a_copy_is_refused_while_the_original_changes
