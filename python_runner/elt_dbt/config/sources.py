"""The settings of a source and of its tables."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator
from pydantic_core import to_jsonable_python

from elt_dbt.config.extracts import Extract, ExtractDefaults, OfTable
from elt_dbt.config.section import AnyCase, Names, OneOrMany, Text
from elt_dbt.config.variables import Scoped
from elt_dbt.errors import ConfigError
from elt_dbt.names import MAX_NAME_LENGTH, digest, pair_names
from elt_dbt.secrets import keep_secret

# The settings that name columns. As a source's default, each skips a table that lacks the column.
COLUMN_SETTINGS = ("ignore", "exclude_columns", "dedupe_by", "watermark", "lookback", "renamed")
# The settings that a stub passes to the materialization under meta.
LOAD_SETTINGS = {
    "dedupe_by", "load", "deleted_when", "changed_at", "watermark", "lookback", "renamed",
    "max_deleted", "keep_identical", "follow", "ignore", "exclude_columns", "index_on",
    "skip_when", "detect_deletes", "replaces",
}  # fmt: skip
ADDRESS = ("url", "path", "storage_options")
_MIN_SECRET = 16


class Varying(Scoped):
    """A source or a table, some of whose settings may differ between environments."""

    # For each such setting, the Jinja that elt.lock stores instead of this environment's value.
    # An entry of config is listed on its own, as "config.tags".
    _varying: dict[str, str] = PrivateAttr(default_factory=dict)
    _scope: Any = None  # the variables in scope, for a table that elt.yml lists

    @property
    def varying(self) -> dict[str, str]:
        return self._varying

    @varying.setter
    def varying(self, settings: dict[str, str]) -> None:
        self._varying = settings


def _off_is_none(value: Any) -> Any:
    return "none" if str(value).lower() in ("false", "off", "no") else value


class Settings(ExtractDefaults):
    """The settings of a table that its source can also have, as defaults."""

    key: Names | None = None
    ignore: Names = []
    exclude_columns: Names = []
    hash_columns: Names = []
    clear_columns: Names = []
    hash_secret_version: Annotated[int, Field(ge=1)] = 1
    description: str | None = None
    dedupe_by: Text | None = None
    load: Annotated[Literal["full", "incremental", "events", "append"], AnyCase] = "full"
    deleted_when: Text | None = None
    skip_when: Text | None = None
    detect_deletes: bool | None = None
    capture: Annotated[Literal["log", "none"], AnyCase, BeforeValidator(_off_is_none)] = "none"
    changed_at: Text | None = None
    watermark: Text | None = None
    lookback: Text | None = None
    renamed: dict[str, Text] = {}
    max_deleted: Annotated[float, Field(ge=0, le=1)] = 0.5
    keep_identical: bool = False
    follow: Annotated[Literal["source", "target"], AnyCase] = "source"
    index_on: Annotated[list[Annotated[Literal["key", "open_rows"], AnyCase]], OneOrMany] = []
    config: dict[str, Any] = {}
    method: Annotated[Literal["history", "snapshot"], AnyCase] = "history"

    @property
    def detects_deletes(self) -> bool:
        return self.load == "incremental" and bool(self.detect_deletes) and self.capture != "log"

    @field_validator("config")
    @classmethod
    def _normalize_config(cls, config: dict[str, Any]) -> dict[str, Any]:
        config = {key.lstrip("+").replace("-", "_"): value for key, value in config.items()}
        for key in config:
            if key in ("materialized", "unique_key"):
                raise ValueError(f"cannot set {key}. Use the settings method and key")
            if not re.fullmatch("[a-z][a-z0-9_]*", key):
                raise ValueError(f"has {key}, which is not the name of a dbt config")
        if not isinstance(config.get("meta", {}), dict):
            raise ValueError("must give meta as a mapping")
        return dict(to_jsonable_python(config))


class Table(Settings, Extract, Varying):
    name: Annotated[str | None, AnyCase] = None
    replaces: Text | None = None
    extracts: dict[str, Extract] = {}

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch("[a-z_][a-z0-9_]*", name) or len(name) > MAX_NAME_LENGTH:
            raise ValueError(
                f"must start with a letter and have at most {MAX_NAME_LENGTH} letters, digits"
                " and underscores"
            )
        return name

    @field_validator("extracts")
    @classmethod
    def _check_extract_names(cls, extracts: dict[str, Extract]) -> dict[str, Extract]:
        for name in extracts:
            if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,49}", name):
                raise ValueError(
                    f"has the name {name}. Use at most 50 lower-case letters, digits, hyphens and"
                    " underscores"
                )
        return extracts

    @property
    def is_defined_here(self) -> bool:
        """Whether the settings say what to read, so that the source need not list the table."""
        return any(each.says_what_to_read for each in [self, *self.extracts.values()])

    @property
    def is_captured(self) -> bool:
        """A source's `capture: log` does not apply to a table that is already a change feed."""
        return self.capture == "log" and self.load in ("full", "incremental")

    def excluded_names(self) -> set[str]:
        """A column stays excluded under its new name."""
        names = set(self.exclude_columns)
        for _ in self.renamed:
            names |= {self.renamed[old] for old in pair_names(names, self.renamed).values()}
        return names

    def hashed_names(self) -> set[str]:
        return set().union(*map(self.other_names, self.hash_columns))

    def other_names(self, name: str) -> set[str]:
        """Every current and former name of a column, in the source or here, in lower case."""
        columns = [item for e in [self, *self.extracts.values()] for item in e.columns.items()]
        pairs = [*self.renamed.items(), *((key, c.name) for key, c in columns if c.name)]
        names, links = {name.lower()}, [{old.lower(), new.lower()} for old, new in pairs]
        while more := set().union(*(link for link in links if link & names)) - names:
            names |= more
        return names

    def all_extracts(self) -> dict[str, Extract]:
        named = self.extracts or {"default": Extract()}
        extracts = {name: extract.over(self) for name, extract in named.items()}
        is_feed = self.load == "events"
        has_dates = any(each.has_date_pattern for each in extracts.values())
        excluded, skips_rows = frozenset(self.excluded_names()), bool(self.skip_when)
        hashed = frozenset(self.hashed_names())
        for each in extracts.values():
            each._of_table = OfTable(excluded, is_feed, is_feed and has_dates, skips_rows, hashed)
        return extracts


