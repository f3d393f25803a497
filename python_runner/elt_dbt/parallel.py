"""Runs one function on several items in parallel."""

import contextvars
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def each_at_once(
    work: Callable[[Item], None],
    items: Iterable[Item],
    threads: int,
    stop: threading.Event | None = None,
) -> None:
    """After an error or Ctrl+C, no further item starts, and `stop` is set for those running."""
    with ThreadPoolExecutor(threads) as pool:
        # dbt keeps its invocation in a context variable.
        futures = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
        try:
            for future in futures:
                future.result()
        except BaseException:
            if stop:
                stop.set()
            pool.shutdown(cancel_futures=True)
            raise
