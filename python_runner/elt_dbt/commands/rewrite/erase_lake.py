"""Erases rows or values in every landing of one table, whatever its state or its target."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from pyarrow import parquet

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.rewrite.erasure import Erasure
from elt_dbt.commands.rewrite.lake_filters import selects_null, want
from elt_dbt.config.lock import LockedTable
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.erased_files import view_of
from elt_dbt.ingest.options import NO_TARGET
from elt_dbt.ingest.position import ask_warehouse
from elt_dbt.ingest.provenance import target_of
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.erasing.batch import Batch
from elt_dbt.lake.erasing.leftovers import count_leftovers, remove_leftovers
from elt_dbt.lake.erasing.records import remember
from elt_dbt.lake.erasing.selection import Rule, Selection, open_selection
from elt_dbt.lake.erasing.spelling import widest
from elt_dbt.lake.landing import DamagedError, Folder, Landing
from elt_dbt.lake.manifest import MANIFEST, Part
from elt_dbt.lake.storage import open_lake
from elt_dbt.names import a_few_of_each, counted
from elt_dbt.results import Progress


@dataclass
class LakeErased:
    files: int = 0  # the files that hold a selected row, and so are rewritten
    rows: int = 0  # the rows that are removed or blanked in them
    leftovers: int = 0  # the files of interrupted runs, which are deleted unread
    # The folders that could not be searched or rewritten, which leave the erasure incomplete.
    damaged: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def erase_lake(
    context: CommandContext,
    entry: LockedTable,
    erasure: Erasure,
    *,
    applies: bool,
    progress: Progress | None,
) -> LakeErased:
    """Must be called with the table's claim held, and before the history itself is erased."""
    if not entry.staged:
        return LakeErased()
    return _LakeEraser(context, entry, erasure, progress).run(applies)


