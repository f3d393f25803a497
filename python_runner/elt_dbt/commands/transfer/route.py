"""The source and the destination of a transfer, and the name that a file gets there."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from elt_dbt.config import Transfer
from elt_dbt.errors import ConfigError
from elt_dbt.lake.storage import AnyStore, open_store

# An empty file in this folder of the destination records that an archive was fully unzipped.
# It is needed because a listing of the source does not show the names of an archive's members.
RECEIPTS = ".elt-dbt"

_GZIP_FRAMING = 16 + zlib.MAX_WBITS  # its header has no time, so equal files give equal bytes


@dataclass(frozen=True)
class Route:
    settings: Transfer
    source: AnyStore
    destination: AnyStore
    pattern: re.Pattern[str]

    @classmethod
    def open(cls, name: str, settings: Transfer, root: Path) -> "Route":
        of = f"of transfer {name}"
        source = open_store(
            settings.from_url, settings.from_options, root, f"`from` {of}", "from_options"
        )
        destination = open_store(
            settings.to_url, settings.to_options, root, f"`to` {of}", "to_options"
        )
        if source.address == destination.address:
            raise ConfigError(
                f"`from` and `to` {of} in elt.yml are the same place, {source.url}. Change one."
            )
        return cls(settings, source, destination, re.compile(settings.match))

    def unzips(self, name: str) -> bool:
        return self.settings.unzip and name.lower().endswith(".zip")

    def key_for(self, name: str) -> str:
        return f"{name}.gz" if self._compresses(name) else name

    def proof_for(self, name: str) -> str:
        """The key whose presence at the destination means that a source file is done."""
        return f"{RECEIPTS}/{name}.unzipped" if self.unzips(name) else self.key_for(name)

    def content_for(self, name: str, chunks: Iterable[bytes]) -> Iterable[bytes]:
        return _gzipped(chunks) if self._compresses(name) else chunks

    def _compresses(self, name: str) -> bool:
        return self.settings.gzip and not name.lower().endswith(".gz")


def _gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=_GZIP_FRAMING)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()
