"""A local folder as a store: the lake, or a folder that others also write to."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from elt_dbt.errors import FileTakenError, MissingFileError, StoreError
from elt_dbt.lake.storage.folder_client import UNFINISHED, FolderClient
from elt_dbt.lake.storage.store import STREAM_BYTES, Store, StoredFile
from elt_dbt.names import digest

_PARTIAL = re.compile(r"\.elt-dbt-([0-9a-f]{8})-[0-9a-f]{32}\.partial")


class LocalStore(Store):
    directory: Path

    def __init__(self, place: str, root: Path) -> None:
        self.directory = (root / Path(place).expanduser()).resolve()
        self.scheme, self.url, self.shown = "file", str(self.directory), place.rstrip("/")
        self.address = self.url  # equal for two stores that are the same place

    def files_below(self, folder: str) -> list[StoredFile]:
        return super().files_below(folder) if self.directory.exists() else []

    def files(self, folder: str = "", *, missing_ok: bool = False) -> list[StoredFile]:
        """The files directly in a folder that others write to, in the order of their names."""
        try:
            with self._explaining("list", folder):
                found = sorted(_list_files(self.directory / folder))
        except MissingFileError:
            if missing_ok:
                return []
            raise
        return [_stored(f"{folder}/{name}" if folder else name, status) for name, status in found]

    def find(self, key: str) -> StoredFile | None:
        with suppress(MissingFileError), self._explaining("read", key):
            return _stored(key, (self.directory / key).stat())
        return None

    def encloses(self, key: str) -> bool:
        """Whether a key stays inside the store when links are followed."""
        return Path(os.path.realpath(self.directory / key)).is_relative_to(self.directory)

    def stream(self, file: StoredFile) -> Iterator[bytes]:
        """Stream a listed file. Raises before the end if the file changes while it is read."""
        with self._explaining("read", file.key), (self.directory / file.key).open("rb") as content:
            opened = os.fstat(content.fileno())
            while True:
                chunk, now = content.read(STREAM_BYTES), os.fstat(content.fileno())
                if (now.st_size, now.st_mtime_ns) != (file.bytes, opened.st_mtime_ns):
                    raise self._changed(file.key)
                if not chunk:
                    return
                yield chunk

    def create(self, key: str, chunks: Iterable[bytes], about_bytes: int) -> None:
        """Create a file atomically from a stream, or raise FileTakenError if it exists."""
        path = self.directory / key
        try:
            with self._explaining("write", key):
                path.parent.mkdir(parents=True, exist_ok=True)
                _create(path, chunks, self.directory)
        except FileTakenError:
            if path.is_file():
                raise
            raise StoreError(
                f"Cannot write {self.show(key)}: something that is no file has that name, or a file"
                " has the name of its folder. Move that away, then run again."
            ) from None

    def sweep(self, created: Iterable[str]) -> None:
        """Delete killed writers' partial files for the `created` keys.

        Others may still be in use.
        """
        tags = {_tag(self.directory / key) for key in created}
        with suppress(OSError):
            for path in self.directory.iterdir():
                if (match := _PARTIAL.fullmatch(path.name)) and match[1] in tags:
                    path.unlink()

    def unfinished(self, folder: str) -> list[str]:
        with self._explaining("list", folder):
            paths = (self.directory / folder).rglob("*#*")
            found = [path for path in paths if UNFINISHED.fullmatch(path.name) and path.is_file()]
        return [path.relative_to(self.directory).as_posix() for path in found]

    def local_copy(self, key: str) -> AbstractContextManager[Path]:
        return nullcontext(self.directory / key)

    def _client(self, verb: str) -> Any:
        if verb == "write":
            self.directory.mkdir(parents=True, exist_ok=True)
        return FolderClient(self.directory)


def _list_files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # it has just been moved
                if entry.is_file() and not _PARTIAL.fullmatch(entry.name):
                    yield entry.name, entry.stat()


def _stored(key: str, status: os.stat_result) -> StoredFile:
    return StoredFile(key, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))


def _create(path: Path, chunks: Iterable[bytes], staging: Path) -> None:
    """Write a hidden file in `staging` and hard-link it.

    Unlike a rename, a link never overwrites.
    """
    partial = staging / f".elt-dbt-{_tag(path)}-{uuid4().hex}.partial"
    try:
        with partial.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name without the content
        path.hardlink_to(partial)
    except FileNotFoundError:
        if path.exists():  # another writer finished first, and removed our partial file
            raise FileExistsError(errno.EEXIST, "File exists") from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def _tag(path: Path) -> str:
    return digest(ascii(str(path)))
