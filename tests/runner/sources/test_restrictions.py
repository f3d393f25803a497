"""Real servers that deny access to a column or a table, or that limit a query's time."""

import json
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from elt_dbt.config import Source
from elt_dbt.sources.connectors import connect
from elt_dbt.sources.reader import SourceError
from support.projects import counts
from support.sources import discover, in_sqlite, postgres_url, put, read_table
from support.warehouses import Postgres


@pytest.fixture(scope="module")
def mariadb(mariadb):
    """The server starts without access control, and FLUSH PRIVILEGES turns it on."""
    mariadb.execute("flush privileges; alter user root@localhost identified by ''")
    return mariadb


def catalog(url):
    return connect("s", Source(url=url), Path()).catalog([])


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_postgres_grants_some_columns(sandbox, postgres_port):
    source = Postgres(postgres_port)
    user = f"{source.database}_reader"
    source.execute(
        f"""
        create table t (id int primary key, ssn text, price numeric(5, 2), at timestamptz);
        insert into t values (1, 'secret', 1.5, '2024-01-01 10:00+00');
        create table locked (id int primary key);
        create user {user} password 'dummy'; alter user {user} set datestyle = 'German';
        grant select (id, price, at) on t to {user};
        """
    )
    url = postgres_url(source).replace("postgres:", f"{user}:")
    discover(sandbox, url=url)
    results = sandbox.run(1)
    assert [each.status for each in results.values()] == ["failed", "failed"]
    assert "permission denied for table locked" in results["locked"].message
    assert "does not let ssn be read: permission denied" in results["t"].message
    discover(sandbox, url=url, tables={"t": {"exclude_columns": ["ssn"]}})
    assert counts(sandbox.run(2)["t"]) == (1, 0, 0, 0)
    assert read_table(url, columns={"ssn": {"expression": "'none'"}})[0] == {
        "id": "integer",
        "price": "decimal(5,2)",
        "at": "timestamptz",
        "ssn": "text",
    }


@pytest.mark.duckdb
def test_mariadb_grants_some_columns_and_a_view(sandbox, mariadb):
    mariadb.execute(
        """
        create database granted; use granted;
        create table t (id int primary key, phone text, ssn text);
        create table half (a int, b int, primary key (a, b));
        create view v as select id from t;
        insert into t values (1, '555', 'secret'); insert into half values (1, 1), (1, 2);
        create user reader@localhost; grant select (id, phone) on t to reader@localhost;
        grant select (a) on half to reader@localhost; grant select on v to reader@localhost;
        """
    )
    tables = {
        "t": {"exclude_columns": ["ssn"]},
        "misspelt": {"table": "t", "exclude_columns": ["phon"]},
    }
    found = discover(sandbox, url=f"mysql://reader@127.0.0.1:{mariadb.port}/granted", tables=tables)
    assert [(found[name].key, found[name].key_origin) for name in ("t", "half", "v")] == [
        (["id"], "primary_key"),
        ([], "none"),
        (["id"], "name"),
    ]
    results = sandbox.run(1)
    assert [results[name].new for name in ("t", "half", "v")] == [1, 2, 1]
    assert "exclude_columns names phon, which the source does not" in results["misspelt"].message


def test_a_system_versioned_table_is_read_without_a_warning(mariadb):
    mariadb.execute(
        """
        create database versioned; use versioned;
        create table t (id int primary key, s timestamp(6) as row start,
            e timestamp(6) as row end, period for system_time (s, e)) with system versioning;
        create table implicit (id int primary key) with system versioning;
        insert into t (id) values (1), (2); delete from t where id = 1;
        """
    )
    url = f"mariadb://root@127.0.0.1:{mariadb.port}/versioned"
    with warnings.catch_warnings(action="error"):
        keys = {name: table.primary_key for name, table in catalog(url).items()}
        assert keys == {"t": ["id", "e"], "implicit": ["id"]}
        assert [row["id"] for row in read_table(url)[1]] == [2]


def test_a_broken_table_or_view_hides_no_other(tmp_path):
    url = in_sqlite(
        SimpleNamespace(root=tmp_path),
        """
        create table a (id integer primary key); create table z (id integer primary key);
        create view broken as select * from gone; create view fine as select id from a;
        pragma writable_schema = on;
        insert into sqlite_master values
            ('table', 'm', 'm', 0, 'create virtual table m using no_such_module(v)');
        """,
    )
    tables = connect("s", Source(url=url), tmp_path).catalog([])
    assert {name: (list(t.columns), t.primary_key) for name, t in tables.items()} == {
        "a": (["id"], ["id"]),
        "z": (["id"], ["id"]),
        "fine": (["id"], []),
        "broken": ([], []),
        "m": ([], []),
    }


def test_the_timeouts_of_postgres_are_lifted_unless_the_url_sets_them(postgres_port):
    source, names = Postgres(postgres_port), ["statement", "idle_in_transaction_session"]
    for name in names:
        source.execute(f"alter database {source.database} set {name}_timeout = '1h'")
    query = "select " + ", ".join(f"current_setting('{n}_timeout') as {n}" for n in names)
    url = postgres_url(source)
    assert read_table(url, query=query)[1] == [dict.fromkeys(names, "0")]
    (row,) = read_table(f"{url}?options=-cstatement_timeout%3D2h", query=query)[1]
    assert list(row.values()) == ["2h", "0"]


def test_the_timeout_of_mariadb_is_lifted(mariadb):
    mariadb.execute("create user hurried@localhost with max_statement_time 3600")
    url = f"mysql://hurried@127.0.0.1:{mariadb.port}"
    assert read_table(url, query="select @@max_statement_time as most")[1] == [{"most": 0}]


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_an_unreadable_source_stops_no_other(sandbox):
    def locked():
        return json.loads(sandbox.read("elt.lock"))["sources"]

    table = "create table {} (id integer primary key)"
    sources = {name: {"url": in_sqlite(sandbox, table.format("t"), name)} for name in "ab"}
    put(sandbox, {"in/t.csv": "id\n1\n"})
    sandbox.write("elt.yml", {"sources": sources | {"c": {"path": "in"}}})
    sandbox.project.discover()
    before, stub = locked(), sandbox.read("models/elt/a/a_t_hist.sql")

    for name in ("a", "in"):
        (sandbox.root / name).rename(sandbox.root / f"{name}_away")
    in_sqlite(sandbox, table.format("more"), "b")
    sources |= {"a": sources["a"] | {"prefix": "x_"}, "new": {"url": "sqlite:///none"}}
    sandbox.write("elt.yml", {"sources": sources | {"c": {"path": "in"}}})
    for flags in ([], ["--check"]):
        result = sandbox.cli("discover", "--json", *flags)
        answer = json.loads(result.stdout)
        assert (result.exit_code, [t["name"] for t in answer["tables"]]) == (
            1,
            ["b_more_hist", "b_t_hist"],
        )
        assert sorted(text.split()[0] for text in answer["errors"]) == ["a", "c", "new"]
        assert "a is left as it was. There is no SQLite file" in result.stderr
    assert locked() == before | {"b": locked()["b"]}
    assert sandbox.read("models/elt/a/a_t_hist.sql") == stub

    sandbox.write("elt.yml", {"sources": {"a": sources["a"]}})
    with pytest.raises(SourceError, match="There is no SQLite file"):
        sandbox.project.discover()
