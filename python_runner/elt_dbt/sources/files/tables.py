"""Groups a source's files into tables."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from elt_dbt.errors import RefusedError, StoreError
from elt_dbt.lake.storage.store import StoredFile
from elt_dbt.names import find_name
from elt_dbt.sources.files.listing import Listing
from elt_dbt.sources.files.naming import NamedFile, Naming, is_partition, is_visible
from elt_dbt.sources.reader import MissingTableError

_PARTITIONS = "<key>=<value>"
_STRAY = re.compile(
    "(?i)config|settings|schema|metadata|(.*[-_. ])?(backups?|bak|old|archive|te?mp)"
)


class Rank(IntEnum):
    """How certain it is that some files are a table.

    Among sets of one name, the lowest rank wins.
    """

    CERTAIN = 0  # a data file, or dated ones
    STATED = 1  # a .txt file that the setting `table` names
    LIKELY = 2  # parts, or files whose ending does not say that they hold data
    IF_NAMED = 3  # a table only if elt.yml lists it
    UNREADABLE = 4


@dataclass(frozen=True)
class FileSet:
    """A set of files that may be one table. The kind `dated` is recognized without any setting."""

    kind: Literal["file", "dated", "parts", "matched"]
    place: str  # relative to the source's path
    files: list[NamedFile]
    listed: list[StoredFile]  # everything in the listing, including hidden files
    error: StoreError | None = None  # if its subfolders could not be listed
    patterns: Sequence[str] = ()  # for the kind `matched`
    is_one_delivery: bool = False  # by date_pattern: none

    @cached_property
    def data(self) -> list[NamedFile]:
        """The data files.

        A .json file beside other data counts as metadata, unless it is a part.
        """
        if self.kind in ("file", "matched"):
            return [file for file in self.files if file.format]
        data = list(filter(self._may_hold_data, self.files))
        is_nested, is_marked = self.kind == "parts", self.is_marked_as_parts
        surest = [f for f in data if f.ending != "json" or is_marked or (is_nested and f.is_part)]
        return surest or data or [f for f in self.files if is_marked and f.ending == "txt"]

    @cached_property
    def is_marked_as_parts(self) -> bool:
        return self.kind == "parts" and (self.is_one_delivery or self._has_success)

    @cached_property
    def _has_success(self) -> bool:
        return any(file.name == "_SUCCESS" for file in self.listed)

    @cached_property
    def table_log(self) -> str | None:
        """The log folder of a Delta Lake or Hudi table, whose files include obsolete versions."""
        found = (re.match(r"(.*/|)(?:_delta_log|\.hoodie)/", file.key) for file in self.listed)
        for log, folder in {match[0]: match[1] for match in found if match}.items():
            if self.kind != "dated" and any(file.key.startswith(folder) for file in self.data):
                return log
        return None

    @cached_property
    def rank(self) -> Rank:
        if self.kind == "file":
            (file,) = self.files
            if file.ending == "data" or not file.format:
                return Rank.CERTAIN if file.format else Rank.UNREADABLE
            is_stray = file.ending == "txt" or file.is_manifest or _STRAY.fullmatch(file.stem)
            return Rank.IF_NAMED if is_stray else Rank.LIKELY
        if self.kind == "dated" and any(map(_is_dated_data, self.files)):
            return Rank.CERTAIN
        is_placed = any(f.is_part or f.partition or f.time or self._has_success for f in self.data)
        return Rank.LIKELY if is_placed and not _STRAY.fullmatch(self.place) else Rank.IF_NAMED

    def _may_hold_data(self, file: NamedFile) -> bool:
        is_among_parts = (file.partition or self.is_marked_as_parts) and file.ending != "txt"
        is_part = self.kind == "parts" and (file.is_part or is_among_parts)
        is_placed = file.time or file.is_misdated or is_part
        return file.ending == "data" or bool(file.format and is_placed and not file.is_manifest)


class Tables:
    def __init__(self, listing: Listing, naming: Naming) -> None:
        self._listing, self._naming = listing, naming

    def all(self) -> dict[str, list[FileSet]]:
        return {name: [get() for get in sets.values()] for name, sets in self._by_name.items()}

    def find(self, name: str, *, is_stated: bool) -> FileSet:
        """Find a table's files. `name` is the name of the table, or of the file itself."""
        known, show = self._by_name_or_place, self._listing.store.show
        sets = known.get(name) or known.get(find_name(name, known) or "", {})
        ranked = [(_rank(each, is_stated), each) for each in (get() for get in sets.values())]
        best = min((rank for rank, _ in ranked), default=Rank.UNREADABLE)
        if best == Rank.UNREADABLE:
            raise MissingTableError(f"file or folder {show(name)}")
        if len(found := [each for rank, each in ranked if rank == best]) > 1:
            raise RefusedError(
                f"{' and '.join(show(each.place) for each in found)} would be one table. Remove or"
                " rename one."
            )
        return found[0]

    def matching(self, patterns: list[str]) -> FileSet:
        found = list(map(self._listing.matching, patterns))
        matched = {file.key: file for files, _ in found for file in files}
        listed = {file.key: file for _, files in found for file in files}
        files, place = self._read(matched.values()), " or ".join(patterns)
        return FileSet("matched", place, files, list(listed.values()), patterns=patterns)

    def passed_over(self, table: FileSet) -> list[NamedFile]:
        """Return the unread files in subfolders that may be meant for this table."""
        folders, own = self._listing.entries("")[1], {file.key for file in table.files}
        if table.kind == "matched":
            return []
        if table.place in folders:
            has_inner = self._listing.entries(table.place)[1]
            listed = self._listing.below(table.place) if has_inner else []
        # Of the source's other folders, only those named for a year count.
        elif table.kind == "dated":
            listed = [
                f for name in folders if name[:4].isdigit() for f in self._listing.below(name)
            ]
        else:
            listed = [f for f in table.listed if table.place == _PARTITIONS and is_partition(f.key)]
        found = self._read(file for file in listed if file.key not in own and is_visible(file.key))
        is_shared = table.kind == "dated" and table.place not in folders
        return [file for file in found if not is_shared or file.stem == table.files[0].stem]

    @cached_property
    def _by_name(self) -> dict[str, dict[str, Callable[[], FileSet]]]:
        """The file sets by table and place, as functions so that folders are listed lazily."""
        found: dict[str, dict[str, Callable[[], FileSet]]] = defaultdict(dict)
        listed, folders = self._listing.entries("")
        files = self._read(file for file in listed if is_visible(file.key))
        own_name = Path(self._listing.store.url).name
        series = {file.stem: list[NamedFile]() for file in files if file.time}
        for file in files:
            if file.time or (file.is_misdated and file.stem in series):
                series[file.stem].append(file)
            else:
                name = Naming().read(file.stored).stem if file.is_misdated else file.stem
                found[name][file.key] = partial(FileSet, "file", file.key, [file], listed)
        for stem, dated in series.items():
            place = f"{stem}<date>"
            found[stem or own_name][place] = partial(FileSet, "dated", place, dated, listed)
        for folder in folders:
            if not folder.startswith((".", "_")):
                found[folder][folder] = partial(self._folder, folder)
        partitions = list(filter(is_partition, folders))
        # The source's path itself is a partitioned export.
        if partitions and self._folder(partitions[0]).kind != "dated":
            found[own_name][_PARTITIONS] = partial(self._nested, _PARTITIONS, "", is_partition)
        return dict(found)

    @cached_property
    def _by_name_or_place(self) -> dict[str, dict[str, Callable[[], FileSet]]]:
        places = {p: {p: get} for sets in self._by_name.values() for p, get in sets.items()}
        return places | self._by_name

    def _folder(self, folder: str) -> FileSet:
        listed, inner = self._listing.entries(folder)
        files = self._read(file for file in listed if is_visible(file.name))
        names = [path.rpartition("/")[2] for path in inner]
        is_nested = any(self._naming.has_pattern or is_partition(n) or n[0] in "._" for n in names)
        if not self._naming.has_pattern and any(map(_is_dated_data, files)):
            return FileSet("dated", folder, files, listed)
        if is_partition(folder):  # it belongs to the table at the source's path
            return FileSet("parts", folder, [], listed)
        if is_nested:
            return self._nested(folder, folder, lambda first: True)
        return self._parts(folder, files, listed)

    def _nested(self, place: str, folder: str, is_meant: Callable[[str], bool]) -> FileSet:
        """Collect the parts in subfolders. `is_meant` selects among the top-level folders."""
        try:
            listed = self._listing.below(folder)
        except StoreError as error:  # raised later, and only if this is a table
            return FileSet("parts", place, [], [], error)
        meant = (f for f in listed if is_meant(f.folder.partition("/")[0]))
        files = self._read(file for file in meant if is_visible(file.key.removeprefix(folder)))
        return self._parts(place, [file for file in files if not file.is_astray], listed)

    def _parts(self, place: str, files: list[NamedFile], listed: list[StoredFile]) -> FileSet:
        is_one = self._naming.date_pattern == "none"
        return FileSet("parts", place, files, listed, is_one_delivery=is_one)

    def _read(self, files: Iterable[StoredFile]) -> list[NamedFile]:
        return sorted(map(self._naming.read, files), key=lambda file: file.key)


def _rank(table: FileSet, is_stated: bool) -> Rank:
    is_text = table.kind == "file" and table.files[0].ending == "txt"
    return Rank.STATED if is_stated and is_text else table.rank


def _is_dated_data(file: NamedFile) -> bool:
    return bool(file.time) and file.ending in ("data", "txt")
