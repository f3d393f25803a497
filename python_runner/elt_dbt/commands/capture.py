"""`elt-dbt capture`: reports on a source's replication slot, and sets up or removes capture."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import sqlalchemy as sa
from rich import filesize

from elt_dbt.commands.context import CommandContext
from elt_dbt.errors import ConfigError, EltError, StoreError, did_you_mean
from elt_dbt.ingest.capture.checkpoints import key_of
from elt_dbt.ingest.capture.table import wanted_table
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.lake.storage import open_lake
from elt_dbt.names import find_name
from elt_dbt.sources.capture.postgres import catalog
from elt_dbt.sources.capture.postgres.catalog import Server
from elt_dbt.sources.capture.postgres.log import PostgresLog
from elt_dbt.sources.capture.postgres.setup import Setup, Step, run_step
from elt_dbt.sources.capture.postgres.slot import Slot, our_slots
from elt_dbt.sources.capture.postgres.tables import Candidate, find_candidates
from elt_dbt.sources.connectors import change_log, connect

Action = Literal["setup", "drop"] | None


@dataclass(frozen=True)
class CapturedTable:
    name: str
    status: Literal["captured", "needs_setup", "read_whole"]
    message: str | None = None


@dataclass(frozen=True)
class CaptureResult:
    """`sql` has the statements of each transaction that is still to be run."""

    source: str
    target: str
    slot: str  # also the publication's name
    slot_status: Literal["ok", "missing", "lost"]
    lag_bytes: int | None
    held_bytes: int | None
    tables: list[CapturedTable]
    sql: list[Step]
    done: Action = None
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # problems that our SQL cannot fix

    @property
    def ok(self) -> bool:
        return not self.sql and not self.errors


def capture(
    context: CommandContext,
    source: str,
    action: Action,
    agree: Callable[[CaptureResult], bool],
) -> CaptureResult:
    """No connection is open while `agree` waits for its answer."""
    log = _log_of(context, source, action)
    found = _survey(context, log, action)
    if not action or found.errors or (found.sql and not agree(found)):
        return found
    with log.connection() as connection:
        for step in found.sql:
            run_step(connection, step)
    if action == "drop":
        with suppress(StoreError):  # each run warns of a checkpoint that is left behind
            open_lake(context.config.lake, context.root).delete(key_of(found.source, found.target))
        return replace(_survey(context, log, action), done=action, warnings=found.warnings)
    return replace(_survey(context, log, action), done=action)


def slot_warnings(context: CommandContext, source: str) -> list[str]:
    """Warnings for `status`. It never raises, since status may run without access to the source."""
    try:
        if source not in context.config.sources or source not in context.lock.captured_tables():
            return []
        with (log := _open(context, source)).connection() as connection:
            slots, server = our_slots(connection), catalog.read_server(connection)
            is_set_up = (name := log.name_on(server)) in catalog.read_publications(connection)
    except EltError as error:
        return [f"{source}: Its replication slot could not be checked. {error}"]
    missing = f"The slot {name} does not exist, so no change is kept. The next run makes it."
    texts = [*_dangers(slots, server), *[missing] * (is_set_up and name not in slots)]
    return [f"{source}: {text}" for text in texts]


def _log_of(context: CommandContext, source: str, action: Action) -> PostgresLog:
    config = context.config
    if not (name := find_name(source, config.sources)):
        raise ConfigError(f"elt.yml has no source {source}.{did_you_mean(source, config.sources)}")
    if config.sources[name].kind != "url":
        raise ConfigError(
            f"Source {name} has no url. Capture needs the url of a PostgreSQL database."
        )
    if action != "drop" and name in context.lock.stale_sources(config):
        raise ConfigError(f"The stubs of {name} are missing or out of date. Run elt-dbt discover.")
    if action == "setup" and name not in context.lock.captured_tables():
        raise ConfigError(
            f"No table of {name} is captured. Set capture: log in elt.yml, and run elt-dbt"
            " discover."
        )
    return _open(context, name)


def _open(context: CommandContext, source: str) -> PostgresLog:
    connector = connect(source, context.config.sources[source], context.root)
    return change_log(connector, context.root, source, context.options(None).target_name)


def _survey(context: CommandContext, log: PostgresLog, action: Action) -> CaptureResult:
    _, source, target = log.owner
    with log.connection() as connection:
        server = catalog.read_server(connection)
        name = log.name_on(server)
        result = CaptureResult(source, target, name, "missing", None, None, [], [])
        if server.obstacle and (action != "drop" or server.wal_level == "logical"):
            return replace(
                result, errors=[f"{source} cannot be captured, since {server.obstacle}."]
            )
        setup, slots = Setup.read(connection, name), our_slots(connection)
        found = {} if action == "drop" else _candidates(context, log, connection)
    if slot := setup.slot:
        status: Literal["ok", "lost"] = "lost" if slot.is_lost else "ok"
        result = replace(result, slot_status=status, lag_bytes=slot.lag, held_bytes=slot.held)
    if not found:
        steps = setup.steps_to_stop(may_replicate=server.may_replicate)
        return replace(result, sql=steps, warnings=list(_left_behind(context, setup, source)))
    usable = [each.table for each in found.values() if isinstance(each, Candidate)]
    warnings = list(_dangers(slots, server))
    if not server.may_replicate and not action:
        warnings.append(
            f"The user {server.user} may not read the log. If runs connect as this user, have a"
            f" superuser run: ALTER ROLE {server.user} REPLICATION."
        )
    makes_slot = server.may_replicate and action == "setup"  # otherwise the next run creates it
    return replace(
        result,
        tables=[_table(node, each, setup) for node, each in found.items()],
        sql=setup.steps_to_capture(usable, server.version, makes_slot=makes_slot),
        warnings=warnings,
    )


def _candidates(
    context: CommandContext, log: PostgresLog, connection: sa.Connection
) -> dict[str, Candidate | str]:
    """Each captured table, or the reason why it cannot be captured, by its model's name."""
    source = log.owner[1]
    tables = context.lock.captured_tables().get(source, {}).values()
    entries = {table: context.lock.sources[source].tables[table] for table in tables}
    wanted = {e.node: wanted_table(table, ColumnRules(e, None)) for table, e in entries.items()}
    readable = [each for each in wanted.values() if not isinstance(each, str)]
    found = iter(find_candidates(log.database, connection, readable))
    return {node: each if isinstance(each, str) else next(found) for node, each in wanted.items()}


