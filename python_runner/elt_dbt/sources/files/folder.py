"""Which files make which table."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.lake.manifest import DatedFile, Manifest
from elt_dbt.lake.storage.store import Store, StoredFile, file_checksum
from elt_dbt.names import find_name, plain_name
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.files.csv_file import CsvFile
from elt_dbt.sources.files.json_lines import JsonLinesFile
from elt_dbt.sources.files.naming import is_visible, read_name
from elt_dbt.sources.files.parquet_file import ParquetFile
from elt_dbt.sources.files.workbook import Workbook
from elt_dbt.sources.reader import Connector, MissingTableError, Reader, SourceError
from elt_dbt.values.times import spell_time

_READERS = {
    "csv": CsvFile,
    "json_lines": JsonLinesFile,
    "parquet": ParquetFile,
    "workbook": Workbook,
}
_FORMATS = "CSV, Parquet, JSON Lines or Excel"


class Folder(Connector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._listings: dict[str, list[StoredFile]] = {}

    def catalog(self, warnings: list[str]) -> dict[str, CatalogTable]:
        names, left_out = [], []
        for name, entries in self._tables.items():
            is_listed = any(map(self._is_table, entries))
            names += [name] * is_listed
            left_out += [] if is_listed else [_key(entry) for entry in entries]
        if left_out:
            warnings.append(
                f"Left out of {self._store.show()}, being neither {_FORMATS} nor a folder of dated"
                f" files: {', '.join(left_out[:10])}{' and more' * (len(left_out) > 10)}."
            )
        return {name: CatalogTable(name) for name in names}

    def dated_files(self, table: str, extract: Extract) -> dict[datetime, str] | None:
        entry = self._find(extract.table or table)
        if isinstance(entry, StoredFile):
            return None
        return {time: self._store.show(file.key) for time, file in self._dated(entry).items()}

    @contextmanager
    def open(self, table: str, extract: Extract, when: datetime | None = None) -> Iterator[Reader]:
        file = self._find(extract.table or table)
        if isinstance(file, str):
            dated = self._dated(file)
            if not dated:
                raise MissingTableError(f"dated file in {self._store.show(file)}")
            if when and when not in dated:
                raise RefusedError(
                    f"{self._store.show(file)} has no file of {spell_time(when)}, and another"
                    " extract of this table has. Add it, since they are loaded together."
                )
            file = dated[when or max(dated)]
        origin = self._store.show(file.key)
        kind = _READERS[str(read_name(file.name).format)]
        with self._store.local_copy(file.key) as path:
            before = _version(path, origin)
            with kind.opened(path, origin, extract) as reader:
                if when:
                    reader.dated_file = DatedFile(
                        name=file.name, modified=file.modified, sha256=file_checksum(path)
                    )
                yield reader
            if _version(path, origin) != before:
                raise SourceError(f"{origin} changed while it was being read. Run again.")

    def has_changed(self, table: str, extract: Extract, landed: Manifest) -> bool:
        file = self._dated(_key(self._find(extract.table or table))).get(landed.as_of)
        if not file or not landed.dated_file or file.modified == landed.dated_file.modified:
            return False
        return self._store.checksum(file.key) != landed.dated_file.sha256

    @cached_property
    def _tables(self) -> dict[str, list[StoredFile | str]]:
        """The files and folders by the name of the table that they would be."""
        if self._store.directory and not self._store.directory.is_dir():
            raise SourceError(f"There is no folder {self._store.show()}. Correct path in elt.yml.")
        tables: dict[str, list[StoredFile | str]] = {}
        files, folders = self._store.entries()
        series: dict[str, list[StoredFile]] = {}
        for file in files:
            if is_visible(file.name) and (name := read_name(file.name)).time:
                series.setdefault(name.stem, []).append(file)
            elif is_visible(file.name):
                tables.setdefault(name.stem, []).append(file)
        for stem, dated in series.items():  # each counts as a folder of dated files
            self._listings[f"{stem}<date>"] = dated
            tables.setdefault(stem or Path(self._store.url).name, []).append(f"{stem}<date>")
        for folder in folders:
            if not folder.startswith((".", "_")):
                tables.setdefault(folder, []).append(folder)
        return tables

    def _is_table(self, entry: StoredFile | str) -> bool:
        if isinstance(entry, str):
            return any((name := read_name(f.name)).format and name.time for f in self._files(entry))
        name = read_name(entry.name)
        return bool(name.format) and not name.is_plain_text

    def _find(self, name: str) -> StoredFile | str:
        """A file, or a folder's key. `name` is the table's, or that of the file itself."""
        by_key = {_key(entry): [entry] for entries in self._tables.values() for entry in entries}
        known = by_key | self._tables
        found = known.get(find_name(name, known) or "", []) if name else []
        found = list(filter(self._is_table, found)) or [
            entry for entry in found if isinstance(entry, str) or read_name(entry.name).format
        ]
        if not found:
            raise MissingTableError(f"file or folder {self._store.show(name)}")
        if len(found) > 1:
            raise RefusedError(
                f"{' and '.join(self._store.show(_key(entry)) for entry in found)} would be one"
                " table. Remove or rename one."
            )
        return found[0]

    def _files(self, folder: str) -> list[StoredFile]:
        if folder not in self._listings:
            self._listings[folder] = [
                f for f in self._store.entries(folder)[0] if is_visible(f.name)
            ]
        return self._listings[folder]

    def _dated(self, folder: str) -> dict[datetime, StoredFile]:
        """A file that cannot be placed in time is refused, since loading on would jump over it."""
        dated: dict[datetime, StoredFile] = {}
        stems: dict[str, str] = {}
        for file in sorted(self._files(folder), key=lambda file: not read_name(file.name).format):
            name, shown = read_name(file.name), self._store.show(file.key)
            if not name.format:
                if name.time and name.time not in dated:
                    raise RefusedError(f"{shown} is not {_FORMATS}. Convert it, or move it away.")
            elif not name.time:
                if not name.is_plain_text:
                    raise RefusedError(
                        f"{shown} has no date at the end of its name. Name it like 2024-01-31.csv"
                        " or 2024-01-31T120000Z.csv, or move it away."
                    )
            elif (
                name.stem
                and stems.setdefault(plain_name("", name.stem), file.name)
                and len(stems) > 1
            ):
                raise RefusedError(
                    f"{shown} and {next(iter(stems.values()))} seem to be of different tables. Give"
                    " each table a folder, or the files one name before their dates."
                )
            elif dated.setdefault(name.time, file) is not file:
                raise RefusedError(
                    f"{shown} and {dated[name.time].name} have the same time. Remove one, or add"
                    " the time of day, as in 2024-01-31T120000Z.csv."
                )
        return dict(sorted(dated.items()))


def _key(entry: StoredFile | str) -> str:
    return entry if isinstance(entry, str) else entry.key


def _version(path: Path, origin: str) -> tuple[int, int]:
    try:
        return path.stat().st_size, path.stat().st_mtime_ns
    except FileNotFoundError:
        raise MissingTableError(f"file {origin}") from None
