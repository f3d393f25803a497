"""Whole runs against a database that is being written to."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from elt_dbt import ConfigError
from elt_dbt.ingest.lander import Lander
from elt_dbt.sources.databases.sqlite import Sqlite
from support.projects import by_name, day, statuses, warnings_of
from support.sources import LakeView, discover, in_sqlite, postgres_url, wait_until
from support.warehouses import Postgres

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

RUNS, LOADS = 20, int(os.environ.get("ELT_INSTANT_LOADS", "2"))
SHOP = """
    create table orders (id int primary key);
    create table orders_lines (id int primary key, order_id int references orders (id));
    insert into orders values (0); insert into orders_lines values (0, 0);
"""
ORPHANS = """
    select count(*) from ods.s_orders_lines_hist as line where not exists (
        select 1 from ods.s_orders_hist as head
        where head.id = line.order_id and head.valid_from = line.valid_from
    )
"""


@contextmanager
def writing(cursor, monkeypatch):
    """Keeps committing orders with their lines, at least once between the two extracts."""
    stop, has_orders, commits = threading.Event(), threading.Semaphore(0), threading.Condition()
    land = Lander.land

    def write():
        for id in itertools.takewhile(lambda _: not stop.wait(0.005), itertools.count(1)):
            cursor.execute("begin")
            cursor.execute(f"insert into orders values ({id})")
            cursor.execute(
                f"insert into orders_lines values ({2 * id}, {id}), ({2 * id + 1}, {id})"
            )
            with commits:
                cursor.execute("commit")
                commits.notify_all()

    def land_lines_later(lander, *arguments, **options):
        if lander.table == "orders_lines":
            assert has_orders.acquire(timeout=120)
            with commits:
                assert commits.wait(120)
        landing = land(lander, *arguments, **options)
        if lander.table == "orders":
            has_orders.release()
        return landing

    monkeypatch.setattr(Lander, "land", land_lines_later)
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            stop.set()
        writer.result()


def check_orphans(sandbox, url, cursor, monkeypatch, **on):
    def landed_orphans():
        result = sandbox.project.run(land_only=True)
        assert (set(statuses(by_name(result)).values()), result.warnings) == ({"landed"}, [])
        orders, lines = (LakeView(sandbox).newest(t)[1] for t in ("orders", "orders_lines"))
        return {line["order_id"] for line in lines} ^ {order["id"] for order in orders}

    discover(sandbox, url=url, **on)
    with writing(cursor, monkeypatch):
        for _ in range(LOADS):
            assert set(statuses(sandbox.run()).values()) == {"loaded"}
        assert sandbox.warehouse.rows(ORPHANS) == [(0,)]
        loads = "select count(distinct valid_from) from ods.s_orders_lines_hist"
        assert sandbox.warehouse.rows(loads) == [(LOADS,)]
        assert [landed_orphans() for _ in range(RUNS)] == [set()] * RUNS
        sandbox.write("elt.yml", {"sources": {"s": {"url": url, "consistent": False}}})
        assert landed_orphans()


def test_no_orphans_from_postgres(sandbox, postgres_port, monkeypatch):
    source = Postgres(postgres_port)
    source.execute(SHOP)
    with source.cursor() as cursor:
        check_orphans(sandbox, postgres_url(source), cursor, monkeypatch)


def test_no_orphans_from_mariadb(sandbox, mariadb, monkeypatch):
    mariadb.execute(f"create database shop; use shop; {SHOP}")
    url = f"mariadb://root@127.0.0.1:{mariadb.port}/shop"
    with mariadb.connect(database="shop") as connection:
        check_orphans(sandbox, url, connection.cursor(), monkeypatch, consistent=True)


def test_a_slow_source_does_not_prolong_the_locks_on_other_sources(
    sandbox, postgres_port, monkeypatch
):
    sources = {name: Postgres(postgres_port) for name in ("a", "slow", "z")}
    for name, source in sources.items():
        source.execute(f"create table {name} (id int primary key)")
    urls = {name: {"url": postgres_url(source)} for name, source in sources.items()}
    sandbox.write("elt.yml", {"sources": urls})
    sandbox.project.discover()
    land, landed = Lander.land, []

    def locked():
        locks = """
            select 1 from pg_locks inner join pg_database on pg_database.oid = database
            where relation = '{}'::regclass and datname = current_database()
        """
        return [name for name, source in sources.items() if source.rows(locks.format(name))]

    def land_slowly(lander, *arguments, **options):
        assert lander.table in locked()
        if lander.table == "slow":
            wait_until(lambda: len(landed) == 2 and locked() == ["slow"])
        landed.append(lander.table)
        return land(lander, *arguments, **options)

    monkeypatch.setattr(Lander, "land", land_slowly)
    assert list(statuses(sandbox.run(land_only=True)).values()) == ["landed"] * 3


def test_a_source_that_is_down_fails_alone_and_its_landings_load(sandbox, postgres_port):
    source = Postgres(postgres_port)
    source.execute("create table t (id int primary key, v text); insert into t values (1, 'a')")
    other = {"url": in_sqlite(sandbox, "create table u (id int primary key)"), "consistent": True}
    sandbox.write("elt.yml", {"sources": {"s": {"url": postgres_url(source)}, "o": other}})
    sandbox.project.discover()
    sandbox.run(1, land_only=True)
    source._administer(f"alter database {source.database} allow_connections false")
    result = sandbox.project.run(as_of=day(2))
    assert statuses(by_name(result)) == {"t": "failed", "o_u": "loaded"}
    assert "Source s could not be read" in by_name(result)["t"].message
    assert (sandbox.versions("t"), warnings_of(result)) == ([("1", "a", 1, None)], [])


def test_the_run_warns_when_it_has_no_consistent_snapshot(sandbox, monkeypatch):
    monkeypatch.setattr(Sqlite, "instant", None)
    url = in_sqlite(sandbox, "create table t (id int primary key); create table u (id int)")
    discover(sandbox, url=url)
    lock = sandbox.read("elt.lock")
    discover(sandbox, url=url, consistent=True)
    assert sandbox.read("elt.lock") == lock
    (warning,) = sandbox.project.run(land_only=True).warnings
    assert warning.startswith("s: Its tables were not all read at one instant, since that needs")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"schema": "raw", "consistent": True}, "consistent does not suit source s"),
        ({"url": "sqlite:///a", "tables": {"t": {"consistent": True}}}, "unknown key consistent"),
        ({"url": "sqlite:///a", "consistent": "very"}, "consistent must be true or false"),
    ],
)
def test_only_a_database_source_accepts_consistent(sandbox, source, message):
    with pytest.raises(ConfigError, match=message):
        discover(sandbox, **source)
