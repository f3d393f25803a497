"""The keys and values that a caller gives, as text that is later read in its column's type.

What is typed at the command line has a syntax, in which NULL, a comma and = mean something.
A Python value has none.
"""

from collections.abc import Mapping, Sequence, Set
from datetime import date, time
from decimal import Decimal
from numbers import Integral
from typing import Any, Self
from uuid import UUID

from elt_dbt.commands.shared.arguments import read_mapping
from elt_dbt.errors import ConfigError

Value = str | None  # as typed, Exact, or None for NULL alone
Filters = Mapping[str, Sequence[Value]]  # for each column, the values of which it must have one
Keys = Sequence[str] | Filters  # the words of --key, or a Python caller's


class Typed(dict[str, Sequence[str]]):
    """The command line's words by flag, in place of a mapping: only a table can tell its parts."""


class Exact(str):
    """The spelling of a Python value, which never stands for NULL."""

    kind: type = str

    @classmethod
    def of(cls, text: str, kind: type) -> Self:
        exact = cls(text)
        exact.kind = kind
        return exact

    def suits(self, family: str) -> bool:
        """Hex digits would pass for a number or a text, and a number for hex digits."""
        return issubclass(self.kind, str) or issubclass(self.kind, bytes) == (family == "binary")


def is_exact_null(value: Value) -> bool:
    """Whether it is NULL alone or that word alone, which the typed word does not tell apart."""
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
            return str.__str__(value)  # an enum's own would be its name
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
