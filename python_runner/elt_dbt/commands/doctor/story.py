"""Reads the self-test's tables from templates/self_test.yml, and compares histories with them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml
from pyarrow import parquet
from pydantic import BaseModel, ConfigDict

from elt_dbt.names import first_of
from elt_dbt.results import COUNTS, TableResult

_STORY = Path(__file__).parents[2] / "templates/self_test.yml"
_IN_ARROW = {
    "integer": pa.int64(),
    "decimal(19,4)": pa.decimal128(19, 4),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "instant": pa.timestamp("us", "UTC"),
}
Rows = list[list[Any]]


class Day(BaseModel):
    model_config = ConfigDict(extra="forbid")
    columns: dict[str, str] = {}  # only if they differ from the table's
    settings: dict[str, Any] = {}
    rows: Rows = []
    counts: tuple[int, int, int, int] | None = None  # none if the load must be refused
    holds: Rows | None = None


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid")
    shows: str
    settings: dict[str, Any] = {}
    is_landed: bool = False
    models: dict[str, str] = {}
    columns: dict[str, str] = {}
    not_in_csv: int = 0
    days: list[Day]

    def rows(self, day: int) -> Rows:
        """The rows of the table's source on that day."""
        return [row[: len(self.types(day))] for row in self.days[day - 1].rows]

    def types(self, day: int) -> dict[str, str]:
        return self.days[day - 1].columns or self.columns

    def write_file(self, folder: Path, day: int) -> None:
        columns = {
            name: pa.array([_value(row[n], type) for row in self.rows(day)], _IN_ARROW[type])
            for n, (name, type) in enumerate(self.types(day).items())
        }
        folder.mkdir(parents=True, exist_ok=True)
        parquet.write_table(pa.table(columns), folder / f"{time_of(day):%Y-%m-%d}.parquet")

    def wrong_outcome(self, day: int, result: TableResult | None) -> str | None:
        counts, load = self.days[day - 1].counts, f"The load of day {day}"
        if not result:
            return f"{load} did not take place."
        if not counts:
            is_refused = result.status == "refused"
            return None if is_refused else f"{load} ended as {result.status}, and not as refused."
        if result.status != "loaded":
            return f"{load} ended as {result.status}: {result.message}"
        if (found := tuple(getattr(result, name) for name in COUNTS)) != counts:
            return f"{load} counted {_counts(found)}, and not {_counts(counts)}."
        return None

    def wrong_rows(self, day: int, rows: Iterable[dict[str, Any]]) -> str | None:
        """`rows` are those that `show` gives as of that day."""
        holds = self.days[day - 1].holds
        right = Counter(map(self._comparable, self.rows(day) if holds is None else holds))
        folded = [{name.lower(): value for name, value in row.items()} for row in rows]
        if absent := [name for name in self.columns if folded and name not in folded[0]]:
            return f"The history has no column {absent[0]}."
        found = Counter(self._comparable([row[name] for name in self.columns]) for row in folded)
        faults = [
            f"{verb} {first_of(list(map(_spelled, surplus.elements())), 2)}"
            for verb, surplus in (("lacks", right - found), ("wrongly has", found - right))
            if surplus
        ]
        subject = f"As of day {day}, the history of ({', '.join(self.columns)})"
        return f"{subject} {', and '.join(faults)}." if faults else None

    def _comparable(self, row: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(map(_value, row, self.columns.values()))


def read_story(is_csv: bool) -> dict[str, Table]:
    tables = {name: Table(**table) for name, table in yaml.safe_load(_STORY.read_bytes()).items()}
    for table in tables.values():
        if is_csv and table.not_in_csv:
            table.columns = dict(list(table.columns.items())[: -table.not_in_csv])
    return tables


def time_of(day: int) -> datetime:
    return datetime(2024, 1, day, tzinfo=UTC)


def _value(plain: Any, type: str) -> Any:
    """Parses a value from the YAML or from `show`, so that two spellings of it compare equal."""
    if plain is None:
        return None
    if type in ("date", "timestamp", "instant"):
        time = datetime.fromisoformat(plain)
        return time.date() if type == "date" else time
    if type == "binary":
        return bytes.fromhex(plain)
    is_decimal = isinstance(plain, str) and type.startswith(("decimal", "integer"))
    return Decimal(plain) if is_decimal else plain


def _spelled(row: Sequence[Any]) -> str:
    values = ("NULL" if v is None else ascii(v) if isinstance(v, str) else str(v) for v in row)
    return f"({', '.join(values)})"


def _counts(counts: Sequence[int | None]) -> str:
    return ", ".join(f"{count} {name}" for name, count in zip(COUNTS, counts, strict=True))
