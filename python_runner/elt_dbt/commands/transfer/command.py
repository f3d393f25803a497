"""Makes each pass of a transfer: lists the files, copies them in parallel, and sums up."""

import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial

from elt_dbt.commands.context import CommandContext
from elt_dbt.commands.transfer.copying import copy_file
from elt_dbt.commands.transfer.planning import Plan, plan_pass
from elt_dbt.commands.transfer.route import Route
from elt_dbt.errors import EltError, FileTakenError, StoreError
from elt_dbt.lake.storage.store import StoredFile
from elt_dbt.names import counted
from elt_dbt.parallel import each_at_once
from elt_dbt.results import Progress, TransferredFile, TransferResult, TransfersResult

DEFAULT_THREADS = 4


def transfer(
    context: CommandContext, name: str, dry_run: bool, progress: Progress | None
) -> TransfersResult:
    """Raises only for bad settings, before any copy. Later failures are in the result."""
    transfers = context.config.transfers(name)
    routes = {own: Route.open(own, settings, context.root) for own, settings in transfers.items()}
    return TransfersResult(
        [_one_pass(own, routes[own], dry_run, context.threads, progress) for own in routes]
    )


def _one_pass(
    name: str, route: Route, dry_run: bool, threads: int | None, progress: Progress | None
) -> TransferResult:
    started = time.monotonic()
    try:
        plan = plan_pass(route)
    except StoreError as error:
        result = TransferResult(name, "failed", message=str(error))
    else:
        if dry_run:
            files = [_planned(route, file) for file in plan.due]
        else:
            files = _Copier(route, plan.due, progress).run(threads or DEFAULT_THREADS)
        result = _summed(name, plan, files, dry_run)
    return replace(result, seconds=round(time.monotonic() - started, 3))


class _Copier:
    def __init__(self, route: Route, files: list[StoredFile], progress: Progress | None) -> None:
        self._route, self._files, self._progress = route, files, progress
        self._done: list[TransferredFile] = []
        self._stop, self._reporting = threading.Event(), threading.Lock()

    def run(self, threads: int) -> list[TransferredFile]:
        each_at_once(self._copy, self._files, threads, self._stop)
        self._route.destination.sweep(key for file in self._done for key in file.to)
        return self._done

    def _copy(self, file: StoredFile) -> None:
        try:
            keys = copy_file(self._route, file, partial(self._watch, file.name))
            outcome = TransferredFile(file.name, "copied", file.bytes, keys)
        except FileTakenError:
            message = "Another writer has just put it there."
            outcome = TransferredFile(file.name, "skipped", file.bytes, message=message)
        except EltError as error:
            outcome = TransferredFile(file.name, "failed", file.bytes, message=str(error))
        self._done.append(outcome)
        self._report(file.name)

    def _watch(self, name: str, chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
        seen = 0
        for chunk in chunks:
            if self._stop.is_set():
                raise CancelledError
            seen += len(chunk)
            if seen < size:
                self._report(f"{name} {seen / size:.0%}")
            yield chunk

    def _report(self, what: str) -> None:
        if self._progress:
            with self._reporting:
                self._progress(len(self._done), len(self._files), what)


def _planned(route: Route, file: StoredFile) -> TransferredFile:
    keys = [] if route.unzips(file.name) else [route.key_for(file.name)]
    return TransferredFile(file.name, "planned", file.bytes, keys)


def _summed(name: str, plan: Plan, files: list[TransferredFile], dry_run: bool) -> TransferResult:
    files = sorted([*files, *plan.clashes], key=lambda file: file.name)
    copied = [file for file in files if file.status in ("copied", "planned")]
    failed = [file for file in files if file.status == "failed"]
    first = failed and f"{failed[0].name}: {failed[0].message}"
    return TransferResult(
        name,
        "failed" if failed else "planned" if dry_run else "copied",
        copied=len(copied),
        bytes=sum(file.bytes for file in copied),
        present=plan.present + sum(file.status == "skipped" for file in files),
        failed=len(failed),
        remaining=plan.remaining,
        message=f"{counted(len(failed), 'file')} failed. {first}" if failed else None,
        files=files,
    )
