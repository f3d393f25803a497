"""The tables of a database are read as of one moment, whatever happens to it meanwhile."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from elt_dbt.config import Extract, Source
from elt_dbt.sources.databases.connector import Database
from support.sources import postgres_url
from support.warehouses import Postgres

TABLES = """
    create table a (id int primary key); insert into a values (1);
    create table b (id int primary key); insert into b values (1);
"""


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


@pytest.fixture
def postgres(postgres_port):
    source = Postgres(postgres_port)
    source.execute(TABLES)
    return source


def test_postgres_tables_are_read_at_once_by_one_snapshot(postgres):
    queries = {"q": "select id from b where 'a%' like 'a%' and ':x' = ':x' -- so"}
    with Reading(postgres_url(postgres), queries).of("a", "q", "gone") as reading:
        postgres.execute("insert into a values (2); delete from b")
        with reading.open("a"):
            assert (reading.ids("a"), reading.ids("q")) == ([1], [1])
        locked = "select relation::regclass::text from pg_locks where pid = pg_backend_pid()"
        assert {"a", "b"} <= set(reading.database.holder.exec_driver_sql(locked).scalars())
    assert (reading.ids("a"), reading.database.holder, reading.warnings) == ([1, 2], None, [])
