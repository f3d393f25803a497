"""`elt-dbt adopt`: copies another tool's history, then plans the first load on top of it."""

from datetime import UTC
from typing import Any

from elt_dbt.commands.adopt.old_table import OldTable
from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.plan import compare
from elt_dbt.errors import ConfigError
from elt_dbt.ingest.dry_run import DryRun
from elt_dbt.results import AdoptResult, Progress
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import find_history
from elt_dbt.warehouse.session import Report, Session


class Adoption(DryRun):
    """Adopts during a dry run, since an external table's columns are unknown until it is staged."""

    verb = "adopted"

    def __init__(self, dbt: Dbt, old: OldTable, progress: Progress | None) -> None:
        super().__init__(progress, compares=True)
        self._old = old.for_macro(old.snapshot_in(dbt))
        self.report: Report = {}
        self.misuse: ConfigError | None = None

    def load(self, session: Session, node: Any, scratch: dict[str, Any], applies: bool) -> Report:
        try:
            if not self.report:  # adopt once, with the columns of the first waiting landing
                session.report("adopt_history", node, self.report, old=self._old, scratch=scratch)
        except ConfigError as error:
            self.misuse = error
            raise
        if self.report["status"] != "adopted":
            return self.report
        session.forget_tables()
        return super().load(session, node, scratch, applies)


def adopt(
    context: CommandContext,
    table: str,
    old: OldTable,
    progress: Progress | None,
    *,
    extracts: bool = True,
) -> AdoptResult:
    """Without `extracts`, an external table's columns are taken from its waiting landings."""
    with context.active(f"adopt {table}"):
        dbt = context.parsed(for_models=True).with_late(_elt_batch=context.batch)
        node, adoption = find_history(dbt, context.lock, table), Adoption(dbt, old, progress)
        (plan,) = compare(context, dbt, [node.name], adoption, extracts)
    if adoption.misuse:
        raise adoption.misuse
    if (report := adoption.report).get("status") != "adopted":
        message = plan.message or ""
        return AdoptResult(node.name, "failed" if plan.status == "failed" else "refused", message)
    versions, as_of = report["counts"]["new"], report["as_of"].replace(tzinfo=UTC)
    return AdoptResult(
        node.name, "adopted", report["message"], versions, report["open_rows"], as_of, plan
    )
