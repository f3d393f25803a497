macros:
  - name: test_one_open_row_per_key
    description: |
      Fails on the open rows that share a key. NULL is a key value like any other.

      ```yaml
      models:
        - name: orders_hist
          data_tests:
            - elt_dbt.one_open_row_per_key
      ```
    arguments: &arguments
      - {name: model, type: relation, description: The history table under test.}
      - {name: key, type: any, description: "A column or a list. Default: the model's `unique_key`."}

  - name: test_no_overlapping_versions
    description: |
      Fails on a version that overlaps its key's next one, or does not end after it begins.

      ```yaml
      models:
        - name: orders_hist
          data_tests:
            - elt_dbt.no_overlapping_versions
      ```
    arguments: *arguments

  - name: test_unique_surrogate_key
    description: |
      Fails on a surrogate key that repeats or is NULL.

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
      Fails on the rows that share a natural key and, in Type 2, a version.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.unique_natural_key
      ```
    arguments: [*dimension]

  - name: test_continuous_versions
    description: |
      Fails unless a key's versions count from 1, each ends as the next begins, and the last is
      open.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.continuous_versions
      ```
    arguments: [*dimension]

  - name: test_only_highest_version_is_latest
    description: |
      Fails on a row whose `is_latest` does not say whether it is its key's highest version.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.only_highest_version_is_latest
      ```
    arguments: [*dimension]

  - name: test_type1_columns_agree
    description: |
      Fails on a version whose Type 1 columns differ from the latest version's.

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
      Fails on a first version that begins after 1900-01-01.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.first_version_is_backdated
      ```
    arguments: [*dimension]

  - name: test_latest_rows_equal
    description: |
      Fails where the latest rows that are not deleted differ from another table's, in shared
      columns.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.latest_rows_equal:
                arguments: {other: "ref('customers')"}
      ```
    arguments:
      - *dimension
      - {name: other, type: relation, description: "Another dimension, or the input of a full load."}

  - name: test_covers_history
    description: |
      Fails on a version of the history that the dimension does not span with its values.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.covers_history:
                arguments: {history: "ref('customers_hist')"}
      ```
    arguments:
      - *dimension
      - {name: history, type: relation, description: The history that feeds the dimension.}

  - name: test_keeps_surrogate_keys
    description: |
      Fails on a pair of surrogate and natural key that the dimension no longer has.

      ```yaml
      models:
        - name: customer_dim
          data_tests:
            - elt_dbt.keeps_surrogate_keys:
                arguments: {of: "ref('sales')"}
      ```
    arguments:
      - *dimension
      - {name: of, type: relation, description: "A table with both keys, such as facts or a saved copy."}
