"""Derives a file's format, table, time and partition from its path."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from urllib.parse import unquote

from elt_dbt.lake.storage.store import StoredFile
from elt_dbt.values.date_pattern import FoundTime, find_times

FORMATS = {
    "csv": r"(csv|tsv|txt)(\.gz)?",
    "json_lines": r"(jsonl|ndjson)(\.gz)?",
    "json": r"json(\.gz)?",
    "parquet": "parquet",
    "excel": "xls[xmb]?|ods",
}
_ENDING = "|".join(f"(?P<{name}>{ending})" for name, ending in FORMATS.items())
# Four digits right after the date are not read as a time, since they may be a part's number.
_DATED = re.compile(
    r"(?is)(.*?)[-_. ]*(?<!\d)(\d{4})([-_]?)(\d\d)\3(\d\d)"
    r"(?:(?:T|[_ -]?(?!\d{4}$))(\d\d)[-:]?(\d\d)(?:[-:]?(\d\d))?Z?)?"
)
_YEAR, _MONTH = "(?:19|20)[0-9]{2}", "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = re.compile(
    rf"(?i)(?<!\d)(?:\d\d?([-_./])\d\d?\1(?:{_YEAR}|\d\d)|[0-3]\d[0-3]\d{_YEAR}"
    rf"|{_YEAR}[-_./]?(?:0[1-9]|1[0-2])\d*|\d\d?[-_ ]?{_MONTH}[-_ ]?{_YEAR}"
    rf"|(?<![a-z]){_MONTH}[-_ ]?(?:\d\d?[-_, ]+)?{_YEAR})(?!\d)"
)
# Random ids, whose digits may happen to spell a date, and the id of a query in Athena or Trino.
_ID = re.compile(
    r"(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|^\d{8}_\d{6}_\d{5}_[a-z0-9]{5}(?=[-_])"
)
# The names that tools give to the parts of an export, after each ID is replaced by #.
_PARTS = (
    r"(.*[-_.])?part([-_][rm])?[-_.]?(\d+|#)([-_.].*)?",  # Spark, Hadoop, Glue, Dask, Redshift
    r"#([-_].*)?",  # Athena, Trino, Arrow
    r"data(_#)?((_(0|[1-9]\d{0,2})){3}|_(0|[1-9]\d{0,2}))?(?<!data)(\..*)?",  # Snowflake, DuckDB
    r"0\d{5}_\d+(_copy_\d+)?",  # Hive
    r"(.*\D)?0{6}\d{6}|0{4}\d{4}",  # BigQuery, Polars
    r".+\+\d+\+\d{10}",  # Kafka Connect
    r"load0[0-9a-f]{4,7}",  # AWS DMS
)
_PART = re.compile("|".join(_PARTS), re.I)
COPY = re.compile(r"(?i)([-_. ]+(bak|backup|old|orig|copy( \d+)?)| \(\d+\))$")  # a backup's suffix
_UNFINISHED = re.compile(r"(?i)\.(tmp|part|partial|filepart|crdownload)$")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class NamedFile:
    stored: StoredFile
    stem: str  # the name without its date and ending
    format: str | None  # None if it is not one that we read
    # Whether the ending suggests data. A .txt or .json file may also be a note or a manifest.
    ending: Literal["data", "txt", "json", "other"]
    times: frozenset[datetime]  # several if the pattern finds more than one
    is_part: bool
    looks_dated: bool  # the path seems to have a date, but none was read
    is_misdated: bool  # it fits the pattern, but there is no such day
    partition: dict[str, str | None]
    dated_folders: list[str]  # the folders in which the pattern found the date
    is_astray: bool  # in a subfolder that is neither a partition nor a part of its date

    @property
    def key(self) -> str:
        return self.stored.key

    @property
    def time(self) -> datetime | None:
        return min(self.times, default=None)

    @property
    def is_manifest(self) -> bool:
        return self.ending in ("json", "other") and "manifest" in self.stored.name.lower()


@dataclass(frozen=True)
class Naming:
    date_pattern: str | None = None
    file_format: str | None = None
    overrides_endings: bool = False  # if False, file_format applies only to ambiguous endings

    @property
    def has_pattern(self) -> bool:
        return self.date_pattern not in (None, "none")

    def read(self, file: StoredFile) -> NamedFile:
        known = re.fullmatch(rf"(?is)(.+?)\.(?:{_ENDING})", file.name)
        found = find_times(str(self.date_pattern), file.key) if self.has_pattern else []
        found = [each for each in found if each.time] or found
        stem, times = self._stem_and_times(file, known[1] if known else None, found)
        format = known.lastgroup if known else None
        ending = _ending(file.name, format)
        if self.file_format and (self.overrides_endings or ending in ("txt", "other")):
            format = self.file_format
        if ending == self.file_format:  # so that .json files count as data like the others
            ending = "other"
        folders = _folders_beside(file.key, found)
        own = _ID.sub("#", stem)
        # A key=value folder becomes a column, so a date in it is not lost.
        rest = "/".join([*(name for _, name in folders if not is_partition(name)), own])
        looks_dated = not times and self.date_pattern != "none" and bool(_LIKE_A_DATE.search(rest))
        return NamedFile(
            stored=file,
            stem=stem,
            format=format,
            ending=ending,
            times=frozenset(times),
            is_part=bool(_PART.fullmatch(own))
            and not (_LIKE_A_DATE.search(own) or COPY.search(own)),
            is_misdated=bool(found) and not times,
            looks_dated=looks_dated,
            partition=dict(_partition(name) for _, name in folders if is_partition(name)),
            dated_folders=[f[1] for f in enumerate(file.key.split("/")[:-1]) if f not in folders],
            is_astray=any(depth and not is_partition(name) for depth, name in folders),
        )

    def _stem_and_times(
        self, file: StoredFile, stem: str | None, found: list[FoundTime]
    ) -> tuple[str, set[datetime]]:
        times = {each.time for each in found if each.time}
        offset = len(file.key) - len(file.name)
        span = (found[-1].start, found[-1].end) if found else (0, 0)
        start, end = (max(place - offset, 0) for place in span)
        stem = stem or file.name[:end] + file.name[end:].partition(".")[0]
        if found:
            pieces = (stem[:start].strip("-_. "), stem[end:].strip("-_. "))
            return "_".join(filter(None, pieces)), times
        if self.date_pattern == "none" or _ID.fullmatch(stem[-36:]):
            return stem, set()
        if dated := _DATED.fullmatch(stem):
            prefix, year, _, month, day, hour, minute, second = dated.groups("00")
            with suppress(ValueError):
                time = datetime.fromisoformat(f"{year}-{month}-{day}T{hour}:{minute}:{second}Z")
                return prefix, {time}
        return stem, set()


def is_visible(path: str) -> bool:
    """False for hidden files and folders, Excel's lock files and copies in progress."""
    return not re.search(r"(^|/)[._~]", path) and not _UNFINISHED.search(path)


def is_unfinished(path: str) -> bool:
    """Whether a file is still being written, as in Hadoop's and Spark's temporary folders."""
    return bool(_UNFINISHED.search(path) or re.search(r"(^|/)(_temporary/|\.spark-staging)", path))


def is_partition(folder: str) -> bool:
    return bool(re.fullmatch("[^=]+=.*", folder))


def _ending(name: str, format: str | None) -> Literal["data", "txt", "json", "other"]:
    if not format:
        return "other"
    return "json" if format == "json" else "txt" if name.lower().endswith(".txt") else "data"


def _folders_beside(key: str, found: list[FoundTime]) -> list[tuple[int, str]]:
    """The folders of a path that hold no part of its date, each with its depth."""
    dates = [each for each in found if each.time]
    return [
        (depth, folder[0])
        for depth, folder in enumerate(re.finditer("[^/]+(?=/)", key))
        if not any(date.start < folder.end() and folder.start() < date.end for date in dates)
    ]


def _partition(folder: str) -> tuple[str, str | None]:
    name, _, value = folder.partition("=")
    return unquote(name), None if value == _NULL_PARTITION else unquote(value)
