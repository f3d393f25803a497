"""What dbt writes down: several events in its log for each statement, and its JSON artifacts."""

import json
from logging import LogRecord
from logging.handlers import RotatingFileHandler
from typing import Any

from dbt.artifacts.schemas import base as artifacts
from dbt_common.clients.system import write_file
from dbt_common.events import base_types, logger
from dbt_common.utils.encoding import JSONEncoder

_parse_dict = vars(base_types)["ParseDict"]


def _fill_event(fields: dict[str, Any], event: Any) -> Any:
    """By protobuf's constructor, which is in C. It takes all that JSON does but a time as text."""
    try:
        if "info" not in fields:
            return type(event)(**fields)
        filled = type(event)(info={**fields["info"], "ts": None})
        filled.info.ts.GetCurrentTime()
        return filled
    except (AttributeError, TypeError, ValueError):
        return _parse_dict(fields, event)


class _LogFile(RotatingFileHandler):
    def shouldRollover(self, record: LogRecord) -> int:
        """The full test makes four system calls, while the other threads wait to log."""
        is_small = self.stream and self.stream.seekable() and self.stream.tell() < self.maxBytes
        return not is_small and super().shouldRollover(record)


def _write_json(path: str, data: dict[str, Any]) -> Any:
    """Only `dumps` uses the encoder that is in C."""
    return write_file(path, json.dumps(data, cls=JSONEncoder))


REPLACEMENTS = [
    (base_types, "ParseDict", _fill_event),
    (logger, "RotatingFileHandler", _LogFile),
    (artifacts, "write_json", _write_json),
]
