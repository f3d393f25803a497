"""Lists a table's deliveries, and notices files that changed after they were loaded."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import DatedFile
from elt_dbt.sources.reader import FEED_START, Connector, Delivery, MissingTableError
from elt_dbt.values.times import spell_time

# Each check reads a manifest, so beyond this many batches, only those with a modified file are
# checked.
_RECENT = 50


@dataclass(frozen=True)
class TableDeliveries:
    connector: Connector
    table: str
    extracts: Mapping[str, Extract]

    @cached_property
    def _by_extract(self) -> dict[str, Mapping[datetime | None, Delivery]]:
        found = {n: self.connector.deliveries(self.table, e) for n, e in self.extracts.items()}
        return {name: each for name, each in found.items() if each is not None}

    @cached_property
    def _unmatched(self) -> str | None:
        """The table's file patterns, if it has any and no file matches them."""
        patterns = [pattern for extract in self.extracts.values() for pattern in extract.files]
        return " or ".join(patterns) if patterns and not any(self._by_extract.values()) else None

    def dated(self) -> dict[datetime, str] | None:
        """Map each delivery's time to its display name. Returns None if the files are undated."""
        undated = [None in each for each in self._by_extract.values() if each]
        has_pattern = any(each.has_date_pattern for each in self.extracts.values())
        if self._unmatched and not has_pattern:
            if any(extract.of_table.is_feed for extract in self.extracts.values()):
                return None  # a feed's files may be removed once they are loaded
            raise MissingTableError(f"file {self._unmatched}")
        if not self._by_extract or (undated and all(undated)):
            return None
        if any(undated):
            raise RefusedError(
                "Only some of this table's extracts are dated files. Make them two tables."
            )
        found = self._by_extract.values()
        return {time: one.shown for each in found for time, one in each.items() if time}

    def awaited(self, time: datetime | None) -> str | None:
        """Describe the file that the delivery at `time` is waiting for, if there is one."""
        if self._unmatched:
            return f"a file like {self._unmatched}"
        deliveries = (each[time] for each in self._by_extract.values() if time in each)
        return next(filter(None, (delivery.awaited for delivery in deliveries)), None)

    def extracts_at(self, time: datetime | None) -> dict[str, Extract]:
        """Return the extracts to read at `time`.

        A change feed's initial load may be a separate extract, which has no later files.
        """
        if not time:
            return dict(self.extracts)
        if time == FEED_START:
            return {n: e for n, e in self.extracts.items() if time in self._by_extract[n]}
        return {n: e for n, e in self.extracts.items() if not self._only_begins_a_feed(n)}

    def _only_begins_a_feed(self, name: str) -> bool:
        """Whether the extract is only a feed's initial load, whose files may be gone by now."""
        extract, times = self.extracts[name], self._by_extract[name].keys()
        is_first = times == {FEED_START} or not (times or extract.date_pattern)
        return extract.of_table.is_feed and bool(extract.files) and is_first

    def doubts(self) -> dict[str, str]:
        found = (self.connector.doubts(self.table, self.extracts[n]) for n in self._by_extract)
        return {setting: text for each in found for setting, text in each.items()}

    def changes(self, own: OwnLandings, load: str) -> Iterator[str]:
        """Yield a warning for each file that arrived or changed after its delivery was loaded."""
        newest = next(own.newest_first(), None)
        select = f"--select {own.archive.name}_hist"
        undo = f"run elt-dbt undo {select} until that load is taken back, and then run again"
        # With load: append, a later date would add the same rows a second time.
        way = undo if load == "append" else "give it a later date"
        for age, landing in enumerate(reversed(own.archive.archived())):
            for name, found in self._by_extract.items():
                if not (delivery := found.get(landing.as_of)):
                    continue
                is_touched = _is_touched(delivery, landing)
                is_watched = landing is newest or landing.as_of == FEED_START
                is_watched = is_watched or (is_touched and load == "append")
                if not is_watched and not (delivery.is_in_parts and (is_touched or age < _RECENT)):
                    continue
                manifests = landing.manifests if own.is_own(landing) and landing.is_whole else {}
                if not (landed := name in manifests and manifests[name].dated_file):
                    continue
                if late := _late_part(delivery, landed):
                    yield (
                        f"{late} came after the delivery of {spell_time(landing.as_of)} was loaded,"
                        f" and is not in the history. To load it, {undo}. Otherwise move it away."
                        " With ready_file, a delivery waits until it is whole."
                    )
                elif is_watched and self._is_rewritten(delivery, landed):
                    yield (
                        f"{delivery.shown} has changed since it was loaded, and a dated file is"
                        f" loaded once. To load it, {way}."
                    )

    def _is_rewritten(self, delivery: Delivery, landed: DatedFile) -> bool:
        """Whether the delivery's content has changed. Removing some of its parts does not count."""
        is_touched = max(file.modified for file in delivery.files) != landed.modified
        is_whole = len(delivery.files) == max(len(landed.parts), 1)
        return is_touched and is_whole and self.connector.checksum(delivery) != landed.sha256


def _is_touched(delivery: Delivery, landing: Landing) -> bool:
    archived = max(folder.published or landing.as_of for folder in landing.folders)
    return any(file.modified > archived for file in delivery.files)


def _late_part(delivery: Delivery, landed: DatedFile) -> str | None:
    if not delivery.is_in_parts and len(landed.parts) < 2:
        return None
    loaded = Counter(map(_identity, landed.parts or [landed.name]))
    late = Counter(_identity(file.key) for file in delivery.files) - loaded
    keys = (file.key for file in delivery.files if file.key not in landed.parts)
    return next((key for key in keys if _identity(key) in late), None)


def _identity(key: str) -> tuple[str, ...]:
    """Identify a file by its partition and name, so that a delivery can move to another folder."""
    *folders, name = key.split("/")
    return *(folder for folder in folders if "=" in folder), name
