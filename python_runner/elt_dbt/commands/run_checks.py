"""The checks of a run beyond its loads: are the stubs and elt.lock current, is --as-of safe?"""

from datetime import UTC, datetime, timedelta

from elt_dbt.commands.context import CommandContext
from elt_dbt.config import Config
from elt_dbt.config.layout import Layout
from elt_dbt.config.lock import Lock
from elt_dbt.config.resolving import READS_BY_RUN
from elt_dbt.errors import ConfigError
from elt_dbt.names import first_of
from elt_dbt.results import TableResult
from elt_dbt.values.times import spell_time
from elt_dbt.warehouse.build import Build

_LONG_AGO = timedelta(days=1)


def refuse_unrecorded(context: CommandContext, tables: list[TableResult]) -> list[TableResult]:
    """Refuses stubs that elt.lock lacks: they were not extracted, and would look unchanged."""
    folder = Layout.read(context.root).models
    recorded = {entry.node for *_, entry in context.lock.entries()}
    unrecorded = {
        stub.stem
        for name, source in context.config.sources.items()
        if source.kind != "schema"
        for stub in (folder / name).glob("*.sql")
        if stub.stem not in recorded and b"elt_staged" in stub.read_bytes()
    }
    message = (
        "elt.lock is missing or lacks this table, so it was not extracted. Restore elt.lock from"
        " version control, or run elt-dbt discover."
    )
    return [
        TableResult(t.name, "refused", message=message) if t.name in unrecorded else t
        for t in tables
    ]


def as_of_warnings(context: CommandContext, built: Build) -> list[str]:
    lock, warnings = context.lock, []
    if {table.name for table in built.tables} & {*lock.snapshots()}:
        warnings.append("dbt's snapshots take no as-of time, so they are dated now.")
    histories = {
        entry.node
        for *_, entry in lock.entries()
        if entry.settings.method == "history" and entry.settings.load != "events"
    }
    read = {t.name for t in built.tables if t.status in ("loaded", "landed")}
    read -= {*built.from_the_past}
    captured = {entry.node for *_, entry in lock.entries() if entry.settings.is_captured}
    if read & captured:
        warnings.append("Captured tables take no as-of time. They are dated by their commits.")
    live = sorted(histories & read - captured)
    # A source whose settings use the as-of time may be able to return its past rows.
    if (
        live
        and datetime.now(UTC) - context.as_of > _LONG_AGO
        and not {"as_of", READS_BY_RUN} <= context.config.uses
    ):
        warnings.append(
            f"--as-of {spell_time(context.as_of)} is more than a day ago, but the rows of"
            f" {first_of(live, 3)} were read just now. If the source has changed since, loading"
            " them invents a past, which elt-dbt undo can take back after a run. In a scheduler,"
            " give no --as-of and turn catch-up off. To load the past, use dated files and elt-dbt"
            " backfill."
        )
    return warnings


def stub_warnings(
    config: Config, lock: Lock, tables: list[TableResult], selected: bool
) -> list[str]:
    stale = lock.stale_sources(config)
    if stale and not lock.sources and not tables:
        raise ConfigError("The sources in elt.yml have no stubs yet. Run elt-dbt discover first.")
    if stale:
        return [
            f"The stubs are out of date with elt.yml for {', '.join(stale)}, so this run used the"
            " earlier settings. Run elt-dbt discover."
        ]
    if selected:
        return [] if tables else ["The selection has no history table, dimension or mapped write."]
    ran = {table.name for table in tables}
    absent = [e.node for _, _, e in lock.entries() if e.is_enabled and e.node not in ran]
    if absent:
        return [f"No enabled stub was found for {', '.join(absent)}. Run elt-dbt discover."]
    if not tables:
        return ["There is no table to load. Add a source to elt.yml and run elt-dbt discover."]
    return []
