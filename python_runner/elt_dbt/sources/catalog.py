"""What a source says of one of its tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Evidence:
    """What the rows say of some columns as a key."""

    total: int
    distinct_keys: int
    null_keys: int


@dataclass
class CatalogTable:
    name: str
    description: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # name: description
    types: dict[str, str] = field(default_factory=dict)  # the lake's nearest, where it is known
    required: set[str] = field(default_factory=set)  # the NOT NULL columns
    primary_key: list[str] = field(default_factory=list)
    unique_keys: list[list[str]] = field(default_factory=list)
    enforces_keys: bool = True
    rows: int | None = None  # the catalog's estimate
    path: list[str] | None = None  # database, schema and name; None if it is not built yet
    node: Any = None  # the project's seed or model that builds it
    is_described: bool = True  # False if its columns are unknown
    is_tentative: bool = False  # its files may be no table at all, unless they can be loaded
    part_of: str | None = None  # the table that reads its files, which makes it none itself
    reading: str | None = None  # how a file was read, for the user to check
    # For an external table. It gives none if the rows cannot be read.
    count_keys: Callable[[list[str]], Evidence | None] | None = None
