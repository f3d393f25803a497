"""Oracle as a source: SQLAlchemy's real dialect, over a fake python-oracledb."""

import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from elt_dbt.config import Column
from elt_dbt.errors import RefusedError
from elt_dbt.sources.reader import LowerBound
from support.drivers.oracle import Oracle
from support.projects import counts
from support.sources import assert_keys_come_with_exact_rows, discover, read_table

TEN = datetime(2024, 1, 1, 10)
INSTANT = TEN.replace(tzinfo=UTC)
JSON = '{"b": 1.10, "a": null}'
LONG = "1234567890123456789012345"
# The type and value in Oracle, and then in the lake. `unknown` is inferred from the values.
TYPES = [
    ("NUMBER(38,0)", "9" * 38, "decimal(38,0)", int("9" * 38)),
    ("NUMBER(30,2)", f"{LONG}.01", "decimal(30,2)", Decimal(f"{LONG}.01")),
    ("NUMBER(25,-2)", f"{LONG}00", "decimal(27,0)", int(f"{LONG}00")),
    ("NUMBER", "7", "unknown", 7),
    ("BINARY_DOUBLE", "0.1", "double", 0.1),
    ("VARCHAR2", "é ", "text", "é "),
    ("VARCHAR2 IS JSON", JSON, "text", JSON),
    ("JSON", JSON, "text", JSON),
    ("CLOB", "é" * 200_000, "text", "é" * 200_000),
    ("NCLOB", "😀", "text", "😀"),
    ("BLOB", b"\0\xff" * 200_000, "binary", b"\0\xff" * 200_000),
    ("RAW", b"\0", "binary", b"\0"),
    ("DATE", "2024-01-01 10:00:00", "timestamp", TEN),
    ("TIMESTAMP(9)", "9999-12-31 23:59:59.999999000", "timestamp", datetime.max),
    ("TIMESTAMP(6) WITH TIME ZONE", "2024-01-01 15:30:00+05:30", "timestamptz", INSTANT),
    ("TIMESTAMP(6) WITH LOCAL TIME ZONE", "2024-01-01 10:00:00Z", "timestamptz", INSTANT),
    ("INTERVAL DAY TO SECOND", "+01 00:00:00.123456789", "text", "+01 00:00:00.123456789"),
]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "oracledb", fake := Oracle(tmp_path))
    return fake


def test_every_type_arrives_unchanged(server):
    columns = {f"C{n}": type for n, (type, *_) in enumerate(TYPES)}
    server.table("T", columns, [value for _, value, *_ in TYPES], [None] * len(TYPES))
    types, (first, second) = read_table(server.url)
    assert list(types.values()) == [type for *_, type, _ in TYPES]
    assert list(first.values()) == [value for *_, value in TYPES]
    assert set(second.values()) == {None}


def test_every_type_arrives_unchanged_under_detect_deletes(server):
    columns = {"ID": "NUMBER"} | {f"C{n}": type for n, (type, *_) in enumerate(TYPES)}
    server.table("T", columns, *([n, *(value for _, value, *_ in TYPES)] for n in (1, 2)))
    assert_keys_come_with_exact_rows(server.url)


@pytest.mark.parametrize("type", ["NUMBER", "FLOAT"])
def test_a_number_without_a_scale_keeps_every_digit(server, type):
    server.table("T", {"V": type}, [f"0.{LONG}"], ["2"])
    rows = read_table(server.url, columns={"v": "decimal(38,25)"})[1]
    assert rows == [{"v": Decimal(f"0.{LONG}")}, {"v": 2}]


@pytest.mark.parametrize("table", ["ORDERS", "orders", "Orders", "ORDER"])
def test_names_are_sent_as_the_server_has_them(server, table):
    server.table(table, dict.fromkeys(["ID", "low", "Mixed", "LEVEL"], "VARCHAR2"), "abcd")
    rows = read_table(server.url, table.lower())[1]
    assert rows == [{"id": "a", "low": "b", "Mixed": "c", "LEVEL": "d"}]


def test_a_query_also_applies_the_time_zone_offset(server):
    server.table("T", {"V": "TIMESTAMP(6) WITH TIME ZONE"}, ["2024-01-01 02:00:00-08:00"])
    assert read_table(server.url, query="select v from t")[1] == [{"V": INSTANT}]


@pytest.mark.parametrize(
    ("type", "value"),
    [("TIMESTAMP(9)", "2024-01-01 10:00:00.000000001"), ("DATE", "-0044-03-15 00:00:00")],
)
def test_a_value_that_does_not_fit_a_timestamp_is_refused_or_kept_as_text(server, type, value):
    server.table("T", {"V": type}, [value])
    with pytest.raises(RefusedError, match=f"holds '{value}'.*set the column's type to text"):
        read_table(server.url)
    assert read_table(server.url, columns={"v": "text"})[1] == [{"v": value}]


@pytest.mark.parametrize(
    ("type", "before", "tie", "lake_type", "value"),
    [
        ("DATE", "09:59:59", "10:00:00", "timestamp", TEN),
        ("TIMESTAMP(6)", "09:59:59.9", "10:00:00.5", "timestamp", TEN.replace(microsecond=500000)),
        ("TIMESTAMP(6) WITH TIME ZONE", "11:00:00+02:00", "05:00:00-05:00", "timestamptz", INSTANT),
    ],
)
def test_a_watermark_reads_the_rows_that_tie(server, type, before, tie, lake_type, value):
    rows = [(1, f"2024-01-01 {before}"), (2, f"2024-01-01 {tie}"), (3, None)]
    server.table("T", {"ID": "NUMBER", "V": type}, *rows)
    rows = read_table(server.url, bound=LowerBound("v", lake_type, value, Column()))[1]
    assert [row["id"] for row in rows] == [2, 3]


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_a_history_is_kept(sandbox, server):
    columns = {"ID": "NUMBER", "SEEN": "TIMESTAMP(6) WITH TIME ZONE", "SSN": "VARCHAR2"}
    server.table("ORDERS", columns, [1, "2024-01-01 11:00:00+01:00", "secret"], [2, None, None])
    found = discover(sandbox, url=server.url, exclude_columns=["SSN"])["orders"]
    assert (found.key, found.key_origin) == (["id"], "primary_key")
    assert counts(sandbox.run(1)["orders"]) == (2, 0, 0, 0)
    assert sandbox.warehouse.rows("select seen from ods.s_orders_hist where id = 1") == [(INSTANT,)]
    server.execute("update orders set seen = '2024-01-01 12:00:00+02:00'")  # the same instant
    assert counts(sandbox.run(2)["orders"]) == (0, 1, 0, 1)
