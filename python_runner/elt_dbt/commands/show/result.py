"""The result of `elt-dbt show`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from elt_dbt.commands.shared.row_values import Filters
from elt_dbt.results import RowChange

View = Literal["story", "rows", "changes"]


@dataclass(frozen=True)
class RowEvent:
    """One change to a row. `earlier` marks the first version shown, if older ones are not."""

    at: datetime
    change: Literal["new", "changed", "deleted", "returned", "earlier"]
    key: dict[str, Any]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    columns: list[str]  # those that changed


@dataclass(frozen=True)
class RowCorrection:
    """A correction that `elt-dbt correct` made to a row."""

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
    guarded: int = 0  # CSV values that got a ' in front, so that they do not run as formulas
    as_text: list[str] = field(default_factory=list)  # columns that fit no Parquet type exactly


@dataclass(frozen=True)
class Display:
    """Details that only the command line needs, to lay out and explain the result."""

    view: View
    asked: Filters  # how --key was read
    are_columns_chosen: bool
    numbers: list[str]  # the numeric columns
    has_other_key: bool  # whether these rows had another key than the table has now
    began: datetime | None  # the history's first time, if no row was found


@dataclass(frozen=True)
class ShowResult:
    """One of `rows`, `events`, `changes` and `export` is filled, depending on the arguments."""

    table: str
    key: list[str]
    columns: list[str]
    total: int  # how many rows, versions or changes there are, regardless of the limit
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
        """Always true, since finding no rows is not a failure."""
        return True
