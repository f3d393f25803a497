"""Reads several tables as of one moment, which a transaction of one connection holds."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

LOCK_PATIENCE = 30.0  # seconds
_PAUSE = 0.2  # seconds between two attempts


class NoInstantError(Exception):
    """Says why, in words that follow "since"."""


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
    """Tables take turns on the holder. Each database that has instants has a subclass."""

    undo_reading: tuple[str, ...] = ("release savepoint elt_reading",)

    def __init__(
        self,
        holder: sa.Connection,
        schema: str | None,
        start: Callable[[sa.Connection], None],
        connect: Callable[[Sequence[str]], AbstractContextManager[sa.Connection]],
    ) -> None:
        """`start` gives a transaction its settings. `connect` takes statements to run first."""
        self.holder, self._schema, self._start, self._connect = holder, schema, start, connect
        self._turn = threading.Lock()

    def hold(self, reads: Sequence[Read]) -> None:
        """It waits with no lock in hand, since a deadlock could end the source's own migration."""
        deadline = time.monotonic() + LOCK_PATIENCE
        while True:
            self.holder.rollback()
            try:
                return self._begin(reads)
            except BusyError:
                self.holder.rollback()
                if time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE)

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
                self.holder.exec_driver_sql("savepoint elt_reading")
            except sa.exc.SQLAlchemyError:
                raise NoInstantError("the connection that held it was lost") from None
            try:
                yield self.holder
            except Exception:
                with suppress(sa.exc.SQLAlchemyError):
                    self._end_reading()
                raise
            self._end_reading()

    def _end_reading(self) -> None:
        """The savepoint is gone if the server has rolled back, and with it the instant."""
        try:
            for statement in self.undo_reading:
                self.holder.exec_driver_sql(statement)
        except sa.exc.SQLAlchemyError:
            self.holder.invalidate()
            raise
