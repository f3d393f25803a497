"""Applies the column settings to a reader's batches: exclusions, names, types and hashes."""

import os
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.config import Column, Extract
from elt_dbt.errors import RefusedError
from elt_dbt.names import find_name, pair_names
from elt_dbt.sources.bare_keys import key_only_column, split_key_only
from elt_dbt.sources.misfits import refuse_misfit, without_value
from elt_dbt.sources.reader import (
    MAX_COLUMNS,
    MAX_ROW_BYTES,
    LowerBound,
    Reader,
    too_long,
    too_wide,
)
from elt_dbt.values.conversion import MisfitError, convert
from elt_dbt.values.hashing import hash_values, own_texts
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.types import UNKNOWN, type_of, typed_table

# For readers that land nothing, such as discover's, and so do not need the real secret.
_THROWAWAY_SECRET = os.urandom(32)


@dataclass(frozen=True)
class Mapped:
    source: str
    name: str
    settings: Column
    is_hashed: bool


class Shape:
    def __init__(
        self,
        extract: Extract,
        keep: Callable[[list[str]], Collection[str]],
        secret: Callable[[], bytes] = lambda: _THROWAWAY_SECRET,
    ) -> None:
        """`keep` picks the columns to read, by their final names. Only a landing needs `secret`."""
        self._hashed, self._secret = extract.of_table.hashed, secret
        self._settings, self._keep = extract.columns, keep
        self.seen: set[str] = set()  # every column so far, by its source name and its final name
        self.read: set[str] = set()  # the kept ones, in lower case
        self.inferred: set[str] = set()  # the kept columns whose type is inferred from their values
        self.needed: set[str] = set()  # the columns that expressions read
        self._excluded = extract.of_table.excluded

    def map(self, names: list[str], origin: str, *, is_seen: bool = True) -> list[Mapped]:
        """Pair each kept source column with its final name and its settings."""
        if len(names) > MAX_COLUMNS:
            raise too_wide(origin)
        own = {name: self._settings[key] for key, name in pair_names(self._settings, names).items()}
        finals = [own.get(name, Column()).name or name for name in names]
        self.seen |= {*names, *finals} if is_seen else set()
        # A setting may use the final name, as one that is shared by all extracts would.
        by_final = {final: key for key, final in pair_names(self._settings, finals).items()}
        kept, mapped = set(self._keep(finals)), dict[str, Mapped]()
        for name, final in zip(names, finals, strict=True):
            settings = own.get(name, Column())
            if final != name and final in by_final:
                shared = self._settings[by_final[final]].model_dump(
                    include={"type", "format", "description"}
                )
                settings = Column(**shared | settings.model_dump(exclude_none=True))
            column = Mapped(name, final, settings, final.lower() in self._hashed)
            if final in kept and (other := mapped.setdefault(final.lower(), column)) is not column:
                raise RefusedError(
                    f"{origin} has the columns {other.source} and {name}, which would be one in the"
                    " warehouse. Give one of them another name under columns in elt.yml."
                )
        if "" in mapped:
            raise RefusedError(f"{origin} has a column without a name. Give it one.")
        return list(mapped.values())

    def types(self, reader: Reader, bound: LowerBound | None = None) -> dict[str, str]:
        """Each kept column's type, as far as it is known before a row is read."""
        own = self._columns(reader)
        mapped = self.map(list(own), reader.origin)
        types = {c.name: c.settings.type or own[c.source] for c in mapped}
        return types | {c.name: "text" for c in mapped if c.is_hashed} | key_only_column(bound)

    def hashed(
        self, batch: Any, types: dict[str, str], reader: Reader
    ) -> tuple[Any, dict[str, str]]:
        """Hash a batch for a reader that `is_hashed`, without applying any other setting."""
        for column in self.map(list(types), reader.origin, is_seen=False):
            if column.is_hashed:
                hashes = self._hashes(batch, column, types[column.source], reader)
                place = batch.column_names.index(column.source)
                batch = batch.set_column(place, column.source, hashes)
                types = types | {column.source: "text"}
        return batch, types

    def batches(
        self, reader: Reader, bound: LowerBound | None = None
    ) -> Generator[Any, None, None]:
        """Yield the shaped batches.

        The first is empty, so the columns are known even without rows.
        """
        wanted = None
        if reader.columns is not None:
            wanted = [c.source for c in self.map(list(self._columns(reader)), reader.origin)]
            empty = pa.table(dict.fromkeys([*wanted, *key_only_column(bound)], pa.nulls(0)))
            yield self._shaped(empty, reader, bound)
        if self._expressions(reader):
            for batch in self._computed(reader, bound):
                yield self._shaped(batch, reader)
        else:
            for batch in (
                split_key_only(reader.batches(wanted, bound), bound) if wanted != [] else []
            ):
                yield self._shaped(batch, reader, bound)

    def _expressions(self, reader: Reader) -> dict[str, str]:
        """Return the expressions to compute here. A database computes its own."""
        found = {name: column.expression for name, column in self._settings.items()}
        return {name: text for name, text in found.items() if text and not reader.is_database}

    def _columns(self, reader: Reader) -> dict[str, str]:
        """Return the reader's and the computed columns, or none if the rows name the columns."""
        if (own := reader.columns) is None:
            return {}
        return own | {find_name(name, own) or name: UNKNOWN for name in self._expressions(reader)}

    def _computed(self, reader: Reader, bound: LowerBound | None) -> Iterator[Any]:
        from elt_dbt.sources.expressions import Expressions, names_in  # DuckDB is slow to import

        texts = self._expressions(reader)
        self.needed |= {name for text in texts.values() for name in names_in(text)}
        declared = [name for name, column in self._settings.items() if column.type]

        def may_lack(name: str) -> bool:
            return reader.rows_name_columns or bool(find_name(name, declared))

        renamed = {column.name: name for name, column in self._settings.items() if column.name}
        hidden = [renamed[name] for name in pair_names(self._excluded, renamed).values()]
        with closing(Expressions(texts, [*self._excluded, *hidden, *self._hashed])) as expressions:
            for batch in reader.batches(None, bound):
                yield expressions.apply(batch, may_lack, reader.place)

    def _shaped(self, batch: Any, reader: Reader, bound: LowerBound | None = None) -> Any:
        own, columns = self._columns(reader), []
        # Case-insensitive matching is reliable only against the source's full list of columns.
        for column in self.map(list(own) or batch.column_names, reader.origin):
            values = batch[column.source]
            type = column.settings.type or own.get(column.source, UNKNOWN)
            self.read.add(column.name.lower())
            if column.is_hashed:
                values = values if reader.is_hashed else self._hashes(batch, column, type, reader)
                columns.append((column.name, "text", convert(values, "text", Spelling())))
                continue
            if type == UNKNOWN:  # it is converted once all of its values have been seen
                self.inferred.add(column.name.lower())
                columns.append((column.name, type_of(batch.field(column.source)), values))
                continue
            spelling = replace(reader.spelling, format=column.settings.format)
            try:
                columns.append((column.name, type, convert(values, type, spelling)))
            except MisfitError as misfit:
                place = reader.place(misfit.place) if misfit.place >= 0 else reader.origin
                raise refuse_misfit(
                    misfit, place, column.source, type, spelling.by_people
                ) from None
        for name, type in key_only_column(bound).items():
            self.read.add(name)
            columns.append((name, type, convert(batch[name], type, Spelling())))
        shaped = typed_table(columns)
        _check_row_sizes(shaped, reader)
        return shaped

    def _hashes(self, batch: Any, column: Mapped, type: str, reader: Reader) -> Any:
        values, type = batch[column.source], column.settings.type or type
        spelling = replace(reader.spelling, format=column.settings.format)
        if type == UNKNOWN:  # a hash must not depend on the type inferred from other values
            type, spelling = type_of(batch.field(column.source)), Spelling()
            if (texts := own_texts(values)) is not None:
                values, type = texts, "text"
        try:
            return hash_values(values, type, self._secret(), spelling)
        except MisfitError as misfit:
            place = reader.place(misfit.place) if misfit.place >= 0 else reader.origin
            raise refuse_misfit(without_value(misfit), place, column.source, type) from None


def _check_row_sizes(batch: Any, reader: Reader) -> None:
    if batch.nbytes > MAX_ROW_BYTES:
        sizes = pa.repeat(0, len(batch))
        for values in batch.columns:
            if values.type in (pa.string(), pa.binary()):
                sizes = pc.add(sizes, pc.binary_length(values).fill_null(0))
        if (row := pc.index(pc.greater(sizes, MAX_ROW_BYTES), True).as_py()) >= 0:
            raise too_long(reader.place(row))
