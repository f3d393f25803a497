"""The names of the lake's types, in a module that the settings can use without importing Arrow."""

TYPES = (
    "text", "boolean", "smallint", "integer", "bigint", "numeric", "real", "double", "date", "time",
    "timestamp", "timestamptz", "uuid", "binary",
)  # fmt: skip
MAX_DIGITS = 38  # of decimal(p,s)
