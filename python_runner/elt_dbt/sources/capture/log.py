"""What a database's log offers, whichever database it is. It knows nothing of the lake."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from elt_dbt.config import Extract
from elt_dbt.sources.shape import Shape

# Says which commits a reading has seen. It is stored as JSON, and only its log understands it.
Position = dict[str, Any]
# Each value as the database spells it, or None for NULL.
Row = list[Any]
UNSENT = object()  # in a row, a value that has not changed and that the log leaves out


@dataclass(frozen=True)
class WantedTable:
    name: str  # in the source
    extract: Extract
    shape: Shape
    key: list[str]  # under the names that the columns get

    def kept(self, columns: Sequence[str]) -> dict[str, str]:
        """The names in the source of those that are read, by the names that they get."""
        mapped = self.shape.map(list(columns), f"The table {self.name}", is_seen=False)
        return {column.name: column.source for column in mapped}


@dataclass(frozen=True)
class LoggedTable:
    """A table as the log has it. With an `obstacle`, nothing else counts."""

    obstacle: str | None = None  # why it cannot be captured exactly, in words that follow "since"
    id: int = 0
    columns: dict[str, str] = field(default_factory=dict)  # each one's type in the lake
    key: list[str] = field(default_factory=list)  # as the source names it
    identity: str = ""  # it differs whenever earlier changes may be of another table or key
    definition: str = ""  # it differs whenever rows may have changed without a trace in the log


class Commit(NamedTuple):
    """The changes that follow are of this transaction."""

    seen_by: int  # the first of the positions that has seen it
    time: datetime  # by the source's clock


class Layout(NamedTuple):
    """The columns of a table's rows from here on."""

    table: int
    columns: dict[str, str]
    identity: set[str]  # those whose old values are sent when they change


class Incomplete(NamedTuple):
    """Rows of the table have gone without a trace in the log."""

    table: int


class Change(NamedTuple):
    """An insert has no `old` row, and a delete no `new` one. TRUNCATE has neither."""

    table: int
    old: Row | None
    new: Row | None
    is_update: bool = False  # which has no old row either, if its identity has not changed


Event = Commit | Layout | Incomplete | Change


class ChangeLog(ABC):
    """One consumer's view of a log. Only `release` consumes anything."""

    name: str  # once it is open

    @abstractmethod
    def open(self, *, may_begin: bool, begins_anew: bool) -> str | None:
        """Comes before the source's instant. Returns why there is no log to read, if so."""

    @abstractmethod
    def now(self) -> tuple[Position, datetime]:
        """At the source's instant: where the log stands, and the time by the source's clock."""

    @abstractmethod
    def describe(self, tables: Sequence[WantedTable]) -> list[LoggedTable]:
        """As of that instant."""

    @abstractmethod
    def loss_since(self, earlier: Position, now: Position) -> str | None:
        """Why the log no longer has all commits after a position, if so."""

    @abstractmethod
    def doubt(self, released: Position, last: Position, now: Position) -> str | None:
        """Why the source may have taken back commits that were read, as in a failover."""

    @abstractmethod
    def read(self, positions: Sequence[Position], tables: Mapping[int, int]) -> Iterator[Event]:
        """
        Every commit that the last position has seen, in the log's order. `tables` says, by their
        ids, after which position each one's changes are wanted. It completes the last position.
        """

    @abstractmethod
    def release(self, position: Position) -> None:
        """Lets the source forget what that position has seen."""
