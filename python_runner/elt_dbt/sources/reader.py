"""What every kind of source offers."""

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
BATCH_ROWS = 20_000  # of Python's objects
# The time of a feed's undated first files. It only orders the loads: their rows date the versions.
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
    """Only the rows whose watermark is this value or more, or NULL, are needed."""

    column: str  # as the source names it
    type: str
    value: Any
    settings: Column  # with a declared type, the source itself may order the values otherwise
    key: tuple[str, ...] = ()  # what a database is to give of the other rows, marked as KEY_ONLY


@dataclass(frozen=True)
class Delivery:
    """The files of one time, which are loaded together."""

    shown: str
    files: list[StoredFile]
    awaited: str | None  # what it still waits for
    is_in_parts: bool  # so more of them may come


class Reader(ABC):
    """One reading of one table."""

    # Each column's type, which is `unknown` where the values decide. None if the rows name them.
    columns: dict[str, str] | None = None
    spelling = Spelling()
    estimate: int | None = None  # of its rows
    note: str | None = None
    origin = "The source"  # in messages
    layout: str | None = None  # of a file, such as where its header is
    dated_file: DatedFile | None = None
    is_database = False  # so it computes expressions itself, and knows all of its columns
    is_hashed = False  # its values of hash_columns are, since it has kept them on disk
    own_columns: tuple[str, ...] = ()  # ours and not the source's, so no setting leaves them out

    def __init__(self) -> None:
        self.doubts: dict[str, str] = {}  # warnings, by the setting that decides

    @property
    def rows_name_columns(self) -> bool:
        """So a column comes and goes with its values."""
        return self.columns is None

    @contextmanager
    def adding_doubts(self) -> Iterator[None]:
        """A value often does not fit because the file is misread."""
        try:
            yield
        except RefusedError as error:
            error.args = (" ".join([str(error), *self.doubts.values()]),)
            raise

    def names(self) -> list[str]:
        """Of its columns, even if all rows must be read for that."""
        if self.columns is not None:
            return list(self.columns)
        return names_of(self.batches(None, None))

    def can_start_at(self, bound: LowerBound) -> bool:
        return False

    @abstractmethod
    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        """Arrow tables with at least the wanted columns. It ends only if every row was read."""

    def place(self, row: int) -> str:
        """Where a row of the latest batch stands or, for -1, the batch."""
        return self.origin


class Connector(ABC):
    """One source."""

    address = ""  # without secrets. A watermark holds only for the place where it was found.
    is_concurrent = True  # whether several tables may be read at once

    @abstractmethod
    def catalog(self, warnings: list[str]) -> dict[str, CatalogTable]:
        """Its tables. Those without columns must be opened to learn them."""

    @abstractmethod
    def open(
        self, table: str, extract: Extract, when: datetime | None = None
    ) -> AbstractContextManager[Reader]:
        """Of dated files, it opens the one of that time, or else the newest."""

    def one_instant(
        self, reads: Sequence[tuple[str, Extract]], warnings: list[str], *, is_needed: bool = False
    ) -> AbstractContextManager[None]:
        """
        Within it, these tables are opened as of one moment, or else a warning says why not.
        If that `is_needed`, no setting turns it off, and a table fails once the moment is lost.
        """
        return nullcontext()

    def deliveries(self, table: str, extract: Extract) -> Mapping[datetime | None, Delivery] | None:
        """Only of files: in the order of their times, or under None if they are undated."""
        return None

    def checksum(self, delivery: Delivery) -> str:
        raise NotImplementedError

    def doubts(self, table: str, extract: Extract) -> dict[str, str]:
        """Warnings of files that may be meant otherwise, by the setting that decides."""
        return {}


def names_of(batches: Iterable[Any]) -> list[str]:
    """In the order in which they first appear."""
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
