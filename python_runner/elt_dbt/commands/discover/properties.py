"""The generated YAML files. Names and comments from a catalog stay text in them."""

import re
from typing import Any

import yaml

from elt_dbt.config import Source
from elt_dbt.config.lock import LockedSource, LockedTable
from elt_dbt.config.templating.literals import jinja_text
from elt_dbt.names import digest, plain_name, stored_name


def dbt_source_name(table: str) -> str:
    """dbt puts this name in ids, selectors and URLs, so an awkward one is replaced."""
    is_plain = re.fullmatch("[A-Za-z0-9_]+", table)
    return table if is_plain else f"{plain_name('', table)}_{digest(table)}"


def describe_origin(source: Source) -> str | None:
    """Where an external source's rows come from, in words that hold for every target."""
    kinds = {"url": "a database", "path": "files", "python": "a Python function"}
    return kinds.get(source.kind or "")


def sources_file(name: str, source: LockedSource, tables: dict[str, LockedTable]) -> str:
    place: dict[str, Any] = {
        "database": jinja_text(source.database),
        "schema": jinja_text(source.schema_name),
        "quoting": {"schema": True, "identifier": True},
    }
    for unit, code in source.varying.items():
        place[unit] = f"{{{{ {code} }}}}"
    if code := source.varying.get("schema", ""):
        # The catalog's spelling is not known for every target. A plain name is found without it.
        is_plain = f"({code} ~ '').islower() and ({code} ~ '').isidentifier()"
        place["quoting"]["schema"] = f"{{{{ (not ({is_plain})) | as_bool }}}}"
    if any(entry.staged for entry in tables.values()):
        place = {"schema": "{{ target.schema }}", "loader": "elt-dbt"}
    declared = [_source_table(table, entry) for table, entry in tables.items()]
    about = {"name": name, "description": jinja_text(source.description)}
    return _yaml({"sources": [about | place | {"tables": declared}]})


def _source_table(table: str, entry: LockedTable) -> dict[str, Any]:
    name, identifier = dbt_source_name(table), entry.stage if entry.staged else table
    names = _documented(entry) if entry.staged else entry.columns
    return {
        "name": name,
        "identifier": jinja_text(identifier) if identifier != name else None,
        "description": jinja_text(entry.settings.description or entry.description),
        "columns": _columns({name: entry.columns[name] for name in names}, entry.types),
    }


def _documented(entry: LockedTable) -> list[str]:
    fixed = entry.model_copy(update={"settings": entry.fixed_settings})
    return fixed.without_excluded(entry.columns)


def docs_file(source: str, table: str, entry: LockedTable) -> str:
    columns = {stored_name(name): entry.columns[name] for name in _documented(entry)}
    description = entry.settings.description or entry.description
    is_snapshot = entry.settings.method == "snapshot"
    zone = "the connection's time zone" if is_snapshot else "UTC"
    columns["valid_from"] = f"When this version began, in {zone}."
    columns["valid_to"] = f"When this version ended, in {zone}; 2999-12-31 while it is open."
    node = {
        "name": entry.node,
        "description": jinja_text(description or f"Every version of the rows of {source}.{table}."),
        "columns": _columns(columns, {}),
    }
    return _yaml({"snapshots" if is_snapshot else "models": [node]})


def _columns(columns: dict[str, str], types: dict[str, str]) -> list[dict[str, Any]]:
    return [
        {
            "name": jinja_text(name),
            "description": jinja_text(description),
            "data_type": types.get(name),  # for a stand-in, where nothing is staged
            "quote": None if re.fullmatch("valid_from|valid_to", name) else True,
        }
        for name, description in columns.items()
    ]


def _yaml(document: dict[str, Any]) -> str:
    def without_blanks(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: without_blanks(v) for k, v in value.items() if v not in (None, [])}
        return list(map(without_blanks, value)) if isinstance(value, list) else value

    return yaml.safe_dump(without_blanks(document), sort_keys=False, allow_unicode=True, width=100)