class _LakeEraser:
    def __init__(
        self,
        context: CommandContext,
        entry: LockedTable,
        erasure: Erasure,
        progress: Progress | None,
    ) -> None:
        self._context, self._entry = context, entry
        self._erasure, self._progress = erasure, progress
        self._lake, self._target = context.config.lake, context.target.name
        self._store = open_lake(self._lake, context.root)
        names = dict.fromkeys(filter(None, [entry.name, entry.former_name]))
        self._archives = [TableArchive(self._store, name) for name in names]
        self._rules, self._result = ColumnRules(entry, None), LakeErased()
        self._warnings: list[tuple[str, str]] = []
        self._batches: list[Batch] = []

    def run(self, applies: bool) -> LakeErased:
        leftovers = count_leftovers(self._archives, self._entry.node)
        if applies:
            remove_leftovers(self._archives, self._entry.node)
        self._list_batches()
        with open_selection(self._rule()) as selection:
            self._fill(selection)
            self._scan(selection)
            self._result.leftovers = leftovers + sum(len(b.unlisted()) for b in self._batches)
            self._result.files = sum(len(batch.hits) for batch in self._batches)
            self._result.rows = sum(sum(batch.hits.values()) for batch in self._batches)
            if applies:
                self._apply(selection)
        self._result.warnings = a_few_of_each(self._warnings)
        return self._result

    @property
    def _identity(self) -> list[str]:
        erasure = self._erasure
        is_needed = erasure.before or (erasure.is_keyed and erasure.filters)
        return list(erasure.identity) if is_needed else []

    def _list_batches(self) -> None:
        for archive in self._archives:
            for landing in archive.landings():
                for folder in [f for f in landing.folders if f not in landing.leftovers]:
                    with self._reporting_damage(folder):
                        self._add_batch(landing, folder)
            for key in archive.other_files():
                words = f"{self._store.show(key)} is not elt-dbt's, and was not searched."
                self._warnings.append(("other", words))

    def _add_batch(self, landing: Landing, folder: Folder) -> None:
        if not folder.published:
            raise DamagedError(f"{self._store.show(folder.path)} lacks its {MANIFEST}.")
        manifest, erasure = landing.manifest_in(folder), self._erasure
        landed = [column.name for column in manifest.columns]
        load = manifest.loaded and manifest.loaded.load
        is_ours = target_of(manifest) in (self._target, NO_TARGET)
        view = view_of(
            self._rules,
            [*erasure.filters, *self._identity, *erasure.columns],
            landed,
            manifest.as_of,
            manifest.load_under(load or self._entry.settings.load),
            is_loaded=is_ours and folder.state == "archive" and not landing.was_undone,
        )
        watermark = self._rules.landed_name(self._entry.settings.watermark or "", landed)
        self._batches.append(Batch(self._store, folder, manifest, view, watermark))
        nulls = [name for name, texts in erasure.filters.items() if selects_null(texts)]
        needed = self._identity if erasure.is_keyed else nulls
        for name in [name for name in needed if name not in view.names and manifest.rows][:1]:
            words = (
                f"{self._store.show(folder.path)} has no column {name}, so its rows cannot be"
                " selected by it. If it has that column under an earlier name, state that in"
                " renamed, run elt-dbt discover, and erase again. Otherwise delete that folder."
            )
            self._warnings.append(("key", words))

    def _rule(self) -> Rule:
        erasure, before = self._erasure, self._erasure.before
        return Rule(
            filtered=list(erasure.filters),
            identity=self._identity,
            is_keyed=erasure.is_keyed,
            blanked=list(erasure.columns),
            before=before and before.replace(tzinfo=before.tzinfo or UTC),
            types={name: self._type_of(name) for name in [*erasure.filters, *self._identity]},
        )

    def _type_of(self, name: str) -> str:
        """The column's type in the loaded landings, since a refused landing may have another."""
        having = [batch for batch in self._batches if name in batch.view.names]
        return widest(
            column.type
            for batch in [each for each in having if each.view.is_loaded] or having
            for column in batch.manifest.columns
            if column.name == batch.view.names[name]
        )

    def _fill(self, selection: Selection) -> None:
        erasure = self._erasure
        want(selection, erasure.filters)
        if erasure.selected and self._identity:
            with parquet.ParquetFile(erasure.selected) as file:
                for rows in file.iter_batches():
                    selection.select(rows)
        if erasure.is_keyed and not {*erasure.filters} <= {*erasure.identity}:
            self._each_file("finding keys", lambda batch, part: batch.find_keys(selection, part))
        if found := selection.count_found():
            words = (
                f"The lake has {counted(found, 'key')} that met the filters only outside this"
                " history, for example before a correction or in a landing that is not loaded. If"
                " the history has such a key, only its rows that meet the filters are erased, and"
                " a rebuild will lack them. To erase their other versions too, name their keys."
            )
            self._warnings.append(("found", words))

    def _scan(self, selection: Selection) -> None:
        for batch in self._batches:
            batch.hits = {}
        self._each_file("searching", lambda batch, part: batch.scan(selection, part))

    def _apply(self, selection: Selection) -> None:
        if until := self._last_dated_file():
            remember(self._archives[0], selection, until, self._context.batch)
        self._clear_manifests(selection)
        # The rows that reveal a lake-only key are erased last, so a retry can still find the key.
        if selection.count_found():
            selection.spares_witnesses = True
            self._scan(selection)
            self._rewrite(selection)
            selection.spares_witnesses = False
            self._scan(selection)
        self._rewrite(selection)

    def _last_dated_file(self) -> datetime | None:
        """The time up to which dated files have been read, even if the lake has lost them."""
        dated = [batch.manifest.as_of for batch in self._batches if batch.manifest.dated_file]
        if not dated and (self._batches or not self._reads_files()):
            return None
        with self._context.session() as session:
            (position,) = ask_warehouse(session, [self._entry], ()).values()
        return max(filter(None, [*dated, position.loaded_until]), default=None)

    def _reads_files(self) -> bool:
        entries = self._context.stored_lock.entries()
        names = [source for source, _, entry in entries if entry.name == self._entry.name]
        sources = self._context.config.sources
        return any(sources[name].kind == "path" for name in names if name in sources)

    def _clear_manifests(self, selection: Selection) -> None:
        """Goes newest first, since later landings inherit a watermark without having its row."""
        lost = {batch.manifest.watermark for batch in self._batches if batch.loses_watermark}
        given = (value for each in self._erasure.filters.values() for value in each)
        values = [re.escape(value) for value in given if value is not None]
        quoted = re.compile(rf"(?<!\w)({'|'.join(values) or '(?!)'})(?!\w)")
        for batch in self._batches[::-1]:
            with self._reporting_damage(batch.folder):
                if batch.watermark and batch.manifest.watermark in lost:
                    batch.lower_watermark(selection)
                if any(map(quoted.search, batch.manifest.remarks)):
                    batch.amend(notes=[], doubts={})
                batch.remove_unlisted()

    def _rewrite(self, selection: Selection) -> None:
        advance = self._meter("rewriting", sum(len(batch.hits) for batch in self._batches))
        for batch in [each for each in self._batches if each.hits]:
            with self._reporting_damage(batch.folder):
                batch.rewrite(selection, self._lake, advance)

    def _each_file(self, doing: str, work: Callable[[Batch, Part], None]) -> None:
        advance = self._meter(doing, sum(len(batch.manifest.files) for batch in self._batches))
        for batch in list(self._batches):
            with self._reporting_damage(batch.folder):
                for part in batch.manifest.files:
                    work(batch, part)
                    advance()

    def _meter(self, doing: str, total: int) -> Callable[[], None]:
        done = iter(range(total + 1))

        def advance() -> None:
            if self._progress and total:
                self._progress(next(done), total, f"files, {doing} in the lake")

        advance()
        return advance

    @contextmanager
    def _reporting_damage(self, folder: Folder) -> Iterator[None]:
        try:
            yield
        except DamagedError as error:
            place = self._store.show(folder.path)
            self._batches = [batch for batch in self._batches if batch.folder is not folder]
            self._result.damaged.append(place)
            words = (
                f"{error.fault} So {place} may still hold the values. Restore that folder or delete"
                " it, and erase again."
            )
            self._warnings.append((place, words))
