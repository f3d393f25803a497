"""Resolves the conflicts of a stub with another table's name, or with the user's own files."""

from typing import Any

from elt_dbt.commands.discover.nodes import ProjectNodes
from elt_dbt.commands.discover.planning import Plan
from elt_dbt.commands.discover.properties import dbt_source_name
from elt_dbt.commands.discover.stubs import snapshot_problem
from elt_dbt.config.lock import Lock, LockedTable, Part
from elt_dbt.names import pair_names

_PLACE = ("database", "schema", "alias")


def resolve_names(plan: Plan, previous: Lock) -> None:
    """If two tables want the same name, the table that already had it keeps it."""
    had = set()
    for source, locked in previous.sources.items():
        now = pair_names(locked.tables, plan.lock.sources[source].tables)
        had |= {
            (source, now.get(table), e.name) for table, e in locked.tables.items() if not e.refusal
        }

    def seniority(item: tuple[str, str, LockedTable]) -> tuple[bool, bool]:
        source, table, entry = item
        return (source, table, entry.name) not in had, entry.settings.name is None

    holders: dict[str, tuple[str, str, LockedTable]] = {}
    for source, table, entry in sorted(plan.lock.entries(), key=seniority):
        holder_source, holder_table, holder = holders.setdefault(entry.name, (source, table, entry))
        if holder is entry:
            continue
        if entry.settings.name and (
            holder.retired or (holder_source, holder_table) in plan.missing
        ):
            # Setting the name of a table that is gone continues its history, as after a rename.
            del plan.lock.sources[holder_source].tables[holder_table]
            holders[entry.name] = (source, table, entry)
        else:
            entry.refusal = (
                f"The name {entry.name} belongs to {holder_source}.{holder_table}. Set name for"
                f" {source}.{table} in elt.yml, or exclude it."
            )
    for _, _, entry in plan.lock.entries():
        if entry.former_name in holders:  # that folder of the lake belongs to another table
            entry.former_name = None


def warn_of_abandoned_histories(plan: Plan, previous: Lock) -> None:
    """A change of name, prefix, method or schema starts a new table, and leaves the old one."""
    for source, table, old in previous.entries():
        new = plan.lock.sources[source].tables.get(table)
        if not (new and new.active and old.active):
            continue
        if new.node != old.node:
            log = f", and {old.name}_log too" * (old.settings.load == "events")
            lake = f" In the lake, rename the folder {old.name} to {new.name}." * new.staged
            plan.warnings.append(
                f"{source}.{table} now loads into {new.node}. Its history so far stays in"
                f" {old.node}; to continue it, rename that table before the next run{log}.{lake}"
            )
        elif moved := [unit for unit in _PLACE if _config(new, unit) != _config(old, unit)]:
            plan.warnings.append(
                f"{new.node} has another {moved[0]} now, and its history so far stays where it is."
                " To continue it, move that table before the next run. elt-dbt plan gives the"
                " statements."
            )


def _config(entry: LockedTable, name: str) -> Any:
    return entry.varying.get(f"config.{name}") or entry.settings.config.get(name)


def refuse_impossible_snapshots(plan: Plan) -> None:
    for _, _, entry in plan.lock.entries():
        if entry.active and entry.settings.method == "snapshot":
            entry.refusal = snapshot_problem(entry)


def respect_users_files(plan: Plan, nodes: ProjectNodes) -> None:
    for source, table, entry in plan.lock.entries():
        declared = None if entry.ref else nodes.sources.get((source, dbt_source_name(table)))
        node = nodes.by_name.get(entry.node)
        paths: dict[Part, Any] = {
            "source": declared and declared.original_file_path,
            "stub": node and node.original_file_path,
            "docs": node and node.patch_path,
        }
        entry.by_user = [part for part, path in paths.items() if path and nodes.is_users(path)]
        their_source = declared if "source" in entry.by_user else None
        their_stub = node if "stub" in entry.by_user else None

        readers = nodes.readers(node) + nodes.readers(None if their_source else declared)
        if entry.retired and readers:
            entry.retired = False
            plan.warnings.append(
                f"{source}.{table} is no longer wanted in elt.yml, but {readers[0]} depends on it,"
                f" so {entry.node} stays. Change or remove {readers[0]}, then discover again."
            )
        elif entry.active:
            schema = plan.lock.sources[source].schema_name
            entry.refusal = _clash(f"{source}.{table}", schema, their_source, their_stub)
            if entry.staged and their_source and their_source.identifier.lower() != entry.stage:
                entry.refusal = (
                    f"{their_source.original_file_path} declares {source}.{table} as another table"
                    f" than {entry.stage}. Give the source another name in elt.yml."
                )
            if their_stub and not entry.refusal:
                plan.warnings.append(f"{paths['stub']} is yours, so elt.yml does not apply to it.")


def _clash(table: str, schema: str, their_source: Any, their_stub: Any) -> str | None:
    """Why the user's node or source of the same name cannot replace the generated one, if so."""
    if their_stub and their_stub.config.materialized not in ("ods_history", "snapshot"):
        return (
            f"{their_stub.original_file_path} already has the name {their_stub.name}. Set name for"
            f" {table} in elt.yml, or exclude it."
        )
    if their_source and schema and their_source.schema.lower() != schema.lower():
        return (
            f"{their_source.original_file_path} declares {table} in the schema"
            f" {their_source.schema}. Give the source another name in elt.yml."
        )
    return None
