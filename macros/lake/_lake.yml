macros:
  - name: publish_stage
    config: {docs: {show: false}}
    description: Internal. Replaces a stage with a landing's rows. Returns why it cannot, or none.
    arguments:
      - {name: stage, type: relation}
      - name: landing
        type: any
        description: |
          - `id`, the landing that it `follows` if it is an incremental extract, what it `holds` if that
            decides how it is loaded, and an `attempt` that no other run has.
          - `renames`, for columns that landed under an earlier name.
          - `rows`, and `columns` in the files' order. Each has its `name`, `type` (such as `bigint`
            or `decimal`), `precision` and `scale`, and what its values came to: `nulls`, `empties`
            and the `longest` in bytes.
          - `files`, each with its `url` and `bytes`. The url is a checked local copy, unless the
            warehouse `fetches_files`. `send` takes a COPY statement, and streams the rows to it as CSV.
          - `load_files` writes to the lake for the time of this call. `put(text)` gives a file's url, or
            none if it may not write. `with_null_as(text)` gives the `files` and `layout` of a copy of
            the CSV in which that text is NULL.
          - `lake`: its `url`, `scheme` (`file`, `s3` or `az`) and Azure `account`, the files'
            `format` with the settings of CSV, and the warehouse's `access` to it.
