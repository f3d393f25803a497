"""PostgreSQL's log for one source of one project and target."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from elt_dbt.errors import ConfigError
from elt_dbt.names import digest, fold
from elt_dbt.sources.capture.log import (
    ChangeLog,
    Commit,
    Event,
    Incomplete,
    LoggedTable,
    Position,
    WantedTable,
)
from elt_dbt.sources.capture.postgres import catalog, pgoutput, slot
from elt_dbt.sources.capture.postgres.snapshot import Snapshot, parse_lsn
from elt_dbt.sources.capture.postgres.tables import find_candidates
from elt_dbt.sources.databases.connector import Database
from elt_dbt.sources.databases.postgres import Postgres
from elt_dbt.sources.databases.vendor import reason_of
from elt_dbt.sources.reader import SourceError

_NOW = """
    select cast(txid_current_snapshot() as text), cast(pg_current_wal_insert_lsn() as text),
        left(pg_walfile_name(pg_current_wal_insert_lsn()), 8), clock_timestamp()
"""
_LOCK_TIMEOUT = "55P03"


def slot_name(project: str, source: str, target: str, database: str) -> str:
    """Name the slot and its publication. Slot names must be unique across a server's databases."""
    words = [re.sub("[^a-z0-9]+", "_", fold(word))[:24] for word in (source, target)]
    return "_".join(["elt", *words, digest(json.dumps([project, source, target, database]))])


