"""Tracks one table through a run, which ends for the table at the first step that fails to load."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import EltError, MissingFileError, RefusedError, explain_error
from elt_dbt.ingest.hash_changes import HashChange, last_loaded
from elt_dbt.ingest.pending import PendingLoads, Step
from elt_dbt.lake.landing import Landing
from elt_dbt.names import counted, stored_name
from elt_dbt.results import COUNTS, Status, TableResult
from elt_dbt.secrets import describe_error
from elt_dbt.values.times import spell_time

_MAX_NOTES = 12


class TableRun:
    def __init__(self, source: str, entry: LockedTable, pending: PendingLoads) -> None:
        self.name, self.source, self.entry, self.pending = entry.node, source, entry, pending
        self.steps = deque[Step]()
        self.problems: list[EltError] = []  # errors from the source, raised after the other steps
        self.needs_log = False  # the source's log must be read for this table
        self.staged: Landing | None = None  # the landing that the next build loads
        self.hash_change: HashChange | None = None  # of the staged landing
        self.loads: list[tuple[Landing, TableResult]] = []
        self.end: TableResult | None = None  # the result of the step that did not load
        self.needs_audit = False  # it was refused, or failed, before dbt saw it
        self.seconds = 0.0
        # By landing ID. Copied, because the batch may expire in this run.
        self._read_notes: dict[str, list[str]] = {}
        self._doubts: dict[str, str] = {}

    @property
    def has_failed(self) -> bool:
        return bool(self.end and self.end.status in ("refused", "failed"))

    @contextmanager
    def working(self, context: str = "") -> Iterator[None]:
        """Time the block, and turn any error into a result that stops only this table."""
        started = time.monotonic()
        try:
            yield
        except Exception as error:
            self.needs_audit = True
            status: Status = "refused" if isinstance(error, RefusedError) else "failed"
            self.stop(TableResult(self.name, status, message=context + _explain(error)))
        finally:
            self.seconds += time.monotonic() - started

    def blanked_columns(self) -> list[str]:
        """Return all names of the staged landing's columns that an erasure has blanked."""
        landed = self.staged.blanked if self.staged else ()
        names = {later for name in landed for later in self.pending.rules.later_names(name)}
        return sorted({each.lower() for name in names for each in (name, stored_name(name))})

    def check_hashing(self, landing: Landing) -> None:
        before = last_loaded(self.pending, self.loads[-1][0] if self.loads else None)
        self.hash_change = HashChange(self.pending.rules, before, landing)
        self.hash_change.check()

    def note_load(self, landing: Landing, result: TableResult) -> None:
        warnings = self.hash_change.warnings() if self.hash_change else []
        self.pending.warnings += [each for each in warnings if each not in self.pending.warnings]
        self.staged, self._read_notes[landing.id] = None, landing.notes
        self._doubts = landing.doubts | self._doubts
        self.loads.append((landing, result))

    def doubts(self) -> dict[str, str]:
        """Return the first doubt for each setting."""
        doubts = self._doubts | self.pending.doubts
        for landing in self.pending.landed:
            doubts = landing.doubts | doubts if landing.is_whole else doubts
        return {setting: f"{self.name}: {text}" for setting, text in doubts.items()}

    def stop(self, end: TableResult) -> None:
        landing, self.staged, self.end = self.staged, None, end
        self.steps.clear()
        if not landing or end.status == "skipped":
            return
        options = self.pending.options
        if landing.is_in("landing") and end.status == "refused" and not options.dry_run:
            with suppress(EltError):  # without the marker, the next run just refuses it again
                self.pending.archive.mark_refused(landing, end.message or "")
        advice = self.pending.advice_for(landing)
        is_now = landing.as_of == self.pending.as_of
        start = "" if is_now else f"As of {spell_time(landing.as_of)}: "
        sentence = (end.message or "").rstrip(".")
        stop = "" if sentence.endswith(("?", ";", '"')) else "."
        self.end = replace(end, message=f"{start}{sentence}{stop}{advice}")

    def result(self) -> TableResult:
        landed = [] if self.pending.options.loads else self.pending.landed
        notes = [*self.pending.notes, *self._summary(landed)]
        status: Status
        if self.end:
            status, notes = self.end.status, [*notes, self.end.message or ""]
        elif self.loads or landed:
            status = "loaded" if self.loads else "landed"
        else:
            status, notes = "skipped", [self.pending.idle, *notes]
        result = TableResult(
            self.name, status, seconds=round(self.seconds, 3), message=" ".join(notes) or None
        )
        counts = {name: sum(getattr(r, name) for _, r in self.loads) for name in COUNTS}
        return replace(result, **counts) if self.loads else result

    def _summary(self, landed: list[Landing]) -> list[str]:
        """Describe what was landed or loaded, with times if there were several landings."""
        told: list[tuple[Landing, str | None]] = [(landing, None) for landing in landed]
        told += [
            (landing, r.message if r.status == "loaded" else None) for landing, r in self.loads
        ]
        is_series = len(told) > 1 or bool(told and self.end)
        notes = []
        if replayed := sum(self.pending.is_replayed(landing) for landing, _ in self.loads):
            notes.append(f"The history lacked {counted(replayed, 'load')} of the lake's archive.")
        for landing, message in told:
            notes += landing.notes if landed else self._read_notes[landing.id]
            # A load reports its own gap.
            notes += filter(None, [landing.manifest.gap] if landed else [])
            notes += [f"{spell_time(landing.as_of)}: " * is_series + message] if message else []
        notes = list(dict.fromkeys(notes))
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = ["The manifests and elt_loads have more."]
        times = " to ".join(
            dict.fromkeys(spell_time(each.as_of) for each, _ in told[:1] + told[-1:])
        )
        if landed:
            keys = sum(landing.bare_keys for landing in landed)
            rows = counted(sum(landing.rows for landing in landed) - keys, "row")
            rows += f" and {counted(keys, 'other key')}" * bool(keys)
            return [f"Landed {rows} as of {times}.", *notes]
        verb = "Would load" if self.pending.options.dry_run else "Loaded"
        return [f"{verb} {counted(len(told), 'landing')}, of {times}."] * is_series + notes


def _explain(error: Exception) -> str:
    if isinstance(error, MissingFileError | FileNotFoundError):
        return "A file was moved away while it was in use, probably by another run. Run again."
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'} could not be read or written: {describe_error(error)}."
            " Check your rights, and the free space for temporary files, then run again."
        )
    return explain_error(error)
