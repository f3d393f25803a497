"""Reads the catalog of a source that is already in the warehouse."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.warehouse.dbt import Dbt

MISSING = (
    "The source no longer has this table. Its history is kept. To stop loading it, add it to"
    " exclude in elt.yml and run elt-dbt discover."
)


@dataclass
class Schema:
    database: str
    name: str | None  # as the warehouse spells it; None if it does not exist
    neighbours: list[str]
    tables: dict[str, CatalogTable]


def read_schemas(
    dbt: Dbt, wanted: list[tuple[str | None, str]]
) -> dict[tuple[str | None, str], Schema]:
    """Read each (database, schema) in one call to dbt. None means the target's database."""
    distinct = list(dict.fromkeys(wanted))
    answers = dbt.operation(
        "read_catalog",
        schemas=[{"database": database, "schema": name} for database, name in distinct],
    )
    return dict(zip(distinct, map(_schema, answers), strict=True))


def _schema(answer: dict[str, Any]) -> Schema:
    tables: dict[str, CatalogTable] = {}
    for row in answer["columns"]:
        name = row["table_name"]
        if name not in tables:
            path = [answer["database"], answer["name"], name]
            tables[name] = CatalogTable(
                name,
                row["table_comment"] or "",
                path=path,
                enforces_keys=answer["enforces_keys"],
                rows=row.get("table_rows"),
            )
        tables[name].columns[row["column_name"]] = row["column_comment"] or ""
        if not row["is_nullable"]:
            tables[name].required.add(row["column_name"])

    keys = defaultdict(list)
    for row in answer["keys"]:
        keys[row["table_name"], row["key_name"], row["is_primary"]].append(row["column_name"])
    for (name, _, is_primary), columns in keys.items():
        if name in tables and is_primary:
            tables[name].primary_key = columns
        elif name in tables:
            tables[name].unique_keys.append(columns)
    return Schema(answer["database"], answer["name"], answer["known"], tables)
