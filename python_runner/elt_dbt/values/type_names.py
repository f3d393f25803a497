"""The types that a column of the lake may have. Settings name them without importing Arrow."""

TYPES = (
    "text", "boolean", "smallint", "integer", "bigint", "numeric", "real", "double", "date", "time",
    "timestamp", "timestamptz", "uuid", "binary",
)  # fmt: skip
MAX_DIGITS = 38  # of decimal(p,s)
