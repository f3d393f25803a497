"""A lake for a plan. It seems to change as under a run, and stays as it is."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from elt_dbt.config import Lake
from elt_dbt.lake.storage.store import MissingFileError, Store, StoredFile

_FOLDER = "_plan"


class DraftLake(Store):
    """New files go to a scratch place. Copies and deletes are only noted."""

    def __init__(self, lake: Lake, root: Path, scratch: Store, prefix: str) -> None:
        super().__init__(lake.url, lake.storage_options, root, "the lake's url")
        self._real = open_lake(lake, root)
        self._scratch, self._prefix, self._numbers = scratch, prefix, count()
        self._moved: dict[str, tuple[Store, str] | None] = {}

    def entries(self, folder: str = "") -> tuple[list[StoredFile], list[str]]:
        """Only what the plan has put there."""
        files = (StoredFile(k, 0, datetime.now(UTC)) for k, at in self._moved.copy().items() if at)
        return [file for file in files if file.folder == folder], []

    def url_of(self, key: str) -> str:
        store, real_key = self._place(key)
        return store.url_of(real_key)

    def chunks(self, key: str) -> Iterator[Any]:
        store, real_key = self._place(key)
        return store.chunks(real_key)

    def local_copy(self, key: str) -> AbstractContextManager[Path]:  # type: ignore[override]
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

    def _place(self, key: str) -> tuple[Store, str]:
        if place := self._moved.get(key, (self._real, key)):
            return place
        raise MissingFileError(f"{self.show(key)} is gone. Run again.")


def open_lake(lake: Lake, root: Path) -> Store:
    return Store(lake.url, lake.storage_options, root, "the lake's url")


@contextmanager
def draft_lake(lake: Lake, root: Path, token: str, before: str) -> Iterator[Store]:
    """A warehouse may fetch files from a remote lake alone, so there the scratch place is in it."""
    scratch = open_lake(lake, root)
    with ExitStack() as cleanup:
        if scratch.directory:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="elt-dbt-"))
            scratch = Store(folder, {}, root, "the temporary folder")
        else:
            cleanup.callback(_sweep, scratch, token, before)
        yield DraftLake(lake, root, scratch, f"{_FOLDER}/{token}")


def _sweep(lake: Store, token: str, before: str) -> None:
    """This plan's files, and those that plans before that day have left."""
    for file in lake.files_below(_FOLDER):
        match = re.match(rf"{_FOLDER}/((\d{{8}})[0-9a-f]{{6}})/", file.key)
        if match and (match[1] == token or match[2] < before):
            lake.delete(file.key)
