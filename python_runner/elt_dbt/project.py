"""The Python interface."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elt_dbt.commands import activity
from elt_dbt.commands import run as loading
from elt_dbt.commands.after_run import Aftermath
from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.discover.command import discover
from elt_dbt.commands.docs import site as docs_site
from elt_dbt.commands.idle import signal_if_idle
from elt_dbt.commands.status import StatusResult, status
from elt_dbt.commands.undo import UndoResult, undo
from elt_dbt.config.layout import Layout, find_profiles, find_project
from elt_dbt.config.lock import Lock, read_lock
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.ingest.order import Order
from elt_dbt.ingest.rehearsal import Rehearsal
from elt_dbt.results import (
    DiscoverResult,
    IdleResult,
    PlanResult,
    Progress,
    RunResult,
    TransfersResult,
)
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.dbt_errors import explaining_parse_errors
from elt_dbt.warehouse.selection import Selection, find_history

if TYPE_CHECKING:  # these import Arrow, which is slow
    from elt_dbt.commands.adopt.command import AdoptResult
    from elt_dbt.commands.adopt.old_table import OldTable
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

    def discover(self, *, check: bool = False) -> DiscoverResult:
        """Write the sources file and a stub for each table. With `check`, only compare."""
        invocation = CommandContext(self._dbt)
        return discover(invocation.dbt(for_models=False), self._layout, invocation.config, check)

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
    ) -> RunResult:
        """Extract and load every table, or the selected ones, as of one time."""
        if land_only and load_only:
            raise ConfigError(
                "--land-only and --load-only exclude each other. For both, give neither."
            )
        call = CommandContext(self._dbt, as_of, allow_deletes)
        order = call.order(progress, lands=not load_only, loads=not land_only)
        load = partial(loading.run, selection=_selection(select, exclude))
        return self._load(call, order, "run", load)

    def plan(
        self,
        *,
        as_of: str | date | None = None,
        allow_deletes: bool = False,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
    ) -> PlanResult:
        """What `run` would do. Nothing is changed, and parent models are read as they stand."""
        from elt_dbt.commands.plan import plan  # Arrow is slow to import

        call, rehearsal = CommandContext(self._dbt, as_of, allow_deletes), Rehearsal(progress)
        with explaining_parse_errors():
            dbt = call.dbt(for_models=True).parsed()
        order = call.order(progress, rehearsal=rehearsal)
        return plan(dbt, call.config, self._lock(call), _selection(select, exclude), order)

    def backfill(
        self,
        source: str,
        *,
        as_of: str | date | None = None,
        allow_deletes: bool = False,
        select: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        progress: Progress | None = None,
    ) -> RunResult:
        """Load a source's dated files and archive, oldest first, up to `as_of`."""
        call = CommandContext(self._dbt, as_of, allow_deletes)
        load = partial(loading.backfill, source=source, selection=_selection(select, exclude))
        return self._load(call, call.order(progress, is_backfill=True), f"backfill {source}", load)

    def transfer(
        self, name: str, *, dry_run: bool = False, progress: Progress | None = None
    ) -> TransfersResult:
        """Copy the new files of a transfer of elt.yml. With `dry_run`, only list them."""
        from elt_dbt.commands.transfer import run_transfers  # the stores' library is slow to import

        call = CommandContext(self._dbt)

        def copy() -> TransfersResult:
            threads = self._dbt.threads
            return run_transfers(
                call.config.transfers(name), self._layout.root, dry_run, threads, progress
            )

        if dry_run:
            return copy()
        with self._working(call, f"transfer {name}") as aftermath:
            result = copy()
            return replace(result, errors=aftermath.report(result))

    def idle(self) -> IdleResult:
        """Give the signal that elt.yml names, if no run, backfill or transfer is active."""
        if not (config := CommandContext(self._dbt).config).has_idle:
            raise ConfigError(
                "elt.yml does not say how to signal. Add idle: with a webhook or a command, such"
                " as idle: {command: [sudo, shutdown, now]}."
            )
        return signal_if_idle(config.idle, self._layout.root)

    def docs(self) -> Path:
        """Build dbt's docs site, and return the path of its one page."""
        has_settings = (self._layout.root / "elt.yml").exists()
        return docs_site.build_site(
            CommandContext(self._dbt).dbt(for_models=True) if has_settings else self._dbt
        )

    def _load(
        self, call: CommandContext, order: Order, command: str, load: Callable[..., RunResult]
    ) -> RunResult:
        with (
            self._working(call, command, has_warehouse=order.loads) as aftermath,
            explaining_parse_errors(),
        ):
            lock = self._lock(call)
            result = load(call.dbt(for_models=order.loads), call.config, lock, order=order)
            return replace(result, errors=result.errors + aftermath.report(result))

    def _lock(self, call: CommandContext) -> Lock:
        return read_lock(self._layout.root / "elt.lock").with_values(call.config)

    def _active(self, call: CommandContext, command: str) -> AbstractContextManager[None]:
        # A project that never asks whether it is idle may run from a read-only folder.
        return activity.registered(self._layout.root, command, required=call.config.has_idle)

    @contextmanager
    def _working(
        self, call: CommandContext, command: str, has_warehouse: bool = True
    ) -> Iterator[Aftermath]:
        with self._active(call, command):
            aftermath = Aftermath(call, command.split()[0], has_warehouse=has_warehouse)
            try:
                yield aftermath
            except EltError as error:
                aftermath.report_error(error)
                raise


