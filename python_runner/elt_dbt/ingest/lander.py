"""Reads all extracts of one table and lands them together."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from elt_dbt.config import Extract, Lake
from elt_dbt.errors import EltError, RefusedError
from elt_dbt.ingest.narrowing import Narrowing, settings_digest
from elt_dbt.ingest.wanted import Wanted
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import LandedColumn, Manifest, new_id
from elt_dbt.lake.parts import write_parts
from elt_dbt.lake.shelf import Shelf
from elt_dbt.sources.reader import MAX_COLUMNS, Connector, Floor, Reader, too_wide
from elt_dbt.sources.shape import Shape
from elt_dbt.sources.spool import Spool, Union
from elt_dbt.sources.watermark import Highest
from elt_dbt.values.types import UNKNOWN

OnRows = Callable[[int, int], None]  # the rows read so far, and an estimate of all


@dataclass(frozen=True)
class Lander:
    connector: Connector
    shelf: Shelf
    lake: Lake
    table: str
    wanted: Wanted
    target: str | None

    @property
    def extracts(self) -> dict[str, Extract]:
        return self.wanted.entry.settings.all_extracts()

    def land(
        self, as_of: datetime, on_rows: OnRows, *, is_dated: bool, base: Landing | None = None
    ) -> Landing | None:
        """With a `base`, from its watermark on. None if there is neither a row nor a column."""
        self.shelf.make_room()
        narrowing = Narrowing(base, self.wanted) if base else None
        if narrowing and not narrowing.is_allowed(self.connector.address):
            narrowing = None
        attempt = _Attempt(self, as_of, is_dated, narrowing, on_rows)
        try:
            manifests = attempt.write_files()
        except BaseException:
            attempt.remove_files()
            raise
        if narrowing and attempt.is_narrowed and not narrowing.was_enough(manifests):
            attempt.remove_files()
            return self.land(as_of, on_rows, is_dated=is_dated)
        return self.shelf.publish(manifests) if manifests else None


@dataclass(frozen=True)
class _Reading:
    reader: Reader
    shape: Shape
    floor: Floor | None


class _Attempt:
    def __init__(
        self,
        lander: Lander,
        as_of: datetime,
        is_dated: bool,
        narrowing: Narrowing | None,
        on_rows: OnRows,
    ) -> None:
        self._lander, self._wanted, self._narrowing = lander, lander.wanted, narrowing
        self._id, self._as_of, self._is_dated = new_id(as_of), as_of, is_dated
        self._started, self._on_rows, self._rows = datetime.now(UTC), on_rows, 0
        self._readings: dict[str, _Reading] = {}
        self._keys: list[str] = []

    @property
    def is_narrowed(self) -> bool:
        return any(reading.floor for reading in self._readings.values())

    def write_files(self) -> list[Manifest]:
        """Straight through if the types are known beforehand, and otherwise by way of the disk."""
        extracts, union, spools = self._lander.extracts, Union(), {}
        with ExitStack() as cleanup:
            for name, extract in extracts.items():
                with self._open(name, extract) as (reading, batches):
                    types = reading.shape.types(reading.reader)
                    if len(extracts) == 1 and types and UNKNOWN not in types.values():
                        return [self._write(name, batches, types)]
                    spools[name] = cleanup.enter_context(
                        closing(Spool(union, reading.reader.origin))
                    )
                    for batch in batches:
                        spools[name].add(batch)
            self._complete(union)
            return [self._write(n, spools[n].batches(), union.types) for n in spools if union.types]

    def remove_files(self) -> None:
        with suppress(EltError):  # the next landing removes what is left
            for key in self._keys:
                self._lander.shelf.store.delete(key)

    @contextmanager
    def _open(self, name: str, extract: Extract) -> Iterator[tuple[_Reading, Iterator[Any]]]:
        when = self._as_of if self._is_dated else None
        with self._lander.connector.open(self._lander.table, extract, when) as reader:
            shape = Shape(extract, self._wanted.keep)
            floor = self._narrowing.floor(name, shape, reader) if self._narrowing else None
            self._readings[name] = _Reading(reader, shape, floor)
            with closing(shape.batches(reader, floor)) as batches:
                yield self._readings[name], map(self._counted, batches)

    def _counted(self, batch: Any) -> Any:
        self._rows += len(batch)
        estimate = sum(reading.reader.estimate or 0 for reading in self._readings.values())
        self._on_rows(self._rows, max(self._rows, estimate))
        return batch

    @property
    def _rows_name_columns(self) -> bool:
        return any(reading.reader.columns is None for reading in self._readings.values())

    def _complete(self, union: Union) -> None:
        """What these rows do not show is taken from the settings, or from the last landing."""
        last = self._lander.shelf.last_before(self._as_of)
        earlier = {column.name: column for column in last.columns} if last else {}
        if self._rows_name_columns and (self.is_narrowed or not self._rows):
            for name in self._wanted.keep(list(earlier)):
                union.add(name, UNKNOWN)
        inferred = set().union(*(reading.shape.inferred for reading in self._readings.values()))
        known = {name.lower(): column for name, column in earlier.items()}
        for name, type in union.types.items():
            before = known.get(name.lower())
            if type == UNKNOWN:
                union.types[name] = self._wanted.declared_type(name) or (
                    before.type if before else "text"
                )
            elif (
                name.lower() in inferred
                and before
                and before.type == "text"
                and before.longest
                and type != "binary"
            ):
                union.types[name] = "text"  # as the history has it, in the same spelling
        if len(union.types) > MAX_COLUMNS:
            raise too_wide("The table")
        if not union.types and (self._rows or not self._rows_name_columns):
            raise RefusedError(
                "No column of the source is left to read. Check exclude_columns and, under follow:"
                " target, the history's columns."
            )

    def _unknown_names(self) -> list[str]:
        met = set().union(*(reading.shape.seen for reading in self._readings.values()))
        unknown = self._wanted.unknown_names(met)
        # In dated files, and in rows that name their own columns, a column may come and go.
        if unknown and not self._is_dated and not self._rows_name_columns:
            raise RefusedError(f"{unknown[0]} Correct elt.yml, and run elt-dbt discover.")
        return [] if self.is_narrowed else unknown

    def _write(self, name: str, batches: Iterable[Any], types: dict[str, str]) -> Manifest:
        lander, reading, notes = self._lander, self._readings[name], self._unknown_names()
        narrowing = self._narrowing if self.is_narrowed else None
        columns = [LandedColumn(name=column, type=type) for column, type in types.items()]
        watermark = self._wanted.watermark_in(types)
        so_far = narrowing.base.manifests[name].watermark if narrowing and reading.floor else None
        highest = Highest(watermark, types.get(watermark or "", UNKNOWN), so_far, self._started)

        def upload(file: str, path: Path) -> None:
            self._keys.append(f"{lander.shelf.latest(name)}/{file}")
            lander.shelf.store.write(self._keys[-1], path)

        parts = write_parts(highest.watch(batches), columns, lander.lake, self._id, upload)
        own = set(reading.shape.read)
        if narrowing and reading.reader.columns is None:
            own |= narrowing.own_columns(name)
        return Manifest(
            id=self._id,
            as_of=self._as_of,
            table=self._wanted.entry.name,
            extract=name,
            extracts=list(self._readings),
            target=lander.target,
            follows=narrowing.base.id if narrowing else None,
            settings=settings_digest(self._wanted.entry, lander.connector.address),
            watermark=highest.text(),
            dated_file=reading.reader.dated_file,
            notes=[*filter(None, [reading.reader.note]), *notes],
            file_format=lander.lake.file_format(),
            columns=columns,
            absent=[column for column in types if column.lower() not in own],
            rows=sum(part.rows for part in parts),
            files=parts,
        )
