"""A round takes one landing of each table through its stage, its load and the archive."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from elt_dbt.errors import EltError
from elt_dbt.ingest.options import RunOptions
from elt_dbt.ingest.stages import Stages
from elt_dbt.ingest.table_run import TableRun
from elt_dbt.ingest.unchanged import describe_if_unchanged, model_digests
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Progress, TableResult
from elt_dbt.warehouse.build import Build, BuildScope, build, load_directly
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.session import Session

_UNBUILT = "Not loaded: dbt did not build this table."


class Rounds:
    def __init__(
        self,
        dbt: Dbt,
        names: list[str],
        stages: Callable[[Session], Stages],
        options: RunOptions,
        stop: threading.Event,
    ) -> None:
        self._dbt, self._stages, self._options, self._stop = dbt, stages, options, stop
        self._digests = model_digests(dbt, names, options) if names and not options.dry_run else {}
        self.warnings: list[str] = []

    def load(self, tables: list[TableRun], scope: BuildScope | None) -> Build:
        """Loads in one dbt build. Without a scope, this is an earlier batch of the run."""
        progress, unchanged = self._options.progress if scope else None, {}
        if staged := [table for table in tables if table.staged]:
            with self._dbt.session() as session:
                _check_hashing(staged)
                unchanged = self._find_unchanged(session, staged)
                self._stage_all(session, [t for t in staged if t.name not in unchanged], progress)
        built = self._build(tables, scope, unchanged)
        self._archive_all(tables, built)
        return built

    @contextmanager
    def without_builds(self, tables: list[TableRun]) -> Iterator[Callable[[list[TableRun]], Build]]:
        """Yields a `load` that skips dbt build, whose start takes longer than most loads."""
        with self._dbt.session() as session:
            yield partial(self._load_directly, session, self._prepared(session, tables))

    def _load_directly(self, session: Session, stages: Stages, tables: list[TableRun]) -> Build:
        _check_hashing(tables)
        self._stage_all(session, tables, None, stages)
        staged = [table for table in tables if table.staged]
        session.tell_macros(**self._variables(tables))
        built = load_directly(session, [table.name for table in staged], self._digests)
        self._archive_all(staged, built)
        for table in staged:  # as the package's on-run-end hook would
            table.needs_audit |= table.has_failed and not built.outcomes[table.name]
        return built

    def _find_unchanged(self, session: Session, tables: list[TableRun]) -> dict[str, Any]:
        found = {}
        for table in [] if self._options.full else tables:
            with table.working():
                if digest := self._digests.get(table.name):
                    node = session.model(table.name).unique_id
                    found[table.name] = describe_if_unchanged(table, node, digest)
        names = [name for name, extract in found.items() if extract]
        try:
            extracts = [found[name] for name in names]
            places = session.call("find_unchanged", extracts=extracts) if names else []
        except EltError as error:
            self._warn_of_no_shortcut(error)
            return {}
        return {names[place]: extracts[place] for place in places}

    def _warn_of_no_shortcut(self, error: EltError) -> None:
        self.warnings.append(
            f"The shortcut for unchanged extracts was given up, which only costs time. {error}"
        )

    def _prepared(self, session: Session, tables: list[TableRun]) -> Stages:
        stages = self._stages(session)
        stages.prepare([table.name for table in tables])
        return stages

    def _stage_all(
        self,
        session: Session,
        tables: list[TableRun],
        progress: Progress | None,
        stages: Stages | None = None,
    ) -> None:
        if not (tables := [table for table in tables if table.staged]):
            return
        fill = (stages or self._prepared(session, tables)).fill

        def stage(numbered: tuple[int, TableRun]) -> None:
            place, table = numbered
            if progress:
                progress(place, len(tables), f"staging {table.name}")
            with table.working():
                assert table.staged
                fill(table.entry, table.staged)

        each_at_once(stage, enumerate(tables), session.threads, self._stop)

    def _variables(self, tables: list[TableRun]) -> dict[str, Any]:
        """What the macros must know of the landings, and cannot read from the stages."""
        staged = [(table, table.staged) for table in tables if table.staged]
        ids = {table.name: table.staged.id if table.staged else None for table in tables}
        failed = {table.name: False for table in tables if table.has_failed}  # so their nodes fail
        by_table: dict[str, dict[str, Any]] = {
            "_elt_models": {t.name: self._digests.get(t.name) for t, _ in staged},
            # The lake's own record has vouched for a replayed landing, whatever the audit knows.
            "_elt_replayed": {t.name: t.pending.is_replayed(landing) for t, landing in staged},
            "_elt_gaps": {t.name: e.label and e.label.gap and [e.label.gap] for t, e in staged},
            "_elt_erased": {t.name: landing.erased for t, landing in staged},
            "_elt_blanked": {t.name: t.blanked_columns() for t, _ in staged},
            "_elt_hashing": {
                t.name: t.hash_change and t.hash_change.for_macros() for t, _ in staged
            },
        }
        return {"_elt_staged": ids | failed} | {
            variable: {name: value for name, value in values.items() if value}
            for variable, values in by_table.items()
        }

    def _build(
        self, tables: list[TableRun], scope: BuildScope | None, unchanged: dict[str, Any]
    ) -> Build:
        dbt, dry_run = self._dbt.with_late(**self._variables(tables)), self._options.dry_run
        names = [table.name for table in tables if table.staged]
        if not scope and not names:
            return Build()
        if dry_run:
            return dry_run.build(dbt, scope.tables if scope else names, applies=not scope)

        def stage_after_all(error: EltError, recorded: dict[str, Any]) -> Build:
            with self._dbt.session() as session:
                left = [table for table in tables if table.name in unchanged.keys() - recorded]
                self._stage_all(session, left, None)
            self._warn_of_no_shortcut(error)
            return self._build(tables, scope, {n: unchanged[n] | recorded[n] for n in recorded})

        dbt = dbt.with_late(_elt_unchanged=unchanged)
        fallback = stage_after_all if any("counts" not in e for e in unchanged.values()) else None
        if scope:
            return build(dbt, scope, self._options.progress, fallback)
        flags = ["--select", *names, "--resource-type", "model"]
        flags += [] if self._options.is_backfill else ["--no-write-json"]  # the last build does
        return build(dbt.with_late(_elt_batch=None), BuildScope(names, flags), None, fallback)

    def _archive_all(self, tables: list[TableRun], built: Build) -> None:
        results = {result.name: result for result in built.tables}

        def archive(table: TableRun) -> None:
            unbuilt = TableResult(table.name, "failed", message=_UNBUILT)
            _archive(table, results.get(table.name, unbuilt), built)

        each_at_once(archive, tables, self._dbt.threads or 4, self._stop)


def _check_hashing(tables: list[TableRun]) -> None:
    for table in tables:
        with table.working():
            if table.staged:
                table.check_hashing(table.staged)


def _archive(table: TableRun, result: TableResult, built: Build) -> None:
    """Records dbt's result for the table, and archives its landing if that was loaded."""
    table.seconds += result.seconds
    outcome = built.outcomes.get(table.name, {})
    if not (landing := table.staged):
        if not table.end and result.status != "skipped":
            table.stop(result)
        return
    if result.new is not None:  # committed, even if a hook has failed since
        table.note_load(landing, result)
        with table.working("The load was committed, and the next run archives it. "):
            table.pending.waiting.archive_loaded(landing, built.batch, outcome.get("chain"))
    if result.status == "skipped" and outcome.get("reason") == "already_loaded":
        table.staged, table.pending.idle = None, result.message or ""  # by another run
    elif result.status != "loaded":
        table.stop(result)
