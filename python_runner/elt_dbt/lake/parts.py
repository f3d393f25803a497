"""Writes batches to files of a limited size, and collects the statistics for the manifest."""

import codecs
import gzip
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from elt_dbt.config import FileFormat, Lake
from elt_dbt.lake.csv_text import csv_rows, from_field, read_file
from elt_dbt.lake.manifest import LandedColumn, Part
from elt_dbt.lake.storage.store import file_checksum
from elt_dbt.values.types import arrow_type

GROUP_BYTES = 16 * 2**20  # of a Parquet row group, before compression
# Wide tables get larger row groups, because each column of each group takes time.
_COLUMN_BYTES = 32 * 2**10
_MAX_FOOTER_BYTES = 8 * 2**20  # an open file's footer takes many times its size in memory


def write_parts(
    batches: Iterable[Any], columns: list[LandedColumn], lake: Lake, stem: str
) -> Generator[tuple[Part, Path], None, None]:
    """Yield at least one file. Each is temporary, and is overwritten when the next is requested."""
    limit, number = int(lake.max_file_mb * 1_000_000), 0
    schema = pa.schema([(column.name, arrow_type(column.type)) for column in columns])
    kind = _CsvFile if lake.format == "csv" else _ParquetFile
    group_bytes = min(max(GROUP_BYTES, _COLUMN_BYTES * len(columns)), limit // 4)
    groups = row_groups(batches, schema, group_bytes)
    group = next(groups, None)
    with tempfile.TemporaryDirectory(prefix="elt-dbt-") as folder:
        while group is not None or not number:
            path, rows, number = Path(folder, "part"), 0, number + 1
            with path.open("wb") as file, closing(kind(file, schema, lake)) as writer:
                while group is not None and writer.add(group, limit if rows else None):
                    count_values(group, columns)
                    rows, group = rows + len(group), next(groups, None)
            name = f"{stem}-{number:05}.{lake.format}{'.gz' * lake.gzip}"
            size, checksum = path.stat().st_size, file_checksum(path)
            yield Part(name=name, rows=rows, bytes=size, sha256=checksum), path


def read_part(path: Path, columns: list[LandedColumn], layout: FileFormat) -> Iterator[Any]:
    """Yield the batches of one of a landing's files. CSV columns are returned as text."""
    if layout.format == "parquet":
        with parquet.ParquetFile(path) as file:
            yield from parquet_batches(file)
    else:
        longest_row = sum(len(column.name) + column.longest + 50 for column in columns)
        yield from read_file(path, len(columns), longest_row, layout)


def read_typed(
    path: Path, columns: list[LandedColumn], layout: FileFormat, names: list[str]
) -> Iterator[Any]:
    """Yield batches of the named columns, converted to their types."""
    if layout.format == "parquet":
        with parquet.ParquetFile(path) as file:
            yield from (batch.select(names) for batch in parquet_batches(file, names))
        return
    places = list(map([column.name for column in columns].index, names))
    for batch in read_part(path, columns, layout):
        yield pa.table([from_field(batch[n], columns[n].type) for n in places], names)


def parquet_batches(file: Any, columns: list[str] | None = None) -> Iterator[Any]:
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        rows = GROUP_BYTES // 4 * group.num_rows // max(group.total_byte_size, 1)
        # NULLs and repeated values take no room in the file, but do in Arrow.
        most = min(GROUP_BYTES // 4 // max(group.num_columns, 1), 65_536)
        yield from file.iter_batches(max(min(rows, most), 1), [number], columns)


class _ParquetFile:
    def __init__(self, file: IO[bytes], schema: Any, layout: FileFormat) -> None:
        self._file, self._writer = file, parquet.ParquetWriter(file, schema, compression="snappy")
        self._footer_bytes = 0

    def add(self, group: Any, limit: int | None) -> bool:
        """Write a row group. Return False instead if the file or its footer would get too large."""
        self._footer_bytes += 200 * group.num_columns
        size = self._file.tell() + 1.5 * group.nbytes + self._footer_bytes
        if limit and (size > limit or self._footer_bytes > _MAX_FOOTER_BYTES):
            return False
        self._writer.write_table(group)
        return True

    def close(self) -> None:
        self._writer.close()


class _CsvFile:
    def __init__(self, file: IO[bytes], schema: Any, layout: FileFormat) -> None:
        self._file, self._layout = file, layout
        self._stream: Any = gzip.GzipFile("", "wb", 4, file, mtime=0) if layout.gzip else file
        if layout.encoding == "utf-16":
            self._stream.write(codecs.BOM_UTF16_LE)
        if layout.header:
            # Readers skip a header as one line. The manifest has the exact names.
            names = [[" ".join(name.splitlines())] for name in schema.names]
            self.add(pa.table(names, names=schema.names), None)

    def add(self, group: Any, limit: int | None) -> bool:
        content = csv_rows(group, self._layout)
        if self._layout.encoding == "utf-16":
            content = content.decode().encode("utf-16-le")
        if limit and self._file.tell() + len(content) > limit:
            return False
        self._stream.write(content)
        self._stream.flush()
        return True

    def close(self) -> None:
        self._stream.close()


def row_groups(batches: Iterable[Any], schema: Any, size: int) -> Iterator[Any]:
    """Regroup rows into tables of at most `size` bytes, unless a single row is larger."""
    waiting, waiting_bytes = list[Any](), 0
    for batch in batches:
        for piece in _pieces(pa.Table.from_arrays(batch.columns, schema=schema), size):
            if waiting and waiting_bytes + piece.nbytes > size:
                yield pa.concat_tables(waiting)
                waiting, waiting_bytes = [], 0
            waiting.append(piece)
            waiting_bytes += piece.nbytes
    if waiting:
        yield pa.concat_tables(waiting)


def _pieces(table: Any, size: int) -> Iterator[Any]:
    if table.nbytes > size and len(table) > 1:
        yield from _pieces(table.slice(0, len(table) // 2), size)
        yield from _pieces(table.slice(len(table) // 2), size)
    elif len(table):
        yield table


def count_values(group: Any, columns: list[LandedColumn]) -> None:
    for column, values in zip(columns, group.columns, strict=True):
        column.nulls += values.null_count
        if values.null_count < len(values) and values.type in (pa.string(), pa.binary()):
            _measure(values.drop_null().combine_chunks(), column)


def _measure(values: Any, column: LandedColumn) -> None:
    lengths = pc.binary_length(values)
    column.longest = max(column.longest, pc.max(lengths).as_py())
    column.empties += len(lengths) - len(pc.indices_nonzero(lengths))
    column.has_zero_byte |= values.type == pa.string() and _has_zero_byte(values)


def _has_zero_byte(text: Any) -> bool:
    """Search all values as one buffer, which is many times faster than one by one."""
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), "")
    return b"\0" in bytes(whole[0].as_buffer())
