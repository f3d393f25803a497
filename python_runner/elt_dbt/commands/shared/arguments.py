"""Checks the plain arguments of Project's methods. Messages name the command line's flags."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, TypeVar

from elt_dbt.errors import ConfigError
from elt_dbt.values.times import parse_as_of

Result = TypeVar("Result")
Confirm = bool | Callable[[Result], bool]  # a function is called with the preview


def read_time(value: str | date | None, flag: str) -> datetime | None:
    return None if value is None else parse_as_of(value, flag)


def read_names(given: str | Iterable[str] | None, flag: str) -> list[str]:
    """A string is one name, even if it contains commas."""
    if given is None:
        return []
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(name, str) for name in names):
        raise ConfigError(f"{flag} holds something other than text. Give a name or a list of them.")
    return names


def read_scope(given: str | Sequence[str] | None, flag: str) -> list[str]:
    """Names that limit a destructive command. An empty list is an error, and never means "all"."""
    if not (names := read_names(given, flag)) and given is not None:
        raise ConfigError(f"{flag} is empty. Give at least one name, or leave it out.")
    return names


def read_mapping(given: Any, flag: str, example: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise ConfigError(f"{flag} must be a mapping by column name. Write it like {example}.")
    return given


def read_confirm(confirm: Confirm[Result]) -> Callable[[Result], bool]:
    """Only True confirms, since an answer such as "no" is truthy."""
    if callable(confirm):
        return lambda preview: confirm(preview) is True
    if not isinstance(confirm, bool):
        raise ConfigError(
            "confirm must be False to preview, True to go ahead, or a function that is given the"
            " preview and returns one of those."
        )
    return lambda _: confirm
