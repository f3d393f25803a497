"""One dbt build, and what became of each table."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from elt_dbt.errors import EltError
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Progress, TableResult
from elt_dbt.values.times import parse_as_of
from elt_dbt.warehouse.dbt import Dbt, published
from elt_dbt.warehouse.dbt_errors import tidy
from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS
from elt_dbt.warehouse.session import Session


@dataclass(frozen=True)
class BuildScope:
    tables: Sequence[str]  # our models, for a dry run, which does not call dbt build
    flags: Sequence[str] = ()  # dbt's flags that select them, with any parents and tests
    snapshots: Collection[str] = ()  # dbt snapshots that are reported as our tables


@dataclass
class Build:
    batch: str = ""
    as_of: datetime | None = None  # of the loads, if there was one
    tables: list[TableResult] = field(default_factory=list)
    outcomes: dict[str, dict[str, Any]] = field(default_factory=dict)  # from the macros, by table
    errors: list[str] = field(default_factory=list)  # of other nodes
    warnings: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # selectors
    from_the_past: list[str] = field(default_factory=list)  # loaded from files or the lake
    nodes: int = 0  # how many were selected


def build(
    dbt: Dbt,
    scope: BuildScope,
    progress: Progress | None = None,
    on_false_start: Callable[[EltError, dict[str, Any]], Build] | None = None,
) -> Build:
    """`on_false_start` takes over if the package's first hook does not end well.

    It gets the error, and what that hook has recorded of each unchanged extract.
    """
    events = _Events(progress, needs_hook=bool(on_false_start))
    dbt.forget_compiled()
    try:
        results = dbt.invoke(["build", *scope.flags], events).results
    except EltError as error:
        if on_false_start and not events.has_started:
            return on_false_start(error, events.recorded)
        raise
    built = Build(
        batch=dbt.late.get("_elt_batch") or events.batch,
        as_of=max((parse_as_of(each["as_of"]) for each in events.outcomes.values()), default=None),
        unmatched=events.unmatched,
        nodes=len(results),
    )
    for result in results:
        node, outcome = result.node, events.outcomes.get(result.node.unique_id, {})
        if node.config.materialized in MATERIALIZATIONS or node.name in scope.snapshots:
            built.tables.append(_table_result(result, outcome))
            built.outcomes[node.name] = outcome
        elif result.status in ("error", "fail", "runtime error"):
            problem = tidy(result.message or "")
            built.errors.append(f"{node.resource_type} {node.name} failed: {problem}")
    return built


def load_directly(session: Session, names: Sequence[str], stubs: Collection[str]) -> Build:
    """A batch of loads with their models' hooks, but without the project's and without tests.

    Each model is compiled again, since its SQL may depend on the batch. That of `stubs` does not.
    """
    built = Build(batch=session.begin_batch())

    def load(name: str) -> None:
        node, outcome, failure = session.model(name), dict[str, Any](), None
        started = time.monotonic()
        try:
            session.compile(node, again=name not in stubs)
            session.report("load_directly", node, outcome)
        except EltError as error:
            failure = str(error)
        built.outcomes[name] = outcome
        built.tables.append(_result_of(name, time.monotonic() - started, outcome, failure))

    each_at_once(load, names, session.threads)
    return built


class _Events:
    """Collects from dbt's events what its results do not hold."""

    def __init__(self, progress: Progress | None, needs_hook: bool) -> None:
        self.batch, self.has_started = "", False
        self.outcomes: dict[str, dict[str, Any]] = {}
        self.unmatched: list[str] = []  # selectors
        self.recorded: dict[str, Any] = {}
        self._progress, self._done, self._needs_hook = progress, 0, needs_hook

    def __call__(self, event: Any) -> None:
        self.batch = event.info.invocation_id
        if (outcome := published(event)) and "recorded" in outcome:
            self.recorded |= outcome["recorded"]
        elif outcome:
            self.outcomes[event.data.node_info.unique_id] = outcome
        elif event.info.name == "LogHookEndLine" and self._needs_hook:
            # After a hook that fails, dbt skips ours and yet builds the nodes.
            if event.data.status == "skipped" and not self.has_started:
                raise EltError("An earlier on-run-start hook has failed.")
        elif event.info.name == "NoNodesForSelectionCriteria":
            self.unmatched.append(event.data.spec_raw)
        elif event.info.name == "NodeStart":
            self.has_started = True
        elif event.info.name == "NodeFinished":
            self._done += 1
        elif event.info.name == "LogStartLine" and self._progress:
            self._progress(self._done, event.data.total, event.data.node_info.node_name)


def _table_result(result: Any, outcome: dict[str, Any]) -> TableResult:
    failure = tidy(result.message) if result.status == "error" else None
    table = _result_of(result.node.name, result.execution_time, outcome, failure)
    if result.status == "skipped":
        message = "Not loaded: a node that it depends on failed."
        return replace(table, status="skipped", message=message)
    return table


def _result_of(
    name: str, seconds: float, outcome: dict[str, Any], failure: str | None
) -> TableResult:
    table = TableResult(name, "loaded", seconds=round(seconds, 3))
    if outcome:
        table = replace(
            table, status=outcome["status"], message=outcome["message"], **outcome.get("counts", {})
        )
    if failure is not None and table.status != "refused":
        done = "The load was committed, then a later step failed: " if outcome else ""
        return replace(table, status="failed", message=done + failure)
    return table
