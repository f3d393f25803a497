"""Decides which of a table's landings and dated files are loaded, and in which order."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.lander import Lander
from elt_dbt.ingest.options import RunOptions
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.landing import Landing
from elt_dbt.sources.reader import SourceError
from elt_dbt.values.times import parse_as_of, spell_time
from elt_dbt.warehouse.audit import Load, Record

# What has landed, the time of a dated file that has not, or why the table goes no further.
Step = Landing | datetime | EltError


@dataclass
class PendingLoads:
    archive: TableArchive
    lander: Lander | None  # None if the source is not read
    options: RunOptions
    is_repeatable: bool  # whether a later reading brings all that an earlier one had
    record: Record | None  # None if the warehouse is not asked
    loaded_times: set[datetime]
    files: dict[datetime, str] | None = None  # if the source has dated files
    landed: list[Landing] = field(default_factory=list)  # by this run
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    idle: str = "Nothing is waiting in the lake."  # what to say if there is no step

    @property
    def last(self) -> Load | None:
        return self.record.last if self.record else None

    @property
    def _compares(self) -> bool:
        return bool(self.lander and self.options.dry_run and self.options.dry_run.compares)

    def recover(self) -> None:
        """A run may have stopped between its load and the archive."""
        self.archive.finish_archiving()
        if self.record and (undo := self.record.undo):
            self.archive.mark_undone(undo.state["undone_landings"], undo.batch)
        for landing in self.archive.waiting():
            if self.last and landing.id == self.last.state.get("landing"):
                self.archive.keep(landing, self.last.batch)
            elif self.last and landing.as_of == self.last.as_of:
                self._set_aside(landing, "Another of that time is loaded")

    def find_files(self, lander: Lander) -> None:
        try:
            self.files = lander.dated_files()
        except SourceError:
            if not (self.options.is_backfill and self.archive.archived()):
                raise
            self.notes.append("The source's files are not there, so the archive alone was read.")

    def needs_extract(self) -> bool:
        """Whether the source is to be read as it is now."""
        if self.files is not None or self.options.is_backfill:
            return False
        if self._compares:
            return True
        as_of, waiting = self.options.as_of, self.archive.waiting()
        self._check_time(as_of)
        if self.last and as_of == self.last.as_of:
            self.idle = f"Already loaded as of {spell_time(as_of)}."
            return False
        if any(landing.as_of == as_of and not landing.was_refused for landing in waiting):
            self.idle = f"Already landed as of {spell_time(as_of)}."
            return False
        return True

    def base(self) -> Landing | None:
        """The landing that an incremental extract follows. The load checks that it came first."""
        waiting, loads = self.archive.waiting(), self.options.loads
        if self._compares or any(each.was_refused or loads for each in waiting):
            return None
        earlier = [*self.archive.archived(), *waiting]
        if loads:
            earlier = [e for e in earlier if self.last and e.id == self.last.state.get("landing")]
        return earlier[-1] if earlier and earlier[-1].as_of < self.options.as_of else None

    def note_extract(self, landing: Landing | None) -> None:
        if landing:
            self.landed.append(landing)
        else:
            self.idle = "The source has given no row yet, so its columns are unknown."

    def steps(self) -> list[Step]:
        if self._compares:
            return [*self.landed] if self.files is None else self._file_to_compare(self.files)
        self._set_aside_replaced()
        steps: dict[datetime, Step] = dict(
            self._archive_steps() if self.options.is_backfill else []
        )
        steps |= {landing.as_of: landing for landing in self.archive.waiting()}
        if self.files is not None:
            steps = self._with_files(steps, self.files)
        if not self.options.loads:
            steps = {time: step for time, step in steps.items() if not isinstance(step, Landing)}
        is_bounded = self.files or self.options.is_backfill
        due = [time for time in sorted(steps) if time <= self.options.as_of or not is_bounded]
        if self.options.loads and not self.options.is_backfill and due:
            self._warn_of_archive_ahead(set(steps))
        if later := sorted(steps.keys() - set(due)):
            self.notes.append(f"What is dated {spell_time(later[0])} or later has to wait.")
        return [steps[time] for time in due]

    def yields(self, landing: Landing) -> bool:
        """Whether the next reading of the source will take this landing's place."""
        return self.files is not None or (landing.was_refused and self.is_repeatable)

    def _file_to_compare(self, files: dict[datetime, str]) -> list[Step]:
        """The one that was loaded last, or else the newest."""
        self.idle = "The dated file of the last load is gone."
        if self.last and self.last.status != "adopted":
            return [self.last.as_of] if self.last.as_of in files else []
        return [max(files)] if files else []

    def _check_time(self, as_of: datetime) -> None:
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

    def _set_aside_replaced(self) -> None:
        """A refused landing, and any incremental one on top of it, yields to a later full one."""
        blocked: list[Landing] = []
        for landing in self.archive.waiting():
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
        self.archive.set_aside(landing)
        self.notes.append(
            f"The landing of {spell_time(landing.as_of)} was not loaded. {reason}, and it is kept"
            f" in {landing.place}."
        )

    def _archive_steps(self) -> list[tuple[datetime, Step]]:
        archived = self.archive.archived()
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
        times = {each.as_of for each in self.archive.archived()} - coming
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
        archived = self.archive.archived()
        if self.options.loads:
            adopted = self.last and self.last.state.get("adopted_at")
            start = parse_as_of(adopted) if adopted else None
            loaded, end = self.loaded_times, self.last.as_of if self.last else None
        else:  # without the warehouse, the lake tells what is loaded, as far back as it is kept
            loaded = {landing.as_of for landing in archived}
            start, end = min(loaded, default=None), max(loaded, default=None)
        self.idle = "No dated file is waiting."
        if archived and self.lander:
            self.warnings += [
                f"{name} has changed since it was loaded, and a dated file is loaded once. To load"
                " it, give it a later date."
                for name in self.lander.rewritten_files(archived[-1])
            ]
        for landing in self.archive.waiting():
            if landing.was_refused and landing.as_of not in files:
                self._set_aside(landing, "Its file is gone")
                steps.pop(landing.as_of, None)
        landed = {landing.as_of for landing in self.archive.waiting() if not landing.was_refused}
        for time, file in files.items():
            if not end or time > end:
                steps |= {time: time} if self.options.loads or time not in landed else {}
            elif time >= (start or time) and time not in loaded:
                steps[time] = RefusedError(
                    f"{file} was never loaded, and the history has gone on to {spell_time(end)}."
                    " Move the file away or, to rebuild the history with it, rename the history's"
                    " table and run backfill."
                )
        return steps
