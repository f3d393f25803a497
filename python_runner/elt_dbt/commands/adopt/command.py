"""`elt-dbt adopt`: takes over another tool's history, then plans the first load on top of it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from elt_dbt.commands.adopt.old_table import OldTable
from elt_dbt.commands.plan import compare
from elt_dbt.config import Config
from elt_dbt.config.lock import Lock
from elt_dbt.errors import ConfigError
from elt_dbt.ingest.order import Order
from elt_dbt.ingest.rehearsal import Rehearsal
from elt_dbt.results import Progress, TablePlan
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.session import Report, Session


@dataclass(frozen=True)
class AdoptResult:
    name: str
    status: Literal["adopted", "refused", "failed"]
    message: str | None
    versions: int | None = None
    open_rows: int | None = None
    as_of: datetime | None = None  # of the old table's last change
    next_load: TablePlan | None = None

    @property
    def ok(self) -> bool:
        return self.status == "adopted"


class Adoption(Rehearsal):
    """A source outside the warehouse must be staged before its columns are known, as for a plan."""

    def __init__(self, dbt: Dbt, old: OldTable, progress: Progress | None) -> None:
        super().__init__(progress, compares=True)
        self._old = old.for_macro(old.snapshot_in(dbt))
        self.report: Report = {}
        self.misuse: ConfigError | None = None

    def load(self, session: Session, node: Any, scratch: dict[str, Any], applies: bool) -> Report:
        try:
            session.report("adopt_history", node, self.report, old=self._old, scratch=scratch)
        except ConfigError as error:
            self.misuse = error
            raise
        if self.report["status"] != "adopted":
            return self.report
        session.forget_tables()
        return super().load(session, node, scratch, applies)


def adopt(dbt: Dbt, config: Config, lock: Lock, node: Any, order: Order) -> AdoptResult:
    adoption = order.rehearsal
    assert isinstance(adoption, Adoption)
    (plan,) = compare(dbt, config, lock, [node.name], order)
    if adoption.misuse:
        raise adoption.misuse
    if (report := adoption.report).get("status") != "adopted":
        message = (plan.message or "").replace("Not planned", "Not adopted")
        return AdoptResult(node.name, "failed" if plan.status == "failed" else "refused", message)
    versions = report["counts"]["new"]
    return AdoptResult(
        node.name,
        "adopted",
        report["message"],
        versions,
        report["open_rows"],
        report["as_of"].replace(tzinfo=UTC),
        plan,
    )
