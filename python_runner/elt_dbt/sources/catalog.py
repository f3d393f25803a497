"""A table's description in its source's catalog."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Evidence:
    """Row counts that show whether some columns form a key."""

    total: int
    distinct_keys: int
    null_keys: int


@dataclass
class CatalogTable:
    name: str
    description: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # name: description
    types: dict[str, str] = field(default_factory=dict)  # the nearest lake type, where it is known
    required: set[str] = field(default_factory=set)  # the NOT NULL columns
    primary_key: list[str] = field(default_factory=list)
    unique_keys: list[list[str]] = field(default_factory=list)
    enforces_keys: bool = True
    rows: int | None = None  # the catalog's estimate
    path: list[str] | None = None  # database, schema and name; None if it is not built yet
    node: Any = None  # the project's seed or model that builds it
    is_described: bool = True  # False if its columns are unknown
    is_tentative: bool = False  # list it as a table only if its files can be loaded
    part_of: str | None = None  # another table that reads its files, so it is not a table itself
    reading: str | None = None  # how a file was read, for the user to check
    # Counts the keys of an external table. It returns None if the rows cannot be read.
    count_keys: Callable[[list[str]], Evidence | None] | None = None
