"""The audit table elt_loads, as the runner reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from elt_dbt.results import COUNTS
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.session import Session

_EVENTS = ("undo", "refusal", "failure", "copy")


@dataclass(frozen=True)
class Load:
    """One row: a load that was accepted, adopted, refused or failed, an undo or a rewrite."""

    number: int | None
    status: str
    is_in_effect: bool  # it was accepted, and has not been undone
    batch: str
    as_of: datetime
    recorded_at: datetime
    new: int | None
    changed: int | None
    deleted: int | None
    identical: int | None
    seconds: float
    mode: str | None
    watermark: str | None
    schema_changes: list[str]
    message: str | None
    state: Mapping[str, Any]


@dataclass(frozen=True)
class Record:
    """What the warehouse knows of one table."""

    exists: bool
    loads: list[Load]  # the latest that have not been undone, newest first
    undo: Load | None  # if no load has followed it
    refusal: Load | None  # if neither a load nor an undo has followed it
    failure: Load | None  # the same
    complete_from: datetime | None = None  # if earlier versions have been pruned
    copy: Load | None = None  # if the table came from another target

    @property
    def last(self) -> Load | None:
        return self.loads[0] if self.loads and self.exists else None


def read_records(session: Session, nodes: Sequence[Any], most: int = 1) -> dict[str, Record]:
    relations = list(map(session.relation, nodes))
    there = session.are_there(relations)
    answers = session.call("loads_in_effect", relations=relations, most=most)
    return {
        node.name: Record(
            exists or node.config.materialized == "elt_map",  # which has no table of its own
            list(map(_load, found["loads"])),
            **{each: found[each] and _load(found[each]) for each in _EVENTS},
            complete_from=found["complete_from"] and found["complete_from"].replace(tzinfo=UTC),
        )
        for node, exists, found in zip(nodes, there, answers, strict=True)
    }


def read_loads(session: Session, nodes: Sequence[Any], **most: int | None) -> dict[str, list[Load]]:
    """The rows without their state. `most` limits each category of audit/reading.sql."""
    relations = list(map(session.relation, nodes))
    answers = session.call("audit_rows", relations=relations, most=most, with_state=False)
    return {node.name: list(map(_load, rows)) for node, rows in zip(nodes, answers, strict=True)}


def read_rewrites(session: Session, nodes: Sequence[Any]) -> dict[str, list[Load]]:
    """The erasures, prunes and corrections, oldest first, even if the table is gone."""
    relations = list(map(session.relation, nodes))
    answers = session.call("audit_rows", relations=relations, most={"rewrite": None})
    return {n.name: list(map(_load, rows[::-1])) for n, rows in zip(nodes, answers, strict=True)}


def read_corrections(session: Session, nodes: Sequence[Any]) -> dict[str, list[Load]]:
    found = read_rewrites(session, nodes).items()
    return {name: [row for row in rows if row.status == "corrected"] for name, rows in found}


def read_unfinished(session: Session, nodes: Sequence[Any]) -> dict[str, list[Load]]:
    """The erasures that have begun and not ended, newest first."""
    relations = list(map(session.relation, nodes))
    answers = session.call("audit_rows", relations=relations, most={"unfinished": None})
    return {node.name: list(map(_load, rows)) for node, rows in zip(nodes, answers, strict=True)}


def describe_unfinished(erasure: Load) -> str:
    return (
        f"An erasure has begun at {spell_time(erasure.recorded_at.replace(microsecond=0))} and has"
        f" not ended. {erasure.message} Run the same elt-dbt erase again to complete it."
    )


def _load(row: Mapping[str, Any]) -> Load:
    numbers = {"number": row["load_number"]} | {name: row[f"rows_{name}"] for name in COUNTS}
    return Load(
        **{name: number if number is None else int(number) for name, number in numbers.items()},
        status=row["status"],
        is_in_effect=row["category"] == "in_effect",
        batch=row["batch"],
        as_of=row["as_of"].replace(tzinfo=UTC),
        recorded_at=row["recorded_at"].replace(tzinfo=UTC),
        seconds=float(row["seconds"]),
        mode=row["load_mode"],
        watermark=row["watermark"],
        schema_changes=(row["schema_changes"] or "").splitlines(),
        message=row["message"],
        state=row["state"],
    )
