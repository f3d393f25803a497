"""elt.lock: what discovery has found and decided. The generated files follow from it alone."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from elt_dbt.config import Config, Table
from elt_dbt.config.sources import excluding
from elt_dbt.errors import ConfigError
from elt_dbt.names import pair_names
from elt_dbt.results import KeyOrigin

Part = Literal["source", "stub", "docs"]


class LockedTable(BaseModel):
    name: str
    key: list[str] = []
    key_origin: KeyOrigin = "undecided"
    description: str = ""
    columns: dict[str, str] = {}  # name: description
    ref: str | None = None  # the project's seed or model that builds the table
    is_seed: bool = False
    staged: bool = False  # it comes through the lake
    alias: str | None = None  # a history table that the user created with other capitals
    settings: Table = Table()
    # The settings that hold a template, as Jinja for the stub. Their values are not stored.
    varying: dict[str, str] = {}
    inherited: list[str] = []
    # Retired: no longer wanted. The entry stays so that no other table takes over its history.
    retired: bool = False
    refusal: str | None = None
    # The parts that the user's own files supply.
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
    def stage(self) -> str:
        return f"{self.name}_stage"

    @property
    def active(self) -> bool:
        return not self.retired and not self.refusal

    def without_excluded(self, columns: Collection[str]) -> list[str]:
        names, renamed = set(self.settings.exclude_columns), self.settings.renamed
        for _ in renamed:  # a column stays excluded under its new name
            names |= {renamed[old] for old in pair_names(names, renamed).values()}
        excluded = set(pair_names(names, columns).values())
        return [column for column in columns if column not in excluded]


class LockedSource(BaseModel):
    fingerprint: str | None = None  # of its entry in elt.yml; None once that is gone
    database: str | None = None
    schema_name: str = ""  # none for a source outside the warehouse
    varying: dict[str, str] = {}  # as a table's
    description: str | None = None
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

    def stale_sources(self, config: Config) -> list[str]:
        """The sources whose entry in elt.yml is not the one that discovery saw."""
        seen = {name: source.fingerprint for name, source in self.sources.items()}
        now = {name: source.fingerprint() for name, source in config.sources.items()}
        return sorted(name for name in seen | now if seen.get(name) != now.get(name))

    def with_values(self, config: Config) -> "Lock":
        """With this environment's values for the settings that vary."""
        lock = self.model_copy(deep=True)
        for name, locked in lock.sources.items():
            if not (source := config.sources.get(name)):
                continue
            if locked.varying:
                locked.database, locked.schema_name = source.database, source.schema_name or ""
            own = {t: source.tables[k] for k, t in pair_names(source.tables, locked.tables).items()}
            for table, entry in locked.tables.items():
                if entry.varying:
                    settings = source.settings_for(own.get(table, Table()), table)[0]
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