class InternalProject(Project):
    """Adds the commands that only the command line offers, whose signatures may still change."""

    def status(self, selection: Selection, max_age: timedelta | None = None) -> StatusResult:
        return status(_parsed(CommandContext(self._dbt)), selection, max_age)

    def show(self, table: str, question: "Question", path: Path | None = None) -> "Shown":
        from elt_dbt.commands.show.command import show

        dbt = _parsed(CommandContext(self._dbt))
        return show(dbt, find_history(dbt, self._stored_lock(), table), question, path)

    def verify(
        self, selection: Selection, source: bool = False, progress: Progress | None = None
    ) -> "VerifyResult":
        from elt_dbt.commands.verify import verify

        call = CommandContext(self._dbt)
        lock = self._lock(call) if source else self._stored_lock()
        order = call.order(
            progress, rehearsal=Rehearsal(progress, compares=True) if source else None
        )
        return verify(_parsed(call, for_models=source), call.config, lock, selection, order)

    def undo(
        self, selection: Selection, batch: str | None, agree: Callable[[UndoResult], bool]
    ) -> UndoResult:
        call = CommandContext(self._dbt)
        with self._active(call, "undo"):
            dbt = _parsed(call).with_late(_elt_batch=call.batch)
            return undo(dbt, call.config, self._stored_lock(), selection, batch, agree)

    def adopt(self, table: str, old: "OldTable", progress: Progress | None = None) -> "AdoptResult":
        from elt_dbt.commands.adopt.command import Adoption, adopt

        call = CommandContext(self._dbt)
        with self._active(call, f"adopt {table}"):
            dbt, lock = (
                _parsed(call, for_models=True).with_late(_elt_batch=call.batch),
                self._lock(call),
            )
            order = call.order(progress, rehearsal=Adoption(dbt, old, progress))
            return adopt(dbt, call.config, lock, find_history(dbt, lock, table), order)

    def _stored_lock(self) -> Lock:
        """Without the sources' values, whose secrets a reader need not have."""
        return read_lock(self._layout.root / "elt.lock")


def _parsed(call: CommandContext, for_models: bool = False) -> Dbt:
    with explaining_parse_errors():
        return call.dbt(for_models=for_models).parsed()


def _selection(select: str | Sequence[str], exclude: str | Sequence[str]) -> Selection:
    return Selection(
        [select] if isinstance(select, str) else select,
        [exclude] if isinstance(exclude, str) else exclude,
    )
