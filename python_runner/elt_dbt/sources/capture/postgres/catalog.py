"""Reads the server's settings, publications and tables from PostgreSQL's catalog."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from elt_dbt.sources.databases.postgres import lake_type

_SERVER = """
    select json_build_object(
        'database', current_database(), 'user', quote_ident(current_user),
        'version', cast(current_setting('server_version_num') as int),
        'wal_level', current_setting('wal_level'), 'is_standby', pg_is_in_recovery(),
        'usual_log_bytes', pg_size_bytes(current_setting('max_wal_size')),
        'may_replicate', exists (
            select from pg_roles where rolname = current_user and (rolreplication or rolsuper)
                or rolname = 'rds_replication' and pg_has_role(oid, 'member')
        )
    )
"""
_PUBLICATIONS = """
    select json_build_object(
        'name', pubname, 'version', cast(xmin as text),
        'is_complete', pubinsert and pubupdate and pubdelete and pubtruncate and pubviaroot
            and coalesce(to_jsonb(pg_publication) ->> 'pubgencols', 's') = 's',
        'is_broad', puballtables or exists (
            select from pg_depend where refobjid = pg_publication.oid
                and cast(cast(classid as regclass) as text) = 'pg_publication_namespace'
        ),
        'comment', obj_description(oid, 'pg_publication'),
        'members', array(
            select json_build_object(
                'table', prrelid, 'id', member.oid, 'is_whole',
                coalesce(to_jsonb(member) ->> 'prqual', to_jsonb(member) ->> 'prattrs') is null
            )
            from pg_publication_rel as member where prpubid = pg_publication.oid
        )
    )
    from pg_publication
"""
_NAMED = """
    select relname, pg_class.oid from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where nspname = :schema and relname = any(cast(:names as name[]))
"""
# Each table with its partitions and children, itself first.
_TABLES = """
    with recursive tree (root, oid) as (
        select oid, oid from pg_class where oid = any(cast(:ids as oid[]))
        union select root, inhrelid from tree inner join pg_inherits on inhparent = tree.oid
    )
    select root, json_build_object(
        'id', tree.oid, 'name', format('%I.%I', nspname, relname), 'kind', relkind,
        'is_logged', relpersistence = 'p', 'file', relfilenode, 'identity', relreplident,
        'identity_index', (
            select indexrelid from pg_index where indrelid = tree.oid and indisreplident
        ),
        'unique_indexes', (
            select coalesce(json_object_agg(indexrelid, quote_ident(relname)), '{}')
            from pg_index inner join pg_class on oid = indexrelid
            where indrelid = tree.oid and indisunique
        ),
        'attached_in', (select min(cast(xmin as text)) from pg_inherits where inhrelid = tree.oid),
        'has_column_list', exists (
            select from pg_publication_rel as member
            inner join pg_publication on pg_publication.oid = prpubid
            where prrelid = tree.oid and to_jsonb(member) ->> 'prattrs' is not null
                and not starts_with(pubname, 'elt_')
        ),
        'hides_rows', row_security_active(tree.oid),
        'columns', array(
            select json_build_object(
                'name', attname, 'type', atttypid, 'modifier', atttypmod,
                'version', cast(xmin as text), 'generated', attgenerated,
                'is_granted', has_column_privilege(attrelid, attnum, 'select')
                    and has_schema_privilege(relnamespace, 'usage')
            )
            from pg_attribute where attrelid = root and root = tree.oid and attnum > 0
                and not attisdropped
            order by attnum
        ),
        'keys', array(
            select json_build_object(
                'id', indexrelid, 'is_primary', indisprimary, 'columns', array_agg(attname)
            )
            from pg_index inner join pg_attribute
                on attrelid = indrelid and attnum = any(indkey[0 : indnkeyatts - 1])
            where indrelid = root and root = tree.oid and indisunique and indisvalid
                and indimmediate and indpred is null and indexprs is null
            group by indexrelid, indisprimary having bool_and(attnotnull)
            order by indexrelid
        )
    )
    from tree inner join pg_class on pg_class.oid = tree.oid
    inner join pg_namespace on pg_namespace.oid = relnamespace
    order by root, tree.oid <> root, tree.oid
