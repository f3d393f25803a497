"""`elt-dbt correct`: corrects a value that was wrong in the source for a period of time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from elt_dbt.commands.rewrite.erase_request import check_reason
from elt_dbt.commands.rewrite.hashed import clear_value_fault
from elt_dbt.commands.rewrite.rewriter import Agree, Rewriter, RewriteResult
from elt_dbt.commands.shared.row_values import Keys, Typed, Value
from elt_dbt.commands.show.keys import as_filter, check_is_text, exact_value, named_value, read_keys
from elt_dbt.errors import ConfigError
from elt_dbt.names import find_column

_OPEN_END = datetime(2999, 12, 31, tzinfo=UTC)


@dataclass(frozen=True)
class Correction:
    keys: Keys
    values: Mapping[str, Value] | Typed
    start: datetime
    end: datetime | None = None

    def __post_init__(self) -> None:
        if not self.keys:
            raise ConfigError("Say which rows to correct, as in --key 42.")
        if not self.values:
            raise ConfigError("Say what is right, as in --set price=9.90.")
        if self.end and self.start >= self.end:
            raise ConfigError("--from must be earlier than --to. Swap them.")


def correct(rewriter: Rewriter, correction: Correction, agree: Agree) -> RewriteResult:
    table = rewriter.node.name

    def ask(described: list[dict[str, Any]], stated: list[str]) -> dict[str, Any]:
        columns = {column["name"]: column for column in described}
        key = [name for name, column in columns.items() if "key" in column["roles"]]
        key = stated if {*stated} == {*key} else key
        keys = read_keys(table, correction.keys, list(columns), key)
        values = _read_values(table, correction, columns)
        written = {v["column"]["name"]: [v["text"]] for v in values if v["text"] is not None}
        for typed in (keys, written):
            check_reason(rewriter.signature["reason"], typed)
        for name, own in written.items():
            if fault := clear_value_fault(rewriter.entry, "--set", name, own):
                raise ConfigError(fault)
        return {
            "filters": [as_filter(columns[name], texts) for name, texts in keys.items()],
            "values": values,
        }

    end = correction.end if correction.end and correction.end < _OPEN_END else None
    order = {"start": correction.start.isoformat(), "end": end and end.isoformat(), "ask": ask}
    return rewriter.run("correct", order, agree)


def _read_values(
    table: str, correction: Correction, columns: Mapping[str, Any]
) -> list[dict[str, Any]]:
    values: dict[str, dict[str, Any]] = {}
    for flag, name, text in _assignments(table, correction.values, list(columns)):
        if name in values:
            raise ConfigError(f"{name} is set twice. Give it one value.")
        check_is_text(text, flag)
        value = exact_value(columns[name], text, flag, may_be_null=flag == "--set")
        values[name] = {"column": columns[name], "text": value}
    return list(values.values())


def _assignments(
    table: str, given: Mapping[str, Value] | Typed, names: Sequence[str]
) -> Iterator[tuple[str, str, Value]]:
    """Yields (flag, column, value). The flag matters because --set-text reads NULL as text."""
    if isinstance(given, Typed):
        for flag, words in given.items():
            yield from ((flag, *_assignment(table, flag, word, names)) for word in words)
    else:
        yield from (("--set", find_column(table, name, names), given[name]) for name in given)


def _assignment(table: str, flag: str, word: str, names: Sequence[str]) -> tuple[str, str]:
    """All that follows the column's name and = is the value, commas included."""
    check_is_text(word, flag)
    if "=" not in word:
        raise ConfigError(f"{flag} is {word}. Write it as COLUMN=VALUE.")
    name, _, text = word.partition("=")
    return named_value(word, names) or (find_column(table, name, names), text)
