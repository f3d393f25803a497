"""Where files are kept: a local folder, S3 or Azure."""

from collections.abc import Mapping
from pathlib import Path

from elt_dbt.config import Lake
from elt_dbt.errors import ConfigError
from elt_dbt.lake.storage.local import LocalStore
from elt_dbt.lake.storage.remote import RemoteStore

AnyStore = LocalStore | RemoteStore


def open_store(
    url: str,
    options: Mapping[str, str],
    root: Path,
    setting: str,
    options_key: str = "storage_options",
    region: str | None = None,
) -> AnyStore:
    """`url` and `options` are as in elt.yml. `setting` and `options_key` name them in messages."""
    if not url.strip():
        raise ConfigError(f"{setting} in elt.yml is empty. Give a folder or a URL.")
    scheme, _, place = url.strip().rpartition("://")
    if scheme.lower() in ("", "file"):
        return LocalStore(place, root)
    return RemoteStore(scheme.lower(), place, options, setting, options_key, region)


def open_lake(lake: Lake, root: Path) -> AnyStore:
    return open_store(lake.url, lake.storage_options, root, "the lake's url", region=lake.region)
