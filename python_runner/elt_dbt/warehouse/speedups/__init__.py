"""Spares dbt work that it repeats for each class, macro call and log event. No result changes.

Each module lists quicker parts for some of dbt's own. They are in place only while the runner
calls dbt, and test_speedups.py compares a build with them to one without. A part stays only
while benchmarks/speedups.py shows that it gains 3% alone.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

Replacement = tuple[Any, str, Any]  # a class or a module, a name in it, and its replacement

# The parts are private to these libraries, so any other release is left as it is.
TRIED = {
    "dbt-core": "1.11",
    "dbt-common": "1.39",
    "jinja2": "3.1",
    "mashumaro": "3.14",
}
MODULES = ["startup", "macros", "events"]


@contextmanager
def applied() -> Iterator[None]:
    with ExitStack() as originals:
        for owner, name, quicker in replacements():
            if name in vars(owner):
                originals.callback(setattr, owner, name, vars(owner)[name])
            else:
                originals.callback(delattr, owner, name)
            setattr(owner, name, quicker)
        yield


def replacements() -> Iterator[Replacement]:
    """Lazy, so that each module is imported with the earlier replacements already in place."""
    for name in MODULES if not why_off() else []:
        yield from import_module(f"{__name__}.{name}").REPLACEMENTS


def why_off() -> str | None:
    if os.environ.get("ELT_DBT_SPEEDUPS", "").strip().lower() in ("0", "false", "no", "off"):
        return "ELT_DBT_SPEEDUPS turns them off"
    untried = _untried_releases()
    return f"they have not been tried with {', '.join(untried)}" if untried else None


@cache
def _untried_releases() -> list[str]:
    return [
        f"{name} {version(name)}"
        for name, release in TRIED.items()
        if not f"{version(name)}.".startswith(f"{release}.")
    ]
