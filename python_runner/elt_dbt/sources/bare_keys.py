"""Key-only rows. With `detect_deletes`, a row below the lower bound lands as its key and a flag."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from elt_dbt.lake.manifest import KEY_ONLY
from elt_dbt.sources.reader import LowerBound


def key_only_column(bound: LowerBound | None) -> dict[str, str]:
    """Return the flag column and its type, if the extract has one. No setting applies to it."""
    return {KEY_ONLY: "smallint"} if bound and bound.key else {}


def split_key_only(batches: Iterable[Any], bound: LowerBound | None) -> Iterator[Any]:
    """Split key-only rows into their own batches, where the all-NULL columns convert instantly."""
    for batch in batches:
        if not bound or not bound.key:
            yield batch
            continue
        yield batch.filter(batch[KEY_ONLY].is_null())
        keys = batch.select(list(bound.key)).filter(batch[KEY_ONLY].is_valid())
        columns = dict.fromkeys(batch.column_names, pa.nulls(len(keys)))
        columns |= {name: keys[name] for name in bound.key}
        yield pa.table(columns | {KEY_ONLY: pa.repeat(pa.scalar(1, pa.int16()), len(keys))})
