"""Records in the lake how far each source's log has been read for each target."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, ValidationError

from elt_dbt.errors import EltError, MissingFileError
from elt_dbt.lake.storage.store import Store
from elt_dbt.names import digest, plain_name
from elt_dbt.sources.capture.log import Position

FOLDER = "_capture"
TICK = timedelta(microseconds=1)


class Checkpoint(BaseModel):
    """The moment at which one run read the source.

    It is kept so that a table which has fallen behind gives its commits the same times as the other
    tables did.
    """

    time: datetime  # the as-of time of the run's landings, later than every commit that it saw
    clock: datetime  # when the checkpoint was taken
    offset: timedelta  # added to the source's times if its clock differs from ours
    position: Position
    doubt: str | None = None  # a reason why every table also needs a full extract


class Checkpoints(BaseModel):
    format_version: Literal[2] = 2
    source: str
    target: str
    log: str = ""  # the slot's name
    kept: list[Checkpoint] = []  # oldest first, back to the table that is furthest behind
    tables: dict[str, datetime] = {}  # the time of each table's last landed checkpoint
    released: Position | None = None  # the source may discard its log up to here

    def index(self, time: datetime) -> int | None:
        return next((n for n, each in enumerate(self.kept) if each.time == time), None)

    def save(self, store: Store) -> None:
        store.write(key_of(self.source, self.target), self.model_dump_json(indent=2).encode())


class Calendar:
    """Gives commits strictly increasing times in log order.

    Their own timestamps can be equal or run backwards.
    """

    def __init__(self, checkpoints: list[Checkpoint]) -> None:
        self._checkpoints = checkpoints
        # The first checkpoint's commits are never loaded, because no table starts before it.
        self._latest = [checkpoints[0].clock - 2 * TICK, *(c.time for c in checkpoints[:-1])]

    def date(self, seen_by: int, committed: datetime) -> datetime:
        checkpoint = self._checkpoints[seen_by]
        time = min(committed + checkpoint.offset, checkpoint.clock)
        self._latest[seen_by] = max(time, self._latest[seen_by] + TICK)
        return self._latest[seen_by]

    def end(self) -> datetime:
        """Return the last checkpoint's time, with a tick to spare for changes before a full
        extract.
        """
        return max(self._checkpoints[-1].clock, self._latest[-1] + 2 * TICK)


def key_of(source: str, target: str) -> str:
    return f"{FOLDER}/{source}/{plain_name('', target)}_{digest(target)}.json"


def read_checkpoints(store: Store, source: str, target: str) -> Checkpoints:
    """Read the checkpoints.

    If they are missing or damaged, return an empty set. Every table then gets a full extract and
    reports a gap.
    """
    with suppress(MissingFileError):
        key = key_of(source, target)
        try:
            return Checkpoints.model_validate_json(store.read(key))
        except ValidationError as invalid:
            if invalid.errors()[0]["loc"] == ("format_version",):
                raise EltError(
                    f"A newer elt-dbt wrote {store.show(key)}. Upgrade elt-dbt."
                ) from None
    return Checkpoints(source=source, target=target)


def abandoned_slots(store: Store, captured: Collection[str], target: str) -> list[str]:
    """Return a warning for each source that is no longer captured but still has a slot."""
    warnings = []
    with suppress(EltError):  # a run may have no right to list the lake
        for file in store.files_below(FOLDER):
            source = file.folder.rpartition("/")[2]
            if source not in captured and file.key == key_of(source, target):
                slot = read_checkpoints(store, source, target).log
                warnings.append(
                    f"{source} is no longer captured, and the slot {slot} keeps its server's log"
                    f" until the disk is full. Run elt-dbt capture {source} --drop --target"
                    f" {target} while elt.yml has that source. Otherwise have the server run select"
                    f" pg_drop_replication_slot('{slot}'), and delete {store.show(file.key)}."
                )
    return warnings
