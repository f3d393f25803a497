"""Renders the generated files. A catalog's names are escaped, so Jinja never runs them."""

import json
from pathlib import Path
from typing import Any

from elt_dbt.commands.discover.properties import dbt_source_name, docs_file, sources_file
from elt_dbt.config import Extract
from elt_dbt.config.layout import Layout
from elt_dbt.config.lock import Lock, LockedTable
from elt_dbt.config.sources import LOAD_SETTINGS
from elt_dbt.config.templating.literals import Code, literal
from elt_dbt.names import digest, find_name, pair_names, stored_name

_HASHING = {"hash_columns", "clear_columns", "hash_secret_version"}
_EXTRACT_SETTINGS = {*Extract.model_fields, *_HASHING, "extracts", "capture"} - {"retention_days"}


def render(lock: Lock, layout: Layout, users_files: set[Path]) -> dict[Path, str]:
    files = {}
    for name, source in lock.sources.items():
        active = {table: entry for table, entry in source.tables.items() if entry.active}
        declared = {t: e for t, e in active.items() if not e.ref and "source" not in e.by_user}
        if declared:
            path = _sources_path(layout.models / name, users_files)
            files[path] = sources_file(name, source, declared)
        for table, entry in active.items():
            is_snapshot = entry.settings.method == "snapshot"
            folder = (layout.snapshots if is_snapshot else layout.models) / name
            if "stub" not in entry.by_user:
                write_stub = _snapshot_stub if is_snapshot else _history_stub
                files[folder / f"{entry.node}.sql"] = write_stub(
                    entry, _relation(name, table, entry)
                )
            if "docs" not in entry.by_user:
                files[folder / f"{entry.node}.yml"] = docs_file(name, table, entry)
    return files


def snapshot_problem(entry: LockedTable) -> str | None:
    settings, remedy = entry.settings, "or use method: history."
    if entry.staged:
        return f"dbt's snapshot needs a table that is in the warehouse. Move it there, {remedy}"
    if varying := sorted(entry.varying.keys() & LOAD_SETTINGS):
        return f"dbt's snapshot takes no variable in {varying[0]}. Write its value out, {remedy}"
    stated = settings.model_dump(include=LOAD_SETTINGS, exclude_defaults=True)
    if settings.detect_deletes:  # as a snapshot always does
        del stated["detect_deletes"]
    if unsupported := sorted(stated.keys() - {"ignore", "exclude_columns"}):
        return f"dbt's snapshot has no {unsupported[0]}. Remove that setting, {remedy}"
    if not entry.key:
        return f"dbt's snapshot needs a key, and this table has none. Set key, {remedy}"
    if entry.name[0].isdigit():
        return f"A snapshot's name cannot start with a digit. Set name, {remedy}"
    if not entry.columns:
        return f"dbt's snapshot needs this model's columns. Build {entry.ref} first, {remedy}"
    named = {"key": entry.key} | {s: stated[s] for s in stated if s not in entry.inherited}
    for setting, columns in named.items():
        for column in columns:
            if not find_name(column, entry.columns):
                return f"{setting} names {column}, which is not a column of the source. Correct it."
    return None


def _sources_path(folder: Path, users_files: set[Path]) -> Path:
    """Once the user has edited the sources file, further tables go in another."""
    path, number = folder / "_sources.yml", 1
    while path in users_files:
        number += 1
        path = folder / f"_sources_{number}.yml"
    return path


def _dbt_config(entry: LockedTable) -> dict[str, Any]:
    varying = {
        unit[7:]: Code(code) for unit, code in entry.varying.items() if unit.startswith("config.")
    }
    return entry.fixed_settings.config | varying


