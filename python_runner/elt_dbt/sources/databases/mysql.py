"""MariaDB and MySQL."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.databases import mysql_catalog
from elt_dbt.sources.databases.instant import CURSORS
from elt_dbt.sources.databases.mysql_instant import MySqlInstant
from elt_dbt.sources.databases.reports import finalizing_quietly
from elt_dbt.sources.databases.vendor import Vendor

# The protocol's numbers for these types.
_FLOAT, _TIMESTAMP, _DATE, _TIME, _DATETIME = 4, 7, 10, 11, 12


class MySql(Vendor):
    hides_denied_columns = True
    instant = MySqlInstant
    session = (
        # A server may limit every result, and drops a client that pauses for a minute.
        "set time_zone = '+00:00', sql_select_limit = 18446744073709551615",
        "set net_write_timeout = 3600"
        # It may also end a long statement. MySQL runs the first comment, and MariaDB the second.
        " /*!50708 , max_execution_time = 0 */ /*M!100101 , max_statement_time = 0 */",
        "start transaction read only",
    )

    def table_names(self, connection: sa.Connection, schema: str | None) -> list[str]:
        return list(mysql_catalog.tables(connection, schema))

    def catalog(
        self, connection: sa.Connection, schema: str | None, names: list[str]
    ) -> dict[str, CatalogTable]:
        return mysql_catalog.catalog(connection, schema)

    def declared_types(
        self, connection: sa.Connection, schema: str | None, table: str
    ) -> dict[str, Any]:
        return mysql_catalog.declared_types(connection, schema, table)

    def use_schema(self, connection: sa.Connection, schema: str) -> None:
        connection.exec_driver_sql(
            f"use {connection.dialect.identifier_preparer.quote_identifier(schema)}"
        )

    def read_as(self, value: Any, declared: Any, described: Sequence[Any]) -> tuple[str, Any]:
        if described[1] == _FLOAT:  # it would be sent with six digits
            return "real", value.op("*")(sa.literal_column("1e0"))
        if described[1] == _TIME:  # a duration of up to 838 hours, positive or negative
            return "text", sa.func.concat(value)
        if described[1] == _TIMESTAMP:
            return "timestamptz", value
        if isinstance(declared, mysql.BIGINT) and declared.unsigned:
            return "decimal(20,0)", value
        if isinstance(declared, mysql.BIT):
            return "decimal(20,0)" if declared.length == 64 else "bigint", value.op("+")(
                sa.literal_column("0")
            )
        if isinstance(declared, mysql.YEAR):
            return "smallint", value
        if isinstance(declared, mysql.TINYBLOB | mysql.MEDIUMBLOB | mysql.LONGBLOB):
            return "binary", value
        return super().read_as(value, declared, described)

    def survives_case(self, described: Sequence[Any]) -> bool:
        """Under NO_ZERO_DATE, MariaDB's CASE would turn 0000-00-00 into NULL."""
        return described[1] not in (_DATE, _DATETIME)

    def batches(
        self, connection: sa.Connection, select: Any, names: list[str], doubts: dict[str, str]
    ) -> Iterator[Any]:
        batches = super().batches(connection, select, names, doubts)
        if CURSORS in connection.info:  # the connection holds the snapshot, and must stay open
            yield from batches
            return
        try:
            for batch in batches:  # noqa: UP028, since `yield from` would close it first
                yield batch
        except BaseException as error:
            # When an unfinished result is freed, it reads all of its rows or prints an error.
            with finalizing_quietly(connection.dialect.loaded_dbapi.__name__, error):
                connection.invalidate()
                del batches
            raise
