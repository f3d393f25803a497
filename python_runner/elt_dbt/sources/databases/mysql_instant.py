"""MariaDB and MySQL cannot share a snapshot, so the holder reads every table."""

import re
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from elt_dbt.sources.databases.instant import BusyError, Instant, Read
from elt_dbt.sources.databases.reports import finalizing_quietly

_BUSY = (1205, 1213)  # ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK
_IN_TRANSACTION = 1568  # ER_CANT_CHANGE_TX_CHARACTERISTICS
_ENGINES = """
    select table_name, engine from information_schema.tables
    where table_schema = database() and engine <> 'InnoDB' order by table_name
"""
_VIEWS = """
    select table_name, view_definition from information_schema.views where table_schema = database()
"""


class MySqlInstant(Instant):
    def _begin(self, reads: Sequence[Read]) -> None:
        """InnoDB takes the snapshot at the first row that is read, and so after these locks."""
        self.holder.exec_driver_sql("set session transaction isolation level repeatable read")
        # One second is MySQL's shortest timeout. Autocommit keeps a transaction from starting
        # early.
        self.holder.exec_driver_sql("set lock_wait_timeout = 1, autocommit = 1")
        self._start(self.holder)
        for read in sorted(reads, key=lambda read: not read.table):  # a query's plan may read rows
            self._lock(read)
        self.holder.exec_driver_sql("set lock_wait_timeout = default")

    def _lock(self, read: Read) -> None:
        """Select from the table, which blocks TRUNCATE, ALTER and RENAME until the transaction
        ends.
        """
        try:
            self.holder.execute(read.select.where(sa.text("1 = 0"))).close()
        except sa.exc.DBAPIError as error:  # a denied table is reported when it is read
            if error.connection_invalidated:
                raise
            if _code(error) in _BUSY:
                raise BusyError(f"another session kept {read.shown} locked") from None

    def outsiders(self, reads: Sequence[Read]) -> list[str]:
        """Find the tables outside InnoDB, by searching the text of the queries and their views."""
        if not (engines := self._rows(_ENGINES)):
            return []
        views = {name: text or "" for name, text in self._rows(_VIEWS)}
        texts = [str(read.select.compile(self.holder)) for read in reads]
        for text in texts:  # the list grows as views are expanded
            texts += [views.pop(name) for name in list(views) if _is_named(name, text)]
        whole = " ".join(texts)
        return [f"{name} has the engine {kind}" for name, kind in engines if _is_named(name, whole)]

    def _rows(self, query: str) -> list[Any]:
        return list(self.holder.exec_driver_sql(query))

    def _before_reading(self) -> None:
        """Check that the transaction is still open, with a statement that fails inside one.

        Aria allows no savepoint, and MySQL lacks @@in_transaction.
        """
        try:
            self.holder.exec_driver_sql("set transaction read only")
        except sa.exc.DBAPIError as error:
            if _code(error) != _IN_TRANSACTION:
                raise
        else:
            raise sa.exc.InvalidRequestError("The server has ended the transaction")

    _after_reading = _before_reading

    def _drop(self, error: BaseException) -> None:
        # When an unfinished result is freed, it reads all of its rows or prints an error.
        with finalizing_quietly(self.holder.dialect.loaded_dbapi.__name__, error):
            super()._drop(error)


def _code(error: sa.exc.DBAPIError) -> object:
    return next(iter(getattr(error.orig, "args", ())), None)


def _is_named(name: str, sql: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w$]){re.escape(name)}(?![\w$])", sql))
