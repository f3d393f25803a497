"""A database's tables are read from one consistent snapshot, which the runner calls an instant.

The holder is the connection that keeps the snapshot and the table locks.
"""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg2
import pytest

from elt_dbt.config import Extract, Source
from elt_dbt.errors import RefusedError
from elt_dbt.sources.databases import instant
from elt_dbt.sources.databases.connector import Database
from elt_dbt.sources.databases.postgres_instant import PostgresInstant
from elt_dbt.sources.databases.sqlite import Sqlite
from elt_dbt.sources.reader import MissingTableError, SourceError
from support.sources import nothing_printed, postgres_url, wait_until
from support.warehouses import Postgres, postgres_server

TABLES = """
    create table a (id int primary key); insert into a values (1);
    create table b (id int primary key); insert into b values (1);
"""
NO_INSTANT = (
    "s: Its tables were not all read at one instant, since {}. If that does not matter, set"
    " consistent: false."
)
LOST = NO_INSTANT.format("the connection that held it was lost")
STALE = "was truncated, rewritten or replaced after the instant"
LONG = "select {0} as id, repeat('x', 1000) as v from {1}"


class Reading:
    def __init__(self, url, queries=None, **settings):
        self.database = Database("s", Source(url=url, **settings), Path())
        self.warnings, self._queries = [], queries or {}

    @contextmanager
    def of(self, *tables, is_needed=False):
        reads = [(table, Extract(query=self._queries.get(table))) for table in tables]
        with self.database.one_instant(reads, self.warnings, is_needed=is_needed):
            yield self

    def open(self, table):
        return self.database.open(table, Extract(query=self._queries.get(table)))

    def ids(self, table):
        with self.open(table) as reader:
            batches = reader.batches(["id"], None)
            return sorted(int(id) for batch in batches for id in batch["id"].to_pylist())

    def abandon(self, table, error=RefusedError, before=lambda: None):
        def read():
            with self.open(table) as reader:
                batches = reader.batches(None, None)
                next(batches)
                before()
                raise error

        with pytest.raises(error):
            read()


@pytest.fixture
def postgres(postgres_port):
    source = Postgres(postgres_port)
    source.execute(TABLES)
    return source


def url_of_a_user(source, options="", grants="grant select on all tables in schema public to {}"):
    user = f"{source.database}_reader"
    source.execute(f"create user {user} {options}; {grants.format(user)}")
    return postgres_url(source).replace("postgres:", f"{user}:")


def is_locked(source, statement):
    try:
        source.execute(f"set lock_timeout = '10ms'; {statement}")
    except psycopg2.errors.LockNotAvailable:
        return True
    return False


def test_postgres_tables_are_read_at_once_by_one_snapshot(postgres):
    postgres.execute('create schema "S %"; create table "S %"."T: %s" as select 1 as id')
    queries = {"q": """select id from public.b, "T: %s" as t (n) where 'a%' > ':x' -- so"""}
    reading = Reading(postgres_url(postgres), queries, schema="S %")
    with reading.of("T: %s", "q", "gone"):
        postgres.execute('insert into "S %"."T: %s" values (2); delete from b')
        with reading.open("T: %s"):
            assert (reading.ids("T: %s"), reading.ids("q")) == ([1], [1])
        with pytest.raises(MissingTableError):
            reading.ids("gone")
        assert is_locked(postgres, "truncate b")
        assert is_locked(postgres, 'truncate "S %"."T: %s"')
    assert (reading.ids("T: %s"), reading.warnings) == ([1, 2], [])


@pytest.mark.parametrize(("is_needed", "ids"), [(False, []), (True, [1])])
def test_consistent_false_turns_the_snapshot_off_unless_it_is_needed(postgres, is_needed, ids):
    with Reading(postgres_url(postgres), consistent=False).of("a", is_needed=is_needed) as reading:
        postgres.execute("delete from a")
        assert (reading.ids("a"), reading.warnings) == (ids, [])


