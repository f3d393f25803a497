"""The rows behind a lower bound with a `key`, of which only that and a mark are landed."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from elt_dbt.lake.manifest import KEY_ONLY
from elt_dbt.sources.reader import LowerBound


def marks(bound: LowerBound | None) -> dict[str, str]:
    """Our own columns with their types. No setting applies to them."""
    return {KEY_ONLY: "smallint"} if bound and bound.key else {}


def apart(batches: Iterable[Any], bound: LowerBound | None) -> Iterator[Any]:
    """In batches of their own, their other columns are all NULL and take no time to convert."""
    for batch in batches:
        if not bound or not bound.key:
            yield batch
            continue
        yield batch.filter(batch[KEY_ONLY].is_null())
        keys = batch.select(list(bound.key)).filter(batch[KEY_ONLY].is_valid())
        columns = dict.fromkeys(batch.column_names, pa.nulls(len(keys)))
        columns |= {name: keys[name] for name in bound.key}
        yield pa.table(columns | {KEY_ONLY: pa.repeat(pa.scalar(1, pa.int16()), len(keys))})
