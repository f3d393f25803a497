"""Reads PostgreSQL through COPY, so that values arrive as the server's own text and stay exact."""

import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from elt_dbt.lake.csv_text import read_rows
from elt_dbt.sources.databases.postgres_instant import PostgresInstant
from elt_dbt.sources.databases.reports import raising_what_is_printed
from elt_dbt.sources.databases.vendor import Vendor
from elt_dbt.sources.reader import BATCH_BYTES
from elt_dbt.values.types import decimal_type

# Lake types by type OID. A domain reports its base type. All other types are kept as text.
_TYPES = {
    16: "boolean", 17: "binary", 20: "bigint", 21: "smallint", 23: "integer", 26: "bigint",
    700: "real", 701: "double", 1082: "date", 1083: "time", 1114: "timestamp",
    1184: "timestamptz", 2950: "uuid",
}  # fmt: skip
_NUMERIC = 1700
_TABLES = """
    select relname from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    where nspname = :schema and relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition
"""
_COLUMNS = """
    select attname from pg_attribute
    inner join pg_class on pg_class.oid = attrelid
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where nspname = :schema and relname = :table and attnum > 0 and not attisdropped
    order by attnum
"""
# Turn off timeouts, as pg_dump does, except those set in the URL. Older servers lack some of them.
_NO_TIMEOUTS = """
    select set_config(name, '0', true) from pg_settings where source <> 'client' and name in
        ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout')
"""


class Postgres(Vendor):
    enforces_keys = True
    instant, is_consistent = PostgresInstant, True
    session = (
        "set transaction read only; set local timezone = 'UTC'; set local datestyle = 'ISO';"
        " set local intervalstyle = 'postgres'; set local bytea_output = 'hex';"
        " set local extra_float_digits = 3",
        _NO_TIMEOUTS,
    )

    def engine(self, url: sa.URL, root: Path) -> sa.Engine:
        # COPY needs psycopg2, whichever driver the URL names.
        url = url.set(
            drivername="postgresql+psycopg2", query={"connect_timeout": "30", **url.query}
        )
        return sa.create_engine(
            url, poolclass=sa.NullPool, client_encoding="utf8", use_native_hstore=False
        )

    def surviving_errors(self, connection: sa.Connection) -> AbstractContextManager[Any]:
        return connection.begin_nested()

    def table_names(self, connection: sa.Connection, schema: str | None) -> list[str]:
        """List the tables, without their partitions."""
        schema = schema or connection.dialect.default_schema_name
        return list(connection.scalars(sa.text(_TABLES), {"schema": schema}))

    def use_schema(self, connection: sa.Connection, schema: str) -> None:
        path = "concat_ws(',', quote_ident(:schema), nullif(current_setting('search_path'), ''))"
        connection.execute(
            sa.text(f"select set_config('search_path', {path}, true)"), {"schema": schema}
        )

    def declared_types(
        self, connection: sa.Connection, schema: str | None, table: str
    ) -> dict[str, Any]:
        """Return only the names, because the query result describes the types."""
        place = {"schema": schema or connection.dialect.default_schema_name, "table": table}
        return dict.fromkeys(connection.scalars(sa.text(_COLUMNS), place))

    def read_as(self, value: Any, declared: Any, described: Sequence[Any]) -> tuple[str, Any]:
        _, type_id, _, _, precision, scale, _ = described
        return lake_type(type_id, precision, scale), value

    def estimate(self, connection: sa.Connection, select: Any) -> int | None:
        cursor = connection.connection.cursor()
        cursor.execute(f"explain (format json) {_inlined(connection, select)}")
        return int(cursor.fetchall()[0][0][0]["Plan"]["Plan Rows"])

    def batches(
        self, connection: sa.Connection, select: Any, names: list[str], doubts: dict[str, str]
    ) -> Iterator[Any]:
        statement = f"copy ({_inlined(connection, select)}) to stdout (format csv)"
        for rows in Copy(connection.connection.dbapi_connection, statement):
            yield pa.Table.from_arrays(read_rows(rows, len(names)), names)


def lake_type(type_id: int, precision: int | None, scale: int) -> str:
    if type_id != _NUMERIC:
        return _TYPES.get(type_id, "text")
    # A negative scale comes as 11 bits without a sign.
    is_sized = precision is not None and precision <= 1000
    return decimal_type(precision, (scale ^ 1024) - 1024) if is_sized else "numeric"


def _inlined(connection: sa.Connection, select: Any) -> str:
    """Render a select with its parameters inlined, because COPY accepts none."""
    compiled, cursor = select.compile(connection), connection.connection.cursor()
    return str(cursor.mogrify(str(compiled), {"_": None, **compiled.params}).decode())


class Copy:
    """Iterates over COPY's output in blocks. A thread receives the rows that the driver pushes."""

    def __init__(self, connection: Any, statement: str) -> None:
        self._connection, self._statement = connection, statement
        self._blocks: queue.Queue[bytes | BaseException | None] = queue.Queue(2)
        self._rows = bytearray()

    def __iter__(self) -> Iterator[bytes]:
        threading.Thread(target=self._receive, daemon=True).start()
        block: bytes | BaseException | None = b""
        try:
            while isinstance(block := self._blocks.get(), bytes):
                yield block
        finally:
            if isinstance(block, bytes):  # abandoned
                with suppress(self._connection.Error):  # the server may have ended it already
                    self._connection.cancel()
                while isinstance(self._blocks.get(), bytes):
                    pass
        if block:
            raise block

    def write(self, row: bytes) -> None:
        self._rows += row
        if len(self._rows) > BATCH_BYTES:
            self._blocks.put(bytes(self._rows))
            self._rows.clear()

    def _receive(self) -> None:
        try:
            with raising_what_is_printed():  # the server's reason for ending the connection
                self._connection.cursor().copy_expert(self._statement, self)
            self._blocks.put(bytes(self._rows))
            self._blocks.put(None)
        except BaseException as error:
            self._blocks.put(error)