def test_objects_that_lock_table_rejects_are_locked_and_a_denied_table_fails_alone(postgres):
    postgres.execute(
        """
        create materialized view m as table a; create table denied (id int);
        create materialized view behind as table a; create view v as table behind;
        alter table b add secret text
        """
    )
    url = url_of_a_user(
        postgres, grants="grant select on a, m, v to {0}; grant select (id) on b to {0}"
    )
    with Reading(url).of("denied", "m", "v", "b", "a") as reading:
        for change in ("refresh materialized view m", "refresh materialized view behind"):
            assert is_locked(postgres, change)
        assert is_locked(postgres, "truncate b")
        postgres.execute("delete from a; delete from b")
        with pytest.raises(SourceError, match="permission denied for table denied"):
            reading.ids("denied")
        assert [reading.ids(table) for table in "mvba"] == [[1]] * 4
    assert reading.warnings == []


def test_the_tables_of_an_expression_are_locked(postgres):
    extract = Extract(columns={"most": {"expression": "select max(id) from b"}})
    with Reading(postgres_url(postgres)).database.one_instant([("a", extract)], []):
        assert is_locked(postgres, "truncate b")


def test_a_foreign_table_gives_a_warning(postgres):
    postgres.execute(
        """
        create extension file_fdw; create server files foreign data wrapper file_fdw;
        create foreign table f (id int) server files options (filename 'PG_VERSION');
        create view v as table f
        """
    )
    with Reading(postgres_url(postgres)).of("v", "a") as reading:
        assert (len(reading.ids("v")), reading.ids("a")) == (1, [1])
    assert reading.warnings == [
        "s: public.f is a foreign table, so it is not read at the same instant as the others."
    ]


def test_a_rewrite_between_the_snapshot_and_a_lock_causes_a_new_snapshot(postgres, monkeypatch):
    changes, use_schema = ["truncate b; insert into b values (2)"], Database.use_schema

    def change_once(database, connection):
        while changes:
            postgres.execute(changes.pop())
        use_schema(database, connection)

    monkeypatch.setattr(Database, "use_schema", change_once)
    with Reading(postgres_url(postgres), {"q": "select * from b"}).of("q") as reading:
        assert (reading.ids("q"), reading.warnings) == ([2], [])


PARTITIONED = """
    drop table b; create table b (id int) partition by list (id);
    create table b1 partition of b for values in (1); insert into b values (1);
"""


def behind_a_function(postgres, setup):
    """Reads b through a function. The query plan does not show b, so it is not locked."""
    postgres.execute(
        f"{setup} create function f() returns table (id int) language plpgsql"
        " as 'begin return query select b.id from b; end'"
    )
    return Reading(postgres_url(postgres), {"q": "select * from f()"}).of("a", "q")


@pytest.mark.parametrize(
    ("setup", "change"),
    [
        ("", "truncate b; insert into b values (1)"),
        ("", "alter table b alter id type int using id + 0"),
        ("", "drop table b; create table b as select 1 as id"),
        (
            "create table c (id int);",
            "insert into c table b; drop table b; alter table c rename to b",
        ),
        (PARTITIONED, "truncate b1"),
        (PARTITIONED, "alter table b detach partition b1"),
        (PARTITIONED, "drop table b1"),
    ],
    ids=["truncate", "rewrite", "recreate", "swap", "partition", "detach", "drop_partition"],
)
def test_a_table_that_escapes_the_locks_never_looks_empty(postgres, setup, change):
    with behind_a_function(postgres, setup) as reading:
        postgres.execute(change)
        with pytest.raises(SourceError, match=rf"public\.b1? {STALE}"):
            reading.ids("q")
        assert reading.ids("a") == [1]
    reading.ids("q")


