"""Decodes the messages of pgoutput, in version 1 of its protocol and with values as text.

The manual has their formats under "Logical Replication Message Formats".
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from struct import Struct
from typing import NamedTuple

from elt_dbt.sources.capture.log import UNSENT, Change, Layout, Row

BEGIN, RELATION, TYPE, TRUNCATE, INSERT, UPDATE, DELETE = b"BRYTIUD"
_TEXT, _NULL, _NEW = b"tnN"
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_SHORT, _OID = Struct(">H").unpack_from, Struct(">I").unpack_from
_BEGIN, _TYPE = Struct(">QqI").unpack_from, Struct(">Ii").unpack_from


class Transaction(NamedTuple):
    lsn: int  # where its commit record starts
    time: datetime
    xid: int  # the lower 32 bits


def transaction(message: bytes) -> Transaction:
    lsn, microseconds, xid = _BEGIN(message, 1)
    return Transaction(lsn, _EPOCH + timedelta(microseconds=microseconds), xid)


def table_of(message: bytes) -> int:
    """Return the table ID of a relation, insert, update or delete message."""
    return int(_OID(message, 1)[0])


def layout(message: bytes, type_of: Callable[[int, int], str]) -> Layout:
    """`type_of` takes a type's id and its modifier."""
    at = message.index(0, message.index(0, 5) + 1) + 2  # past two names and the replica identity
    (count,), at = _SHORT(message, at), at + 2
    columns, identity = {}, set()
    for _ in range(count):
        end = message.index(0, at + 1)
        name = message[at + 1 : end].decode()
        columns[name] = type_of(*_TYPE(message, end + 1))
        identity |= {name} if message[at] & 1 else set()
        at = end + 9
    return Layout(table_of(message), columns, identity)


def truncates(message: bytes) -> Iterator[Change]:
    for number in range(_OID(message, 1)[0]):
        yield Change(_OID(message, 6 + 4 * number)[0], None, None)


def change(message: bytes, table: int) -> Change:
    first, at = _row(message, 6)
    if message[5] == _NEW:
        return Change(table, None, first, message[0] == UPDATE)
    if message[0] == DELETE:
        return Change(table, first, None)
    return Change(table, first, _row(message, at + 1)[0], True)


def _row(message: bytes, at: int) -> tuple[Row, int]:
    (count,), at = _SHORT(message, at), at + 2
    row: Row = []
    for _ in range(count):
        if message[at] == _TEXT:
            start = at + 5
            at = start + _OID(message, at + 1)[0]
            row.append(message[start:at])
        else:
            row.append(None if message[at] == _NULL else UNSENT)
            at += 1
    return row, at
