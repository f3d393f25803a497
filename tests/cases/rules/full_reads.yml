# The changes after which a load reads all rows again, despite its watermark.
#
# A table with the key id and the watermark w is loaded once, with the `settings`. Then it gets the
# settings `later`, or its source gets other `columns`. `reads_all` says whether the next load reads all
# rows. `extract_reads_all` is given where the runner, for an external source, decides differently.

nothing changes: {reads_all: false}
a setting that decides nothing about rows: {later: {max_deleted: 0.9}, reads_all: false}
a column goes: {columns: "id, v, w", reads_all: false}
a full load: {settings: {load: full}, reads_all: true}
a new column: {columns: "*, 1 as added", reads_all: true}
a column that is no longer excluded:
  settings: {exclude_columns: [other]}
  later: {exclude_columns: []}
  reads_all: true
another watermark: {later: {watermark: other}, reads_all: true}
another type of watermark: {columns: "* replace (w::bigint as w)", reads_all: true}
another key: {later: {key: other}, reads_all: true}
a column that is no longer ignored: {settings: {ignore: [other]}, later: {ignore: []}, reads_all: true}
a new dedupe_by: {later: {dedupe_by: w}, reads_all: true}
a new deleted_when: {later: {deleted_when: other < 0}, reads_all: true}
# A manifest has one digest of the settings, which cannot show that a change is harmless.
another lookback: {later: {lookback: 0.5}, reads_all: false, extract_reads_all: true}
# A recent row must be compared with its key's older rows, which only the warehouse can select.
duplicates ranked by another column: {settings: {dedupe_by: other}, reads_all: false, extract_reads_all: true}