@pytest.mark.parametrize(
    ("setup", "change"),
    [
        (
            PARTITIONED,
            "create table c (id int); alter table b attach partition c for values in (2)",
        ),
        ("create table b1 () inherits (b);", "create table c () inherits (b)"),
    ],
    ids=["partition", "child"],
)
def test_a_new_partition_does_not_fail_the_read(postgres, setup, change):
    postgres.execute(setup)
    with Reading(postgres_url(postgres)).of("b") as reading:
        postgres.execute(f"{change}; insert into c values (2)")
        assert reading.ids("b") == [1]


def test_a_table_is_read_though_an_alter_waits_for_it(postgres):
    with ThreadPoolExecutor() as pool, Reading(postgres_url(postgres)).of("a", "b") as reading:
        altered = pool.submit(postgres.execute, "alter table a alter id type bigint")
        wait_until(lambda: postgres.rows("select 1 from pg_locks where not granted"))
        postgres.execute("delete from b")
        assert (reading.ids("a"), reading.ids("b"), altered.done()) == ([1], [1], False)
    assert (altered.result(), reading.warnings) == (None, [])


def test_no_lock_is_held_while_waiting_for_a_migration(postgres, monkeypatch):
    with postgres.cursor() as migration:

        def go_on(_):
            migration.execute("lock a nowait; truncate a, b; insert into a values (2); commit")

        migration.execute("begin; lock b")
        monkeypatch.setattr(instant, "sleep", go_on)
        with Reading(postgres_url(postgres)).of("a", "b") as reading:
            assert (reading.ids("a"), reading.ids("b"), reading.warnings) == ([2], [], [])


def test_tables_are_read_separately_if_a_lock_is_not_granted(postgres, monkeypatch):
    monkeypatch.setattr(instant, "LOCK_PATIENCE", 0)
    with postgres.cursor() as migration:
        migration.execute("begin; lock b")
        with Reading(postgres_url(postgres)).of("a", "b") as reading:
            migration.execute("lock a nowait; commit")
            assert (reading.ids("a"), reading.ids("b")) == ([1], [1])
            with pytest.raises(SourceError, match="b locked"), reading.database.holding():
                pass
    assert reading.warnings == [NO_INSTANT.format("another session kept the table b locked")]


@pytest.mark.parametrize("limit", ["connections", "export", "another server"])
def test_the_holder_reads_if_the_snapshot_cannot_be_shared_and_survives_failures(
    postgres, limit, monkeypatch
):
    long = LONG.format("n", "generate_series(1, 100000) as n")
    queries = {"long": long, "wrong": "select 1 / (id - id) as id from a", "invalid": "selec"}
    url = url_of_a_user(postgres, "connection limit 1" * (limit == "connections"))
    if limit == "export":
        postgres.execute("revoke execute on function pg_export_snapshot from public")
    if limit == "another server":  # a server that does not know the snapshot
        unknown = property(lambda _: "00000003-00000001-9", lambda *_: None)
        monkeypatch.setattr(PostgresInstant, "_snapshot", unknown)
    with Reading(url, queries).of(*queries, "a", "b") as reading:
        postgres.execute("delete from a; delete from b")
        reading.abandon("long")
        for table, message in {"wrong": "division by zero", "invalid": "syntax error"}.items():
            with pytest.raises(SourceError, match=message):
                reading.ids(table)
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(reading.ids, "abab")) == [[1]] * 4
    assert reading.warnings == []


def kill_the_holder(postgres, reading):
    with reading.database.holding() as connection:
        holder = connection.exec_driver_sql("select pg_backend_pid()").scalar()
    postgres.execute(f"select pg_terminate_backend({holder}, 60000)")


def test_tables_are_read_separately_if_the_holder_is_killed(postgres):
    with Reading(postgres_url(postgres)).of("a", "b") as reading:
        kill_the_holder(postgres, reading)
        postgres.execute("truncate a; insert into a values (2)")
        assert (reading.ids("a"), reading.ids("b"), reading.warnings) == ([2], [1], [LOST])


