"""Logs what each command does, for a Python caller that has configured logging."""

import inspect
import logging
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from elt_dbt.errors import EltError
from elt_dbt.results import COUNTS
from elt_dbt.secrets import masked

# Everything logged here is also in the result, so the command line ignores this logger. The
# NullHandler keeps Python from printing it when logging is not configured.
RESULTS = logging.getLogger("elt_dbt.results")
RESULTS.addHandler(logging.NullHandler())

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Besides names, statuses and messages, only these fields are logged. Others may hold row data.
_COUNTS = (
    *COUNTS,
    *("copied", "present", "failed", "remaining"),
    *("rows", "versions", "open_rows", "removed", "added", "total"),
)
_LEVELS = {
    **dict.fromkeys(["refused", "failed", "unknown", "stale"], logging.ERROR),
    **dict.fromkeys(["damaged", "differs", "erasing", "incomplete"], logging.ERROR),
    **dict.fromkeys(["missing", "warning"], logging.WARNING),
}
# These commands take keys or values, which an error message may quote.
_GIVEN_VALUES = ("show", "erase", "correct")


def logged(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorates a method of Project. The method's name is logged as the command's."""

    @wraps(method)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        given = inspect.signature(method).bind(*arguments, **named).args[1:]
        command = " ".join([method.__name__, *(each for each in given if isinstance(each, str))])
        _log(logging.INFO, f"{command} started.")
        try:
            result = method(*arguments, **named)
        except BaseException as error:
            _log(logging.ERROR, f"{command} stopped: {_cause(method.__name__, error)}")
            raise
        _log_result(method.__name__, result)
        return result

    return call


def _cause(command: str, error: BaseException) -> str:
    """Leaves out the traceback, since secrets in it would not be masked."""
    if command in _GIVEN_VALUES:
        return f"{type(error).__name__}. Its message may quote a value, and is not logged."
    return str(error) if isinstance(error, EltError) else f"{type(error).__name__} {error}".strip()


def _log_result(command: str, result: Any) -> None:
    for step in _steps(result):
        level = logging.ERROR if getattr(step, "stale", False) else _LEVELS.get(_status(step))
        name = getattr(step, "name", None) or getattr(step, "table", command)
        _log(level or logging.INFO, f"{name}: {_describe(step)}")
    for warning in getattr(result, "warnings", ()):
        _log(logging.WARNING, warning)
    for error in getattr(result, "errors", ()):
        _log(logging.ERROR, error)
    batch = f", batch {result.batch}" if hasattr(result, "batch") else ""
    _log(logging.INFO, f"{command} ended: {'ok' if getattr(result, 'ok', 1) else 'not ok'}{batch}.")


def _steps(result: Any) -> list[Any]:
    """The parts of a result that get a log line each. A one-table result is its own part."""
    for field in ("tables", "transfers", "checks"):
        if hasattr(result, field):
            return list(getattr(result, field))
    return [result] if hasattr(result, "ok") else []


def _status(step: Any) -> str:
    return str(getattr(step, "status", "read"))


def _describe(step: Any) -> str:
    messages = [getattr(each, "message", None) for each in [step, *getattr(step, "problems", ())]]
    return " ".join([f"{', '.join(_facts(step))}.", *filter(None, messages)])


def _facts(step: Any) -> Iterator[str]:
    yield _status(step)
    if getattr(step, "stale", False):
        yield "stale"
    for name in _COUNTS:
        if isinstance(count := getattr(step, name, None), int):
            yield f"{count} {name.replace('_', ' ')}"
    for place in getattr(step, "places", ()):
        if place.rows:
            yield f"{place.rows} in {place.name}"
    if (seconds := getattr(step, "seconds", None)) is not None:
        yield f"{seconds:.1f} s"


def _log(level: int, text: str) -> None:
    if RESULTS.isEnabledFor(level):
        RESULTS.log(level, masked(text), stacklevel=2)
