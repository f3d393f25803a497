"""What a file's name says: its format, its table and its time."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

FORMATS = {
    "csv": r"(csv|tsv|txt)(\.gz)?",
    "json_lines": r"(jsonl|ndjson)(\.gz)?",
    "parquet": "parquet",
    "workbook": "xls[xmb]?|ods",
}
_ENDING = "|".join(f"(?P<{name}>{ending})" for name, ending in FORMATS.items())
# Four bare digits after the date are a part's number as often as a time.
_DATED = re.compile(
    r"(?is)(.*?)[-_. ]*(?<!\d)(\d{4})([-_]?)(\d\d)\3(\d\d)"
    r"(?:(?:T|[_ -]?(?!\d{4}$))(\d\d)[-:]?(\d\d)(?:[-:]?(\d\d))?Z?)?"
)


@dataclass(frozen=True)
class FileName:
    stem: str  # less the date
    format: str | None  # None if it is not one that we read
    time: datetime | None
    is_plain_text: bool  # which may be a table or a note


def read_name(name: str) -> FileName:
    known = re.fullmatch(rf"(?is)(.+?)\.(?:{_ENDING})", name)
    stem, time = known[1] if known else name.partition(".")[0], None
    if dated := _DATED.fullmatch(stem):
        prefix, year, _, month, day, hour, minute, second = dated.groups("00")
        with suppress(ValueError):
            time = datetime.fromisoformat(f"{year}-{month}-{day}T{hour}:{minute}:{second}Z")
            stem = prefix
    return FileName(stem, known.lastgroup if known else None, time, name.lower().endswith(".txt"))


def is_visible(name: str) -> bool:
    """Less hidden files, Excel's locks, and copies in progress."""
    return not re.search(r"(?i)^[._~]|\.(tmp|part|partial|filepart|crdownload)$", name)
