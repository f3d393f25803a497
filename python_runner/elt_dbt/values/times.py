"""As-of times and ages."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, timedelta

from elt_dbt.errors import ConfigError

UNIT_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}


def parse_as_of(value: str | date, subject: str = "The as-of time") -> datetime:
    try:
        time = datetime.fromisoformat(str(value).strip().upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ConfigError(
            f"{subject} {value} is not an ISO date or time. Write it like 2024-01-31 or"
            " 2024-01-31T18:00:00Z."
        ) from None


def read_age(text: str) -> timedelta | None:
    """Parse an age in seconds, minutes, hours, days or weeks, which all have a fixed length."""
    unit = "(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?"
    match = re.fullmatch(rf"(\d{{1,7}}(?:\.\d+)?) *{unit}", text.strip().lower())
    if not match or match[0].endswith("ms"):
        return None
    return timedelta(seconds=float(match[1]) * UNIT_SECONDS[match[2][0]])


def time_ago(text: str, now: datetime) -> datetime | None:
    """Return the time that lies an age before `now`. Months and years follow the calendar."""
    match = re.fullmatch(r"(\d{1,7}) *(mo|month|y|yr|year)s?", text.strip().lower())
    age = read_age(text)
    try:
        if match:
            return _months_before(now, int(match[1]) * (12 if match[2][0] == "y" else 1))
        return None if age is None else now - age
    except (ValueError, OverflowError):  # before the year 1
        return None


def _months_before(time: datetime, months: int) -> datetime:
    year, month = divmod(time.year * 12 + time.month - 1 - months, 12)
    return time.replace(year, month + 1, min(time.day, monthrange(year, month + 1)[1]))


def spell_time(time: datetime) -> str:
    return f"{time.replace(tzinfo=None).isoformat(' ', 'seconds')} UTC"


def json_time(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def spell_age(seconds: int | None) -> str:
    if seconds is None:
        return ""
    units = {unit: UNIT_SECONDS[unit] for unit in "dhm"}
    return next(
        (f"{seconds // n}{unit}" for unit, n in units.items() if seconds >= 2 * n), f"{seconds}s"
    )