class Source(Settings, Varying):
    schema_name: Text | None = Field(None, alias="schema")
    url: Text | None = None
    path: Text | None = None
    storage_options: dict[str, str] = {}
    database: Text | None = None
    consistent: bool | None = None  # None lets the kind of database decide
    hash_secret: Text | None = None  # the template, never the secret itself
    prefix: str | None = None
    include: Names = ["*"]
    exclude: Names = []
    tables: dict[str, Table] = {}
    # These are rendered on demand. A default can differ by table, and only a machine that reads
    # the source needs to know its address and its secret.
    _defaults_for: Callable[[Table, str], Table] | None = None
    _address: Callable[[], dict[str, Any]] = dict
    _secret: Callable[[], str] = str

    @property
    def kind(self) -> Literal["url", "path", "python", "schema"] | None:
        """The setting that says where the tables are."""
        tables = self.tables.values()
        readers = [self, *tables, *(each for table in tables for each in table.extracts.values())]
        if self.url or self.path:
            return "url" if self.url else "path"
        if self.schema_name:
            return "schema"
        return "python" if any(each.python for each in readers) else None

    def wants(self, table: str) -> bool:
        def matches(patterns: list[str]) -> bool:
            name = table.lower()
            return any(name == p.lower() or fnmatchcase(name, p.lower()) for p in patterns)

        is_stated = table in self.tables and self.tables[table].is_defined_here
        return (is_stated or matches(self.include)) and not matches(self.exclude)

    def with_address(self) -> "Source":
        return self.model_copy(update=self._address())

    def secret(self) -> bytes:
        """Renders hash_secret, and registers it to be masked in messages."""
        if len(secret := self._secret()) < _MIN_SECRET:
            raise ConfigError(
                f"hash_secret is empty or has fewer than {_MIN_SECRET} characters, so it could be"
                " guessed. Make one with: openssl rand -hex 32"
            )
        keep_secret(secret)
        return secret.encode(errors="surrogateescape")

    def settings_of(self, tables: Collection[str]) -> dict[str, Table]:
        """The entry in elt.yml for each of these tables, matched regardless of letter case."""
        keys = {table: key for key, table in pair_names(self.tables, tables).items()}
        return {table: self.tables[keys[table]] if table in keys else Table() for table in tables}

    def settings_for(self, own: Table, table: str) -> tuple[Table, list[str]]:
        """Merges a table's own settings with this source's defaults.

        Also returns the inherited settings that a load may skip if they do not suit the table.
        """
        shared = self.model_dump(include=set(Settings.model_fields) - {"description"})
        late = self._defaults_for(own, table) if self._defaults_for else Table()
        stated = own.model_dump(exclude_unset=True)
        config = self.config | late.config | own.config
        merged = Table(**shared | late.model_dump(exclude_unset=True) | stated | {"config": config})
        # A table's list adds to the source's. Replacing it could unhash a column by mistake.
        in_clear = set(map(str.lower, own.clear_columns))
        inherited = [
            n for n in [*self.hash_columns, *late.hash_columns] if n.lower() not in in_clear
        ]
        merged.hash_columns = list(dict.fromkeys([*inherited, *own.hash_columns]))
        replaced = {*stated, *(f"config.{key}" for key in own.config)}
        for setting, code in (late.varying | self.varying).items():
            if setting.partition(".")[0] in shared and setting not in replaced:
                merged.varying[setting] = code
        merged.varying |= own.varying
        optional = (*COLUMN_SETTINGS, "detect_deletes")
        defaults = (s for s in optional if shared[s] or s in late.model_fields_set)
        return merged, [setting for setting in defaults if setting not in stated]

    def fingerprint(self) -> str:
        """A digest of the settings that affect the stubs. It omits the address and secret."""
        tables = {name: excluding(table.varying) for name, table in self.tables.items()}
        own = excluding([*self.varying, *ADDRESS, "consistent", "hash_secret"])
        own["tables"] = tables
        texts = [self.model_dump_json(exclude_unset=True, exclude=own)]
        sections: list[Varying] = [self, *self.tables.values()]
        if self._defaults_for:
            for table in [Table(), *self.tables.values()]:
                sections.append(late := self._defaults_for(table, ""))
                texts.append(
                    late.model_dump_json(exclude_unset=True, exclude=excluding(late.varying))
                )
        return digest(
            "".join(texts + [json.dumps(each.varying) for each in sections if each.varying])
        )


def excluding(settings: Iterable[str]) -> dict[str, Any]:
    """The `exclude` argument that leaves these settings out of a pydantic dump."""
    fields: dict[str, Any] = {"config": set()}
    for setting in settings:
        field, _, key = ("schema_name" if setting == "schema" else setting).partition(".")
        if key:
            fields["config"].add(key)
        else:
            fields[field] = True
    return fields
