"""What is to be erased, as the warehouse, the dimensions and the lake are each told."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from elt_dbt.commands.shared.row_values import Filters


@dataclass(frozen=True)
class Erasure:
    """Columns go by their names in the history. With no filter, it is of the whole table."""

    # For each column, the values as given, of which it must have one. A key that has ever met them
    # all is selected with all its versions. Without a key, each row is judged by itself.
    filters: Filters
    columns: Sequence[str]  # to blank. Without any, the rows are removed.
    before: datetime | None  # only the versions that began before this
    identity: Sequence[str]  # the key or, without one, the columns that are compared
    is_keyed: bool
    # A Parquet file of the identities that the history has selected, as the warehouse spells them
    # in text. Under `before`, its column _elt_until says when the last such version of each ends.
    # _elt_mark is `deleted` if a delete has ended that, and `kept` in a list of all its keys.
    # None if neither a filter nor `before` narrows the erasure.
    selected: Path | None = None
