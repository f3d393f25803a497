"""Checks that the role has the warehouse privileges that a load needs."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from elt_dbt.commands.doctor.report import Report, advising
from elt_dbt.commands.doctor.scratch import scratch_name, scratch_schema
from elt_dbt.errors import EltError, WarehouseError
from elt_dbt.names import counted, first_of
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.schemas import read_schemas
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import our_nodes

Place = tuple[str, str]  # a database and a schema


def check_schemas(report: Report, dbt: Dbt, target: Place) -> None:
    """Checks the target's schema, and every other schema that holds a history or a dimension."""
    places = {target: {"elt_loads"}}
    for node in our_nodes(dbt, of_families("history", "dimension")):
        places.setdefault((node.database, node.schema), set()).add(node.alias.lower())
    for place, ours in places.items():
        name = f"schema {place[1] if place[0] == target[0] else '.'.join(place)}"
        with report.checking(name):
            report.add(name, "ok", _check_schema(report, dbt, place, ours))


def _check_schema(report: Report, dbt: Dbt, place: Place, ours: set[str]) -> str:
    (database, schema), found = place, read_schemas(dbt, [place])[place]
    with ExitStack() as scratch:
        if not found.name:
            remedy = (
                f"The schema {schema} is missing or hidden from this role. Create it and grant its"
                " use, or grant the right to create a schema."
            )
            schema = scratch.enter_context(scratch_schema(report, dbt, database, remedy))
        _probe_writing(report, dbt, database, schema)
    if not found.name:
        return "It does not exist yet, and this role can create it."
    there = [table for name, table in found.tables.items() if name.lower() in ours]
    remedy = "Load with the role that owns them, or make this role their owner."
    require_readable(dbt, there, remedy)
    return "This role can create, write, alter and drop tables."


def _probe_writing(report: Report, dbt: Dbt, database: str, schema: str) -> None:
    table = {"database": database, "schema": schema, "name": f"_{scratch_name()}"}
    remedy = (
        f"Grant this role the right to create and write tables in {schema}, and to create"
        " temporary tables."
    )
    with dbt.session() as session:

        def drop() -> None:
            session.call("drop_probe_table", **table)

        with report.removing(f"the table {schema}.{table['name']}", drop), advising(remedy):
            session.call("probe_writing", **table)


def require_readable(dbt: Dbt, tables: Sequence[CatalogTable], remedy: str) -> None:
    """Probes all tables at once. Only if that fails is each probed alone, to find every fault."""
    faults: dict[str, str] = {}
    with dbt.session() as session:

        def fault(some: Sequence[CatalogTable]) -> str | None:
            probes = [{"path": table.path, "columns": list(table.columns)} for table in some]
            try:
                with advising(remedy):
                    session.call("probe_reading", tables=probes)
            except WarehouseError as error:
                return str(error)
            return None

        if fault(tables):
            faults = {table.name: found for table in tables if (found := fault([table]))}
    refuse_unreadable(faults)


def refuse_unreadable(faults: Mapping[str, str]) -> None:
    """Names all the tables, but gives only the first one's cause, which the others often share."""
    if faults:
        names = list(faults)
        raise EltError(
            f"{counted(len(names), 'table')} cannot be read: {first_of(names, 10)}."
            f" {f'For {names[0]}: ' * (len(names) > 1)}{faults[names[0]]}"
        )
