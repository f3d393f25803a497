"""A Python function as a source."""

import copy
import importlib
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from elt_dbt.config import Extract, Source
from elt_dbt.errors import ConfigError, RefusedError
from elt_dbt.secrets import describe_error
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.project_modules import modules_of
from elt_dbt.sources.reader import Connector, LowerBound, Reader, SourceError
from elt_dbt.sources.records import batches_of_records
from elt_dbt.warehouse.host import working_in

_RECORD_BYTES = 2048  # a guess: an API's records are large, and their size is unknown


class Functions(Connector):
    is_concurrent = False  # the user's code may not be thread-safe

    def __init__(self, source: Source, root: Path) -> None:
        self._source, self._root, self._modules = source, root, modules_of(root)

    def catalog(self, warnings: list[str]) -> dict[str, CatalogTable]:
        names = list(self._source.tables) or [str(self._source.python).partition(":")[2]]
        return {name: CatalogTable(name) for name in names}

    @contextmanager
    def open(self, table: str, extract: Extract, when: datetime | None = None) -> Iterator[Reader]:
        if not extract.python:
            raise ConfigError(f"The table {table} has no function. Set python for it in elt.yml.")
        with working_in(self._root), self._modules.in_place():
            yield _FunctionReader(extract.python, extract.table or table, self._root)


class _FunctionReader(Reader):
    def __init__(self, path: str, table: str, root: Path) -> None:
        super().__init__()
        self.origin, self._table, self._root = path, table, root
        module, _, name = path.partition(":")
        with self._reporting_errors("cannot be imported"):
            self._function: Callable[..., Any] = getattr(importlib.import_module(module), name)
            self._parameters = inspect.signature(self._function).parameters

    def can_start_at(self, bound: LowerBound) -> bool:
        return "since" in self._parameters

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        offered = {"table": self._table, "since": bound and bound.value}
        since = self._parameters.get("since")
        if not bound and since and since.default is not since.empty:
            del offered["since"]
        for kind, items in groupby(self._items(offered), _kind_of):
            if kind is Mapping:
                # Copy each record, because the function may reuse its dict.
                records = ((0, _RECORD_BYTES, copy.deepcopy(item)) for item in items)
                yield from (batch for _, batch in batches_of_records(records, self.origin))
            elif kind is pa.Table:
                yield from items
            else:
                raise RefusedError(
                    f"{self.origin} returned a {kind.__name__}. Yield dicts, lists of dicts or"
                    " Arrow batches."
                )

    def _items(self, offered: dict[str, Any]) -> Iterator[Any]:
        with self._reporting_errors("failed"):
            result = self._function(**{k: v for k, v in offered.items() if k in self._parameters})
            if len(getattr(result, "selected_resources", ())) > 1:
                raise TypeError("this dlt source has several resources. Name one for each table")
            for item in [result] if isinstance(result, Mapping) or _is_arrow(result) else result:
                for part in item if isinstance(item, list) else [item]:
                    yield from _arrow_tables(part) if _is_arrow(part) else [part]

    @contextmanager
    def _reporting_errors(self, outcome: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            where = _place_of(error, self._root)
            raise SourceError(
                f"{self.origin} {outcome}{where}: {type(error).__name__}: {describe_error(error)}."
                " Correct that and run again."
            ) from None


def _kind_of(item: Any) -> type:
    return Mapping if isinstance(item, Mapping) else type(item)


def _is_arrow(value: Any) -> bool:
    return hasattr(type(value), "__arrow_c_stream__")


def _arrow_tables(data: Any) -> Iterator[Any]:
    stream = (
        data if isinstance(data, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(data)
    )
    yield stream.schema.empty_table()
    yield from map(pa.table, stream)


def _place_of(error: BaseException, root: Path) -> str:
    """Name the last line of the project's own code in the traceback of an error or its cause."""
    frames = [
        f for e in (error, error.__cause__) if e for f in traceback.extract_tb(e.__traceback__)
    ]
    for frame in reversed(frames):
        if (path := Path(frame.filename)).is_relative_to(
            root
        ) and "site-packages" not in path.parts:
            return f" in {path.name}, line {frame.lineno}"
    return ""
