"""When a column's type changes, the history loses no value and drift alone opens no version."""

from dataclasses import dataclass

import pytest

from support.projects import counts
from support.warehouses import table_sql


@dataclass
class Change:
    """Row 1 keeps its value across the change, row 2 is deleted and row 3 is new."""

    old: str
    new: str
    kept: str | tuple  # or its spelling before and after
    only_old: str
    only_new: str
    history: list | None  # the three values as text afterwards; None if the load is refused
    engine: str = "duckdb postgres"

    def is_told_on(self, engine):
        """DuckDB has one text type, and we keep an enum as text."""
        is_text = all(name.startswith(("varchar", "enum")) for name in (self.old, self.new))
        return not (engine == "duckdb" and is_text)


BIG, HUGE = "9007199254740993", "9" * 38
NOON, NOON_UTC = "2020-01-01 12:00:00", "2020-01-01 12:00:00+00"
FINE, CLOUDS = "0.10000000000000002", "snowflake redshift synapse"
CHANGES = [
    Change("bigint", "smallint", "1", BIG, "2", ["1", BIG, "2"]),
    Change("int", "decimal(4,3)", "1", "2000000000", "0.125", ["1.000", "2000000000.000", "0.125"]),
    Change(
        "decimal(9,4)",
        "decimal(12,2)",
        "1.5",
        "0.0001",
        "1234567890.12",
        ["1.5000", "0.0001", "1234567890.1200"],
    ),
    Change("decimal(9,2)", "int", "1", "0.25", "2000000000", ["1.00", "0.25", "2000000000.00"]),
    Change(
        "decimal(9,2)",
        "double precision",
        "0.1",
        "1234567.89",
        "0.123456789",
        ["0.1", "1234567.89", "0.123456789"],
    ),
    Change("real", "double precision", "0.5", "0.1", "0.1", ["0.5", "0.10000000149011612", "0.1"]),
    Change("real", "decimal(6,2)", "19.99", "0.25", "0.01", ["19.99", "0.25", "0.01"]),
    Change("decimal(5,2)", "real", "19.99", "0.01", "0.125", ["19.99", "0.01", "0.125"]),
    Change("int[]", "text[]", None, "{1}", "{a}", [None, "{1}", "{a}"], "postgres"),
    Change("timestamp[]", "timestamptz[]", None, "['2020-01-01']", "[]", None, "duckdb"),
    Change("boolean", "int", ("true", "1"), "false", "5", ["1", "0", "5"]),
    Change("boolean", "varchar(5)", "true", "false", "yes", ["true", "false", "yes"]),
    Change("varchar(20)", "varchar(2)", "a", "abcdefghij", "b", ["a", "abcdefghij", "b"]),
    Change("varchar(9)", "int", "7", "007", "8", ["7", "007", "8"]),
    Change("varchar(9)", "decimal(9,2)", "5.5", "n/a", "10", ["5.5", "n/a", "10.00"]),
    Change("bigint", "varchar(2)", "7", BIG, "x", ["7", BIG, "x"]),
    Change("decimal(9,2)", "text", "5.50", "0.1", "x", ["5.50", "0.10", "x"]),
    Change(
        "timestamp",
        "date",
        "2020-01-01",
        NOON,
        "2020-01-02",
        ["2020-01-01 00:00:00", NOON, "2020-01-02 00:00:00"],
    ),
    Change(
        "timestamp(3)",
        "timestamp",
        NOON,
        f"{NOON}.001",
        f"{NOON}.000001",
        [NOON, f"{NOON}.001", f"{NOON}.000001"],
    ),
    Change(
        "timestamp",
        "timestamptz",
        (NOON, NOON_UTC),
        "2023-03-12 02:30:00",
        "2020-01-01 12:00+02",
        [NOON_UTC, "2023-03-12 02:30:00+00", "2020-01-01 10:00:00+00"],
    ),
    Change(
        "timestamptz",
        "timestamp",
        (NOON_UTC, NOON),
        "2020-01-01 12:00+02",
        "2023-03-12 02:30:00",
        [NOON_UTC, "2020-01-01 10:00:00+00", "2023-03-12 02:30:00+00"],
    ),
    Change("timestamptz", "text", NOON_UTC, "infinity", "soon", [NOON_UTC, "infinity", "soon"]),
    Change(
        "text",
        "timestamptz",
        NOON_UTC,
        "soon",
        "2020-01-01 12:00+02",
        [NOON_UTC, "soon", "2020-01-01 10:00:00+00"],
    ),
    Change("date", "int", None, "2020-01-01", "20200101", [None, "2020-01-01", "20200101"]),
    Change("int", "bytea", None, "1", "a", None),
    Change("bytea", "date", None, "a", "2020-01-01", None),
    Change("text", "bytea", "a", "\u00e9", "\\xFF", ["a", "\\xC3\\xA9", "\\xFF"], "duckdb"),
    Change("bigint", "double", "4", "5", "0.5", ["4.0", "5.0", "0.5"], "duckdb"),
    Change("bigint", "double", "4", BIG, "0.5", ["4", BIG, "0.5"], "duckdb"),
    Change("double", "bigint", "4", "0.5", BIG, ["4.0", "0.5", BIG], "duckdb"),
    Change("int", "ubigint", "4", "-1", str(2**64 - 1), ["4", "-1", str(2**64 - 1)], "duckdb"),
    Change("decimal(38,0)", "decimal(38,2)", "4", HUGE, "0.25", ["4", HUGE, "0.25"], "duckdb"),
    Change(
        "timestamp",
        "timestamp_ns",
        NOON,
        "2020-01-02",
        f"{NOON}.000000001",
        [NOON, "2020-01-02 00:00:00", f"{NOON}.000000001"],
        "duckdb",
    ),
    Change(
        "timestamp",
        "timestamp_ns",
        NOON,
        "9999-12-31",
        f"{NOON}.000000001",
        [NOON, "9999-12-31 00:00:00", f"{NOON}.000000001"],
        "duckdb",
    ),
    Change("enum('a', 'b')", "enum('c', 'a')", "a", "b", "c", ["a", "b", "c"], "duckdb"),
    Change("bigint[]", "int[]", "[1]", f"[{BIG}]", "[2]", ["[1]", f"[{BIG}]", "[2]"], "duckdb"),
    Change(
        "struct(a int)",
        "struct(a bigint, b int)",
        "{a: 1}",
        "{a: 2}",
        "{a: 3, b: 4}",
        ["{'a': 1, 'b': NULL}", "{'a': 2, 'b': NULL}", "{'a': 3, 'b': 4}"],
        "duckdb",
    ),
    Change(
        "struct(a int, b int)",
        "struct(a int)",
        "{a: 1}",
        "{a: 2, b: 4}",
        "{a: 3}",
        ["{'a': 1, 'b': NULL}", "{'a': 2, 'b': 4}", "{'a': 3, 'b': NULL}"],
        "duckdb",
    ),
    Change(
        "struct(a int, b int)",
        'struct("c, d" text, a bigint)',
        "{a: 1}",
        "{a: 2, b: 4}",
        "{'c, d': x}",
        [
            "{'a': 1, 'b': NULL, 'c, d': NULL}",
            "{'a': 2, 'b': 4, 'c, d': NULL}",
            "{'a': NULL, 'b': NULL, 'c, d': x}",
        ],
        "duckdb",
    ),
    Change(
        "struct(a int)[]",
        "struct(b int)[]",
        None,
        "[{a: 2}]",
        "[{b: 3}]",
        [None, "[{'a': 2, 'b': NULL}]", "[{'a': NULL, 'b': 3}]"],
        "duckdb",
    ),
    Change("struct(a int)", "int[]", None, "{a: 2}", "[3]", [None, "{'a': 2}", "[3]"], "duckdb"),
    Change("timestamptz[]", "text", None, "['2020-01-01']", "x", None, "duckdb"),
    Change("text", "bytea", "a", "\u00e9", "\\xff", ["\\x61", "\\xc3a9", "\\xff"], "postgres"),
    Change(
        "bigint",
        "double precision",
        "4",
        BIG,
        "0.10000000000000002",
        ["4", BIG, "0.10000000000000002"],
        "postgres",
    ),
    Change(
        "double precision",
        "numeric(30,2)",
        "0.1",
        "0.10000000000000002",
        "1",
        ["0.1", "0.10000000000000002", "1.00"],
        "postgres",
    ),
    Change("numeric", "int", "4", "1e-30", "5", ["4", "0." + "0" * 29 + "1", "5"], "postgres"),
    Change("char(5)", "varchar(3)", "a", "abcde", "b ", ["a", "abcde", "b "], "postgres"),
    Change("varchar(3)", "char(5)", "a", "b ", "abcde", ["a", "b ", "abcde"], "postgres"),
    Change(
        "json",
        "jsonb",
        '{"b":1,"a":2}',
        '{"a":1,"a":2}',
        '{"c":3}',
        ['{"b":1,"a":2}', '{"a":1,"a":2}', '{"c": 3}'],
        "postgres",
    ),
    Change(
        "varchar(1)[]",
        "varchar(5)[]",
        "{a}",
        "{b}",
        "{abcde}",
        ["{a}", "{b}", "{abcde}"],
        "postgres",
    ),
    Change(
        "time(0)",
        "time",
        "10:00:00",
        "11:00:00",
        "10:00:00.5",
        ["10:00:00", "11:00:00", "10:00:00.5"],
        "postgres",
    ),
    Change(
        "decimal(9,4)",
        "decimal(12,2)",
        "1.5",
        "0.0001",
        "1234567890.12",
        ["1.5000", "0.0001", "1234567890.1200"],
        CLOUDS,
    ),
    Change("decimal(38,0)", "decimal(9,2)", "4", "5", "0.25", ["4.00", "5.00", "0.25"], CLOUDS),
    Change("decimal(38,0)", "decimal(38,2)", "4", HUGE, "0.25", ["4", HUGE, "0.25"], CLOUDS),
    Change("bigint", "double precision", "4", "5", "0.5", ["4.0", "5.0", "0.5"], CLOUDS),
    Change("varchar(20)", "varchar(2)", "a", "abcdefghij", "b", ["a", "abcdefghij", "b"], CLOUDS),
    Change("varchar(9)", "decimal(9,2)", "5.5", "n/a", "10", ["5.5", "n/a", "10.00"], CLOUDS),
    Change("date", "int", None, "2020-01-01", "20200101", [None, "2020-01-01", "20200101"], CLOUDS),
    Change(
        "timestamp",
        "timestamptz",
        (NOON, f"{NOON}+00:00"),
        "2023-03-12 02:30:00",
        "2020-01-01 12:00:00+02:00",
        [f"{NOON}+00:00", "2023-03-12 02:30:00+00:00", "2020-01-01 10:00:00+00:00"],
        CLOUDS,
    ),
    Change("int", "bytea", None, "1", None, None, CLOUDS),
    Change("boolean", "int", ("true", "1"), "false", "5", ["1", "0", "5"], "snowflake redshift"),
    Change(
        "boolean",
        "varchar(5)",
        "true",
        "false",
        "yes",
        ["true", "false", "yes"],
        "snowflake redshift",
    ),
    Change("double precision", "varchar(3)", "0.5", FINE, "x", ["0.5", FINE, "x"], "redshift"),
    Change(
        "double precision",
        "varchar(3)",
        "0.5",
        FINE,
        "x",
        ["0.5", "1.0000000000000002e-01", "x"],
        "snowflake synapse",
    ),
    Change(
        "varchar(9)",
        "nvarchar(2)",
        "a",
        "abcdefghi",
        "\u6ce8",
        ["a", "abcdefghi", "\u6ce8"],
        "synapse",
    ),
    Change("varchar(9)", "nvarchar(max)", "a", "b", "c" * 5000, ["a", "b", "c" * 5000], "synapse"),
]


