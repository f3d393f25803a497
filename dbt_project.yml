name: elt_dbt
version: 0.2.0
require-dbt-version: [">=1.11.0", "<2.0.0"]
profile: elt_dbt_demo

macro-paths: [macros, demo/macros]
test-paths: [tests/dbt]

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ elt_dbt.warn_of_past_as_of() }}{{ elt_dbt.record_unchanged() }}{{ elt_dbt.create_audit_table() }}"
on-run-end:
  - "{{ elt_dbt.tell_of_unextracted(results) }}{{ elt_dbt.audit_failures(results) }}"

# Everything below is the demo, which is off in a project that installs this package.
seeds:
  elt_dbt:
    +enabled: &demo_only "{{ target.profile_name == 'elt_dbt_demo' }}"
    +schema: raw
    crm: {+schema: crm}
models:
  elt_dbt:  # by folder, since at this level it would turn off the hooks above too
    elt: {+enabled: *demo_only}
    marts: {+enabled: *demo_only}
    events:
      +enabled: *demo_only
      +materialized: table
      +meta: {elt_restart_when_empty: true}  # so that after a reset, every table starts at key 1
    crm: {+enabled: *demo_only}
snapshots:
  elt_dbt:
    +enabled: *demo_only
data_tests:
  elt_dbt:
    +enabled: *demo_only
