"""Temporary files that a warehouse needs in the lake while it reads a landing."""

import gzip
import logging
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from elt_dbt.config import FileFormat
from elt_dbt.errors import StoreError
from elt_dbt.lake.csv_text import csv_rows
from elt_dbt.lake.manifest import LandedColumn
from elt_dbt.lake.parts import read_part
from elt_dbt.lake.storage.store import Store

FOLDER = "_load"
_COPY_LAYOUT = FileFormat(format="csv", header=False, gzip=True)

_log = logging.getLogger("elt_dbt")


class LoadFiles:
    """Called by macros. The store is not touched unless a macro asks for a file."""

    def __init__(
        self,
        store: Store,
        table: str,
        keys: list[str],
        columns: list[LandedColumn],
        layout: FileFormat,
    ) -> None:
        """`keys` are the keys of the landing's files that have rows."""
        self._store, self._keys, self._columns, self._layout = store, keys, columns, layout
        self._folder, self._is_used = f"{FOLDER}/{table}", False

    def put(self, text: str) -> str | None:
        """Write a file and return its URL, or None if the lake is read-only."""
        try:
            return self._write(text.encode())
        except StoreError as error:
            _log.warning(f"The warehouse reads this landing's files one by one. {error}")
            return None

    def with_null_as(self, null: str) -> dict[str, Any]:
        """Copy the CSV files with an explicit NULL marker.

        This is for warehouses that cannot tell a quoted empty field from an unquoted one.
        """
        return {"files": list(self._copies(null)), "layout": _COPY_LAYOUT.model_dump()}

    def close(self) -> None:
        """Delete the table's temporary files, including a killed run's.

        No other run can be using them.
        """
        with suppress(StoreError):  # the next load removes them
            for file in self._store.files_below(self._folder) if self._is_used else []:
                self._store.delete(file.key)

    def _copies(self, null: str) -> Iterator[dict[str, Any]]:
        with tempfile.TemporaryDirectory(prefix="elt-dbt-") as folder:
            path = Path(folder, "part")
            for key in self._keys:
                with self._store.local_copy(key) as part, gzip.open(path, "wb", 1) as copy:
                    for batch in read_part(part, self._columns, self._layout):
                        copy.write(csv_rows(batch, _COPY_LAYOUT, null=null))
                yield {"url": self._write(path), "bytes": path.stat().st_size}

    def _write(self, content: bytes | Path) -> str:
        key, self._is_used = f"{self._folder}/{uuid4().hex}", True
        self._store.write(key, content)
        return self._store.url_of(key)
