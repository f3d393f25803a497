"""Decides whether a delivery is complete, from its ready file and any parts still being written."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property

from elt_dbt.sources.files.listing import matches
from elt_dbt.sources.files.naming import NamedFile, Naming, is_partition, is_unfinished
from elt_dbt.sources.files.tables import FileSet

# When each ready file was written, by the time in its name.
_Written = dict[datetime | None, datetime]


@dataclass(frozen=True)
class Readiness:
    table: FileSet
    naming: Naming
    ready_file: str | None
    show: Callable[[str], str]

    def is_ready_file(self, name: str) -> bool:
        return self.ready_file is not None and fnmatchcase(name, self.ready_file)

    def awaited(self, time: datetime | None, files: list[NamedFile]) -> str | None:
        """Describe the file that the delivery of `files` is still waiting for, if there is one."""
        if unfinished := self._unfinished.get(time):
            return f"{self.show(unfinished.key)}, which is still being written"
        marked = [(file.stored.folder, file.time, file.stem) in self._marked for file in files]
        if any(marked) and not all(marked):  # each part has a ready file of its own
            return f"a {self.ready_file} for {self.show(files[marked.index(False)].key)}"
        for file in files if self.ready_file else ():
            near = [self._ready.get(folder, {}) for folder in _folders(file)]
            if not any(_is_covered(file, time, ready) for ready in near):
                newer = f" that is newer than {file.stored.name}" * any(None in r for r in near)
                return f"a {self.ready_file}{newer} in {self.show(file.stored.folder)}"
        return None

    @cached_property
    def _ready_files(self) -> list[NamedFile]:
        """This table's ready files, oldest first.

        The pattern may also match other tables' files.
        """
        named = (file for file in self.table.listed if self.is_ready_file(file.name))
        files = sorted(map(self.naming.read, named), key=lambda file: file.stored.modified)
        if not str(self.ready_file).startswith("*"):
            return files
        stems = {"", *(file.stem for file in self.table.data)}
        return [f for f in files if f.stem in stems or f.key.startswith(f"{self.table.place}/")]

    @cached_property
    def _marked(self) -> set[tuple[str, datetime | None, str]]:
        return {(f.stored.folder, f.time, f.stem) for f in self._ready_files if f.stem}

    @cached_property
    def _ready(self) -> dict[str, _Written]:
        """The ready files' modification times, by folder."""
        found: dict[str, _Written] = {}
        for file in self._ready_files:
            found.setdefault(file.stored.folder, {})[file.time] = file.stored.modified
        return found

    @cached_property
    def _unfinished(self) -> dict[datetime | None, NamedFile]:
        if self.table.kind == "file":
            return {}
        is_marked, done = self.table.is_marked_as_parts, {file.key for file in self.table.files}
        roots = {_root(f.key) for f in self.table.data if f.is_part or f.partition or is_marked}
        found = {}
        for stored in self.table.listed:
            if is_unfinished(stored.key) and (final := stored.key.rpartition(".")[0]) not in done:
                file = self.naming.read(stored)
                is_part = (file.is_part or file.partition or is_marked) and _root(file.key) in roots
                if is_part or any(matches(pattern, final) for pattern in self.table.patterns):
                    found[file.time] = file
        return found


def _is_covered(file: NamedFile, time: datetime | None, ready: _Written) -> bool:
    """Whether a ready file covers this file. An undated one covers only files that are older."""
    if not time:
        return bool(ready)
    return time in ready or (None in ready and ready[None] >= file.stored.modified)


def _folders(file: NamedFile) -> list[str]:
    """Return the file's folder and all of its parents."""
    steps = file.key.split("/")
    return ["/".join(steps[:depth]) for depth in range(len(steps))]


def _root(key: str) -> str:
    """The folder of the table that a file belongs to, which may be the source's own."""
    first, _, rest = key.partition("/")
    return first if rest and not is_partition(first) and first[0] not in "._" else ""
