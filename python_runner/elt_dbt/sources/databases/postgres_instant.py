"""Shares one snapshot among several PostgreSQL connections, so that tables are read in parallel.

A table that is truncated or rewritten after the snapshot looks empty in it. Locks prevent that.
Since not every table can be locked in time, each read also checks for it afterwards.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import sqlalchemy as sa

from elt_dbt.sources.databases import instant
from elt_dbt.sources.databases.instant import BusyError, Instant, Read
from elt_dbt.sources.reader import SourceError

_REPEATABLE = "set transaction isolation level repeatable read, read only"
_NO_WAITING = "set local lock_timeout = '10ms'"
_BUSY = ("55P03", "40P01")  # lock_not_available, deadlock_detected
_FULL = "53200"  # out_of_memory
_VIEWS = "select viewname from pg_views where schemaname = :schema"
# All sessions share one table of locks, and the application's statements fail while it is full.
_HAS_ROOM = """
    with recursive tables as (
        select pg_class.oid from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
        where nspname = :schema and relname = any(cast(:tables as name[]))
        union select inhrelid from pg_inherits inner join tables on tables.oid = inhparent
    )
    select 2 * count(*) < cast(current_setting('max_locks_per_transaction') as bigint)
        * cast(current_setting('max_connections') as bigint)
    from tables
"""
# The relations that this transaction has locked. Catalog functions see the current state, while
# catalog tables show the snapshot.
_LOCKED = """
    with locked as (
        select distinct relation, type, schema, name, identity
        from pg_locks, pg_identify_object(cast('pg_class' as regclass), relation, 0)
        where locktype = 'relation' and pid = pg_backend_pid() and relation >= 16384
    )
"""
_FOREIGN = f"{_LOCKED} select identity from locked where type = 'foreign table' order by 1"
# Finds relations that were replaced since the snapshot. A new partition, or a possible new child of
# a locked table, is correctly empty and does not count.
_REPLACED = f"""{_LOCKED}
    select identity from locked
    left join pg_class on pg_class.oid = relation
    left join pg_namespace on pg_namespace.oid = relnamespace
    where type in ('table', 'view', 'materialized view') and case
        when pg_class.oid is null then coalesce(pg_partition_root(relation), relation) = relation
            and not exists (
                select from locked inner join pg_class as parent on parent.oid = relation
                where parent.relhassubclass and parent.relkind = 'r'
            )
        else (quote_ident(nspname), quote_ident(relname), relfilenode)
            <> (schema, name, coalesce(pg_relation_filenode(relation), relfilenode))
    end
    union
    select identity from locked
    inner join pg_inherits on inhparent = relation
    inner join pg_class as child on child.oid = inhrelid
    where type = 'table' and (
        pg_partition_root(inhrelid) is distinct from pg_partition_root(relation)
        or child.relkind = 'r' and pg_relation_filenode(inhrelid) is null
    )
    order by 1
"""


class _NoRoomError(Exception):
    """The server's lock table is full."""


class PostgresInstant(Instant):
    _snapshot: str | None = None  # while other connections can join it
    _views: Collection[str] = ()

    def hold(self, reads: Sequence[Read]) -> None:
        """Lock the tables, unless there are too many.

        Then only the check after each read applies.
        """
        schema = self._schema or self.holder.dialect.default_schema_name
        place = {"schema": schema, "tables": [read.table for read in reads if read.table]}
        self._views = set(self.holder.scalars(sa.text(_VIEWS), place))
        if self.holder.scalar(sa.text(_HAS_ROOM), place):
            with suppress(_NoRoomError):
                return super().hold(reads)
        return super().hold([])

    def _begin(self, reads: Sequence[Read]) -> None:
        holder = self.holder
        holder.exec_driver_sql(f"{_REPEATABLE}; {_NO_WAITING}")
        others = [read for read in reads if not self._lock(read) or self._reaches_further(read)]
        self._start(holder)  # its first select takes the snapshot
        for read in others:
            _plan(holder, read)
        if replaced := holder.exec_driver_sql(_REPLACED).scalar():
            raise BusyError(f"{replaced} was rewritten again and again")
        holder.exec_driver_sql("set local lock_timeout to default")
        may_export = "select has_function_privilege('pg_export_snapshot()', 'execute')"
        if holder.exec_driver_sql(may_export).scalar():
            self._snapshot = holder.exec_driver_sql("select pg_export_snapshot()").scalar()

    def _reaches_further(self, read: Read) -> bool:
        """LOCK misses a materialized view behind a view, and the tables of an expression."""
        return read.table in self._views or len(read.select.selected_columns) > 1

    def _lock(self, read: Read) -> bool:
        """Try LOCK, which takes no snapshot.

        It fails on a materialized view or with column grants.
        """
        if not read.table:
            return False
        name = self.holder.dialect.identifier_preparer.format_table(
            sa.table(read.table, schema=self._schema)
        )
        return _attempt(self.holder, f"lock table {name} in access share mode", read)

    def outsiders(self, reads: Sequence[Read]) -> list[str]:
        return [f"{name} is a foreign table" for (name,) in self.holder.exec_driver_sql(_FOREIGN)]

    @contextmanager
    def reading(self, read: Read) -> Iterator[sa.Connection]:
        with ExitStack() as cleanup:
            connection = self._join(read, cleanup) or cleanup.enter_context(super().reading(read))
            yield connection
            if replaced := connection.exec_driver_sql(_REPLACED).scalar():
                raise SourceError(
                    f"{replaced} was truncated, rewritten or replaced after the instant at which"
                    " its source is read, so rows may be missing. Run again."
                )

    def _after_reading(self) -> None:
        self.holder.exec_driver_sql("rollback to savepoint elt_reading")  # clears any error
        super()._after_reading()

    def _join(self, read: Read, cleanup: ExitStack) -> sa.Connection | None:
        """Another connection in the snapshot, or None if the holder must read the table."""
        if not (snapshot := self._snapshot):
            return None
        first = f"{_REPEATABLE}; set transaction snapshot '{snapshot}'; {_NO_WAITING}"
        try:
            with ExitStack() as attempt:
                connection = attempt.enter_context(self._connect([first]))
                # Do not queue behind an ALTER that waits for the holder, while the holder waits for
                # this read. The server cannot detect that deadlock. A function's tables are locked
                # only later, hence the timeout.
                _plan(connection, read)
                connection.exec_driver_sql(f"set local lock_timeout = '{instant.LOCK_PATIENCE}s'")
                cleanup.push(attempt.pop_all())
                return connection
        except (BusyError, _NoRoomError):
            return None
        except SourceError:  # such as a connection limit, or a pooler with several servers
            self._snapshot = None
            return None


def _plan(connection: sa.Connection, read: Read) -> None:
    """Lock every table behind a select until the transaction ends, by planning the select."""
    _attempt(connection, f"explain {read.select.compile(connection)}", read)


def _attempt(connection: sa.Connection, statement: str, read: Read) -> bool:
    """Return whether the statement succeeds.

    A missing or denied table is reported when it is read.
    """
    connection.exec_driver_sql("savepoint elt")
    try:
        # SQLAlchemy has doubled each %, which the driver undoes only if there are parameters.
        connection.exec_driver_sql(f"{statement}; release savepoint elt", {"_": None})
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        connection.exec_driver_sql("rollback to savepoint elt; release savepoint elt")
        if (code := getattr(error.orig, "pgcode", None)) == _FULL:
            raise _NoRoomError from None
        if code in _BUSY:
            raise BusyError(f"another session kept {read.shown} locked") from None
        return False
    return True
