"""A run of external tables, from top to bottom: extract, stage, load and archive.

All tables move together, in rounds. Tables with several landings catch up first, so that every
last landing is part of one dbt build.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from elt_dbt.config import Config
from elt_dbt.config.lock import Lock
from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.capture.checkpoints import FOLDER, abandoned_slots
from elt_dbt.ingest.capture.table import needs_log
from elt_dbt.ingest.instants import SourceInstant
from elt_dbt.ingest.lander import RowMeter
from elt_dbt.ingest.options import RunOptions
from elt_dbt.ingest.planner import TablePlanner
from elt_dbt.ingest.retention import expire
from elt_dbt.ingest.rounds import Rounds
from elt_dbt.ingest.stages import Stages
from elt_dbt.ingest.table_run import TableRun
from elt_dbt.lake.claims import claimed
from elt_dbt.lake.dry_run import dry_run_lake
from elt_dbt.lake.gitignore import ignore_in_git
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.storage import open_lake
from elt_dbt.lake.storage.store import Store
from elt_dbt.names import a_few_of_each
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Progress
from elt_dbt.sources.project_modules import sharing_imports
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.build import Build, BuildScope
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.session import Session


class Pipeline:
    def __init__(self, dbt: Dbt, config: Config, lock: Lock, options: RunOptions) -> None:
        self._dbt = dbt.with_late(elt_as_of=options.as_of.isoformat())
        self._config, self._lock, self._options = config, lock, options
        self._stop, self._threads = threading.Event(), dbt.threads or 4
        self._store: Store = open_lake(config.lake, dbt.root)

    def run(self, names: list[str], scope: BuildScope | None = None) -> Build:
        """Extracts and loads these tables. With a `scope`, the last dbt build covers all of it."""
        if names and self._options.loads:
            with self._dbt.session() as session:
                self._stages(session).check_lake()
                self._options = replace(self._options, target=session.target)
        with ExitStack() as cleanup, sharing_imports():
            if dry_run := self._options.dry_run:
                lake = dry_run_lake(self._store, dry_run.token, dry_run.stale_before)
                self._store = cleanup.enter_context(lake)
            elif names:
                self._claim_lake(names, cleanup)
            planner = TablePlanner(self._dbt, self._config, self._lock, self._store, self._options)
            tables = planner.table_runs(names)
            self._read_sources(self._look, [table for table in tables if not table.end])
            warnings = self._extract_all(planner, [table for table in tables if not table.end])
            built = self._load_all(tables, scope) if self._options.loads else self._land_all(tables)
        own = set(names)
        built.tables = [table for table in built.tables if table.name not in own]
        built.tables += [table.result() for table in tables]
        built.warnings += warnings
        built.warnings += a_few_of_each([each for t in tables for each in t.doubts().items()])
        built.warnings += [f"{t.name}: {warning}" for t in tables for warning in t.pending.warnings]
        built.from_the_past = [t.name for t in tables if t.pending.files or not t.pending.landed]
        return built

    def _stages(self, session: Session) -> Stages:
        return Stages(session, self._store, self._config.lake, self._options)

    def _claim_lake(self, names: list[str], cleanup: ExitStack) -> None:
        entries = [entry for _, _, entry in self._lock.entries()]
        folders = [entry.name for entry in entries if entry.node in names]
        ignore_in_git(self._store, folders, known=[entry.name for entry in entries])
        # The captured tables of a source share its checkpoints.
        captured = self._lock.captured_tables()
        logs = [f"{FOLDER}/{name}" for name, own in captured.items() if {*own} & {*folders}]
        has_waited = cleanup.enter_context(claimed(self._store, folders + logs))
        if has_waited and not self._options.is_dated:  # the other run may have a later time
            self._options = replace(self._options, as_of=datetime.now(UTC))
            self._dbt = self._dbt.with_late(elt_as_of=self._options.as_of.isoformat())

    def _look(self, table: TableRun) -> None:
        """Finds what the lake and the source's files hold for the table."""
        pending = table.pending
        with table.working():
            pending.waiting.check_former_folder()
            pending.waiting.recover()
            with _noting(table.problems):  # what is waiting in the lake still loads
                if pending.lander:
                    pending.find_files(pending.lander)
            pending.find_batches()
            if pending.lander and self._config.sources[table.source].kind == "url":
                table.needs_log = needs_log(pending, table.entry.settings)

    def _extract_all(self, planner: TablePlanner, tables: list[TableRun]) -> list[str]:
        """Reads one source after another, so that no source is kept locked. Returns warnings."""
        meter, options = RowMeter(self._options.progress, self._stop), self._options
        with ExitStack() as cleanup:  # after Ctrl+C, some tables never start
            instants = {}
            for source in dict.fromkeys(table.source for table in tables):
                own = [table for table in tables if table.source == source]
                instant = SourceInstant(own, planner.capture(source, own), meter)
                instants[source] = cleanup.enter_context(closing(instant))
            self._read_sources(lambda table: self._extract(instants[table.source], table), tables)
        warnings = [warning for instant in instants.values() for warning in instant.warnings]
        if options.reads_now and tables:
            captured = self._lock.captured_tables()
            warnings += abandoned_slots(self._store, captured, options.target_name)
        return warnings

    def _extract(self, instant: SourceInstant, table: TableRun) -> None:
        """Reads the source into the lake, and lists what there is to load, oldest first."""
        with instant.for_one_table(), table.working():
            with _noting(table.problems):
                if not table.problems:
                    instant.extract(table)
            table.steps.extend([*table.pending.steps(), *table.problems])

    def _land_all(self, tables: list[TableRun]) -> Build:
        while any(table.steps for table in tables):
            self._take_steps(tables, self._options.progress)
        return Build(as_of=self._as_of(tables))

    def _load_all(self, tables: list[TableRun], scope: BuildScope | None) -> Build:
        rounds = Rounds(
            self._dbt, [t.name for t in tables], self._stages, self._options, self._stop
        )
        builds = [Build(), *self._catch_up(rounds, tables, left=1 if scope else 0)]
        if scope:
            self._take_steps(tables, self._options.progress)
            builds.append(rounds.load(tables, scope))
        built, errors = builds[-1], [error for each in builds for error in each.errors]
        built.warnings += rounds.warnings
        built.batch = built.batch or self._options.batch
        built.warnings += self._audit_stops(tables, built.batch)
        if scope:
            self._expire(tables)
        # If only dated files or earlier landings were loaded, their time is the run's.
        times = [landing.as_of for table in tables for landing, _ in table.loads]
        loaded = {table.name for table in built.tables if table.status == "loaded"}
        is_now = not times or loaded - {table.name for table in tables}
        as_of = self._as_of(tables) if is_now else max(times)
        return replace(built, as_of=as_of, errors=list(dict.fromkeys(errors)))

    def _catch_up(self, rounds: Rounds, tables: list[TableRun], left: int) -> Iterator[Build]:
        """Loads until each table has `left` steps. Only the first and last rounds use dbt build."""
        total = max((len(table.steps) for table in tables), default=0)

        def next_round(left: int) -> list[TableRun]:
            most = max((len(table.steps) for table in tables), default=0)
            behind = [table for table in tables if len(table.steps) > left]
            if behind and self._options.progress:
                others = " and others" * (len(behind) > 1)
                self._options.progress(total - most, total, f"loading {behind[0].name}{others}")
            self._take_steps(behind, None)
            return behind

        if behind := next_round(left):
            yield rounds.load(behind, None)
        far_behind = [table for table in tables if len(table.steps) > 1]
        # Only dbt build runs models in the order of their refs.
        needs_dbt = self._options.dry_run or any(self._dbt.model(t.name).refs for t in far_behind)
        if far_behind and not needs_dbt:
            with rounds.without_builds(far_behind) as load:
                while behind := next_round(1):
                    yield load(behind)
        while behind := next_round(left):
            yield rounds.load(behind, None)

    def _as_of(self, tables: list[TableRun]) -> datetime:
        """A captured source is read as of its own instant, a moment after the run's start."""
        return max([self._options.as_of, *(table.pending.as_of for table in tables)])

    def _take_steps(self, tables: list[TableRun], progress: Progress | None) -> None:
        meter = RowMeter(progress, self._stop)
        self._read_sources(partial(self._take_step, meter), [t for t in tables if t.steps])

    def _take_step(self, meter: RowMeter, table: TableRun) -> None:
        """Picks the table's next landing. A dated file lands only now, when it is next."""
        step, pending = table.steps.popleft(), table.pending
        with table.working():
            if isinstance(step, EltError):
                raise step
            table.staged = step if isinstance(step, Landing) else None
            if isinstance(step, datetime) and pending.lander:
                outdated = [each for each in pending.own.waiting() if each.as_of == step]
                table.staged = pending.lander.land(step, meter, is_dated=True)
                pending.landed += filter(None, [table.staged])
                for landing in outdated:
                    pending.archive.remove(landing)
                if not table.staged:
                    raise RefusedError(
                        f"The file of {spell_time(step)} has no row and no column. Move it away."
                    )

    def _audit_stops(self, tables: list[TableRun], batch: str) -> list[str]:
        """Audits the tables that stopped before a load could audit them. Returns warnings."""
        if not (stopped := [table for table in tables if table.needs_audit]):
            return []
        warnings = []
        with self._dbt.with_late(_elt_batch=batch).session() as session:
            for table in stopped:
                try:
                    self._audit_stop(session, table)
                except EltError as error:
                    warnings.append(f"{table.name}: elt_loads may lack this outcome. {error}")
        return warnings

    def _audit_stop(self, session: Session, table: TableRun) -> None:
        assert table.end
        node, record = session.model(table.name), table.pending.position.record
        if record and not record.exists and not table.loads:
            notes = session.report("report_former_place", node).get("notes", [])
            table.end = replace(table.end, message=" ".join([table.end.message or "", *notes]))
        if not self._options.dry_run:
            status, message = table.end.status, table.end.message
            session.report("audit_stopped_extract", node, status=status, message=message)

    def _expire(self, tables: list[TableRun]) -> None:
        stale = self._lock.stale_sources(
            self._config
        )  # their retention in elt.lock may be outdated
        for table in [each for each in tables if not each.end and each.source not in stale]:
            with table.working("Expired batches could not be removed. "):
                days, pending = self._config.lake.retention_days, table.pending
                warnings = expire(pending.own, table.entry.settings, days)
                pending.warnings.extend([] if self._options.dry_run else warnings)

    def _read_sources(self, work: Callable[[TableRun], None], tables: list[TableRun]) -> None:
        """Works in parallel where the source allows it, and then on the others in this thread."""
        alone = [
            t for t in tables if t.pending.lander and not t.pending.lander.connector.is_concurrent
        ]
        each_at_once(work, [t for t in tables if t not in alone], self._threads, self._stop)
        for table in alone:
            work(table)


@contextmanager
def _noting(problems: list[EltError]) -> Iterator[None]:
    try:
        yield
    except EltError as error:
        problems.append(error)
