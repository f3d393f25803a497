macros:
  - name: current
    description: |
      Returns a subquery with the open versions of a history, which are the source's rows as of the
      latest load. Give the subquery an alias.

      ```sql
      {% raw %}select * from {{ elt_dbt.current(ref("orders_hist")) }} as orders{% endraw %}
      ```
    arguments:
      - &history {name: history, type: relation, description: The `ref()` of a history model.}

  - name: as_of
    description: |
      Returns a subquery with the versions that were valid at a given time, which shows the source
      table as it was then. Give the subquery an alias.

      ```sql
      {% raw %}select * from {{ elt_dbt.as_of(ref("orders_hist"), "2024-01-31T18:00:00Z") }} as orders{% endraw %}
      ```
    arguments:
      - *history
      - name: time
        type: any
        description: |
          An ISO date or time as a string, or a date or datetime object such as `run_started_at`. Any
          other string is used as a SQL expression, which must return a date or a timestamp. A time
          without a time zone is taken as UTC, whatever the connection's time zone.

  - name: changes
    description: |
      Returns the diff table of a history, which holds the rows that the latest accepted load found
      to be different. Its column `indicator` is `N` for a new row, `C` for a changed row and `D` for
      a deleted row, or `I` for an identical row under `keep_identical`. Its column `valid_from` is
      the start of the row's previous version.

      ```sql
      {% raw %}select * from {{ elt_dbt.changes(ref("orders_hist")) }} where indicator = 'D'{% endraw %}
      ```
    arguments:
      - *history

  - name: lookup
    description: |
      Adds a dimension's surrogate key to fact rows. It returns a subquery that has each fact row
      exactly once, with the surrogate key in an extra column. The key is -1 if the dimension has no
      matching row. Give the subquery an alias.

      ```sql
      {% raw %}select order_id, customer_id, customer_dim_sk
      from {{ elt_dbt.lookup(ref("orders"), ref("customer_dim"), time="ordered_at") }} as orders{% endraw %}
      ```
    arguments:
      - {name: facts, type: any, description: "A `ref()`, or a string with the name of a CTE or a subquery."}
      - {name: dimension, type: relation, description: The `ref()` of a dimension model.}
      - name: key
        type: any
        description: |
          The column or expression in the facts that holds the natural key. For a composite key, give
          a list in the order of the dimension's `unique_key`. Default: the columns that have the
          same names as in the dimension.
      - name: time
        type: any
        description: |
          The time at which to look the key up: a column of the facts, or any time that `as_of`
          accepts. Default: the latest version is used.
      - {name: name, type: string, description: "The name of the extra column. Default: the surrogate key's name."}

  - name: map_columns
    description: |
      Writes the select list of an `elt_map` model by matching column names. It selects each column
      of the target table that exactly one of the inputs has. It prints the target's columns that no
      input has, and fails if several inputs have the same one.

      ```sql
      {% raw %}select {{ elt_dbt.map_columns({"contact": ref("contacts")}, {"email": "lower(contact.email)"}) }}
      from {{ ref("contacts") }} as contact{% endraw %}
      ```
    arguments:
      - {name: inputs, type: any, description: "A mapping from each alias in the FROM clause to its `ref()` or `source()`."}
      - {name: expressions, type: any, description: "A mapping from target columns to SQL expressions. `none` leaves a column out."}

  - name: snapshot_columns
    description: |
      Returns the `snapshot_meta_column_names` that rename a dbt snapshot's date columns to
      `valid_from` and `valid_to`, or an empty mapping if the adapter does not support renaming them.
      The snapshots that `method: snapshot` generates call it.

      ```sql
      {% raw %}{{ config(snapshot_meta_column_names=elt_dbt.snapshot_columns()) }}{% endraw %}
      ```
