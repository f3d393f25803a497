"""The request and the result of `elt-dbt erase`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from elt_dbt.commands.shared.row_values import Keys
from elt_dbt.errors import ConfigError


@dataclass(frozen=True)
class EraseRequest:
    keys: Keys = ()  # as for show
    columns: Sequence[str] = ()
    before: datetime | None = None

    def __post_init__(self) -> None:
        if not (self.keys or self.columns or self.before):
            raise ConfigError("Say what to erase, with --key, --columns or --before.")


@dataclass(frozen=True)
class ErasedPlace:
    """A table, a dimension, the audit or the lake, and what an erasure finds there."""

    place: str  # a key of inventory.PLACES
    name: str
    # The rows removed or blanked, or the audit's cleared messages. None if the table is dropped.
    rows: int | None
    files: int | None = None


@dataclass(frozen=True)
class EraseResult:
    name: str
    # `planned`: the user did not confirm. `erasing`: it began but did not finish.
    # `incomplete`: everything possible was done, but the places in `unreached` may hold values.
    status: Literal["planned", "erasing", "erased", "unchanged", "incomplete", "refused"]
    columns: list[str] = field(default_factory=list)  # the columns that are blanked
    places: list[ErasedPlace] = field(default_factory=list)
    # Whether the source has the values. `had`: it was not asked, but had them when last read.
    source: Literal["has", "lacks", "had", "unknown"] = "unknown"
    out_of_reach: list[str] = field(default_factory=list)
    message: str | None = None
    warnings: list[str] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)  # dimensions and tables

    @property
    def ok(self) -> bool:
        return self.status in ("erased", "unchanged")


def has_found(result: EraseResult) -> bool:
    return any(place.rows for place in result.places if place.place != "audit")
