"""The generated YAML files. A catalog's names and comments are escaped against Jinja."""

import re
from typing import Any

import yaml

from elt_dbt.commands.docs import wording
from elt_dbt.commands.docs.origin import table_origin
from elt_dbt.config.lock import LockedSource, LockedTable
from elt_dbt.config.templating.literals import jinja_text
from elt_dbt.names import digest, find_name, plain_name, stored_name


def dbt_source_name(table: str) -> str:
    """dbt puts this name in ids, selectors and URLs, so an awkward one is replaced."""
    is_plain = re.fullmatch("[A-Za-z0-9_]+", table)
    return table if is_plain else f"{plain_name('', table)}_{digest(table)}"


def sources_file(name: str, source: LockedSource, tables: dict[str, LockedTable]) -> str:
    place: dict[str, Any] = {
        "database": jinja_text(source.database),
        "schema": jinja_text(source.schema_name),
        "quoting": {"schema": True, "identifier": True},
    }
    for unit, code in source.varying.items():
        place[unit] = f"{{{{ {code} }}}}"
    if code := source.varying.get("schema", ""):
        # The catalog's spelling may differ between targets, so a plain name is left unquoted.
        is_plain = f"({code} ~ '').islower() and ({code} ~ '').isidentifier()"
        place["quoting"]["schema"] = f"{{{{ (not ({is_plain})) | as_bool }}}}"
    if any(entry.staged for entry in tables.values()):
        place = {"schema": "{{ target.schema }}", "loader": "elt-dbt"}
    declared = [_source_table(table, entry, source.origin) for table, entry in tables.items()]
    origin = source.origin and f"elt-dbt extracts these tables from {source.origin}."
    description = wording.paragraphs(source.description, origin)
    about = {"name": name, "description": jinja_text(description)}
    return _yaml({"sources": [about | place | {"tables": declared}]})


def _source_table(table: str, entry: LockedTable, origin: str | None) -> dict[str, Any]:
    name, identifier = dbt_source_name(table), entry.stage if entry.staged else table
    names = _documented(entry) if entry.staged else entry.columns
    stage = _stage_text(table, entry, origin) if entry.staged else None
    description = wording.paragraphs(entry.settings.description or entry.description, stage)
    return {
        "name": name,
        "identifier": jinja_text(identifier) if identifier != name else None,
        "description": jinja_text(description),
        "columns": _columns({name: entry.columns[name] for name in names}, entry.types),
    }


def _stage_text(table: str, entry: LockedTable, origin: str | None) -> str:
    return wording.paragraphs(
        origin and f"Comes from {table_origin(table, entry, origin)}.",
        f"In the warehouse, `{entry.stage}` holds only the last extract, so read `{entry.node}`"
        f" instead. The column `_elt_landing_…` {wording.LANDING_COLUMN}",
    )


def _documented(entry: LockedTable) -> list[str]:
    fixed = entry.model_copy(update={"settings": entry.fixed_settings})
    return fixed.without_excluded(entry.columns)


def docs_file(source: str, table: str, entry: LockedTable) -> str:
    columns = {stored_name(name): entry.columns[name] for name in _documented(entry)}
    key = _stored_key(entry)
    # The key is only described, not declared as a constraint: it repeats for each version.
    for name in columns.keys() & key:
        columns[name] = wording.marked_as_key(columns[name], name, key)
    is_snapshot = entry.settings.method == "snapshot"
    columns |= wording.validity_columns("the connection's time zone" if is_snapshot else "UTC")
    own = entry.settings.description or entry.description
    description = wording.paragraphs(
        own or f"Every version of the rows of {wording.code(f'{source}.{table}')}.",
        f"Key: {wording.spell_key(key)}." if is_snapshot else _history_facts(entry, key),
    )
    node = {
        "name": entry.node,
        "description": jinja_text(description),
        "columns": _columns(columns, {}),
    }
    return _yaml({"snapshots" if is_snapshot else "models": [node]})


def _stored_key(entry: LockedTable) -> list[str]:
    key = [] if entry.needs_no_key else entry.key
    return [stored_name(find_name(name, entry.columns) or name) for name in key]


def _history_facts(entry: LockedTable, key: list[str]) -> str:
    def named(suffix: str) -> str:
        if "config.alias" in entry.varying and not entry.alias:
            return f"the one named like this table, with `{suffix}` for `_hist`,"
        alias = entry.alias or entry.fixed_settings.config.get("alias") or entry.node
        return wording.code(wording.companion(str(alias), suffix))

    spelled = wording.spell_key(key)
    if key and entry.staged and entry.key_origin != "stated" and "load" in entry.varying:
        spelled += ", or none under `load: append`"
    log = named("_log") if entry.fixed_settings.load == "events" else None
    return wording.history_facts(entry.node, spelled, named("_diff"), log, "`elt_loads`")


def _columns(columns: dict[str, str], types: dict[str, str]) -> list[dict[str, Any]]:
    return [
        {
            "name": jinja_text(name),
            "description": jinja_text(description),
            "data_type": types.get(name),  # for a target where nothing has been staged yet
            "quote": None if re.fullmatch("valid_from|valid_to", name) else True,
        }
        for name, description in columns.items()
    ]


def _yaml(document: dict[str, Any]) -> str:
    def without_blanks(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: without_blanks(v) for k, v in value.items() if v not in (None, [])}
        return list(map(without_blanks, value)) if isinstance(value, list) else value

    content = without_blanks(document)
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, which a user can read and edit."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        is_block = "\n" in value and value.replace("\n", "").isprintable()
        return super().represent_scalar(tag, value, "|" if is_block else style)
