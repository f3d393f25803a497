"""A source that ends the connection gives one error, and nothing in any log."""

import sys
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from elt_dbt.config import Extract, Source
from elt_dbt.errors import RefusedError
from elt_dbt.sources.databases.connector import Database
from elt_dbt.sources.databases.postgres import Copy
from elt_dbt.sources.reader import SourceError
from support.sources import nothing_printed, postgres_url
from support.warehouses import Postgres

ROWS = "select {0} as id, repeat('x', 1000) as v from {1}"


def read(url, kill, moment):
    """Kills the connection before the query, during the read, or before abandoning the read."""
    with Database("s", Source(url=url), Path()).open("t", Extract()) as reader:
        if moment == "before":
            kill()
        with closing(reader.batches(None, None)) as batches:
            next(batches)
            kill()
            if moment == "abandoned":
                raise RefusedError("A value is wrong.")
            for _ in batches:
                pass


def check_each_moment(url, kill, caplog, capfd):
    errors = {"before": SourceError, "amid": SourceError, "abandoned": RefusedError}
    with nothing_printed(caplog, capfd):
        for moment, error in errors.items():
            with pytest.raises(error, match=r"Source s could not be read|A value is wrong"):
                read(url, kill, moment)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_postgres(postgres_port, caplog, capfd):
    source = Postgres(postgres_port)
    source.execute("create view t as " + ROWS.format("n", "generate_series(1, 100000) as n"))
    others = "datname = current_database() and pid <> pg_backend_pid()"

    def kill():
        source.execute(
            f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {others}"
        )

    check_each_moment(postgres_url(source), kill, caplog, capfd)


def test_a_copy_can_be_abandoned_after_its_connection_has_closed(postgres_port):
    source = Postgres(postgres_port)
    connection = psycopg2.connect(postgres_url(source))
    blocks = iter(Copy(connection, "copy (select 1) to stdout"))
    assert next(blocks) == b"1\n"
    connection.close()
    blocks.close()
    assert list(blocks) == []


def test_postgres_says_why_it_ends_a_copy(postgres_port, capfd):
    """The server can give its reason only if it is computing, and not blocked on sending."""
    source, hook = Postgres(postgres_port), sys.excepthook
    dies = "pg_terminate_backend(pg_backend_pid()) and pg_sleep(9) is null"
    source.execute(f"create view t as select n < 9 or {dies} as v from generate_series(1, 9) as n")
    with pytest.raises(SourceError) as error:
        read(postgres_url(source), lambda: None, "amid")
    assert (capfd.readouterr().err, sys.excepthook) == ("", hook)
    assert "due to administrator command" in str(error.value)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_mariadb(mariadb, caplog, capfd):
    rows = ROWS.format("seq", "seq_1_to_100000")
    mariadb.execute(f"create database lost; use lost; create view t as {rows}")

    def kill():
        mariadb.execute(
            "select max(id) into @id from information_schema.processlist where db = 'lost';"
            " kill @id"
        )

    check_each_moment(f"mariadb://root@127.0.0.1:{mariadb.port}/lost", kill, caplog, capfd)
