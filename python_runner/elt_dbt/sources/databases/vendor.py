"""How a database is read unless we know better. The three that we test each have a subclass."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import types

from elt_dbt.sources.reader import BATCH_BYTES, BATCH_ROWS, LowerBound
from elt_dbt.sources.records import batch_of_columns
from elt_dbt.values.types import UNKNOWN, decimal_type


class Vendor:
    session: tuple[str, ...] = ()  # statements that start each connection
    enforces_keys = False

    def engine(self, url: sa.URL, root: Path) -> sa.Engine:
        return sa.create_engine(url, poolclass=sa.NullPool)

    def table_names(self, connection: sa.Connection, schema: str | None) -> list[str]:
        inspector, names = sa.inspect(connection), []
        for kind in ("table", "view", "materialized_view"):
            with suppress(NotImplementedError):
                names += getattr(inspector, f"get_{kind}_names")(schema)
        return names

    def use_schema(self, connection: sa.Connection, schema: str) -> None:
        """Lets a query name the schema's tables without it, where the database has a way."""

    def declared_types(
        self, connection: sa.Connection, schema: str | None, table: str
    ) -> dict[str, Any]:
        columns = sa.inspect(connection).get_columns(table, schema)
        return {column["name"]: column["type"] for column in columns}

    def read_as(self, value: Any, declared: Any, described: Sequence[Any]) -> tuple[str, Any]:
        """
        A column's type in the lake, and what to select for it. `declared` is its type in the
        catalog, if it has one, and `described` is the driver's description of it.
        """
        is_fine = (getattr(declared, "precision", None) or 0) > 6
        if is_fine and isinstance(declared, types.DateTime | types.Time):
            return "text", sa.cast(value, types.String(64))  # Python would cut it to microseconds
        if isinstance(declared, types.Float):
            return "double", value
        if isinstance(declared, types.Numeric):
            sized = decimal_type(declared.precision, declared.scale or 0)
            return UNKNOWN if declared.precision is None else sized, value
        if isinstance(declared, types.DateTime):
            return "timestamptz" if declared.timezone else "timestamp", value
        kinds = {
            types.Boolean: "boolean",
            types.Integer: "bigint",
            types.Date: "date",
            types.Time: "time",
            types.Uuid: "uuid",
            types.String: "text",
            types.JSON: "text",
            types.LargeBinary: "binary",
            types.BINARY: "binary",
            types.VARBINARY: "binary",
        }
        return next((name for k, name in kinds.items() if isinstance(declared, k)), UNKNOWN), value

    def can_start_at(self, bound: LowerBound, own_type: str) -> bool:
        return not bound.settings.type or bound.type == own_type

    def at_or_past(self, value: Any, bound: LowerBound) -> Any:
        return sa.or_(value >= sa.literal(bound.value), value.is_(None))

    def estimate(self, connection: sa.Connection, select: Any) -> int | None:
        return None

    def batches(self, connection: sa.Connection, select: Any, names: list[str]) -> Iterator[Any]:
        result = connection.execute(select, execution_options={"stream_results": True})
        size = 16  # and then as many rows as fill a batch
        while rows := result.fetchmany(size):
            batch = batch_of_columns(zip(names, zip(*rows, strict=True), strict=True), "The source")
            size = min(4 * size, BATCH_ROWS, BATCH_BYTES * len(rows) // (batch.nbytes + 1) + 1)
            yield batch
