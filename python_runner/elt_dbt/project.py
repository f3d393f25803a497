"""The Python interface. A command that needs Arrow is imported only when it is called."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elt_dbt.commands import idle, run
from elt_dbt.commands.adopt.old_table import OldTable
from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.copy import CopyResult, copy
from elt_dbt.commands.discover.command import check_offline, discover
from elt_dbt.commands.docs.site import build_site
from elt_dbt.commands.rewrite.erase_result import EraseRequest, EraseResult
from elt_dbt.commands.rewrite.prune import Pruning, parse_before, prune
from elt_dbt.commands.rewrite.rewriter import Rewriter, RewriteResult
from elt_dbt.commands.shared.after_run import with_hooks
from elt_dbt.commands.shared.arguments import (
    Confirm,
    read_confirm,
    read_mapping,
    read_names,
    read_scope,
    read_time,
)
from elt_dbt.commands.shared.row_values import read_key, read_values
from elt_dbt.commands.shared.run_log import logged
from elt_dbt.commands.show.result import ShowResult
from elt_dbt.commands.status import StatusResult, captured_sources_warnings, parse_age, status
from elt_dbt.commands.undo import UndoResult, undo
from elt_dbt.config.layout import Layout, find_profiles, find_project
from elt_dbt.errors import ConfigError
from elt_dbt.results import (
    AdoptResult,
    DiscoverResult,
    IdleResult,
    PlanResult,
    Progress,
    RunResult,
    TransfersResult,
    VerifyResult,
)
from elt_dbt.sources.project_modules import sharing_imports
from elt_dbt.values.times import parse_as_of
from elt_dbt.warehouse.dbt import Command, Dbt
from elt_dbt.warehouse.package.materializations import of_families
from elt_dbt.warehouse.selection import Selection, find_history

if TYPE_CHECKING:
    from elt_dbt.commands.capture import Action, CaptureResult
    from elt_dbt.commands.doctor.report import DoctorResult


class Project:
    """A dbt project with an elt.yml. The arguments mean the same as dbt's flags of those names.

    A table that is refused or fails is reported in the result. Anything that stops a whole call
    raises an EltError.

    A method that destroys data takes `confirm`. False only returns a preview, and True goes ahead.
    A function is called with the preview, and returns whether to go ahead.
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

    @logged
    def discover(self, *, check: bool = False, offline: bool = False) -> DiscoverResult:
        """Write the sources file and a stub for each table. With `check`, only compare.

        With `offline` as well, compare the files with elt.yml only, and connect to nothing.
        """
        if offline and not check:
            raise ConfigError(
                "--offline reads no source, so it can only check the stubs. Add --check."
            )
        context = CommandContext(self._dbt, writes=not check)
        if offline:
            return check_offline(self._layout, context.config)
        with sharing_imports():
            return discover(context.dbt(for_models=False), self._layout, context.config, check)

    @logged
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
                "--land-only and --load-only exclude each other. To extract and load, give neither."
            )
        context = CommandContext(
            self._dbt, as_of, allow_deletes, allow_gaps, builds=True, full=full
        )
        options = context.options(
            progress, extracts=not load_only, loads=not land_only, from_target=from_target
        )
        with with_hooks(context, "run", has_warehouse=options.loads) as hooks:
            return hooks.report(run.run(context, Selection.of(select, exclude), options))

    @logged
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
        """Do a dry run of `run`. Nothing is changed, and parent models are not rebuilt."""
        from elt_dbt.commands.plan import plan

        context = CommandContext(self._dbt, as_of, allow_deletes, allow_gaps, full=full)
        return plan(context, Selection.of(select, exclude), progress, from_target)

    @logged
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

    @logged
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
        """Copy histories and dimensions from `from_target`, or from the manifest in `state`."""
        context = CommandContext(self._dbt, writes=True)
        selection = Selection.of(select, exclude, Path(state).resolve() if state else None)
        with context.active("copy"):
            return copy(context, selection, from_target, replace, progress)

    @logged
    def transfer(
        self, name: str, *, dry_run: bool = False, progress: Progress | None = None
    ) -> TransfersResult:
        """Copy the new files of a transfer defined in elt.yml. With `dry_run`, only list them."""
        from elt_dbt.commands.transfer.command import transfer

        context = CommandContext(self._dbt)
        if dry_run:
            return transfer(context, name, dry_run, progress)
        with with_hooks(context, f"transfer {name}") as hooks:
            return hooks.report(transfer(context, name, dry_run, progress))

    @logged
    def idle(self) -> IdleResult:
        """Send the signal set under `idle` in elt.yml if no run, backfill or transfer is active."""
        return idle.signal_if_idle(CommandContext(self._dbt).config, self._layout.root)

    @logged
    def docs(self) -> Path:
        """Build dbt's docs site as a single HTML page, and return that page's path."""
        if not (self._layout.root / "elt.yml").exists():
            return build_site(replace(self._dbt, command=Command()))
        return build_site(CommandContext(self._dbt).dbt(for_models=True))

    @logged
    def status(
        self,
        *,
        max_age: str | timedelta | None = None,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
    ) -> StatusResult:
        """Report each table's last load. The result is not ok if any is older than `max_age`."""
        age = None if max_age is None else parse_age(max_age)
        context = CommandContext(self._dbt)
        result = status(context.parsed(), Selection.of(select, exclude), age)
        return replace(result, warnings=captured_sources_warnings(context))

    @logged
    def show(
        self,
        table: str,
        *,
        key: Mapping[str, Any] | None = None,
        as_of: str | date | None = None,
        start: str | date | None = None,
        end: str | date | None = None,
        columns: str | Sequence[str] | None = None,
        limit: int | None = None,
        output: str | os.PathLike[str] | None = None,
    ) -> ShowResult:
        """Read the rows as of a time, the versions of `key`, or the changes since `start`."""
        from elt_dbt.commands.show.command import Question, show
        from elt_dbt.commands.show.export import check_path

        times = read_time(as_of, "--as-of"), read_time(start, "--from"), read_time(end, "--to")
        question = Question(read_key(key), *times, read_names(columns, "--columns"), limit)
        path = None if output is None else check_path(Path(output))
        context = CommandContext(self._dbt)
        dbt = context.parsed()
        return show(dbt, find_history(dbt, context.stored_lock, table), question, path)

    @logged
    def verify(
        self,
        *,
        source: bool = False,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
    ) -> VerifyResult:
        """Check histories, dimensions and the lake. With `source`, also compare with sources."""
        from elt_dbt.commands.verify import verify

        return verify(CommandContext(self._dbt), Selection.of(select, exclude), source, progress)

    @logged
    def undo(
        self,
        *,
        batch: str | None = None,
        select: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] = (),
        confirm: Confirm[UndoResult],
    ) -> UndoResult:
        """Undo the newest batch, the given `batch`, or the latest load of each selected history."""
        selection = Selection.of(read_scope(select, "--select"), exclude)
        agree = read_confirm(confirm)
        context = CommandContext(self._dbt, writes=confirm is not False)
        with context.active("undo"):
            return undo(context, selection, batch, agree)

    @logged
    def adopt(
        self,
        table: str,
        *,
        from_table: str,
        valid_from: str | None = None,
        valid_to: str | None = None,
        open_end: str | date | None = None,
        inclusive_end: str | None = None,
        timezone: str | None = None,
        deleted: str | None = None,
        drop: str | Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        allow_gaps: bool = False,
        progress: Progress | None = None,
    ) -> AdoptResult:
        """Start a history from a dbt snapshot or another tool's table, which is only read."""
        from elt_dbt.commands.adopt.command import adopt

        old = OldTable(
            from_table,
            valid_from=valid_from,
            valid_to=valid_to,
            open_end=read_time(open_end, "--open-end"),
            inclusive_end=inclusive_end and inclusive_end.lower().removesuffix("s"),
            timezone="UTC" if str(timezone).upper() == "UTC" else timezone,
            deleted=deleted,
            drop=read_names(drop, "--drop"),
            rename=read_mapping(rename or {}, "--rename", '{"old": "new"}'),
            allow_gaps=allow_gaps,
        )
        return adopt(CommandContext(self._dbt, writes=True), table, old, progress)

    @logged
    def erase(
        self,
        table: str,
        *,
        key: Mapping[str, Any] | None = None,
        columns: str | Sequence[str] | None = None,
        before: str | date | None = None,
        reason: str | None = None,
        confirm: Confirm[EraseResult],
        progress: Progress | None = None,
    ) -> EraseResult:
        """Remove rows, or set their `columns` to NULL, in a history and all its copies."""
        from elt_dbt.commands.rewrite.erase import erase

        names, time = read_scope(columns, "--columns"), read_time(before, "--before")
        request, agree = EraseRequest(read_key(key), names, time), read_confirm(confirm)
        with self._rewriting("erase", table, reason, confirm) as rewriter:
            return erase(rewriter, request, agree, progress)

    @logged
    def prune(
        self,
        table: str,
        *,
        before: str | date | timedelta | None = None,
        ignored: bool = False,
        reason: str | None = None,
        confirm: Confirm[RewriteResult],
    ) -> RewriteResult:
        """Remove the versions that had ended by `before`.

        With `ignored`, merge the versions that differ only in ignored columns.
        """
        time = None if before is None else parse_before(before, datetime.now(UTC))
        pruning, agree = Pruning(time, ignored), read_confirm(confirm)
        with self._rewriting("prune", table, reason, confirm) as rewriter:
            return prune(rewriter, pruning, agree)

    @logged
    def correct(
        self,
        table: str,
        *,
        key: Mapping[str, Any],
        values: Mapping[str, Any],
        start: str | date,
        end: str | date | None = None,
        reason: str | None = None,
        confirm: Confirm[RewriteResult],
    ) -> RewriteResult:
        """Set `values` in the rows with `key`, from `start` up to but not including `end`."""
        from elt_dbt.commands.rewrite.correct import Correction, correct

        span = parse_as_of(start, "--from"), read_time(end, "--to")
        correction = Correction(read_key(key), read_values(values), *span)
        agree = read_confirm(confirm)
        with self._rewriting("correct", table, reason, confirm) as rewriter:
            return correct(rewriter, correction, agree)

    @contextmanager
    def _rewriting(
        self, command: str, table: str, reason: str | None, confirm: Confirm[Any]
    ) -> Iterator[Rewriter]:
        context = CommandContext(self._dbt, writes=confirm is not False)
        also = of_families("dimension") if command == "erase" else ()
        with context.active(f"{command} {table}"):
            yield Rewriter(context, table, reason, also)


class InternalProject(Project):
    """Adds the commands that only the command line offers, whose signatures may still change."""

    @logged
    def capture(
        self, source: str, action: "Action", agree: Callable[["CaptureResult"], bool]
    ) -> "CaptureResult":
        from elt_dbt.commands.capture import capture

        return capture(CommandContext(self._dbt), source, action, agree)

    @logged
    def doctor(self, self_test: bool = False, progress: Progress | None = None) -> "DoctorResult":
        from elt_dbt.commands.doctor.command import doctor

        return doctor(self._dbt, self_test, progress)
