"""SQL Server, from 2012 on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain, islice, pairwise
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql
from sqlalchemy.ext.compiler import compiles

from elt_dbt.sources.databases.time_text import TimeText
from elt_dbt.sources.databases.vendor import ROWS, Vendor, verbatim
from elt_dbt.sources.reader import LowerBound

_CLR = 240  # the system_type_id of geography, geometry, hierarchyid and users' own such types
_FINE = {"datetime2(7)": "timestamp", "time(7)": "time"}
_ISOLATION = """
    select is_read_committed_snapshot_on | is_read_only, snapshot_isolation_state
    from sys.databases where name = db_name()
"""
_NO_SNAPSHOT = (
    "SQL Server allows no snapshot here, so a row that changes during a read may be missed and"
    " count as deleted. In each database that is read, run: alter database current set"
    " allow_snapshot_isolation on"
)
_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|"(?:[^"]|"")*"|\[(?:[^]]|]])*]|\w+|[^\s;])""", re.S
)


class SqlServer(Vendor):
    def start(self, connection: sa.Connection) -> None:
        _read_committed(connection)  # a connection from ODBC's pool keeps its last level

    def doubts(self, connection: sa.Connection) -> list[str]:
        return [] if any(_isolation(connection)) else [_NO_SNAPSHOT]

    def from_query(self, query: str) -> sa.Select[Any]:
        """WITH must start the statement, so wrap the query's final select as one more CTE."""
        if not (span := _with_clause(query)):
            return super().from_query(query)
        select = _SelectAfter().select_from(sa.table(ROWS))
        select.head = f"{query[slice(*span)]}, {ROWS} as ({query[span[1] :]}\n)\n"
        return select

    def describe(self, connection: sa.Connection, select: Any) -> list[Any]:
        """Ask the server, because the driver's types are too coarse and a query is not in the
        catalog.
        """
        columns = connection.execute(
            sa.text("exec sp_describe_first_result_set :statement").bindparams(
                sa.bindparam("statement", str(select.compile(connection)), sa.UnicodeText)
            )
        )
        return [(column.name or "", _type_name(column)) for column in columns]

    def read_as(self, value: Any, declared: Any, described: Sequence[Any]) -> tuple[str, Any]:
        type = described[1]
        if type in _FINE:
            return _FINE[type], _spelled(value, is_utc=False)
        if type.startswith("datetimeoffset"):
            in_utc = sa.func.switchoffset(value, sa.literal_column("'+00:00'"))
            return "timestamptz", _spelled(sa.cast(in_utc, mssql.DATETIME2), is_utc=True)
        if type == "clr hierarchyid":
            return "text", sa.cast(value, mssql.NVARCHAR(4000))
        if type.startswith("clr "):  # its text would lack a shape's SRID
            return "binary", sa.cast(value, mssql.VARBINARY)
        return super().read_as(value, declared, described)

    def bound_value(self, bound: LowerBound) -> Any:
        if bound.type == "timestamptz":  # a parameter would lose its offset
            return sa.cast(bound.value.isoformat(), mssql.DATETIMEOFFSET)
        if bound.type == "timestamp":
            # A datetime that reads as .007 compares as .00667, which is below its own watermark.
            margin = min(timedelta(milliseconds=1), bound.value - datetime.min)
            return sa.cast((bound.value - margin).isoformat(), mssql.DATETIME2)
        return super().bound_value(bound)

    def batches(
        self, connection: sa.Connection, select: Any, names: list[str], doubts: dict[str, str]
    ) -> Iterator[Any]:
        """Use snapshot isolation if possible.

        A locking scan can miss a row that an update moves.
        """
        is_consistent, allows_snapshot = _isolation(connection)
        if allows_snapshot and not is_consistent:
            try:
                _isolate(connection, "snapshot")
                batches = super().batches(connection, select, names, doubts)
                return chain(list(islice(batches, 1)), batches)
            except sa.exc.DBAPIError as error:
                # The query may use a database that does not allow snapshots. Other errors recur.
                if error.connection_invalidated:
                    raise
                _read_committed(connection)
        if not is_consistent:
            doubts["snapshot"] = _NO_SNAPSHOT
        return super().batches(connection, select, names, doubts)


def _isolation(connection: sa.Connection) -> tuple[bool, bool]:
    """Return whether every statement reads a snapshot, and whether one may ask for it."""
    is_consistent, state = connection.execute(sa.text(_ISOLATION)).first() or (False, 0)
    return bool(is_consistent), state == 1


def _isolate(connection: sa.Connection, level: str) -> None:
    connection.rollback()  # a transaction that has read anything cannot become a snapshot
    connection.exec_driver_sql(f"set transaction isolation level {level}")


def _read_committed(connection: sa.Connection) -> None:
    with suppress(sa.exc.ProgrammingError):  # Synapse, as a source, has only one level
        _isolate(connection, "read committed")


def _type_name(column: Any) -> str:
    is_clr = column.system_type_id == _CLR
    return f"clr {column.user_type_name}" if is_clr else str(column.system_type_name)


def _spelled(value: Any, is_utc: bool) -> Any:
    return sa.func.convert(sa.text("varchar(27)"), value, sa.text("121"), type_=TimeText(is_utc))


def _with_clause(query: str) -> tuple[int, int] | None:
    """Return the start and end of the query's WITH clause, if it has one."""
    tokens = [token for token in _TOKEN.finditer(query) if token[1]]
    if not tokens or tokens[0][1].lower() != "with":
        return None
    depth = 0
    for token, following in pairwise(tokens):
        depth += {"(": 1, ")": -1}.get(token[1], 0)
        if token[1] == ")" and not depth and following[1].lower() not in (",", "as"):
            return tokens[0].start(), token.end()
    return None


class _SelectAfter(sa.Select[Any]):
    inherit_cache = False
    head = ""


@compiles(_SelectAfter)
def _compile(select: _SelectAfter, compiler: Any, **options: Any) -> str:
    return f"{compiler.process(verbatim(select.head))}{compiler.visit_select(select, **options)}"
