"""Reads dbt's manifest: the project's own tables, and the nodes that the user's files define."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Any

from elt_dbt.commands.discover.placeholders import FOLDER
from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS


class ProjectNodes:
    def __init__(self, manifest: Any, root: Path, generated: set[Path], lock: Lock) -> None:
        self._root, self._generated = root, generated
        self._snapshots = {
            table.node for _, _, table in lock.entries() if table.node.endswith("_snap")
        }
        self.tables = [
            node
            for node in manifest.nodes.values()
            if node.resource_type in ("model", "seed", "snapshot") and not node.is_ephemeral_model
        ]
        self.by_name = {node.name: node for node in manifest.nodes.values() if node.is_refable}
        self.sources = {(s.source_name, s.name): s for s in manifest.sources.values()}
        self._readers = defaultdict(list)
        for node in [*manifest.nodes.values(), *manifest.exposures.values()]:
            if node.resource_type != "test" and self.is_users(node.original_file_path):
                for parent in node.depends_on_nodes:
                    self._readers[parent].append(node.name)

    def is_users(self, path: str) -> bool:
        """Whether the user wrote or edited a file, given as dbt names it."""
        file = Path(path.split("://")[-1])
        return self._root / file not in self._generated and FOLDER not in file.parts

    def is_ours(self, node: Any) -> bool:
        return node.config.materialized in MATERIALIZATIONS or node.name in self._snapshots

    def readers(self, node: Any) -> list[str]:
        """The user's own nodes that would break without this node or source."""
        return self._readers[node.unique_id] if node else []

    def in_schema(self, database: str, schema: str) -> list[Any]:
        place = (database.lower(), schema.lower())
        return [n for n in self.tables if (n.database.lower(), n.schema.lower()) == place]


def describe_node(node: Any, built: CatalogTable | None) -> CatalogTable:
    """Describes a seed or model from its files only, so that building it changes no stub."""
    table = CatalogTable(
        node.alias, node.description, node=node, path=built.path if built else None
    )
    if node.resource_type == "seed":
        table.columns = dict.fromkeys(read_seed(node)[0], "")
    table.columns |= {name: column.description for name, column in node.columns.items()}
    stated = node.config.get("unique_key") if node.resource_type == "model" else None
    table.primary_key = [stated] if isinstance(stated, str) else list(stated or [])
    table.primary_key = list(getattr(node, "primary_key", [])) or table.primary_key
    return table


def read_seed(node: Any) -> list[list[str]]:
    """A seed's header and rows. dbt loads it whole too."""
    path = Path(node.root_path, node.original_file_path)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [row for row in csv.reader(file, delimiter=node.config.delimiter) if row] or [[]]
    except (UnicodeError, csv.Error) as error:
        raise ConfigError(
            f"The seed {path.name} cannot be read: {error}. Save it as UTF-8 CSV."
        ) from None
