"""Checks that each table of a source can be read, without extracting rows or calling functions."""

from dataclasses import replace
from pathlib import Path

from elt_dbt.commands.doctor.report import Report
from elt_dbt.commands.doctor.warehouse import refuse_unreadable, require_readable
from elt_dbt.config import Extract, Source
from elt_dbt.config.lock import Lock, LockedTable
from elt_dbt.errors import ConfigError, did_you_mean, explain_error
from elt_dbt.names import counted, pair_names
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.connectors import connect
from elt_dbt.sources.reader import Connector
from elt_dbt.sources.schemas import read_schemas
from elt_dbt.warehouse.dbt import Dbt

_HIDDEN = (
    "The source no longer has it, or hides it from this user. Grant SELECT on it, or add it to"
    " exclude in elt.yml and run elt-dbt discover."
)


def check_source(
    report: Report, name: str, source: Source, lock: Lock, root: Path, dbt: Dbt | None
) -> None:
    """`dbt` is None if the connection to the warehouse failed."""
    label = f"source {name}"
    expected = {
        table: entry
        for own, table, entry in lock.entries()
        if own == name and entry.is_enabled and source.wants(table)
    }
    with report.checking(label):
        if any(entry.settings.hash_columns for entry in expected.values()):
            source.secret()
        if source.kind == "python":
            report.add(label, "skipped", "Functions are not called. elt-dbt plan does that.")
            return
        if source.kind != "schema":
            tables = _read_external(connect(name, source, root), source, expected)
        elif dbt:
            tables = _read_schema(dbt, source, expected)
        else:
            report.add(label, "skipped", "It needs the connection.")
            return
        if tables:
            report.add(label, "ok", f"{counted(tables, 'table')} can be read.")
        elif expected:
            report.add(label, "skipped", "dbt has yet to build its tables.")
        else:
            message = "It shows no table. Check include and exclude, and this user's grants."
            report.add(label, "warning", message)


def _read_schema(dbt: Dbt, source: Source, expected: dict[str, LockedTable]) -> int:
    place = (source.database, source.schema_name or "")
    schema = read_schemas(dbt, [place])[place]
    nodes = (node for node in dbt.manifest.nodes.values() if node.is_refable)
    if not schema.name and place[1].lower() not in {node.schema.lower() for node in nodes}:
        raise ConfigError(
            f"The database {schema.database} has no schema {place[1]}, or hides it from this role."
            " Correct schema in elt.yml, or grant its use."
            + did_you_mean(place[1], schema.neighbours)
        )
    there = pair_names(expected, schema.tables)
    refuse_unreadable({t: _HIDDEN for t, e in expected.items() if t not in there and not e.ref})
    own = source.settings_of(schema.tables)
    tables = [
        _without_excluded(table, source.settings_for(own[name], name)[0].excluded_names())
        for name, table in schema.tables.items()
        if source.wants(name) and not name.lower().startswith("_elt_")
    ]
    require_readable(dbt, tables, "Grant SELECT, or add the table to exclude in elt.yml.")
    return len(tables)


def _without_excluded(table: CatalogTable, excluded: set[str]) -> CatalogTable:
    dropped = pair_names(excluded, table.columns).values()
    return replace(table, columns={k: v for k, v in table.columns.items() if k not in dropped})


def _read_external(connector: Connector, source: Source, expected: dict[str, LockedTable]) -> int:
    listed = [name for name, table in connector.catalog([]).items() if not table.part_of]
    known = [*(name for name, own in source.tables.items() if own.is_defined_here), *expected]
    for name in known:
        listed += [] if pair_names([name], listed) else [name]
    tables, faults = source.settings_of(list(filter(source.wants, listed))), {}
    for name, own in tables.items():
        try:
            for extract in source.settings_for(own, name)[0].all_extracts().values():
                _open(connector, name, extract)
        except Exception as error:  # one table must not hide the others' faults
            faults[name] = explain_error(error)
    refuse_unreadable(faults)
    return len(tables)


def _open(connector: Connector, table: str, extract: Extract) -> None:
    """Opens the extract without reading it. Files that have not arrived yet are not an error."""
    deliveries = connector.deliveries(table, extract)
    is_due = deliveries is None or any(not each.awaited for each in deliveries.values())
    if is_due and not extract.python:
        with connector.open(table, extract):
            pass
