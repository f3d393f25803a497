"""SQLite, in which a declared type does not bind the values."""

import math
import sqlite3
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from elt_dbt.sources.databases.vendor import Vendor
from elt_dbt.sources.reader import Floor, SourceError

_TIMES = ("date", "timestamp", "timestamptz")


class Sqlite(Vendor):
    enforces_keys = True

    def engine(self, url: sa.URL, root: Path) -> sa.Engine:
        path = root / (url.database or "").removeprefix("file:")

        def connect() -> sqlite3.Connection:
            if not path.is_file():
                raise SourceError(
                    f"There is no SQLite file {path}. Correct url in elt.yml: three slashes start"
                    " a path in the project, and four an absolute one."
                )
            return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    def can_narrow(self, floor: Floor, own_type: str) -> bool:
        return floor.type in _TIMES or super().can_narrow(floor, own_type)

    def at_or_past(self, value: Any, floor: Floor) -> Any:
        if floor.type not in _TIMES:
            return super().at_or_past(value, replace(floor, value=math.floor(floor.value)))
        # Times are text in several spellings. As numbers of days, they are off by under a second.
        day, first = sa.func.julianday(value), sa.func.julianday(floor.value.isoformat())
        return sa.or_(day >= first - 1 / 86400, day.is_(None))
