"""Formats Arrow's dates and times, including those outside the range of Arrow's or Python's own."""

from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}
DAY = 86400 * 10**9  # in nanoseconds
_EPOCH = date(1970, 1, 1).toordinal()
_YEARS = range((1 - _EPOCH) * DAY, (date.max.toordinal() + 1 - _EPOCH) * DAY)  # 1 to 9999
_CYCLE = 146097  # the days of 400 years, after which the calendar repeats


def is_moment(arrow: Any) -> bool:
    return bool(pa.types.is_timestamp(arrow) or pa.types.is_date(arrow) or pa.types.is_time(arrow))


def is_in_range(values: Any) -> bool:
    """Whether all times of day are within a day, and all other moments in the years 1 to 9999."""
    counts, tick = _counts(values), _tick(values.type)
    if values.type == pa.date64():  # which counts milliseconds, and so can hide a time of day
        days = pc.divide(counts, DAY // tick)
        if pc.not_equal(pc.multiply(days, DAY // tick), counts).true_count:
            return False
    allowed = range(DAY) if pa.types.is_time(values.type) else _YEARS
    return all(end is None or end * tick in allowed for end in pc.min_max(counts).as_py().values())


def spell_each(values: Any, utc: str) -> list[str | None]:
    """Format as Python does, but in any range and to the nanosecond.

    `utc` is the suffix for UTC.
    """
    arrow, tick = values.type, _tick(values.type)
    zone = utc if getattr(arrow, "tz", None) else ""
    spell = _speller(arrow, zone)
    # DuckDB writes infinity as the highest count. In nanoseconds, that is a time in 2262.
    top = 2 ** (arrow.bit_width - 1) - 1
    has_infinity = tick > 1 and (pa.types.is_timestamp(arrow) or pa.types.is_date(arrow))
    known = {None: None} | ({top: "infinity", -top: "-infinity"} if has_infinity else {})
    return [known[n] if n in known else spell(n * tick) for n in _counts(values).to_pylist()]


def spell_timestamp(nanoseconds: int) -> str:
    days, rest = divmod(nanoseconds, DAY)
    cycles, day = divmod(days + _EPOCH - 1, _CYCLE)
    alike = date.fromordinal(day + 1)
    year = alike.year + 400 * cycles
    return f"{'-' * (year < 0)}{abs(year):04}{alike.isoformat()[4:]} {_clock(rest)}"


def spell_interval(interval: tuple[int, int, int]) -> str:
    """Format an interval so that DuckDB and PostgreSQL can parse it."""
    months, days, nanoseconds = interval
    return f"{months} months {days} days {_clock(nanoseconds)}"


def trimmed(text: Any) -> Any:
    """Strip trailing zeros from fractional seconds, so that the text is the same in any unit."""
    return pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0*)(Z?)$", r"\1\2")


def _counts(values: Any) -> Any:
    return values.view(pa.int32() if values.type.bit_width == 32 else pa.int64())


def _tick(arrow: Any) -> int:
    """The nanoseconds in one count."""
    return DAY if arrow == pa.date32() else _NANOSECONDS[getattr(arrow, "unit", "ms")]


def _speller(arrow: Any, zone: str) -> Any:
    if pa.types.is_timestamp(arrow):
        return lambda nanoseconds: spell_timestamp(nanoseconds) + zone
    if pa.types.is_date(arrow):
        return lambda nanoseconds: spell_timestamp(nanoseconds).removesuffix(" 00:00:00")
    return _clock if pa.types.is_time(arrow) else _duration


def _clock(nanoseconds: int) -> str:
    seconds, part = divmod(abs(nanoseconds), 10**9)
    fraction = f".{part:09}".removesuffix("000") if part else ""
    sign = "-" * (nanoseconds < 0)
    return f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def _duration(nanoseconds: int) -> str:
    days, rest = divmod(nanoseconds, DAY)
    whole = f"{days} day{'s' * (abs(days) != 1)}, " if days else ""
    return whole + _clock(rest).removeprefix("0")
