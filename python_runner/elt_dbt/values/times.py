"""As-of times."""

from datetime import UTC, date, datetime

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
