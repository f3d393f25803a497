"""Lands one captured table: its changes, a full extract, or the changes and then a full extract."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from elt_dbt.config import Table
from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.capture.checkpoints import TICK, Checkpoint, Checkpoints
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.hash_changes import is_rehashed
from elt_dbt.ingest.incremental import settings_digest
from elt_dbt.ingest.lander import Lander, RowMeter
from elt_dbt.ingest.pending import PendingLoads
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import Captured
from elt_dbt.names import digest, find_name
from elt_dbt.sources.capture.changes import ChangeSpool, TableChanges
from elt_dbt.sources.capture.log import LoggedTable, WantedTable
from elt_dbt.sources.shape import Shape
from elt_dbt.values.times import spell_time

_CAPTURED = ("base", "changes")  # the kinds of landing that changes can follow


def wanted_table(
    table: str, rules: ColumnRules, secret: Callable[[], bytes] = bytes
) -> WantedTable | str:
    """Describe the table for the log, or return the reason why its settings rule out capture.

    The reason completes a sentence after the word "since".
    """
    extract, *others = rules.entry.settings.all_extracts().values()
    if others:
        return "it has several extracts"
    if extract.query or any(column.expression for column in extract.columns.values()):
        return "it has a query or an expression"
    key = [rules.later_names(name)[-1] for name in rules.entry.key]
    for name, column in extract.columns.items():
        if column.type not in (None, "text") and find_name(column.name or name, key):
            return "its key has a declared type, under which it may not be unique"
    return WantedTable(extract.table or table, extract, Shape(extract, rules.keep, secret), key)


def needs_log(pending: PendingLoads, settings: Table) -> bool:
    """Whether to read the log. After capture is turned off, the pending commits are still read."""
    if settings.is_captured:
        return True
    options, backlog, last = pending.options, pending.backlog(), pending.position.last
    if options.is_dated or options.gives_up_changes or backlog.is_stuck():
        return False
    if options.loads and not backlog.waiting:  # this avoids reading a manifest
        return bool(last and last.state.get("holds") in _CAPTURED)
    tip = backlog.tip()
    return bool(tip and tip.label and tip.label.captured)


@dataclass
class TableCapture:
    pending: PendingLoads
    lander: Lander
    logged: LoggedTable = field(default_factory=LoggedTable)
    changes: TableChanges | None = None
    break_reason: str | None = None  # why the table cannot continue from its last landing
    landed: Landing | None = None  # this run's last landing

    @property
    def is_ending(self) -> bool:
        return not self.lander.rules.entry.settings.is_captured

    @cached_property
    def wanted(self) -> WantedTable | str:
        return wanted_table(self.lander.table, self.lander.rules, self.lander.hashing.secret)

    @cached_property
    def _base(self) -> Landing | None:
        base = self.pending.backlog().tip()
        return base if base and base.label and self.pending.own.is_own(base) else None

    @property
    def _before(self) -> Captured | None:
        return self._base.label.captured if self._base and self._base.label else None

    def find_start(self, checkpoints: Checkpoints, loss: str | None) -> int | None:
        """Return the index of the checkpoint to continue from, or None for a full extract."""
        before = self._before
        if self.logged.obstacle:
            self.break_reason = "the table cannot be captured now"
        elif self.pending.options.gives_up_changes:
            self.break_reason = "--full and --allow-gaps gave them up"
        elif not before:
            is_undone = self.pending.was_undone()
            self.break_reason = "a load was undone" if is_undone else "the lake lacks a landing"
        elif before.log != checkpoints.log:
            self.break_reason = f"they were captured from another slot, {before.log}"
        elif before.identity != self.logged.identity:
            self.break_reason = "the table or its key was replaced, or it was published anew"
        elif (start := checkpoints.index(before.checkpoint)) is None:
            self.break_reason = loss or "the log was not kept from then on"
        else:
            return start
        return None

    def take_changes(self, spool: ChangeSpool) -> TableChanges:
        assert self._base
        assert self._base.label
        assert isinstance(self.wanted, WantedTable)
        # Leave out hashed columns. One that is gone may have been renamed, and its old name would
        # then no longer be hashed.
        label = self._base.label
        hashed = label.hashing.columns if label.hashing else []
        landed = [column.name for column in label.columns if column.name.lower() not in hashed]
        renames = self.lander.rules.renames
        self.changes = TableChanges(spool, self.wanted, self.logged, renames, landed)
        self.changes.error = self._hashing_fault()
        return self.changes

    def _hashing_fault(self) -> EltError | None:
        """Check hash_columns before the log is read, so no renamed column is spooled unhashed."""
        hashing, names = self.lander.hashing, list(self.logged.columns)
        try:
            if hashing.record and names and not isinstance(self.wanted, str):
                kept = self.wanted.kept(names)
                hashing.check_names([*names, *kept], kept, may_vary=False)
        except EltError as error:
            return error
        return None

    def land(self, meter: RowMeter, checkpoints: Checkpoints | None, as_of: datetime) -> None:
        """Land the table. `checkpoints` is None if the source has no log to read."""
        if fault := self._hashing_fault():
            raise fault
        hashing, rules = self.lander.hashing.record, self.lander.rules
        before = self._base.label.hashing if self._base and self._base.label else None
        if self.changes and is_rehashed(rules.entry.key, before, hashing, rules):
            self.break_reason, self.changes = "its key is hashed differently than before", None
        if self.changes and self.changes.inexact:
            self.break_reason, self.changes = self.changes.inexact, None
        captured = self._captured(checkpoints, as_of) if checkpoints else None
        reason = self.logged.obstacle
        if self.changes and checkpoints and captured:
            reason = self._reason_to_read_whole(checkpoints.kept, captured)
            self._land_changes(meter, captured, is_enough=not reason and not self.is_ending)
            if not reason:
                return
        if self.is_ending:
            return
        gap, notes = self._gap(as_of), [f"Read whole, since {reason}."] if reason else []
        label: dict[str, Any] = {"captured": captured, "gap": gap, "notes": notes}
        self._note(self.lander.land_as(as_of, meter, holds="base" if captured else "all", **label))

    def _captured(self, checkpoints: Checkpoints, as_of: datetime) -> Captured | None:
        if self.logged.obstacle or isinstance(self.wanted, str):
            return None
        settings = settings_digest(self.lander.rules.entry, "")
        return Captured(
            log=checkpoints.log,
            checkpoint=as_of,
            identity=self.logged.identity,
            definition=self.logged.definition,
            settings=digest(f"{settings} {self.wanted.kept(list(self.logged.columns))}"),
        )

    def _reason_to_read_whole(self, checkpoints: list[Checkpoint], now: Captured) -> str | None:
        """Return the reason why a full extract must follow the changes, if there is one."""
        before, options, backlog = self._before, self.pending.options, self.pending.backlog()
        assert before
        assert self.changes
        if options.full:
            return "--full asks for that"
        for checkpoint in checkpoints:
            if checkpoint.doubt and checkpoint.time > before.checkpoint:
                return checkpoint.doubt
        # A --land-only run cannot tell why a landing was refused. The history may have been
        # dropped.
        if (
            not before.definition
            or backlog.is_short()
            or (not options.loads and backlog.is_stuck())
        ):
            return "an earlier landing has not been loaded"
        if before.definition != now.definition or self.changes.is_incomplete:
            return "its definition or its partitions have changed"
        return "its settings have changed" if before.settings != now.settings else None

    def _land_changes(self, meter: RowMeter, captured: Captured, *, is_enough: bool) -> None:
        """Land the changes.

        Unless they are enough, their manifest records that a full extract must follow, because that
        extract may fail to land.
        """
        assert self._base
        assert self.changes
        as_of = captured.checkpoint if is_enough else captured.checkpoint - TICK
        captured = captured if is_enough else captured.model_copy(update={"definition": None})
        label: dict[str, Any] = {"holds": "changes", "follows": self._base.id, "watermark": None}
        label |= {"captured": captured, "key": self.lander.rules.entry.key}
        try:
            if self.changes.error:
                raise self.changes.error
            landing = self.lander.land_as(as_of, meter, self.changes, **label)
        except RefusedError as error:
            select = f"--select {self.lander.rules.entry.node}"
            error.args = (
                f"{error} The log keeps this change, whatever the table holds now. To discard the"
                f" table's waiting changes and read it in full, run with {select} --full"
                " --allow-gaps.",
            )
            raise
        self._note(landing)

    def _note(self, landing: Landing | None) -> None:
        self.pending.note_extract(landing)
        self.landed = landing

    def _gap(self, as_of: datetime) -> str | None:
        """Describe the changes that were missed, if the table was being captured before.

        If the lake was lost, the audit table shows whether it was.
        """
        last, since = self.pending.position.last, None
        if earlier := self._base or self.pending.last_landing():
            since = earlier.as_of if earlier.label and earlier.label.captured else None
        elif last and last.state.get("holds") in _CAPTURED:
            since = last.as_of
        if self.changes or not since:
            return None
        return (
            f"The changes from {spell_time(since)} to {spell_time(as_of)} were not captured, since"
            f" {self.break_reason}. The table was read whole, so only their net effect is kept."
        )
