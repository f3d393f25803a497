"""Knows which commands of a project are under way.

Each holds a file lock for as long as it works. The operating system frees the lock when the
process ends, in whatever way, so no clock has to tell a crashed run from a long one.
"""

import json
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from elt_dbt.errors import EltError
from elt_dbt.results import Activity
from elt_dbt.secrets import describe_error

if TYPE_CHECKING:
    from filelock import BaseFileLock

FOLDER = ".elt-dbt/active"  # not under target/, which dbt clean wipes
_GATE_SECONDS = 30


class RegisterError(EltError):
    """The register of active commands cannot be read or written."""


@contextmanager
def registered(root: Path, command: str, *, required: bool) -> Iterator[None]:
    """Count as active within the block. Unless `required`, a failure to register is ignored."""
    with ExitStack() as entry:
        try:
            with _gate(root) as folder:
                entry.enter_context(_entered(folder / f"{uuid4().hex}.json", command))
        except RegisterError as error:
            if required:
                raise RegisterError(
                    f"Nothing was started, because elt-dbt idle would not see it. {error}"
                ) from None
        yield


def active(root: Path) -> list[Activity]:
    """What is under way, oldest first. Clears away what crashed commands have left."""
    with _gate(root) as folder:
        tempfile.TemporaryFile(dir=folder).close()  # where no run can register, none would show
        # glob() would take a folder that it may not read for an empty one.
        found = [_if_alive(path) for path in folder.iterdir() if path.suffix == ".json"]
    return sorted(filter(None, found), key=lambda activity: activity.started)


@contextmanager
def _gate(root: Path) -> Iterator[Path]:
    """One at a time, so that no check meets half an entry, or takes another check for a run."""
    folder = root / FOLDER
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _lock(folder / "gate").acquire(timeout=_GATE_SECONDS):
            if not (ignore := folder / ".gitignore").exists():
                ignore.write_text("*\n")
            yield folder
    except (OSError, NotImplementedError, ValueError, TypeError) as error:
        raise RegisterError(
            f"Cannot use {folder}: {describe_error(error)}. Make it a folder that every user who"
            " runs elt-dbt can read and write, on a file system with locks."
        ) from None


@contextmanager
def _entered(record: Path, command: str) -> Iterator[None]:
    started = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    activity = Activity(command, started, socket.gethostname(), os.getpid())
    try:
        with _lock(record):
            record.write_text(json.dumps(asdict(activity)))
            yield
    finally:
        _remove(record)


def _if_alive(record: Path) -> Activity | None:
    try:
        _lock(record).acquire(blocking=False).lock.release()
    except TimeoutError:
        with suppress(FileNotFoundError):  # it has just ended
            return Activity(**json.loads(record.read_bytes()))
    _remove(record)
    return None


def _remove(record: Path) -> None:
    for path in (record, record.with_suffix(".lock")):
        with suppress(OSError):  # without its lock, an entry counts for nothing
            path.unlink()


def _lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock  # slow to import

    # The fallback is a file that merely exists, and would outlive a crash.
    return FileLock(path.with_suffix(".lock"), fallback_to_soft=False)
