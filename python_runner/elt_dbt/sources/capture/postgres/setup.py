"""The SQL that sets up a database for capture, and the SQL that removes the setup.

Each table gets a full replica identity in the transaction that publishes it. The application can
then always update the table, even if its key is dropped. The lock for this also waits for open
write transactions, whose earlier changes would not be published.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from elt_dbt.sources.capture.postgres import catalog, slot
from elt_dbt.sources.capture.postgres.catalog import Publication, Table
from elt_dbt.sources.databases.vendor import reason_of
from elt_dbt.sources.reader import SourceError

Step = list[str]  # the statements of one transaction

_OPTIONS = "publish = 'insert, update, delete, truncate', publish_via_partition_root = true"
# From PostgreSQL 18 on, a table cannot be updated unless its whole replica identity is published.
_GENERATED = ", publish_generated_columns = stored"
_LOCK_TIMEOUT = "55P03"
_LOCK_SECONDS, _ATTEMPTS = 1, 10  # short, because the application queues behind an ALTER


@dataclass(frozen=True)
class Setup:
    name: str  # of the publication and the slot
    publications: dict[str, Publication]
    slot: slot.Slot | None
    published: dict[int, Table]

    @classmethod
    def read(cls, connection: sa.Connection, name: str) -> "Setup":
        publications = catalog.read_publications(connection)
        members = publications[name].members if name in publications else []
        published = catalog.read_tables(connection, [member.table for member in members])
        return cls(name, publications, slot.our_slots(connection).get(name), published)

    def steps_to_capture(
        self, tables: Sequence[Table], version: int, *, makes_slot: bool
    ) -> list[Step]:
        """Return the setup steps.

        The slot is last, as it cannot decode WAL from before the publication.
        """
        ours, wanted = self.publications.get(self.name), {table.id: table for table in tables}
        options = f"({_OPTIONS}{_GENERATED * (version >= 180000)})"
        is_slot_sound = self.slot and not self.slot.is_lost and ours
        steps = [[slot.drop_sql(self.name)]] if self.slot and not is_slot_sound else []
        if not ours:
            steps.append([f"create publication {self.name} with {options}"])
        elif not ours.is_complete:
            steps.append([f"alter publication {self.name} set {options}"])
        steps += self._noting_identities(
            [t for id, t in wanted.items() if id not in self.published]
        )
        steps += filter(None, map(self._publishing, wanted.values()))
        steps += [self._unpublishing(t) for id, t in self.published.items() if id not in wanted]
        return steps + ([[slot.create_sql(self.name)]] if makes_slot and not is_slot_sound else [])

    def steps_to_stop(self, *, may_replicate: bool) -> list[Step]:
        """Return the removal steps, starting with those that this user may run.

        Dropping the slot is the most urgent, because it can fill the disk.
        """
        of_slot = [[slot.drop_sql(self.name)]] if self.slot else []
        steps = list(map(self._unpublishing, self.published.values()))
        steps += [[f"drop publication {self.name}"]] * (self.name in self.publications)
        return of_slot + steps if may_replicate else steps + of_slot

    def is_shared(self, table: Table) -> bool:
        """Whether another publication includes the table, and so needs its replica identity."""
        is_harmful = any(each.has_column_list for each in table.family)
        return any(self._others_with(table)) and not is_harmful

    def _others_with(self, table: Table) -> Iterator[Publication]:
        ids = {each.id for each in table.family}
        for other in self.publications.values():
            has_it = other.is_broad or any(member.table in ids for member in other.members)
            if other.name != self.name and has_it:
                yield other

    def _publishing(self, table: Table) -> Step:
        ours = self.publications.get(self.name)
        member = ours.member(table.id) if ours else None
        is_new = not member or not member.is_whole
        step = [
            f"alter table {each.name} replica identity full"
            for each in table.family
            if is_new or each.identity != "f"
        ]
        if member and is_new:
            step.append(f"alter publication {self.name} drop table {table.name}")
        return step + [f"alter publication {self.name} add table {table.name}"] * is_new

    def _unpublishing(self, table: Table) -> Step:
        step = [f"alter publication {self.name} drop table only {table.name}"]
        before = _noted(self.publications[self.name])
        for each in [] if self.is_shared(table) else table.family:
            identity = _restoring(each, before.get(str(each.id), "d"))
            if identity and each.identity == "f":
                step.append(f"alter table {each.name} replica identity {identity}")
        return step

    def _noting_identities(self, tables: list[Table]) -> list[Step]:
        """Save non-default replica identities in the publication's comment, for the removal."""
        noted = _noted(self.publications.get(self.name))
        found = dict(noted)
        for table in tables:
            # Another target's publication may have changed the identity and saved the original.
            earlier = next((p for p in self._others_with(table) if p.name.startswith("elt_")), None)
            for each in table.family:
                own = f"i{each.identity_index}" if each.identity == "i" else each.identity
                found[str(each.id)] = _noted(earlier).get(str(each.id), "d") if earlier else own
        found = {id: identity for id, identity in found.items() if identity != "d"}
        return [[f"comment on publication {self.name} is '{json.dumps(found)}'"]] * (found != noted)


def _noted(publication: Publication | None) -> dict[str, str]:
    """Read the saved identities. They are validated, because they end up in SQL."""
    with suppress(ValueError, AttributeError):
        found = json.loads(publication.comment or "{}").items() if publication else []
        return {k: v for k, v in found if k.isalnum() and v.isalnum()}
    return {}


def _restoring(table: Table, noted: str) -> str | None:
    """Return the clause that restores an identity, or None if it was full or its index is gone."""
    indexes = {f"i{id}": f"using index {name}" for id, name in table.unique_indexes.items()}
    return {"d": "default", "n": "nothing", **indexes}.get(noted)


def run_step(connection: sa.Connection, step: Step) -> None:
    """Run one step in a transaction.

    If it fails, earlier steps remain and the source still works.
    """
    seconds, attempts = (slot.PATIENCE, 1) if _is_of_slot(step[0]) else (_LOCK_SECONDS, _ATTEMPTS)
    for attempt in range(1, attempts + 1):
        connection.rollback()
        try:
            for statement in [f"set local lock_timeout = '{seconds}s'", *step]:
                connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            return connection.commit()
        except sa.exc.DBAPIError as error:
            is_busy = getattr(error.orig, "pgcode", None) == _LOCK_TIMEOUT
            if not is_busy or attempt == attempts:
                raise SourceError(_failure(statement, error, is_busy)) from None
        time.sleep(_LOCK_SECONDS)
    return None


def _is_of_slot(statement: str) -> bool:
    return statement.startswith("select")


def _failure(statement: str, error: Exception, is_busy: bool) -> str:
    if is_busy:
        return (
            f"Open transactions kept this waiting: {statement}. The earlier steps are done. Run"
            " again once those transactions have ended."
        )
    user = "has REPLICATION" if _is_of_slot(statement) else "owns the tables and the publication"
    return (
        f"The source refused: {statement}. It said: {reason_of(error).rstrip('.')}. The earlier"
        f" steps are done. Run again with the url of a user who {user}."
    )
