macros:
  - name: test_one_open_row_per_key
    description: |
      Fails if a key has more than one open version. NULL counts as a key value like any other.

      ```yaml
      models:
        - name: orders_hist
          data_tests:
            - elt_dbt.one_open_row_per_key
      ```
    arguments: &arguments
      - {name: model, type: relation, description: The history table under test.}
      - {name: key, type: any, description: "The key column, or a list of columns. Default: the model's `unique_key`."}

  - name: test_no_overlapping_versions
    description: |
      Fails if a version overlaps the next version of the same key, or does not end after it starts.

      ```yaml
      models:
        - name: orders_hist
          data_tests:
            - elt_dbt.no_overlapping_versions
      ```
    arguments: *arguments

  - name: test_unique_surrogate_key
    description: |
      Fails if a surrogate key is NULL or occurs more than once.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.unique_surrogate_key
      ```
    arguments:
      - &dimension {name: model, type: relation, description: The dimension under test.}

  - name: test_unique_natural_key
    description: |
      Fails if two rows have the same natural key or, in a Type 2 dimension, the same natural key
      and version number.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.unique_natural_key
      ```
    arguments: [*dimension]

  - name: test_continuous_versions
    description: |
      Fails unless the versions of each key are numbered from 1, each version ends when the next
      one starts, and the last version is open.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.continuous_versions
      ```
    arguments: [*dimension]

  - name: test_only_highest_version_is_latest
    description: |
      Fails unless `is_latest` is true for the highest version of each key, and false for the others.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.only_highest_version_is_latest
      ```
    arguments: [*dimension]

  - name: test_type1_columns_agree
    description: |
      Fails if a version differs from its key's latest version in one of the `elt_type1_columns`.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.type1_columns_agree
      ```
    arguments: [*dimension]

  - name: test_has_unknown_member
    description: |
      Fails unless exactly one row has the surrogate key -1.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.has_unknown_member
      ```
    arguments: [*dimension]

  - name: test_first_version_is_backdated
    description: |
      Fails if the first version of a key starts after 1900-01-01.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.first_version_is_backdated
      ```
    arguments: [*dimension]

  - name: test_latest_rows_equal
    description: |
      Fails if the dimension's latest rows differ from the rows of another table. It compares the
      columns that both have, and leaves out rows that are marked as deleted.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.latest_rows_equal:
                arguments: {other: "ref('customers')"}
      ```
    arguments:
      - *dimension
      - {name: other, type: relation, description: "Another dimension, or the model from which this one is loaded in full."}

  - name: test_covers_history
    description: |
      Fails if a version of the history is not in the dimension with the same values for the whole
      of its period.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.covers_history:
                arguments: {history: "ref('customers_hist')"}
      ```
    arguments:
      - *dimension
      - {name: history, type: relation, description: The history from which the dimension is loaded.}

  - name: test_keeps_surrogate_keys
    description: |
      Fails if another table has a pair of surrogate key and natural key that the dimension no
      longer has. Use it to check that surrogate keys stay stable.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.keeps_surrogate_keys:
                arguments: {of: "ref('sales')"}
      ```
    arguments:
      - *dimension
      - {name: of, type: relation, description: "A table with both keys, such as a fact table or a saved copy of the dimension."}
