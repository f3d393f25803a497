"""Converts Arrow's nested values to Python, so that equal values match however they were stored."""

from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.temporal import is_moment, spell_each


def unpacked(values: Any) -> Any:
    """Return a plain array for a chunked, dictionary-encoded or run-end-encoded one."""
    if isinstance(values, pa.ChunkedArray):
        chunks = [unpacked(chunk) for chunk in values.chunks or [pa.nulls(0)]]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    if pa.types.is_dictionary(values.type):
        return _without_views(unpacked(values.dictionary)).take(values.indices)
    if pa.types.is_run_end_encoded(values.type):
        return unpacked(pc.run_end_decode(values))
    if isinstance(values.type, pa.BaseExtensionType) and values.type not in (pa.uuid(), pa.bool8()):
        return unpacked(values.storage)
    return values


def python_values(values: Any) -> list[Any]:
    """Return values for JSON. Histories store this form, so changing it would open new versions."""
    values = unpacked(values)
    arrow = values.type
    if is_moment(arrow) or pa.types.is_duration(arrow):
        return spell_each(values, utc="+00:00")
    if not pa.types.is_nested(arrow):
        return list(values.to_pylist())
    if pa.types.is_union(arrow):
        return _members(values)
    rows = _structs(values) if pa.types.is_struct(arrow) else _lists(values)
    present = values.is_valid().to_pylist()
    return [row if is_present else None for row, is_present in zip(rows, present, strict=True)]


def items_of(values: Any) -> tuple[Any, Any]:
    """Return the flattened items of a list or a map, and the offsets of each row."""
    if pa.types.is_map(values.type):
        values = values.cast(pa.list_(values.type.field(0)))
    lengths = pc.list_value_length(values).fill_null(0).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum(lengths)])
    return values.flatten(), offsets


def _without_views(values: Any) -> Any:
    """Cast view types, which Arrow's take() does not support."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return next((values.cast(to) for view, to in plain.items() if values.type == view), values)


def _structs(values: Any) -> list[dict[str, Any]]:
    names = [field.name for field in values.type]
    fields = dict(zip(names, map(python_values, values.flatten()), strict=True))
    if len(fields) < len(names):
        raise ValueError("two fields of one name")
    names.sort()
    return [{name: fields[name][row] for name in names} for row in range(len(values))]


def _lists(values: Any) -> list[list[Any]]:
    items, offsets = items_of(values)
    bounds = pairwise(offsets.to_pylist())
    if not pa.types.is_map(values.type):
        flat = python_values(items)
        return [flat[start:end] for start, end in bounds]
    entries = list(zip(*map(python_values, items.flatten()), strict=True))
    return [sorted(entries[start:end], key=_key_order) for start, end in bounds]


def _key_order(entry: tuple[Any, ...]) -> Any:
    """Sort by the key alone, because the order of duplicate keys decides which one wins."""
    key = entry[0]
    return repr(key) if isinstance(key, dict | list) else (key != key, key)  # NaN comes last


def _members(values: Any) -> list[Any]:
    """A union's values, each under its member's name, which is part of the value."""
    arrow = values.type
    values = pa.concat_arrays([values])  # a slice would report the type codes of the whole array
    members = {
        code: (arrow.field(place).name, python_values(values.field(place)))
        for place, code in enumerate(arrow.type_codes)
    }
    places = values.offsets.to_pylist() if arrow.mode == "dense" else range(len(values))
    chosen = (members[code] for code in values.type_codes.to_pylist())
    return [
        None if own[place] is None else {name: own[place]}
        for (name, own), place in zip(chosen, places, strict=True)
    ]
