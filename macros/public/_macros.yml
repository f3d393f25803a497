macros:
  - name: current
    description: |
      A subquery with the open versions of a history table, which are the source's rows as of the
      last load. Give it an alias.

      ```sql
      {% raw %}select * from {{ elt_dbt.current(ref("orders_hist")) }} as orders{% endraw %}
      ```
    arguments:
      - &history {name: history, type: relation, description: A history model's `ref()`.}

  - name: as_of
    description: |
      A subquery with the versions that were valid at a time. Give it an alias.

      ```sql
      {% raw %}select * from {{ elt_dbt.as_of(ref("orders_hist"), "2024-01-31T18:00:00Z") }} as orders{% endraw %}
      ```
    arguments:
      - *history
      - name: time
        type: any
        description: |
          An ISO date or time, or one of Jinja's. Any other text is used as a SQL expression, which
          must give a date or a timestamp. Each is in UTC unless it has a zone.

  - name: changes
    description: |
      The diff table of a history table: the last accepted load's rows, with `indicator`
      (N, C, D or I) and the old version's `valid_from`.

      ```sql
      {% raw %}select * from {{ elt_dbt.changes(ref("orders_hist")) }} where indicator = 'D'{% endraw %}
      ```
    arguments:
      - *history

  - name: lookup
    description: |
      A subquery with each row of the facts once, and its surrogate key in a further column. That is
      -1 if the dimension has no such member. Give it an alias.

      ```sql
      {% raw %}select order_id, customer_id, customer_dim_sk
      from {{ elt_dbt.lookup(ref("orders"), ref("customer_dim"), time="ordered_at") }} as orders{% endraw %}
      ```
    arguments:
      - {name: facts, type: any, description: "A `ref()`, or as text a CTE's name or a subquery."}
      - {name: dimension, type: relation, description: A dimension model's `ref()`.}
      - name: key
        type: any
        description: |
          The facts' column or expression for the natural key, or a list in the order of
          `unique_key`. Default: the columns with the dimension's own names.
      - name: time
        type: any
        description: "The facts' column, or any time that `as_of` takes. Default: the latest version."
      - {name: name, type: string, description: "The new column. Default: the surrogate key's name."}

  - name: map_columns
    description: |
      The select list of an `elt_map` model, with each column of its target that exactly one input
      has. It prints the columns that none has, and fails on those that several have.

      ```sql
      {% raw %}select {{ elt_dbt.map_columns({"contact": ref("contacts")}, {"email": "lower(contact.email)"}) }}
      from {{ ref("contacts") }} as contact{% endraw %}
      ```
    arguments:
      - {name: inputs, type: any, description: "Each alias in the FROM clause, with its `ref()` or `source()`."}
      - {name: expressions, type: any, description: "SQL by target column. `none` leaves a column out."}

  - name: snapshot_columns
    description: |
      The `snapshot_meta_column_names` of a generated snapshot, where the adapter takes any.

      ```sql
      {% raw %}{{ config(snapshot_meta_column_names=elt_dbt.snapshot_columns()) }}{% endraw %}
      ```
