"""What the commands return."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

Progress = Callable[[int, int, str], None]  # called with: steps done, total steps, current step
Status = Literal["loaded", "planned", "landed", "refused", "failed", "skipped"]
COUNTS = ("new", "changed", "deleted", "identical")  # of a load's rows
KeyOrigin = Literal["stated", "primary_key", "unique_key", "name", "none", "undecided", "append"]


@dataclass(frozen=True)
class TableResult:
    """One table's load. The counts are None if it was not loaded, or if it is a dbt snapshot."""

    name: str
    status: Status
    new: int | None = None
    changed: int | None = None
    deleted: int | None = None
    identical: int | None = None
    seconds: float = 0.0
    message: str | None = None


@dataclass(frozen=True)
class RunResult:
    """One batch. `errors` lists other failures: of parent models, tests, hooks and `after`."""

    batch: str
    as_of: datetime
    tables: list[TableResult]
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.errors and all(t.status not in ("refused", "failed") for t in self.tables)


@dataclass(frozen=True)
class RowChange:
    """One row that differs. A new row has no `before`, and a deleted row has no `after`."""

    change: Literal["new", "changed", "deleted"]
    key: dict[str, Any]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    columns: list[str]  # the columns that changed


@dataclass(frozen=True)
class TablePlan(TableResult):
    """What one table's load would do. `columns` counts the changed rows per column, most first."""

    schema_changes: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    samples: list[RowChange] = field(default_factory=list)


@dataclass(frozen=True)
class PlanResult:
    """What a run as of that time would do."""

    batch: str
    as_of: datetime
    tables: list[TablePlan]
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(table.status not in ("refused", "failed") for table in self.tables)


@dataclass(frozen=True)
class AdoptResult:
    """The last four fields are None unless the table was adopted."""

    name: str
    status: Literal["adopted", "refused", "failed"]
    message: str | None
    versions: int | None = None
    open_rows: int | None = None
    as_of: datetime | None = None  # the time of the old table's last change
    next_load: TablePlan | None = None

    @property
    def ok(self) -> bool:
        return self.status == "adopted"


@dataclass(frozen=True)
class DiscoveredTable:
    """A source table, the model that keeps its history, and its key."""

    source: str
    table: str
    name: str
    status: Literal["found", "missing", "refused"]
    key: list[str]
    key_origin: KeyOrigin
    message: str | None = None
    rows: int | None = None  # the catalog's estimate, where it has one
    reading: str | None = None  # how its files were read, if they or their settings are new


@dataclass(frozen=True)
class DiscoverResult:
    """Paths are relative to the project. With `check`, they are the files that would change."""

    tables: list[DiscoveredTable]
    written: list[str]
    removed: list[str]
    warnings: list[str]
    check: bool = False
    errors: list[str] = field(default_factory=list)  # one for each source that could not be read

    @property
    def ok(self) -> bool:
        stale = self.check and bool(self.written or self.removed)
        return not (stale or self.errors) and all(t.status != "refused" for t in self.tables)


@dataclass(frozen=True)
class TransferredFile:
    """One file of a transfer. It is `skipped` if another writer created it first."""

    name: str
    status: Literal["copied", "planned", "skipped", "failed"]
    bytes: int  # at the source
    to: list[str] = field(default_factory=list)  # its names at the destination
    message: str | None = None


@dataclass(frozen=True)
class TransferResult:
    """One pass over one folder. A dry run has the counts that a real run would have."""

    name: str
    status: Literal["copied", "planned", "failed"]
    copied: int = 0
    bytes: int = 0
    present: int = 0  # files that the destination already had
    failed: int = 0
    remaining: int = 0  # files left for a later pass because of max_files
    seconds: float = 0.0
    message: str | None = None
    files: list[TransferredFile] = field(default_factory=list)


@dataclass(frozen=True)
class TransfersResult:
    """The results of one transfer in elt.yml, which may make several passes."""

    transfers: list[TransferResult]
    errors: list[str] = field(default_factory=list)  # failures of the `after` setting

    @property
    def ok(self) -> bool:
        return not self.errors and all(transfer.status != "failed" for transfer in self.transfers)


@dataclass(frozen=True)
class Activity:
    """A run, backfill or transfer that is under way."""

    command: str
    started: str  # an ISO time in UTC
    host: str
    pid: int


@dataclass(frozen=True)
class IdleResult:
    """`unknown`: what is active could not be checked. `failed`: the signal could not be sent."""

    status: Literal["signalled", "busy", "unknown", "failed"]
    message: str
    active: list[Activity] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "signalled"


@dataclass(frozen=True)
class Problem:
    """Something that one check of `verify` found. `count` says how often."""

    check: str
    message: str
    count: int = 1
    keys: list[dict[str, Any]] = field(default_factory=list)  # the first few


@dataclass(frozen=True)
class Verdict:
    """The result of `verify` for one table."""

    name: str
    status: Literal["ok", "damaged", "erasing", "differs", "failed", "skipped"]
    problems: list[Problem] = field(default_factory=list)
    message: str | None = None


@dataclass(frozen=True)
class VerifyResult:
    tables: list[Verdict]

    @property
    def ok(self) -> bool:
        return all(table.status in ("ok", "skipped") for table in self.tables)


def run_document(result: RunResult | PlanResult) -> dict[str, Any]:
    return {
        "batch": result.batch,
        "as_of": result.as_of,
        "tables": list(map(asdict, result.tables)),
    }
