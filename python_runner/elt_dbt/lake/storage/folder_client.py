"""Implements obstore's methods for a local folder, because obstore hangs in a forked process."""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

# obstore's name for an unfinished file. Using the same lets different releases share a lake.
UNFINISHED = re.compile(r"[^#]*#[0-9]+")
_UNUSABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")  # control codes, and what is not UTF-8
_ATTEMPTS = 10


class FolderClient:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():  # it may be unmounted, so do not report it as empty
            raise NotADirectoryError(errno.ENOTDIR, "There is no such folder")
        self._root = root

    def list(self, folder: str, chunk_size: int) -> Iterator[Any]:
        """Yield one page of files for each folder."""
        found = self.list_with_delimiter(folder)
        yield found["objects"]
        for inner in found["common_prefixes"]:
            yield from self.list(inner, chunk_size)

    def list_with_delimiter(self, folder: str | None) -> dict[str, Any]:
        files, folders, path = [], [], self._path(folder or "")
        prefix = f"{folder.strip('/')}/" if folder else ""
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(path) as entries:
            for entry in entries:
                if _UNUSABLE.search(entry.name):
                    raise ValueError(f"{entry.name!a} has a character that no key may have")
                with suppress(FileNotFoundError):  # it has just been moved
                    if entry.is_dir():
                        folders.append(prefix + entry.name)
                    elif entry.is_file() and not UNFINISHED.fullmatch(entry.name):
                        files.append(_described(prefix + entry.name, entry.stat()))
        return {"objects": files, "common_prefixes": folders}

    def get(self, key: str) -> "_Content":
        if (path := self._path(key)).is_dir():
            raise FileNotFoundError(errno.ENOENT, "It is a folder")
        return _Content(path)

    def put(self, key: str, content: bytes | Path, mode: str, max_concurrency: int) -> None:
        def fill(path: Path) -> object:
            if isinstance(content, Path):
                return shutil.copyfile(content, path)
            return path.write_bytes(content)

        self._publish(self._path(key), fill, replace=mode == "overwrite")

    def copy(self, key: str, to: str) -> None:
        """Copy with a hard link, which is safe because no file is changed in place."""
        source = self._path(key)
        source.stat()  # fail before any folder is created
        self._publish(self._path(to), lambda path: path.hardlink_to(source), replace=True)

    def delete(self, key: str) -> None:
        """Delete a file, and the folders that this leaves empty, as a bucket would."""
        path = self._path(key)
        path.unlink()
        with suppress(OSError):
            while (path := path.parent) != self._root:
                path.rmdir()

    def _publish(self, path: Path, fill: Callable[[Path], object], *, replace: bool) -> None:
        unfinished = path.with_name(f"elt-dbt#{secrets.randbits(63)}")
        try:
            _fill_in_folder(unfinished, fill)
            unfinished.replace(path) if replace else path.hardlink_to(unfinished)
        finally:
            with suppress(OSError):
                unfinished.unlink()

    def _path(self, key: str) -> Path:
        if ".." in (parts := key.split("/")):
            raise ValueError("a name in its path is ..")
        return self._root.joinpath(*parts)


@dataclass(frozen=True)
class _Content:
    path: Path

    def stream(self, size: int) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while chunk := file.read(size):
                yield chunk


def _fill_in_folder(path: Path, fill: Callable[[Path], object]) -> None:
    """Create the folder and write the file.

    Retry if a concurrent delete removes the empty folder.
    """
    for remaining in reversed(range(_ATTEMPTS)):
        try:
            with suppress(FileExistsError):  # a file has the folder's name, and `fill` will say so
                path.parent.mkdir(parents=True, exist_ok=True)
            fill(path)
            return
        except FileNotFoundError:
            if not remaining:
                raise


def _described(key: str, status: os.stat_result) -> dict[str, Any]:
    modified = datetime.fromtimestamp(status.st_mtime, UTC)
    return {"path": key, "size": status.st_size, "last_modified": modified}
