"""Reads all extracts of one table and lands them together."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from elt_dbt.config import Extract, Lake
from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.deletes import holds_of, with_key
from elt_dbt.ingest.deliveries import TableDeliveries
from elt_dbt.ingest.erased_files import ErasedFile, erasures_of
from elt_dbt.ingest.hash_rules import HashRules
from elt_dbt.ingest.incremental import IncrementalExtract, settings_digest
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import LandedColumn, Manifest, Part, new_id
from elt_dbt.lake.parts import write_parts
from elt_dbt.results import Progress
from elt_dbt.secrets import without_quotations
from elt_dbt.sources.reader import MAX_COLUMNS, Connector, LowerBound, Reader, SourceError, too_wide
from elt_dbt.sources.shape import Shape
from elt_dbt.sources.spool import Spool, Union
from elt_dbt.sources.watermark import Highest
from elt_dbt.values.types import UNKNOWN


@dataclass
class RowMeter:
    """Reports the combined progress of concurrent extracts, and stops them after Ctrl+C."""

    progress: Progress | None
    stop: threading.Event
    _counts: dict[str, tuple[int, int]] = field(default_factory=dict)

    def count(self, table: str, rows: int, estimate: int) -> None:
        if self.stop.is_set():
            raise KeyboardInterrupt
        self._counts[table] = (rows, max(rows, estimate))
        done, total = map(sum, zip(*self._counts.copy().values(), strict=True))
        if self.progress and total:
            self.progress(done, total, f"rows, extracting {table}")


@dataclass(frozen=True)
class Lander:
    connector: Connector
    own: OwnLandings
    lake: Lake
    table: str
    rules: ColumnRules
    hashing: HashRules

    @property
    def archive(self) -> TableArchive:
        return self.own.archive

    @cached_property
    def deliveries(self) -> TableDeliveries:
        return TableDeliveries(self.connector, self.table, self.rules.entry.settings.all_extracts())

    @cached_property
    def erasures(self) -> dict[str, datetime]:
        return erasures_of(self.archive.store, self.rules)

    def land(
        self, as_of: datetime, meter: RowMeter, *, is_dated: bool, base: Landing | None = None
    ) -> Landing | None:
        """Extract the table into the lake, incrementally from `base` if that is possible.

        Returns None if the source has neither rows nor columns.
        """
        self.archive.make_room()
        incremental = IncrementalExtract(base, self.rules) if base else None
        if incremental and not incremental.is_allowed(self.connector.address):
            incremental = None
        attempt = _Attempt(self, as_of, is_dated, incremental, meter)
        manifests = attempt.write_or_remove()
        if incremental and attempt.is_incremental and not incremental.was_enough(manifests):
            attempt.remove_files()
            return self.land(as_of, meter, is_dated=is_dated)
        return self.archive.publish(manifests) if manifests else None

    def land_as(
        self, as_of: datetime, meter: RowMeter, reader: Reader | None = None, **label: Any
    ) -> Landing | None:
        """Land the full table, or the rows of `reader`, with the manifest fields in `label`."""
        self.archive.make_room()
        manifests = _Attempt(self, as_of, False, None, meter, reader).write_or_remove()
        notes, label = label.pop("notes", []), {"format_version": 2, **label}
        manifests = [m.model_copy(update={"notes": notes + m.notes, **label}) for m in manifests]
        return self.archive.publish(manifests) if manifests else None


@dataclass(frozen=True)
class _Reading:
    reader: Reader
    shape: Shape
    bound: LowerBound | None


class _Attempt:
    """One attempt to write a landing's files. The caller publishes the manifests."""

    def __init__(
        self,
        lander: Lander,
        as_of: datetime,
        is_dated: bool,
        incremental: IncrementalExtract | None,
        meter: RowMeter,
        reader: Reader | None = None,
    ) -> None:
        self._lander, self._rules, self._incremental = lander, lander.rules, incremental
        self._id, self._as_of, self._is_dated = new_id(as_of), as_of, is_dated
        self._started, self._meter, self._rows = datetime.now(UTC), meter, 0
        self._readings: dict[str, _Reading] = {}
        self._keys: list[str] = []
        self._reader, self._hashing = reader, lander.hashing.record

    @property
    def is_incremental(self) -> bool:
        return any(reading.bound for reading in self._readings.values())

    def write_or_remove(self) -> list[Manifest]:
        try:
            return self._write_files()
        except BaseException as error:
            self.remove_files()
            if self._hashing and self._readings and isinstance(error, SourceError):
                error.args = (without_quotations(str(error)),)
            raise

    def _write_files(self) -> list[Manifest]:
        """Write each extract's files, and return their manifests.

        A single extract with known types is streamed. Otherwise the rows are spooled to disk until
        the types are known.
        """
        extracts = self._lander.deliveries.extracts_at(self._as_of if self._is_dated else None)
        union, spools = Union(), {}
        with ExitStack() as cleanup:
            for name, extract in extracts.items():
                with self._open(name, extract) as (reading, batches):
                    types = reading.shape.types(reading.reader, reading.bound)
                    if len(extracts) == 1 and types:
                        self._check_hashed_names(types)
                    is_known = types and UNKNOWN not in types.values() and not self._lacking()
                    if len(extracts) == 1 and is_known:
                        return [self._write(name, batches, types)]
                    spools[name] = cleanup.enter_context(
                        closing(Spool(union, reading.reader.origin))
                    )
                    for batch in batches:
                        spools[name].add(batch)
            if union.types:
                self._check_hashed_names(union.types)
            self._complete_columns(union)
            return [self._write(n, spools[n].batches(), union.types) for n in spools if union.types]

    def remove_files(self) -> None:
        with suppress(EltError):  # the next landing removes any files that remain
            for key in self._keys:
                self._lander.archive.store.delete(key)

    @contextmanager
    def _open(self, name: str, extract: Extract) -> Iterator[tuple[_Reading, Iterator[Any]]]:
        when = self._as_of if self._is_dated else None
        given, open = self._reader, self._lander.connector.open
        with nullcontext(given) if given else open(self._lander.table, extract, when) as reader:
            own, secret = reader.own_columns, self._lander.hashing.secret
            shape = Shape(extract, lambda names: [*self._rules.keep(names), *own], secret)
            bound = (
                self._incremental.lower_bound(name, shape, reader) if self._incremental else None
            )
            bound = with_key(bound, self._rules, shape, reader)
            self._readings[name] = _Reading(reader, shape, bound)
            with closing(shape.batches(reader, bound)) as batches, reader.adding_doubts():
                yield self._readings[name], map(self._counted, batches)

    def _counted(self, batch: Any) -> Any:
        self._rows += len(batch)
        estimate = sum(reading.reader.estimate or 0 for reading in self._readings.values())
        self._meter.count(self._rules.entry.node, self._rows, estimate)
        return batch

    @property
    def _rows_name_columns(self) -> bool:
        return any(reading.reader.rows_name_columns for reading in self._readings.values())

    @property
    def _seen_columns(self) -> set[str]:
        return set().union(*(reading.shape.seen for reading in self._readings.values()))

    def _lacking(self) -> dict[str, str]:
        is_database = any(reading.reader.is_database for reading in self._readings.values())
        return {} if is_database else self._rules.lacking(self._seen_columns)

    def _check_hashed_names(self, kept: Iterable[str]) -> None:
        may_vary = not any(reading.reader.is_database for reading in self._readings.values())
        self._lander.hashing.check_names(self._seen_columns, list(kept), may_vary)

    def _complete_columns(self, union: Union) -> None:
        """Fill in the columns and types that the rows do not reveal.

        They come from the settings or from the previous landing.
        """
        last = self._lander.own.last_before(self._as_of)
        earlier = {column.name: column for column in last.columns} if last else {}
        if self._rows_name_columns and (self.is_incremental or not self._rows):
            for name in self._rules.keep(list(earlier)):
                union.add(name, UNKNOWN)
        for name, type in self._lacking().items() if union.types else ():
            union.add(name, type)
        inferred = set().union(*(reading.shape.inferred for reading in self._readings.values()))
        known = {name.lower(): column for name, column in earlier.items()}
        for name, type in union.types.items():
            before = known.get(name.lower())
            had_text = before and before.type == "text" and before.longest
            if type == UNKNOWN:
                union.types[name] = self._rules.declared_type(name) or (
                    before.type if before else "text"
                )
            elif name.lower() in inferred and had_text and type != "binary":
                union.types[name] = "text"  # the history has text, so keep the values' spelling
        if len(union.types) > MAX_COLUMNS:
            raise too_wide("The table")
        if not union.types and (self._rows or not self._rows_name_columns):
            raise RefusedError(
                "No column of the source is left to read. Check exclude_columns and, under follow:"
                " target, the history's columns."
            )

    def _notes_on_names(self) -> list[str]:
        needed = set().union(*(reading.shape.needed for reading in self._readings.values()))
        lacking = self._lacking()
        wrong = self._rules.unknown_names(self._seen_columns, needed, lacking)
        # Dated files and JSON-like rows may gain and lose columns, so they only get a note.
        if wrong and not self._is_dated and not self._rows_name_columns:
            raise RefusedError(f"{wrong[0]} Correct elt.yml, and run elt-dbt discover.")
        nulls = [f"The source has no column {name}, so it is NULL." for name in lacking]
        return [] if self.is_incremental else [*wrong, *nulls]

    def _upload(self, name: str, batches: Iterable[Any], columns: list[LandedColumn]) -> list[Part]:
        archive, parts = self._lander.archive, []
        with closing(write_parts(batches, columns, self._lander.lake, self._id)) as written:
            for part, path in written:
                self._keys.append(f"{archive.latest(name)}/{part.name}")
                archive.store.write(self._keys[-1], path)
                parts.append(part)
        return parts

    def _write(self, name: str, batches: Iterable[Any], types: dict[str, str]) -> Manifest:
        erasures = self._lander.erasures if self._is_dated else {}
        records = [key for key, until in erasures.items() if self._as_of <= until]
        archive = self._lander.archive
        has_batch = bool(records) and any(e.as_of == self._as_of for e in archive.archived())
        erased = ErasedFile(archive.store, self._rules, self._as_of, records, has_batch)
        return erased.noted_in(self._write_rows(name, erased.rows(batches, types), types))

    def _write_rows(self, name: str, batches: Iterable[Any], types: dict[str, str]) -> Manifest:
        lander, reading, notes = self._lander, self._readings[name], self._notes_on_names()
        incremental = self._incremental if self.is_incremental else None
        columns = [LandedColumn(name=column, type=type) for column, type in types.items()]
        watermark = self._rules.watermark_in(types)
        so_far = incremental.watermark(name) if incremental and reading.bound else None
        highest = Highest(watermark, types.get(watermark or "", UNKNOWN), so_far, self._started)
        parts = self._upload(name, highest.watch(batches), columns)
        own, options = set(reading.shape.read), lander.own.options
        if incremental and reading.reader.columns is None:
            own |= incremental.own_columns(name)
        holds = holds_of(self._rules, self.is_incremental)
        return Manifest(
            format_version=2 if holds else 1,
            holds=holds,
            key=self._rules.key_in(types) if holds == "keys" else [],
            id=self._id,
            as_of=self._as_of,
            table=self._rules.entry.name,
            extract=name,
            extracts=list(self._readings),
            origin=lander.own.origin(),
            target=options.target,
            is_target_assumed=not (options.loads or options.is_target_stated),
            follows=incremental.base.id if incremental else None,
            settings=settings_digest(self._rules.entry, lander.connector.address),
            watermark=highest.text(),
            dated_file=reading.reader.dated_file,
            notes=[*filter(None, [reading.reader.note]), *notes],
            doubts=reading.reader.doubts | lander.hashing.doubts(reading.shape),
            hashing=self._hashing,
            file_format=lander.lake.file_format(),
            columns=columns,
            absent=[column for column in types if column.lower() not in own],
            rows=sum(part.rows for part in parts),
            files=parts,
        )
