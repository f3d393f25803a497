"""`elt-dbt run`: extracts the external tables, then has dbt build every elt-dbt model."""

from dataclasses import replace

from elt_dbt.commands.adopt.replaced import adopt_replaced
from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.run_checks import as_of_warnings, refuse_unrecorded, stub_warnings
from elt_dbt.config.forbidden import find_forbidden
from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.ingest.options import RunOptions
from elt_dbt.names import find_name
from elt_dbt.results import RunResult, TableResult
from elt_dbt.sources.schemas import MISSING, read_schemas
from elt_dbt.warehouse.build import Build, BuildScope, build
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS
from elt_dbt.warehouse.selection import Selection, our_nodes


def run(context: CommandContext, selection: Selection, options: RunOptions) -> RunResult:
    config, lock = context.config, context.lock
    adoptions = adopt_replaced(context, selection, options)
    built = _build(context, selection, replace(options, forbidden=find_forbidden(config, lock)))
    tables = refuse_unrecorded(context, built.tables) + (
        [] if selection.select else lock.refusals()
    )
    is_partial = bool(selection.select or selection.exclude) or not options.loads
    warnings = built.warnings + stub_warnings(config, lock, tables, selected=is_partial)
    unasked = [] if selection.select else _our_selectors(lock)
    unmatched = [selector for selector in dict.fromkeys(built.unmatched) if selector not in unasked]
    warnings += [f"The selector {selector} matches nothing." for selector in unmatched]
    if options.is_dated:
        warnings += as_of_warnings(context, built)
    return adoptions.added_to(options.result(replace(built, tables=tables, warnings=warnings)))


def _build(context: CommandContext, selection: Selection, options: RunOptions) -> Build:
    config, lock, dry_run = context.config, context.lock, options.dry_run
    dbt, external = context.dbt(for_models=options.loads), lock.external_tables(config)
    if not external and not options.loads:
        stub_warnings(config, lock, [], selected=True)
        raise ConfigError("--land-only needs a source with a url, path or python in elt.yml.")
    # A dbt snapshot runs none of our macros, so a forbidden one has to be excluded from the build.
    barred = [name for name in lock.snapshots() if isinstance(options.forbidden.get(name), str)]
    flags = Selection(selection.select, [*selection.exclude, *barred]).flags(_our_selectors(lock))
    scope, names = BuildScope([], flags, lock.snapshots()), external
    # --land-only without a selection needs no dbt, and so no profile. dbt build parses by itself.
    if dry_run or (external and (options.loads or selection.select or selection.exclude)):
        dbt = context.parsed(for_models=options.loads)
        dbt = dbt.with_late(elt_as_of=options.as_of.isoformat())
        names = selection.enabled(dbt, external) if external else []
    if options.forbidden:
        dbt = dbt.with_late(_elt_forbidden=options.forbidden)
    if dry_run:
        scope = replace(scope, tables=selection.enabled(dbt, [n.name for n in our_nodes(dbt)]))
    if external:
        from elt_dbt.ingest.pipeline import Pipeline  # Arrow is slow to import

        built = Pipeline(dbt, config, lock, options).run(names, scope)
    else:
        built = dry_run.build(dbt, scope.tables) if dry_run else build(dbt, scope, options.progress)
    barred = selection.among(dbt, barred) if barred and options.loads else []
    built.tables += [TableResult(n, "refused", message=str(options.forbidden[n])) for n in barred]
    if dry_run:
        message = "Not planned: it is dbt's own snapshot."
        names = [name for name in selection.among(dbt, lock.snapshots()) if name not in barred]
        built.tables += [TableResult(name, "skipped", message=message) for name in names]
    elif selection.select and options.loads and not built.nodes and not barred:
        raise selection.matches_nothing()
    return replace(built, tables=_explain_missing_sources(dbt, lock, built.tables))


def _our_selectors(lock: Lock) -> list[str]:
    materialized = [f"config.materialized:{name}" for name in MATERIALIZATIONS]
    return [f"+{selector}" for selector in (*materialized, "tag:elt_dbt", *lock.snapshots())]


def _explain_missing_sources(dbt: Dbt, lock: Lock, tables: list[TableResult]) -> list[TableResult]:
    """Replaces a failed table's database error with a plain message if its source table is gone."""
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
