"""
Takes all extracted tables along together. A round lands, stages and builds one step of each
table. Tables with several steps catch up first, so that every last step is part of one build.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from elt_dbt.config import Config, Lake
from elt_dbt.config.lock import Lock
from elt_dbt.ingest.flow import Flow
from elt_dbt.ingest.lander import Lander, OnRows
from elt_dbt.ingest.order import Order
from elt_dbt.ingest.rehearsal import Rehearsal
from elt_dbt.ingest.schedule import Schedule
from elt_dbt.ingest.wanted import Wanted
from elt_dbt.ingest.warehouse import Warehouse
from elt_dbt.lake.draft import draft_lake, open_lake
from elt_dbt.lake.shelf import Shelf
from elt_dbt.lake.storage.store import Store
from elt_dbt.parallel import each_at_once
from elt_dbt.results import TableResult
from elt_dbt.sources.connectors import connect
from elt_dbt.warehouse.audit import Record
from elt_dbt.warehouse.build import Build, build
from elt_dbt.warehouse.dbt import Dbt

BuildAll = Callable[[Dbt], Build]


def run_rounds(
    dbt: Dbt, config: Config, lock: Lock, names: list[str], order: Order, build_all: BuildAll | None
) -> tuple[Build, list[str]]:
    """Without `build_all`, only these tables are built. Returns the warnings too."""
    with _lake(config.lake, dbt.root, order.rehearsal) as store:
        rounds = _Rounds(dbt, config, lock, names, order, store)
        rounds.plan()
        built = rounds.load(build_all) if order.loads else rounds.land()
    flows = rounds.flows.values()
    built.tables = [t for t in built.tables if t.name not in names] + [f.result() for f in flows]
    return built, [f"{f.name}: {w}" for f in flows if f.schedule for w in f.schedule.warnings]


def _lake(lake: Lake, root: Path, rehearsal: Rehearsal | None) -> AbstractContextManager[Store]:
    if rehearsal:
        return draft_lake(lake, root, rehearsal.token, rehearsal.stale_before)
    return nullcontext(open_lake(lake, root))


class _Rounds:
    def __init__(
        self, dbt: Dbt, config: Config, lock: Lock, names: list[str], order: Order, store: Store
    ) -> None:
        self._dbt, self._config, self._order, self._store = dbt, config, order, store
        self._stale = lock.stale_sources(config)
        self._tables = {
            e.node: (source, table, e) for source, table, e in lock.entries() if e.active
        }
        self.flows = {name: Flow(name) for name in names}
        read = {self._tables[node][0] for node in names if order.lands}
        self._connectors = {
            name: connect(name, source, dbt.root)
            for name, source in config.sources.items()
            if name in read and (source.path or not order.is_backfill)
        }
        self._stop, self._threads = threading.Event(), dbt.threads or 4

    def plan(self) -> None:
        records, followed, times = dict[str, Record](), {}, {}
        for name in self.flows:
            if (entry := self._tables[name][2]).settings.follow == "target":
                followed[name] = list(entry.columns)
        if self._order.loads and self.flows:
            # Asked first, so that a source is not read for a warehouse that cannot take it.
            with self._warehouse() as warehouse:
                warehouse.check_lake()
                records = warehouse.records(list(self.flows))
                loaded = [name for name, record in records.items() if record.last]
                followed = {name: warehouse.columns(name) for name in followed}
                times = warehouse.loaded_times(list(filter(self._needs_times, loaded)))
            for name in [name for name, columns in followed.items() if not columns]:
                self.flows[name].skip(
                    "Not loaded: under follow: target, the history table must exist first."
                )

        def schedule(name: str) -> Schedule:
            source, table, entry = self._tables[name]
            wanted = Wanted(entry, followed.get(name))
            shelf, connector = Shelf(self._store, entry.name), self._connectors.get(source)
            lander = (
                Lander(connector, shelf, self._config.lake, table, wanted, self._order.target)
                if connector
                else None
            )
            is_repeatable = entry.settings.load == "full" or bool(self._config.sources[source].url)
            return Schedule(
                shelf, lander, self._order, records.get(name), times.get(name, set()), is_repeatable
            )

        flows = [flow for flow in self.flows.values() if not flow.has_stopped]
        self._extract(flows, lambda flow, on_rows: flow.plan(partial(schedule, flow.name), on_rows))

    def land(self) -> Build:
        while flows := [flow for flow in self.flows.values() if flow.steps]:
            self._extract(flows, Flow.land_next)
        return Build()

    def load(self, build_all: BuildAll | None) -> Build:
        flows, kept = list(self.flows.values()), 1 if build_all else 0
        built, errors, done = Build(), list[str](), 0
        total = max((len(flow.steps) for flow in flows), default=0)
        while behind := [flow for flow in flows if len(flow.steps) > kept]:
            self._report(
                done, total, f"loading {behind[0].name}{' and others' * (len(behind) > 1)}"
            )
            names = [flow.name for flow in behind]
            built = self._round(behind, partial(self._build_alone, names), is_quiet=True)
            errors, done = errors + built.errors, done + 1
        if build_all:
            built = self._round(flows, build_all, is_quiet=False)
            errors += built.errors
            self._expire()
        # If only dated files or earlier landings were loaded, their time is the run's.
        times = [landing.as_of for flow in flows for landing, _ in flow.loads]
        others = any(t.status == "loaded" and t.name not in self.flows for t in built.tables)
        as_of = max(times) if times and not others else self._order.as_of
        return replace(built, as_of=as_of, errors=list(dict.fromkeys(errors)))

    def _build_alone(self, names: list[str], dbt: Dbt) -> Build:
        """A batch of its own, so that no table is loaded twice in one."""
        if self._order.rehearsal:
            return self._order.rehearsal.build(names, dbt, applies=True)
        flags = ["--select", *names, "--no-write-json", "--resource-type", "model"]
        return build(dbt.with_late(_elt_batch=None), flags)

    def _round(self, flows: list[Flow], build_with: BuildAll, is_quiet: bool) -> Build:
        self._extract([flow for flow in flows if flow.steps], Flow.land_next, is_quiet)
        if staged := [flow for flow in flows if flow.staged]:
            with self._warehouse() as warehouse:
                warehouse.prepare_stages([flow.name for flow in staged])

                def stage(flow: Flow) -> None:
                    if not is_quiet:
                        self._report(staged.index(flow), len(staged), f"staging {flow.name}")
                    flow.stage(warehouse, Wanted(self._tables[flow.name][2], None))

                each_at_once(stage, staged, warehouse.threads, self._stop)
        words = {flow.name: flow.word_for_dbt() for flow in flows}
        built = build_with(
            self._dbt.with_late(elt_as_of=self._order.as_of.isoformat(), _elt_landings=words)
        )
        results = {table.name: table for table in built.tables}
        unbuilt = "Not loaded: dbt did not build this table."

        def settle(flow: Flow) -> None:
            result = results.get(flow.name, TableResult(flow.name, "failed", message=unbuilt))
            flow.settle(result, built.batch)

        each_at_once(settle, flows, self._threads, self._stop)
        return built

    def _extract(
        self, flows: list[Flow], work: Callable[[Flow, OnRows], None], is_quiet: bool = False
    ) -> None:
        """Several tables at once, with one count of their rows."""
        counts = {flow.name: (0, 0) for flow in flows}

        def on_rows(name: str, rows: int, estimate: int) -> None:
            if self._stop.is_set():
                raise KeyboardInterrupt
            counts[name] = (rows, estimate)
            if not is_quiet:
                done, total = map(sum, zip(*counts.values(), strict=True))
                self._report(done, total, f"rows, extracting {name}")

        def extract(flow: Flow) -> None:
            work(flow, partial(on_rows, flow.name))

        def is_alone(flow: Flow) -> bool:
            connector = self._connectors.get(self._tables[flow.name][0])
            return bool(connector and not connector.is_concurrent)

        each_at_once(
            extract, [flow for flow in flows if not is_alone(flow)], self._threads, self._stop
        )
        for flow in filter(is_alone, flows):
            extract(flow)

    def _expire(self) -> None:
        for name, flow in self.flows.items():
            source, _, entry = self._tables[name]
            usual = self._config.lake.retention_days
            if source not in self._stale:  # elt.yml may keep more than the stubs know of
                extracts = entry.settings.all_extracts().items()
                flow.expire(
                    {
                        n: usual if e.retention_days is None else e.retention_days
                        for n, e in extracts
                    }
                )

    def _needs_times(self, name: str) -> bool:
        return self._order.is_backfill or bool(self._config.sources[self._tables[name][0]].path)

    def _report(self, done: int, total: int, what: str) -> None:
        if self._order.progress and total:
            self._order.progress(done, total, what)

    @contextmanager
    def _warehouse(self) -> Iterator[Warehouse]:
        with self._dbt.session() as session:
            yield Warehouse(
                self._dbt, session, self._store, self._config.lake, self._order.rehearsal
            )
