macros:
  - name: test_one_open_row_per_key
    description: Fails on the open rows that share a key. NULL is a key value like any other.
    arguments: &arguments
      - {name: model, type: relation, description: The history table under test.}
      - {name: key, type: any, description: "A column or a list. Default: the model's `unique_key`."}

  - name: test_no_overlapping_versions
    description: Fails on a version that overlaps its key's next one, or does not end after it begins.
    arguments: *arguments

  - name: test_unique_surrogate_key
    description: Fails on a surrogate key that repeats or is NULL.
    arguments:
      - &dimension {name: model, type: relation, description: The dimension under test.}

  - name: test_unique_natural_key
    description: Fails on the rows that share a natural key and, in Type 2, a version.
    arguments: [*dimension]

  - name: test_continuous_versions
    description: Fails unless a key's versions count from 1, each ends as the next begins, and the last is open.
    arguments: [*dimension]

  - name: test_only_highest_version_is_latest
    description: Fails on a row whose `is_latest` does not say whether it is its key's highest version.
    arguments: [*dimension]

  - name: test_type1_columns_agree
    description: Fails on a version whose Type 1 columns differ from the latest version's.
    arguments: [*dimension]

  - name: test_has_unknown_member
    description: Fails unless exactly one row has the surrogate key -1.
    arguments: [*dimension]

  - name: test_first_version_is_backdated
    description: Fails on a first version that begins after 1900-01-01.
    arguments: [*dimension]

  - name: test_latest_rows_equal
    description: Fails where the latest rows that are not deleted differ from another table's, in shared columns.
    arguments:
      - *dimension
      - {name: other, type: relation, description: "Another dimension, or the input of a full load."}

  - name: test_covers_history
    description: Fails on a version of the history that the dimension does not span with its values.
    arguments:
      - *dimension
      - {name: history, type: relation, description: The history that feeds the dimension.}

  - name: test_keeps_surrogate_keys
    description: Fails on a pair of surrogate and natural key that the dimension no longer has.
    arguments:
      - *dimension
      - {name: of, type: relation, description: "A table with both keys, such as facts or a saved copy."}
