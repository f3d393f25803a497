macros:
  - name: materialization_ods_history_default
    description: |
      `materialized='ods_history'` keeps every version of the rows of the model's SELECT. One
      transaction closes the changed and deleted versions, opens the new ones, replaces the rows
      of `<name>_diff` and adds a row to `elt_loads`. The [overview](#!/overview/elt_dbt) explains both.

      ```sql
      {% raw %}{{ config(materialized="ods_history", unique_key="order_id", meta={"elt_ignore": ["synced_at"]}) }}

      select * from {{ ref("orders") }}{% endraw %}
      ```

      `unique_key` is the key; without one, the whole row is the identity. The other settings stand
      under `meta`: `elt_ignore`, `elt_exclude_columns`, `elt_dedupe_by`, `elt_load`,
      `elt_deleted_when`, `elt_changed_at`, `elt_watermark`, `elt_lookback`, `elt_renamed`,
      `elt_detect_deletes`, `elt_max_deleted`, `elt_keep_identical`, `elt_follow`, `elt_index_on`
      and `elt_optional`.
      `elt_staged` says that the model's one source is a stage, whose landing dates the load.

      The vars `elt_as_of`, `elt_allow_deletes` and `elt_full` apply to a whole run.

  - name: materialization_dimension_t1_default
    description: |
      `materialized='dimension_t1'` keeps one row per `unique_key`, overwritten in place, under a
      surrogate key that never changes.

      ```sql
      {% raw %}{{ config(materialized="dimension_t1", unique_key="customer_id") }}

      select customer_id, city from {{ elt_dbt.current(ref("customers_hist")) }} as customers{% endraw %}
      ```

      Under `meta`: `elt_surrogate_key`, `elt_sequence`, `elt_restart_when_empty`,
      `elt_unknown_member`, `elt_load` (`incremental` or `full`), and a history's settings for
      columns, duplicates and deletes.

  - name: materialization_dimension_t2_default
    description: |
      `materialized='dimension_t2'` keeps one row per version, each with its own surrogate key,
      `valid_from`, `valid_to`, `is_latest` and `version`.

      ```sql
      {% raw %}{{ config(materialized="dimension_t2", unique_key="customer_id", meta={"elt_from_history": true}) }}

      select customer_id, city, valid_from, valid_to from {{ ref("customers_hist") }}{% endraw %}
      ```

      It takes the settings of `dimension_t1`, and `elt_type1_columns`,
      `elt_backdate_first_version` and `elt_from_history`.

  - name: materialization_elt_map_default
    description: |
      `materialized='elt_map'` writes the model's SELECT into a table that already exists, matching
      columns by name and rows by `unique_key`. The model has no table of its own.

      ```sql
      {% raw %}{{ config(
          materialized="elt_map",
          unique_key="contact_id",
          meta={"elt_action": "upsert", "elt_target": "crm.contact"},
      ) }}

      select contact_id, email from {{ ref("contacts") }}{% endraw %}
      ```

      Under `meta`: `elt_action` (`insert`, `update` or `upsert`), `elt_target` and `elt_dedupe_by`.
      The var `elt_preview_maps` prints the statements and writes nothing.
