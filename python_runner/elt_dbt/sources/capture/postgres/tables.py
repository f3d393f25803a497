"""Decides whether the log tells every committed state of a table's rows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from elt_dbt.errors import RefusedError
from elt_dbt.names import digest, find_name
from elt_dbt.sources.capture.log import WantedTable
from elt_dbt.sources.capture.postgres import catalog
from elt_dbt.sources.capture.postgres.catalog import Column, Key, Member, Publication, Table
from elt_dbt.sources.databases.connector import Database

_NOT_TABLES = {"v": "a view", "m": "a materialized view", "f": "a foreign table"}


class _ObstacleError(Exception):
    """Says why, in words that follow "since"."""


@dataclass(frozen=True)
class Candidate:
    """A table that can be captured, once it is set up."""

    table: Table
    kept: list[Column]
    key: list[str]
    index: Key  # that keeps the key unique

    def lacks_setup(self, member: Member | None) -> str | None:
        if not member or not member.is_whole:
            return "it is not in the publication" + " with all rows and columns" * bool(member)
        is_primary = any(k.is_primary and k.columns == set(self.key) for k in self.table.keys)
        enough = ("f", "d") if is_primary else ("f",)
        if any(each.identity not in enough for each in self.table.family):
            return "its replica identity leaves out the key"
        return None

    def definition(self, publication: Publication, spellings: Mapping[int, str]) -> str:
        member = publication.member(self.table.id)
        assert member
        # A partition's rows come and go unlogged if it is attached, detached or truncated.
        parts = [(part.id, part.file) for part in self.table.parts]
        columns = [(c.name, c.version, spellings.get(c.type)) for c in self.kept]
        return digest(json.dumps([columns, parts, self.index.id, member.id, publication.version]))


def find_candidates(
    database: Database, connection: sa.Connection, wanted: Sequence[WantedTable]
) -> list[Candidate | str]:
    """For each, a candidate or else why it cannot be captured."""
    schema, listed = database.listing(connection)
    names = [find_name(each.name, listed) or "" for each in wanted]
    ids = catalog.table_ids(connection, schema, names)
    tables = catalog.read_tables(connection, list(ids.values()))
    found: list[Candidate | str] = []
    for each, name in zip(wanted, names, strict=True):
        try:
            found.append(_candidate(each, tables.get(ids.get(name, 0))))
        except _ObstacleError as obstacle:
            found.append(str(obstacle))
        except RefusedError:  # as a whole read will be, which says why
            found.append("its columns cannot be read")
    return found


def _candidate(wanted: WantedTable, table: Table | None) -> Candidate:
    if not table:
        raise _ObstacleError("the source lacks it")
    _check_kind(table)
    sources = wanted.kept([column.name for column in table.columns])
    kept = [column for column in table.columns if column.name in sources.values()]
    _check_columns(kept)
    key = [sources.get(find_name(name, sources) or "", "") for name in wanted.key]
    if not key:
        raise _ObstacleError("it has no key")
    indexes = sorted(table.keys, key=lambda index: not index.is_primary)
    index = next((each for each in indexes if each.columns <= set(key)), None)
    if not index or not all(key):
        raise _ObstacleError(
            "its key is neither a primary key nor unique and NOT NULL, or is deferrable"
        )
    # A new partition has the default identity, and without a primary key could not be updated.
    if table.kind == "p" and not indexes[0].is_primary:
        raise _ObstacleError("it is partitioned, and has no primary key")
    return Candidate(table, kept, key, index)


def _check_kind(table: Table) -> None:
    for each in table.family:
        subject = "it" if each is table else f"its part {each.name}"
        if each.kind in _NOT_TABLES:
            raise _ObstacleError(f"{subject} is {_NOT_TABLES[each.kind]}")
        if not each.is_logged:
            raise _ObstacleError(f"{subject} is unlogged")
    if table.parts and table.kind != "p":
        raise _ObstacleError("other tables inherit from it")
    if table.hides_rows:
        raise _ObstacleError("the log ignores its row-level security")


def _check_columns(kept: list[Column]) -> None:
    for column in kept:
        if column.is_generated:
            raise _ObstacleError(
                f"the log lacks its generated column {column.name}. Without that, in"
                " exclude_columns, it can be captured"
            )
        if not column.is_granted:
            raise _ObstacleError(f"this user may not read its column {column.name}")
        if column.name.lower().startswith("_elt_"):
            raise _ObstacleError(f"its column {column.name} is named like one of ours")
