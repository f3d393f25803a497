"""A folder or a bucket as a source."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache, cached_property
from operator import attrgetter

from elt_dbt.config import Extract, Source, Table
from elt_dbt.errors import RefusedError, StoreError
from elt_dbt.lake.storage.store import Store
from elt_dbt.names import first_of, plain_name
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.files.deliveries import Deliveries
from elt_dbt.sources.files.doubts.paths import about_paths
from elt_dbt.sources.files.listing import Listing
from elt_dbt.sources.files.naming import Naming
from elt_dbt.sources.files.opening import joint_checksum, open_delivery
from elt_dbt.sources.files.tables import FileSet, Rank, Tables
from elt_dbt.sources.reader import Connector, Delivery, MissingTableError, Reader, SourceError
from elt_dbt.values.times import spell_time

_Sets = dict[str, list[FileSet]]  # by table
_RANK = attrgetter("rank")


class Folder(Connector):
    def __init__(self, store: Store, source: Source) -> None:
        self._store, self._source = store, source
        self._tables = cache(lambda naming: Tables(self._listing, naming))
        self._found: dict[tuple[str, str], Deliveries] = {}

    def catalog(self, warnings: list[str]) -> dict[str, CatalogTable]:
        stated = self._stated_tables()
        listed, left_out = self._usual_tables(stated)
        owners = _owners(listed | stated)
        used = {key.partition("/")[0] for key in owners}
        if places := [s.place for s in left_out if s.place not in used and not _owner(s, owners)]:
            warnings.append(
                f"Left out of {self._store.show()}: {first_of(places, 10)}. These seem to be notes"
                " or backups, or are neither CSV, Parquet, JSON or Excel nor a folder of dated"
                " files or parts. To load one, list it under tables in elt.yml, with files,"
                " date_pattern or file_format if it needs them."
            )
        catalog = {name: CatalogTable(name) for name in stated}
        for name, (surest, *_) in listed.items():
            is_sure = surest.rank == Rank.CERTAIN or self._is_named(name)
            catalog[name] = CatalogTable(name, is_tentative=not is_sure)
        # Files that would be a table by default may belong to another table because of its
        # settings.
        known = set(map(str.lower, catalog))
        for name, sets in self._tables(Naming()).all().items():
            if name.lower() not in known and (owner := _owner(min(sets, key=_RANK), owners)):
                catalog[name] = CatalogTable(name, part_of=owner)
        return catalog

    def deliveries(self, table: str, extract: Extract) -> Mapping[datetime | None, Delivery]:
        return self._deliveries(table, extract).by_time

    def doubts(self, table: str, extract: Extract) -> dict[str, str]:
        found, passed_over = self._deliveries(table, extract), []
        with suppress(StoreError):  # a subfolder that cannot be listed must not stop the table
            passed_over = self._tables(found.naming).passed_over(found.table)
        return about_paths(found, passed_over)

    @contextmanager
    def open(self, table: str, extract: Extract, when: datetime | None = None) -> Iterator[Reader]:
        found = self._deliveries(table, extract)
        place = self._store.show(found.table.place)
        if not found.files:
            raise MissingTableError(f"file {place}" if extract.files else f"dated file in {place}")
        if when and when not in found.files:
            raise RefusedError(
                f"{place} has no file of {spell_time(when)}, and another extract of this table has."
                " Add it, since they are loaded together."
            )
        ready = [time for time, delivery in found.by_time.items() if not delivery.awaited]
        time = when or (ready or list(found.files))[-1]
        if awaited := found.by_time[time].awaited:
            raise SourceError(f"{place} waits for {awaited}. Run again once it is there.")
        files, has_partitions = found.files[time], found.table.kind in ("parts", "matched")
        is_json = str(files[0].format).startswith("json")
        if is_json and extract.footer_rows and not self._is_own(table, "footer_rows"):
            extract = extract.model_copy(update={"footer_rows": None})
        with open_delivery(self._store, files, extract, has_partitions, bool(when)) as reader:
            yield reader
        # Check that no undated part arrived meanwhile. In a dated delivery or a feed, the next run
        # notices a late part.
        if has_partitions and not time and not extract.of_table.is_feed:
            now = Folder(self._store, self._source).deliveries(table, extract)
            if now != found.by_time:
                raise SourceError(f"{place} changed while it was being read. Run again.")

    def checksum(self, delivery: Delivery) -> str:
        return joint_checksum([self._store.checksum(file.key) for file in delivery.files])

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self._store)

    @cached_property
    def _usual(self) -> Naming:
        settings = self._source.settings_for(Table(), "")[0]
        return Naming(settings.date_pattern, settings.file_format)

    def _naming(self, table: str, extract: Extract) -> Naming:
        is_own = bool(extract.file_format) and self._is_own(table, "file_format")
        return Naming(extract.date_pattern, extract.file_format, overrides_endings=is_own)

    def _is_own(self, table: str, setting: str) -> bool:
        """Whether the table sets this itself.

        A source-wide value may be meant for other formats.
        """
        own = self._source.settings_of([table])[table]
        return any(getattr(each, setting) for each in [own, *own.extracts.values()])

    def _file_set(self, table: str, extract: Extract) -> FileSet:
        tables = self._tables(self._naming(table, extract))
        if extract.files:
            return tables.matching(extract.files)
        return tables.find(extract.table or table, is_stated=bool(extract.table))

    def _deliveries(self, table: str, extract: Extract) -> Deliveries:
        if (key := (table, extract.model_dump_json())) not in self._found:
            files, naming = self._file_set(table, extract), self._naming(table, extract)
            self._found[key] = Deliveries(files, naming, extract, self._store.show)
        return self._found[key]

    def _stated_tables(self) -> _Sets:
        """Return the tables whose own settings choose their files."""
        stated: _Sets = {}
        for name, own in self._source.tables.items():
            for extract in self._source.settings_for(own, name)[0].all_extracts().values():
                if extract.files or self._naming(name, extract) != self._usual:
                    # A refused or missing table is reported when it is read.
                    with suppress(RefusedError, MissingTableError):
                        found = self._file_set(name, extract)
                        stated.setdefault(name, []).append(found)
        return stated

    def _usual_tables(self, stated: _Sets) -> tuple[_Sets, list[FileSet]]:
        """Return the other tables, each with its best file set first, and the files left over."""
        owners, listed, left_out = _owners(stated), _Sets(), list[FileSet]()
        found = {n: sorted(s, key=_RANK) for n, s in self._tables(self._usual).all().items()}
        taken = {plain_name("", name) for name in stated}
        for name, sets in sorted(found.items(), key=lambda item: item[1][0].rank):
            surest, is_named = sets[0], self._is_named(name)
            if name.lower() in map(str.lower, stated) or (_owner(surest, owners) and not is_named):
                continue
            # A stray file must not take over, or clash with, the history of a similarly named
            # table.
            is_likely = surest.rank == Rank.LIKELY and plain_name("", name) not in taken
            is_wanted = is_named and any(file.ending != "txt" for file in surest.data)
            if surest.rank == Rank.CERTAIN or is_likely or is_wanted:
                listed[name] = sets
                taken.add(plain_name("", name))
            else:
                left_out += sets
        return listed, left_out

    def _is_named(self, table: str) -> bool:
        return table.lower() in self._named

    @cached_property
    def _named(self) -> set[str]:
        return set(map(str.lower, self._source.tables))


def _owners(tables: _Sets) -> dict[str, str]:
    return {file.key: name for name, sets in tables.items() for s in sets for file in s.files}


def _owner(files: FileSet, owners: dict[str, str]) -> str | None:
    """Return a table that reads these files, if all of them are read by some table."""
    keys = [file.key for file in files.data or files.files]
    return owners[keys[0]] if keys and all(key in owners for key in keys) else None