def test_a_lost_snapshot_fails_a_table_that_needs_it(postgres):
    with Reading(postgres_url(postgres)).of("a", "b", is_needed=True) as reading:
        kill_the_holder(postgres, reading)
        for table in "ab":
            with pytest.raises(SourceError, match="could not be read at one instant, since the"):
                reading.ids(table)


@pytest.mark.needs("time", "postgres")
def test_more_tables_than_the_server_has_locks_for():
    with postgres_server("max_locks_per_transaction=10", "max_connections=10", "fsync=off") as port:
        source, names = Postgres(port), [f"t{number}" for number in range(3000)]
        with source.cursor() as cursor:
            for name in names:
                cursor.execute(f"create table {name} as select 1 as id")
        queries = {f"q{name}": f"select * from {name}" for name in names}
        for first, tables in enumerate([names, list(queries)]):
            with Reading(postgres_url(source), queries).of(*tables) as reading:
                source.execute(f"delete from t{first + 10}")
                assert not is_locked(source, f"truncate t{first}")
                assert (reading.ids(tables[first + 10]), reading.warnings) == ([1], [])
                with pytest.raises(SourceError, match=STALE):
                    reading.ids(tables[first])


@pytest.fixture(scope="module")
def mariadb(mariadb):
    mariadb.execute("set global transaction isolation level read committed")
    return mariadb


class Shop:
    def __init__(self, server, name):
        self._server, self._name = server, name
        self.url = f"mariadb://root@127.0.0.1:{server.port}/{name}"
        server.execute(f"create database {name}; use {name}; {TABLES}")

    def execute(self, statements):
        self._server.execute(f"use {self._name}; {statements}")

    def connect(self):
        return self._server.connect(database=self._name)

    def kill(self):
        sessions = f"information_schema.processlist where db = '{self._name}'"
        self._server.execute(f"select max(id) into @id from {sessions}; kill @id")


@pytest.fixture
def shop(mariadb):
    return Shop(mariadb, f"shop_{uuid4().hex[:9]}")


QUERIES = {
    "long": LONG.format("seq", "seq_1_to_100000"),
    "wrong": "select (select seq from seq_1_to_2 where seq >= id) as id from a",
    "invalid": "select from",
    "q": "select * from b",
}


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_mariadb_keeps_its_snapshot_through_failures(shop, caplog, capfd):
    reading = Reading(shop.url, QUERIES, consistent=True)
    with nothing_printed(caplog, capfd), reading.of(*QUERIES, "a"):
        assert reading.ids("a") == [1]
        shop.execute("delete from a; delete from b")
        reading.abandon("long")
        for table, message in {"wrong": "more than 1 row", "invalid": "SQL syntax"}.items():
            with pytest.raises(SourceError, match=message):
                reading.ids(table)
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(reading.ids, "aqaq")) == [[1]] * 4
    assert (reading.ids("a"), reading.warnings) == ([], [])


def test_mariadb_takes_its_snapshot_after_its_locks(shop):
    with Reading(shop.url, QUERIES, consistent=True).of("a", "q") as reading:
        shop.execute("insert into b values (2)")
        assert (reading.ids("a"), reading.ids("q")) == ([1], [1, 2])


def test_mariadb_keeps_tables_from_being_emptied_or_swapped(shop):
    with Reading(shop.url, QUERIES, consistent=True).of("a", "q") as reading:
        for change in ("truncate a", "truncate b", "rename table b to c", "alter table a force"):
            with pytest.raises(Exception, match="Lock wait timeout"):
                shop.execute(f"set lock_wait_timeout = 0; {change}")
        assert (reading.ids("a"), reading.ids("q")) == ([1], [1])


def test_mariadb_reads_a_table_though_an_alter_waits_for_it(shop):
    waiting = "select 1 from information_schema.processlist where state like '%metadata lock'"
    reading = Reading(shop.url, consistent=True)
    with ThreadPoolExecutor() as pool, shop.connect() as watcher, reading.of("a"):
        altered = pool.submit(shop.execute, "alter table a modify id bigint")
        wait_until(lambda: watcher.cursor().execute(waiting))
        assert (reading.ids("a"), altered.done()) == ([1], False)
    assert altered.result() is None


