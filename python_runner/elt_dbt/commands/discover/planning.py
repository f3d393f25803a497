"""Works out the next elt.lock from the previous one, elt.yml and the tables of each source."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from elt_dbt.commands.discover.keys import KeySearch
from elt_dbt.commands.discover.listing import Listing
from elt_dbt.commands.docs.origin import source_origin
from elt_dbt.config import Config, Source, Table
from elt_dbt.config.lock import Lock, LockedSource, LockedTable
from elt_dbt.errors import did_you_mean
from elt_dbt.names import find_name, first_of, pair_names, plain_name, stored_name
from elt_dbt.sources.catalog import CatalogTable


@dataclass
class Plan:
    lock: Lock
    searches: list[KeySearch] = field(default_factory=list)
    missing: set[tuple[str, str]] = field(default_factory=set)  # (source, table)
    found: dict[tuple[str, str], CatalogTable] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def plan_lock(
    config: Config, previous: Lock, listings: dict[str, Listing], unread: Collection[str] = ()
) -> Plan:
    """A source with no listing keeps its tables and, if it is `unread`, their settings too."""
    plan = Plan(previous.model_copy(deep=True))
    for name, locked in plan.lock.sources.items():
        if name not in config.sources:
            locked.fingerprint = None
            locked.tables = {table: e for table, e in locked.tables.items() if not e.refusal}
            for entry in locked.tables.values():
                entry.retired = True
    for name, source in config.sources.items():
        if name not in unread:
            _plan_source(plan, name, source, listings.get(name))
    plan.lock.sources = dict(sorted(plan.lock.sources.items()))
    return plan


def _plan_source(plan: Plan, name: str, source: Source, listing: Listing | None) -> None:
    locked = plan.lock.sources.setdefault(name, LockedSource(schema_name=source.schema_name or ""))
    locked.database, locked.description = source.database, source.description
    locked.origin = source_origin(source)
    place = ("schema", "database") if source.kind == "schema" else ()
    locked.varying = {unit: code for unit, code in source.varying.items() if unit in place}
    if listing:
        locked.fingerprint, locked.schema_name = source.fingerprint(), listing.schema
        plan.warnings += listing.warnings
    found = listing.tables if listing else {}
    for spelling, known in pair_names(found, locked.tables).items():
        locked.tables[spelling] = locked.tables.pop(known)

    tables = sorted({*found, *locked.tables})
    own = source.settings_of(tables)
    prefix, planned, absorbed = _prefix(name, source), {}, defaultdict(list)
    for table in tables:
        entry = locked.tables.get(table)
        owner = found[table].part_of if table in found else None
        if owner and entry and entry.active:
            absorbed[owner].append(table)
        if owner or not source.wants(table):
            if entry and not entry.refusal:
                planned[table] = entry.model_copy(update={"retired": True})
            continue
        updated = _apply_settings(entry, source, own[table], prefix, table)
        if updated.settings.name:  # setting a name is how a renamed table keeps its history
            updated.source_table = None
        elif not entry or entry.refusal:
            # Only for a new stub: changing the others would fail discover --check after an upgrade.
            updated.source_table = f"{name}.{table}"
        if listing and table in found:
            plan.found[name, table] = found[table]
            if _observe(plan, updated, found[table], listing) or entry:
                planned[table] = updated
        elif entry and not entry.refusal:
            planned[table] = updated
            plan.missing.add((name, table))
    locked.tables = planned
    plan.warnings += [
        f"{name}.{owner} now reads the files of {first_of(former, 3)}, which are no longer tables."
        " Their histories are kept. To go on loading one, list it under tables in elt.yml."
        for owner, former in absorbed.items()
    ]
    if listing:
        plan.warnings += _unmatched(name, source, tables, locked, listing)


def _prefix(name: str, source: Source) -> str:
    return f"{name}_" if source.prefix is None else source.prefix


def _apply_settings(
    entry: LockedTable | None, source: Source, own: Table, prefix: str, table: str
) -> LockedTable:
    settings, inherited = source.settings_for(own, table)
    name = plain_name(prefix, table)
    entry = entry or LockedTable(name=name)
    if entry.name != (settings.name or name):
        entry.alias, entry.former_name = None, entry.name if entry.staged and entry.active else None
    entry.name, entry.settings, entry.inherited = settings.name or name, settings, inherited
    entry.varying = settings.varying
    entry.retired, entry.staged = False, source.kind != "schema"
    if settings.key is not None:
        entry.key, entry.key_origin = settings.key, "stated"
    elif entry.key_origin == "stated":
        entry.key, entry.key_origin = [], "undecided"
    return entry


def _observe(plan: Plan, entry: LockedTable, table: CatalogTable, listing: Listing) -> bool:
    """Records the source's table in its entry. Returns False if follow: target leaves it out."""
    entry.refusal, entry.ref = None, table.node and table.node.name
    entry.description, entry.columns = table.description, dict(table.columns)
    entry.types = table.types
    # A model's files do not list its columns, so they are unknown until it is built.
    is_model = table.node and table.node.resource_type != "seed"
    entry.is_seed = bool(table.node) and not is_model
    complete = listing.built.get(table.name) if is_model else table
    complete = complete if table.is_described else None
    columns = list(complete.columns) if complete else []
    if entry.settings.method == "snapshot":
        entry.columns = {column: entry.columns.get(column, "") for column in columns}

    readable = entry.without_excluded(columns)
    if entry.follows_target:
        if not (history := _followed_table(entry, listing)):
            return False
        kept = {column.lower() for column in history.columns}
        entry.columns = {c: d for c, d in entry.columns.items() if stored_name(c).lower() in kept}
        readable = [column for column in readable if stored_name(column).lower() in kept]

    _follow_renames(entry, columns)
    if entry.needs_no_key:
        return True
    if complete and (problem := _key_problem(entry, columns)):
        plan.warnings.append(f"{entry.node} will be refused: {problem}")
    if entry.key_origin == "undecided":
        plan.searches.append(KeySearch(entry, table, readable if complete else None))
    return True


