"""Checks the flags of `erase` against the table's columns, and refuses harmful requests."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from elt_dbt.commands.rewrite.erase_result import EraseRequest
from elt_dbt.commands.rewrite.erasure import Erasure
from elt_dbt.commands.rewrite.rewriter import Rewriter
from elt_dbt.commands.shared.row_values import Filters
from elt_dbt.commands.show.keys import as_filter, read_keys
from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import ConfigError, EltError
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.landing import DamagedError
from elt_dbt.lake.storage import open_lake
from elt_dbt.names import column_named, find_column, stored_name

_NEEDED = ("key", "changed_at", "dedupe_by", "watermark")
_SHORTEST_QUOTED = 4  # a shorter value, such as 17, may appear in --reason by chance


def read_request(
    rewriter: Rewriter, entry: LockedTable | None, request: EraseRequest
) -> tuple[Erasure, bool]:
    """Returns the erasure, with no rows selected yet, and whether the history exists."""
    node = rewriter.node
    with rewriter.dbt.session() as session:
        report = session.report("describe_erasable", node)
    if report.get("status") == "refused":
        raise EltError(report["message"])
    described = {column["name"]: column for column in report["columns"]}
    # A new column exists only in the lake until the next load.
    landed = [n for n in _landed_names(rewriter, entry) if not column_named(n, list(described))]
    if not (names := [*described, *landed]):
        raise EltError(f"Nothing of {node.name} is stored in this target or in the lake.")
    roles = {name: column["roles"] for name, column in described.items()}
    key = _key(node, names, roles)
    filters = read_keys(node.name, request.keys, names, key)
    for name in filters.keys() & described.keys():
        as_filter(described[name], filters[name])
    columns = list(dict.fromkeys(find_column(node.name, name, names) for name in request.columns))
    for name in columns:
        _check_blankable(node, name, ["key"] if name in key else roles.get(name, []))
    check_reason(rewriter.signature["reason"], filters)
    return Erasure(filters, columns, request.before, key or names, bool(key)), report["has_history"]


def _landed_names(rewriter: Rewriter, entry: LockedTable | None) -> list[str]:
    if not (entry and entry.staged):
        return []
    store = open_lake(rewriter.context.config.lake, rewriter.context.root)
    archive, names = TableArchive(store, entry.name), list[str]()
    for landing in [*archive.waiting(), *archive.archived()[-1:]]:
        with suppress(DamagedError):  # erase_lake reports it
            own = [column.name for column in landing.columns if not column.name.startswith("_elt_")]
            renames = ColumnRules(entry, None).renames(own)
            names += [stored_name(renames.get(name, name)) for name in own]
    return list(dict.fromkeys(names))


def _key(node: Any, names: Sequence[str], roles: Mapping[str, Sequence[str]]) -> list[str]:
    """The key of the last load, in the order of the model's unique_key if the two still agree."""
    stated = node.config.unique_key or []
    stated = [
        column_named(name, names) for name in ([stated] if isinstance(stated, str) else stated)
    ]
    stored = [name for name in roles if "key" in roles[name]]
    return stated if all(stated) and (not roles or {*stated} == {*stored}) else stored


def _check_blankable(node: Any, name: str, roles: Sequence[str]) -> None:
    meta, word = node.config.meta, re.compile(rf"(?i)(?<!\w){re.escape(name)}(?!\w)")
    settings = [role for role in roles if role in _NEEDED] + [
        setting
        for setting in (*_NEEDED[1:], "deleted_when", "skip_when")
        if word.search(str(meta.get(f"elt_{setting}") or ""))
    ]
    if settings:
        raise ConfigError(
            f"{name} cannot be blanked, since {settings[0]} needs it to derive {node.name}. Take"
            " it out of --columns, or erase whole rows, without --columns."
        )


def check_reason(reason: str | None, filters: Filters) -> None:
    for name, texts in filters.items():
        for text in [text.strip() for text in texts if text]:
            if len(text) < _SHORTEST_QUOTED:
                continue
            if re.search(rf"(?i)(?<!\w){re.escape(text)}(?!\w)", reason or ""):
                raise ConfigError(
                    f"--reason quotes the value of {name}, and is kept in elt_loads. Give a"
                    " reference such as a ticket number instead."
                )
