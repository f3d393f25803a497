"""Turns rows of Python values into batches."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from elt_dbt.errors import RefusedError
from elt_dbt.sources.reader import BATCH_BYTES, MAX_COLUMNS, too_wide
from elt_dbt.values.conversion import MisfitError
from elt_dbt.values.inference import column_of
from elt_dbt.values.types import typed_table

# A limit on rows times columns, because in Arrow a NULL takes as much room as a number. With
# smaller batches, the overhead per column would dominate.
BATCH_CELLS = 2**22

Record = tuple[int, int, Mapping[Any, Any]]  # its line, its size in bytes and its values
_Cells = dict[int, Any]  # the values of one name, by their rows in the batch


def batch_of_columns(columns: Iterable[tuple[str, Sequence[Any]]], origin: str) -> Any:
    return typed_table([_typed(name, values, origin) for name, values in columns])


def batches_of_records(records: Iterable[Record], origin: str) -> Iterator[tuple[list[int], Any]]:
    """Yield each batch with its rows' line numbers. A column that a record lacks is NULL."""
    known = list[Any]()
    for numbers, named in _chunks(records):
        known = known or list(named)[:1]  # without a column, a batch could not hold empty records
        yield numbers, _batch(named or {key: {} for key in known}, len(numbers), origin)


def _chunks(records: Iterable[Record]) -> Iterator[tuple[list[int], dict[Any, _Cells]]]:
    numbers, size, named = list[int](), 0, defaultdict[Any, _Cells](dict)
    for number, length, record in records:
        row = len(numbers)
        if size >= BATCH_BYTES or row * (len(named) + len(record)) > BATCH_CELLS:
            yield numbers, named
            numbers, row, size, named = [], 0, 0, defaultdict(dict)
        for key, value in record.items():
            named[key][row] = value
        numbers.append(number)
        size += length
    if numbers:
        yield numbers, named


def _batch(named: dict[Any, _Cells], rows: int, origin: str) -> Any:
    if len(named) > MAX_COLUMNS:
        raise too_wide(origin)
    if not named:
        raise RefusedError(f"{origin} has rows with no columns. Remove them, or give them values.")
    return typed_table([_filled(str(key), cells, rows, origin) for key, cells in _columns(named)])


def _filled(name: str, cells: _Cells, rows: int, origin: str) -> tuple[str, str, Any]:
    """Build a sparse column. Arrow fills in the NULLs, so Python only touches the values."""
    if len(cells) == rows:
        return _typed(name, list(cells.values()), origin)
    _, type, values = _typed(name, [None, *cells.values()], origin)
    places = array("i", [0]) * rows
    for place, row in enumerate(cells, 1):
        places[row] = place
    indices = pa.Array.from_buffers(pa.int32(), rows, [None, pa.py_buffer(places)])
    return name, type, values.take(indices)


def _columns(named: dict[Any, _Cells]) -> Iterator[tuple[Any, _Cells]]:
    """Names that differ in letter case alone are one column, unless a record has both."""
    spellings = defaultdict(list)
    for key in named:
        spellings[str(key).lower()].append(key)
    for alike in spellings.values():
        cells = [cell for key in alike for cell in named[key].items()] if alike[1:] else []
        if cells and len(dict(cells)) == len(cells):
            yield alike[0], dict(sorted(cells))
        else:
            yield from ((key, named[key]) for key in alike)


def _typed(name: str, values: Sequence[Any], origin: str) -> tuple[str, str, Any]:
    try:
        name.encode()
        return name, *column_of(values)
    except UnicodeError:
        raise RefusedError(
            f"{origin} has the name {name!a}, which is not text. Correct it."
        ) from None
    except MisfitError as misfit:
        raise RefusedError(
            f"{origin}: column {name} holds {misfit.text}, which no type keeps. Convert it in"
            " the source."
        ) from None
