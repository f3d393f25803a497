"""The lake's types. A column carries its lake type as metadata, since Arrow may hold it as text."""

import re
from typing import Any

import pyarrow as pa

from elt_dbt.values.type_names import MAX_DIGITS

UNKNOWN = "unknown"  # of a column that has had only NULLs
INTEGERS = {"smallint": 5, "integer": 10, "bigint": 19}  # name: digits

_ARROW = {
    "text": pa.string(),
    "boolean": pa.bool_(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "binary": pa.binary(),
    "numeric": pa.string(),
    "uuid": pa.string(),
    UNKNOWN: pa.null(),
}


def family(type: str) -> str:
    return type.partition("(")[0]


def sizes(type: str) -> tuple[int, int]:
    """An exact number's precision and scale. Zeros for other types."""
    precision, scale = map(int, re.findall("[0-9]+", type) or [INTEGERS.get(type, 0), 0])
    return precision, scale


def arrow_type(type: str) -> Any:
    return pa.decimal128(*sizes(type)) if family(type) == "decimal" else _ARROW[type]


def decimal_type(precision: int | None, scale: int | None) -> str:
    """The type for a source's decimal, which may have no size, or one that no warehouse has."""
    if precision is None or scale is None:
        return "numeric"
    digits = max(precision - scale, 0) + max(scale, 0)
    return f"decimal({digits},{max(scale, 0)})" if 0 < digits <= MAX_DIGITS else "numeric"


def nearest_type(arrow: Any) -> str:
    """Return the lake type for an Arrow type, or text if there is no equivalent."""
    if pa.types.is_dictionary(arrow) or pa.types.is_run_end_encoded(arrow):
        return nearest_type(arrow.value_type)
    if isinstance(arrow, pa.BaseExtensionType):
        return "uuid" if arrow == pa.uuid() else nearest_type(arrow.storage_type)
    if pa.types.is_integer(arrow):
        bits = arrow.bit_width * (2 if pa.types.is_unsigned_integer(arrow) else 1)
        return {8: "smallint", 16: "smallint", 32: "integer", 64: "bigint"}.get(
            bits, "decimal(20,0)"
        )
    if pa.types.is_decimal(arrow):
        return decimal_type(arrow.precision, arrow.scale)
    if pa.types.is_timestamp(arrow):
        return "timestamptz" if arrow.tz else "timestamp"
    patterns = {
        "null": UNKNOWN,
        "bool": "boolean",
        "(half)?float": "real",
        "double": "double",
        "date": "date",
        "time": "time",
        "(large_|fixed_size_)?binary": "binary",
    }
    return next((name for start, name in patterns.items() if re.match(start, str(arrow))), "text")


def common_type(one: str, other: str) -> str:
    """Return a type for the values of both. Only converting them shows whether it is exact."""
    families = {family(one), family(other)}
    if one == other or UNKNOWN in families:
        return other if one == UNKNOWN else one
    if families <= set(INTEGERS):
        return max(one, other, key=sizes)
    if families <= {*INTEGERS, "decimal"}:
        scale = max(sizes(one)[1], sizes(other)[1])
        whole = max(precision - own for precision, own in (sizes(one), sizes(other)))
        return decimal_type(min(whole + scale, MAX_DIGITS), scale)
    if families <= {*INTEGERS, "real", "double"}:
        return "double"
    if families <= {*INTEGERS, "real", "double", "decimal", "numeric"}:
        return "numeric"
    if "binary" in families:
        return "binary"
    return "timestamp" if families == {"date", "timestamp"} else "text"


def typed_table(columns: list[tuple[str, str, Any]]) -> Any:
    """A batch from each column's name, type and values. The values may still be the type's text."""
    fields = [
        pa.field(name, values.type, metadata={"type": type}) for name, type, values in columns
    ]
    return pa.Table.from_arrays([values for _, _, values in columns], schema=pa.schema(fields))


def type_of(field: Any) -> str:
    name = (field.metadata or {}).get(b"type")
    return name.decode() if name else nearest_type(field.type)
