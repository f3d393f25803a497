"""Replaces dbt's build in a dry run. Loads that have to write use scratch tables."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Any

from elt_dbt.errors import EltError
from elt_dbt.names import digest
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Progress, TableResult
from elt_dbt.warehouse.build import Build
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.selection import parents_of
from elt_dbt.warehouse.session import Report, Session


class DryRun:
    verb = "planned"  # in messages

    def __init__(self, progress: Progress | None, compares: bool = False) -> None:
        """With `compares`, compare each table with its full source, and ignore waiting landings."""
        now = datetime.now(UTC)
        self.token = f"{now:%Y%m%d}{uuid.uuid4().hex[:6]}"
        # Older scratch tables were left by killed runs.
        self.stale_before = f"{now - timedelta(days=1):%Y%m%d}"
        self.compares, self.progress = compares, progress
        self.reports: dict[str, list[Report]] = defaultdict(list)
        self._scratch: dict[str, dict[str, Any]] = defaultdict(dict)

    def stage_for(self, name: str, stage: Any) -> Any:
        return self._scratch[name].setdefault("stage", self._scratch_table(name, stage, "stage"))

    def logged(self, name: str) -> int:
        """Count a feed's new change rows, which may alter past versions and no open version."""
        return sum(report.get("logged", 0) for report in self.reports[name])

    def build(self, dbt: Dbt, names: Sequence[str], *, applies: bool = False) -> Build:
        """Plan the loads. With `applies`, write them to scratch copies for later loads to use."""
        tables: list[TableResult] = []
        with dbt.session() as session:
            relations = [session.relation(dbt.model(name)) for name in names]
            session.call("prepare_plans", relations=relations, applies=applies)
            unbuilt = _unbuilt_parents(dbt, session, names)

            def try_load(name: str) -> None:
                if self.progress and not applies:
                    self.progress(len(tables), len(names), name)
                started = monotonic()
                result = self._try_load(session, dbt.model(name), unbuilt.get(name), applies)
                tables.append(replace(result, seconds=round(monotonic() - started, 3)))

            each_at_once(try_load, names, session.threads)
        outcomes = {n: report for n in names for report in self.reports[n][-1:]}
        return Build(tables=tables, outcomes=outcomes, nodes=len(tables))

    @contextmanager
    def cleaning_up(self, dbt: Dbt) -> Iterator[None]:
        try:
            yield
        finally:
            tables = [table for tables in self._scratch.values() for table in tables.values()]
            if schemas := list({(t.database, t.schema): t for t in tables}.values()):
                with dbt.session() as session:
                    session.call(
                        "drop_scratch", schemas=schemas, token=self.token, before=self.stale_before
                    )

    def load(self, session: Session, node: Any, scratch: dict[str, Any], applies: bool) -> Report:
        return session.report(
            "plan_load", node, scratch=scratch, applies=applies, compares=self.compares
        )

    def _try_load(
        self, session: Session, node: Any, unbuilt: str | None, applies: bool
    ) -> TableResult:
        if unbuilt:
            message = f"Not {self.verb}: it reads {unbuilt}, which is not built yet."
            return TableResult(node.name, "skipped", message=message)
        scratch, history = self._scratch[node.name], session.relation(node)
        if applies:
            scratch["copy_of_history"] = self._scratch_table(node.name, history, "hist")
            scratch["audit"] = self._scratch_table(node.name, history, "loads")
        try:
            session.compile(node)
            report = self.load(session, node, scratch, applies)
        except EltError as error:
            report = {"status": "failed", "message": str(error)}
        self.reports[node.name].append(report)
        stem = history.identifier.removesuffix("_hist")
        message = (report["message"] or "").replace(self._stem(node.name), stem)
        return TableResult(
            node.name, report["status"], message=message or None, **report.get("counts", {})
        )

    def _stem(self, name: str) -> str:
        return f"_elt_plan_{self.token}_{digest(name)}"

    def _scratch_table(self, name: str, beside: Any, role: str) -> Any:
        return beside.incorporate(path={"identifier": f"{self._stem(name)}_{role}"})


def _unbuilt_parents(dbt: Dbt, session: Session, names: Sequence[str]) -> dict[str, str]:
    nodes = list(map(dbt.model, names))
    pairs = [(node.name, parent) for node in nodes for parent in parents_of(dbt, node)]
    pairs = [pair for pair in pairs if pair[1].config.materialized != "elt_map"]  # has no table
    there = session.are_there([session.relation(n) for n in [*(p for _, p in pairs), *nodes]])
    return {name: p.name for (name, p), exists in zip(pairs, there, strict=False) if not exists}
