"""Asks the warehouse how far each history has been loaded, before any source is read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from elt_dbt.config.lock import LockedTable
from elt_dbt.values.times import parse_as_of
from elt_dbt.warehouse.audit import Load, Record, read_loads, read_records, read_rewrites
from elt_dbt.warehouse.session import Session


@dataclass(frozen=True)
class Position:
    columns: list[str]  # the history's columns, for follow: target
    record: Record | None = None  # None if the warehouse is not asked
    # The batch ID of each audited load by its time, even if the history table is gone.
    batches: Mapping[datetime, str] = field(default_factory=dict)
    # The latest time in the history's rows, if the audit table has no load.
    last_change: datetime | None = None
    # In the same case, the end of the frozen past that a change feed builds on.
    frozen_until: datetime | None = None
    corrections: Sequence[Load] = ()  # rows of the audit table
    erasures: Sequence[Load] = ()  # rows of the audit table

    @property
    def last(self) -> Load | None:
        return self.record.last if self.record else None

    @property
    def loaded_until(self) -> datetime | None:
        """None if the history is empty or gone."""
        return self.last.as_of if self.last else self.last_change

    def has_loaded(self, time: datetime) -> bool:
        """Whether `time` is loaded.

        Times before an adoption or the first audited load count too.
        """
        if not self.last:
            return bool(self.last_change and time <= self.last_change)
        if time in self.batches:
            return True
        if adopted := self.last.state.get("adopted_at"):
            return time < parse_as_of(adopted)
        has_older_rows = bool(self.last.state.get("versions_before"))
        return has_older_rows and time < min(self.batches, default=time)


def ask_warehouse(
    session: Session, entries: list[LockedTable], dated: Collection[str]
) -> dict[str, Position]:
    """Return each table's position. The times of all loads are read only for `dated` tables."""
    nodes = [session.model(entry.node) for entry in entries]
    records = read_records(session, nodes)
    timed = [node for node in nodes if node.name in dated and records[node.name].loads]
    loads = read_loads(session, timed, in_effect=None) if timed else {}
    rewrites, positions = read_rewrites(session, nodes), {}
    for node, entry in zip(nodes, entries, strict=True):
        record, columns, found = records[node.name], [], {}
        if entry.follows_target:
            columns = list(session.call("column_names", relation=session.relation(node)))
        if record.exists and not record.last:
            found = session.report("report_last_change", node)
        last_change, frozen_until = (
            time and time.replace(tzinfo=UTC)
            for time in (found.get("last_change"), found.get("frozen_until"))
        )
        first = record.loads[0].state.get("first_load", 0) if record.loads else 0
        batches = {e.as_of: e.batch for e in loads.get(node.name, []) if (e.number or 0) >= first}
        corrections, erasures = (
            [row for row in rewrites[node.name] if row.status == status]
            for status in ("corrected", "erased")
        )
        positions[node.name] = Position(
            columns, record, batches, last_change, frozen_until, corrections, erasures
        )
    return positions
