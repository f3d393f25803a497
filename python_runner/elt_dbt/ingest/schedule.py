"""Decides which of a table's landings and dated files are loaded, and in which order."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.dated import dated_files, passed_over, rewritten
from elt_dbt.ingest.lander import Lander, OnRows
from elt_dbt.ingest.order import Order
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.shelf import Shelf
from elt_dbt.sources.reader import SourceError
from elt_dbt.values.times import parse_as_of, spell_time
from elt_dbt.warehouse.audit import Load, Record

# What has landed, the time of a dated file that has not, or why the table goes no further.
Step = Landing | datetime | EltError


@dataclass
class Schedule:
    shelf: Shelf
    lander: Lander | None  # None if the source is not read
    order: Order
    record: Record | None  # None if the warehouse is not asked
    loaded_times: set[datetime]
    is_repeatable: bool  # whether a later reading brings all that an earlier one had
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    idle: str = "Nothing is waiting in the lake."  # what to say if there is no step
    is_dated: bool = False
    landed: list[Landing] = field(default_factory=list)

    @property
    def last(self) -> Load | None:
        return self.record.last if self.record else None

    def steps(self, on_rows: OnRows) -> list[Step]:
        self._settle_loaded()
        if self.lander and self.order.rehearsal and self.order.rehearsal.compares:
            return self._one_whole_reading(self.lander, on_rows)
        files, problem = None, None
        try:
            files = self._dated_files(self.lander) if self.lander else None
            if self.lander and files is None and not self.order.is_backfill:
                self._land_now(self.lander, on_rows)
        except EltError as error:
            problem = error
        self._set_aside_replaced()
        steps: dict[datetime, Step] = dict(self._archive_steps() if self.order.is_backfill else [])
        steps |= {landing.as_of: landing for landing in self.shelf.waiting()}
        if files is not None:
            steps = self._with_files(steps, files)
        if not self.order.loads:
            steps = {time: step for time, step in steps.items() if not isinstance(step, Landing)}
        due = [
            time
            for time in sorted(steps)
            if time <= self.order.as_of or not (files or self.order.is_backfill)
        ]
        if self.order.loads and not self.order.is_backfill and due:
            self._warn_of_archive_ahead(set(steps))
        if later := sorted(steps.keys() - set(due)):
            self.notes.append(f"What is dated {spell_time(later[0])} or later has to wait.")
        return [steps[time] for time in due] + ([problem] if problem else [])

    def yields(self, landing: Landing) -> bool:
        """Whether the next reading of the source will take this landing's place."""
        return self.is_dated or (landing.was_refused and self.is_repeatable)

    def _settle_loaded(self) -> None:
        """A run may have stopped between its load and the archive."""
        self.shelf.finish_archiving()
        if self.record and (undo := self.record.undo):
            self.shelf.mark_undone(undo.state["undone_landings"], undo.batch)
        for landing in self.shelf.waiting():
            if self.last and landing.id == self.last.state.get("landing"):
                self.shelf.archive(landing, self.last.batch)
            elif self.last and landing.as_of == self.last.as_of:
                self._set_aside(landing, "Another of that time is loaded")

    def _one_whole_reading(self, lander: Lander, on_rows: OnRows) -> list[Step]:
        """The source now. Of dated files, the one that was loaded last, or else the newest."""
        if (files := dated_files(lander)) is None:
            landing = lander.land(self.order.as_of, on_rows, is_dated=False)
            self.idle = "The source has given no row yet, so its columns are unknown."
            return [landing] if landing else []
        self.is_dated, self.idle = True, "The dated file of the last load is gone."
        if self.last and self.last.status != "adopted":
            return [self.last.as_of] if self.last.as_of in files else []
        return [max(files)] if files else []

    def _dated_files(self, lander: Lander) -> dict[datetime, str] | None:
        try:
            return dated_files(lander)
        except SourceError:
            if not (self.order.is_backfill and self.shelf.archived()):
                raise
            self.notes.append("The source's files are not there, so the archive alone was read.")
            return None

    def _land_now(self, lander: Lander, on_rows: OnRows) -> None:
        as_of, waiting = self.order.as_of, self.shelf.waiting()
        if as_of > datetime.now(UTC):
            raise RefusedError(
                f"The as-of time {spell_time(as_of)} is in the future. Give a time that has passed,"
                " or none for now."
            )
        if self.last and as_of < self.last.as_of:
            raise RefusedError(
                f"This load is as of {spell_time(as_of)}, and the table is already loaded as of"
                f" {spell_time(self.last.as_of)}. Run again with a later time, or none for now."
            )
        if self.last and as_of == self.last.as_of:
            self.idle = f"Already loaded as of {spell_time(as_of)}."
        elif any(landing.as_of == as_of and not landing.was_refused for landing in waiting):
            self.idle = f"Already landed as of {spell_time(as_of)}."
        elif landing := lander.land(as_of, on_rows, is_dated=False, base=self._base(waiting)):
            self.landed.append(landing)
        else:
            self.idle = "The source has given no row yet, so its columns are unknown."

    def _base(self, waiting: list[Landing]) -> Landing | None:
        """The landing whose watermark narrows the next. The load checks that it came first."""
        earlier = [*self.shelf.archived(), *waiting]
        if any(landing.was_refused for landing in waiting) or (waiting and self.order.loads):
            return None
        if self.order.loads:
            earlier = [
                each for each in earlier if self.last and each.id == self.last.state.get("landing")
            ]
        return earlier[-1] if earlier and earlier[-1].as_of < self.order.as_of else None

    def _set_aside_replaced(self) -> None:
        """A refused landing, and any narrowed one on top of it, yields to a later whole one."""
        blocked: list[Landing] = []
        for landing in self.shelf.waiting():
            manifest = None
            with suppress(RefusedError):
                manifest = landing.manifest if blocked else None
            if landing.was_refused or (manifest and manifest.follows in [b.id for b in blocked]):
                blocked.append(landing)
            elif manifest:
                for earlier in blocked:
                    if earlier.as_of == landing.as_of or (
                        self.is_repeatable and not manifest.dated_file
                    ):
                        self._set_aside(earlier, "A later one has replaced it")
                blocked = []

    def _set_aside(self, landing: Landing, reason: str) -> None:
        self.shelf.set_aside(landing)
        self.notes.append(
            f"The landing of {spell_time(landing.as_of)} was not loaded. {reason}, and it is kept"
            f" in {landing.place}."
        )

    def _archive_steps(self) -> list[tuple[datetime, Step]]:
        archived = self.shelf.archived()
        ahead = [each for each in archived if not self.last or each.as_of > self.last.as_of]
        # Retention may have removed the oldest batches of one extract before those of another.
        while (
            ahead
            and not self.last
            and not ahead[0].is_whole
            and any(each.is_whole for each in ahead)
        ):
            self.notes.append(f"{ahead.pop(0).place} is not whole, so the history starts later.")
        behind = [each for each in archived if self.last and each.as_of <= self.last.as_of]
        if missed := [each for each in behind if each.as_of not in self.loaded_times]:
            self.warnings.append(
                f"{missed[0].place} is older than the history's last load, and is not part of it."
                " To rebuild the history, rename its table and backfill again."
            )
        # Of two batches of one time, a whole one and then the later one counts.
        return [(each.as_of, each) for each in sorted(ahead, key=lambda each: each.is_finished)]

    def _warn_of_archive_ahead(self, coming: set[datetime]) -> None:
        times = {each.as_of for each in self.shelf.archived()} - coming
        if ahead := [time for time in times if not self.last or time > self.last.as_of]:
            self.warnings.append(
                f"The lake's archive has loads from {spell_time(min(ahead))} on that this history"
                " lacks. If they are another target's, give each target its own lake. Otherwise,"
                " to have them, rename the history's table and run backfill."
            )

    def _with_files(
        self, steps: dict[datetime, Step], files: dict[datetime, str]
    ) -> dict[datetime, Step]:
        """A file that is still there is read again, since it may have been corrected."""
        archived = self.shelf.archived()
        if self.order.loads:
            adopted = self.last and self.last.state.get("adopted_at")
            start = parse_as_of(adopted) if adopted else None
            loaded, end = self.loaded_times, self.last.as_of if self.last else None
        else:  # without the warehouse, the lake tells what is loaded, as far back as it is kept
            loaded = {landing.as_of for landing in archived}
            start, end = min(loaded, default=None), max(loaded, default=None)
        self.is_dated, self.idle = True, "No dated file is waiting."
        if archived and self.lander:
            self.warnings += rewritten(self.lander, archived[-1])
        for landing in self.shelf.waiting():
            if landing.was_refused and landing.as_of not in files:
                self._set_aside(landing, "Its file is gone")
                steps.pop(landing.as_of, None)
        landed = {landing.as_of for landing in self.shelf.waiting() if not landing.was_refused}
        for time in files:
            if (not end or time > end) and (self.order.loads or time not in landed):
                steps[time] = time
        return {**steps, **(passed_over(files, loaded, start, end) if end else {})}
