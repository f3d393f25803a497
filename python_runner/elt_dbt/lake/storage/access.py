"""The endpoint and credentials of a remote store.

obstore merges a store's options with the environment one at a time, and cannot unset any. `s3.py`
and `azure.py` therefore add options that keep two sets of credentials from being mixed.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Access:
    config: Mapping[str, str]  # for obstore
    endpoint: str | None  # None for the environment's endpoint, which all stores share
    account: str | None = None
    provider: Callable[[], Any] | None = None  # returns credentials. It is pickled after a fork
    advice: str = ""  # the remedy if authentication fails


def short_names(options: Mapping[str, str]) -> dict[str, str]:
    """Strip the prefixes from option names. obstore accepts most names with or without them."""
    return {re.sub("^(aws|azure)_(storage_)?", "", name): options[name] for name in options}


def with_defaults(options: Mapping[str, str], defaults: Mapping[str, str | None]) -> dict[str, str]:
    """Add the defaults that are not set under any name, because obstore refuses duplicates."""
    stated = short_names(options)
    added = {name: value for name, value in defaults.items() if value and name not in stated}
    return {**options, **added}


def variable(*names: str) -> str | None:
    """The first of these variables that has a value."""
    return next(filter(None, map(os.environ.get, names)), None)


def is_on(value: str | None) -> bool:
    """Parse a Boolean option as obstore does."""
    return str(value).lower() in ("1", "true", "on", "yes", "y")
