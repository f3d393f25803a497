"""Converts Arrow batches to and from CSV.

NULL is an unquoted empty field, and all text is quoted.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from elt_dbt.config import FileFormat
from elt_dbt.values.conversion import as_text
from elt_dbt.values.types import arrow_type


def csv_rows(batch: Any, layout: FileFormat, hex_prefix: str = "", null: str = "") -> bytes:
    """Return the batch as CSV rows in UTF-8."""
    fields = [_field(column, layout.text_qualifier, hex_prefix) for column in batch.columns]
    rows = pc.binary_join_element_wise(
        *fields, layout.delimiter, null_handling="replace", null_replacement=null
    )
    rows = pc.binary_join_element_wise(rows, "", layout.row_terminator)
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")
    return bytes(whole[0].as_buffer())


def _field(values: Any, qualifier: str, hex_prefix: str) -> Any:
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if values.type == pa.binary():
        spelled = [v if v is None else hex_prefix + v.hex() for v in values.to_pylist()]
        values = pa.array(spelled, pa.string())
    if pa.types.is_temporal(values.type):
        return values.cast(pa.string())  # always six decimal places, as the warehouses expect
    if values.type != pa.string():
        return as_text(values)
    escaped = pc.replace_substring(values, qualifier, qualifier * 2)
    return pc.binary_join_element_wise(qualifier, escaped, qualifier, "")


def from_field(text: Any, type: str) -> Any:
    """Convert a text column from one of the lake's own CSV files to its type."""
    if type == "binary":
        return pa.array(
            [v if v is None else bytes.fromhex(v) for v in text.to_pylist()], pa.binary()
        )
    if type == "time":  # Arrow parses a time only as part of a timestamp
        text = pc.binary_join_element_wise("1970-01-01", text, " ").cast(pa.timestamp("us"))
    return text.cast(arrow_type(type))


def read_rows(
    rows: bytes,
    width: int,
    delimiter: str = ",",
    *,
    quote: str | None = '"',
    escape: str | None = None,
    nulls: Sequence[str] = (),
) -> list[Any]:
    """Parse complete, well-formed rows into text columns. `nulls` match only unquoted fields."""
    if not rows:
        return [pa.array([], pa.string())] * width
    # Arrow drops a leading byte order mark. Add one, so that a mark in the first value survives.
    content = pa.BufferReader("\ufeff".encode() + rows)
    options = _options(width, len(rows) + 4, FileFormat(header=False))
    marks = options["parse_options"]
    marks.delimiter, marks.quote_char, marks.escape_char = (
        delimiter,
        quote or False,
        escape or False,
    )
    options["convert_options"].null_values = ["", *nulls]
    return [column.combine_chunks() for column in csv.read_csv(content, **options).columns]


def read_file(path: Path, width: int, longest_row: int, layout: FileFormat) -> Iterator[Any]:
    """Yield the batches of one of the lake's own CSV files, with every column as text."""
    with pa.input_stream(path, compression="gzip" if layout.gzip else None) as stream:
        yield from csv.open_csv(stream, **_options(width, 2**20 + 4 * longest_row, layout))


def _options(width: int, block_bytes: int, layout: FileFormat) -> dict[str, Any]:
    names = list(map(str, range(width)))
    return {
        "read_options": csv.ReadOptions(
            column_names=names,
            skip_rows_after_names=int(layout.header),
            block_size=block_bytes,
            encoding=layout.encoding,
            use_threads=False,
        ),
        "parse_options": csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char=layout.text_qualifier,
            newlines_in_values=True,
            ignore_empty_lines=False,  # in a table of one column, an empty line is NULL
        ),
        "convert_options": csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    }
