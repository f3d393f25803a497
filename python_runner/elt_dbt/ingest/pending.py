"""Decides which of a table's landings and dated files are loaded, and in which order."""

from collections.abc import Collection
from datetime import UTC, datetime

from elt_dbt.config import Source, Table
from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.capture.backlog import Backlog, holds_changes
from elt_dbt.ingest.catch_up import CatchUp
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.corrections import unrepeated_corrections
from elt_dbt.ingest.erased_files import forgotten_erasures
from elt_dbt.ingest.lander import Lander
from elt_dbt.ingest.position import Position
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.ingest.waiting import WaitingLandings
from elt_dbt.lake.landing import Landing
from elt_dbt.sources.reader import SourceError
from elt_dbt.values.times import spell_time

# A landing, the time of a dated file that has yet to land, or the error that stops the table.
Step = Landing | datetime | EltError

_ERASED_BATCH_NOTE = (
    "Archived batches that an erasure has changed stand in for their files. To read such a file"
    " again, delete its batch's folder."
)


class PendingLoads:
    def __init__(
        self,
        name: str,
        source: Source,
        rules: ColumnRules,
        own: OwnLandings,
        position: Position,
        lander: Lander | None,
    ) -> None:
        """`name` is the source's name. Without a `lander`, the source is not read."""
        self.own, self.archive, self.options = own, own.archive, own.options
        self.position, self.lander, self._settings = position, lander, rules.entry.settings
        self.rules = rules
        self.as_of = self.options.as_of  # the time of this run's extract
        self.files: dict[datetime, str] | None = None  # if the source has dated files
        self.landed: list[Landing] = []  # by this run
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.doubts: dict[str, str] = {}  # about the names of the table's files
        self.idle = "Nothing is waiting in the lake."  # the message if there is nothing to load
        self.waiting = WaitingLandings(own, position, rules, self.notes)
        can_read_all = _can_read_all(source, self._settings)
        self._catch_up = CatchUp(own, position, name, self._settings, can_read_all, self.warnings)
        self._batches: dict[datetime, Landing] = {}  # archived batches that this run will load

    @property
    def _compares(self) -> bool:
        return bool(self.lander and self.options.dry_run and self.options.dry_run.compares)

    def find_files(self, lander: Lander) -> None:
        try:
            self.files = lander.deliveries.dated()
            self.doubts = lander.deliveries.doubts()
        except SourceError:
            if not (self.options.is_backfill and self.archive.archived()):
                raise
            self.notes.append("The source's files are not there, so the archive alone was read.")

    def find_batches(self) -> None:
        """Find the archived batches that the history lacks. Raises if the table cannot continue."""
        if self.options.loads and not self._compares:
            self._catch_up.look()
            self._batches = self._catch_up.batches(self.files or ())

    def needs_extract(self) -> bool:
        """Whether to extract the source's current rows in this run."""
        if self.files is not None or self.options.is_backfill:
            return False
        if self.lander and (awaited := self.lander.deliveries.awaited(None)):
            self.idle = f"The delivery waits for {awaited}."
            return False
        if self._settings.load == "append":
            raise RefusedError(
                "load: append takes only dated files, since each run would add all rows again. Put"
                " the date in each file's name, as in sales_2024-01-31.csv, set date_pattern for"
                " names of another kind, or use load: full."
            )
        if self._compares:
            return True
        as_of, last = self.as_of, self.position.last
        until = max([*self._batches, *([last.as_of] if last else [])], default=None)
        _check_time(as_of, until)
        if as_of == until:
            self.idle = f"Already loaded as of {spell_time(as_of)}."
            return False
        if any(each.as_of == as_of and not each.was_refused for each in self.own.waiting()):
            self.idle = f"Already landed as of {spell_time(as_of)}."
            return False
        return True

    def base(self) -> Landing | None:
        """Return the landing whose watermark an incremental extract starts from, if there is one.

        The load later checks that this landing was loaded first.
        """
        waiting, last = self.own.waiting(), self.position.last
        if self._compares or self.options.full or any(each.was_refused for each in waiting):
            return None
        if not self.options.loads:
            newest = [*filter(None, [next(self.own.newest_first(), None)]), *waiting]
            base = newest[-1] if newest else None
        elif (
            waiting
            or self._catch_up.ahead
            or not last
            or last.state.get("needs_all_rows")
            or last.watermark is None
        ):
            base = None
        else:
            base = self.archive.find(last.state.get("landing", ""))
        is_usable = base and not base.was_undone and self.own.is_own(base)
        return base if base and is_usable and base.as_of < self.as_of else None

    def last_landing(self) -> Landing | None:
        """Return the last landing that was loaded. With --land-only, take it from the archive."""
        if not self.options.loads:
            return next(self.own.newest_first(), None)
        last = self.position.last
        return self.archive.find(last.state.get("landing", "")) if last else None

    def was_undone(self) -> bool:
        """Whether the history's most recent event was an undo."""
        if record := self.position.record:
            return bool(record.undo)
        newest = next(filter(self.own.is_own, reversed(self.archive.whole_archive())), None)
        return bool(newest and newest.was_undone)

    def backlog(self) -> Backlog:
        if self._batches:
            start: Landing | None = self._batches[max(self._batches)]
        else:
            start = None if self._catch_up.ahead or self.was_undone() else self.last_landing()
        return Backlog(start, self.own.waiting())

    def note_extract(self, landing: Landing | None) -> None:
        if landing:
            self.landed.append(landing)
        else:
            self.idle = "The source has returned no row yet, so its columns are unknown."

    def steps(self) -> list[Step]:
        """Return what to load, oldest first, after setting aside the landings that are obsolete."""
        if self._compares:
            return [*self.landed] if self.files is None else self._file_to_compare(self.files)
        if self.options.loads and not self.options.allow_gaps:
            self.waiting.set_aside_stranded(self.backlog())
        self.waiting.set_aside_replaced()
        if self.files is not None:
            self.waiting.set_aside_without_file(self.files)
        steps: dict[datetime, Step] = {}
        if self.options.loads:
            is_copy = self.options.is_backfill and self.options.from_target
            steps |= self._batches | {e.as_of: e for e in self.own.waiting() if not is_copy}
        if self.files is not None:
            steps |= self._file_steps(self.files)
        if self.options.loads:
            steps = self._without_gaps(steps)
        is_bounded = self.files or self.options.is_backfill
        due = [time for time in sorted(steps) if time <= self.options.as_of or not is_bounded]
        if later := sorted(steps.keys() - set(due)):
            self.notes.append(f"Anything dated {spell_time(later[0])} or later has to wait.")
        due = self._until_unfinished(due, steps)
        loading = [time for time in due if not isinstance(steps[time], EltError)]
        self.warnings += unrepeated_corrections(self.position.corrections, loading)
        files = [time for time in loading if _is_from_file(self._or_erased_batch(steps[time]))]
        erasures, store = self.position.erasures, self.archive.store
        self.warnings += forgotten_erasures(store, self.rules, erasures, files)
        return [
            *(self._or_erased_batch(steps[time]) for time in due),
            *self._report_other_targets(is_alone=not due),
        ]

    def is_replayed(self, landing: Landing) -> bool:
        return not self.options.is_backfill and self._batches.get(landing.as_of) is landing

    def advice_for(self, landing: Landing) -> str:
        """Return the sentences that tell the user what happens to a landing that failed to load."""
        if self.is_replayed(landing):
            return (
                f" This is the archived batch in {landing.place}, which the history lacks. To go"
                f" on without it, run with {self._catch_up.select} --allow-gaps."
            )
        mode = landing.label.load_under(self._settings.load) if landing.label else None
        is_full = (mode or self._settings.load) == "full" or self._settings.detects_deletes
        if not landing.is_in("landing") or self.options.dry_run or self.files is not None:
            return ""
        if any(holds_changes(each) and each.as_of >= landing.as_of for each in self.own.waiting()):
            return (
                f" It waits in {landing.place}, and later changes wait behind it. To discard those"
                f" changes and read the table in full, run with {self._catch_up.select} --full"
                " --allow-gaps."
            )
        if landing.was_refused and is_full:
            return ""
        if landing.was_refused and any(each.as_of > landing.as_of for each in self.own.waiting()):
            return (
                f" This landing waits in {landing.place}, since no later one has all of its keys."
                " To discard it, delete that folder. That is safe if the source is corrected and"
                " has lost no row. To load all but its bad rows, set skip_when."
            )
        unless = ", unless its new extract has all the same keys" * landing.was_refused
        return (
            f" The landing waits in {landing.place}, and the next run tries it again{unless}. To"
            " discard it, delete that folder."
        )

    def _until_unfinished(self, due: list[datetime], steps: dict[datetime, Step]) -> list[datetime]:
        """Cut `due` off at the first incomplete delivery, which later ones must not overtake."""
        for place, time in enumerate(due):
            is_file = isinstance(steps[time], datetime)
            if is_file and self.lander and (awaited := self.lander.deliveries.awaited(time)):
                words = f"The delivery of {spell_time(time)} waits for {awaited}."
                self.idle = "No dated file is ready."
                self.notes.append(words)
                if due[place + 1 :]:
                    self.warnings.append(f"{words} So do all later ones, unless you move it away.")
                return due[:place]
        return due

    def _or_erased_batch(self, step: Step) -> Step:
        """Use the batch in place of a dated file that still holds what was erased from it."""
        batch = self._catch_up.ahead.get(step) if isinstance(step, datetime) else None
        if not (batch and batch.is_whole and batch.erased is not None):
            return step
        if _ERASED_BATCH_NOTE not in self.notes:
            self.notes.append(_ERASED_BATCH_NOTE)
        return batch

    def _report_other_targets(self, is_alone: bool) -> list[Step]:
        """Warn of other targets' landings, or refuse if there is nothing else to load.

        In that case the user most likely meant to load them.
        """
        options = self.options
        others = self._catch_up.others if options.is_backfill else self.own.passed_over()
        if not others or not options.loads or (options.from_target and not is_alone):
            return []
        words = self.own.describe(others[-1])
        until = self.position.loaded_until
        is_meant = not until or (not options.extracts and others[-1].as_of > until)
        if is_alone and is_meant and not options.reads_now:
            return [RefusedError(words)]
        self.warnings.append(f"A landing was passed over. {words}")
        return []

    def _without_gaps(self, steps: dict[datetime, Step]) -> dict[datetime, Step]:
        """Apply the gap check to archived batches and dated files.

        A waiting landing is checked by its own load, against the landing that it follows.
        """
        again = [t for t, step in steps.items() if t in self._batches or isinstance(step, datetime)]
        gaps = self._catch_up.check_chain(again, self._batches)
        return {time: step for time, step in {**steps, **gaps}.items() if step}

    def _file_to_compare(self, files: dict[datetime, str]) -> list[Step]:
        """Return the time of the file that was loaded last, or else of the newest file."""
        self.idle, last = "The dated file of the last load is gone.", self.position.last
        if last and last.status != "adopted":
            return [last.as_of] if last.as_of in files else []
        return [max(files)] if files else []

    def _file_steps(self, files: dict[datetime, str]) -> dict[datetime, Step]:
        """Return a step for each dated file that is not loaded.

        The file is read even if it has a batch, because it may have been corrected.
        """
        self.idle, newest = "No dated file is waiting.", next(self.own.newest_first(), None)
        if self.lander:
            self.warnings += self.lander.deliveries.changes(self.own, self._settings.load)
        end, done = self._loaded(files) if self.options.loads else self._landed(files, newest)
        return {
            time: time if not end or time > end else _never_loaded(file, end, newest)
            for time, file in files.items()
            if time not in done
        }

    def _loaded(self, files: Collection[datetime]) -> tuple[datetime | None, set[datetime]]:
        """Return the time up to which the history is loaded, and the files that it includes."""
        # A feed's rows do not show which files they came from, but loading a file twice is
        # harmless.
        if self._settings.load == "events" and not self.position.last:
            frozen = self.position.frozen_until
            return frozen, {time for time in files if frozen and time <= frozen}
        loaded = set(filter(self.position.has_loaded, files))
        return self.position.loaded_until, loaded - self._catch_up.never_appended(loaded)

    def _landed(
        self, files: Collection[datetime], newest: Landing | None
    ) -> tuple[datetime | None, set[datetime]]:
        """Like `_loaded`, but for --land-only, which has to rely on the archive."""
        done = {each.as_of for each in self.own.waiting() if not each.was_refused}
        if not newest:
            return None, done
        archived = self.archive.archived()
        start = next(filter(self.own.is_own, archived)).as_of
        done |= {each.as_of for each in archived if each.as_of <= newest.as_of}
        return newest.as_of, done | {time for time in files if time < start}


