"""Passes an erasure's filters to the lake, which reads each text as if typed after --key."""

from collections.abc import Sequence

import pyarrow as pa

from elt_dbt.commands.shared.row_values import Filters, Value, is_exact_null
from elt_dbt.lake.erasing.selection import Selection
from elt_dbt.lake.erasing.spelling import joined, means_null


def selects_null(texts: Sequence[Value]) -> bool:
    return None in texts or means_null(_as_typed(texts), "any")


def want(selection: Selection, filters: Filters) -> None:
    """A Python None or "NULL" must not be read as typed text, so it is stored directly."""
    selection.want({name: _as_typed(texts) for name, texts in filters.items()})
    for place, name in enumerate(selection.rule.filtered):
        if exact := list(filter(is_exact_null, filters[name])):
            values, count = joined([pa.array(exact, pa.string())]), len(exact)
            stored = {"place": [place] * count, "value": values, "until": pa.nulls(count)}
            selection.recall(pa.table(stored))


def _as_typed(texts: Sequence[Value]) -> list[str]:
    return [str(text) for text in texts if not is_exact_null(text)]
