"""A local folder, or a prefix on S3 or Azure, behind the same few calls."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from obstore import exceptions
from obstore.store import AzureStore, LocalStore, S3Store

from elt_dbt.errors import ConfigError, EltError
from elt_dbt.lake.storage import local_files, uploads
from elt_dbt.secrets import describe_error, keep_secrets_of

CHUNK_BYTES = 8 * 2**20
STREAM_BYTES = 2**20  # smaller, since many files are streamed at once

# By default, a request may take 30 seconds with its whole body, and is retried for three minutes.
_CLIENT = {"timeout": "24h", "read_timeout": "120s"}
_RETRY = {"max_retries": 5, "retry_timeout": timedelta(seconds=60)}
_TAKEN = (FileExistsError, exceptions.AlreadyExistsError, exceptions.PreconditionError)


class StoreError(EltError):
    """A store could not be reached, read or written."""


class MissingFileError(StoreError):
    pass


class FileTakenError(StoreError):
    pass


@dataclass(frozen=True)
class StoredFile:
    key: str  # below the store's URL
    bytes: int
    modified: datetime

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.key.rpartition("/")[0]


class Store:
    def __init__(
        self,
        url: str,
        options: Mapping[str, str],
        root: Path,
        setting: str,
        options_key: str = "storage_options",
    ) -> None:
        """`url` and `options` are as in elt.yml. The last two arguments name them in messages."""
        url = url.strip()
        if not url:
            raise ConfigError(f"{setting} in elt.yml comes to nothing. Give a folder or a URL.")
        scheme, _, place = url.rpartition("://")
        self.scheme = scheme.lower() or "file"
        self.directory = (
            (root / Path(place).expanduser()).resolve() if self.scheme == "file" else None
        )
        self.url = str(self.directory or f"{self.scheme}://{place.rstrip('/')}")
        self._shown = place.rstrip("/") if self.directory else self.url
        self._remote: Any = (
            None if self.directory else _connect(self.scheme, place, options, setting, options_key)
        )

    @property
    def account(self) -> str | None:
        stated = self._remote.config.get("account_name") if self._remote else None
        return stated or os.environ.get("AZURE_STORAGE_ACCOUNT_NAME")

    @property
    def address(self) -> tuple[str | None, ...]:
        """Equal for two stores that are the same place. One URL may be on two servers."""
        return self.url, self.account, self._remote and self._remote.config.get("endpoint")

    def show(self, key: str = "") -> str:
        """A file or folder as the user knows it."""
        return f"{self._shown}/{key}" if key else self._shown

    def url_of(self, key: str) -> str:
        return f"{self.url}/{key}"

    def files_below(self, folder: str) -> list[StoredFile]:
        if self.directory and not self.directory.exists():
            return []
        with self._calling("list", folder) as store:
            return [
                _stored(entry) for page in store.list(folder, chunk_size=1000) for entry in page
            ]

    def entries(self, folder: str = "") -> tuple[list[StoredFile], list[str]]:
        """The files and the folders directly in a folder, in the order of their names."""
        with self._calling("list", folder) as store:
            found = store.list_with_delimiter(folder or None)
        files = sorted(map(_stored, found["objects"]), key=lambda file: file.key)
        return files, sorted(found["common_prefixes"])

    def files(self, folder: str = "", *, missing_ok: bool = False) -> list[StoredFile]:
        """The files directly in a folder that others write to, in the order of their names."""
        if not self.directory:
            files, folders = self.entries(folder)
            markers = {folder, *folders}  # tools keep a folder alive with an empty object
            return [file for file in files if file.bytes or file.key not in markers]
        try:
            with self._explaining("list", folder):
                found = sorted(local_files.list_files(self.directory / folder))
        except MissingFileError:
            if missing_ok:
                return []
            raise
        return [_local(f"{folder}/{name}" if folder else name, status) for name, status in found]

    def find(self, key: str) -> StoredFile | None:
        with suppress(MissingFileError), self._explaining("read", key):
            if self.directory:
                return _local(key, (self.directory / key).stat())
            return _stored(self._remote.head(key))
        return None

    def encloses(self, key: str) -> bool:
        """Whether a key stays inside the store when links are followed."""
        folder = self.directory
        return not folder or Path(os.path.realpath(folder / key)).is_relative_to(folder)

    def stream(self, file: StoredFile) -> Iterator[bytes]:
        """A listed file's content. If the file changes meanwhile, this raises before it ends."""
        with self._explaining("read", file.key):
            if self.directory:
                yield from local_files.read(self.directory / file.key, file.bytes, STREAM_BYTES)
                return
            answer = self._remote.get(file.key)  # one answer holds one version
            if answer.meta["size"] != file.bytes:
                raise local_files.ChangedError
            yield from answer.stream(STREAM_BYTES)

    def create(self, key: str, chunks: Iterable[bytes], about_bytes: int) -> None:
        """Stream a new file, which appears whole or not at all, or raise FileTakenError."""
        try:
            with self._explaining("write", key):
                if self.directory:
                    (path := self.directory / key).parent.mkdir(parents=True, exist_ok=True)
                    local_files.create(path, chunks, self.directory)
                else:
                    uploads.create(self._remote, key, chunks, about_bytes)
        except FileTakenError:
            if self.directory and not (self.directory / key).is_file():
                raise StoreError(
                    f"Cannot write {self.show(key)}: something that is no file has that name, or a"
                    " file has its folder's. Move it away, then run again."
                ) from None
            raise

    def sweep(self, created: Iterable[str]) -> None:
        """Delete what killed attempts to create these files have left in a local folder."""
        if folder := self.directory:
            local_files.sweep(folder, (folder / key for key in created))

    def chunks(self, key: str) -> Iterator[Any]:
        with self._calling("read", key) as store:
            yield from store.get(key).stream(CHUNK_BYTES)

    def read(self, key: str) -> bytes:
        return b"".join(self.chunks(key))

    def checksum(self, key: str) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks(key):
            digest.update(chunk)
        return digest.hexdigest()

    @contextmanager
    def local_copy(self, key: str) -> Iterator[Path]:
        if self.directory:
            yield self.directory / key
            return
        with tempfile.TemporaryDirectory(prefix="elt-dbt-") as folder:
            with (path := Path(folder, "copy" + "".join(Path(key).suffixes[-2:]))).open(
                "wb"
            ) as file:
                file.writelines(self.chunks(key))
            yield path

    def write(self, key: str, content: bytes | Path, *, replace: bool = True) -> None:
        """The file appears whole or not at all."""
        with self._calling("write", key) as store:
            store.put(key, content, mode="overwrite" if replace else "create", max_concurrency=4)

    def copy(self, key: str, to: str) -> None:
        with self._calling("write", to) as store:
            store.copy(key, to)

    def delete(self, key: str) -> None:
        with suppress(MissingFileError), self._calling("delete", key) as store:
            store.delete(key)

    @contextmanager
    def _calling(self, verb: str, key: str) -> Iterator[Any]:
        with self._explaining(verb, key):
            if self.directory and verb == "write":
                self.directory.mkdir(parents=True, exist_ok=True)
            yield self._remote or LocalStore(self.directory, automatic_cleanup=True)

    @contextmanager
    def _explaining(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except local_files.ChangedError:
            raise StoreError(
                f"{self.show(key)} changed while it was read. Run again once it is complete."
            ) from None
        except (exceptions.BaseError, OSError, ValueError) as error:
            kind = StoreError
            if isinstance(error, FileNotFoundError | exceptions.NotFoundError):
                kind = MissingFileError
            elif isinstance(error, _TAKEN):
                kind = FileTakenError
            remedy = "its free space" if self.directory and verb == "write" else "its address"
            raise kind(
                f"Cannot {verb} {self.show(key)}: {_cause(error)}. Check {remedy} and your"
                " rights to it, then run again."
            ) from None


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cause(error: Exception) -> str:
    """S3 and Azure answer in XML, of which only the code and the message help."""
    found = re.search(r"<Code>(\w+)</Code>\s*<Message>([^<\n]+)", str(error))
    return describe_error(Exception(f"{found[2].rstrip('.')} ({found[1]})") if found else error)


def _stored(entry: Mapping[str, Any]) -> StoredFile:
    return StoredFile(entry["path"], entry["size"], entry["last_modified"])


def _local(key: str, status: os.stat_result) -> StoredFile:
    return StoredFile(key, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))


