"""Keeps what was erased out of a dated file that is read again."""

from collections.abc import Iterable
from datetime import datetime

from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.lake.erasing.selection import CHANGE, COMMIT, View


def view_of(
    rules: ColumnRules,
    names: Iterable[str],
    landed: list[str],
    as_of: datetime,
    load: str,
    *,
    is_loaded: bool = True,
) -> View:
    """Of a landing with the columns `landed`, for those `names` of the history."""
    found = {name: own for name in names if (own := rules.landed_name(name, landed))}
    if load == "capture" and CHANGE in landed:
        return View(found, as_of, COMMIT, True, is_loaded)
    changed_at = rules.entry.settings.changed_at if load == "events" else None
    return View(found, as_of, rules.landed_name(changed_at or "", landed), False, is_loaded)