class PostgresLog(ChangeLog):
    def __init__(self, database: Database, project: str, source: str, target: str) -> None:
        self.database, self.owner = database, (project, source, target)
        self._set_up = f"Run elt-dbt capture {source} --setup --target {target}"
        self._slot: slot.Slot | None = None
        self._parts: dict[int, set[int]] = {}  # the partitions of each partitioned table
        self._slot_loss: str | None = None  # what happened to the previous slot

    def name_on(self, server: catalog.Server) -> str:
        return slot_name(*self.owner, server.database)

    def connection(self) -> AbstractContextManager[sa.Connection]:
        if not isinstance(self.database.vendor, Postgres):
            raise ConfigError(
                f"capture: log needs PostgreSQL, and source {self.owner[1]} is another database."
                " Remove that setting, and run elt-dbt discover."
            )
        return self.database.connection()

    def open(self, *, may_begin: bool, begins_anew: bool) -> str | None:
        with self.connection() as connection:
            server = catalog.read_server(connection)
            self.name = self.name_on(server)
            if server.obstacle:
                return server.obstacle
            if self.name not in catalog.read_publications(connection):
                return f"capture is not set up for this target. {self._set_up}"
            self._slot = slot.our_slots(connection).get(self.name)
            if self._slot and not self._slot.is_lost and not begins_anew:
                return None
            cause = "invalidated, as when it holds too much log" if self._slot else "dropped"
            self._slot_loss = f"the slot {self.name} was {cause}"
            return (
                self._begin(connection)
                if may_begin
                else f"only elt-dbt run creates the slot {self.name}"
            )

    def _begin(self, connection: sa.Connection) -> str | None:
        try:
            connection.exec_driver_sql(f"set local lock_timeout = '{slot.PATIENCE}s'")
            if self._slot:
                connection.exec_driver_sql(slot.drop_sql(self.name))
            connection.exec_driver_sql(slot.create_sql(self.name))
        except sa.exc.DBAPIError as error:
            if getattr(error.orig, "pgcode", None) == _LOCK_TIMEOUT:
                return "a slot can be made only once the server's open transactions have ended"
            return f"the slot {self.name} could not be made: {reason_of(error).rstrip('.')}"
        self._slot = slot.our_slots(connection)[self.name]
        return None

    def now(self) -> tuple[Position, datetime]:
        with self.database.holding() as holder:
            snapshot, lsn, timeline, time = catalog.rows(holder, _NOW)[0]
        _, xmax, running = snapshot.split(":")
        xids, end = [int(xid) for xid in running.split(",") if xid], parse_lsn(lsn)
        return asdict(Snapshot(int(xmax), xids, end, end, int(timeline, 16))), time

    def describe(self, tables: Sequence[WantedTable]) -> list[LoggedTable]:
        with self.database.holding() as holder:
            found, self._types = (
                find_candidates(self.database, holder, tables),
                catalog.Types(holder),
            )
            usable = [each.table for each in found if not isinstance(each, str)]
            spellings = catalog.read_spellings(holder, usable)
            publication = catalog.read_publications(holder).get(self.name)
        described = []
        for each in found:
            if isinstance(each, str):
                described.append(LoggedTable(each))
            elif not publication or not publication.is_complete:
                described.append(LoggedTable(f"the publication was altered. {self._set_up}"))
            elif lacking := each.lacks_setup(publication.member(each.table.id)):
                described.append(LoggedTable(f"{lacking}. {self._set_up}"))
            else:
                types = {c.name: self._types.of(c.type, c.modifier) for c in each.table.columns}
                digests = each.identity(publication), each.definition(publication, spellings)
                described.append(LoggedTable(None, each.table.id, types, each.key, *digests))
                if each.table.kind == "p":
                    self._parts[each.table.id] = {part.id for part in each.table.family}
        return described

    def loss_since(self, earlier: Position, now: Position) -> str | None:
        assert self._slot
        before, present = Snapshot(**earlier), Snapshot(**now)
        if present.end < before.end or present.xmax < before.xmax:
            return "the server was restored or replaced"
        if self._slot_loss or self._slot.confirmed <= before.resume:
            return self._slot_loss
        return f"the slot {self.name} was made anew, or something else has consumed it"

    def doubt(self, released: Position, last: Position, now: Position) -> str | None:
        assert self._slot
        has_gone_back = self._slot.confirmed < Snapshot(**released).resume
        if has_gone_back or Snapshot(**now).timeline != Snapshot(**last).timeline:
            return "the server has crashed, failed over or been restored"
        return None

    def read(self, positions: Sequence[Position], tables: Mapping[int, int]) -> Iterator[Event]:
        snapshots = [Snapshot(**position) for position in positions]
        with self.connection() as connection:
            slot.wait_for_disk(connection, snapshots[-1].end)
        with self._adding_remedy(), self.connection() as connection:
            self.database.use_schema(connection)  # this affects the text of regclass values
            messages = slot.peek(connection, self.name, snapshots[-1].end)
            yield from self._decode(messages, snapshots, tables)
            after = slot.our_slots(connection).get(self.name)
        if not (after and self._slot and after.confirmed == self._slot.confirmed):
            raise SourceError(
                f"Something else moved the slot {self.name} while it was read. If that is a copy of"
                " this project, give its target another name. Then run again."
            )
        positions[-1]["resume"] = snapshots[-1].resume

    @contextmanager
    def _adding_remedy(self) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            raise SourceError(
                f"{error} No change is lost meanwhile. To discard all changes that wait in the log,"
                " run every table of this source with --full --allow-gaps."
            ) from None

    def _decode(
        self, messages: Iterator[bytes], snapshots: list[Snapshot], tables: Mapping[int, int]
    ) -> Iterator[Event]:
        last, first, seen_by, root = snapshots[-1], 0, -1, 0
        for message in messages:
            kind = message[0]
            if kind in (pgoutput.UPDATE, pgoutput.INSERT, pgoutput.DELETE):
                if tables.get(table := pgoutput.table_of(message), seen_by) < seen_by:
                    yield pgoutput.change(message, table)
            elif kind == pgoutput.BEGIN:
                transaction = pgoutput.transaction(message)
                while first < len(snapshots) and snapshots[first].end <= transaction.lsn:
                    first += 1
                seeing = (n for n in range(first, len(snapshots)) if snapshots[n].sees(transaction))
                if (seen_by := next(seeing, -1)) >= 0:
                    yield Commit(seen_by, transaction.time)
                else:
                    last.resume = min(last.resume, transaction.lsn)
            elif kind == pgoutput.RELATION:
                if (table := pgoutput.table_of(message)) in tables:
                    yield pgoutput.layout(message, self._types.of)
                # A partition is described right after its parent. This one is no longer attached.
                elif root in tables and table not in self._parts.get(root, [table]):
                    yield Incomplete(root)
            elif kind == pgoutput.TRUNCATE:
                changes = pgoutput.truncates(message)
                yield from (each for each in changes if tables.get(each.table, seen_by) < seen_by)
            if kind != pgoutput.TYPE:
                root = pgoutput.table_of(message) if kind == pgoutput.RELATION else 0

    def release(self, position: Position) -> None:
        assert self._slot
        if (lsn := Snapshot(**position).resume) > self._slot.confirmed:
            with self.connection() as connection:
                slot.advance(connection, self.name, lsn)
