"""The interfaces that every kind of source implements: Connector and Reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from elt_dbt.config import Column, Extract
from elt_dbt.errors import EltError, RefusedError
from elt_dbt.lake.manifest import DatedFile
from elt_dbt.lake.storage.store import StoredFile
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.values.parsing import Spelling

MAX_COLUMNS = 2000
MAX_ROW_BYTES = 64_000_000
BATCH_BYTES = 4 * 2**20
BATCH_ROWS = 20_000  # for rows that are held as Python objects
# The as-of time of a feed's undated initial load. It only orders the loads, because a feed's
# versions get their times from its rows.
FEED_START = datetime(1970, 1, 1, tzinfo=UTC)


class SourceError(EltError):
    """A source could not be reached or read."""


class MissingTableError(SourceError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"The source has no {what}. Its history is kept. To stop loading it, add it to exclude"
            " in elt.yml and run elt-dbt discover."
        )


@dataclass(frozen=True)
class LowerBound:
    """Limits an extract to the rows whose watermark is at least `value`, or is NULL."""

    column: str  # as the source names it
    type: str
    value: Any
    settings: Column  # with a declared type, the source may sort the values differently
    key: tuple[str, ...] = ()  # the key columns to read from all other rows, for detect_deletes


@dataclass(frozen=True)
class Delivery:
    """The files of one time, which are loaded together."""

    shown: str
    files: list[StoredFile]
    awaited: str | None  # the file that it is waiting for, if it is incomplete
    is_in_parts: bool  # if so, more parts may arrive


class Reader(ABC):
    """Reads one extract of one table."""

    # Each column's type, or `unknown` if it must be inferred from the values. None if each row
    # names its own columns, as in JSON.
    columns: dict[str, str] | None = None
    spelling = Spelling()
    estimate: int | None = None  # the expected number of rows
    note: str | None = None
    origin = "The source"  # the subject of messages
    layout: str | None = None  # how a file was read, such as where its header is
    dated_file: DatedFile | None = None
    is_database = False  # a database computes expressions itself, and knows all of its columns
    is_hashed = False  # it has hashed hash_columns itself, because it spools rows to disk
    own_columns: tuple[str, ...] = ()  # columns that elt-dbt adds, which no setting excludes

    def __init__(self) -> None:
        # Warnings of a possible misreading, by the setting that settles each.
        self.doubts: dict[str, str] = {}

    @property
    def rows_name_columns(self) -> bool:
        """Whether each row names its columns, so that a column exists only where it has values."""
        return self.columns is None

    @contextmanager
    def adding_doubts(self) -> Iterator[None]:
        """Append the doubts to any refusal, because a misread file often causes a bad value."""
        try:
            yield
        except RefusedError as error:
            error.args = (" ".join([str(error), *self.doubts.values()]),)
            raise

    def names(self) -> list[str]:
        """Return the column names, even if that takes reading every row."""
        if self.columns is not None:
            return list(self.columns)
        return names_of(self.batches(None, None))

    def can_start_at(self, bound: LowerBound) -> bool:
        return False

    @abstractmethod
    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        """Yield Arrow tables with at least the `wanted` columns.

        Raise if any row cannot be read.
        """

    def place(self, row: int) -> str:
        """Describe the location of a row of the latest batch or, for -1, of the batch itself."""
        return self.origin


class Connector(ABC):
    """Lists and opens the tables of one source."""

    address = ""  # without secrets. A watermark is valid only for the address it was read from
    is_concurrent = True  # whether several tables may be read at once

    @abstractmethod
    def catalog(self, warnings: list[str]) -> dict[str, CatalogTable]:
        """List the source's tables. A table listed without columns must be opened to find them."""

    @abstractmethod
    def open(
        self, table: str, extract: Extract, when: datetime | None = None
    ) -> AbstractContextManager[Reader]:
        """Open a table. For dated files, open the delivery of `when`, or else the newest."""

    def one_instant(
        self, reads: Sequence[tuple[str, Extract]], warnings: list[str], *, is_needed: bool = False
    ) -> AbstractContextManager[None]:
        """Inside the block, read these tables as of one moment, or add a warning that says why not.

        With `is_needed`, no setting turns this off, and a table fails if the snapshot is lost.
        """
        return nullcontext()

    def deliveries(self, table: str, extract: Extract) -> Mapping[datetime | None, Delivery] | None:
        """Return a file source's deliveries, oldest first. Undated files have the key None."""
        return None

    def checksum(self, delivery: Delivery) -> str:
        raise NotImplementedError

    def doubts(self, table: str, extract: Extract) -> dict[str, str]:
        """Return warnings of files that may be grouped wrongly, keyed by the deciding setting."""
        return {}


def names_of(batches: Iterable[Any]) -> list[str]:
    """Return the batches' column names in order of first appearance."""
    return list({name: None for batch in batches for name in batch.column_names})


def too_wide(origin: str) -> RefusedError:
    return RefusedError(
        f"{origin} has more than {MAX_COLUMNS:,} columns, which no warehouse takes. Split it into"
        " several tables."
    )


def too_long(place: str) -> RefusedError:
    return RefusedError(
        f"{place} has a row of more than {MAX_ROW_BYTES // 1_000_000} MB. Shorten it, or take its"
        " long column out of the source."
    )
