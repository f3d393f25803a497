"""The catalog of MariaDB and MySQL, from information_schema.

SQLAlchemy parses SHOW CREATE TABLE instead, which a grant on columns or on a view does not allow.
"""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.databases.reflection import lake_type

_TABLES = """
    select table_name, if(table_type = 'VIEW', null, table_comment) from information_schema.tables
    where table_schema = coalesce(:schema, database())
        and table_type not in ('SEQUENCE', 'TEMPORARY')
"""
_COLUMNS = """
    select table_name, column_name, column_comment, is_nullable,
        data_type, column_type, numeric_precision, numeric_scale
    from information_schema.columns
    where table_schema = coalesce(:schema, database()) order by ordinal_position
"""
_KEYS = """
    select table_name, index_name, column_name from information_schema.statistics
    where table_schema = coalesce(:schema, database()) and non_unique = 0 order by seq_in_index
"""
_TYPES = """
    select table_name, column_name, data_type, column_type, numeric_precision, numeric_scale
    from information_schema.columns
    where table_schema = coalesce(:schema, database()) and table_name = :table
    order by ordinal_position
"""


def tables(connection: sa.Connection, schema: str | None) -> dict[str, str | None]:
    """Map each table to its comment, and each view to None."""
    return dict(_rows(connection, _TABLES, schema=schema))


def catalog(connection: sa.Connection, schema: str | None) -> dict[str, CatalogTable]:
    comments = tables(connection, schema)
    found = {name: CatalogTable(name, comment or "") for name, comment in comments.items()}
    for table, name, comment, nullable, *type in _rows(connection, _COLUMNS, schema=schema):
        if table in found:
            found[table].columns[name] = "" if comments[table] is None else comment
            found[table].types[name] = lake_type(_type(connection.dialect, *type))
            found[table].required |= {name} if nullable == "NO" else set()
    keys = defaultdict(list)
    for table, index, name in _rows(connection, _KEYS, schema=schema):
        keys[table, index].append(name)
    for (table, index), key in keys.items():
        # An expression has no name, and a column without a grant is not listed.
        if table in found and all(name in found[table].columns for name in key):
            if index == "PRIMARY":
                found[table].primary_key = key
            else:
                found[table].unique_keys.append(key)
    return found


def declared_types(connection: sa.Connection, schema: str | None, table: str) -> dict[str, Any]:
    rows = _rows(connection, _TYPES, schema=schema, table=table)
    # The server may compare names without regard to letter case.
    return {name: _type(connection.dialect, *type) for own, name, *type in rows if own == table}


def _rows(connection: sa.Connection, query: str, **names: str | None) -> list[Any]:
    return list(connection.execute(sa.text(query), names))


def _type(dialect: Any, name: str, spelled: str, precision: int, scale: int) -> Any:
    match name:
        case "decimal":
            return mysql.DECIMAL(precision, scale)
        case "bigint":
            return mysql.BIGINT(unsigned="unsigned" in spelled)
        case "bit":
            return mysql.BIT(precision)
    return dialect.ischema_names.get(name, sa.types.NullType)()
