"""`elt-dbt undo`: finds the loads to undo, asks for confirmation, and undoes them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from elt_dbt.commands.context import CommandContext
from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.ingest.options import RunOptions
from elt_dbt.parallel import each_at_once
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.audit import Load, Record, read_loads, read_records
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import Selection, ancestors_of, our_nodes
from elt_dbt.warehouse.session import Session


@dataclass(frozen=True)
class TableUndo:
    """`batch`, `as_of` and the counts describe the load that is undone."""

    name: str
    status: Literal["planned", "undone", "refused", "failed"]
    batch: str
    as_of: datetime
    new: int | None
    changed: int | None
    deleted: int | None
    back_to: datetime | None = None  # the as-of time of the load before it
    kept_in: list[str] = field(default_factory=list)
    message: str | None = None


@dataclass(frozen=True)
class UndoResult:
    tables: list[TableUndo]
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(table.status == "undone" for table in self.tables)


def undo(
    context: CommandContext,
    selection: Selection,
    batch: str | None,
    agree: Callable[[UndoResult], bool],
) -> UndoResult:
    """No connection is open while `agree` waits for its answer."""
    dbt, lock = context.parsed().with_late(_elt_batch=context.batch), context.stored_lock
    if not (nodes := selection.nodes(dbt, ["ods_history"])):
        raise selection.has_no("history table, and only those can be undone")
    with dbt.session() as session:
        records = read_records(session, nodes, most=2)
        loads = (
            _loads_of(session, nodes, batch) if batch is not None else _latest(records, selection)
        )
    planned = UndoResult(
        [_planned(name, load, records[name]) for name, load in loads.items()],
        _warnings(dbt, loads),
    )
    if any(table.status == "refused" for table in planned.tables) or not agree(planned):
        return planned
    done: dict[str, TableUndo] = {}
    with dbt.session() as session:
        session.are_there(list(map(session.relation, nodes)))
        options = replace(context.options(None), target=session.target)

        def take_back(table: TableUndo) -> None:
            done[table.name] = _take_back(session, dbt.model(table.name), loads[table.name], table)

        each_at_once(take_back, planned.tables, session.threads)
    undone = {name: load for name, load in loads.items() if done[name].status == "undone"}
    return UndoResult(
        [done[name] for name in loads], _mark_lake(context, lock, options, undone, records)
    )


def _latest(records: dict[str, Record], selection: Selection) -> dict[str, Load]:
    """Without --select, only the newest batch is undone. A table that it refused is left alone."""
    loads = {name: record.last for name, record in records.items() if record.last}
    if not loads:
        raise EltError("There is no load to take back. elt-dbt status shows each table's last.")
    newest = max(loads.values(), key=lambda load: load.recorded_at).batch
    rows = [row for each in records.values() for row in (each.last, each.undo, each.refusal) if row]
    latest = max(rows, key=lambda row: row.recorded_at)
    if latest.status == "refused" and latest.batch != newest and not selection.select:
        raise EltError(
            "The last run was refused, and left nothing to take back. For the batch before it,"
            f" give --batch {newest[:8]}."
        )
    return {name: load for name, load in loads.items() if selection.select or load.batch == newest}


def _loads_of(session: Session, nodes: list[Any], batch: str) -> dict[str, Load]:
    found = [
        (name, load)
        for name, loads in read_loads(session, nodes, in_effect=None, taken_back=None).items()
        for load in loads
        if len(batch) >= 4 and load.batch.startswith(batch.strip().lower())
    ]
    if len(batches := {load.batch for _, load in found}) != 1:
        raise ConfigError(
            f"{'Several batches' if batches else 'No batch'} of these tables' loads begin"
            f"{'' if batches else 's'} with {batch or 'nothing'}. Give at least the first four"
            " characters of the batch id, from elt_loads or elt-dbt status --json."
        )
    if not (in_effect := {name: load for name, load in found if load.is_in_effect}):
        raise EltError(f"Batch {batch} has been taken back already.")
    return in_effect


def _planned(name: str, load: Load, record: Record) -> TableUndo:
    table = TableUndo(name, "planned", load.batch, load.as_of, load.new, load.changed, load.deleted)
    if not record.last:
        message = "The table is gone. Restore it, or leave it out with --exclude."
        return replace(table, status="refused", message=message)
    if record.last.number != load.number:
        message = (
            f"A later load, as of {spell_time(record.last.as_of)}, builds on this one. Undo that"
            f" load first, with elt-dbt undo --select {name}."
        )
        return replace(table, status="refused", message=message)
    staying = f"Its columns stay as this load left them. {' '.join(load.schema_changes)}"
    back_to = record.loads[1].as_of if record.loads[1:] else None
    return replace(table, back_to=back_to, message=staying if load.schema_changes else None)


def _take_back(session: Session, node: Any, load: Load, table: TableUndo) -> TableUndo:
    try:
        report = session.report("undo_load", node, number=load.number)
    except EltError as error:
        return replace(table, status="failed", message=str(error))
    if report["status"] == "refused":
        return replace(table, status="refused", message=report["message"])
    kept = [f"{relation.schema}.{relation.identifier}" for relation in report["kept"]]
    return replace(table, status="undone", kept_in=kept)


def _mark_lake(
    context: CommandContext,
    lock: Lock,
    options: RunOptions,
    undone: dict[str, Load],
    records: dict[str, Record],
) -> list[str]:
    """Marks the undone landings in the lake. If that fails, the next run does it from the audit."""
    from elt_dbt.ingest.provenance import OwnLandings
    from elt_dbt.lake.archive import TableArchive
    from elt_dbt.lake.storage import open_lake  # the stores' library is slow to import

    warnings = []
    for _, _, entry in lock.entries():
        if entry.active and entry.staged and (load := undone.get(entry.node)):
            record = records[entry.node]
            ids = list(filter(None, [record.loads[0].state.get("landing")]))
            try:
                archive = TableArchive(open_lake(context.config.lake, context.root), entry.name)
                own = OwnLandings(archive, options)
                own.mark_undone(ids, load.batch, is_copy=bool(record.copy))
            except EltError as error:
                warnings.append(
                    f"{entry.node}: the batch could not be marked as undone in the lake, so the"
                    f" next run marks it. {error}"
                )
    return warnings


def _warnings(dbt: Dbt, loads: dict[str, Load]) -> list[str]:
    warnings = []
    for node in our_nodes(dbt):
        upstream = sorted(loads.keys() & {each.name for each in ancestors_of(dbt, node)})
        if upstream and not node.config.meta.get("elt_from_history"):
            warnings.append(
                f"{node.name} keeps the rows that it took from that load of {upstream[0]}. Its next"
                " build will record the undo as a further change."
            )
    return warnings
