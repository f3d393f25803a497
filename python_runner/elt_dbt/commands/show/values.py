"""A history's values, which come from the warehouse as exact text."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pyarrow import compute

from elt_dbt.results import RowChange

_FRACTION = (r"(:\d\d)(?:\.0+|(\.\d*[1-9])0+)\b", r"\1\2")
# Where the warehouses spell one value differently: patterns, and what replaces them.
_SPELLINGS = {
    "boolean": [("^1$", "true"), ("^0$", "false")],
    "time": [_FRACTION],
    "timestamp": [_FRACTION],
    "instant": [_FRACTION, (r" ?([-+]\d\d)$", r"\1:00"), (r" ([-+]\d\d:\d\d)$", r"\1")],
    "decimal": [(r"^(-?)\.", r"\10.")],
    "float": [("(?i)^-?nan$", "NaN"), ("(?i)^(-?)inf(inity)?$", r"\1Infinity")],
    "binary": [(r"^(0x|\\x)", "")],
}


def family_of(type: Mapping[str, Any]) -> str:
    """Also recognises uuid and time, which a dialect may put in the family `other`."""
    name = type["name"].lower()
    return str(name if name in ("uuid", "time") else type["family"])


@dataclass(frozen=True)
class Column:
    name: str
    family: str
    digits: int = 0  # before the point
    scale: int = 0
    roles: Sequence[str] = ()

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> "Column":
        """Builds a Column from the macros' description of one."""
        type = described["type"]
        return cls(
            described["name"],
            family_of(type),
            type.get("digits") or 0,
            type.get("scale") or 0,
            described["roles"],
        )

    @property
    def is_number(self) -> bool:
        return self.family in ("integer", "decimal", "float")

    @property
    def is_whole(self) -> bool:
        return self.family == "integer" or (self.family == "decimal" and not self.scale)

    def respelled(self, texts: Iterable[str | None]) -> Any:
        """The texts as an Arrow array, spelled the same way for every warehouse."""
        array = pa.array(texts, pa.string())
        for pattern, replacement in _SPELLINGS.get(self.family, []):
            array = compute.replace_substring_regex(array, pattern, replacement)
        return compute.ascii_lower(array) if self.family in ("binary", "uuid") else array

    def plain(self, text: str | None) -> Any:
        """The value for JSON. A decimal stays text, since a JSON reader would round it."""
        if text is None:
            return None
        if self.family == "boolean":
            return text == "true"
        if self.family == "float" and math.isfinite(float(text)):
            return float(text)
        return int(text) if self.is_whole and text.lstrip("-").isdigit() else text

    def differs(self, one: Any, other: Any) -> bool:
        if self.family == "decimal" and None not in (one, other) and one != other:
            return Decimal(one) != Decimal(other)
        return repr(one) != repr(other)


def plain_rows(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    by_column = [
        map(column.plain, column.respelled(texts).to_pylist())
        for column, texts in zip(columns, zip(*rows, strict=True), strict=False)
    ]
    names = [column.name for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*by_column, strict=True)]


def key_of(columns: Sequence[Column], row: Mapping[str, Any]) -> dict[str, Any]:
    return {column.name: row[column.name] for column in columns if "key" in column.roles}


def changed_names(
    columns: Sequence[Column], before: Mapping[str, Any], after: Mapping[str, Any]
) -> list[str]:
    """The columns that differ, among those that a load compares."""
    compared = (c for c in columns if not {"key", "ignore", "changed_at"} & {*c.roles})
    return [c.name for c in compared if c.differs(before[c.name], after[c.name])]


def row_changes(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> Iterator[RowChange]:
    """Builds the changes from the rows that the macro changes_sql returns."""
    before: dict[str, Any] = {}
    for (change, *_), row in zip(rows, plain_rows(columns, [r[1:] for r in rows]), strict=True):
        key = key_of(columns, row)
        if change == "before":
            before = row
        elif change == "after":
            yield RowChange("changed", key, before, row, changed_names(columns, before, row))
        elif change == "new":
            yield RowChange("new", key, None, row, [])
        else:
            yield RowChange("deleted", key, row, None, [])
