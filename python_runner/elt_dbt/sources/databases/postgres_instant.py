"""PostgreSQL exports the holder's snapshot, so that other connections read by it at once.

To a snapshot, a table that was truncated or rewritten since looks empty. Locks keep that from
happening, and each reading checks that it has not, since not every table can be locked in time.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import sqlalchemy as sa

from elt_dbt.sources.databases import instant
from elt_dbt.sources.databases.instant import BusyError, Instant, Read
from elt_dbt.sources.reader import SourceError

_REPEATABLE = "set transaction isolation level repeatable read, read only"
_NO_WAITING = "set local lock_timeout = '10ms'"
_BUSY = ("55P03", "40P01")  # lock_not_available, deadlock_detected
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
# What this transaction has locked. Functions see the catalog of now, and tables the snapshot's.
_LOCKED = """
    with locked as (
        select distinct relation, type, schema, name, identity
        from pg_locks, pg_identify_object(cast('pg_class' as regclass), relation, 0)
        where locktype = 'relation' and pid = pg_backend_pid() and relation >= 16384
    )
"""
_FOREIGN = f"{_LOCKED} select identity from locked where type = 'foreign table' order by 1"
# A new partition or child is rightly empty.
_REPLACED = f"""{_LOCKED}
    select identity from locked
    left join pg_class on pg_class.oid = relation
    left join pg_namespace on pg_namespace.oid = relnamespace
    where type in ('table', 'view', 'materialized view') and case
        when pg_class.oid is null then not exists (
            select from locked inner join pg_class as parent on parent.oid = relation
            where parent.relhassubclass or parent.relkind = 'p'
        )
        else (quote_ident(nspname), quote_ident(relname), relfilenode)
            <> (schema, name, coalesce(pg_relation_filenode(relation), relfilenode))
    end
    order by 1
"""


class PostgresInstant(Instant):
    undo_reading = ("rollback to savepoint elt_reading", "release savepoint elt_reading")
    _snapshot: str | None = None  # while other connections can join it

    def hold(self, reads: Sequence[Read]) -> None:
        schema = self._schema or self.holder.dialect.default_schema_name
        place = {"schema": schema, "tables": [read.table for read in reads if read.table]}
        super().hold(reads if self.holder.scalar(sa.text(_HAS_ROOM), place) else [])

    def _begin(self, reads: Sequence[Read]) -> None:
        holder = self.holder
        holder.exec_driver_sql(f"{_REPEATABLE}; {_NO_WAITING}")
        others = [read for read in reads if not self._lock(read)]
        self._start(holder)  # whose first select takes the snapshot
        for read in others:
            _plan(holder, read)
        if replaced := holder.exec_driver_sql(_REPLACED).scalar():
            raise BusyError(f"{replaced} was rewritten again and again")
        holder.exec_driver_sql("set local lock_timeout to default")
        may_export = "select has_function_privilege('pg_export_snapshot()', 'execute')"
        if holder.exec_driver_sql(may_export).scalar():
            self._snapshot = holder.exec_driver_sql("select pg_export_snapshot()").scalar()

    def _lock(self, read: Read) -> bool:
        """LOCK takes no snapshot. It refuses a materialized view, and a grant on some columns."""
        if not read.table:
            return False
        name = self.holder.dialect.identifier_preparer.format_table(
            sa.table(read.table, schema=self._schema)
        )
        return _attempt(self.holder, f"lock table {name} in access share mode", read)

    def outsiders(self, reads: Sequence[Read]) -> list[str]:
        names = self.holder.exec_driver_sql(_FOREIGN).scalars()
        return [f"{name} is a foreign table" for name in names]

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

    def _join(self, read: Read, cleanup: ExitStack) -> sa.Connection | None:
        """Another connection in the snapshot, or None if the holder must read the table."""
        if not (snapshot := self._snapshot):
            return None
        first = f"{_REPEATABLE}; set transaction snapshot '{snapshot}'; {_NO_WAITING}"
        try:
            with ExitStack() as attempt:
                connection = attempt.enter_context(self._connect([first]))
                # It must not queue behind an ALTER that waits for the holder, which waits for it.
                # The server cannot see that deadlock. A function's tables are locked only later.
                _plan(connection, read)
                connection.exec_driver_sql(f"set local lock_timeout = '{instant.LOCK_PATIENCE}s'")
                cleanup.push(attempt.pop_all())
                return connection
        except BusyError:
            return None
        except SourceError:  # as at a limit of connections, or if a pooler has several servers
            self._snapshot = None
            return None


def _plan(connection: sa.Connection, read: Read) -> None:
    """Planning locks every table behind a select, until the transaction ends."""
    _attempt(connection, f"explain {read.select.compile(connection)}", read)


def _attempt(connection: sa.Connection, statement: str, read: Read) -> bool:
    """A table that is missing or denied says so when it is read."""
    try:
        # SQLAlchemy has doubled each %, which the driver undoes only if there are parameters.
        guarded = f"savepoint elt; {statement}; release savepoint elt"
        connection.exec_driver_sql(guarded, {"_": None})
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        connection.exec_driver_sql("rollback to savepoint elt; release savepoint elt")
        if getattr(error.orig, "pgcode", None) in _BUSY:
            raise BusyError(f"another session kept {read.shown} locked") from None
        return False
    return True
