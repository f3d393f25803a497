"""A database's columns, comments and keys, as SQLAlchemy reads them from its catalog."""

import warnings
from typing import Any

import sqlalchemy as sa
from sqlalchemy import types
from sqlalchemy.engine import ObjectKind

from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.values.types import UNKNOWN, decimal_type

# SQLAlchemy warns of each type that it does not know. We infer those from the values.
warnings.filterwarnings("ignore", "Did not recognize type|Could not instantiate|Skipped unsupp")


def reflect(
    connection: sa.Connection, schema: str | None, names: list[str], enforces_keys: bool
) -> dict[str, CatalogTable]:
    tables = {name: CatalogTable(name, enforces_keys=enforces_keys) for name in names}

    def each(subject: str) -> list[tuple[CatalogTable, Any]]:
        asked = names if subject == "columns" else [n for n in names if tables[n].columns]
        errors: list[Exception] = []
        found = _ask(connection, subject, schema, asked, errors)
        # The catalog itself is unreadable. Fail, or a key would be chosen without it.
        if errors and not found and subject != "columns":
            raise errors[0]
        return [(tables[name], value) for (_, name), value in found.items() if name in tables]

    for table, columns in each("columns"):
        table.columns = {column["name"]: column.get("comment") or "" for column in columns}
        table.types = {column["name"]: lake_type(column["type"]) for column in columns}
        table.required = {column["name"] for column in columns if not column["nullable"]}
    for table, comment in each("table_comment"):
        table.description = comment["text"] or ""
    for table, key in each("pk_constraint"):
        table.primary_key = key["constrained_columns"]
    for table, keys in each("unique_constraints"):
        table.unique_keys += [key["column_names"] for key in keys]
    for table, indexes in each("indexes"):
        table.unique_keys += [index["column_names"] for index in indexes if _is_whole_key(index)]
    return tables


def lake_type(declared: Any) -> str:
    """Return the lake type for a SQLAlchemy type. A Vendor subclass may override it."""
    if isinstance(declared, types.Float):
        return "double"
    if isinstance(declared, types.Numeric):
        sized = decimal_type(declared.precision, declared.scale or 0)
        return UNKNOWN if declared.precision is None else sized
    if isinstance(declared, types.DateTime):
        return "timestamptz" if declared.timezone else "timestamp"
    kinds = {
        types.Boolean: "boolean",
        types.Integer: "bigint",
        types.Date: "date",
        types.Time: "time",
        types.Uuid: "uuid",
        types.String: "text",
        types.JSON: "text",
        types.LargeBinary: "binary",
        types.BINARY: "binary",
        types.VARBINARY: "binary",
    }
    return next((name for kind, name in kinds.items() if isinstance(declared, kind)), UNKNOWN)


def _ask(
    connection: sa.Connection,
    subject: str,
    schema: str | None,
    names: list[str],
    errors: list[Exception],
) -> dict[Any, Any]:
    """Reflect all tables at once. On an error, bisect, so that one bad table hides no others."""
    ask = getattr(sa.inspect(connection), f"get_multi_{subject}")
    only = names if errors else None  # a long list of names may itself be too much
    try:
        return dict(ask(schema, filter_names=only, kind=ObjectKind.ANY)) if names else {}
    except NotImplementedError:
        return {}
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        connection.rollback()
        errors.append(error)
    halves = [names[: len(names) // 2], names[len(names) // 2 :]] if names[1:] else []
    answers = [_ask(connection, subject, schema, half, errors) for half in halves]
    return {key: value for answer in answers for key, value in answer.items()}


def _is_whole_key(index: Any) -> bool:
    """Whether the index is unique and valid, and is neither partial nor on an expression."""
    options = index.get("dialect_options", {})
    is_partial = any(name.endswith(("_where", "_invalid")) for name in options)
    return bool(index["unique"]) and all(index["column_names"]) and not is_partial
