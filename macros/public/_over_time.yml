macros:
  - name: as_snapshot
    description: |
      Returns a subquery that makes a history look like a dbt snapshot. It has the source's columns,
      followed by `dbt_scd_id`, `dbt_updated_at`, `dbt_valid_from` and `dbt_valid_to`, which is NULL
      in open versions. Versions that were adopted from a snapshot keep their `dbt_scd_id`.

      Put it in an ephemeral model with the name of your old snapshot, and the models that read the
      snapshot go on working:

      ```sql
      {% raw %}select * from {{ elt_dbt.as_snapshot(ref("shop_orders_hist")) }} as versions{% endraw %}
      ```
    arguments:
      - {name: history, type: relation, description: The `ref()` of a history model.}
      - name: unique_key
        type: any
        description: "The snapshot's `unique_key`: a column, an expression or a list. Default: the history's key."
      - name: updated_at
        type: string
        description: The snapshot's `updated_at` column. It is needed only if its type differs from that of `valid_from`.
      - {name: dbt_valid_to_current, type: string, description: A SQL expression to use as `dbt_valid_to` in open versions instead of NULL.}
      - {name: snapshot_meta_column_names, type: any, description: "Other names for the four `dbt_` columns, as in a snapshot's config."}
      - name: protect_snapshot
        type: bool
        description: |
          By default, a view or table model fails if it would replace a snapshot's table that has
          versions which the history lacks. Set this to `false` to replace the table anyway.

  - name: join_over_time
    description: |
      Returns a subquery that joins two histories into one timeline, with its own `valid_from` and
      `valid_to`. Read as of any time, the result equals the join of the two histories as of that
      time. Consecutive versions with equal values are merged into one.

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
          A `ref()` or `source()` that has `valid_from` and `valid_to`, or a subquery in parentheses,
          such as another `join_over_time`.
      - {name: right, type: any, description: "The other side of the join, in the same forms as `left`."}
      - name: "on"
        type: any
        description: |
          The join columns: a name that both sides have, a mapping from a left column to a right
          column, or a list of these. Values must match exactly, and NULL matches nothing.
      - {name: how, type: string, description: "The join type, `inner` or `left`. Default: `inner`."}
      - name: left_columns
        type: any
        description: |
          The columns to take from the left side: a name, a mapping from names to new names, or a
          list of these. Default: all columns.
      - name: right_columns
        type: any
        description: "The columns to take from the right side. Default: all but the join columns."
