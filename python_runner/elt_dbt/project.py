"""The Python interface. A command that needs Arrow is imported only when it is called."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elt_dbt.commands import idle, run
from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.copy import CopyResult, copy
from elt_dbt.commands.discover.command import check_offline, discover
from elt_dbt.commands.docs.site import build_site
from elt_dbt.commands.rewrite.prune import Pruning, prune
from elt_dbt.commands.rewrite.rewriter import Agree, Rewriter, RewriteResult
from elt_dbt.commands.shared.after_run import with_hooks
from elt_dbt.commands.status import StatusResult, captured_sources_warnings, status
from elt_dbt.commands.undo import UndoResult, undo
from elt_dbt.config.layout import Layout, find_profiles, find_project
from elt_dbt.errors import ConfigError
from elt_dbt.results import (
    DiscoverResult,
    IdleResult,
    PlanResult,
    Progress,
    RunResult,
    TransfersResult,
)
from elt_dbt.sources.project_modules import sharing_imports
from elt_dbt.warehouse.dbt import Command, Dbt
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import Selection, find_history

if TYPE_CHECKING:
    from elt_dbt.commands.adopt.command import AdoptResult
    from elt_dbt.commands.adopt.old_table import OldTable
    from elt_dbt.commands.capture import Action, CaptureResult
    from elt_dbt.commands.doctor.report import DoctorResult
    from elt_dbt.commands.rewrite.correct import Correction
    from elt_dbt.commands.rewrite.erase_result import EraseRequest, EraseResult
    from elt_dbt.commands.show.command import Question, Shown
    from elt_dbt.commands.verify import VerifyResult


class Project:
    """A dbt project with an elt.yml. The arguments mean what dbt's flags of the same names do.

    A refused or failed table is part of a result. Anything that stops a whole call raises
    an EltError.
    """

    def __init__(
        self,
        project_dir: str | os.PathLike[str] | None = None,
        *,
        profiles_dir: str | os.PathLike[str] | None = None,
        target: str | None = None,
        vars: Mapping[str, Any] | None = None,
        threads: int | None = None,
    ) -> None:
        root = find_project(project_dir)
        self._layout = Layout.read(root)
        self._dbt = Dbt(root, find_profiles(profiles_dir, root), target, threads, dict(vars or {}))

    def discover(self, *, check: bool = False, offline: bool = False) -> DiscoverResult:
        """Write the sources file and a stub for each table. With `check`, only compare.

        With `offline` too, compare them with elt.yml alone, and ask no source or warehouse.
        """
        if offline and not check:
            raise ConfigError("--offline can only compare, since it reads no source. Add --check.")
        context = CommandContext(self._dbt, writes=not check)
        if offline:
            return check_offline(self._layout, context.config)
        with sharing_imports():
            return discover(context.dbt(for_models=False), self._layout, context.config, check)

    def run(
        self,
        *,
        as_of: str | date | None = None,
        allow_deletes: bool = False,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
        land_only: bool = False,
        load_only: bool = False,
        allow_gaps: bool = False,
        from_target: str | None = None,
        full: bool = False,
    ) -> RunResult:
        """Extract and load every table, or the selected ones, as of one time."""
        if land_only and load_only:
            raise ConfigError(
                "--land-only and --load-only exclude each other. For both, give neither."
            )
        context = CommandContext(
            self._dbt, as_of, allow_deletes, allow_gaps, builds=True, full=full
        )
        options = context.options(
            progress, extracts=not load_only, loads=not land_only, from_target=from_target
        )
        with with_hooks(context, "run", has_warehouse=options.loads) as hooks:
            return hooks.report(run.run(context, Selection.of(select, exclude), options))

    def plan(
        self,
        *,
        as_of: str | date | None = None,
        allow_deletes: bool = False,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
        allow_gaps: bool = False,
        from_target: str | None = None,
        full: bool = False,
    ) -> PlanResult:
        """What `run` would do. Nothing is changed, and parent models are read as they stand."""
        from elt_dbt.commands.plan import plan

        context = CommandContext(self._dbt, as_of, allow_deletes, allow_gaps, full=full)
        return plan(context, Selection.of(select, exclude), progress, from_target)

    def backfill(
        self,
        source: str,
        *,
        as_of: str | date | None = None,
        allow_deletes: bool = False,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
        allow_gaps: bool = False,
        from_target: str | None = None,
    ) -> RunResult:
        """Load a source's dated files and archive, oldest first, up to `as_of`."""
        from elt_dbt.commands.backfill import backfill

        context = CommandContext(self._dbt, as_of, allow_deletes, allow_gaps, builds=True)
        options = context.options(progress, is_backfill=True, from_target=from_target)
        with with_hooks(context, f"backfill {source}") as hooks:
            return hooks.report(backfill(context, source, Selection.of(select, exclude), options))

    def copy(
        self,
        *,
        from_target: str | None = None,
        state: str | os.PathLike[str] | None = None,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        replace: bool = False,
        progress: Progress | None = None,
    ) -> CopyResult:
        """Copy histories and dimensions from another target, or from where a manifest has them."""
        context = CommandContext(self._dbt, writes=True)
        selection = Selection.of(select, exclude, Path(state).resolve() if state else None)
        with context.active("copy"):
            return copy(context, selection, from_target, replace, progress)

    def transfer(
        self, name: str, *, dry_run: bool = False, progress: Progress | None = None
    ) -> TransfersResult:
        """Copy the new files of a transfer of elt.yml. With `dry_run`, only list them."""
        from elt_dbt.commands.transfer.command import transfer

        context = CommandContext(self._dbt)
        if dry_run:
            return transfer(context, name, dry_run, progress)
        with with_hooks(context, f"transfer {name}") as hooks:
            return hooks.report(transfer(context, name, dry_run, progress))

    def idle(self) -> IdleResult:
        """Give the signal that elt.yml names, if no run, backfill or transfer is active."""
        return idle.signal_if_idle(CommandContext(self._dbt).config, self._layout.root)

    def docs(self) -> Path:
        """Build dbt's docs site, and return the path of its one page."""
        if not (self._layout.root / "elt.yml").exists():
            return build_site(replace(self._dbt, command=Command()))
        return build_site(CommandContext(self._dbt).dbt(for_models=True))


