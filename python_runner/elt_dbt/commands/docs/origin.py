"""Describes where an external source's rows come from, in Markdown that suits every target."""

import json

from elt_dbt.commands.docs.address import Written
from elt_dbt.commands.docs.wording import code
from elt_dbt.config import Extract, Source
from elt_dbt.config.lock import LockedTable

_VENDORS = {
    **dict.fromkeys(("postgresql", "postgres"), "PostgreSQL"),
    "mariadb": "MariaDB",
    "mssql": "SQL Server",
    "mysql": "MySQL",
    "oracle": "Oracle",
    "sqlite": "SQLite",
}
_CHOOSING = {"python", "query", "files", "table", "extracts"}


def source_origin(source: Source) -> str | None:
    if source.url:
        return _schema(source) + _database(Written.read(source.url))
    if source.path:
        return _folder(Written.read(source.path))
    return "the project's Python code" if source.kind == "python" else None


def table_origin(table: str, entry: LockedTable, origin: str) -> str:
    """`origin` is what `source_origin` returned for the table's source."""
    if varying := sorted(entry.varying.keys() & _CHOOSING):
        return f"{origin}, as a variable in its setting {code(varying[0])} decides"
    extracts = entry.fixed_settings.all_extracts().values()
    parts = dict.fromkeys(_part(table, each, origin.startswith("the folder")) for each in extracts)
    return f"{' and '.join(parts)} in {origin}"


def _part(table: str, extract: Extract, is_folder: bool) -> str:
    if extract.python:
        return f"the function {code(extract.python)}"
    if extract.query:  # its text is not shown, since it may hold a secret
        return "a query"
    if extract.files:
        return f"the files {', '.join(map(code, extract.files))}"
    return f"the {'files of' if is_folder else 'table'} {code(extract.table or table)}"


def _schema(source: Source) -> str:
    if "schema" not in source.varying:
        return f"the schema {code(source.schema_name)} of " if source.schema_name else ""
    schema = Written.read(str(json.loads(source.varying["schema"])))
    return f"the schema {schema.spell(schema.text) or _named_by(schema)} of "


def _database(url: Written) -> str:
    scheme, place = url.scheme.partition("+")[0], url.place() if url.scheme else ""
    kind = f"{_VENDORS.get(scheme) or code(scheme)} database" if scheme else "database"
    return f"the {kind} {_at(url, place.removeprefix('/'))}"


def _folder(path: Written) -> str:
    place = path.place()
    return f"the folder {_at(path, f'{path.scheme}://{place}' if path.scheme and place else place)}"


def _at(address: Written, place: str) -> str:
    if not (spelled := address.spell(place)):
        return _named_by(address)
    variables = address.variables(place)
    return f"{spelled} (filled in from {variables})" if variables else spelled


def _named_by(setting: Written) -> str:
    return f"named by {setting.variables() or code('elt.yml')}"
