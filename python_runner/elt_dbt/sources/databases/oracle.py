"""Oracle, whose driver drops offsets and nanoseconds, and rounds some numbers."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import sqlalchemy as sa

from elt_dbt.sources.databases.time_text import TimeText
from elt_dbt.sources.databases.vendor import Vendor
from elt_dbt.sources.reader import LowerBound
from elt_dbt.values.types import UNKNOWN, decimal_type

_SECONDS = "YYYY-MM-DD HH24:MI:SS"
_FLOATING = -127  # the scale of a FLOAT, and of a NUMBER without a size


class Oracle(Vendor):
    session = (
        "alter session set time_zone = '+00:00'",
        "alter session set nls_calendar = 'GREGORIAN'",
    )

    def read_as(self, value: Any, declared: Any, described: Sequence[Any]) -> tuple[str, Any]:
        _, kind, _, _, precision, scale, _ = described
        match _type_name(kind):
            case "NUMBER":
                is_sized = declared is not None and precision and scale != _FLOATING
                return decimal_type(precision, scale) if is_sized else UNKNOWN, value
            case "DATE":
                return "timestamp", _spelled(value, fraction="")
            case "TIMESTAMP":
                return "timestamp", _spelled(value)
            case "TIMESTAMP_TZ":
                return "timestamptz", _spelled(sa.func.sys_extract_utc(value), is_utc=True)
            case "TIMESTAMP_LTZ":  # it is spelled in the session's zone
                return "timestamptz", _spelled(value, is_utc=True)
            case "INTERVAL_DS" | "INTERVAL_YM":
                return "text", sa.func.to_char(value)
            case "JSON":
                clob = value.op("returning")(sa.literal_column("clob"))
                return "text", sa.func.json_serialize(clob)
            case "RAW" | "LONG_RAW":
                return "binary", value
        return super().read_as(value, declared, described)

    def survives_case(self, described: Sequence[Any]) -> bool:
        return not _type_name(described[1]).startswith("LONG")  # no expression accepts a LONG

    def bound_value(self, bound: LowerBound) -> Any:
        """Use whole seconds, because a DATE's index cannot serve a comparison with a TIMESTAMP."""
        if bound.type not in ("timestamp", "timestamptz"):
            return super().bound_value(bound)
        text = bound.value.isoformat(" ", "seconds")
        if bound.type == "timestamp":
            return sa.func.to_date(text, sa.literal_column(f"'{_SECONDS}'"))
        return sa.func.to_timestamp_tz(text, sa.literal_column(f"'{_SECONDS}TZH:TZM'"))

    def batches(
        self, connection: sa.Connection, select: Any, names: list[str], doubts: dict[str, str]
    ) -> Iterator[Any]:
        driver: Any = connection.connection.dbapi_connection
        driver.outputtypehandler = partial(_fetch_exactly, driver.outputtypehandler)
        return super().batches(connection, select, names, doubts)


def _type_name(kind: Any) -> str:
    return str(getattr(kind, "name", "")).removeprefix("DB_TYPE_")


def _spelled(value: Any, fraction: str = ".FF9", is_utc: bool = False) -> Any:
    """Format a time with the year's sign, or 44 BC would be read as AD 44."""
    pattern: Any = sa.literal_column(f"'S{_SECONDS}{fraction}'")
    return sa.func.to_char(value, pattern, type_=TimeText(is_utc))


def _fetch_exactly(
    usual: Any, cursor: Any, name: str, kind: Any, size: int, precision: int, scale: int
) -> Any:
    """SQLAlchemy's usual handler fetches LOBs whole, but some numbers as floats."""
    if _type_name(kind) == "NUMBER":
        return cursor.var(Decimal, arraysize=cursor.arraysize, outconverter=_plain_number)
    if _type_name(kind) == "VARCHAR":  # under an IS JSON constraint, the driver would parse it
        return cursor.var(kind, size, arraysize=cursor.arraysize)
    return usual(cursor, name, kind, size, precision, scale)


def _plain_number(number: Decimal) -> int | Decimal:
    return int(number) if number == number.to_integral_value() else number
