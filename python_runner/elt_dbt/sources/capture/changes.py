"""Spools each table's changes to disk while the log is read, and then serves them as a Reader.

A landing of changes has three extra columns. macros/history/capture.sql loads it.
"""

import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any

import pyarrow as pa

from elt_dbt.errors import EltError
from elt_dbt.sources.capture.log import (
    UNSENT,
    Change,
    Incomplete,
    Layout,
    LoggedTable,
    Row,
    WantedTable,
)
from elt_dbt.sources.misfits import refuse_misfit
from elt_dbt.sources.reader import LowerBound, Reader
from elt_dbt.sources.spool import compressed
from elt_dbt.values.conversion import MisfitError, convert
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.types import UNKNOWN, arrow_type, common_type

OWN_COLUMNS = {"_elt_commit": "timestamp", "_elt_step": "bigint", "_elt_change": "smallint"}
_ROW, _DELETE, _TRUNCATE = range(3)
_MEMORY_BYTES = 32 * 2**20  # of all tables' rows that are not on disk yet
_VALUE_BYTES = 50  # Python's overhead for each value


class ChangeSpool:
    """One temporary file for all tables, of which a source may have thousands."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="elt-dbt-")  # noqa: SIM115
        self._lock, self._held = threading.Lock(), 0
        self.tables: list[TableChanges] = []

    def note(self, size: int) -> None:
        self._held += size
        if self._held > _MEMORY_BYTES:
            self.flush()

    def flush(self) -> None:
        self._held = 0
        for table in self.tables:
            table.flush()

    def write(self, batch: Any) -> tuple[int, int]:
        return self._file.tell(), self._file.write(compressed(batch))

    def read(self, start: int, size: int) -> Any:
        with self._lock:
            self._file.seek(start)
            return pa.ipc.open_stream(self._file.read(size)).read_all()

    def close(self) -> None:
        self._file.close()


class _InexactError(Exception):
    """The changes are not exact. The message completes a sentence after the word "since"."""


class TableChanges(Reader):
    is_database = is_hashed = True
    own_columns = tuple(OWN_COLUMNS)
    columns: dict[str, str]

    def __init__(
        self,
        spool: ChangeSpool,
        wanted: WantedTable,
        table: LoggedTable,
        renames: Callable[[list[str]], dict[str, str]],
        landed: Collection[str],
    ) -> None:
        """`renames` maps columns to their current names.

        `landed` are the last landing's columns.
        """
        super().__init__()
        self.origin, self.estimate = f"The log of the table {wanted.name}", 0
        self.inexact: str | None = None  # why the changes do not show every committed state
        self.is_incomplete = False  # the changes are exact, but a full extract must follow
        self.error: EltError | None = None
        self._landed = landed
        self.columns = table.columns | OWN_COLUMNS
        self._spool, self._wanted, self._table, self._renames = spool, wanted, table, renames
        self._layout: Layout | None = None
        self._types: dict[str, str] = {}  # the types of the kept columns in the buffered rows
        self._all_types: dict[str, str] = {}  # their types across all rows so far
        self._rows: list[Row] = []
        self._batches: list[tuple[dict[str, str], int, int]] = []
        self._steps, self._is_laid_out = 0, False
        spool.tables.append(self)

    def observe(self, event: Layout | Incomplete) -> None:
        if isinstance(event, Incomplete):
            self.is_incomplete = True
        elif event != self._layout:
            self.flush()
            self._layout, self._is_laid_out = event, False

    def add(self, change: Change, time: datetime) -> None:
        if self.inexact or self.error:
            return
        try:
            if not self._is_laid_out:
                self._find_columns()
            self._add(change, time)
        except _InexactError as error:
            self.inexact = str(error)
        except EltError as error:
            self.error = error

    def flush(self) -> None:
        if not self._rows:
            return
        arrow = [pa.string()] * len(self._types) + list(map(arrow_type, OWN_COLUMNS.values()))
        values = zip(*self._rows, strict=True)
        arrays = [pa.array(each, type) for each, type in zip(values, arrow, strict=True)]
        batch = pa.table(arrays, names=[*self._types, *OWN_COLUMNS])
        try:
            batch, types = self._wanted.shape.hashed(batch, self._types, self)
            self._batches.append((types, *self._spool.write(batch)))
        except EltError as error:
            self.error = error
        self._rows, self.estimate = [], self._steps

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        names = wanted or list(self.columns)
        for types, *place in self._batches:
            batch = self._spool.read(*place)
            yield pa.table([self._values(batch, name, types) for name in names], names=names)

    def _values(self, batch: Any, name: str, types: dict[str, str]) -> Any:
        """Return a column as text, as a full extract does, unless its type has changed since."""
        if name not in batch.column_names:
            return pa.nulls(len(batch), pa.string())
        if types.get(name, "text") in ("text", self.columns[name]):
            return batch[name]
        try:
            return convert(batch[name], types[name], Spelling())
        except MisfitError as misfit:
            raise refuse_misfit(misfit, self.origin, name, types[name]) from None

    def _find_columns(self) -> None:
        """Choose the columns to keep, at a layout's first row.

        Excluded ones never reach the disk.
        """
        assert self._layout
        sent = list(self._layout.columns)
        later = {k: v for k, v in self._renames(sent).items() if v in self._table.columns}
        names = [later.get(name, name) for name in sent]
        if not set(self._table.key) <= set(names):
            raise _InexactError("some changes are from before its key's columns had these names")
        # A column that is gone may be an excluded one under its former name.
        places = [
            names.index(name)
            for final, name in self._wanted.kept(names).items()
            if name in self._table.columns or final in self._landed
        ]
        self._types = {names[place]: self._layout.columns[sent[place]] for place in places}
        self._places, self._key = places, [names.index(name) for name in self._table.key]
        self._key_of = itemgetter(*self._key)
        self._sends_key = {sent[place] for place in self._key} <= self._layout.identity
        for name, type in self._types.items():
            self._all_types[name] = common_type(self._all_types.get(name, UNKNOWN), type)
        every = {**self.columns, **self._all_types}
        self.columns = {k: v for k, v in every.items() if k not in OWN_COLUMNS} | OWN_COLUMNS
        self._is_laid_out = True

    def _add(self, change: Change, time: datetime) -> None:
        _, old, new, is_update = change
        if (old or is_update) and not self._sends_key:
            raise _InexactError("its replica identity left the key out of some changes")
        if new is None:
            return self._buffer(old, time, _DELETE if old else _TRUNCATE)
        if UNSENT in new:
            self._fill_in(new, old)
        if old and self._key_of(old) != self._key_of(new):
            self._buffer(old, time, _DELETE)
        return self._buffer(new, time, _ROW)

    def _fill_in(self, new: Row, old: Row | None) -> None:
        for place in [place for place in self._places if new[place] is UNSENT]:
            if not old or not isinstance(old[place], bytes):
                raise _InexactError(
                    "the log left out a large value, as it does unless the replica identity is full"
                )
            new[place] = old[place]

    def _buffer(self, row: Row | None, time: datetime, change: int) -> None:
        if row and change == _ROW:
            values = [row[place] for place in self._places]
        else:  # keep only a delete's key, since the rest may be data that is meant to be erased
            values = [row[place] if row and place in self._key else None for place in self._places]
        size = sum(map(len, filter(None, values))) + _VALUE_BYTES * (len(values) + 3)
        self._steps += 1
        self._rows.append([*values, time, self._steps, change])
        self._spool.note(size)
