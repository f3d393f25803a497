"""`elt-dbt copy`: copies histories and dimensions from another target, which is only read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.results import Progress
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import Selection
from elt_dbt.warehouse.session import Session

# Keyed by what the macro prepare_copies returns.
_OBSTACLES = {
    "unreachable": (
        "This target's connection cannot read the database {database} of {name}, and copy only"
        " works within one warehouse. Restore a dump of that database here or, for external"
        " sources, run elt-dbt backfill with --from-target."
    ),
    "same": (
        "This target has the same schema as {name}, so a copy would write there. Use --target to"
        " name the target to copy into, which needs a schema of its own."
    ),
    "unloaded": (
        "There is no table {audit} that this target can read, so {name} has loaded nothing or its"
        " schema is not granted. Check the name, and grant SELECT on its tables."
    ),
}


@dataclass(frozen=True)
class CopiedTable:
    """A history or a dimension. It is `skipped` if the other target does not have it."""

    name: str
    status: Literal["copied", "skipped", "refused", "failed"]
    rows: int | None = None
    message: str | None = None


@dataclass(frozen=True)
class CopyResult:
    tables: list[CopiedTable]
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(table.status in ("copied", "skipped") for table in self.tables)


@dataclass(frozen=True)
class _Origin:
    """The target to copy from. A path is a table's database, schema and name."""

    name: str  # in messages
    profile: Mapping[str, Any]  # as Jinja's `target` has it, or only its database and schema
    paths: Mapping[str, list[str]]  # by the ids of its models and sources

    def for_macro(self, node: Any = None) -> dict[str, Any]:
        parents = node.depends_on_nodes if node and node.config.meta.get("elt_staged") else []
        return {
            "profile": self.profile,
            "audit": [self.profile["database"], self.profile["schema"], "elt_loads"],
            "table": node and self.paths.get(node.unique_id),
            "stage": next((self.paths.get(id) for id in parents if id.startswith("source.")), None),
        }


def copy(
    context: CommandContext,
    selection: Selection,
    from_target: str | None,
    replaces: bool,
    progress: Progress | None,
) -> CopyResult:
    if not from_target and not selection.state:
        raise ConfigError(
            "copy needs a target to copy from. Give --from-target with a target's name, or --state"
            " with the folder of that target's manifest.json."
        )
    origin = _of_target(context, from_target) if from_target else _of_state(selection.state)
    dbt = context.parsed().with_late(_elt_batch=context.batch)
    if not (nodes := selection.nodes(dbt, of_families("history", "dimension"))):
        if selection.state and selection.select:  # state:modified may rightly select none
            return CopyResult([])
        raise selection.has_no("history table or dimension")
    tables: list[CopiedTable] = []
    with dbt.session() as session:
        _prepare(session, origin, nodes)
        # One at a time: each copy replaces audit rows, and Redshift cannot do that concurrently.
        for node in nodes:
            if progress:
                progress(len(tables), len(nodes), node.name)
            tables.append(_copy_table(session, node, origin, replaces))
    return CopyResult(tables)


def _of_target(context: CommandContext, name: str) -> _Origin:
    """Parses the project under that target, without connecting to it."""
    try:
        dbt = context.beside(name).parsed()
    except ConfigError as error:
        raise ConfigError(f"For the target {name}: {error} --state needs no profile.") from None
    nodes = [*dbt.manifest.nodes.values(), *dbt.manifest.sources.values()]
    with dbt.session() as session:
        paths = {node.unique_id: [node.database, node.schema, node.identifier] for node in nodes}
        return _Origin(f"the target {name}", session.profile, paths)


def _of_state(folder: Path | None) -> _Origin:
    path = Path(folder or "", "manifest.json")
    try:
        manifest = json.loads(path.read_bytes())
        nodes = manifest["nodes"] | manifest["sources"]
        paths = {
            id: [node["database"], node["schema"], node.get("identifier") or node["alias"]]
            for id, node in nodes.items()
        }
        # A manifest does not name its target's schema, but our stages and hooks are in it.
        stages = (id for id, node in nodes.items() if node.get("loader") == "elt-dbt")
        hooks = (id for id in nodes if id.startswith("operation.elt_dbt."))
        database, schema, _ = paths[[*stages, *hooks][0]]
    except (OSError, ValueError, LookupError, TypeError):
        raise ConfigError(
            f"{path} is missing, or is not the manifest of a project with elt_dbt. Point --state at"
            " the folder that dbt has written for the other target."
        ) from None
    return _Origin(f"the target of {path}", {"database": database, "schema": schema}, paths)


def _prepare(session: Session, origin: _Origin, nodes: list[Any]) -> None:
    described, relations = origin.for_macro(), list(map(session.relation, nodes))
    if obstacle := session.call("prepare_copies", origin=described, relations=relations):
        database, *audit = described["audit"]
        words = {"name": origin.name, "database": database, "audit": ".".join(audit)}
        raise ConfigError(_OBSTACLES[obstacle].format(**words))
    session.forget_tables()
    session.are_there(relations)


def _copy_table(session: Session, node: Any, origin: _Origin, replaces: bool) -> CopiedTable:
    described = origin.for_macro(node)
    if not described["table"]:
        return CopiedTable(node.name, "skipped", message="The other target has no such model.")
    try:
        report = session.report("copy_table", node, origin=described, replaces=replaces)
    except EltError as error:
        return CopiedTable(node.name, "failed", message=str(error))
    return CopiedTable(node.name, report["status"], report.get("rows"), report["message"])
