"""dbt writes several events to its log for each statement."""

from typing import Any

from dbt_common.events import base_types

_parse_dict = vars(base_types)["ParseDict"]


def _fill_event(fields: dict[str, Any], event: Any) -> Any:
    """Uses protobuf's constructor, which is in C. It takes the same fields, except for times."""
    try:
        if "info" not in fields:
            return type(event)(**fields)
        filled = type(event)(info={**fields["info"], "ts": None})
        filled.info.ts.GetCurrentTime()
        return filled
    except (AttributeError, TypeError, ValueError):
        return _parse_dict(fields, event)


REPLACEMENTS = [(base_types, "ParseDict", _fill_event)]
