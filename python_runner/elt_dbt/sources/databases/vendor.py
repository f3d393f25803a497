"""The default way to read a database through SQLAlchemy. Supported vendors override parts of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import types

from elt_dbt.secrets import describe_error
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.databases.instant import CURSORS, Instant
from elt_dbt.sources.databases.reflection import lake_type, reflect
from elt_dbt.sources.reader import BATCH_BYTES, BATCH_ROWS, LowerBound
from elt_dbt.sources.records import batch_of_columns

ROWS = "source_rows"  # the alias of a user's query in our statements


class Vendor:
    session: tuple[str, ...] = ()  # statements that start each connection
    enforces_keys = False
    hides_denied_columns = False  # its catalog omits the columns that the user may not read
    instant: type[Instant] | None = None  # how several tables are read as of one moment
    is_consistent = False  # the default of the setting `consistent`

    def engine(self, url: sa.URL, root: Path) -> sa.Engine:
        return sa.create_engine(url, poolclass=sa.NullPool)

    def start(self, connection: sa.Connection) -> None:
        for statement in self.session:
            connection.exec_driver_sql(statement)

    def surviving_errors(self, connection: sa.Connection) -> AbstractContextManager[Any]:
        """Return a context in which a failed statement leaves the session usable."""
        return nullcontext()

    def doubts(self, connection: sa.Connection) -> list[str]:
        """Warnings that concern every table."""
        return []

    def table_names(self, connection: sa.Connection, schema: str | None) -> list[str]:
        inspector, names = sa.inspect(connection), []
        for kind in ("table", "view", "materialized_view"):
            with suppress(NotImplementedError):
                names += getattr(inspector, f"get_{kind}_names")(schema)
        return names

    def catalog(
        self, connection: sa.Connection, schema: str | None, names: list[str]
    ) -> dict[str, CatalogTable]:
        return reflect(connection, schema, names, self.enforces_keys)

    def use_schema(self, connection: sa.Connection, schema: str) -> None:
        """Make the schema the default for unqualified names, if the database supports that."""

    def declared_types(
        self, connection: sa.Connection, schema: str | None, table: str
    ) -> dict[str, Any]:
        columns = sa.inspect(connection).get_columns(table, schema)
        return {column["name"]: column["type"] for column in columns}

    def from_query(self, query: str) -> sa.Select[Any]:
        """Return a select without columns from the user's query, which may end in a comment."""
        return sa.select().select_from(verbatim(f"\n{query}\n").columns().subquery(ROWS))

    def describe(self, connection: sa.Connection, select: Any) -> list[Any]:
        """Describe the columns of a select that returns no rows. Each item starts with the name."""
        with connection.execute(select) as result:
            return list(result.cursor.description or [])

    def read_as(self, value: Any, declared: Any, described: Sequence[Any]) -> tuple[str, Any]:
        """Return a column's lake type and the expression to select for it.

        `declared` is its type in the catalog, if it has one. `described` is its item from
        `describe`.
        """
        is_fine = (getattr(declared, "precision", None) or 0) > 6
        if is_fine and isinstance(declared, types.DateTime | types.Time):
            return "text", sa.cast(value, types.String(64))  # Python would cut it to microseconds
        return lake_type(declared), value

    def survives_case(self, described: Sequence[Any]) -> bool:
        """Whether the column's values pass through a CASE expression unchanged."""
        return True

    def can_start_at(self, bound: LowerBound, own_type: str) -> bool:
        return not bound.settings.type or bound.type == own_type

    def at_or_past(self, value: Any, bound: LowerBound) -> Any:
        return sa.or_(value >= self.bound_value(bound), value.is_(None))

    def bound_value(self, bound: LowerBound) -> Any:
        """Return the bound as SQL.

        It may be slightly lower than the exact bound, but never higher.
        """
        return sa.literal(bound.value)

    def estimate(self, connection: sa.Connection, select: Any) -> int | None:
        return None

    def batches(
        self, connection: sa.Connection, select: Any, names: list[str], doubts: dict[str, str]
    ) -> Iterator[Any]:
        """Run the select and yield its batches. Warnings are added to `doubts`."""
        result = connection.execute(select, execution_options={"stream_results": True})
        connection.info.get(CURSORS, []).append(result.cursor)
        size = 16  # grows until the rows fill a batch
        while rows := result.fetchmany(size):
            batch = batch_of_columns(zip(names, zip(*rows, strict=True), strict=True), "The source")
            size = min(4 * size, BATCH_ROWS, BATCH_BYTES * len(rows) // (batch.nbytes + 1) + 1)
            yield batch


def verbatim(sql: str) -> sa.TextClause:
    """Wrap raw SQL, escaping the colons that SQLAlchemy would take for parameters."""
    return sa.text(sql.replace(":", "\\:"))


def reason_of(error: Exception) -> str:
    """Return the driver's message without the excerpts of the statement."""
    return re.sub(r" (LINE \d+:|\[SQL: ).*", "", describe_error(getattr(error, "orig", error)))
