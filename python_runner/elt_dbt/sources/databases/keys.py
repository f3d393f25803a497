"""Reads the recent rows and all keys in one scan, so that they are consistent on any database."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from elt_dbt.lake.manifest import KEY_ONLY


def blank_unless(
    is_recent: Any, values: Mapping[str, Any], kept: Collection[str]
) -> dict[str, Any]:
    """Return the select list. Rows that are not recent get only the `kept` columns and a flag."""
    blanked = {
        name: value if name in kept else sa.case((is_recent, value))
        for name, value in values.items()
    }
    return blanked | {KEY_ONLY: sa.case((is_recent, sa.null()), else_=sa.literal_column("1"))}
