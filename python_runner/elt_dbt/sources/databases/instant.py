"""Reads several tables as of one moment, the "instant".

One connection, the "holder", keeps a transaction open with the snapshot and the table locks.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any

import sqlalchemy as sa

LOCK_PATIENCE = 30.0  # seconds
# The key in the holder's `info` of the cursors to close before the next read.
CURSORS = "elt_cursors"
_PAUSE = 0.2  # seconds between two attempts


class NoInstantError(Exception):
    """No consistent read is possible. The message completes a sentence after the word "since"."""


class BusyError(NoInstantError):
    """Another session is changing a table, so a later attempt may succeed."""


@dataclass(frozen=True)
class Read:
    table: str | None  # as the catalog spells it. None for a query.
    select: sa.Select[Any]  # from every table that the extract names

    @property
    def shown(self) -> str:
        return f"the table {self.table}" if self.table else "a table of a query"


class Instant:
    """Reads the tables one at a time on the holder. Each supported database has a subclass."""

    def __init__(
        self,
        holder: sa.Connection,
        schema: str | None,
        start: Callable[[sa.Connection], None],
        connect: Callable[[Sequence[str]], AbstractContextManager[sa.Connection]],
    ) -> None:
        """`start` gives a transaction its settings. `connect` takes statements to run first."""
        self.holder, self._schema, self._start, self._connect = holder, schema, start, connect
        self._turn, self._cursors = threading.Lock(), list[Any]()

    def hold(self, reads: Sequence[Read]) -> None:
        """Take the locks and the snapshot.

        All locks are released between attempts, because a deadlock could abort a migration in the
        source.
        """
        deadline = monotonic() + LOCK_PATIENCE
        while True:
            self.holder.rollback()
            try:
                return self._begin(reads)
            except BusyError:
                self.holder.rollback()
                if monotonic() > deadline:
                    raise
            sleep(_PAUSE)

    def _begin(self, reads: Sequence[Read]) -> None:
        """Starts the holder's transaction."""
        raise NotImplementedError

    def outsiders(self, reads: Sequence[Read]) -> list[str]:
        """The tables that no snapshot covers, each with the reason."""
        return []

    @contextmanager
    def reading(self, read: Read) -> Iterator[sa.Connection]:
        """A connection for one table. If the instant is lost, entering raises NoInstantError."""
        with self._turn:
            try:
                self._before_reading()
            except sa.exc.SQLAlchemyError:
                raise NoInstantError("the connection that held it was lost") from None
            self.holder.info[CURSORS] = self._cursors
            try:
                yield self.holder
            except Exception:
                with suppress(Exception):
                    self._end_reading()
                raise
            except BaseException as error:  # Ctrl+C does not wait for the rest of the rows
                self._drop(error)
                raise
            self._end_reading()

    def _before_reading(self) -> None:
        self.holder.exec_driver_sql("savepoint elt_reading")

    def _after_reading(self) -> None:
        """Raise if the server has rolled back the transaction, which ends the instant."""
        self.holder.exec_driver_sql("release savepoint elt_reading")

    def _end_reading(self) -> None:
        try:
            while self._cursors:
                self._cursors.pop().close()
            self._after_reading()
        except BaseException as error:
            self._drop(error)
            raise

    def _drop(self, error: BaseException) -> None:
        self.holder.invalidate()
        self._cursors.clear()
