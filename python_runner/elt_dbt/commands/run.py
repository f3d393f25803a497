"""The steps of `elt-dbt run` and `elt-dbt backfill`."""

from dataclasses import replace

from elt_dbt.commands.discover.catalog import read_schemas
from elt_dbt.commands.discover.command import MISSING
from elt_dbt.config import Config
from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError, EltError, did_you_mean
from elt_dbt.ingest.order import Order
from elt_dbt.names import MATERIALIZATIONS, find_name
from elt_dbt.results import RunResult, TableResult
from elt_dbt.warehouse.build import Build, build
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import Selection, our_nodes


def run(
    dbt: Dbt,
    config: Config,
    lock: Lock,
    selection: Selection,
    order: Order,
) -> RunResult:
    progress, loads = order.progress, order.loads
    snapshots = {
        e.node for _, _, e in lock.entries() if e.active and e.settings.method == "snapshot"
    }
    kinds = [f"config.materialized:{name}" for name in MATERIALIZATIONS]
    ours = [f"+{selector}" for selector in (*kinds, "tag:elt_dbt", *sorted(snapshots))]

    def build_all(client: Dbt) -> Build:
        if order.rehearsal:
            names = selection.narrow(client, [node.name for node in our_nodes(client)])
            return order.rehearsal.build(names, client)
        return build(client, selection.flags(ours), snapshots, progress)

    if staged := staged_nodes(config, lock, list(config.sources)):
        from elt_dbt.ingest.rounds import run_rounds  # Arrow is slow to import

        # Landing everything needs nothing of dbt, and so no profile.
        needs_dbt = loads or selection.select or selection.exclude
        parsed = dbt.parsed() if needs_dbt else dbt
        names = selection.narrow(parsed, staged) if needs_dbt else staged
        built, warnings = run_rounds(
            parsed, config, lock, names, order, build_all if loads else None
        )
    elif loads:
        built, warnings = build_all(dbt), []
    else:
        _warnings(config, lock, [], selected=True)
        raise ConfigError("--land-only needs a source with a url, path or python in elt.yml.")
    if order.rehearsal:
        message = "Not planned: it is dbt's own snapshot."
        names = selection.among(dbt, sorted(snapshots))
        built.tables += [TableResult(name, "skipped", message=message) for name in names]
    elif selection.select and loads and not built.nodes:
        raise selection.matches_nothing()

    tables = _explain_missing_sources(dbt, lock, built.tables)
    if not selection.select:
        tables += _refused_by_discovery(lock, list(lock.sources))
    is_partial = bool(selection.select or selection.exclude) or not loads
    warnings += _warnings(config, lock, tables, selected=is_partial)
    unmatched = [s for s in dict.fromkeys(built.unmatched) if selection.select or s not in ours]
    warnings += [f"The selector {selector} matches nothing." for selector in unmatched]
    if order.is_dated and any(table.name in snapshots for table in tables):
        warnings.append("dbt's snapshots take no as-of time, so they are dated now.")
    return _result(replace(built, tables=tables), order, warnings)


def backfill(
    dbt: Dbt,
    config: Config,
    lock: Lock,
    source: str,
    selection: Selection,
    order: Order,
) -> RunResult:
    from elt_dbt.ingest.rounds import run_rounds

    if not (name := find_name(source, config.sources)):
        raise ConfigError(f"elt.yml has no source {source}.{did_you_mean(source, config.sources)}")
    if config.sources[name].kind == "schema":
        raise ConfigError(
            f"Source {name} is in the warehouse, so it has neither dated files nor an archive. Use"
            " elt-dbt run --as-of to date its loads."
        )
    if name in lock.stale_sources(config):
        raise ConfigError(f"The stubs of {name} are missing or out of date. Run elt-dbt discover.")
    dbt = dbt.parsed()
    names = selection.narrow(dbt, staged_nodes(config, lock, [name]))
    built, warnings = run_rounds(dbt, config, lock, names, order, None)
    built.tables += [] if selection.select else _refused_by_discovery(lock, [name])
    if not built.tables:
        warnings.append(f"No table of source {name} is selected.")
    return _result(built, order, warnings)


def staged_nodes(config: Config, lock: Lock, sources: list[str]) -> list[str]:
    return [
        entry.node
        for source, _, entry in lock.entries()
        if entry.active
        and entry.settings.config.get("enabled", True)
        and entry.staged
        and source in sources
        and config.sources[source].kind != "schema"
    ]


def _refused_by_discovery(lock: Lock, sources: list[str]) -> list[TableResult]:
    return [
        TableResult(entry.node, "refused", message=entry.refusal)
        for source, _, entry in lock.entries()
        if entry.refusal and source in sources
    ]


def _result(built: Build, order: Order, warnings: list[str]) -> RunResult:
    tables = sorted(built.tables, key=lambda table: table.name)
    batch = built.batch or order.batch
    return RunResult(batch, built.as_of or order.as_of, tables, warnings, built.errors)


def _explain_missing_sources(dbt: Dbt, lock: Lock, tables: list[TableResult]) -> list[TableResult]:
    """Only after a failure is the catalog asked whether the table is still there."""
    failed = {table.name for table in tables if table.status == "failed"}
    suspects = {
        entry.node: ((lock.sources[source].database, lock.sources[source].schema_name), table)
        for source, table, entry in lock.entries()
        if entry.active and entry.node in failed and not entry.staged
    }
    try:
        schemas = read_schemas(dbt, [place for place, _ in suspects.values()]) if suspects else {}
    except EltError:
        return tables
    gone = {
        n for n, (place, table) in suspects.items() if not find_name(table, schemas[place].tables)
    }
    return [replace(table, message=MISSING) if table.name in gone else table for table in tables]


def _warnings(config: Config, lock: Lock, tables: list[TableResult], selected: bool) -> list[str]:
    stale = lock.stale_sources(config)
    if stale and not lock.sources and not tables:
        raise ConfigError("The sources in elt.yml have no stubs yet. Run elt-dbt discover first.")
    if stale:
        return [
            f"The stubs are out of date with elt.yml for {', '.join(stale)}, so this run used the"
            " earlier settings. Run elt-dbt discover."
        ]
    if selected:
        return [] if tables else ["The selection has no history table, dimension or mapped write."]
    ran = {table.name for table in tables}
    absent = [
        e.node
        for _, _, e in lock.entries()
        if e.active and e.node not in ran and e.settings.config.get("enabled", True)
    ]
    if absent:
        return [f"No enabled stub was found for {', '.join(absent)}. Run elt-dbt discover."]
    if not tables:
        return ["There is no table to load. Add a source to elt.yml and run elt-dbt discover."]
    return []
