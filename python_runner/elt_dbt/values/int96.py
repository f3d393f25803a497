"""Reads Parquet's INT96 timestamps, as Spark, Hive and Impala write them.

No Arrow unit holds them all: nanoseconds overflow outside the years 1677 to 2262, and the other
units lose precision. So they are read twice, `fine` in nanoseconds and `coarse` in milliseconds.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.nested import items_of, unpacked
from elt_dbt.values.temporal import DAY, is_in_range, spell_timestamp, trimmed


def exact_batches(fine: Iterator[Any], coarse: Iterator[Any], names: list[str]) -> Iterator[Any]:
    """Yield the fine tables with the columns `names` corrected.

    The coarse ones may differ in size.
    """
    ahead = None
    for table in fine:
        while ahead is None or len(ahead) < len(table):
            ahead = next(coarse) if ahead is None else pa.concat_tables([ahead, next(coarse)])
        for name in names:
            exact = _exact(table[name], ahead[name][: len(table)], is_nested=False)
            table = table.set_column(table.column_names.index(name), name, exact)
        ahead = ahead.slice(len(table)) if len(ahead) > len(table) else None
        yield table


def _exact(fine: Any, coarse: Any, *, is_nested: bool = True) -> Any:
    if fine.type == coarse.type:
        return fine
    fine, coarse = unpacked(fine), unpacked(coarse)
    if pa.types.is_timestamp(fine.type):
        return _timestamps(fine, coarse, is_nested)
    if pa.types.is_struct(fine.type):
        fields = list(map(_exact, fine.flatten(), coarse.flatten()))
        return pa.StructArray.from_arrays(fields, fine.type.names, mask=fine.is_null())
    items, offsets = items_of(fine)
    items = _exact(items, items_of(coarse)[0])
    if pa.types.is_map(fine.type):
        return pa.MapArray.from_arrays(offsets, *items.flatten(), mask=fine.is_null())
    return pa.ListArray.from_arrays(offsets, items, mask=fine.is_null())


def _timestamps(fine: Any, coarse: Any, is_nested: bool) -> Any:
    """Combine both readings into microseconds if that is exact, and otherwise into text."""
    whole = coarse.view(pa.int64())
    rest = pc.subtract(fine.view(pa.int64()), pc.multiply(whole, 10**6))  # both wrap around alike
    micros = pc.divide(rest, 1000)
    if is_in_range(coarse) and not pc.not_equal(pc.multiply(micros, 1000), rest).true_count:
        return pc.add(pc.multiply(whole, 1000), micros).view(pa.timestamp("us"))
    pairs = zip(whole.to_pylist(), rest.to_pylist(), strict=True)
    text = [ms if ms is None else spell_timestamp(_signed(ms * 10**6 + ns)) for ms, ns in pairs]
    return pa.array(text) if is_nested else trimmed(pa.array(text))


def _signed(nanoseconds: int) -> int:
    """Undo Arrow's unsigned reading of a negative day and time.

    Spark writes negative values before 4713 BC and, by overflow, after the year 287,000. It counts
    whole microseconds, so leftover nanoseconds show that the time was negative.
    """
    if nanoseconds < 2**31 * DAY:
        return nanoseconds
    micros = (nanoseconds - 2**32 * DAY - (2**64 if nanoseconds % 1000 else 0)) // 1000
    return ((micros + 2**63) % 2**64 - 2**63) * 1000
