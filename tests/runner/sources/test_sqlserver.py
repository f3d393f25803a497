"""SQL Server as a source: SQLAlchemy's real dialect, over a fake pyodbc."""

import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest

from elt_dbt.config import Column, Extract, Source
from elt_dbt.errors import RefusedError
from elt_dbt.sources.connectors import connect
from elt_dbt.sources.reader import LowerBound, SourceError
from support.drivers.sqlserver import SqlServer
from support.projects import counts
from support.sources import assert_keys_come_with_exact_rows, discover, read_table

UUID = "0a0a0a0a-0b0b-1c0c-8d0d-0e0e0e0e0e0e"
TEN = datetime(2024, 1, 1, 10)
# The type and value in SQL Server, and then in the lake.
TYPES = [
    ("int", "7", "bigint", 7),
    ("bit", "1", "boolean", True),
    ("decimal(38,2)", "1" * 36 + ".50", "decimal(38,2)", Decimal("1" * 36 + ".50")),
    ("float", "0.1", "double", 0.1),
    ("nvarchar(9)", "é ", "text", "é "),
    ("uniqueidentifier", UUID.upper(), "uuid", UUID),
    ("varbinary(9)", b"\0\xff", "binary", b"\0\xff"),
    ("date", "0001-01-01", "date", date.min),
    ("time(7)", "23:59:59.9999990", "time", time.max),
    ("datetime", "2024-01-01 10:00:00.0066667", "timestamp", TEN.replace(microsecond=7000)),
    ("datetime2(3)", "2024-01-01 10:00:00.120", "timestamp", TEN.replace(microsecond=120000)),
    ("datetime2(7)", "9999-12-31 23:59:59.9999990", "timestamp", datetime.max),
    ("datetime2(7)", "2024-01-01 10:00:00.0000000", "timestamp", TEN),
    ("datetimeoffset(0)", "2024-01-01 15:30:00 +05:30", "timestamptz", TEN.replace(tzinfo=UTC)),
    ("hierarchyid", "/1/2/", "text", "/1/2/"),
    ("geography", b"\xe6\x10\0\0\1\x0c", "binary", b"\xe6\x10\0\0\1\x0c"),
]
WITH_QUERIES = [
    "with a as (select id from t) select id from a",
    "-- a ) comment\n;WITH a (id) AS (select (id) from t), [b)] as (select * from a /* ) */)\n"
    "select id from [b)] where ':x)' <> '' -- the end\n;",
    "with a as (select id from t) select id from a where id < 0 union all select id from t",
]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyodbc", fake := SqlServer(tmp_path))
    return fake


def every_type(server):
    columns = {f"c{n}": type for n, (type, *_) in enumerate(TYPES)}
    values = [value for _, value, *_ in TYPES]
    server.table("t", {"id": "int"} | columns, [1, *values], [2] + [None] * len(TYPES))


def ids_from(server, type, value):
    bound = LowerBound("v", type, value, Column())
    return [row["id"] for row in read_table(server.url, bound=bound)[1]]


def test_every_type_arrives_unchanged(server):
    every_type(server)
    types, (first, second) = read_table(server.url)
    assert list(types.values())[1:] == [type for *_, type, _ in TYPES]
    assert list(first.values())[1:] == [value for *_, value in TYPES]
    assert set(second.values()) == {2, None}
    assert_keys_come_with_exact_rows(server.url)


@pytest.mark.parametrize("extract", [{}, {"query": "select * from t"}], ids=["table", "query"])
@pytest.mark.parametrize(
    ("type", "value", "text"),
    [
        ("datetime2(7)", "2024-01-01 10:00:00.1234567", "2024-01-01 10:00:00.1234567"),
        ("time(7)", "10:00:00.1234567", "10:00:00.1234567"),
        (
            "datetimeoffset(7)",
            "2024-01-01 00:00:00.1234567 +01:00",
            "2023-12-31 23:00:00.1234567+00",
        ),
    ],
)
def test_a_seventh_digit_is_refused_or_kept_as_text(server, extract, type, value, text):
    server.table("t", {"v": type}, [value])
    with pytest.raises(RefusedError, match=r"holds '.*1234567.*set the column's type to text"):
        read_table(server.url, **extract)
    assert read_table(server.url, **extract, columns={"v": "text"})[1] == [{"v": text}]


