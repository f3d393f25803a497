"""Reads the recent rows and all keys in one scan, which is as of one moment on any database."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from elt_dbt.lake.manifest import KEY_ONLY


def blank_unless(
    is_recent: Any, values: Mapping[str, Any], kept: Collection[str]
) -> dict[str, Any]:
    """What to select for each column, so that the other rows have only a mark and the `kept`."""
    blanked = {
        name: value if name in kept else sa.case((is_recent, value))
        for name, value in values.items()
    }
    return blanked | {KEY_ONLY: sa.case((is_recent, sa.null()), else_=sa.literal_column("1"))}
