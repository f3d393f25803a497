"""The interface to a database's change log, independent of the vendor and of the lake."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from elt_dbt.config import Extract
from elt_dbt.sources.shape import Shape

# Identifies the commits that one read has seen. It is stored as JSON, and only the log interprets
# it.
Position = dict[str, Any]
# Each value as the database's own text, or None for NULL.
Row = list[Any]
UNSENT = object()  # in a row, a value that has not changed and that the log leaves out


@dataclass(frozen=True)
class WantedTable:
    name: str  # in the source
    extract: Extract
    shape: Shape
    key: list[str]  # by the columns' final names

    def kept(self, columns: Sequence[str]) -> dict[str, str]:
        """Map the final name of each column that is read to its name in the source."""
        mapped = self.shape.map(list(columns), f"The table {self.name}", is_seen=False)
        return {column.name: column.source for column in mapped}


@dataclass(frozen=True)
class LoggedTable:
    """A table as the log describes it. If `obstacle` is set, the other fields are meaningless."""

    obstacle: str | None = None  # why it cannot be captured; completes "since ..."
    id: int = 0
    columns: dict[str, str] = field(default_factory=dict)  # each one's type in the lake
    key: list[str] = field(default_factory=list)  # as the source names it
    identity: str = ""  # changes when earlier changes may belong to another table or key
    definition: str = ""  # changes when rows may have changed without being logged


class Commit(NamedTuple):
    """Starts a transaction. The changes that follow belong to it."""

    seen_by: int  # the index of the first position that sees it
    time: datetime  # by the source's clock


class Layout(NamedTuple):
    """The columns of a table's rows from here on."""

    table: int
    columns: dict[str, str]
    identity: set[str]  # the columns whose old values are logged


class Incomplete(NamedTuple):
    """Some of the table's rows were removed without being logged."""

    table: int


class Change(NamedTuple):
    """An insert has no `old` row, and a delete no `new` one. TRUNCATE has neither."""

    table: int
    old: Row | None
    new: Row | None
    is_update: bool = False  # an update lacks `old` too if its replica identity is unchanged


Event = Commit | Layout | Incomplete | Change


class ChangeLog(ABC):
    """One consumer's view of a log. Only `release` consumes anything."""

    name: str  # once it is open

    @abstractmethod
    def open(self, *, may_begin: bool, begins_anew: bool) -> str | None:
        """Open the log, before the snapshot is taken. Returns the reason if it cannot be read."""

    @abstractmethod
    def now(self) -> tuple[Position, datetime]:
        """Return the snapshot's position in the log, and the time by the source's clock."""

    @abstractmethod
    def describe(self, tables: Sequence[WantedTable]) -> list[LoggedTable]:
        """Describe the tables as of the snapshot."""

    @abstractmethod
    def loss_since(self, earlier: Position, now: Position) -> str | None:
        """Return the reason if the log no longer has every commit after `earlier`."""

    @abstractmethod
    def doubt(self, released: Position, last: Position, now: Position) -> str | None:
        """Return the reason if commits that were read may have been lost, as in a failover."""

    @abstractmethod
    def read(self, positions: Sequence[Position], tables: Mapping[int, int]) -> Iterator[Event]:
        """Yield the events of every commit that the last position sees, in log order.

        `tables` maps each table's ID to the index of the position after which its changes are
        wanted. The last position is updated in place with the point at which to resume.
        """

    @abstractmethod
    def release(self, position: Position) -> None:
        """Let the source discard the part of the log that `position` has seen."""
