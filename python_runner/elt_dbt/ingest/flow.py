"""One table's way through a command: step by step, up to the first that does not load."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

from elt_dbt.errors import EltError, RefusedError, explain_error
from elt_dbt.ingest.lander import OnRows
from elt_dbt.ingest.schedule import Schedule, Step
from elt_dbt.ingest.wanted import Wanted
from elt_dbt.ingest.warehouse import Warehouse
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.storage.store import MissingFileError
from elt_dbt.names import counted
from elt_dbt.results import Status, TableResult
from elt_dbt.secrets import describe_error
from elt_dbt.values.times import spell_time

_COUNTS = ("new", "changed", "deleted", "identical")
_MAX_NOTES = 12


class Flow:
    def __init__(self, name: str) -> None:
        self.name, self.steps = name, deque[Step]()
        self.schedule: Schedule | None = None
        self.staged: Landing | None = None  # for the next build
        self.loads: list[tuple[Landing, TableResult]] = []
        self._end: TableResult | None = None  # the step that did not load
        self._is_audited, self._seconds = False, 0.0

    @property
    def has_stopped(self) -> bool:
        return self._end is not None

    def skip(self, reason: str) -> None:
        self._end = TableResult(self.name, "skipped", message=reason)

    def plan(self, make_schedule: Callable[[], Schedule], on_rows: OnRows) -> None:
        with self._working():
            self.schedule = make_schedule()
            self.steps.extend(self.schedule.steps(on_rows))

    def land_next(self, on_rows: OnRows) -> None:
        """Takes the next step as far as the lake."""
        if not self.steps or not self.schedule:
            return
        step, shelf, lander = self.steps.popleft(), self.schedule.shelf, self.schedule.lander
        with self._working():
            if isinstance(step, EltError):
                raise step
            self.staged = step if isinstance(step, Landing) else None
            if isinstance(step, datetime) and lander:
                outdated = [landing for landing in shelf.waiting() if landing.as_of == step]
                self.staged = lander.land(step, on_rows, is_dated=True)
                self.schedule.landed += filter(None, [self.staged])
                for landing in outdated:
                    shelf.remove(landing)
                if not self.staged:
                    raise RefusedError(
                        f"The file of {spell_time(step)} has no row and no column. Move it away."
                    )

    def stage(self, warehouse: Warehouse, wanted: Wanted) -> None:
        with self._working():
            if self.staged and self.schedule:
                theirs, ours = self.staged.manifest.target, self.schedule.order.target
                if theirs and ours and theirs != ours:
                    raise EltError(
                        f"{self.staged.place} was extracted for the target {theirs}, whose source"
                        f" differs from that of {ours}. Give each target a lake of its own, as with"
                        " lake: {url: \"lake/{{ var('target') }}\"}."
                    )
                renames = wanted.renames([column.name for column in self.staged.columns])
                warehouse.stage(self.name, self.staged, renames)

    def word_for_dbt(self) -> dict[str, str | None]:
        """What the history's model is to do. It writes a refusal to the audit, once."""
        if self.staged:
            return {"id": self.staged.id}
        if not self._end:
            return {"skipped": self.schedule.idle if self.schedule else None}
        is_repeated = self._end.status == "refused" and self._is_audited
        self._is_audited = True
        return {"failed" if is_repeated else self._end.status: self._end.message}

    def settle(self, result: TableResult, batch: str) -> None:
        """Takes in what dbt made of the staged landing."""
        self._seconds += result.seconds
        if not self.staged or not self.schedule:
            if not self._end and result.status != "skipped":
                self._stop(result)
            return
        landing, self._is_audited = self.staged, result.status != "loaded"
        if result.new is not None:  # committed, even if a hook has failed since
            self.staged = None
            self.loads.append((landing, result))
            with self._working("The load was committed, and the next run archives it. "):
                if landing.is_in("landing"):
                    self.schedule.shelf.archive(landing, batch)
        if result.status == "skipped" and (result.message or "").startswith("Already loaded"):
            self.staged, self.schedule.idle = None, result.message or ""  # by another run
        elif result.status != "loaded":
            self._stop(result)

    def expire(self, days: dict[str, int]) -> None:
        with self._working("Expired batches could not be removed. "):
            for extract in days if self.schedule and not self._end else []:
                if days[extract] and self.schedule:
                    self.schedule.shelf.expire(extract, days[extract])

    def result(self) -> TableResult:
        schedule = self.schedule
        landed = schedule.landed if schedule and not schedule.order.loads else []
        notes = [*(schedule.notes if schedule else []), *self._story(landed)]
        status: Status
        if self._end:
            status, notes = self._end.status, [*notes, self._end.message or ""]
        elif self.loads or landed:
            status = "loaded" if self.loads else "landed"
        else:
            status, notes = "skipped", [schedule.idle if schedule else "", *notes]
        result = TableResult(
            self.name, status, seconds=round(self._seconds, 3), message=" ".join(notes) or None
        )
        counts = {name: sum(getattr(r, name) for _, r in self.loads) for name in _COUNTS}
        return replace(result, **counts) if self.loads else result

    def _story(self, landed: list[Landing]) -> list[str]:
        """What came of the landings so far, with their times if they were several."""
        told: list[tuple[Landing, str | None]] = [(landing, None) for landing in landed]
        told += [
            (landing, r.message if r.status == "loaded" else None) for landing, r in self.loads
        ]
        is_series = len(told) > 1 or bool(told and self._end)
        notes = []
        for landing, message in told:
            notes += [note for manifest in landing.manifests.values() for note in manifest.notes]
            notes += [f"{spell_time(landing.as_of)}: " * is_series + message] if message else []
        notes = list(dict.fromkeys(notes))
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = ["The manifests and elt_loads have more."]
        times = " to ".join(
            dict.fromkeys(spell_time(each.as_of) for each, _ in told[:1] + told[-1:])
        )
        if landed:
            rows = counted(sum(landing.rows for landing in landed), "row")
            return [f"Landed {rows} as of {times}.", *notes]
        verb = "Would load" if self.schedule and self.schedule.order.rehearsal else "Loaded"
        return [f"{verb} {counted(len(told), 'landing')}, of {times}."] * is_series + notes

    @contextmanager
    def _working(self, context: str = "") -> Iterator[None]:
        """Whatever goes wrong stops this table alone."""
        started = time.monotonic()
        try:
            yield
        except Exception as error:
            status: Status = "refused" if isinstance(error, RefusedError) else "failed"
            self._stop(TableResult(self.name, status, message=context + _explain(error)))
        finally:
            self._seconds += time.monotonic() - started

    def _stop(self, end: TableResult) -> None:
        landing, self.staged, self._end = self.staged, None, end
        self.steps.clear()
        if not landing or not self.schedule or end.status == "skipped":
            return
        sequel = ""
        if landing.is_in("landing") and not self.schedule.order.rehearsal:
            if end.status == "refused":
                with suppress(EltError):  # without the mark, it is tried and refused once more
                    self.schedule.shelf.mark_refused(landing, end.message or "")
            if not self.schedule.yields(landing):
                sequel = (
                    f" The landing waits in {landing.place}, and the next run tries it again. To"
                    " give it up, delete that folder."
                )
        is_current = landing.as_of == self.schedule.order.as_of
        start = "" if is_current else f"As of {spell_time(landing.as_of)}: "
        self._end = replace(
            end, message=f"{start}{(end.message or '').rstrip('.')}.{sequel}".replace("?.", "?")
        )


def _explain(error: Exception) -> str:
    if isinstance(error, MissingFileError | FileNotFoundError):
        return "A file was moved away while it was in use, probably by another run. Run again."
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'} could not be read or written: {describe_error(error)}."
            " Check your rights, and the free space for temporary files, then run again."
        )
    return explain_error(error)
