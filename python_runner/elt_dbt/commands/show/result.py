"""What `elt-dbt show` answers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from elt_dbt.commands.shared.row_values import Filters
from elt_dbt.results import RowChange

View = Literal["story", "rows", "changes"]


@dataclass(frozen=True)
class RowEvent:
    """One step of a row's story. `earlier` is its first shown version, if others came before."""

    at: datetime
    change: Literal["new", "changed", "deleted", "returned", "earlier"]
    key: dict[str, Any]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    columns: list[str]  # those that changed


@dataclass(frozen=True)
class RowCorrection:
    """A correction in a row's story."""

    key: dict[str, Any]
    columns: list[str]
    start: datetime
    end: datetime | None
    corrected_at: datetime
    who: str
    reason: str | None
    kept_in: str


@dataclass
class ExportedFile:
    path: str
    rows: int = 0
    guarded: int = 0  # values of a CSV that got a ' in front
    as_text: list[str] = field(default_factory=list)  # columns that no type of Parquet's holds


@dataclass(frozen=True)
class Display:
    """What only the command line needs, to lay the answer out and to explain it."""

    view: View
    asked: Filters  # how --key was read
    are_columns_chosen: bool
    numbers: list[str]  # the columns that hold them
    has_other_key: bool  # than the table has now
    began: datetime | None  # the history's first time, if no row was found


@dataclass(frozen=True)
class ShowResult:
    """One of `rows`, `events`, `changes` and `export` is filled, by what was asked."""

    table: str
    key: list[str]
    columns: list[str]
    total: int  # the rows, versions or changes that there are, whatever the limit
    _display: Display = field(repr=False, compare=False)
    as_of: datetime | None = None
    start: datetime | None = None
    end: datetime | None = None
    new: int | None = None
    changed: int | None = None
    deleted: int | None = None
    complete_from: datetime | None = None  # if earlier versions have been pruned
    rows: list[dict[str, Any]] = field(default_factory=list)
    events: list[RowEvent] = field(default_factory=list)
    changes: list[RowChange] = field(default_factory=list)
    corrections: list[RowCorrection] = field(default_factory=list)
    export: ExportedFile | None = None

    @property
    def ok(self) -> bool:
        """To find nothing is an answer too."""
        return True