def _followed_table(entry: LockedTable, listing: Listing) -> CatalogTable | None:
    config = entry.settings.config
    existing = listing.existing.get(config.get("schema"), {})
    name = find_name(config.get("alias", entry.node), existing)
    if name:
        entry.alias = None if name == entry.node else name
    return existing[name] if name else None


def _follow_renames(entry: LockedTable, columns: list[str]) -> None:
    """A discovered key follows its columns when they are renamed."""
    renamed = entry.settings.renamed
    for place, column in enumerate(entry.key if entry.key_origin != "stated" else []):
        old = find_name(column, renamed)
        if old and not find_name(column, columns) and find_name(renamed[old], columns):
            entry.key[place] = renamed[old]


def _key_problem(entry: LockedTable, columns: list[str]) -> str | None:
    for column in entry.key:
        if not find_name(column, [*columns, *entry.settings.renamed]):
            hint = did_you_mean(column, columns)
            return f"the source has no column {column} for its key. Set key in elt.yml.{hint}"
    return None


def _unmatched(
    name: str, source: Source, tables: list[str], locked: LockedSource, listing: Listing
) -> list[str]:
    """Warnings about settings and history tables that match no table of the source."""
    matched, place = pair_names(source.tables, tables), listing.schema or name
    warnings = [
        f"elt.yml has settings for {name}.{table}, which is not a table of {place}."
        + did_you_mean(table, tables)
        for table in source.tables
        if table not in matched
    ]
    usual, prefix = source.settings_for(Table(), "")[0], _prefix(name, source)
    if usual.follow == "target":
        claimed = {entry.node for entry in locked.tables.values()}
        warnings += [
            f"{history} matches no table of source {name}, so it is not loaded."
            for history in listing.existing[usual.config.get("schema")]
            if history.lower().startswith(prefix.lower())
            and history.lower().endswith("_hist")
            and history.lower() not in claimed
        ]
    if not locked.tables:
        wanted = (
            f"{prefix}<table>_hist to follow"
            if usual.follow == "target"
            else "table that include and exclude let through"
        )
        warnings.append(f"Source {name} has no {wanted}.")
    return warnings
