"""`elt-dbt plan`: a run's own steps, with a rehearsal in place of dbt's build."""

from collections import Counter
from dataclasses import asdict, replace
from functools import partial

from elt_dbt.commands import run as loading
from elt_dbt.commands.show.values import Column, row_changes
from elt_dbt.config import Config
from elt_dbt.config.lock import Lock
from elt_dbt.ingest.order import Order
from elt_dbt.ingest.rounds import run_rounds
from elt_dbt.names import MATERIALIZATIONS
from elt_dbt.results import PlanResult, TablePlan, TableResult
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import Selection, ancestors_of
from elt_dbt.warehouse.session import Report


def plan(dbt: Dbt, config: Config, lock: Lock, selection: Selection, order: Order) -> PlanResult:
    assert order.rehearsal
    dbt = dbt.with_late(elt_as_of=order.as_of.isoformat())
    with order.rehearsal.cleaning_up(dbt) as rehearsal:
        run = loading.run(dbt, config, lock, selection, order)
    tables = [table_plan(table, rehearsal.reports[table.name]) for table in run.tables]
    changing = {
        t.name
        for t in tables
        if t.new or t.changed or t.deleted or t.schema_changes or rehearsal.logged(t.name)
    }
    tables = [_with_caveat(dbt, table, changing) for table in tables]
    return PlanResult(order.batch, run.as_of, tables, run.warnings + _stored_parents(dbt, tables))


def compare(
    dbt: Dbt, config: Config, lock: Lock, names: list[str], order: Order
) -> list[TablePlan]:
    """Plans these tables alone, with the order's rehearsal."""
    assert order.rehearsal
    staged = [n for n in loading.staged_nodes(config, lock, list(config.sources)) if n in names]
    with order.rehearsal.cleaning_up(dbt) as rehearsal:
        build = partial(rehearsal.build, names)
        built = run_rounds(dbt, config, lock, staged, order, build)[0] if staged else build(dbt)
    return [table_plan(table, rehearsal.reports[table.name]) for table in built.tables]


def table_plan(table: TableResult, reports: list[Report]) -> TablePlan:
    """A table with several landings has a report for each. The samples are from the last."""
    accepted = [report for report in reports if report["status"] == "loaded"]
    columns = sum(
        (Counter(report.get("changed_columns", {})) for report in accepted), Counter[str]()
    )
    sampled = next((report for report in reversed(accepted) if report.get("samples")), None)
    return TablePlan(
        **asdict(replace(table, status="planned") if table.status == "loaded" else table),
        schema_changes=[change for report in accepted for change in report["schema_changes"]],
        columns=dict(columns.most_common()),
        samples=list(row_changes(list(map(Column.of, sampled["columns"])), sampled["samples"]))
        if sampled
        else [],
    )


def _with_caveat(dbt: Dbt, table: TablePlan, changing: set[str]) -> TablePlan:
    """A run would first load the tables that this one is built from."""
    if table.status == "skipped" or not (node := dbt.model(table.name)):
        return table
    if not (first := sorted(changing & {ancestor.name for ancestor in ancestors_of(dbt, node)})):
        return table
    caveat = f"Planned from {' and '.join(first)} as it stands, which the run would change first."
    return replace(table, message=" ".join(filter(None, [table.message, caveat])))


def _stored_parents(dbt: Dbt, tables: list[TablePlan]) -> list[str]:
    """A seed or a table may be out of date, and so may the SQL of a view."""
    planned = [dbt.model(table.name) for table in tables if table.status == "planned"]
    names = sorted(
        {
            ancestor.name
            for node in planned
            for ancestor in ancestors_of(dbt, node)
            if ancestor.config.materialized not in MATERIALIZATIONS
        }
    )
    listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
    return [f"These are read as they stand, and a run may rebuild them: {listed}."] * bool(names)
