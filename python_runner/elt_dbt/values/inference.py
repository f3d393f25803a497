"""Builds an Arrow column from Python values, and infers the type that holds them all."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import reduce
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.conversion import MIXED, MisfitError, as_json, as_text, own_text
from elt_dbt.values.type_names import MAX_DIGITS
from elt_dbt.values.types import UNKNOWN, arrow_type, common_type, decimal_type

_NATIVE = {
    str: "text",
    bool: "boolean",
    int: "bigint",
    float: "double",
    bytes: "binary",
    date: "date",
    datetime: "timestamp",
    time: "time",
}


def column_of(values: Sequence[Any]) -> tuple[str, Any]:
    """Return the type and the values.

    Values that Arrow cannot hold exactly are returned as text.
    """
    classes = set(map(type, values)) - {type(None)}
    if not classes:
        return UNKNOWN, pa.nulls(len(values))
    if len(classes) == 1 and not (classes <= {datetime, time} and _has_zone(values)):
        return _column_of_one_kind(values, classes.pop())
    kinds = list(map(_kind, values))
    parts = {}
    for kind in set(kinds) - {_kind(None)}:
        alike = [value if own == kind else None for value, own in zip(values, kinds, strict=True)]
        parts[kind] = _column_of_one_kind(alike, kind[0])
    if len(parts) == 1:
        return parts.popitem()[1]
    types = sorted(name for name, _ in parts.values())
    if "binary" in types:
        raise MisfitError(-1, "both bytes and other values")
    strings = parts.pop(_kind(""))[1] if str in classes else pa.nulls(len(values), pa.string())
    others = pc.coalesce(*(as_text(part) for _, part in parts.values()))
    return reduce(common_type, types), _mixed(strings, others)


def _kind(value: Any) -> tuple[Any, bool]:
    return value.__class__, _has_zone([value])


def _mixed(strings: Any, others: Any) -> Any:
    return pa.StructArray.from_arrays([strings, others], fields=list(MIXED))


def _has_zone(values: Sequence[Any]) -> bool:
    return any(getattr(value, "tzinfo", None) for value in values)


def _column_of_one_kind(values: Sequence[Any], kind: type) -> tuple[str, Any]:
    present = [value for value in values if value is not None]
    if hasattr(kind, "dtype") and not hasattr(kind, "__len__"):  # one of NumPy's numbers
        return column_of([value if value is None else value.item() for value in values])
    if issubclass(kind, bytearray | memoryview):
        return column_of([value if value is None else bytes(value) for value in values])
    name = _NATIVE.get(kind)
    if issubclass(kind, datetime | time) and _has_zone(present):
        name = "timestamptz" if kind is datetime else None
    if name:
        with suppress(OverflowError):
            return name, _array(values, name)
    if kind in (int, Decimal):
        texts = [value if value is None else format(Decimal(value), "f") for value in values]
        spelled = _mixed(pa.nulls(len(values), pa.string()), _array(texts, "text"))
        return _decimal_holding(list(map(Decimal, present))), spelled
    is_nested = issubclass(kind, dict | list | tuple) or hasattr(kind, "tolist")
    spell = as_json if is_nested else own_text
    texts = [value if value is None else spell(value) for value in values]
    if issubclass(kind, datetime):  # such as pandas', which may have nanoseconds
        return "timestamptz" if _has_zone(present) else "timestamp", _array(texts, "text")
    return "uuid" if kind is UUID else "text", _array(texts, "text")


def _array(values: Sequence[Any], type: str) -> Any:
    try:
        return pa.array(values, arrow_type(type))
    except UnicodeError:
        raise MisfitError(-1, "text with half of a surrogate pair") from None


def _decimal_holding(numbers: list[Decimal]) -> str:
    """Choose a decimal of the maximum precision, so that the type rarely changes between loads."""
    if not all(number.is_finite() for number in numbers):
        return "numeric"
    scale = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
    whole = max(0, *(number.adjusted() + 1 for number in numbers))
    return decimal_type(max(whole + scale, MAX_DIGITS), scale)
