"""An application's database on a server with logical decoding, and a project that captures it."""

from datetime import UTC

from support.projects import OPEN, by_name
from support.sources import discover, postgres_url
from support.warehouses import Postgres

SERVER = ("wal_level=logical", "max_replication_slots=200", "track_commit_timestamp=on")
TABLE = "create table {0} (id int primary key, v text); insert into {0} values (1, 'a'), (2, 'b');"


class App(Postgres):
    """A source database. `history` replaces each time with the name of its commit or run."""

    def __init__(self, port, sandbox):
        super().__init__(port)
        self.sandbox, self.lake, self.names = sandbox, None, {OPEN: None}
        self.warnings = []  # of the last run

    def configure(self, **settings):
        discover(self.sandbox, self.lake, **{"url": postgres_url(self), **settings})

    def start(self, sql="", usual="t", **settings):
        """Creates the `usual` tables with two rows each, and loads them in a run named `start`."""
        self.execute("".join(map(TABLE.format, usual.split())) + sql)
        self.configure(**{"capture": "log", **settings})
        assert self.capture("setup").ok
        return self.run("start")

    def capture(self, action=None, sandbox=None):
        return (sandbox or self.sandbox).project.capture("s", action, lambda _: True)

    def commit(self, name, sql):
        with self.cursor() as cursor:
            cursor.execute(f"begin; {sql}; select txid_current()")
            (xid,) = cursor.fetchone()
            cursor.execute("commit")
        self.name_commit(name, xid)

    def name_commit(self, name, xid):
        time = self.value(f"select pg_xact_commit_timestamp('{xid % 2**32}')")
        self.names[time.astimezone(UTC).replace(tzinfo=None)] = name

    def run(self, name="a run", sandbox=None, **arguments):
        result = (sandbox or self.sandbox).project.run(**arguments)
        self.names[result.as_of.replace(tzinfo=None)], self.warnings = name, result.warnings
        return by_name(result)

    def history(self, table="t", columns="id, v", schema="ods"):
        rows = self.sandbox.warehouse.rows(
            f"select {columns}, valid_from, valid_to from {schema}.s_{table}_hist"
            " order by 1, valid_from"
        )
        return [(*row[:-2], *(self.names.get(t, t) for t in row[-2:])) for row in rows]

    def verdicts(self, source=True):
        """Runs verify. Returns the set of outcomes, each a status followed by its problems."""
        tables = self.sandbox.project.verify(source=source).tables
        return {(table.status, *(each.message for each in table.problems)) for table in tables}

    def slots(self):
        slots = "select slot_name, confirmed_flush_lsn::text from pg_replication_slots"
        return dict(self.rows(f"{slots} where database = current_database()"))

    def drop_slots(self):
        for name in self.slots():
            self.execute(f"select pg_drop_replication_slot('{name}')")
