# The values that a setting takes: in elt.yml, and as elt_<setting> under a model's meta.

load: {valid: [full, incremental], invalid: [delta, append, 1]}  # append needs dated files
follow: {valid: [source, target], invalid: [both]}
max_deleted: {valid: [0, 0.8, 1], invalid: [-0.1, 80, most]}
keep_identical: {valid: [true, false], invalid: [sometimes]}
detect_deletes: {valid: [true, false], invalid: [sometimes]}
index_on: {valid: [key, [key, open_rows]], invalid: [[id], 5]}
ignore: {valid: [v, [v]], invalid: [[[v]]]}
exclude_columns: {valid: [v, [v]], invalid: [[{v: w}]]}
renamed: {valid: [{old: v}], invalid: [[old, v], old]}
dedupe_by: {valid: [v], invalid: [[v, w]]}
watermark: {valid: [w], invalid: [[v, w]]}
deleted_when: {valid: [w < 0], invalid: [[w < 0]]}
no_such_setting: {invalid: [1]}
