"""Tracks which commands of a project are running, for `elt-dbt idle`.

Each command holds a file lock while it works. The operating system releases the lock however the
process ends, so no timeout is needed to tell a crashed run from a long one.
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
    """Registers the command as active for the block. A failure is ignored unless `required`."""
    with ExitStack() as entry:
        try:
            with _gate(root) as folder:
                entry.enter_context(_entered(folder / f"{uuid4().hex}.json", command))
        except RegisterError as error:
            if required:
                raise RegisterError(
                    f"Nothing was started, because elt-dbt idle would not see this command. {error}"
                ) from None
        yield


def active(root: Path) -> list[Activity]:
    """The running commands, oldest first. Also removes the entries of crashed commands."""
    with _gate(root) as folder:
        # If the folder is not writable, no run could have registered, so fail here.
        tempfile.TemporaryFile(dir=folder).close()
        # Not glob(), which would treat an unreadable folder as an empty one.
        found = [_if_alive(path) for path in folder.iterdir() if path.suffix == ".json"]
    return sorted(filter(None, found), key=lambda activity: activity.started)


@contextmanager
def _gate(root: Path) -> Iterator[Path]:
    """Locks the register, so that no check reads half an entry or mistakes a check for a run."""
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
        with suppress(OSError):  # an entry whose lock is free is ignored anyway
            path.unlink()


def _lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock  # slow to import

    # A soft lock is just a file that exists, and would outlive a crash.
    return FileLock(path.with_suffix(".lock"), fallback_to_soft=False)
