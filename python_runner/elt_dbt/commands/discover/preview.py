"""Shows how a file is parsed, so that the user can spot a wrong setting before the first load."""

from contextlib import closing

from elt_dbt.config import Extract
from elt_dbt.names import first_of, pair_names, similar_names
from elt_dbt.sources.reader import Reader
from elt_dbt.sources.shape import Shape
from elt_dbt.values.conversion import as_text

_COLUMNS, _LENGTH = 12, 30


def preview(reader: Reader, extract: Extract) -> str:
    """Where the header is, the column names and the first row, without the excluded columns."""
    excluded = extract.of_table.excluded
    shape = Shape(extract, lambda names: {*names} - {*pair_names(excluded, names).values()})
    with closing(shape.batches(reader)) as batches, reader.adding_doubts():
        first = None
        for first in batches:
            if len(first):
                break
    place = ", ".join(filter(None, [reader.origin, reader.layout]))
    if first is None:
        return f"{place}, which has no row."
    names = first_of(list(map(_printable, first.column_names)), _COLUMNS)
    row = [as_text(each.slice(0, 1).combine_chunks()).to_pylist() for each in first.columns]
    hidden = _hidden(first.column_names, extract.of_table.hashed)
    shown = [
        "(not shown)" if name in hidden else _shown(value)
        for name, column in zip(first.column_names, row, strict=True)
        for value in column
    ]
    values = first_of(shown, _COLUMNS)
    return f"{place}\n  Columns:   {names}\n  First row: {values or 'none'}"


def _hidden(names: list[str], hashed: frozenset[str]) -> set[str]:
    """The hashed columns, and any that a misspelt name in hash_columns may have meant."""
    absent = hashed - set(map(str.lower, names))
    suspects = {other for name in absent for other in similar_names(name, names)}
    return suspects | {name for name in names if name.lower() in hashed}


def _shown(text: str | None) -> str:
    return "NULL" if text is None else repr(text[:_LENGTH] + "…" * (len(text) > _LENGTH))


def _printable(name: str) -> str:
    return name if name.isprintable() and "," not in name else repr(name)
