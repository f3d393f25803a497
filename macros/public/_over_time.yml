macros:
  - name: as_snapshot
    description: |
      A subquery with a history's versions under the columns of a dbt snapshot: the source's, then
      `dbt_scd_id`, `dbt_updated_at`, `dbt_valid_from` and `dbt_valid_to`, which is NULL in open
      versions. Adopted versions keep dbt's ids. Put it in an ephemeral model with the snapshot's name:

      ```sql
      {% raw %}select * from {{ elt_dbt.as_snapshot(ref("shop_orders_hist")) }} as versions{% endraw %}
      ```
    arguments:
      - {name: history, type: relation, description: A history model's `ref()`.}
      - name: unique_key
        type: any
        description: "The snapshot's: a column, an expression or a list. Default: the history's key."
      - name: updated_at
        type: string
        description: The snapshot's, if that column has another type than `valid_from`.
      - {name: dbt_valid_to_current, type: string, description: SQL for the end of open versions.}
      - {name: snapshot_meta_column_names, type: any, description: Other names for the four columns.}
      - name: protect_snapshot
        type: bool
        description: |
          By default, a view or table model stops if it would replace a snapshot's table whose
          versions the history lacks. `false` lets it.

  - name: join_over_time
    description: |
      A subquery that joins two histories into one timeline, with `valid_from` and `valid_to`. As of
      any time, it equals the join of the two as of that time. Equal neighbours are merged.

      ```sql
      {% raw %}select *
      from {{ elt_dbt.join_over_time(
          ref("shop_orders_hist"),
          ref("shop_customers_hist"),
          on={"customer_id": "id"},
          how="left",
          right_columns={"city": "customer_city"},
      ) }} as timeline{% endraw %}
      ```
    arguments:
      - name: left
        type: any
        description: |
          A `ref()` or `source()` with `valid_from` and `valid_to`, or a subquery in brackets, such as
          another `join_over_time`.
      - {name: right, type: any, description: The same.}
      - name: "on"
        type: any
        description: |
          A column of both sides, a mapping from the left's column to the right's, or a list of these.
          Values match exactly, and NULL matches nothing.
      - {name: how, type: string, description: "`inner`, which is the default, or `left`."}
      - name: left_columns
        type: any
        description: "A name, a mapping from names to new names, or a list of these. Default: all."
      - {name: right_columns, type: any, description: "The same. Default: all but the join columns."}
