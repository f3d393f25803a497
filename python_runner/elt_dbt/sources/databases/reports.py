"""Intercepts the errors that a driver passes to Python's hooks, which would print them.

A driver does that with an error it cannot raise, because it is handling another error or is in a
finalizer.
"""

import gc
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class _Hook:
    """Wraps one of the hooks in `sys` for as long as any thread needs it."""

    def __init__(self, name: str) -> None:
        self._name, self._theirs = name, getattr(sys, name)
        self._takers: list[Callable[..., bool]] = []
        self._lock = threading.Lock()

    def __call__(self, *report: Any) -> None:
        if not any(take(*report) for take in list(self._takers)):
            self._theirs(*report)

    @contextmanager
    def offering_to(self, take: Callable[..., bool]) -> Iterator[None]:
        with self._lock:
            if not self._takers and getattr(sys, self._name) is not self:
                self._theirs = getattr(sys, self._name)
                setattr(sys, self._name, self)
            self._takers.append(take)
        try:
            yield
        finally:
            with self._lock:
                self._takers.remove(take)
                if not self._takers and getattr(sys, self._name) is self:
                    setattr(sys, self._name, self._theirs)


_PRINTED, _UNRAISABLE = _Hook("excepthook"), _Hook("unraisablehook")


@contextmanager
def raising_what_is_printed() -> Iterator[None]:
    """If the block fails, raise the error that the driver tried to print, the real cause."""
    thread, printed = threading.get_ident(), list[BaseException]()

    def take(kind: Any, error: BaseException, place: Any) -> bool:
        if is_ours := threading.get_ident() == thread:
            printed.append(error.__cause__ or error)
        return is_ours

    with _PRINTED.offering_to(take):
        try:
            yield
        except Exception as error:
            raise (printed[0] if printed else error) from None


@contextmanager
def finalizing_quietly(driver: str, error: BaseException | None) -> Iterator[None]:
    """Silently finalize the driver's objects that the block releases or only `error` refers to."""

    def take(report: Any) -> bool:
        return str(getattr(report.object, "__module__", "")).partition(".")[0] == driver

    with _UNRAISABLE.offering_to(take):
        yield
        while error:
            traceback.clear_frames(error.__traceback__)
            error = error.__cause__
        gc.collect()
