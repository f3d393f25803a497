"""What one captured table lands in a run: its changes, a whole read, or both in turn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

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
from elt_dbt.sources.capture.changes import TableChanges
from elt_dbt.sources.capture.log import LoggedTable, WantedTable
from elt_dbt.sources.shape import Shape
from elt_dbt.values.times import spell_time


def wanted_table(
    table: str, rules: ColumnRules, secret: Callable[[], bytes] = bytes
) -> WantedTable | str:
    """Or why its settings need the database to compute its rows, in words that follow "since"."""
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


@dataclass
class TableCapture:
    pending: PendingLoads
    lander: Lander
    logged: LoggedTable = field(default_factory=LoggedTable)
    changes: TableChanges | None = None
    break_reason: str | None = None  # why it does not go on from its last landing, if it has one
    landed_until: datetime | None = None  # the checkpoint from which its next run goes on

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
        """The checkpoint after which its changes are needed, or None if it must be read whole."""
        before, options = self._before, self.pending.options
        if self.logged.obstacle:
            self.break_reason = "it cannot be captured now"
        elif options.full and options.allow_gaps:
            self.break_reason = "--full and --allow-gaps gave them up"
        elif not before:
            is_undone = self.pending.was_undone()
            self.break_reason = "a load was undone" if is_undone else "the lake lacks a landing"
        elif before.log != checkpoints.log:
            self.break_reason = f"it was captured from another slot, {before.log}"
        elif before.table != self.logged.id:
            self.break_reason = "another table has taken its name"
        elif (start := checkpoints.index(before.checkpoint)) is None:
            self.break_reason = loss or "the log was not kept from then on"
        else:
            return start
        return None

    def hashing_fault(self) -> EltError | None:
        """Known before the log is read, so that no value reaches the disk under a new name."""
        hashing, names = self.lander.hashing, list(self.logged.columns)
        try:
            if hashing.record and names and not isinstance(self.wanted, str):
                kept = self.wanted.kept(names)
                hashing.check_names([*names, *kept], kept, may_vary=False)
        except EltError as error:
            return error
        return None

    def land(self, meter: RowMeter, checkpoints: Checkpoints | None, as_of: datetime) -> None:
        """Without checkpoints, the source has no log to read."""
        if fault := self.hashing_fault():
            raise fault
        hashing, rules = self.lander.hashing.record, self.lander.rules
        before = self._base.label.hashing if self._base and self._base.label else None
        if self.changes and is_rehashed(rules.entry.key, before, hashing, rules):
            self.break_reason, self.changes = "its key is hashed otherwise than before", None
        if self.changes and self.changes.inexact:
            self.break_reason, self.changes = self.changes.inexact, None
        captured = self._captured(checkpoints, as_of) if checkpoints else None
        if self.changes and checkpoints and captured:
            reason = self._reason_to_read_whole(checkpoints.kept, captured)
            self._land_changes(meter, captured, is_enough=not reason)
            if not reason:
                return
        else:
            reason = self.logged.obstacle
        notes = [f"Read whole, since {reason}."] if reason else []
        gap = self._gap(as_of)
        label: dict[str, Any] = {"holds": "all", "captured": captured, "gap": gap, "notes": notes}
        self._note(self.lander.land_as(as_of, meter, **label), captured)
        if gap:
            self.pending.warnings.append(gap)

    def _captured(self, checkpoints: Checkpoints, as_of: datetime) -> Captured | None:
        if self.logged.obstacle or isinstance(self.wanted, str):
            return None
        entry = self.lander.rules.entry
        return Captured(
            log=checkpoints.log,
            checkpoint=as_of,
            table=self.logged.id,
            definition=self.logged.definition,
            settings=digest(
                f"{settings_digest(entry, '')} {self.wanted.kept(list(self.logged.columns))}"
            ),
        )

    def _reason_to_read_whole(self, checkpoints: list[Checkpoint], now: Captured) -> str | None:
        before, options, last = self._before, self.pending.options, self.pending.position.last
        assert before
        doubts = (each.doubt for each in checkpoints if each.time > before.checkpoint)
        is_short = last and last.state.get("needs_all_rows") and not self.pending.own.waiting()
        is_stuck = not options.loads and self.pending.backlog().is_stuck()
        reasons = {
            "--full asks for that": options.full,
            next(filter(None, doubts), ""): True,
            "the last whole read did not load": not before.definition or is_short or is_stuck,
            "its definition or its partitions have changed": before.definition != now.definition,
            "its settings have changed": before.settings != now.settings,
        }
        return next((reason for reason, holds in reasons.items() if reason and holds), None)

    def _land_changes(self, meter: RowMeter, captured: Captured, *, is_enough: bool) -> None:
        """If they are not enough, they say so themselves, since the whole read may never land."""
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
                f"{error} The log keeps this change, whatever the table holds now. To give up its"
                f" waiting changes and read it whole, run with {select} --full --allow-gaps.",
            )
            raise
        self._note(landing, captured)

    def _note(self, landing: Landing | None, captured: Captured | None) -> None:
        self.pending.note_extract(landing)
        self.landed_until = captured.checkpoint if captured else None

    def _gap(self, as_of: datetime) -> str | None:
        """Only a table that was being captured has one."""
        earlier = self._base or self.pending.last_landing()
        was_captured = earlier and earlier.label and earlier.label.captured
        last = self.pending.position.last
        since = earlier.as_of if earlier and was_captured else None
        since = since or (last.as_of if not earlier and last and last.mode == "capture" else None)
        if self.changes or not since:
            return None
        return (
            f"The changes from {spell_time(since)} to {spell_time(as_of)} were not captured, since"
            f" {self.break_reason}. The table was read whole, so only their net effect is kept."
        )
