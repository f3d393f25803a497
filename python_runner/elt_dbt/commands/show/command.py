"""`elt-dbt show`: a row's versions (its "story"), a table as of a time, or what changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from elt_dbt.commands.shared.row_values import Filters, Keys
from elt_dbt.commands.show.corrections import corrections_of
from elt_dbt.commands.show.export import Rows, export, fetching
from elt_dbt.commands.show.keys import as_filter, read_keys
from elt_dbt.commands.show.result import Display, RowCorrection, RowEvent, ShowResult, View
from elt_dbt.commands.show.values import Column, changed_names, key_of, plain_rows, row_changes
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.names import find_column
from elt_dbt.values.times import parse_as_of
from elt_dbt.warehouse.dbt import Dbt
from elt_dbt.warehouse.session import Report

_TIMES = [Column(name, "timestamp") for name in ("valid_from", "valid_to", "_elt_0", "_elt_1")]


@dataclass(frozen=True)
class Question:
    keys: Keys = ()
    as_of: datetime | None = None
    start: datetime | None = None
    end: datetime | None = None
    columns: Sequence[str] = ()
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.as_of and (self.start or self.end):
            raise ConfigError(
                "--as-of shows one time, and --from and --to compare two. Give one or the other."
            )
        if self.end and not self.start:
            raise ConfigError("--to needs --from. For the table at one time, use --as-of.")
        if self.start and self.end and self.start >= self.end:
            raise ConfigError("--from must be earlier than --to. Swap them.")
        if self.limit is not None and not (type(self.limit) is int and 1 <= self.limit <= 10**9):
            raise ConfigError("--limit must be a whole number from 1 to a billion, or left out.")

    @property
    def view(self) -> View:
        return "changes" if self.start else "story" if self.keys and not self.as_of else "rows"


def show(dbt: Dbt, node: Any, question: Question, path: Path | None) -> ShowResult:
    reading = _Reading(dbt, node, question)
    if path:
        written = export(path, reading.read, reading.exported_columns)
        return replace(reading.shown(), export=written)
    rows: list[Sequence[Any]] = []
    reading.read(rows.extend)
    shown, columns = reading.shown(), reading.columns()
    if question.view == "story":
        events = list(_story(columns, plain_rows([*columns, *_TIMES], rows)))
        if not shown.key:
            events.sort(key=lambda event: (event.at, event.change != "deleted"))
        shown = replace(shown, corrections=reading.corrections(events))
        return replace(shown, events=[_with_only(each, shown.columns) for each in events])
    if question.view == "changes":
        changes = row_changes(columns, rows)
        return replace(shown, changes=[_with_only(each, shown.columns) for each in changes])
    return replace(shown, rows=[_only(row, shown.columns) for row in plain_rows(columns, rows)])


class _Reading:
    def __init__(self, dbt: Dbt, node: Any, question: Question) -> None:
        self._dbt, self._node, self._question = dbt, node, question
        self._report: Report = {}
        self._present_key: list[str] = []
        self._chosen: list[str] = []
        self._asked: Filters = {}

    def read(self, on_rows: Callable[[Rows], None]) -> None:
        with self._dbt.session() as session:
            take = fetching(on_rows)
            session.report("show_history", self._node, self._report, ask=self._ask, take=take)
        if self._report.get("status") == "refused":
            raise EltError(self._report["message"])

    def columns(self) -> list[Column]:
        """The columns that were read, including the key."""
        return list(map(Column.of, self._report["columns"]))

    def corrections(self, events: list[RowEvent]) -> list[RowCorrection]:
        keys = [event.key for event in events]
        return list(corrections_of(self._report["corrections"], self.columns(), keys))

    def shown(self) -> ShowResult:
        found, since = self._report.get("counts", {}), self._report.get("complete_from")
        counts = {name: found[name] for name in ("new", "changed", "deleted") if found}
        columns, question = self.columns(), self._question
        key, names = _key_names(columns), [column.name for column in columns]
        return ShowResult(
            self._node.name,
            key,
            columns=list(dict.fromkeys([*key, *self._chosen])) if self._chosen else names,
            total=self._report.get("total", sum(counts.values())),
            _display=self._display(columns),
            as_of=question.as_of,
            start=question.start,
            end=question.end,
            complete_from=since and parse_as_of(since),
            **counts,
        )

    def _display(self, columns: list[Column]) -> Display:
        began = self._report.get("began")
        return Display(
            self._question.view,
            self._asked,
            are_columns_chosen=bool(self._chosen),
            numbers=[column.name for column in columns if column.is_number],
            has_other_key=_key_names(columns) != self._present_key,
            began=parse_as_of(began) if began else None,
        )

    def exported_columns(self) -> dict[int, Column]:
        """The columns to export, by their position in a fetched row."""
        view = self._question.view
        first = [Column("_elt_change", "text")] if view == "changes" else []
        last = _TIMES[:2] if view == "story" else []
        placed = {c.name: (place, c) for place, c in enumerate([*first, *self.columns(), *last])}
        names = [*(c.name for c in first), *self.shown().columns, *(c.name for c in last)]
        return dict(placed[name] for name in names)

    def _ask(self, described: list[dict[str, Any]], key: list[str]) -> dict[str, Any]:
        """The macro calls this once it knows the table's columns. `key` is in its stated order."""
        table, question = self._node.name, self._question
        by_name = {column["name"]: column for column in described}
        names = list(by_name)
        self._present_key = _key_names(map(Column.of, described))
        self._chosen = [find_column(table, name, names) for name in question.columns]
        key = key if {*key} == {*self._present_key} else self._present_key
        self._asked = read_keys(table, question.keys, names, key)
        times = {name: getattr(question, name) for name in ("as_of", "start", "end")}
        return {
            "view": question.view,
            "filters": [as_filter(by_name[name], texts) for name, texts in self._asked.items()],
            "columns": self._chosen or names,
            "limit": question.limit,
            **{name: time and time.replace(tzinfo=None) for name, time in times.items()},
        }


def _key_names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns if "key" in column.roles]


def _story(columns: list[Column], versions: list[dict[str, Any]]) -> Iterator[RowEvent]:
    """Each version carries its neighbours' times, so one cut off by --limit is not a delete."""
    previous: dict[str, Any] | None = None
    for version in versions:
        began, ended, before_ended, next_began = (version.pop(time.name) for time in _TIMES)
        at = parse_as_of(began)
        if previous is None:
            key = key_of(columns, version)  # once, since 1.0 and 1.00 are one key
            yield RowEvent(at, "earlier" if before_ended else "new", key, None, version, [])
        else:
            changed = changed_names(columns, previous, version)
            is_back = before_ended != began
            yield RowEvent(
                at, "returned" if is_back else "changed", key, previous, version, changed
            )
        if ended != next_began and not ended.startswith("2999-12-31"):
            yield RowEvent(parse_as_of(ended), "deleted", key, version, None, [])
        previous = version if next_began else None


def _only(row: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: row[name] for name in names}


def _with_only(change: Any, names: Sequence[str]) -> Any:
    before, after = (row and _only(row, names) for row in (change.before, change.after))
    return replace(change, before=before, after=after)
