"""Reads a replication slot through SQL functions on an ordinary connection.

These functions can read without consuming, and stop at a given LSN. On a replication connection,
the driver would confirm positions by itself.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from struct import Struct
from typing import Any, TypeVar

import sqlalchemy as sa

from elt_dbt.sources.capture.postgres.catalog import rows
from elt_dbt.sources.capture.postgres.snapshot import parse_lsn, spell_lsn
from elt_dbt.sources.databases.postgres import Copy
from elt_dbt.sources.reader import SourceError

Result = TypeVar("Result")

PATIENCE = 60.0  # seconds
_IN_USE = "55006"
_COPY_HEADER = 19  # bytes
_COPY_ROW = Struct(">hi")  # how many fields it has, and the first's length
_SLOTS = """
    select slot_name, cast(confirmed_flush_lsn as text), wal_status = 'lost', safe_wal_size,
        pg_current_wal_lsn() - confirmed_flush_lsn, pg_current_wal_lsn() - restart_lsn
    from pg_replication_slots
    where database = current_database() and starts_with(slot_name, 'elt_')
        and confirmed_flush_lsn is not null
    order by slot_name
"""


@dataclass(frozen=True)
class Slot:
    name: str
    confirmed: int  # it has every commit from this LSN on
    is_lost: bool  # the server has removed WAL that the slot needs
    room: int | None  # the bytes of WAL that can be written before the slot is lost
    lag: int  # the bytes of log that it has not confirmed
    held: int  # the bytes of log that the server keeps for it


def our_slots(connection: sa.Connection) -> dict[str, Slot]:
    """Return the slots of every project and target that captures from this database."""
    return {
        name: Slot(name, parse_lsn(lsn), bool(is_lost), room, max(int(lag), 0), int(held or 0))
        for name, lsn, is_lost, room, lag, held in rows(connection, _SLOTS)
    }


def create_sql(name: str) -> str:
    """Return the statement that creates a slot. It waits for all open write transactions to end."""
    return f"select pg_create_logical_replication_slot('{name}', 'pgoutput')"


def drop_sql(name: str) -> str:
    return f"select pg_drop_replication_slot('{name}')"


def wait_for_disk(connection: sa.Connection, lsn: int) -> None:
    """Wait for the WAL to be flushed.

    An asynchronous commit is visible before it can be decoded.
    """
    is_flushed, deadline = f"select pg_current_wal_flush_lsn() >= '{spell_lsn(lsn)}'", _deadline()
    if connection.exec_driver_sql(is_flushed).scalar():
        return
    # An open transaction's log is not written out until something commits after it.
    connection.exec_driver_sql("select txid_current()")
    connection.commit()
    while not connection.exec_driver_sql(is_flushed).scalar():
        if time.monotonic() > deadline:
            raise SourceError("The source's server does not write its log to disk. Run again.")
        time.sleep(0.01)


def peek(connection: sa.Connection, name: str, end: int) -> Iterator[bytes]:
    """Yield the messages of the commits up to `end`. The server buffers them all before sending."""
    options = f"'proto_version', '1', 'publication_names', '{name}'"
    changes = f"pg_logical_slot_peek_binary_changes('{name}', '{spell_lsn(end)}', null, {options})"
    statement = f"copy (select data from {changes}) to stdout (format binary)"

    def start() -> Iterator[bytes]:
        blocks = iter(Copy(connection.connection.dbapi_connection, statement))
        return chain([next(blocks)[_COPY_HEADER:]], blocks)

    for block in _once_free(connection, start):
        at = 0
        while at + _COPY_ROW.size <= len(block):  # two bytes end the last block
            size, at = _COPY_ROW.unpack_from(block, at)[1], at + _COPY_ROW.size
            yield block[at : at + size]
            at += size


def advance(connection: sa.Connection, name: str, lsn: int) -> None:
    # Advance twice, because the server frees WAL only up to the previously confirmed position.
    statement = f"select pg_replication_slot_advance('{name}', '{spell_lsn(lsn)}')"
    for _ in range(2):
        _once_free(connection, lambda: connection.exec_driver_sql(statement))


def _once_free(connection: sa.Connection, use: Callable[[], Result]) -> Result:
    """Retry while the slot is in use, as by the lingering session of a killed run."""
    deadline, driver = _deadline(), connection.dialect.loaded_dbapi
    connection.exec_driver_sql("savepoint elt_slot")
    while True:
        try:
            return use()
        except (sa.exc.DBAPIError, driver.Error) as error:
            cause: Any = getattr(error, "orig", error)
            if cause.pgcode != _IN_USE or time.monotonic() > deadline:
                raise
        connection.exec_driver_sql("rollback to savepoint elt_slot")
        time.sleep(0.2)


def _deadline() -> float:
    return time.monotonic() + PATIENCE
