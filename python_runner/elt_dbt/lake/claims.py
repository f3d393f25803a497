"""Keeps two runs from working on the same table's folders in the lake at once.

A run writes its claim and then lists the other claims. If two runs overlap, at least one of them
sees the other, withdraws its claim and waits. This needs no conditional write, which some stores
lack.
"""

import logging
import os
import random
import socket
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from filelock import BaseFileLock, FileLock
from pydantic import BaseModel, ValidationError

from elt_dbt.errors import EltError, MissingFileError, StoreError
from elt_dbt.lake.storage.store import Store, StoredFile
from elt_dbt.values.times import spell_time

FOLDER = "_runs"
RENEW_SECONDS = 10
LAPSES_AFTER = timedelta(minutes=2)  # without renewal, by the store's clock
MOST_WAITING = timedelta(hours=1)

_log = logging.getLogger("elt_dbt")


class Claim(BaseModel):
    tables: set[str]
    host: str
    pid: int
    started: datetime

    def describe(self) -> str:
        return f"process {self.pid} on {self.host}, since {spell_time(self.started)}"


@contextmanager
def claimed(store: Store, tables: Collection[str]) -> Iterator[bool]:
    """Claim the tables for the duration of the block. Yields whether the run had to wait."""
    claim = Claim(tables=set(tables), host=socket.gethostname(), pid=os.getpid(), started=_now())
    key, has_waited = f"{FOLDER}/{uuid4().hex}.json", False
    with ExitStack() as held:
        # Without the lock, a killed run's claim has to expire.
        with suppress(OSError, NotImplementedError):
            held.enter_context(_process_lock(key))
        held.callback(_withdraw, store, key)
        try:
            has_waited = _take_turn(store, key, claim)
            held.enter_context(_renewing(store, key, claim))
        except StoreError as error:  # the user may have read-only access to the lake
            _log.warning(f"Other runs cannot see that this one is active. {error}")
        yield has_waited


def _take_turn(store: Store, key: str, claim: Claim) -> bool:
    tries = 0
    while True:
        store.write(key, claim.model_dump_json().encode())
        if not (other := _rival(store, key, claim)):
            return tries > 0
        store.delete(key)
        active = f"Another run is active on {min(claim.tables & other.tables)} in {store.show()}"
        if _now() - claim.started > MOST_WAITING:
            raise EltError(f"{active}: {other.describe()}. Run again when it has ended.")
        if not tries:
            _log.warning(f"{active}: {other.describe()}. This one waits for it.")
        tries += 1
        # Random, so that two runs do not collide again.
        time.sleep(random.uniform(0.1, min(tries, 5)))


def _rival(store: Store, key: str, claim: Claim) -> Claim | None:
    """Return another live claim to any of the same tables, and delete those of killed runs."""
    files = {file.key: file for file in store.entries(FOLDER)[0]}
    now = files.pop(key).modified if key in files else _now()
    for file in files.values():
        with suppress(MissingFileError, ValidationError):
            other = Claim.model_validate_json(store.read(file.key))
            if not _is_alive(file, now):
                _withdraw(store, file.key)
            elif other.tables & claim.tables:
                return other
    return None


def _is_alive(file: StoredFile, now: datetime) -> bool:
    """Whether the claim's run is alive.

    On the same machine its file lock shows that. On other machines, the claim must have been
    renewed recently.
    """
    if Path(_lock(file.key).lock_file).exists():
        try:
            with _process_lock(file.key):
                return False
        except TimeoutError:
            return True
        except OSError:  # the lock file belongs to another user
            pass
    return now - file.modified < LAPSES_AFTER


@contextmanager
def _process_lock(key: str) -> Iterator[None]:
    """Hold a file lock, which the operating system releases however the process ends."""
    lock = _lock(key)
    with lock.acquire(blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()


def _lock(key: str) -> BaseFileLock:
    path = Path(tempfile.gettempdir(), f"elt-dbt-{Path(key).stem}.lock")
    return FileLock(path, fallback_to_soft=False)


@contextmanager
def _renewing(store: Store, key: str, claim: Claim) -> Iterator[None]:
    def renew() -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(StoreError):
                store.write(key, claim.model_dump_json().encode())

    ended, thread = threading.Event(), threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _withdraw(store: Store, key: str) -> None:
    with suppress(StoreError):  # the claim then expires
        store.delete(key)


def _now() -> datetime:
    return datetime.now(UTC)
