"""An overlay for dry runs, through which the lake appears to change while it stays untouched."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from elt_dbt.errors import MissingFileError
from elt_dbt.lake.storage.local import LocalStore
from elt_dbt.lake.storage.store import Store, StoredFile

FOLDER = "_plan"


class DryRunLake(Store):
    """Writes new files to a scratch store, and records copies and deletes only in memory."""

    def __init__(self, real: Store, scratch: Store, prefix: str) -> None:
        self.scheme, self.url, self.shown = real.scheme, real.url, real.shown
        self.directory, self.account = real.directory, real.account
        self._real, self._scratch, self._prefix, self._numbers = real, scratch, prefix, count()
        self._moved: dict[str, tuple[Store, str] | None] = {}

    def files_below(self, folder: str) -> list[StoredFile]:
        return self._real.files_below(folder)

    def entries(self, folder: str = "") -> tuple[list[StoredFile], list[str]]:
        """List only the files that the dry run has written or copied."""
        files = (StoredFile(k, 0, datetime.now(UTC)) for k, at in self._moved.copy().items() if at)
        return [file for file in files if file.folder == folder], []

    def url_of(self, key: str) -> str:
        store, real_key = self._place(key)
        return store.url_of(real_key)

    def chunks(self, key: str) -> Iterator[Any]:
        store, real_key = self._place(key)
        return store.chunks(real_key)

    def local_copy(self, key: str) -> AbstractContextManager[Path]:
        store, real_key = self._place(key)
        return store.local_copy(real_key)

    def write(self, key: str, content: bytes | Path, *, replace: bool = True) -> None:
        scratch_key = f"{self._prefix}/{next(self._numbers)}/{key.rpartition('/')[2]}"
        self._scratch.write(scratch_key, content)
        self._moved[key] = self._scratch, scratch_key

    def copy(self, key: str, to: str) -> None:
        self._moved[to] = self._place(key)

    def delete(self, key: str) -> None:
        self._moved[key] = None

    def _client(self, verb: str) -> Any:
        raise AssertionError(f"A dry run must not {verb} the lake by itself.")

    def _place(self, key: str) -> tuple[Store, str]:
        if place := self._moved.get(key, (self._real, key)):
            return place
        raise MissingFileError(f"{self.show(key)} is gone. Run again.")


@contextmanager
def dry_run_lake(lake: Store, token: str, before: str) -> Iterator[Store]:
    """Yield the overlay.

    A remote lake holds the scratch files itself, because the warehouse may be unable to fetch files
    from anywhere else.
    """
    with ExitStack() as cleanup:
        scratch = lake
        if lake.directory:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="elt-dbt-"))
            scratch = LocalStore(folder, Path())
        else:
            cleanup.callback(_sweep, lake, token, before)
        yield DryRunLake(lake, scratch, f"{FOLDER}/{token}")


def _sweep(lake: Store, token: str, before: str) -> None:
    """Delete this dry run's files, and those that other dry runs left before the day `before`."""
    for file in lake.files_below(FOLDER):
        match = re.match(rf"{FOLDER}/((\d{{8}})[0-9a-f]{{6}})/", file.key)
        if match and (match[1] == token or match[2] < before):
            lake.delete(file.key)
