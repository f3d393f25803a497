"""Each extract's highest watermark, and the floor that it sets for the next reading."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.conversion import as_text, convert
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.types import INTEGERS, family

_TIMES = ("date", "timestamp", "timestamptz")
_NUMBERS = (*INTEGERS, "decimal")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
# The macro read_lookback is this pattern's twin, and refuses what does not match it.
_LOOKBACK = r"([0-9]+(?:[.][0-9]+)?) *(?:(s|sec|second|min|minute|h|hour|d|day|w|week)s?)?"


class Highest:
    """Watches batches go by."""

    def __init__(self, column: str | None, type: str, so_far: str | None, now: datetime) -> None:
        self._column = column if family(type) in (*_TIMES, *_NUMBERS, "text") else None
        self._type, self._so_far, self._found = type, so_far, list[Any]()
        self._now = now  # one row dated in the future would hide every later change

    def watch(self, batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            if self._column:
                values = batch[self._column]
                if self._type in _TIMES:
                    now = pa.scalar(self._now.date() if self._type == "date" else self._now)
                    values = values.filter(pc.less_equal(values, now.cast(values.type)))
                self._found.append(pc.max(values))
            yield batch

    def text(self) -> str | None:
        highest = as_text(pa.array([pc.max(pa.array(self._found))])) if self._found else None
        return highest[0].as_py() if highest and highest[0].is_valid else self._so_far


def floor_of(highest: str, type: str, lookback: str | None) -> Any:
    """The lowest value to read again, or None if all must be."""
    value = convert(pa.array([highest]), type, Spelling())[0].as_py()
    match = re.fullmatch(_LOOKBACK, (lookback or "0").lower().strip())
    if match and not Decimal(match[1]):
        return value
    if match and family(type) in _NUMBERS and not match[2]:
        return math.floor(value - Decimal(match[1]))
    if not match or type not in _TIMES or not match[2]:
        return None
    try:
        span = timedelta(seconds=math.ceil(Decimal(match[1]) * _SECONDS[match[2][0]]))
        return value - span if type != "date" else (datetime.combine(value, time.min) - span).date()
    except OverflowError:
        return None
