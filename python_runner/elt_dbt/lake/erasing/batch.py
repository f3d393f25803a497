"""Applies an erasure to one folder of a landing: finds the rows and rewrites their files."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.config import Lake
from elt_dbt.lake.erasing.selection import Selection, View
from elt_dbt.lake.erasing.spelling import fitting
from elt_dbt.lake.landing import DamagedError, Folder
from elt_dbt.lake.manifest import MANIFEST, LandedColumn, Manifest, Part
from elt_dbt.lake.parts import GROUP_BYTES, count_values, read_typed, row_groups, write_parts
from elt_dbt.lake.storage.store import Store, file_checksum
from elt_dbt.values.conversion import MisfitError, as_text
from elt_dbt.values.types import arrow_type

_PART_NUMBER = re.compile(r"-(\d{5,})\.")


@dataclass
class Batch:
    store: Store
    folder: Folder
    manifest: Manifest
    view: View
    watermark: str | None  # the watermark's column
    hits: dict[str, int] = field(default_factory=dict)  # the number of selected rows, by file
    loses_watermark: bool = False  # a selected row holds the manifest's watermark

    def find_keys(self, selection: Selection, part: Part) -> None:
        for rows in self._read_needed_columns(part):
            selection.find_keys(rows, self.view)

    def scan(self, selection: Selection, part: Part) -> None:
        blanked = [self.view.names.get(name) for name in selection.rule.blanked]
        is_at_stake = self.manifest.watermark and self.watermark in (blanked or [self.watermark])
        found = 0
        for rows in self._read_needed_columns(part):
            hits = selection.hits(rows, self.view)
            found += hits.true_count
            if hits.true_count and self.watermark and is_at_stake:
                lost = as_text(rows[self.watermark].combine_chunks().filter(hits))
                self.loses_watermark |= pc.index(lost, self.manifest.watermark).as_py() >= 0
        self.hits |= {part.name: found} if found else {}

    def rewrite(self, selection: Selection, lake: Lake, advance: Callable[[], None]) -> None:
        """Rewrite the files with selected rows. Replacing the manifest commits the change."""
        old, files = self.manifest, list[Part]()
        numbers = count(1 + max(_number(name) for name in self.folder.files))
        for part in old.files:
            if part.name in self.hits:
                files += self._replacements(part, selection, lake, numbers)
                advance()
            else:
                files.append(part)
        files = [part for part in files if part.rows] or files[:1]
        rows = sum(part.rows for part in files)
        changes = {"files": files, "rows": rows, "columns": self._recounted(files)}
        blanked = filter(None, map(self.view.names.get, selection.rule.blanked))
        erased = old.after_erasure(old.rows - rows, blanked, self.folder.published)
        self.publish(erased.model_copy(update=changes))
        self.hits = {}

    def lower_watermark(self, selection: Selection) -> None:
        """Lower the watermark to the highest remaining value.

        If no value remains, the next extract reads all rows.
        """
        assert self.watermark
        highest, reached = [], self.manifest.watermark
        type = next(each.type for each in self.manifest.columns if each.name == self.watermark)
        limit = fitting(pa.array([reached]), type)[0]  # rows dated in the future did not count
        for rows in (
            rows for part in self.manifest.files for rows in self._read_needed_columns(part)
        ):
            left = selection.without(rows, self.view, selection.hits(rows, self.view))
            values = left[self.watermark]
            highest.append(pc.max(values.filter(pc.less_equal(values, limit))))
        lower = as_text(pa.array([pc.max(pa.array(highest))]))[0].as_py() if highest else None
        if lower != reached:
            self.amend(watermark=lower)

    def amend(self, **changes: Any) -> None:
        came = self.manifest.came or self.folder.published
        self.publish(self.manifest.model_copy(update={"came": came, **changes}))

    def publish(self, manifest: Manifest) -> None:
        self.store.write(self._key(MANIFEST), manifest.model_dump_json(indent=2).encode())
        self.manifest = self.folder.manifest = manifest
        self.remove_unlisted()

    def unlisted(self) -> list[str]:
        """Return the files that were replaced, or that an interrupted erasure wrote."""
        listed = {part.name for part in self.manifest.files}
        return [name for name in self.folder.files if _number(name) and name not in listed]

    def remove_unlisted(self) -> None:
        for name in self.unlisted():
            self.store.delete(self._key(name))
            self.folder.files.remove(name)

    def _replacements(
        self, part: Part, selection: Selection, lake: Lake, numbers: Iterator[int]
    ) -> Iterator[Part]:
        layout = lake.model_copy(update=self.manifest.file_format.model_dump())
        left = self._remaining_rows(part, selection)
        with closing(write_parts(left, self._uncounted(), layout, self.manifest.id)) as written:
            for new, path in written:
                new.name = _PART_NUMBER.sub(f"-{next(numbers):05}.", new.name)
                self.folder.files.append(new.name)
                self.store.write(self._key(new.name), path)
                yield new

    def _remaining_rows(self, part: Part, selection: Selection) -> Iterator[Any]:
        for rows in self._read(part, None, is_checked=True):
            yield selection.without(rows, self.view, selection.hits(rows, self.view))

    def _recounted(self, files: list[Part]) -> list[LandedColumn]:
        columns = self._uncounted()
        for rows in (rows for part in files for rows in self._read(part, None)):
            count_values(rows, columns)
        return columns

    def _uncounted(self) -> list[LandedColumn]:
        return [LandedColumn(name=each.name, type=each.type) for each in self.manifest.columns]

    def _read_needed_columns(self, part: Part) -> Iterator[Any]:
        needed = {*self.view.needed, *filter(None, [self.watermark])}
        return self._read(part, needed or {self.manifest.columns[0].name})

    def _read(
        self, part: Part, only: Collection[str] | None, *, is_checked: bool = False
    ) -> Iterator[Any]:
        columns, key = self.manifest.columns, self._key(part.name)
        read = [each for each in columns if only is None or each.name in only]
        schema = pa.schema([(each.name, arrow_type(each.type)) for each in read])
        if part.name not in self.folder.files:
            raise DamagedError(f"{self.store.show(key)} is missing.")
        with self.store.local_copy(key) as path, self._as_written(key):
            # Check before rewriting, or the new checksum would hide that the file was altered.
            is_altered = is_checked and file_checksum(path) != part.sha256
            if is_altered or path.stat().st_size != part.bytes:
                raise pa.ArrowInvalid
            if part.rows:
                batches = read_typed(path, columns, self.manifest.file_format, schema.names)
                yield from row_groups(batches, schema, GROUP_BYTES // (4 if only else 1))

    @contextmanager
    def _as_written(self, key: str) -> Iterator[None]:
        """Report a read error as damage, and hide Arrow's message because it may quote a row."""
        try:
            yield
        except (pa.ArrowException, MisfitError, OSError, ValueError):
            raise DamagedError(f"{self.store.show(key)} was altered after it landed.") from None

    def _key(self, name: str) -> str:
        return f"{self.folder.path}/{name}"


def _number(name: str) -> int:
    """Return a data file's part number, or 0 for a marker file."""
    return int(match[1]) if (match := _PART_NUMBER.search(name)) else 0