def _table(name: str, found: Candidate | str, setup: Setup) -> CapturedTable:
    if isinstance(found, str):
        return CapturedTable(name, "read_whole", f"Read whole in each run, since {found}.")
    ours = setup.publications.get(setup.name)
    lacks = not ours or not ours.is_complete or found.lacks_setup(ours.member(found.table.id))
    return CapturedTable(name, "needs_setup" if lacks else "captured")


def _left_behind(context: CommandContext, setup: Setup, source: str) -> Iterator[str]:
    for table in filter(setup.is_shared, setup.published.values()):
        yield f"{table.name} keeps its replica identity, since another publication has it too."
    if source in context.lock.captured_tables():
        yield f"Also take capture: log out of elt.yml for {source}, and run elt-dbt discover."


def _dangers(slots: dict[str, Slot], server: Server) -> Iterator[str]:
    """Warns of every target's slot, since a forgotten slot fills the same disk."""
    for slot in slots.values():
        start = f"The slot {slot.name}"
        remedy = (
            "Run every captured table of its target. If that target is no longer used, run elt-dbt"
            " capture with --drop for it."
        )
        if slot.is_lost:
            yield f"{start} was invalidated, so its changes are lost. {remedy}"
        elif slot.room is not None and slot.room < slot.held:
            room = filesize.decimal(max(slot.room, 0))
            yield f"{start} loses its changes after {room} more of log. {remedy}"
        elif slot.held > server.usual_log_bytes:
            held = filesize.decimal(slot.held)
            yield f"{start} keeps {held} of log on the source's disk, and that grows. {remedy}"
