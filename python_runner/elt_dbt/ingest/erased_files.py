"""Keeps erased data out of the lake when a dated file is read again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pyarrow as pa

from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.erasing.records import batch_of, recalled
from elt_dbt.lake.erasing.selection import COMMIT, Rule, View
from elt_dbt.lake.manifest import KEY_ONLY, Manifest
from elt_dbt.lake.parts import GROUP_BYTES, row_groups
from elt_dbt.lake.storage.store import Store
from elt_dbt.values.times import parse_as_of, spell_time
from elt_dbt.values.types import arrow_type
from elt_dbt.warehouse.audit import Load


def erasures_of(store: Store, rules: ColumnRules) -> dict[str, datetime]:
    """Return the table's erasure records, oldest first.

    The order matters, because a later erasure may blank the column that an earlier one selected by.
    """
    names = filter(None, [rules.entry.former_name, rules.entry.name])
    return {k: v for name in names for k, v in TableArchive(store, name).erasures().items()}


def forgotten_erasures(
    store: Store, rules: ColumnRules, erasures: Sequence[Load], times: Sequence[datetime]
) -> list[str]:
    """Warn of audited erasures that the lake has no record of, if they affect files at `times`."""
    due = [row for row in erasures if times and min(times) <= _erased_until(row)]
    known = {batch_of(store, key) for key in erasures_of(store, rules)} if due else set()
    return [
        f"The lake has no record of the erasure of {spell_time(row.recorded_at)}, so the dated"
        " files bring back what it erased. Unless you have repeated it on this lake, do so now with"
        " elt-dbt erase."
        for row in due
        if row.batch not in known
    ]


def _erased_until(row: Load) -> datetime:
    until = row.state["rewrite"]["until"]
    return parse_as_of(until) if until else row.recorded_at


@dataclass
class ErasedFile:
    """Applies the recorded erasures to one extract's rows before they reach the lake."""

    store: Store
    rules: ColumnRules
    as_of: datetime
    records: list[str]
    # The file has an archived batch. Had an erasure changed that batch, it would be loaded in place
    # of the file.
    has_batch: bool
    _removed: int | None = None
    _blanked: set[str] = field(default_factory=set)
    _lacking: str | None = None
    _hashed: str | None = None  # a column that an erasure selected by, and that is or was hashed

    def rows(self, batches: Iterable[Any], types: dict[str, str]) -> Iterable[Any]:
        schema = pa.schema({name: arrow_type(type) for name, type in types.items()})
        for key in self.records:
            batches = self._without(key, row_groups(batches, schema, GROUP_BYTES), list(types))
        return batches

    def noted_in(self, manifest: Manifest) -> Manifest:
        if self._removed is not None:
            manifest = manifest.after_erasure(self._removed, self._blanked, None)
        if self._lacking:
            manifest.doubts["renamed"] = (
                f"The file of {spell_time(self.as_of)} has no column {self._lacking}, which an"
                " erasure used to select rows. If the file has that column under another name, the"
                " erased values are back, and you must erase them again."
            )
        if self._hashed and self._removed is None and not self.has_batch:
            manifest.doubts["hash_secret"] = (
                f"An erasure selected rows by {self._hashed}. If that column was hashed differently"
                " at the time, the erased values are back from the file of"
                f" {spell_time(self.as_of)}, and you must erase them again."
            )
        return manifest

    def _without(self, key: str, batches: Iterable[Any], landed: list[str]) -> Iterator[Any]:
        with recalled(self.store, key) as selection:
            view = self._view(selection.rule, landed)
            for batch in batches:
                hits = selection.hits(batch, view)
                left = selection.without(batch, view, hits)
                if hits.true_count:
                    self._removed = (self._removed or 0) + len(batch) - len(left)
                    self._blanked.update(filter(None, map(view.names.get, selection.rule.blanked)))
                yield left

    def _view(self, rule: Rule, landed: list[str]) -> View:
        needed = [*(rule.identity if rule.is_keyed else []), *rule.filtered, *rule.blanked]
        load = self.rules.entry.settings.load
        view = view_of(self.rules, [*needed, *rule.identity], landed, self.as_of, load)
        self._lacking = next((name for name in needed if name not in view.names), self._lacking)
        settings = self.rules.entry.settings
        hashed = settings.hashed_names() | set(map(str.lower, settings.clear_columns))
        selecting = [*rule.identity, *rule.filtered]
        self._hashed = next((name for name in selecting if name.lower() in hashed), self._hashed)
        return view


def view_of(
    rules: ColumnRules,
    names: Iterable[str],
    landed: list[str],
    as_of: datetime,
    load: str,
    *,
    is_loaded: bool = True,
) -> View:
    """Describe where a landing with the columns `landed` holds the history's columns `names`."""
    found = {name: own for name in names if (own := rules.landed_name(name, landed))}
    changed_at = rules.entry.settings.changed_at or ""
    times = {"capture": COMMIT, "events": rules.landed_name(changed_at, landed)}
    has_bare_keys = load == "capture" or KEY_ONLY in landed
    return View(found, as_of, load, times.get(load), is_loaded, has_bare_keys)
