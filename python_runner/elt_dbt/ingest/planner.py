"""Builds a TableRun for each selected table from its source, its archive and its position."""

from dataclasses import dataclass
from functools import partial

from elt_dbt.config import Config
from elt_dbt.config.layout import read_mapping
from elt_dbt.config.lock import Lock, LockedTable
from elt_dbt.errors import RefusedError
from elt_dbt.ingest.capture.source import SourceCapture
from elt_dbt.ingest.capture.table import TableCapture
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.hash_rules import HashRules
from elt_dbt.ingest.lander import Lander
from elt_dbt.ingest.options import RunOptions
from elt_dbt.ingest.pending import PendingLoads
from elt_dbt.ingest.position import Position, ask_warehouse
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.ingest.table_run import TableRun
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.storage.store import Store
from elt_dbt.names import digest
from elt_dbt.results import TableResult
from elt_dbt.sources.connectors import change_log, connect
from elt_dbt.sources.origin import origin_of
from elt_dbt.sources.reader import Connector
from elt_dbt.warehouse.dbt import Dbt


@dataclass(frozen=True)
class TablePlanner:
    dbt: Dbt
    config: Config
    lock: Lock
    store: Store
    options: RunOptions

    def table_runs(self, names: list[str]) -> list[TableRun]:
        entries = [(s, t, e) for s, t, e in self.lock.entries() if e.active and e.node in names]
        connectors = {name: self._connect(name) for name in dict.fromkeys(s for s, *_ in entries)}
        positions = {entry.node: Position(list(entry.columns)) for *_, entry in entries}
        if self.options.loads and entries:
            sources, is_backfill = self.config.sources, self.options.is_backfill
            dated = [entry.node for name, _, entry in entries if is_backfill or sources[name].path]
            with self.dbt.session() as session:
                positions = ask_warehouse(session, [entry for *_, entry in entries], dated)
        everyone = {(source, table) for source, table, _ in self.lock.entries()}
        runs = []
        for name, table, entry in entries:
            origin = partial(origin_of, name, table, entry, self.config, self.dbt.root)
            archive = TableArchive(self.store, entry.name)
            own = OwnLandings(archive, self.options, origin, (name, table), everyone)
            runs.append(self._table_run(entry, own, positions[entry.node], connectors[name]))
        return runs

    def capture(self, source: str, tables: list[TableRun]) -> SourceCapture | None:
        """Return the source's CDC reader, or None if none of these tables needs the log."""
        captures = {
            table.name: TableCapture(table.pending, table.pending.lander)
            for table in tables
            if table.pending.lander and table.needs_log
        }
        if not captures or (self.options.dry_run and self.options.dry_run.compares):
            return None
        connector = next(iter(captures.values())).lander.connector
        log = change_log(connector, self.dbt.root, source, self.options.target_name)
        captured = self.lock.captured_tables().get(source, {})
        return SourceCapture(log, source, captures, captured, self.store, self.options)

    def _connect(self, name: str) -> Connector | None:
        """Connect to the source if the run reads it.

        A backfill reads only dated files, and with --from-target it reads only the archive.
        """
        source, options = self.config.sources[name], self.options
        is_read = options.reads_now or (
            options.is_backfill and source.path and not options.from_target
        )
        return connect(name, source, self.dbt.root) if is_read else None

    def _hash_rules(self, rules: ColumnRules, own: OwnLandings, position: Position) -> HashRules:
        name = own.table[0]
        tables = (
            self.lock.sources[name].tables.values() if rules.entry.settings.hash_columns else []
        )
        neighbours = [entry for entry in tables if entry.active and entry is not rules.entry]

        def salt() -> str:
            """Every machine derives the same salt, so a load-only machine can compare secrets."""
            return digest(f"{read_mapping(self.dbt.root / 'dbt_project.yml').get('name')} {name}")

        return HashRules(rules, self.config.sources[name], neighbours, own, position, salt)

    def _table_run(
        self, entry: LockedTable, own: OwnLandings, position: Position, connector: Connector | None
    ) -> TableRun:
        (name, table), forbidden = own.table, self.options.forbidden.get(entry.node, [])
        followed = position.columns if entry.follows_target else None
        rules = ColumnRules(entry, followed, [] if isinstance(forbidden, str) else forbidden)
        hashing, lake = self._hash_rules(rules, own, position), self.config.lake
        lander = Lander(connector, own, lake, table, rules, hashing) if connector else None
        pending = PendingLoads(name, self.config.sources[name], rules, own, position, lander)
        run = TableRun(name, entry, pending)
        if isinstance(forbidden, str):
            with run.working():
                raise RefusedError(forbidden)
        elif entry.follows_target and self.options.loads and not position.columns:
            message = "Not loaded: under follow: target, the history table must exist first."
            run.stop(TableResult(entry.node, "skipped", message=message))
        return run
