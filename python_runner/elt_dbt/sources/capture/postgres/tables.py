"""Decides whether a table can be captured, so that the log shows every committed state of it."""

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
    """The table cannot be captured. The message completes a sentence after the word "since"."""


@dataclass(frozen=True)
class Candidate:
    """A table that can be captured, once it is set up."""

    table: Table
    kept: list[Column]
    key: list[str]
    index: Key  # the index that keeps the key unique

    def lacks_setup(self, member: Member | None) -> str | None:
        if not member or not member.is_whole:
            return "it is not in the publication" + " with all rows and columns" * bool(member)
        is_primary = any(k.is_primary and k.columns == set(self.key) for k in self.table.keys)
        enough = ("f", "d") if is_primary else ("f",)
        if any(each.identity not in enough for each in self.table.family):
            return "its replica identity leaves out the key"
        return None

    def identity(self, publication: Publication) -> str:
        member = publication.member(self.table.id)
        key = [(column.name, column.version) for column in self.kept if column.name in self.key]
        return digest(json.dumps([self.table.id, key, member and member.id]))

    def definition(self, publication: Publication, spellings: Mapping[int, str]) -> str:
        # A partition's rows come and go unlogged if it is attached, detached or truncated.
        parts = [(part.id, part.file, part.attached_in) for part in self.table.parts]
        columns = [(c.name, c.version, spellings.get(c.type)) for c in self.kept]
        return digest(json.dumps([columns, parts, self.index.id, publication.version]))


def find_candidates(
    database: Database, connection: sa.Connection, wanted: Sequence[WantedTable]
) -> list[Candidate | str]:
    """Return for each table a candidate, or the reason why it cannot be captured."""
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
        except RefusedError:  # the full extract will be refused too, with the details
            found.append("its columns cannot be read")
    return found


def _candidate(wanted: WantedTable, table: Table | None) -> Candidate:
    if not table:
        raise _ObstacleError("the source lacks it")
    _check_kind(table)
    _check_full_identity(table)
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
    # A new partition has the default replica identity, which is its primary key.
    if table.kind == "p" and not (index.is_primary and index.columns == set(key)):
        raise _ObstacleError("it is partitioned, and its key is not its primary key")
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


def _check_full_identity(table: Table) -> None:
    """With a full replica identity, PostgreSQL rejects updates unless every column is published."""
    reasons = [f"its column {c.name} is virtual" for c in table.columns if c.generated == "v"]
    if any(each.has_column_list for each in table.family):
        reasons.append("another publication has a list of its columns")
    if reasons and table.identity == "f":
        raise _ObstacleError(
            f"{reasons[0]}. With its full replica identity, that can make its updates fail. Run"
            " elt-dbt capture with --setup now"
        )
    if reasons:
        raise _ObstacleError(reasons[0])


def _check_columns(kept: list[Column]) -> None:
    for column in kept:
        if column.generated:
            raise _ObstacleError(
                f"the log lacks its generated column {column.name}. List that column in"
                " exclude_columns to capture the table"
            )
        if not column.is_granted:
            raise _ObstacleError(f"this user may not read its column {column.name}")
        if column.name.lower().startswith("_elt_"):
            raise _ObstacleError(f"its column {column.name} has the reserved prefix _elt_")
