"""Reads a table or a query with one statement, and so as of one moment."""

import re
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import sqlalchemy as sa

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError, did_you_mean
from elt_dbt.names import find_name
from elt_dbt.sources.databases.keys import blank_unless
from elt_dbt.sources.databases.vendor import Vendor, reason_of
from elt_dbt.sources.reader import LowerBound, Reader, SourceError
from elt_dbt.values.types import UNKNOWN


class QueryReader(Reader):
    columns: dict[str, str]
    is_database = True

    def __init__(
        self,
        connection: sa.Connection,
        vendor: Vendor,
        schema: str | None,
        table: str | None,
        extract: Extract,
    ) -> None:
        super().__init__()
        self._connection, self._vendor = connection, vendor
        self.origin = f"The table {table}" if table else "The query"
        # The columns that cannot be read. That is an error only if one of them is wanted.
        self._denied: dict[str, sa.exc.DBAPIError] = {}
        self._rows = _rows_of(vendor, schema, table, extract)
        self._unread = ExitStack()
        if table:
            declared = vendor.declared_types(connection, schema, table)
            named = self._describe_table(list(declared), extract.of_table.excluded)
        else:
            declared = {}
            named = [(column[0], column) for column in self._describe(sa.literal_column("*"))]
        descriptions = dict(named)
        if len(descriptions) < len(named):
            raise RefusedError("The query has two columns of one name. Give one of them an alias.")
        self._values = {name: _column(column[0]) for name, column in named}
        for name, column in extract.columns.items():
            if column.expression:
                name = find_name(name, [*descriptions, *self._denied]) or name
                self._values[name] = _expression(column.expression)
                (descriptions[name],) = self._describe(self._values[name])
                declared.pop(name, None)
                self._denied.pop(name, None)
        self.columns, self._selected = {}, {}
        for name, value in self._values.items():
            self.columns[name], self._selected[name] = vendor.read_as(
                value, declared.get(name), descriptions[name]
            )
        self._not_blankable = [n for n in descriptions if not vendor.survives_case(descriptions[n])]
        self.columns |= dict.fromkeys(self._denied, UNKNOWN)

    @contextmanager
    def adding_doubts(self) -> Iterator[None]:
        yield  # a database's warnings never explain a bad value

    def can_start_at(self, bound: LowerBound) -> bool:
        # The source's collation may sort text differently than Arrow, which found the watermark.
        is_text = bound.type == "text" or bool(bound.settings.format)
        return not is_text and self._vendor.can_start_at(bound, self.columns[bound.column])

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        names = wanted or list(self.columns)
        if denied := [name for name in names if name in self._denied]:
            raise SourceError(
                f"{self.origin} does not let {', '.join(denied)} be read:"
                f" {reason_of(self._denied[denied[0]])}. Grant access, or list it in"
                " exclude_columns in elt.yml and run elt-dbt discover."
            )
        select, values = self._rows, {name: self._selected[name] for name in names}
        if bound:
            is_recent = self._vendor.at_or_past(self._values[bound.column], bound)
            if bound.key:
                values = blank_unless(is_recent, values, [*bound.key, *self._not_blankable])
            else:
                select = select.where(is_recent)
        names = list(values)
        select = select.add_columns(*(values[c].label(f"_elt_{n}") for n, c in enumerate(names)))
        self.estimate = self._vendor.estimate(self._connection, select)
        batches = self._vendor.batches(self._connection, select, names, self.doubts)
        if isinstance(batches, Generator):
            self._unread.callback(batches.close)
        return batches

    def close(self) -> None:
        """Discard the unread rows, so that the connection can serve another table."""
        self._unread.close()

    def _describe_table(
        self, declared: list[str], excluded: Collection[str]
    ) -> list[tuple[str, Any]]:
        """Return the catalog name and the description of each column that the user may read."""
        dialect = self._connection.dialect
        # Where the server folds names to upper case, SQLAlchemy's catalog has them in lower case.
        is_folded = dialect.requires_name_normalize
        ours = dialect.normalize_name if is_folded else str
        theirs = dialect.denormalize_name if is_folded else str
        every = self._attempt(sa.literal_column("*"))
        named = [(str(ours(c[0])), c) for c in every] if isinstance(every, list) else []
        # `select *` omits invisible columns, and fails if any column is denied.
        shown = dict(named)
        for name in [name for name in declared if name not in shown]:
            if isinstance(found := self._attempt(_column(theirs(name))), list):
                named.append((str(name), found[0]))
            else:
                self._denied[str(name)] = found
        if not isinstance(every, list):
            if not named:
                raise every
            # An unknown name may be hidden, unless it looks like a typo.
            if self._vendor.hides_denied_columns:
                hidden = [name for name in excluded if not did_you_mean(name, declared)]
                self._denied |= dict.fromkeys(sorted(hidden), every)
        return named

    def _attempt(self, value: Any) -> list[Any] | sa.exc.DBAPIError:
        try:
            with self._vendor.surviving_errors(self._connection):
                return self._describe(value)
        except sa.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise
            return error

    def _describe(self, value: Any) -> list[Any]:
        select = self._rows.add_columns(value).where(sa.text("1 = 0"))
        return self._vendor.describe(self._connection, select)


def touching_select(
    vendor: Vendor, schema: str | None, table: str | None, extract: Extract
) -> sa.Select[Any]:
    """Return a select that locks every table of the extract, and names no column that may be
    denied.
    """
    values = [_expression(each.expression) for each in extract.columns.values() if each.expression]
    first: Any = sa.literal_column("1" if table else "*")
    return _rows_of(vendor, schema, table, extract).add_columns(first, *values)


def _rows_of(
    vendor: Vendor, schema: str | None, table: str | None, extract: Extract
) -> sa.Select[Any]:
    if table:
        return sa.select().select_from(sa.table(table, schema=schema))
    return vendor.from_query(re.sub(r"[;\s]+$", "", extract.query or ""))


def _expression(sql: str) -> Any:
    return sa.literal_column(f"({sql}\n)")


def _column(name: str) -> Any:
    return sa.column(sa.quoted_name(str(name), quote=True))
