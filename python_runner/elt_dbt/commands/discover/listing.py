"""Lists each source's tables, from the catalog and the dbt project, leaving out our own."""

import re
from dataclasses import dataclass, field

from elt_dbt.commands.discover.nodes import ProjectNodes, describe_node
from elt_dbt.config import Config, Table
from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError, EltError, did_you_mean, explain_error
from elt_dbt.names import pair_names
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.schemas import Schema, read_schemas
from elt_dbt.warehouse.dbt import Dbt

_SCRATCH = re.compile(r"^_elt_|__dbt_(tmp|backup|tmp_vw)\Z")  # our work tables, and dbt's


@dataclass
class Listing:
    schema: str
    tables: dict[str, CatalogTable]
    built: dict[str, CatalogTable]  # the same tables as the catalog has them
    # For follow: target, the tables of each schema that the stubs' config names.
    existing: dict[str | None, dict[str, CatalogTable]]
    warnings: list[str] = field(default_factory=list)


def list_sources(
    dbt: Dbt, config: Config, lock: Lock, nodes: ProjectNodes
) -> tuple[dict[str, Listing], dict[str, str]]:
    """Returns the listings, and the reason for each source that could not be read.

    The warehouse is queried only if a source is in it, or has `follow: target`.
    """
    customs = _followed_schemas(config)
    places = {
        name: (source.database, source.schema_name or "")
        for name, source in config.sources.items()
        if source.kind == "schema"
    }
    listings, existing, unread = {}, {}, {}
    if places or customs:
        target = dbt.operation("read_target", custom_schemas=customs)
        followed = {c: (None, name) for c, name in zip(customs, target["schemas"], strict=True)}
        schemas = read_schemas(dbt, [*places.values(), *followed.values()])
        existing = {custom: schemas[place].tables for custom, place in followed.items()}
        tables = ["elt_loads", *(entry.stage for _, _, entry in lock.entries() if entry.staged)]
        ours = {f"{target['schema']}.{table}".lower() for table in tables}
        for load in target["loads"]:
            ours |= _family(load["relation"], is_feed=load["load_mode"] == "events")
        for name, place in places.items():
            # A seed or model that fills the schema for this target may not do so for another.
            is_fixed = not config.sources[name].varying.keys() & {"schema", "database"}
            listings[name] = _list_source(
                name, place[1], schemas[place], nodes, ours, existing, is_fixed
            )
    for name, source in config.sources.items():
        if name not in places:
            from elt_dbt.commands.discover.external import list_external  # Arrow is slow to import

            warnings: list[str] = []
            try:
                found = list_external(name, source, lock.sources.get(name), dbt.root, warnings)
                listings[name] = Listing("", found, found, existing, warnings)
            except ConfigError:
                raise
            except Exception as error:  # a driver may raise anything
                unread[name] = error
    reasons = {name: explain_error(error) for name, error in unread.items()}
    if unread and not listings:  # no source could be read
        first, *others = unread.values()
        raise EltError("\n".join(reasons.values())) if others else first
    return listings, reasons


def _followed_schemas(config: Config) -> list[str | None]:
    customs: dict[str | None, None] = {}
    for source in config.sources.values():
        for table, own in {"": Table(), **source.tables}.items():
            settings = source.settings_for(own, table)[0]
            if settings.follow == "target":
                customs[settings.config.get("schema")] = None
    return list(customs)


def _family(history: str, is_feed: bool) -> set[str]:
    """A history table with its diff and log tables, each as schema.table in lower case."""
    history = ".".join(history.lower().split(".")[-2:])
    stem = history.removesuffix("_hist")
    return {history, f"{stem}_diff"} | ({f"{stem}_log"} if is_feed else set())


def _list_source(
    name: str,
    wanted: str,
    schema: Schema,
    nodes: ProjectNodes,
    ours: set[str],
    existing: dict[str | None, dict[str, CatalogTable]],
    is_fixed: bool,
) -> Listing:
    local = {node.alias: node for node in nodes.in_schema(schema.database, wanted)}
    if not schema.neighbours:
        raise ConfigError(
            f"Source {name} names the database {schema.database}, which this target cannot reach."
            " Correct database in elt.yml, or attach it in profiles.yml."
        )
    if not schema.name and not local:
        known = {*schema.neighbours, *(node.schema for node in nodes.tables)}
        raise ConfigError(
            f"Source {name} names the schema {wanted}, which the database"
            f" {schema.database} does not have. Correct schema in elt.yml, or check --target."
            + did_you_mean(wanted, known)
        )
    schema_name = schema.name or wanted
    ours = set(ours)
    for node in filter(nodes.is_ours, local.values()):
        ours |= _family(f"{schema_name}.{node.alias}", node.config.meta.get("elt_load") == "events")

    built, local = dict(schema.tables), local if is_fixed else {}
    for alias, spelling in pair_names(local, built).items():
        built[alias] = built.pop(spelling)
    tables = built | {alias: describe_node(node, built.get(alias)) for alias, node in local.items()}
    theirs = [table for table in tables if f"{schema_name}.{table}".lower() not in ours]
    listed = {table: tables[table] for table in theirs if not _SCRATCH.search(table.lower())}
    return Listing(schema_name, listed, built, existing)
