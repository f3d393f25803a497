"""The site's own copy of dbt's manifest and catalog. Changes to it do not reach dbt's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from elt_dbt.commands.docs.wording import marked_as_key
from elt_dbt.names import column_named, find_name, pair_names, stored_name

Json = dict[str, Any]
LOADS_PAGE = "loads.html"


@dataclass(frozen=True)
class Artifacts:
    manifest: Json
    catalog: Json

    def columns(self, node: Json) -> list[str]:
        """The table's columns, or the documented columns if it is not built yet."""
        tables = self.catalog["sources" if node["resource_type"] == "source" else "nodes"]
        return list(tables.get(node["unique_id"], node)["columns"])

    def key(self, node: Json) -> list[str]:
        """A model's unique_key, as its table spells it."""
        key, columns = node["config"].get("unique_key") or [], self.columns(node)
        renamed = setting(node, "renamed")
        renamed = renamed if isinstance(renamed, dict) else {}
        names = map(str, key if isinstance(key, list) else [key])
        return [_stored(name, renamed, columns) for name in names]

    def explain(self, node: Json, texts: Mapping[str, str]) -> None:
        """Adds these descriptions to the columns that the table has and that have none yet."""
        for name, found in pair_names(texts, self.columns(node)).items():
            column = _entry(node, found)
            column["description"] = column["description"] or texts[name]

    def mark_key(self, node: Json, key: Sequence[str]) -> None:
        for name, found in pair_names(key, self.columns(node)).items():
            column = _entry(node, found)
            column["description"] = marked_as_key(column["description"], name, key)


def setting(node: Json, name: str) -> Any:
    return (node["config"].get("meta") or {}).get(f"elt_{name}")


def address_of(unique_id: str) -> str:
    """The address of a node's page in the site."""
    return f"#!/{unique_id.partition('.')[0]}/{quote(unique_id, safe='')}"


def _entry(node: Json, name: str) -> Json:
    name = find_name(name, node["columns"]) or name
    entry: Json = node["columns"].setdefault(name, {"name": name, "description": ""})
    return entry


def _stored(name: str, renamed: dict[str, Any], columns: list[str]) -> str:
    """The stored name of a key column, which the key may give by a name from before a rename."""
    for _ in renamed:
        if not column_named(name, columns) and (old := find_name(name, renamed)):
            name = str(renamed[old])
    return column_named(name, columns) or stored_name(name)