@pytest.fixture(scope="module")
def roles_of(engine, is_long):
    """Each change is tested on a plain column and on the key. Short stand-in runs test one."""
    roles, is_whole = ["id", "v"], is_long or engine not in CLOUDS.split()
    return lambda change: roles if is_whole else [roles[CHANGES.index(change) % 2]]


def tables_sql(change, roles, side):
    number = CHANGES.index(change)
    kept = change.kept[side] if isinstance(change.kept, tuple) else change.kept
    rows = [[1, kept], [3, change.only_new] if side else [2, change.only_old]]
    columns = f"id int, v {change.new if side else change.old}"
    return "".join(table_sql(f"raw.{role}_{number}", columns, rows) for role in roles)


@pytest.fixture(scope="module")
def played(new_sandbox, engine, roles_of):
    sandbox, runs = new_sandbox(), []
    changes = [change for change in CHANGES if engine in change.engine.split()]
    for number, (side, zone) in enumerate(
        [(0, "UTC"), (1, "America/Los_Angeles"), (1, "Asia/Tokyo")], 1
    ):
        sandbox.warehouse.execute("".join(tables_sql(c, roles_of(c), side) for c in changes))
        sandbox.set_zone(zone)
        if number == 1:
            sandbox.discover(
                tables={f"{k}_{CHANGES.index(c)}": {"key": k} for c in changes for k in roles_of(c)}
            )
        runs.append(sandbox.run(number))
    return sandbox.warehouse, runs


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: f"{change.old} to {change.new}")
def test_type_change(change, played, roles_of):
    warehouse, (_, drifted, again) = played
    for role in roles_of(change):
        name = f"{role}_{CHANGES.index(change)}"
        values = [v for _, v in warehouse.texts(f"ods.s_{name}_hist order by id")]
        assert ("column v " in (drifted[name].message or "").lower()) == change.is_told_on(
            warehouse.name
        )
        if change.history:
            assert counts(drifted[name]) == (1, 0, 1, 1), drifted[name].message
            assert (counts(again[name]), again[name].message) == ((0, 0, 0, 2), None)
            assert values == change.history
        else:
            assert drifted[name].status == "refused"
            assert "in the history and" in drifted[name].message
            assert len(values) == 2
