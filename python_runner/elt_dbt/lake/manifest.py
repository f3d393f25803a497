"""What the lake records about one extract of one landing. docs/reference/lake.md has the format."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from elt_dbt.config import FileFormat
from elt_dbt.values.type_names import TYPES

MANIFEST = "manifest.json"
ID = r"[0-9]{20}_[0-9a-f]{8}"


def new_id(as_of: datetime) -> str:
    """It starts the name of each of the landing's files, so a listing tells their time."""
    return f"{as_of.year:04}{as_of:%m%d%H%M%S%f}_{uuid.uuid4().hex[:8]}"


def time_of(landing_id: str) -> datetime:
    return datetime.strptime(landing_id[:20], "%Y%m%d%H%M%S%f").replace(tzinfo=UTC)


class LandedColumn(BaseModel):
    name: str
    type: Annotated[str, Field(pattern=rf"^({'|'.join(TYPES)}|decimal\(\d+,\d+\))$")]
    nulls: int = 0
    empties: int = 0
    has_zero_byte: bool = False  # in text
    longest: int = 0  # in bytes, of text and binary values


class Part(BaseModel):
    name: str
    rows: int
    bytes: int
    sha256: str


class DatedFile(BaseModel):
    """A delivery. Of several parts, the first's name, the latest time and a digest of theirs."""

    name: str
    modified: datetime
    sha256: str
    parts: list[str] = []  # below the source's path; the first release recorded none


class Origin(BaseModel):
    """What a landing was read from."""

    source: str
    table: str
    address: str  # for people, and without secrets
    digest: str  # of the address and what is read there, as far as every run reads the same
    is_exact: bool  # whether that is all, so that an equal digest means the same rows
    machine: str | None = None  # a digest too, if the address means another place elsewhere


class Loaded(BaseModel):
    """How a landing came into its history. The macro chain_of explains the times."""

    target: str | None
    load: str | None = None
    previous: datetime | None = None
    since: datetime | None = None
    reached: datetime | None = None
    is_short: bool = False  # it, or one before it, was loaded on top of less than it follows


class Captured(BaseModel):
    """Where in its source's log a landing ends, so that changes can follow it."""

    log: str  # the slot's name
    checkpoint: datetime
    identity: str  # a digest of which table it is, and by which key
    definition: str | None  # a digest of the table's. None if a whole read has to follow.
    settings: str  # a digest of those that decide what its history holds


class Hashing(BaseModel):
    """How a landing's values were hashed. The audit keeps the same of each load."""

    columns: list[str]  # under all of their names, in lower case
    version: int  # of the secret
    salt: str
    check: str  # of the secret, with that salt


# What a landing holds, where that decides how it is loaded. The macro landing_contents says how.
Holds = Literal["all", "keys", "base", "changes"]
_LOADS = {"all": "full", "keys": "incremental", "base": "full", "changes": "capture"}
KEY_ONLY = "_elt_key_only"  # a column of "keys": 1 if the row has only its key, and otherwise NULL


class Manifest(BaseModel):
    format_version: Literal[1, 2] = 1  # 2 only with what the first release would miss
    id: Annotated[str, Field(pattern=f"^{ID}$")]
    as_of: datetime
    table: str
    extract: str
    extracts: list[str]  # all that the landing has
    # The first release recorded no origin, and a target only if the settings depended on it.
    origin: Origin | None = None
    target: str | None = None  # for which it was read
    is_target_assumed: bool = False  # under --land-only, the profile's default was taken
    loaded: Loaded | None = None  # once it is archived
    follows: str | None = None  # of an incremental extract, the landing whose watermark it took
    holds: Holds | None = None
    key: list[str] = []  # of "keys" and "changes", the columns that every row has
    captured: Captured | None = None
    gap: str | None = None  # says which changes before it were not captured
    settings: str  # a digest of those that decide what is read
    hashing: Hashing | None = None
    watermark: str | None = None  # the highest value read so far
    dated_file: DatedFile | None = None
    notes: list[str] = []
    doubts: dict[str, str] = {}  # of how it was read, by the setting that decides
    file_format: FileFormat
    columns: list[LandedColumn]
    absent: list[str] = []  # the columns that only the other extracts have
    rows: int
    files: list[Part]
    erased: int | None = None  # how many more rows it had. 0 if values were only blanked.
    blanked: list[str] = []  # the columns in which an erasure has blanked values
    came: datetime | None = None  # into its folder, if an erasure has replaced the manifest since

    @property
    def remarks(self) -> list[str]:
        return [*self.notes, *self.doubts.values()]

    def after_erasure(
        self, removed: int, blanked: Iterable[str], came: datetime | None
    ) -> "Manifest":
        """Its remarks may quote any row. The first release would read a dated file again."""
        version = 2 if self.dated_file else self.format_version
        erased: dict[str, object] = {
            "erased": (self.erased or 0) + removed,
            "came": self.came or came,
        }
        erased["blanked"] = sorted({*self.blanked, *blanked})
        return self.model_copy(
            update={"format_version": version, "notes": [], "doubts": {}, **erased}
        )

    def load_under(self, setting: str) -> str:
        """How it is loaded, if that is today's setting `load`."""
        return _LOADS[self.holds] if self.holds else setting
