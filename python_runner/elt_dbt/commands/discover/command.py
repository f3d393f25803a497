"""The steps of `elt-dbt discover`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from elt_dbt.commands.discover import conflicts
from elt_dbt.commands.discover.files import Folders, write_files
from elt_dbt.commands.discover.keys import choose_keys
from elt_dbt.commands.discover.listing import list_sources
from elt_dbt.commands.discover.nodes import ProjectNodes
from elt_dbt.commands.discover.placeholders import FOLDER, Placeholders
from elt_dbt.commands.discover.planning import Plan, plan_lock
from elt_dbt.commands.discover.properties import dbt_source_name
from elt_dbt.commands.discover.stubs import render
from elt_dbt.config import Config
from elt_dbt.config.layout import Layout, read_mapping
from elt_dbt.config.lock import Lock, read_lock
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.results import DiscoveredTable, DiscoverResult
from elt_dbt.sources.schemas import MISSING
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.dbt_errors import ParseError
from elt_dbt.warehouse.package.stand_in import StandIn

# With this dbt flag, state:modified compares a source's schema before it is rendered.
_STATE_FLAG = "state_modified_compare_more_unrendered_values"


def discover(dbt: Dbt, layout: Layout, config: Config, check: bool) -> DiscoverResult:
    lock_path, before = layout.root / "elt.lock", Folders.scan(layout)
    previous = _read_lock(layout, before)
    previous_text = previous.text()
    placeholders = Placeholders(layout)
    dbt = _parse(dbt, config, previous, placeholders, may_repair=not check)
    folders = Folders.scan(layout)
    nodes = ProjectNodes(dbt.manifest, layout.root, set(folders.generated), previous)

    listings, unread = list_sources(dbt, config, previous, nodes)
    plan = plan_lock(config, previous, listings, unread)
    plan.warnings += choose_keys(dbt, plan.searches)
    conflicts.resolve_names(plan, previous)
    conflicts.refuse_impossible_snapshots(plan)
    conflicts.respect_users_files(plan, nodes)
    conflicts.warn_of_abandoned_histories(plan, previous)

    wanted = render(plan.lock, layout, folders.users)
    lock_text = plan.lock.text()
    new_lock = {lock_path: lock_text} if lock_text != previous_text else {}
    if not check:
        write_files(new_lock)
        folders.replace_with(wanted)
    if not unread:
        _check_references(placeholders, plan.lock)
    if not check and new_lock and any(e.settings.config for *_, e in plan.lock.entries()):
        _check_dbt_config(dbt)
    plan.warnings += _state_warnings(layout, plan.lock, before.outdated(wanted))
    if not config.sources:
        plan.warnings.append("elt.yml lists no source yet. Add one, then run elt-dbt discover.")
    return DiscoverResult(
        tables=[table for table in _report(plan) if table.source not in unread],
        written=sorted(map(layout.relative, new_lock | before.outdated(wanted))),
        removed=list(map(layout.relative, before.unwanted(wanted))),
        warnings=plan.warnings,
        check=check,
        errors=[f"{name} is left as it was. {why}" for name, why in unread.items()],
    )


def check_offline(layout: Layout, config: Config) -> DiscoverResult:
    """Checks that elt.lock matches elt.yml, and that the generated files match elt.lock."""
    folders = Folders.scan(layout)
    lock = _read_lock(layout, folders)
    wanted = render(lock, layout, folders.users)
    stale = ["elt.lock"] if lock.stale_sources(config) else []
    return DiscoverResult(
        tables=_report(Plan(lock)),
        written=sorted([*stale, *map(layout.relative, folders.outdated(wanted))]),
        removed=list(map(layout.relative, folders.unwanted(wanted))),
        warnings=[],
        check=True,
    )


def _read_lock(layout: Layout, folders: Folders) -> Lock:
    if folders.generated and not (layout.root / "elt.lock").exists():
        raise ConfigError(
            "elt.lock is missing, and it records the keys and names of the generated stubs. Restore"
            f" it from version control, or delete {layout.relative(layout.models)} and"
            f" {layout.relative(layout.snapshots)} to discover them afresh."
        )
    return read_lock(layout.root / "elt.lock")


def _parse(
    dbt: Dbt, config: Config, lock: Lock, placeholders: Placeholders, *, may_repair: bool
) -> Dbt:
    """Reading the catalog needs a parsed project, so this works around stale or missing stubs."""
    layout = placeholders.layout
    while True:
        try:
            return dbt.parsed()
        except ParseError as error:
            if may_repair and _repair_stubs(layout, config, lock, error):
                continue
            if not placeholders.add(error):
                raise
            dbt.command.stand_in = dbt.command.stand_in or StandIn(layout)
            dbt.command.stand_in.set_models(FOLDER, placeholders.files())


def _repair_stubs(layout: Layout, config: Config, lock: Lock, error: ParseError) -> bool:
    """Rewrites the stubs from elt.lock and elt.yml alone. Returns whether any has changed."""
    for _, _, entry in lock.entries():
        if entry.ref == error.missing_ref:
            entry.ref = None
    plan = plan_lock(config, lock, listings={})
    for source, table, entry in plan.lock.entries():
        entry.retired = lock.sources[source].tables[table].retired
    conflicts.resolve_names(plan, lock)
    conflicts.refuse_impossible_snapshots(plan)
    folders = Folders.scan(layout)
    wanted = render(plan.lock, layout, folders.users)
    if outdated := bool(folders.outdated(wanted)):
        folders.replace_with(wanted)
    return outdated


def _check_references(placeholders: Placeholders, lock: Lock) -> None:
    """Fails if a ref that got a placeholder is not a discovered table, as after a typo."""
    active = [(source, table, entry) for source, table, entry in lock.entries() if entry.active]
    known = [entry.node for *_, entry in active]
    known += [f"{source}.{dbt_source_name(table)}" for source, table, e in active if not e.ref]
    for name, error in placeholders.missing.items():
        if name not in known:
            hint = did_you_mean(name, known) or " Correct the name, or add its source to elt.yml."
            raise ConfigError(f"{error}, and discover has found no such table.{hint}")


def _check_dbt_config(dbt: Dbt) -> None:
    """Parses again, since only dbt can validate a config, and a bad one breaks the project."""
    if dbt.command.stand_in:
        dbt.command.stand_in.set_models(FOLDER, {})
    try:
        replace(dbt, manifest=None).parsed()
    except ParseError as error:
        raise ConfigError(f"With the new stubs, {error}. Check config in elt.yml.") from None


def _state_warnings(layout: Layout, lock: Lock, written: Collection[Path]) -> list[str]:
    """Warns only when an external source's YAML is written, since not every project has slim CI."""
    external = {source for source, _, entry in lock.entries() if entry.active and entry.staged}
    is_new = any(path.parent.name in external and path.stem == "_sources" for path in written)
    flags = read_mapping(layout.root / "dbt_project.yml").get("flags") or {}
    warning = (
        "dbt's state:modified will list the external sources in every other target, since their"
        f" stages are in the target's schema. Under flags in dbt_project.yml, set {_STATE_FLAG}:"
        " true."
    )
    return [warning] if is_new and _STATE_FLAG not in flags else []


def _report(plan: Plan) -> list[DiscoveredTable]:
    tables = []
    for source, table, entry in plan.lock.entries():
        if entry.retired:
            continue
        missing, found = (source, table) in plan.missing, plan.found.get((source, table))
        tables.append(
            DiscoveredTable(
                source=source,
                table=table,
                name=entry.node,
                status="refused" if entry.refusal else "missing" if missing else "found",
                key=[] if entry.needs_no_key else entry.key,
                key_origin="append" if entry.needs_no_key else entry.key_origin,
                message=entry.refusal or (MISSING if missing else None),
                rows=found.rows if found else None,
                reading=found.reading if found else None,
            )
        )
    return tables
