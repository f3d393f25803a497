"""The manifest of one extract of one landing. See docs/reference/lake-layout.md for the format."""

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
    """Return a new landing ID. Every file name starts with it, so a listing shows the times."""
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
    """The delivery that a landing was read from.

    If it has several parts, the fields are the first part's name, the latest modification time and
    a digest of all checksums.
    """

    name: str
    modified: datetime
    sha256: str
    parts: list[str] = []  # relative to the source's path; release 0.1 recorded none


class Origin(BaseModel):
    """What a landing was read from."""

    source: str
    table: str
    address: str  # for display, without secrets
    digest: str  # of the address and of the read settings that do not change between runs
    is_exact: bool  # whether an equal digest guarantees the same rows
    machine: str | None = None  # a digest of the machine, if the address is local to it


class Loaded(BaseModel):
    """How a landing was loaded into its history. The macro chain_of explains the times."""

    target: str | None
    load: str | None = None
    previous: datetime | None = None
    since: datetime | None = None
    reached: datetime | None = None
    # This landing, or an earlier one, was loaded although changes before it were missing.
    is_short: bool = False


class Captured(BaseModel):
    """The point in the source's log at which a landing ends, and from which changes continue."""

    log: str  # the slot's name
    checkpoint: datetime
    identity: str  # a digest of the table's identity and key
    definition: str | None  # a digest of the table's definition. None if a full extract must follow
    settings: str  # a digest of the settings that affect the history's contents


class Hashing(BaseModel):
    """How a landing's values were hashed. The audit table records the same for each load."""

    columns: list[str]  # under all of their names, in lower case
    version: int  # of the secret
    salt: str
    check: str  # a salted fingerprint of the secret


# The kinds of content that override the `load` setting. See the macro landing_contents.
Holds = Literal["all", "keys", "base", "changes"]
_LOADS = {"all": "full", "keys": "incremental", "base": "full", "changes": "capture"}
# In a landing that holds "keys", this column is 1 for a key-only row, and otherwise NULL.
KEY_ONLY = "_elt_key_only"


class Manifest(BaseModel):
    format_version: Literal[1, 2] = 1  # 2 only if release 0.1 would misread the landing
    id: Annotated[str, Field(pattern=f"^{ID}$")]
    as_of: datetime
    table: str
    extract: str
    extracts: list[str]  # all extracts of the landing
    # Release 0.1 recorded no origin, and recorded a target only if the settings depended on it.
    origin: Origin | None = None
    target: str | None = None  # the target for which it was extracted
    is_target_assumed: bool = False  # under --land-only, the profile's default was taken
    loaded: Loaded | None = None  # once it is archived
    follows: str | None = None  # the landing whose watermark or log position this one started from
    holds: Holds | None = None
    key: list[str] = []  # the key columns, if it holds "keys" or "changes"
    captured: Captured | None = None
    gap: str | None = None  # describes the earlier changes that were not captured
    settings: str  # a digest of the settings that affect what is read
    hashing: Hashing | None = None
    watermark: str | None = None  # the highest value read so far
    dated_file: DatedFile | None = None
    notes: list[str] = []
    # Warnings of a possible misreading, by the setting that settles each.
    doubts: dict[str, str] = {}
    file_format: FileFormat
    columns: list[LandedColumn]
    absent: list[str] = []  # the columns that only the other extracts have
    rows: int
    files: list[Part]
    erased: int | None = None  # how many rows erasures removed; 0 if they only blanked values
    blanked: list[str] = []  # the columns in which an erasure has blanked values
    # When the landing arrived in its folder, if an erasure has rewritten the manifest since.
    came: datetime | None = None

    @property
    def remarks(self) -> list[str]:
        return [*self.notes, *self.doubts.values()]

    def after_erasure(
        self, removed: int, blanked: Iterable[str], came: datetime | None
    ) -> "Manifest":
        """Return the manifest after an erasure.

        Notes and doubts are dropped, because they may quote any row. A dated file's manifest gets
        version 2, because release 0.1 would read the file again and restore the erased values.
        """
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
        """Return the landing's load mode, given the table's current `load` setting."""
        return _LOADS[self.holds] if self.holds else setting