def _history_stub(entry: LockedTable, relation: str) -> str:
    settings = entry.fixed_settings.model_dump(include=LOAD_SETTINGS, exclude_defaults=True)
    settings |= {unit: Code(code) for unit, code in entry.varying.items() if unit in LOAD_SETTINGS}
    # An excluded column does not reach the stage. The runner checks its name.
    unstaged = ["exclude_columns"] if entry.staged and "exclude_columns" in settings else []
    if optional := list(dict.fromkeys([*entry.inherited, *unstaged])):
        settings["optional"] = optional
    if entry.staged:
        settings["staged"] = True
    if entry.source_table:
        settings["source_table"] = entry.source_table
    config = {"materialized": "ods_history", "unique_key": _key(entry), **_dbt_config(entry)}
    if entry.alias:
        config["alias"] = entry.alias
    ours = {f"elt_{name}": value for name, value in settings.items()}
    theirs = config.get("meta", {})
    if isinstance(theirs, Code):
        config["meta"] = Code(f"dict({theirs}, **{literal(ours)})")
    elif theirs or ours:
        config["meta"] = theirs | ours
    return f"{_config_block(config)}\n\n{_extract_comment(entry)}select * from {relation}\n"


def _extract_comment(entry: LockedTable) -> str:
    """A digest of the settings that only the runner reads, so that state:modified sees a change."""
    settings = entry.fixed_settings.model_dump(include=_EXTRACT_SETTINGS, exclude_defaults=True)
    settings |= {unit: code for unit, code in entry.varying.items() if unit in _EXTRACT_SETTINGS}
    if not settings:
        return ""
    return f"-- Extracted under the settings {digest(json.dumps(settings, sort_keys=True))}.\n"


def _key(entry: LockedTable) -> list[str] | Code:
    """If `load` holds a variable, only dbt knows whether it is append, which uses no key."""
    if entry.staged and entry.key and entry.key_origin != "stated" and "load" in entry.varying:
        return Code(f"[] if ({entry.varying['load']}) == 'append' else {literal(entry.key)}")
    return [] if entry.needs_no_key else entry.key


def _snapshot_stub(entry: LockedTable, relation: str) -> str:
    kept = entry.without_excluded(entry.columns)
    key = pair_names(entry.key, entry.columns)
    ignored = set(pair_names(entry.settings.ignore, kept).values())

    def quoted(name: str) -> Code:
        """A seed's columns are quoted, or not, as dbt does when it creates them."""
        call = "adapter.quote_seed_column({}, none)" if entry.is_seed else "adapter.quote({})"
        return Code(call.format(literal(name)))

    key_columns = [quoted(stored_name(key[name])) for name in entry.key]
    compared = [quoted(stored_name(column)) for column in kept if column not in ignored]
    config = {
        "strategy": "check",
        "unique_key": Code(f"elt_dbt.snapshot_key({literal(key_columns)})"),
        "check_cols": compared if ignored else "all",
        "hard_deletes": "invalidate",
        "snapshot_meta_column_names": Code("elt_dbt.snapshot_columns()"),
        "dbt_valid_to_current": Code("elt_dbt.open_end()"),
        **_dbt_config(entry),
    }
    columns = "*"
    if list(map(stored_name, kept)) != list(entry.columns):
        aliased = (f"{{{{ {quoted(c)} }}}} as {{{{ {quoted(stored_name(c))} }}}}" for c in kept)
        columns = ",\n    ".join(aliased)
    return (
        f"{{% snapshot {entry.node} %}}\n{_config_block(config)}\n\n"
        f"select {columns} from {relation}\n{{% endsnapshot %}}\n"
    )


def _relation(source: str, table: str, entry: LockedTable) -> str:
    if entry.ref:
        return f"{{{{ ref({literal(entry.ref)}) }}}}"
    return f"{{{{ source({literal(source)}, {literal(dbt_source_name(table))}) }}}}"


def _config_block(config: dict[str, Any]) -> str:
    arguments = "".join(f"    {name}={literal(value)},\n" for name, value in config.items())
    return f"{{{{ config(\n{arguments}) }}}}"