def test_a_datetime_that_ties_with_the_watermark_is_read(server):
    ticks = ["0033333", "0066667", "0100000"]
    rows = [(n, f"2024-01-01 10:00:00.{tick}") for n, tick in enumerate(ticks)]
    server.table("t", {"id": "int", "v": "datetime"}, *rows, (3, None))
    assert ids_from(server, "timestamp", TEN.replace(microsecond=7000)) == [1, 2, 3]
    assert ids_from(server, "timestamp", datetime.min) == [0, 1, 2, 3]


def test_a_watermark_with_offsets_compares_instants(server):
    rows = [(1, "2024-01-01 11:00:00 +02:00"), (2, "2024-01-01 05:00:00 -05:00")]
    server.table("t", {"id": "int", "v": "datetimeoffset(0)"}, *rows)
    assert ids_from(server, "timestamptz", TEN.replace(tzinfo=UTC)) == [2]


@pytest.mark.parametrize("query", WITH_QUERIES)
def test_a_query_may_start_with_with(server, query):
    server.table("t", {"id": "int"}, [1], [2])
    bound = LowerBound("id", "bigint", 2, Column())
    assert read_table(server.url, query=query)[1] == [{"id": 1}, {"id": 2}]
    assert read_table(server.url, query=query, bound=bound)[1] == [{"id": 2}]


@pytest.mark.parametrize(
    ("setting", "is_remote", "level", "is_warned"),
    [
        ("snapshot_isolation_state = 1", False, "snapshot", False),
        ("snapshot_isolation_state = 1", True, "read committed", True),
        ("snapshot_isolation_state = 0", False, "read committed", True),
        ("snapshot_isolation_state = 3", False, "read committed", True),  # still being turned on
        ("is_read_committed_snapshot_on = 1", False, "read committed", False),
        ("is_read_only = 1", False, "read committed", False),
    ],
)
def test_a_snapshot_is_read_where_it_is_allowed(server, setting, is_remote, level, is_warned):
    server.table("orders", {"id": "int"}, *([n] for n in range(99)))
    server.execute(f"update sys.databases set {setting}")
    server.remote |= {"orders"} if is_remote else set()
    with connect("s", Source(url=server.url), Path()).open("orders", Extract()) as reader:
        assert sum(map(len, reader.batches(None, None))) == 99
    assert (server.levels, bool(reader.doubts)) == ([level], is_warned)


def test_a_denied_column_need_not_be_read(server):
    server.table("t", {"id": "int", "ssn": "nvarchar(9)"}, [1, "secret"])
    server.denied.add("ssn")
    with connect("s", Source(url=server.url), Path()).open("t", Extract()) as reader:
        assert [each.to_pylist() for each in reader.batches(["id"], None)] == [[{"id": 1}]]
    with pytest.raises(SourceError, match="does not let ssn be read"):
        read_table(server.url)


@pytest.mark.needs("clouds")
def test_microsofts_parser_takes_every_statement(server):
    from standins.synapse.parser import parse

    every_type(server)
    read_table(server.url, bound=LowerBound("c9", "timestamp", TEN, Column()))
    read_table(server.url, bound=LowerBound("c13", "timestamptz", datetime.now(UTC), Column()))
    assert_keys_come_with_exact_rows(server.url)
    for query in WITH_QUERIES:
        read_table(server.url, query=query)
    for statement in server.sent:
        assert parse(statement.replace("?", "@p"))


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_a_history_is_kept_through_the_remedies(sandbox, server):
    columns = {"Id": "int", "At": "datetime2(7)", "Seen": "datetimeoffset(7)"}
    row = ["2024-01-01 10:00:00.1000000", "2024-01-01 10:00:00.0000000 +01:00"]
    server.table("Orders", columns, [1, *row])
    server.execute("update sys.databases set snapshot_isolation_state = 0")
    sandbox.write("elt.yml", {"sources": {"s": {"url": server.url}}})
    found = sandbox.project.discover()
    assert [(t.table, t.key, t.key_origin) for t in found.tables] == [
        ("Orders", ["Id"], "primary_key")
    ]
    for result in (found, sandbox.project.run()):
        assert ["allow_snapshot_isolation on" in text for text in result.warnings] == [True]

    server.execute("update sys.databases set snapshot_isolation_state = 1")
    server.insert("Orders", [2, "2024-01-02 10:00:00.1234567", None])
    assert sandbox.run()["orders"].status == "refused"
    discover(
        sandbox, url=server.url, tables={"Orders": {"columns": {"At": "text", "Seen": "text"}}}
    )
    result = sandbox.project.run()
    assert (counts(result.tables[0]), result.warnings) == ((1, 0, 0, 1), [])
