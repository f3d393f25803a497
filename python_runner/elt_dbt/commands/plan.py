"""`elt-dbt plan`: goes through the steps of a run, with a dry run in place of dbt build."""

from collections import Counter
from dataclasses import asdict, replace

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.run import run
from elt_dbt.commands.show.values import Column, row_changes
from elt_dbt.ingest.dry_run import DryRun
from elt_dbt.ingest.pipeline import Pipeline
from elt_dbt.names import first_of
from elt_dbt.results import PlanResult, Progress, TablePlan, TableResult
from elt_dbt.warehouse.build import BuildScope
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS
from elt_dbt.warehouse.selection import Selection, ancestors_of
from elt_dbt.warehouse.session import Report


def plan(
    context: CommandContext,
    selection: Selection,
    progress: Progress | None,
    from_target: str | None,
) -> PlanResult:
    dbt, dry_run = context.parsed(for_models=True), DryRun(progress)
    with dry_run.cleaning_up(dbt):
        result = run(
            context, selection, context.options(progress, dry_run=dry_run, from_target=from_target)
        )
    tables = [_table_plan(table, dry_run.reports[table.name]) for table in result.tables]
    changing = {
        t.name
        for t in tables
        if t.new or t.changed or t.deleted or t.schema_changes or dry_run.logged(t.name)
    }
    tables = [_with_caveat(dbt, table, changing) for table in tables]
    warnings = result.warnings + _stored_parents(dbt, tables)
    return PlanResult(context.batch, result.as_of, tables, warnings)


def compare(
    context: CommandContext, dbt: Dbt, names: list[str], dry_run: DryRun, extracts: bool = True
) -> list[TablePlan]:
    """Plans only the named tables, for `verify --source` and `adopt`."""
    config, lock = context.config, context.lock
    with dry_run.cleaning_up(dbt):
        if external := [name for name in lock.external_tables(config) if name in names]:
            options = context.options(dry_run.progress, dry_run=dry_run, extracts=extracts)
            built = Pipeline(dbt, config, lock, options).run(external, BuildScope(names))
        else:
            built = dry_run.build(dbt, names)
    return [_table_plan(table, dry_run.reports[table.name]) for table in built.tables]


def _table_plan(table: TableResult, reports: list[Report]) -> TablePlan:
    """A table with several landings has a report for each. The samples are from the last."""
    accepted = [report for report in reports if report["status"] == "loaded"]
    columns, samples = Counter[str](), []
    for report in accepted:
        columns += Counter(report.get("changed_columns", {}))
        if report.get("samples"):
            samples = list(row_changes(list(map(Column.of, report["columns"])), report["samples"]))
    return TablePlan(
        **asdict(replace(table, status="planned") if table.status == "loaded" else table),
        schema_changes=[change for report in accepted for change in report["schema_changes"]],
        columns=dict(columns.most_common()),
        samples=samples,
    )


def _with_caveat(dbt: Dbt, table: TablePlan, changing: set[str]) -> TablePlan:
    """Adds a note if a real run would first change the tables that this one is built from."""
    if table.status == "skipped" or not (node := dbt.model(table.name)):
        return table
    if not (first := sorted(changing & {ancestor.name for ancestor in ancestors_of(dbt, node)})):
        return table
    caveat = f"Planned from {' and '.join(first)} as it stands, which the run would change first."
    return replace(table, message=" ".join(filter(None, [table.message, caveat])))


def _stored_parents(dbt: Dbt, tables: list[TablePlan]) -> list[str]:
    """Warns of the parent seeds, tables and views, which may be out of date in the warehouse."""
    planned = [dbt.model(table.name) for table in tables if table.status == "planned"]
    ancestors = [ancestor for node in planned for ancestor in ancestors_of(dbt, node)]
    names = sorted({a.name for a in ancestors if a.config.materialized not in MATERIALIZATIONS})
    warning = f"The plan did not rebuild these parents, but a run may: {first_of(names, 5)}."
    return [warning] if names else []