def _connect(
    scheme: str, place: str, options: Mapping[str, str], setting: str, options_key: str
) -> Any:
    bucket, _, prefix = place.partition("/")
    if scheme not in ("s3", "az") or not re.fullmatch(r"[\w.-]+", bucket) or "?" in prefix:
        raise ConfigError(
            f"{setting} in elt.yml must be a folder, s3://bucket/prefix or az://container/prefix."
            f" Keys and tokens belong in the environment, or under {options_key}."
        )
    config = {name.lower(): value for name, value in options.items()}
    for name, value in config.items():
        keep_secrets_of(name, value)
    client = _CLIENT | ({"allow_http": "true"} if _has_http_endpoint(scheme, config) else {})
    kind: Any = S3Store if scheme == "s3" else AzureStore
    try:
        return kind(
            bucket,
            prefix=prefix.strip("/") or None,
            config=config,
            client_options=client,
            retry_config=_RETRY,
        )
    except (exceptions.BaseError, ValueError) as error:
        raise ConfigError(
            f"{setting} in elt.yml cannot be opened: {describe_error(error)}."
            f" Check its {options_key}, and the AWS_ or AZURE_ variables of the environment."
        ) from None


def _has_http_endpoint(scheme: str, config: Mapping[str, str]) -> bool:
    """Once given client options, obstore no longer heeds AWS_ALLOW_HTTP or AZURE_ALLOW_HTTP."""
    prefix = "AWS_" if scheme == "s3" else "AZURE_"
    inherited = {name.lower(): os.environ[name] for name in os.environ if name.startswith(prefix)}
    settings = {**inherited, **config}
    return any("endpoint" in name and settings[name].startswith("http://") for name in settings)
