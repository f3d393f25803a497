macros:
  - name: adopt_history
    config: {docs: {show: false}}
    description: |
      Internal. `elt-dbt adopt`: copies another tool's history into the model's history table, which
      must have no rows. It reads the old table once into a work table, checks the rows there, and
      writes them in one transaction with a row of `elt_loads`. That row's as-of time is the time of
      the old table's last change.
    arguments:
      - {name: report, type: any, description: The dict that receives the outcome or the refusal.}
      - name: old
        type: any
        description: |
          The old table and how to read it.

          - `name` as the user gave it and, for a snapshot of the project, its `path`: database,
            schema and table.
          - `open_end`, a time, or `open_end_sql`, a snapshot's `dbt_valid_to_current`.
          - `inclusive_end`, the unit to add to each end, and `timezone`, the zone of times that
            have none. `checks_gaps` is false under `--allow-gaps`.
          - `lay_out`, a function of the old columns, the source's names and the excluded ones. It
            returns the `columns` to copy by their new names, the columns `valid_from`, `valid_to`
            and `deleted`, and the `tool` that wrote the table, if that is known.
      - {name: scratch, type: any, description: May name a `stage` to read in place of the real one.}
