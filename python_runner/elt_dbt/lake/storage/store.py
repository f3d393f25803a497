"""The interface that the lake uses for both local and remote storage."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from obstore import exceptions

from elt_dbt.errors import FileTakenError, MissingFileError, StoreError
from elt_dbt.secrets import describe_error

CHUNK_BYTES = 8 * 2**20
STREAM_BYTES = 2**20  # smaller, since many files are streamed at once
_TAKEN = (FileExistsError, exceptions.AlreadyExistsError, exceptions.PreconditionError)


@dataclass(frozen=True)
class StoredFile:
    key: str  # relative to the store's URL
    bytes: int
    modified: datetime

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.key.rpartition("/")[0]


class Store(ABC):
    scheme: str
    url: str
    shown: str  # the URL as the user has written it
    directory: Path | None = None  # of a local store
    account: str | None = None  # on Azure

    @abstractmethod
    def local_copy(self, key: str) -> AbstractContextManager[Path]:
        """Provide the content as a local file for the duration of the block."""

    @abstractmethod
    def _client(self, verb: str) -> Any:
        """obstore's store for this place, or an object with the same methods."""

    def show(self, key: str = "") -> str:
        """Return the path of a file or folder for messages."""
        return f"{self.shown}/{key}" if key else self.shown

    def url_of(self, key: str) -> str:
        return f"{self.url}/{key}"

    def files_below(self, folder: str) -> list[StoredFile]:
        with self._calling("list", folder) as store:
            return [
                stored_file(entry) for page in store.list(folder, chunk_size=1000) for entry in page
            ]

    def entries(self, folder: str = "") -> tuple[list[StoredFile], list[str]]:
        """The files and the folders directly in a folder, in the order of their names."""
        with self._calling("list", folder) as store:
            found = store.list_with_delimiter(folder or None)
        files = sorted(map(stored_file, found["objects"]), key=lambda file: file.key)
        return files, sorted(found["common_prefixes"])

    def chunks(self, key: str) -> Iterator[Any]:
        with self._calling("read", key) as store:
            yield from store.get(key).stream(CHUNK_BYTES)

    def read(self, key: str) -> bytes:
        return b"".join(self.chunks(key))

    def checksum(self, key: str) -> str:
        return checksum_of(self.chunks(key))

    def write(self, key: str, content: bytes | Path, *, replace: bool = True) -> None:
        """Write a file atomically."""
        with self._calling("write", key) as store:
            store.put(key, content, mode="overwrite" if replace else "create", max_concurrency=4)

    def copy(self, key: str, to: str) -> None:
        with self._calling("write", to) as store:
            store.copy(key, to)

    def delete(self, key: str) -> None:
        with suppress(MissingFileError), self._calling("delete", key) as store:
            store.delete(key)

    def unfinished(self, folder: str) -> list[str]:
        """Return the keys of partial files that killed writers left, which listings hide."""
        return []

    def _changed(self, key: str) -> StoreError:
        return StoreError(
            f"{self.show(key)} changed while it was read. Run again once it is complete."
        )

    @contextmanager
    def _calling(self, verb: str, key: str) -> Iterator[Any]:
        with self._explaining(verb, key):
            yield self._client(verb)

    @contextmanager
    def _explaining(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, OSError, ValueError) as error:
            kind = StoreError
            if isinstance(error, FileNotFoundError | exceptions.NotFoundError):
                kind = MissingFileError
            elif isinstance(error, _TAKEN):
                kind = FileTakenError
            raise kind(
                f"Cannot {verb} {self.show(key)}: {_cause(error)}. {self._remedy(verb, error)}"
            ) from None

    def _remedy(self, verb: str, error: Exception) -> str:
        what = "its free space" if self.directory and verb == "write" else "its address"
        return f"Check {what} and your rights to it, then run again."


def checksum_of(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cause(error: Exception) -> str:
    """Describe an error.

    Of the XML that S3 and Azure return, keep only the code and the message.
    """
    found = re.search(r"<Code>(\w+)</Code>\s*<Message>([^<\n]+)", str(error))
    return describe_error(Exception(f"{found[2].rstrip('.')} ({found[1]})") if found else error)


def stored_file(entry: Mapping[str, Any]) -> StoredFile:
    return StoredFile(entry["path"], entry["size"], entry["last_modified"])
