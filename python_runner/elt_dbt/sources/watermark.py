"""Tracks an extract's highest watermark, and derives the next extract's lower bound from it."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.conversion import as_text, convert
from elt_dbt.values.parsing import Spelling
from elt_dbt.values.times import UNIT_SECONDS
from elt_dbt.values.types import INTEGERS, family

_TIMES = ("date", "timestamp", "timestamptz")
_NUMBERS = (*INTEGERS, "decimal")
# The syntax of lookback. An invalid one is refused later, by the load.
_LOOKBACK = r"([0-9]+(?:[.][0-9]+)?) *(?:(s|sec|second|min|minute|h|hour|d|day|w|week)s?)?"


class Highest:
    """Finds the highest watermark in the batches that pass through `watch`."""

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


def less_lookback(highest: str, type: str, lookback: str | None) -> Any:
    """Subtract the lookback from the watermark. Returns None if every row must be read."""
    value = convert(pa.array([highest]), type, Spelling())[0].as_py()
    if not (match := re.fullmatch(_LOOKBACK, (lookback or "0").lower().strip())):
        return None
    amount, unit = Decimal(match[1]), match[2]
    if not amount:
        return value
    if family(type) in _NUMBERS and not unit:
        exact = Context(prec=MAX_PREC)  # the usual 28 digits would round
        return math.floor(exact.subtract(value, amount))
    if type not in _TIMES or not unit:
        return None
    try:
        span = timedelta(seconds=math.ceil(amount * UNIT_SECONDS[unit[0]]))
        return value - span if type != "date" else (datetime.combine(value, time.min) - span).date()
    except OverflowError:
        return None
