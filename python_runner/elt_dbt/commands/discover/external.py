"""Lists the tables of an external source, with the columns that their settings give them."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from elt_dbt.commands.discover.key_counts import count_keys
from elt_dbt.commands.discover.preview import preview
from elt_dbt.config import Extract, Source, Table
from elt_dbt.config.lock import LockedSource, LockedTable
from elt_dbt.errors import RefusedError, explain_error
from elt_dbt.names import a_few_of_each, find_name, pair_names
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.connectors import connect
from elt_dbt.sources.reader import Connector
from elt_dbt.sources.shape import Mapped, Shape
from elt_dbt.values.types import UNKNOWN


def list_external(
    name: str, source: Source, locked: LockedSource | None, root: Path, warnings: list[str]
) -> dict[str, CatalogTable]:
    connector = connect(name, source, root)
    catalog = connector.catalog(warnings)
    own, matched = source.settings_of(catalog), pair_names(source.tables, catalog)
    own |= {k: t for k, t in source.tables.items() if t.is_defined_here and k not in matched}
    tables, doubts = {table: CatalogTable(table) for table in own}, list[tuple[str, str]]()
    for table in filter(source.wants, list(tables)):
        listed = catalog.get(table) or CatalogTable(table)
        settings = source.settings_for(own[table], table)[0]
        entry = locked.tables.get(table) if locked else None
        survey = _Survey(connector, catalog, table, settings, entry)
        tables[table] = listed if listed.part_of else survey.describe()
        if listed.is_tentative and not entry and (reason := survey.objection(tables[table])):
            del tables[table]
            words = f"{name}.{table} is left out, unless you list it under tables. {reason}"
            doubts.append(("tables", words))
            continue
        warnings += [f"{name}.{table} {each}" for each in survey.problems]
        doubts += survey.doubts
        if entry and not tables[table].is_described:
            tables[table].columns, tables[table].types = entry.columns, entry.types
    warnings += a_few_of_each(doubts)
    return tables


@dataclass(frozen=True)
class _Survey:
    """Finds one table's columns, types and keys, and collects warnings about it."""

    connector: Connector
    catalog: dict[str, CatalogTable]
    table: str
    settings: Table
    entry: LockedTable | None  # from the last discovery
    doubts: list[tuple[str, str]] = field(default_factory=list)  # (setting, warning)
    problems: list[str] = field(default_factory=list)  # these would keep it from loading

    def describe(self) -> CatalogTable:
        try:
            return self._describe_all()
        except Exception as error:  # one table must not keep the others from their stubs
            self.problems.append(f"cannot be read: {explain_error(error)}")
            return CatalogTable(self.table, is_described=False)

    def objection(self, found: CatalogTable) -> str | None:
        """Why files that may be strays should not become a table, which would fail every run."""
        if self.problems:
            return f"It {self.problems[0]}"
        if not found.columns:
            return "It has no rows."
        lacking = [name for name in self.settings.key or [] if not find_name(name, found.columns)]
        return f"It has no column {lacking[0]} for its key." if lacking else None

    def _describe_all(self) -> CatalogTable:
        extracts = list(self.settings.all_extracts().values())
        deliveries = [self.connector.deliveries(self.table, each) for each in extracts]
        if self.settings.load == "append" and None in (deliveries[0] or {}):
            self.problems.append("will be refused: load: append needs dated files.")
        # A feed's first files may be gone, or its later ones yet to come.
        present = [e for e, files in zip(extracts, deliveries, strict=True) if files != {}]
        found = _united(self.table, list(map(self._describe, present or extracts)))
        return replace(found, count_keys=partial(count_keys, self.connector, self.table, extracts))

    @property
    def _may_read_rows(self) -> bool:
        """A function is called only to find a key, since a call may cost money or empty a queue."""
        has_key = self.entry and self.entry.key_origin not in ("undecided", "stated")
        is_function = any(each.python for each in self.settings.all_extracts().values())
        return not is_function or (self.settings.key is None and not has_key)

    def _describe(self, extract: Extract) -> CatalogTable:
        name = None if extract.query else find_name(extract.table or self.table, self.catalog)
        found = self.catalog[name] if name else CatalogTable(self.table)
        computed = [key for key, column in extract.columns.items() if column.expression]
        names, types = list(found.columns), found.types
        self.doubts.extend(self.connector.doubts(self.table, extract).items())
        if computed or not names:
            with self.connector.open(self.table, extract) as reader:
                names = reader.names() if self._may_read_rows else list(reader.columns or [])
                types = reader.columns or {}
            names += [name for name in computed if names and not find_name(name, names)]
        mapped = Shape(extract, keep=list).map(names, self.table)
        changed = set(pair_names(computed, names).values())
        finals = {c.source: c.name for c in mapped if c.source not in changed}

        def renamed(key: list[str]) -> list[str]:
            return [finals[name] for name in key] if all(name in finals for name in key) else []

        described = {
            c.name: c.settings.description or found.columns.get(c.source, "") for c in mapped
        }
        return replace(
            found,
            columns=described,
            types=_known_types(mapped, types),
            required={finals[name] for name in found.required if name in finals},
            primary_key=renamed(found.primary_key),
            unique_keys=list(filter(None, map(renamed, found.unique_keys))),
            is_described=bool(names),
            part_of=None,
            reading=self._preview(extract),
        )

    def _preview(self, extract: Extract) -> str | None:
        """A preview of the table's files, if the table or its settings are new."""
        before = self.entry.settings.all_extracts().values() if self.entry else []
        is_known = self.entry and self.entry.columns and extract in before
        if is_known or self.connector.deliveries(self.table, extract) is None:
            return None
        try:
            with self.connector.open(self.table, extract) as reader:
                shown = preview(reader, extract)
        except RefusedError as error:
            self.problems.append(f"will be refused: {error}")
            return None
        self.doubts.extend(reader.doubts.items())
        return shown


def _known_types(mapped: list[Mapped], own: dict[str, str]) -> dict[str, str]:
    types = {
        c.name: "text" if c.is_hashed else c.settings.type or own.get(c.source) for c in mapped
    }
    return {name: type for name, type in types.items() if type and type != UNKNOWN}


def _united(table: str, parts: list[CatalogTable]) -> CatalogTable:
    columns: dict[str, str] = {}
    for part in parts:
        pairs = pair_names(part.columns, columns)
        columns |= {name: text for name, text in part.columns.items() if name not in pairs}
    return replace(
        parts[0],
        name=table,
        columns=columns,
        types={name: type for part in reversed(parts) for name, type in part.types.items()},
        # Each extract's key may be unique, and their union's not.
        enforces_keys=parts[0].enforces_keys and len(parts) == 1,
        reading="\n".join(filter(None, (part.reading for part in parts))) or None,
        is_described=all(part.is_described for part in parts),
    )
