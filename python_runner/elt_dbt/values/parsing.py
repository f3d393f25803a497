"""Reads one value from its text. A value that would be rounded or guessed at raises ValueError."""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from elt_dbt.values.types import INTEGERS, family, sizes

UNREADABLE = (ValueError, KeyError, ArithmeticError, re.error)  # what parse_value raises

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_NUMBER = re.compile(
    r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,5})?|inf(?:inity)?|nan)", re.I | re.A
)
GROUPED = r"[-+]?[1-9]\d{0,2}\.\d{3}"  # 1.000 is a thousand in much of the world
_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})0*)?)? ?([AP]M)? ?(Z|UTC|[-+]\d\d(?::?\d\d){0,2})?",
    re.I,
)
_DATES = (
    "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y",
    "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y",
)  # fmt: skip


@dataclass(frozen=True)
class Spelling:
    """How a source writes its values."""

    by_people: bool = False  # a file, so ignore surrounding spaces and accept common formats
    decimal_mark: str | None = None
    # 1.000 may mean a thousand, as is likely in a file with semicolons.
    may_group_by_points: bool = False
    # The format has its own NULL, as Parquet does, so null_values does not apply.
    has_null: bool = False
    format: str | None = None  # of a date or time, for strptime


def parse_value(text: str, type: str, spelling: Spelling) -> Any:
    if spelling.by_people and not (text := text.strip()):
        return None
    is_unsure = spelling.may_group_by_points or (spelling.by_people and type in INTEGERS)
    if is_unsure and not spelling.decimal_mark and re.fullmatch(GROUPED, text):
        raise ValueError(text)
    match family(type):
        case "boolean":
            return _BOOLEANS[text.lower()]
        case "uuid":
            return str(UUID(text))
        case "binary":
            return _binary(text)
        case "date" | "time" | "timestamp" | "timestamptz":
            return _moment(text, type, spelling)
        case "real" | "double":
            return _float(_number(text, spelling), type)
        case "numeric":
            return format(_number(text, spelling), "f")
    return _exact_number(_number(text, spelling), type)


def _binary(text: str) -> bytes:
    if not text.startswith(("\\x", "0x")):
        raise ValueError(text)
    return bytes.fromhex(text[2:])


def _number(text: str, spelling: Spelling) -> Decimal:
    if spelling.by_people:
        if spelling.decimal_mark == ",":
            text = text.translate(str.maketrans(",.", ".,"))
        # Unless the mark is stated, 1,234 may be a thousand or one.
        is_clear = spelling.decimal_mark or not re.fullmatch(r"[-+]?\d+,\d+", text)
        if is_clear and re.fullmatch(r"[-+]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?", text):
            text = re.sub(r"[,'\s]", "", text)
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    return Decimal(text)


def _float(number: Decimal, type: str) -> float:
    """Convert to a float, if the error is less than one unit in the last written digit."""
    value = float(number)
    if type == "real":
        (value,) = struct.unpack("f", struct.pack("f", value))
    last_place = number.as_tuple().exponent
    if isinstance(last_place, int) and abs(Decimal(value) - number) >= Decimal(1).scaleb(
        last_place
    ):
        raise ValueError(number)
    return value


def _exact_number(number: Decimal, type: str) -> int | Decimal:
    precision, scale = sizes(type)
    numerator, denominator = number.as_integer_ratio()
    units, remainder = divmod(numerator * 10**scale, denominator)
    half = 2 ** {"smallint": 15, "integer": 31, "bigint": 63}.get(type, 128)
    if remainder or abs(units) >= 10**precision or not -half <= units < half:
        raise ValueError(number)
    return units if type in INTEGERS else Decimal(f"{units}e-{scale}")


def _moment(text: str, type: str, spelling: Spelling) -> date | time | datetime:
    if spelling.format:
        moment = datetime.strptime(text, spelling.format)
    elif type == "time":
        moment = datetime.combine(date.min, _clock(text))
    else:
        day, *clock = re.split(r",?[ Tt](?=\d\d?:)", text, maxsplit=1)
        moment = datetime.combine(_day(day, spelling.by_people), _clock(*clock or ["0:00"]))
    if type == "timestamptz":
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment.tzinfo or (type == "date" and moment.time() != time.min):
        raise ValueError(text)
    return moment.date() if type == "date" else moment.time() if type == "time" else moment


@lru_cache(10_000)
def _day(text: str, by_people: bool) -> date:
    patterns = ["%Y-%m-%d", *["%Y%m%d"] * (len(text) == 8), *_DATES * by_people]
    readings = set()
    for pattern in patterns:
        with suppress(ValueError):
            readings.add(datetime.strptime(text, pattern).date())
    (day,) = readings  # fails for an ambiguous date such as 01/02/2024
    return day


def _clock(text: str) -> time:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour, minute, second, fraction, half, zone = (part.upper() for part in match.groups(""))
    if half:
        hour = str(datetime.strptime(hour + half, "%I%p").hour)
    zone = zone.replace("UTC", "Z")
    return time.fromisoformat(f"{hour:0>2}:{minute}:{second:0>2}.{fraction:0<6}{zone}")