"""
_DOMAINS = "select oid, typbasetype, typtypmod from pg_type where typtype = 'd'"
# Renaming an enum's label or altering a composite type changes values' text without any write.
_SPELLINGS = """
    with recursive parts (root, oid) as (
        select oid, oid from pg_type where oid = any(cast(:ids as oid[])) and oid >= 16384
        union
        select root, inner_type from parts inner join pg_type on pg_type.oid = parts.oid, lateral (
            select typelem union all select typbasetype
            union all select atttypid from pg_attribute where attrelid = typrelid and attnum > 0
            union all select rngsubtype from pg_range where rngtypid = pg_type.oid
        ) as inner_types (inner_type)
    )
    select root, md5(string_agg(word, ' ' order by parts.oid, word))
    from parts inner join pg_type on pg_type.oid = parts.oid, lateral (
        select format('%s=%s', oid, enumlabel) from pg_enum where enumtypid = parts.oid
        union all select attname from pg_attribute where attrelid = typrelid and attnum > 0
    ) as words (word)
    group by root
"""


class Server(BaseModel):
    database: str
    user: str  # quoted
    version: int
    wal_level: str
    is_standby: bool
    usual_log_bytes: int  # the WAL that it keeps without any slot
    may_replicate: bool

    @property
    def obstacle(self) -> str | None:
        """Why this server cannot be captured from, even with setup. Completes "since ..."."""
        if self.version < 130000:
            return "capture needs PostgreSQL 13 or later"
        if self.is_standby:
            return "the url is that of a standby. Give the primary's"
        if self.wal_level != "logical":
            return (
                f"the server's wal_level is {self.wal_level}. As a superuser, run ALTER SYSTEM SET"
                " wal_level = logical, and then restart the server"
            )
        return None


class Member(BaseModel):
    table: int
    id: int  # changes if the table is removed and added again
    is_whole: bool  # it has no row filter and no list of columns


class Publication(BaseModel):
    name: str
    version: str
    is_complete: bool  # it publishes every kind of change, and partitions through their root
    is_broad: bool  # it is for all tables, or for whole schemas
    comment: str | None
    members: list[Member]

    def member(self, table: int) -> Member | None:
        return next((each for each in self.members if each.table == table), None)


class Column(BaseModel):
    name: str
    type: int
    modifier: int
    version: str  # every ALTER of the column changes it, also one that keeps its type
    generated: str  # s if it is stored, v if it is virtual, and otherwise empty
    is_granted: bool


class Key(BaseModel):
    """An index that keeps these NOT NULL columns unique at every step of a transaction."""

    id: int
    is_primary: bool
    columns: set[str]


class Table(BaseModel):
    id: int
    name: str  # quoted, with its schema
    kind: str  # as pg_class has it
    is_logged: bool
    file: int
    identity: str  # its replica identity: d for the default, f for full, n or i
    identity_index: int | None
    unique_indexes: dict[int, str]  # their quoted names
    attached_in: str | None  # the transaction in which it became a partition
    has_column_list: bool  # in a publication that is not ours
    hides_rows: bool
    columns: list[Column]
    keys: list[Key]
    parts: list["Table"] = []  # its partitions or children, without columns and keys

    @property
    def family(self) -> list["Table"]:
        return [self, *self.parts]


class Types:
    """Maps column types to lake types. Domains are resolved to their base, as in a query result."""

    def __init__(self, connection: sa.Connection) -> None:
        self._domains = {id: base for id, *base in rows(connection, _DOMAINS)}

    def of(self, id: int, modifier: int) -> str:
        while id in self._domains:
            id, modifier = self._domains[id]
        return lake_type(id, *(divmod(modifier - 4, 2**16) if modifier >= 4 else (None, 0)))


def rows(connection: sa.Connection, select: str, **parameters: Any) -> list[Any]:
    return list(connection.execute(sa.text(select), parameters))


def read_server(connection: sa.Connection) -> Server:
    return Server.model_validate(connection.scalar(sa.text(_SERVER)))


def read_publications(connection: sa.Connection) -> dict[str, Publication]:
    found = map(Publication.model_validate, connection.scalars(sa.text(_PUBLICATIONS)))
    return {publication.name: publication for publication in found}


def table_ids(connection: sa.Connection, schema: str, names: Sequence[str]) -> dict[str, int]:
    return dict(rows(connection, _NAMED, schema=schema, names=list(names)))


def read_tables(connection: sa.Connection, ids: Sequence[int]) -> dict[int, Table]:
    tables: dict[int, Table] = {}
    for root, found in rows(connection, _TABLES, ids=list(ids)):
        table = Table.model_validate(found)
        if tables.setdefault(root, table) is not table:
            tables[root].parts.append(table)
    return tables


def read_spellings(connection: sa.Connection, tables: Sequence[Table]) -> dict[int, str]:
    """Return a digest, by type ID, of each type whose values' text depends on its definition."""
    ids = list({column.type for table in tables for column in table.columns})
    return dict(rows(connection, _SPELLINGS, ids=ids))
