"""Reads one source's log for one run, and releases the part of the log that has landed."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

from elt_dbt.errors import EltError
from elt_dbt.ingest.capture.checkpoints import Calendar, Checkpoint, Checkpoints, read_checkpoints
from elt_dbt.ingest.capture.table import TableCapture
from elt_dbt.ingest.lander import RowMeter
from elt_dbt.ingest.options import RunOptions
from elt_dbt.lake.storage.store import Store
from elt_dbt.names import first_of
from elt_dbt.sources.capture.changes import ChangeSpool, TableChanges
from elt_dbt.sources.capture.log import Change, ChangeLog, Commit, LoggedTable
from elt_dbt.sources.reader import SourceError
from elt_dbt.values.times import spell_time

# A smaller clock difference is ignored, so that versions keep the exact times of their commits.
_SAME_CLOCK = timedelta(seconds=1)

# A table that continues from the log: its ID there, its collector and its last checkpoint's index.
_Start = tuple[int, TableChanges, int]


class SourceCapture:
    def __init__(
        self,
        log: ChangeLog,
        source: str,
        tables: Mapping[str, TableCapture],
        captured: Collection[str],
        store: Store,
        options: RunOptions,
    ) -> None:
        """`tables` are selected in this run.

        `captured` names all of the source's captured tables.
        """
        self._log, self._source, self._captured = log, source, captured
        self._by_name, self._tables = tables, list(tables.values())
        self._store, self._options = store, options
        self._checkpoints: Checkpoints | None = None
        self._is_open = False
        self._loss: str | None = None  # why the log lacks commits after some checkpoint
        self.as_of, self.warnings = options.as_of, list[str]()

    def open(self) -> None:
        """Open the log. This must precede the snapshot, so that the log has every later commit."""
        staying = {t.lander.rules.entry.name for t in self._tables if not t.is_ending}
        may_begin = bool(staying) and not self._options.dry_run
        # Starting a new log is also the remedy for a log that cannot be read.
        begins_anew = may_begin and self._options.gives_up_changes and staying == {*self._captured}
        if (obstacle := self._log.open(may_begin=may_begin, begins_anew=begins_anew)) and staying:
            self.warnings.append(f"{self._source}: Its tables are read whole, since {obstacle}.")
            for table in self._tables:
                table.break_reason = "the log could not be read"
        self._is_open = not obstacle

    @contextmanager
    def reading(self, meter: RowMeter) -> Iterator[None]:
        """Read the log up to the source's snapshot. The tables can land inside the block."""
        with closing(ChangeSpool()) as spool:
            self.as_of = self._read(spool, meter) if self._is_open else datetime.now(UTC)
            yield

    def has(self, name: str) -> bool:
        return name in self._by_name

    def land(self, name: str, meter: RowMeter) -> None:
        self._by_name[name].land(meter, self._checkpoints, self.as_of)

    def report_gaps(self) -> None:
        """Add one warning for each cause of a gap. Each table's load also records its own gap."""
        names = defaultdict(list)
        for name, table in self._by_name.items():
            has_gap = table.landed and table.landed.manifest.gap
            if has_gap or (table.is_ending and self._checkpoints and not table.changes):
                names[table.break_reason].append(name)
        self.warnings += [
            f"{self._source}: Changes of {first_of(own, 3)} were not captured, since {reason}."
            for reason, own in names.items()
        ]

    def release(self) -> None:
        """Let the source discard its log up to the point that every table has landed."""
        if not (checkpoints := self._checkpoints) or self._options.dry_run:
            return
        times = dict(checkpoints.tables)
        for table in self._tables:
            name, landed = table.lander.rules.entry.name, table.landed
            if landed and landed.manifest.captured:
                times[name] = landed.manifest.captured.checkpoint
            # A table that failed keeps its checkpoint, unless it needs a full extract anyway.
            elif landed or not (table.changes or table.logged.obstacle):
                times.pop(name, None)
        times = {name: time for name, time in times.items() if name in self._captured}
        oldest = min(times.values(), default=self.as_of)
        checkpoints.tables = times
        checkpoints.kept = [each for each in checkpoints.kept if each.time >= oldest]
        try:
            self._log.release(checkpoints.kept[0].position)
            checkpoints.released = checkpoints.kept[0].position
            checkpoints.save(self._store)
        except EltError as error:
            self.warnings.append(f"{self._source}: The next run releases the log. {error}")

    def _read(self, spool: ChangeSpool, meter: RowMeter) -> datetime:
        checkpoint = self._take_checkpoint()
        checkpoints = self._usable_checkpoints(checkpoint)
        self._describe()
        starts = self._plan(checkpoints, spool)
        checkpoints.kept.append(checkpoint)
        calendar = Calendar(checkpoints.kept)
        self._take_changes(checkpoints, starts, calendar, meter)
        spool.flush()
        checkpoint.time = calendar.end()
        _wait_until(checkpoint.time)
        # Save the checkpoints before anything lands. Otherwise a killed run could leave a landing
        # whose later changes the next run releases.
        for table in self._tables:
            if not table.logged.obstacle and not table.changes:
                checkpoints.tables[table.lander.rules.entry.name] = checkpoint.time
        checkpoints.save(self._store)
        self._checkpoints = checkpoints
        return checkpoint.time

    def _take_checkpoint(self) -> Checkpoint:
        asked, (position, theirs) = datetime.now(UTC), self._log.now()
        ours = min(max(theirs, asked), datetime.now(UTC))
        offset = ours - theirs if abs(ours - theirs) > _SAME_CLOCK else timedelta()
        if offset:
            side = "behind" if offset > timedelta() else "ahead of"
            self.warnings.append(
                f"{self._source}: Its clock is {abs(offset).total_seconds():,.0f} s {side} this"
                " machine's, so its commits' times were moved by that much. Synchronize the clocks."
            )
        clock = (theirs + offset).astimezone(UTC)
        return Checkpoint(time=clock, clock=clock, offset=offset, position=position)

    def _usable_checkpoints(self, now: Checkpoint) -> Checkpoints:
        """Return the stored checkpoints after which the log still has every commit."""
        source, target = self._source, self._options.target_name
        stored = read_checkpoints(self._store, source, target)
        usable = Checkpoints(source=source, target=target, log=self._log.name)
        for checkpoint in stored.kept if stored.log == usable.log else []:
            if loss := self._log.loss_since(checkpoint.position, now.position):
                self._loss = loss
            else:
                usable.kept.append(checkpoint)
        times = {checkpoint.time for checkpoint in usable.kept}
        usable.tables = {name: time for name, time in stored.tables.items() if time in times}
        if usable.kept and stored.released:
            usable.released = stored.released
            now.doubt = self._log.doubt(stored.released, usable.kept[-1].position, now.position)
        return usable

    def _describe(self) -> None:
        wanted = [table.wanted for table in self._tables]
        found = iter(self._log.describe([each for each in wanted if not isinstance(each, str)]))
        for table, each in zip(self._tables, wanted, strict=True):
            table.logged = LoggedTable(each) if isinstance(each, str) else next(found)

    def _plan(self, checkpoints: Checkpoints, spool: ChangeSpool) -> list[_Start]:
        starts = []
        for table in self._tables:
            if (start := table.find_start(checkpoints, self._loss)) is not None:
                checkpoints.tables[table.lander.rules.entry.name] = checkpoints.kept[start].time
                starts.append((table.logged.id, table.take_changes(spool), start))
        return starts

    def _take_changes(
        self,
        checkpoints: Checkpoints,
        starts: list[_Start],
        calendar: Calendar,
        meter: RowMeter,
    ) -> None:
        takers: dict[int, list[tuple[TableChanges, int]]] = {}  # two histories may share a table
        for id, changes, start in starts:
            takers.setdefault(id, []).append((changes, start))
        wanted = {id: min(start for _, start in own) for id, own in takers.items()}
        positions = [checkpoint.position for checkpoint in checkpoints.kept]
        seen_by, date = 0, self.as_of
        for count, event in enumerate(self._log.read(positions, wanted)):
            if isinstance(event, Change):
                for changes, start in takers[event.table]:
                    if start < seen_by:
                        changes.add(event, date)
            elif isinstance(event, Commit):
                seen_by = event.seen_by
                date = calendar.date(*event).replace(tzinfo=None)
            else:
                for changes, _ in takers[event.table]:
                    changes.observe(event)
            if not count % 10_000:
                meter.count(f"the log of {self._source}", count, 0)


def _wait_until(as_of: datetime) -> None:
    """Wait until `as_of` has passed, because no load may be dated in the future."""
    if (ahead := as_of - datetime.now(UTC)) > 2 * _SAME_CLOCK:
        raise SourceError(
            f"The last capture is dated {spell_time(as_of)}, which this machine's clock has not"
            " reached. Correct the clock, or run again after that time."
        )
    time.sleep(max(ahead.total_seconds(), 0))
