"""A prefix on S3 or Azure as a store."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from obstore import exceptions
from obstore.store import AzureStore, S3Store

from elt_dbt.errors import ConfigError, MissingFileError, StoreError
from elt_dbt.lake.storage import downloads, uploads
from elt_dbt.lake.storage.access import Access
from elt_dbt.lake.storage.azure import azure_access
from elt_dbt.lake.storage.fork_client import ForkClient
from elt_dbt.lake.storage.s3 import s3_access
from elt_dbt.lake.storage.store import CHUNK_BYTES, STREAM_BYTES, Store, StoredFile, stored_file
from elt_dbt.secrets import describe_error, keep_secrets_of
from elt_dbt.warehouse.host import is_inherited

# obstore's defaults allow a request 30 seconds including its body, and retry for three minutes.
_CLIENT = {"timeout": "24h", "read_timeout": "120s"}
_RETRY = {"max_retries": 5, "retry_timeout": timedelta(seconds=60)}
_COPY_PAUSES = (0.1, 0.2, 0.5, 1, 2, *[5] * 120)  # in seconds, ten minutes in all
# What obstore says when it got no credentials from the machine, the Azure CLI or a provider.
_NOT_SIGNED_IN = re.compile(
    r"(?i)latest/(api/token|meta-data)|token ?request|azure ?cli|credential provider"
)


class RemoteStore(Store):
    def __init__(
        self,
        scheme: str,
        place: str,
        options: Mapping[str, str],
        setting: str,
        options_key: str,
        region: str | None = None,
    ) -> None:
        self.scheme = scheme
        self.url = self.shown = f"{scheme}://{place.rstrip('/')}"
        _check_url(scheme, place, setting, options_key)
        with _opening(setting, options_key):
            self._access = _access(scheme, options, region)
            self._opener = _opener(scheme, place, self._access)
            self._direct = self._opener()
        self._after_fork: dict[int, ForkClient] = {}
        self.account = self._access.account
        # The URL alone does not identify the server.
        self.address = (self.url, self.account, self._access.endpoint)

    def files(self, folder: str = "", *, missing_ok: bool = False) -> list[StoredFile]:
        files, folders = self.entries(folder)
        markers = {folder, *folders}  # some tools mark a folder with an empty object
        return [file for file in files if file.bytes or file.key not in markers]

    def find(self, key: str) -> StoredFile | None:
        with suppress(MissingFileError), self._explaining("read", key):
            return stored_file(self._remote.head(key))
        return None

    def encloses(self, key: str) -> bool:
        return True

    def chunks(self, key: str) -> Iterator[Any]:
        return self._download(key, CHUNK_BYTES)

    def stream(self, file: StoredFile) -> Iterator[bytes]:
        return self._download(file.key, STREAM_BYTES, file.bytes)

    def copy(self, key: str, to: str) -> None:
        """Copy a file.

        Azure copies asynchronously, and shows an empty blob until it has finished.
        """
        if self.scheme != "az":
            super().copy(key, to)
        elif (size := self._size(key)) <= CHUNK_BYTES:
            self.write(to, self.read(key))  # so that a manifest is never seen empty
        else:
            super().copy(key, to)
            self._await_copy(key, to, size)

    def create(self, key: str, chunks: Iterable[bytes], about_bytes: int) -> None:
        with self._explaining("write", key):
            uploads.create(self._remote, key, chunks, about_bytes)

    def sweep(self, created: Iterable[str]) -> None:
        """Do nothing, because a killed upload leaves no object behind."""

    @contextmanager
    def local_copy(self, key: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="elt-dbt-") as folder:
            path = Path(folder, "copy" + "".join(Path(key).suffixes[-2:]))
            with path.open("wb") as file:
                file.writelines(self.chunks(key))
            yield path

    def _download(self, key: str, chunk_bytes: int, size: int | None = None) -> Iterator[Any]:
        try:
            with self._calling("read", key) as store:
                yield from downloads.chunks(store, key, chunk_bytes, size)
        except downloads.ChangedError:
            raise self._changed(key) from None

    def _size(self, key: str) -> int:
        with self._calling("read", key) as store:
            return stored_file(store.head(key)).bytes

    def _await_copy(self, key: str, to: str, size: int) -> None:
        """Wait for a copy. obstore hides its status, so a failed copy looks like a slow one."""
        for pause in (0, *_COPY_PAUSES):
            time.sleep(pause)
            if self._size(to) == size:
                return
        raise StoreError(
            f"Azure has not finished copying {self.show(key)} to {self.show(to)}. The original is"
            " kept. Run again later."
        )

    def _remedy(self, verb: str, error: Exception) -> str:
        if self._access.advice and _NOT_SIGNED_IN.search(str(error)):
            return self._access.advice
        return super()._remedy(verb, error)

    def _client(self, verb: str) -> Any:
        return self._remote

    @property
    def _remote(self) -> Any:
        if not is_inherited("obstore"):
            return self._direct
        # Keep one client per process, because a child may fork again. If two threads race, one
        # client is dropped.
        known, process = self._after_fork, os.getpid()
        return known.get(process) or known.setdefault(process, ForkClient(self._opener))


def _check_url(scheme: str, place: str, setting: str, options_key: str) -> None:
    bucket, _, prefix = place.partition("/")
    if scheme not in ("s3", "az") or not re.fullmatch(r"[\w.-]+", bucket) or "?" in prefix:
        raise ConfigError(
            f"{setting} in elt.yml must be a folder, s3://bucket/prefix or az://container/prefix."
            f" Keys and tokens belong in the environment, or under {options_key}."
        )


def _access(scheme: str, options: Mapping[str, str], region: str | None) -> Access:
    config = {name.lower(): value for name, value in options.items()}
    for name, value in config.items():
        keep_secrets_of(name, value)
    return s3_access(config, region) if scheme == "s3" else azure_access(config)


def _opener(scheme: str, place: str, access: Access) -> Callable[[], Any]:
    bucket, _, prefix = place.partition("/")
    client = _CLIENT | ({"allow_http": "true"} if _has_http_endpoint(scheme, access.config) else {})
    kind: Any = S3Store if scheme == "s3" else AzureStore
    return partial(
        kind,
        bucket,
        prefix=prefix.strip("/") or None,
        config=access.config,
        credential_provider=access.provider,
        client_options=client,
        retry_config=_RETRY,
    )


@contextmanager
def _opening(setting: str, options_key: str) -> Iterator[None]:
    try:
        yield
    except (exceptions.BaseError, ValueError) as error:
        raise ConfigError(
            f"{setting} in elt.yml cannot be opened: {describe_error(error)}."
            f" Check its {options_key}, and the AWS_ or AZURE_ variables of the environment."
        ) from None


def _has_http_endpoint(scheme: str, config: Mapping[str, str]) -> bool:
    """Whether to allow HTTP. With client options, obstore ignores the *_ALLOW_HTTP variables."""
    prefix = "AWS_" if scheme == "s3" else "AZURE_"
    inherited = {name.lower(): os.environ[name] for name in os.environ if name.startswith(prefix)}
    settings = {**inherited, **config}
    return any("endpoint" in name and settings[name].startswith("http://") for name in settings)