def test_mariadb_tables_are_read_separately_if_a_lock_is_not_granted(shop, monkeypatch):
    monkeypatch.setattr(instant, "LOCK_PATIENCE", 0)
    with shop.connect() as migration:
        migration.cursor().execute("lock tables b write")
        with Reading(shop.url, consistent=True).of("a", "b") as reading:
            assert reading.ids("a") == [1]
    assert reading.warnings == [NO_INSTANT.format("another session kept the table b locked")]


def test_mariadb_names_the_tables_without_snapshots(shop):
    shop.execute(
        """
        create table direct (id int) engine MyISAM; create table unread (id int) engine MyISAM;
        create table queried (id int) engine Aria; create table viewed (id int) engine MEMORY;
        create view v1 as select * from viewed; create view v2 as select * from v1
        """
    )
    reading = Reading(shop.url, {"q": "select * from queried"}, consistent=True)
    with reading.of("a", "direct", "q", "v2"):
        assert reading.ids("direct") == []
    assert reading.warnings == [
        f"s: {name} has the engine {engine}, so it is not read at the same instant as the others."
        for name, engine in {"direct": "MyISAM", "queried": "Aria", "viewed": "MEMORY"}.items()
    ]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("loss", ["killed", "amid", "interrupted", "rolled_back"])
def test_mariadb_warns_when_it_has_lost_the_snapshot(shop, loss, caplog, capfd):
    reading = Reading(shop.url, QUERIES, consistent=True)
    with nothing_printed(caplog, capfd), reading.of("long", "a"):
        if loss == "killed":
            shop.kill()
        elif loss == "amid":
            reading.abandon("long", before=shop.kill)
        elif loss == "interrupted":
            reading.abandon("long", KeyboardInterrupt)
        else:  # as the server does to the victim of a deadlock
            is_lost = pytest.raises(SourceError, match="ended the transaction")
            with is_lost, reading.open("a"), reading.database.holding() as holder:
                holder.exec_driver_sql("rollback")
        assert (reading.ids("a"), reading.warnings) == ([1], [LOST])


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db", timeout=0)) as database:
        database.executescript(TABLES)
        yield database, f"sqlite:///{tmp_path / 'db'}"


@pytest.mark.parametrize(("consistent", "ids"), [(True, [1]), (None, [])])
def test_sqlite_is_read_from_one_snapshot_if_asked(sqlite, consistent, ids):
    writer, url = sqlite
    writer.execute("pragma journal_mode = wal")
    with Reading(url, {"invalid": "select"}, consistent=consistent).of("a", "b") as reading:
        reading.abandon("a")
        writer.executescript("delete from a; drop table b; create table b (id int); vacuum")
        with pytest.raises(SourceError, match="syntax error"):
            reading.ids("invalid")
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(reading.ids, "abab")) == [ids] * 4
    assert reading.warnings == []


def test_sqlite_releases_its_lock_after_an_abandoned_read(sqlite):
    writer, url = sqlite
    writer.executescript("begin;" + "".join(f"insert into a values ({n});" for n in range(2, 99)))
    writer.commit()
    with Reading(url, consistent=True).of("a") as reading:
        reading.abandon("a")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            writer.executescript("delete from b")
    writer.executescript("delete from b")


def test_another_database_is_read_without_a_snapshot_and_says_so(sqlite, monkeypatch):
    monkeypatch.setattr(Sqlite, "instant", None)
    with Reading(sqlite[1], consistent=True).of("a", "b") as reading:
        assert (reading.ids("a"), reading.ids("b")) == ([1], [1])
    why = "that needs PostgreSQL, MariaDB, MySQL or SQLite"
    assert reading.warnings == [NO_INSTANT.format(why)]
