"""Pages for the diff and log tables and for elt_loads, which the site lists as sources."""

import re

from elt_dbt.commands.docs import wording
from elt_dbt.commands.docs.artifacts import LOADS_PAGE, Artifacts, Json, address_of
from elt_dbt.commands.docs.companions import Companion
from elt_dbt.names import find_name
from elt_dbt.warehouse.package.copy import BUNDLE

_GROUP = (
    "The tables that elt-dbt writes beside your models. They are listed here so that you can find"
    " them, but they are not declared to dbt, so `source()` does not know them."
)
_TEXTS = {
    "audit": "The audit table. It has one row for each load of each table, whether it was accepted,"
    " was refused or failed, and one for each undo, adoption, erasure, prune or correction. The"
    f" [page of loads]({LOADS_PAGE}) charts it.",
    "diff": "The diff table of {history}: the rows of its last accepted load. A model reads it"
    " through [elt_dbt.changes](#!/macro/macro.elt_dbt.changes).",
    "log": "The change log of {history}: every distinct change that its feed has sent. The history"
    " is derived from it.",
}
_COLUMNS = {
    "diff": {
        "indicator": "N for new, C for changed, D for deleted, I for identical.",
        "valid_from": "When the old version began, in UTC. NULL for a new row.",
    },
    "log": {
        "_elt_changed_at": "When the change was made, in UTC.",
        "_elt_deleted": "0 for a row and 1 for a delete. Higher values are elt-dbt's own marks.",
        "_elt_load": "The load_number of the load that brought the change.",
        "_elt_replaced_in": "NULL, or the load that brought a fuller copy of this row.",
    },
}
_STAGE_COLUMNS = {
    "_elt_key_only": "1 in a row of which only the key was read, to detect deletes.",
    "_elt_commit": "Orders the captured changes by their commits.",
    "_elt_step": "Orders the captured changes within a commit.",
    "_elt_change": "0 for a row, 1 for a delete, 2 for TRUNCATE.",
}


def add_companions(site: Artifacts, found: dict[Companion, Json]) -> None:
    """`found` has the catalog entry of each table that exists."""
    columns = _COLUMNS | {"audit": _audit_columns()}
    for table, entry in found.items():
        if not find_name(next(iter(columns[table.role])), entry["columns"]):
            continue  # an unrelated table that happens to have this name
        page = site.manifest["sources"][table.unique_id] = _page(table)
        site.catalog["sources"][table.unique_id] = entry
        site.explain(page, columns[table.role])
        if table.history:
            _attach(site, page, site.manifest["nodes"][table.history])


def explain_stages(site: Artifacts) -> None:
    """The landing's column has another name after each load, so no YAML file can describe it."""
    for source in site.manifest["sources"].values():
        names = (name for name in site.columns(source) if name.lower().startswith("_elt_landing_"))
        if landing := dict.fromkeys(names, f"Not data: it {wording.LANDING_COLUMN}"):
            site.explain(source, landing | _STAGE_COLUMNS)


def _attach(site: Artifacts, page: Json, history: Json) -> None:
    link = wording.link(history["name"], address_of(history["unique_id"]))
    page["description"] = page["description"].format(history=link)
    site.mark_key(page, site.key(history))
    site.manifest["parent_map"][page["unique_id"]] = [history["unique_id"]]


def _page(table: Companion) -> Json:
    return {
        "unique_id": table.unique_id,
        "resource_type": "source",
        "package_name": "elt_dbt",
        "source_name": "elt_dbt",
        "source_description": _GROUP,
        "loader": "elt-dbt",
        "name": table.name,
        "fqn": ["elt_dbt", "elt_dbt", table.name],
        "original_file_path": "",
        "database": table.database,
        "schema": table.schema,
        "identifier": table.name,
        "description": _TEXTS[table.role],
        "columns": {},
        "config": {},
        "tags": [],
    }


def _audit_columns() -> dict[str, str]:
    """Reads the columns' descriptions from the package's overview page, which is their home."""
    section = (BUNDLE / "macros/_overview.md").read_text("utf-8").partition("## elt_loads")[2]
    return dict(re.findall(r"(?m)^\| `(\w+)` \| (.*) \|$", section))
