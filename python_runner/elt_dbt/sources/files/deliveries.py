"""Groups a table's files into deliveries, each of which is loaded whole or not at all."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.names import first_of, plain_name
from elt_dbt.sources.files.naming import NamedFile, Naming
from elt_dbt.sources.files.readiness import Readiness
from elt_dbt.sources.files.tables import FileSet
from elt_dbt.sources.reader import FEED_START, Delivery

_NOTE = re.compile(r"(?i)readme|\.(txt|md|log)$")


@dataclass(frozen=True)
class Deliveries:
    table: FileSet
    naming: Naming
    extract: Extract
    show: Callable[[str], str]

    @cached_property
    def files(self) -> dict[datetime | None, list[NamedFile]]:
        """Each delivery's files by time, oldest first. An undated table has the single key None.

        A file without a clear time is refused, because later loads would skip it for good.
        """
        if self.table.kind == "file":
            return {None: self.table.files}
        self._check_folder()
        data = [f for f in self.table.data if not self._readiness.is_ready_file(f.stored.name)]
        self._check_unread(data)
        is_dated = self.naming.has_pattern or self.extract.of_table.is_dated_feed
        is_dated = is_dated or any(file.time for file in data)
        groups = defaultdict(list)
        for file in data:
            groups[self._time_of(file, is_dated)].append(file)
        ordered = dict(sorted(groups.items()))
        if self.table.kind != "matched":
            self._check_names([file for file in data if not self._is_part(file)])
            self._check_duplicates(ordered.values())
        if not self.naming.has_pattern and not self.extract.of_table.is_feed:
            self._check_times(ordered.values())
        return ordered

    @cached_property
    def by_time(self) -> dict[datetime | None, Delivery]:
        return {
            time: Delivery(
                first_of([self.show(file.key) for file in files], 1),
                [file.stored for file in files],
                awaited=self._readiness.awaited(time, files),
                is_in_parts=len(files) > 1 or files[0].is_part or bool(files[0].partition),
            )
            for time, files in self.files.items()
        }

    @cached_property
    def _readiness(self) -> Readiness:
        return Readiness(self.table, self.naming, self.extract.ready_file, self.show)

    def _is_part(self, file: NamedFile) -> bool:
        return file.is_part or self.table.is_marked_as_parts

    def _check_folder(self) -> None:
        if self.table.error:
            raise self.table.error
        if self.table.table_log:
            raise RefusedError(
                f"{self.show(self.table.table_log)} is the log of a table in Delta Lake or Hudi"
                " format, whose files also hold obsolete rows. Export the table, and load that."
            )

    def _check_unread(self, data: list[NamedFile]) -> None:
        """Refuse a file of unknown format, unless it seems to be a note beside a data file.

        It is a note only if a data file has the same time, partition and part.
        """
        keys, slots = {file.key for file in data}, set(map(self._slot, data))
        slots |= {(None, None)} | {(file.time, None) for file in data}
        slots |= {(*slot[:-1], None) for slot in slots}
        for file in self.table.files:
            is_meant = self.table.kind == "matched" or self._slot(file) not in slots
            is_ready_file = self._readiness.is_ready_file(file.stored.name)
            if is_meant and file.key not in keys and not is_ready_file:
                raise RefusedError(
                    f"{self.show(file.key)} is not CSV, Parquet, JSON Lines or Excel by its ending."
                    " Convert it, or move it away. If only its ending is wrong, set file_format in"
                    " elt.yml. If it is not data, set files to a pattern without it."
                )

    def _slot(self, file: NamedFile) -> tuple[Any, ...]:
        """Return the file's time, its partition, and the part that it is or describes."""
        name = file.stem.partition(".")[0]
        if self.table.kind == "dated":
            return file.time, name if file.time and file.is_part and self._has_parts else None
        is_note = file.is_manifest or _NOTE.search(file.stored.name)
        is_part = file.is_part or (self.table.is_marked_as_parts and not is_note)
        return file.time, *file.partition.items(), name if is_part else None

    @cached_property
    def _has_parts(self) -> bool:
        return any(file.is_part for file in self.table.data)

    def _time_of(self, file: NamedFile, is_dated: bool) -> datetime | None:
        if len(file.times) > 1:
            raise RefusedError(
                f"{self.show(file.key)} has several dates. Add the text before or after the right"
                " one to date_pattern."
            )
        is_in_place = self.table.kind == "matched" or self._is_part(file)
        if file.time or (not is_dated and (is_in_place or file.partition)):
            return file.time
        if self.extract.of_table.is_feed and is_in_place and not file.looks_dated:
            return FEED_START
        if self.naming.has_pattern:
            raise RefusedError(
                f"{self.show(file.key)} has no date like {self.naming.date_pattern}. Rename it,"
                " move it away or correct date_pattern. If the files are one undated delivery, set"
                " date_pattern: none."
            )
        raise RefusedError(
            f"{self.show(file.key)} has no date at the end of its name. Name it like 2024-01-31.csv"
            " or 2024-01-31T120000Z.csv, or move it away. For names of another kind, set"
            " date_pattern in elt.yml. To leave the file out, set files."
        )

    def _check_names(self, ordinary: list[NamedFile]) -> None:
        named = [file for file in ordinary if file.stem]
        for file in named:
            if plain_name("", file.stem) != plain_name("", named[0].stem):
                raise RefusedError(
                    f"{self.show(file.key)} and {named[0].stored.name} seem to be of different"
                    " tables. Give each table a folder, or give the files the same name before"
                    " their dates. Or set files in elt.yml to a pattern for this table's files."
                )

    def _check_duplicates(self, deliveries: Iterable[list[NamedFile]]) -> None:
        """Refuse two files with the same time and partition, unless they are distinct parts."""
        for files in deliveries:
            firsts: dict[tuple[Any, ...], NamedFile] = {}
            is_in_parts = all(map(self._is_part, files))
            for file in files:
                first = firsts.setdefault(
                    (*file.partition.items(), is_in_parts and file.stem), file
                )
                if first is not file:
                    raise RefusedError(
                        f"{self.show(file.key)} and {first.stored.name} have the same time. Remove"
                        " one, or add the time of day, as in 2024-01-31T120000Z.csv. If they are"
                        " parts of one delivery, set files in elt.yml to a pattern for them."
                    )

    def _check_times(self, deliveries: Iterable[list[NamedFile]]) -> None:
        """Refuse what may be one delivery whose parts have different timestamps.

        Each part would otherwise be loaded as if it were the whole table.
        """
        for before, after in pairwise(deliveries):
            first, last = before[0], after[0]
            is_near = first.time and last.time and last.time - first.time < timedelta(hours=1)
            is_split = self.table.kind == "matched" or first.is_part or first.partition
            if is_near and is_split and {*map(_role, before)}.isdisjoint(map(_role, after)):
                raise RefusedError(
                    f"{self.show(first.key)} and {self.show(last.key)} may be parts of one"
                    " delivery, although their times differ. If they are, set date_pattern in"
                    ' elt.yml without the time of day, as in "%Y%m%d". Otherwise set it with the'
                    " time of day."
                )


def _role(file: NamedFile) -> tuple[Any, ...]:
    return file.stem.lower(), *file.partition.items()