def _is_from_file(step: Step) -> bool:
    """Whether the step is a dated file, or a dated file's landing that was never loaded."""
    if isinstance(step, Landing):
        return bool(step.is_in("landing") and step.label and step.label.dated_file)
    return isinstance(step, datetime)


def _can_read_all(source: Source, settings: Table) -> bool:
    """Whether a new extract can replace all earlier ones. A feed's source may purge old rows."""
    takes_since = source.kind == "python" and settings.watermark
    is_live = settings.load == "incremental" and (source.url or takes_since)
    return settings.load == "full" or bool(is_live)


def _never_loaded(file: str, end: datetime, newest: Landing | None) -> RefusedError:
    way = (
        "Move the file away or, to rebuild the history with it, rename the history's table and run"
        " backfill."
    )
    if newest and newest.label and not newest.label.dated_file:
        way = (
            "That load was of undated files. If it read these same ones, take back each such load"
            f" with elt-dbt undo, and run again. Otherwise: {way}"
        )
    return RefusedError(
        f"{file} was never loaded, and the history has gone on to {spell_time(end)}. {way}"
    )


def _check_time(as_of: datetime, loaded_until: datetime | None) -> None:
    if as_of > datetime.now(UTC):
        raise RefusedError(
            f"The as-of time {spell_time(as_of)} is in the future. Give a time that has passed, or"
            " omit it to use the current time."
        )
    if loaded_until and as_of < loaded_until:
        raise RefusedError(
            f"This load is as of {spell_time(as_of)}, and the table is already loaded as of"
            f" {spell_time(loaded_until)}. Run again with a later time, or omit it to use the"
            " current time."
        )
