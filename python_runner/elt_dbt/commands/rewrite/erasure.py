"""What is to be erased, in the one form that the warehouse, dimensions and lake all receive."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from elt_dbt.commands.shared.row_values import Filters


@dataclass(frozen=True)
class Erasure:
    """Columns have their names in the history. With no filter, the whole table is selected."""

    # For each column, the values to match. If any version of a key matches every column, all the
    # key's versions are selected. In a table without a key, each row is matched by itself.
    filters: Filters
    columns: Sequence[str]  # the columns to blank. If there are none, the rows are removed.
    before: datetime | None  # only the versions that began before this
    identity: Sequence[str]  # the key or, without one, the columns that are compared
    is_keyed: bool
    # A Parquet file of the identities that were selected in the history, as the warehouse's text.
    # With `before`, its column _elt_until has the end of each identity's last selected version.
    # _elt_mark is `deleted` if a delete ended that version, and `kept` in the rows that only list
    # the history's keys. None if the whole table is selected.
    selected: Path | None = None
