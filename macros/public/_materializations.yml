macros:
  - name: materialization_ods_history_default
    description: |
      `materialized='ods_history'` keeps every version of the rows that the model selects, as an
      SCD Type 2 table. In one transaction, a load closes the versions of changed and deleted rows,
      opens new versions, refills `<name>_diff` and adds a row to `elt_loads`. See the
      [description of these tables](#!/overview/elt_dbt).

      ```sql
      {% raw %}{{ config(materialized="ods_history", unique_key="order_id", meta={"elt_ignore": ["synced_at"]}) }}

      select * from {{ ref("orders") }}{% endraw %}
      ```

      `unique_key` is the primary key. Without it, the whole row is the identity. The other settings
      go under `meta`, and mean the same as the table settings of `elt.yml` without the prefix:
      `elt_ignore`, `elt_exclude_columns`, `elt_renamed`, `elt_dedupe_by`, `elt_load`,
      `elt_watermark`, `elt_lookback`, `elt_changed_at`, `elt_deleted_when`, `elt_skip_when`,
      `elt_detect_deletes`, `elt_max_deleted`, `elt_keep_identical`, `elt_index_on`, `elt_follow`
      and `elt_replaces`.

      Three more settings appear mainly in generated models:

      - `elt_optional` lists the settings to skip if they do not suit this table, for example
        because they name a column that it lacks. Use it for defaults that you set on a folder.
      - `elt_staged` says that the model reads a stage, so the load is dated by the staged extract.
      - `elt_source_table` names the source table, so that no other table can take over its history.

      The vars `elt_as_of`, `elt_allow_deletes`, `elt_allow_gaps` and `elt_full` apply to a whole
      dbt invocation, like the flags of `elt-dbt run` with the same names.

  - name: materialization_dimension_t1_default
    description: |
      `materialized='dimension_t1'` builds an SCD Type 1 dimension. It has one row per `unique_key`,
      which is updated in place and has a surrogate key that never changes.

      ```sql
      {% raw %}{{ config(materialized="dimension_t1", unique_key="customer_id") }}

      select customer_id, city from {{ elt_dbt.current(ref("customers_hist")) }} as customers{% endraw %}
      ```

      Its own settings go under `meta`: `elt_surrogate_key`, `elt_sequence`,
      `elt_restart_when_empty`, `elt_unknown_member` and `elt_load` (`incremental` or `full`).
      It also accepts these settings of a history: `elt_ignore`, `elt_exclude_columns`,
      `elt_renamed`, `elt_dedupe_by`, `elt_watermark`, `elt_lookback`, `elt_deleted_when`,
      `elt_detect_deletes`, `elt_max_deleted`, `elt_index_on` and `elt_optional`.

  - name: materialization_dimension_t2_default
    description: |
      `materialized='dimension_t2'` builds an SCD Type 2 dimension. It has one row per version, each
      with its own surrogate key and the columns `valid_from`, `valid_to`, `is_latest` and `version`.

      ```sql
      {% raw %}{{ config(materialized="dimension_t2", unique_key="customer_id", meta={"elt_from_history": true}) }}

      select customer_id, city, valid_from, valid_to from {{ ref("customers_hist") }}{% endraw %}
      ```

      It accepts all settings of `dimension_t1`, and also `elt_type1_columns`,
      `elt_backdate_first_version` and `elt_from_history`.

  - name: materialization_elt_map_default
    description: |
      `materialized='elt_map'` writes the rows that the model selects into an existing table. It
      matches columns by name and rows by `unique_key`. The model has no table of its own.

      ```sql
      {% raw %}{{ config(
          materialized="elt_map",
          unique_key="contact_id",
          meta={"elt_action": "upsert", "elt_target": "crm.contact"},
      ) }}

      select contact_id, email from {{ ref("contacts") }}{% endraw %}
      ```

      Its settings go under `meta`: `elt_action` (`insert`, `update` or `upsert`), `elt_target` and
      `elt_dedupe_by`. For a dry run that only prints the statements, set the var `elt_preview_maps`.
