"""Opens a delivery: one file, or its parts one after another."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.lake.manifest import DatedFile
from elt_dbt.lake.storage.store import Store, checksum_of, file_checksum
from elt_dbt.names import find_name, first_of
from elt_dbt.sources.files.csv_file import CsvFile
from elt_dbt.sources.files.file import File
from elt_dbt.sources.files.header import EmptyFileError
from elt_dbt.sources.files.json_array import JsonFile
from elt_dbt.sources.files.json_lines import JsonLinesFile
from elt_dbt.sources.files.naming import NamedFile
from elt_dbt.sources.files.parquet_file import ParquetFile
from elt_dbt.sources.files.workbook import Workbook
from elt_dbt.sources.reader import LowerBound, MissingTableError, Reader, SourceError, names_of
from elt_dbt.values.conversion import as_text
from elt_dbt.values.types import typed_table

_READERS: dict[str, type[File]] = {
    "csv": CsvFile,
    "json_lines": JsonLinesFile,
    "json": JsonFile,
    "parquet": ParquetFile,
    "excel": Workbook,
}


@contextmanager
def open_file(store: Store, file: NamedFile, extract: Extract) -> Iterator[File]:
    origin = store.show(file.key)
    with store.local_copy(file.key) as path:
        before = _version(path, origin)
        with _READERS[str(file.format)].opened(path, origin, extract) as reader:
            yield reader
        if _version(path, origin) != before:
            raise SourceError(f"{origin} changed while it was being read. Run again.")


@contextmanager
def open_delivery(
    store: Store, files: list[NamedFile], extract: Extract, has_partitions: bool, is_dated: bool
) -> Iterator[Reader]:
    if len(files) > 1 or (has_partitions and files[0].partition):
        with closing(Parts(store, files, extract, is_dated)) as parts:
            yield parts
        return
    with open_file(store, files[0], extract) as reader:
        if is_dated:
            reader.dated_file = _dated_file(files, [file_checksum(reader.path)])
        yield reader


class Parts(Reader):
    """Reads a delivery's parts as one table. Each key=value folder adds a column."""

    def __init__(
        self, store: Store, files: list[NamedFile], extract: Extract, is_dated: bool
    ) -> None:
        super().__init__()
        self._store, self._files, self._extract, self._is_dated = store, files, extract, is_dated
        self._formats = {str(file.format).removesuffix("_lines"): file for file in files}
        self.origin = first_of([store.show(file.key) for file in files], 1)
        self._part: File | None = None
        self._first: File | None = None
        self._reading: Generator[Any, None, None] | None = None
        if len(self._formats) > 1:
            one, other, *_ = (store.show(file.key) for file in self._formats.values())
            raise RefusedError(
                f"{one} and {other} belong to one delivery, but have different formats. Set files"
                " in elt.yml to a pattern for the data alone."
            )

    @property
    def rows_name_columns(self) -> bool:
        return "json" in self._formats

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        self._reading = self._read(with_rows=True)
        return self._reading

    def names(self) -> list[str]:
        return names_of(self._read(with_rows=self.rows_name_columns))

    def place(self, row: int) -> str:
        return self._part.place(row) if self._part else self.origin

    def close(self) -> None:
        """Close a part that was not read to its end."""
        if self._reading:
            self._reading.close()

    def _read(self, with_rows: bool) -> Generator[Any, None, None]:
        checksums, empty = [], []
        for file in self._files:
            try:
                with open_file(self._store, file, self._settings_of(file)) as part:
                    self._begin_part(part)
                    for batch in _with_names(part, with_rows):
                        self.doubts |= part.doubts | self.doubts
                        yield _with_partition(batch, file.partition)
                    checksums += [file_checksum(part.path)] if self._is_dated else []
            except RefusedError as error:
                # Writers leave an empty file for a task that had no rows.
                is_blank = not file.stored.bytes and file.format == "csv"
                if not is_blank and not isinstance(error, EmptyFileError):
                    raise
                checksums += [self._store.checksum(file.key)] if self._is_dated else []
                empty.append(error)
        if len(empty) == len(self._files):
            raise empty[0]
        self.dated_file = _dated_file(self._files, checksums) if self._is_dated else None

    def _settings_of(self, file: NamedFile) -> Extract:
        """Under header_row: 0, a partition's column must not count as one of the file's fields."""
        columns = self._extract.columns
        own = {name: columns[name] for name in columns if not find_name(name, file.partition)}
        return self._extract.model_copy(update={"columns": own})

    def _begin_part(self, part: File) -> None:
        first = self._first = self._first or part
        self._part, self.spelling, self.layout = part, part.spelling, first.layout
        self.note = self.note or part.note
        ours, theirs = ({name.lower() for name in each.columns or ()} for each in (part, first))
        if ours and theirs and not ours & theirs:
            raise RefusedError(
                f"{part.origin} and {first.origin} belong to one delivery, but have no column in"
                " common. If they have no header, set header_row: 0 in elt.yml. If one belongs to"
                " another table, set files to a pattern without it."
            )
        if ours != theirs and not self.note:
            self.note = (
                f"{part.origin} has other columns than {first.origin}. A column that a part lacks"
                " is NULL."
            )


def joint_checksum(checksums: list[str]) -> str:
    return checksums[0] if len(checksums) == 1 else checksum_of(map(str.encode, checksums))


def _with_names(part: File, with_rows: bool) -> Iterator[Any]:
    """Yield an empty batch first, so that a part without rows still contributes its columns."""
    if part.columns:
        yield typed_table([(name, type, pa.nulls(0)) for name, type in part.columns.items()])
    yield from part.batches(None, None) if with_rows else ()


def _with_partition(batch: Any, partition: dict[str, str | None]) -> Any:
    """Add the partition's columns. If the file has such a column too, only fill in its NULLs."""
    for name, value in partition.items():
        values = pa.repeat(pa.scalar(value, pa.string()), len(batch))
        if not (own := find_name(name, batch.column_names)):
            batch = batch.append_column(name, values)
        elif value is not None and batch[own].null_count:
            filled = pc.coalesce(as_text(batch[own].combine_chunks()), values)
            batch = batch.set_column(batch.column_names.index(own), own, filled)
    return batch


def _dated_file(files: list[NamedFile], checksums: list[str]) -> DatedFile:
    return DatedFile(
        name=files[0].stored.name,
        modified=max(file.stored.modified for file in files),
        sha256=joint_checksum(checksums),
        parts=[file.key for file in files],
    )


def _version(path: Path, origin: str) -> tuple[int, int]:
    try:
        return path.stat().st_size, path.stat().st_mtime_ns
    except FileNotFoundError:
        raise MissingTableError(f"file {origin}") from None
