"""elt.lock: what discovery has found and decided. The stubs are generated from it alone."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from elt_dbt.config import Config, Table
from elt_dbt.config.sources import excluding
from elt_dbt.errors import ConfigError
from elt_dbt.names import pair_names
from elt_dbt.results import KeyOrigin, TableResult

Part = Literal["source", "stub", "docs"]


class LockedTable(BaseModel):
    name: str
    key: list[str] = []
    key_origin: KeyOrigin = "undecided"
    description: str = ""
    columns: dict[str, str] = {}  # name: description
    types: dict[str, str] = {}  # an external table's column types, where its catalog has them
    ref: str | None = None  # the project's seed or model that builds the table
    is_seed: bool = False
    staged: bool = False  # whether it is loaded through the lake
    # The source table that `name` was derived from. A load refuses another table's history.
    source_table: str | None = None
    former_name: str | None = None  # an earlier name, under which landings may still be waiting
    alias: str | None = None  # the name of a history that the user created in another letter case
    settings: Table = Table()
    # The settings that hold a template, as Jinja for the stub. Their values are not stored.
    varying: dict[str, str] = {}
    inherited: list[str] = []
    # Retired: no longer wanted. The entry stays so that no other table takes over its history.
    retired: bool = False
    refusal: str | None = None
    # The parts that the user has written or edited, and that discovery must not generate.
    by_user: list[Part] = []

    @property
    def node(self) -> str:
        return self.name + ("_snap" if self.settings.method == "snapshot" else "_hist")

    @property
    def fixed_settings(self) -> Table:
        if not self.varying:
            return self.settings
        return Table(
            **self.settings.model_dump(exclude_defaults=True, exclude=excluding(self.varying))
        )

    @property
    def needs_no_key(self) -> bool:
        """Appended rows may repeat, so a key is used only if elt.yml sets it."""
        return self.key_origin != "stated" and self.fixed_settings.load == "append"

    @property
    def follows_target(self) -> bool:
        return self.settings.follow == "target"

    @property
    def stage(self) -> str:
        return f"{self.name}_stage"

    @property
    def active(self) -> bool:
        return not self.retired and not self.refusal

    @property
    def is_enabled(self) -> bool:
        return self.active and bool(self.settings.config.get("enabled", True))

    def without_excluded(self, columns: Collection[str]) -> list[str]:
        excluded = set(pair_names(self.settings.excluded_names(), columns).values())
        return [column for column in columns if column not in excluded]


class LockedSource(BaseModel):
    fingerprint: str | None = None  # of its entry in elt.yml; None once that is gone
    database: str | None = None
    schema_name: str = ""  # empty for an external source
    varying: dict[str, str] = {}  # as in LockedTable
    description: str | None = None
    origin: str | None = None  # where an external source is, as text for the docs
    tables: dict[str, LockedTable] = {}


class Lock(BaseModel):
    format_version: Literal[1]
    sources: dict[str, LockedSource] = {}

    def entries(self) -> list[tuple[str, str, LockedTable]]:
        return [
            (source_name, table_name, table)
            for source_name, source in self.sources.items()
            for table_name, table in source.tables.items()
        ]

    def external_tables(self, config: Config, only: str | None = None) -> list[str]:
        """The enabled models that load through the lake, of all sources or of one."""
        external = [name for name, source in config.sources.items() if source.kind != "schema"]
        return [
            entry.node
            for source, _, entry in self.entries()
            if entry.is_enabled and entry.staged and source in external and only in (None, source)
        ]

    def captured_tables(self) -> dict[str, dict[str, str]]:
        """For each source with captured tables, maps their names to those in the source."""
        found: dict[str, dict[str, str]] = {}
        for source, table, entry in self.entries():
            if entry.is_enabled and entry.staged and entry.settings.is_captured:
                found.setdefault(source, {})[entry.name] = table
        return found

    def snapshots(self) -> list[str]:
        active = (entry for _, _, entry in self.entries() if entry.active)
        return sorted(entry.node for entry in active if entry.settings.method == "snapshot")

    def refusals(self, only: str | None = None) -> list[TableResult]:
        """The tables for which discovery could write no stub."""
        return [
            TableResult(entry.node, "refused", message=entry.refusal)
            for source, _, entry in self.entries()
            if entry.refusal and only in (None, source)
        ]

    def stale_sources(self, config: Config) -> list[str]:
        """The sources whose entry in elt.yml is not the one that discovery saw."""
        seen = {name: source.fingerprint for name, source in self.sources.items()}
        now = {name: source.fingerprint() for name, source in config.sources.items()}
        return sorted(name for name in seen | now if seen.get(name) != now.get(name))

    def with_values(self, config: Config) -> "Lock":
        """A copy in which the settings that vary have this environment's values."""
        lock = self.model_copy(deep=True)
        for name, locked in lock.sources.items():
            if not (source := config.sources.get(name)):
                continue
            if locked.varying:
                locked.database, locked.schema_name = source.database, source.schema_name or ""
            own = source.settings_of(locked.tables)
            for table, entry in locked.tables.items():
                if entry.varying:
                    settings = source.settings_for(own[table], table)[0]
                    fields = {unit.partition(".")[0] for unit in entry.varying}
                    entry.settings = entry.settings.model_copy(
                        update={f: getattr(settings, f) for f in fields}
                    )
        return lock

    def text(self) -> str:
        lock = self.model_copy(deep=True)
        for locked in lock.sources.values():
            locked.schema_name = "" if "schema" in locked.varying else locked.schema_name
            locked.database = None if "database" in locked.varying else locked.database
        for _, _, entry in lock.entries():
            entry.settings = entry.fixed_settings
        return lock.model_dump_json(indent=2, exclude_defaults=True) + "\n"


def read_lock(path: Path) -> Lock:
    if not path.exists():
        return Lock(format_version=1)
    try:
        return Lock.model_validate_json(path.read_bytes())
    except ValidationError:
        raise ConfigError(
            "elt.lock is damaged, or a newer elt-dbt wrote it. Restore it from version control,"
            " or upgrade elt-dbt."
        ) from None