class InternalProject(Project):
    """Adds the commands that only the command line offers, whose signatures may still change."""

    def status(self, selection: Selection, max_age: timedelta | None = None) -> StatusResult:
        context = CommandContext(self._dbt)
        result = status(context.parsed(), selection, max_age)
        return replace(result, warnings=captured_sources_warnings(context))

    def capture(
        self, source: str, action: "Action", agree: Callable[["CaptureResult"], bool]
    ) -> "CaptureResult":
        from elt_dbt.commands.capture import capture

        return capture(CommandContext(self._dbt), source, action, agree)

    def show(self, table: str, question: "Question", path: Path | None = None) -> "Shown":
        from elt_dbt.commands.show.command import show

        context = CommandContext(self._dbt)
        dbt = context.parsed()
        return show(dbt, find_history(dbt, context.stored_lock, table), question, path)

    def verify(
        self, selection: Selection, source: bool = False, progress: Progress | None = None
    ) -> "VerifyResult":
        from elt_dbt.commands.verify import verify

        return verify(CommandContext(self._dbt), selection, source, progress)

    def undo(
        self, selection: Selection, batch: str | None, agree: Callable[[UndoResult], bool]
    ) -> UndoResult:
        context = CommandContext(self._dbt, writes=True)
        with context.active("undo"):
            return undo(context, selection, batch, agree)

    def adopt(self, table: str, old: "OldTable", progress: Progress | None = None) -> "AdoptResult":
        from elt_dbt.commands.adopt.command import adopt

        return adopt(CommandContext(self._dbt, writes=True), table, old, progress)

    def erase(
        self,
        table: str,
        request: "EraseRequest",
        reason: str | None,
        agree: Callable[["EraseResult"], bool],
        progress: Callable[[], AbstractContextManager[Progress | None]] = nullcontext,
    ) -> "EraseResult":
        from elt_dbt.commands.rewrite.erase import erase

        with self._rewriting("erase", table, reason) as rewriter:
            return erase(rewriter, request, agree, progress)

    def prune(
        self, table: str, pruning: Pruning, reason: str | None, agree: Agree
    ) -> RewriteResult:
        with self._rewriting("prune", table, reason) as rewriter:
            return prune(rewriter, pruning, agree)

    @contextmanager
    def _rewriting(self, command: str, table: str, reason: str | None) -> Iterator[Rewriter]:
        context = CommandContext(self._dbt, writes=True)
        with context.active(f"{command} {table}"):
            yield Rewriter(
                context, table, reason, of_families("dimension") if command == "erase" else ()
            )

    def correct(
        self, table: str, correction: "Correction", reason: str | None, agree: Agree
    ) -> RewriteResult:
        from elt_dbt.commands.rewrite.correct import correct

        with self._rewriting("correct", table, reason) as rewriter:
            return correct(rewriter, correction, agree)

    def doctor(self, self_test: bool = False, progress: Progress | None = None) -> "DoctorResult":
        from elt_dbt.commands.doctor.command import doctor

        return doctor(self._dbt, self_test, progress)
