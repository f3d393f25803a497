# correct. The format is described in ../trials.py.
defaults:
  columns: id int, v text, w text, ts timestamp
  rows: [[1, a, a, 2024-01-02]]
  model: "{name}_hist"
  select: select * from {source}
  config: {materialized: ods_history, unique_key: id}
  reads: select v from {table} where valid_from < '2024-01-10'
  holds: [[b]]

not_audited:
  long: true
  loads: [{}]
  provoke:
    sql: delete from ods.elt_loads where relation like '%{model}%'
    command: &correct correct {model} --yes --key 1 --from 2024-01-01 --set v=b
  remedies:
    Load it with elt-dbt run first: [{}, &mend {command: *correct}]

nothing_to_correct:
  loads: [{}]
  provoke: {command: "correct {model} --yes --key 1 --from 2024-01-01 --to 2024-01-09 --set v=b"}
  remedies:
    elt-dbt show --key says when: *mend

after_last_load:
  long: true
  loads: [{}]
  provoke: &late {command: "correct {model} --yes -k1 --from 2024-01-01 --to 2024-01-11 --set v=b"}
  remedies:
    leave --to out: *mend
    load first: [{}, *late]

splits_feed:
  long: true
  meta: &feed {load: events, changed_at: ts}
  loads: [{}]
  provoke: {command: "correct {model} --yes --key 1 --from 2024-01-03 --set v=b"}
  remedies:
    Give a time at which: {command: "correct {model} --yes --key 1 --from 2024-01-02 --set v=b"}

sets_key:
  long: true
  loads: [{}]
  provoke: {command: "correct {model} --yes --key 1 --from 2024-01-01 --set id=2"}
  remedies:
    Set only other columns: *mend

sets_ignored:
  long: true
  meta: {ignore: [v]}
  loads: [{}]
  provoke: *mend
  remedies:
    Take it out of ignore and load: [{meta: {ignore: null}}, *mend]

sets_order:
  long: true
  meta: *feed
  loads: [{}]
  provoke: {command: "correct {model} --yes --key 1 --from 2024-01-01 --set ts=2024-01-03"}
  remedies:
    Set only other columns: *mend

sets_textless:
  long: true
  columns: id int, v blob, w text, ts timestamp
  loads: [{}]
  provoke: {command: "correct {model} --yes --key 1 --from 2024-01-01 --set v=00"}
  remedies:
    Set it to NULL:
      {command: "correct {model} --yes --key 1 --from 2024-01-01 --set v=NULL", holds: [[null]]}

sets_misfit:
  long: true
  columns: id int, v int[], w text, ts timestamp
  rows: [[1, "[1]", a, 2024-01-02]]
  loads: [{}]
  provoke: {command: "correct {model} --yes --key 1 --from 2024-01-01 --set v=[1.5]"}
  remedies:
    Give a value that fits:
      {command: "correct {model} --yes --key 1 --from 2024-01-01 --set v=[2]", holds: [[[2]]]}
