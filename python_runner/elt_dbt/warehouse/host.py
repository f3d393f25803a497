"""The state of the process, which we share with the program that calls us."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

_one_at_a_time = threading.RLock()
_inherited: set[str] = set()


@contextmanager
def working_in(root: Path) -> Iterator[None]:
    """Runs dbt or a project's function in its folder. Other threads wait, since they share it."""
    with _one_at_a_time, chdir(root), redirect_stdout(sys.stderr):
        yield


@contextmanager
def keeping_root_logger() -> Iterator[None]:
    """`logging.basicConfig()` does nothing while the root logger has a handler."""
    logging.root.addHandler(placeholder := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)


def is_inherited(module: str) -> bool:
    """Whether this process is a fork of one that had imported the module."""
    return module in _inherited


def _after_fork() -> None:
    global _one_at_a_time
    _one_at_a_time = threading.RLock()  # the thread that held it may be gone
    _inherited.update(sys.modules)


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_after_fork)
