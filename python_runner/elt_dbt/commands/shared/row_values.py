"""The keys and values that a caller gives, kept as text until their columns' types are known.

On the command line, NULL, a comma and = have special meanings. A value from Python is always
taken literally.
"""

from collections.abc import Mapping, Sequence, Set
from datetime import date, time
from decimal import Decimal
from numbers import Integral
from typing import Any, Self
from uuid import UUID

from elt_dbt.commands.shared.arguments import read_mapping
from elt_dbt.errors import ConfigError

Value = str | None  # a typed word, an Exact value from Python, or Python's None
Filters = Mapping[str, Sequence[Value]]  # for each column, the values to match
Keys = Sequence[str] | Filters  # the words of --key, or a mapping from Python


class Typed(dict[str, Sequence[str]]):
    """The command line's raw words by flag. They can be split only once the columns are known."""


class Exact(str):
    """A Python value as text. It never means NULL, even if it reads "NULL"."""

    kind: type = str

    @classmethod
    def of(cls, text: str, kind: type) -> Self:
        exact = cls(text)
        exact.kind = kind
        return exact

    def suits(self, family: str) -> bool:
        """Only bytes suit a binary column: their hex digits could be mistaken for a number."""
        return issubclass(self.kind, str) or issubclass(self.kind, bytes) == (family == "binary")


def is_exact_null(value: Value) -> bool:
    """Whether it is Python's None or "NULL". The typed word NULL may match either of those."""
    return value is None or (isinstance(value, Exact) and value.strip().upper() == "NULL")


def read_key(key: Mapping[str, Any] | None) -> Keys:
    if key is None or isinstance(key, Typed):
        return key["--key"] if key else ()
    filters = {
        name: [_exact(each, "--key", name) for each in _alternatives(given)]
        for name, given in read_mapping(key, "--key", '{"id": 7}').items()
    }
    if not filters or not all(filters.values()):
        raise ConfigError("--key is empty, or a list in it is. Give a column and a value.")
    return filters


def read_values(values: Mapping[str, Any]) -> Mapping[str, Value] | Typed:
    if isinstance(values, Typed):
        return values
    given = read_mapping(values, "--set", '{"price": None}')
    return {name: _exact(value, "--set", name) for name, value in given.items()}


def _alternatives(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | range | Set) else [given]


def _exact(value: Any, flag: str, name: str) -> Exact | None:
    if value is None:
        return None
    if (text := _spelled(value)) is None:
        raise ConfigError(
            f"{flag} gives a value of type {type(value).__name__} for {name}. Give None, a text, a"
            " number, a boolean, a date, a time, a UUID or bytes, and anything else as the text"
            " that show has for it."
        )
    return Exact.of(text, type(value))


def _spelled(value: Any) -> str | None:
    match value:
        case str():
            return str.__str__(value)  # str() of an enum member would give its name
        case bool():
            return str(value).lower()
        case Integral():
            return str(int(value))
        case float():
            return repr(float(value))
        case Decimal():
            return format(value, "f")
        case bytes():
            return value.hex()
        case date() | time() | UUID():
            return str(value)
    return None
