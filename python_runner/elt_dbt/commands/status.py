"""`elt-dbt status`: each table's last load."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, cast

from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import ConfigError
from elt_dbt.results import COUNTS
from elt_dbt.values.times import read_age
from elt_dbt.warehouse.audit import Load, Record, describe_unfinished, read_records, read_unfinished
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import Selection

Status = Literal[
    "loaded", "adopted", "undone", "refused", "failed", "missing", "erasing", "unloaded"
]


@dataclass(frozen=True)
class TableStatus:
    """The counts are of the last load that was not undone. The age counts from its as-of time."""

    name: str
    status: Status
    stale: bool
    message: str | None
    batch: str | None = None
    as_of: datetime | None = None
    age_seconds: int | None = None
    new: int | None = None
    changed: int | None = None
    deleted: int | None = None
    identical: int | None = None
    seconds: float | None = None
    complete_from: datetime | None = None  # if earlier versions have been pruned


@dataclass(frozen=True)
class StatusResult:
    tables: list[TableStatus]
    warnings: list[str] = field(default_factory=list)  # about replication slots

    @property
    def ok(self) -> bool:
        return not any(table.stale for table in self.tables)


def parse_age(given: str | timedelta) -> timedelta:
    age = given if isinstance(given, timedelta) else read_age(str(given))
    if age is None or age < timedelta(0):
        raise ConfigError(
            f"--max-age is {given}. Write a number and a unit, such as 90m, 26h or 2d."
        )
    return age


def status(dbt: Dbt, selection: Selection, max_age: timedelta | None) -> StatusResult:
    if not (nodes := selection.nodes(dbt)):
        raise selection.has_no("history table, dimension or mapped write")
    with dbt.session() as session:
        records, unfinished = read_records(session, nodes), read_unfinished(session, nodes)
    tables = [_table(name, record, max_age) for name, record in records.items()]
    return StatusResult([_with_erasure(table, unfinished[table.name]) for table in tables])


def captured_sources_warnings(context: CommandContext) -> list[str]:
    entries = (each for each in context.stored_lock.entries() if each[2].active)
    sources = {s for s, _, e in entries if e.settings.is_captured or "capture" in e.varying}
    if not sources:
        return []
    from elt_dbt.commands.capture import slot_warnings  # SQLAlchemy and Arrow are slow to import

    return [warning for source in sorted(sources) for warning in slot_warnings(context, source)]


def _table(name: str, record: Record, max_age: timedelta | None) -> TableStatus:
    status, message = _latest_event(record)
    if not (last := record.last):
        return TableStatus(name, status, max_age is not None, message)
    age = datetime.now(UTC) - last.as_of
    is_stale = max_age is not None and age > max_age
    of_load = {field: getattr(last, field) for field in ("batch", "as_of", *COUNTS, "seconds")}
    of_load["complete_from"] = record.complete_from
    return TableStatus(
        name, status, is_stale, message, age_seconds=int(age.total_seconds()), **of_load
    )


def _with_erasure(table: TableStatus, unfinished: list[Load]) -> TableStatus:
    message = " ".join(map(describe_unfinished, unfinished))
    return replace(table, status="erasing", message=message) if unfinished else table


def _latest_event(record: Record) -> tuple[Status, str | None]:
    stops = sorted(filter(None, [record.refusal, record.failure]), key=lambda row: row.recorded_at)
    if record.loads and not record.exists and not stops:
        return "missing", "The table is gone, although elt_loads has its loads. Restore it."
    latest = stops[-1] if stops else record.undo or record.last
    return (cast(Status, latest.status), latest.message) if latest else ("unloaded", None)
