"""SQLite, which does not enforce declared types."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from elt_dbt.sources.databases.instant import Instant, Read
from elt_dbt.sources.databases.vendor import Vendor
from elt_dbt.sources.reader import LowerBound, SourceError

_TIMES = ("date", "timestamp", "timestamptz")


class SqliteInstant(Instant):
    def _begin(self, reads: Sequence[Read]) -> None:
        """The first read takes the snapshot, which covers the whole file."""
        self.holder.exec_driver_sql("begin")
        self.holder.exec_driver_sql("select count(*) from sqlite_master").all()


class Sqlite(Vendor):
    enforces_keys = True
    instant = SqliteInstant

    def engine(self, url: sa.URL, root: Path) -> sa.Engine:
        path = root / (url.database or "").removeprefix("file:")

        def connect() -> sqlite3.Connection:
            if not path.is_file():
                raise SourceError(
                    f"There is no SQLite file {path}. Correct url in elt.yml: three slashes start"
                    " a path in the project, and four an absolute one."
                )
            address = f"{path.as_uri()}?mode=ro"  # threads take turns on the holder of an instant
            return sqlite3.connect(address, uri=True, timeout=30, check_same_thread=False)

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    def can_start_at(self, bound: LowerBound, own_type: str) -> bool:
        return bound.type in _TIMES or super().can_start_at(bound, own_type)

    def at_or_past(self, value: Any, bound: LowerBound) -> Any:
        if bound.type not in _TIMES:
            return super().at_or_past(value, replace(bound, value=math.floor(bound.value)))
        # Times are text in various formats. Compare them as Julian days, with a second's margin.
        day, first = sa.func.julianday(value), sa.func.julianday(bound.value.isoformat())
        return sa.or_(day >= first - 1 / 86400, day.is_(None))
