"""Every type is compared exactly: as a value, as a key and in a table without a key."""

from dataclasses import dataclass

import pytest

from support.clouds import CLOUDS
from support.projects import counts
from support.warehouses import literal


@dataclass
class Sample:
    """Values that all differ, though the engine's own `=` may say otherwise or not exist."""

    type: str
    values: list
    engine: str = "duckdb postgres"
    prefix: str = ""  # of a literal

    def column_sql(self):
        written = [v if v.startswith("(select") else self.prefix + literal(v) for v in self.values]
        return [
            f"cast({value} as {self.type.split(' collate')[0]})" for value in [*written, "null"]
        ]


FLOATS = ["0.1", "0.10000000000000002", "NaN", "Infinity", "-Infinity", "0", "-0.0"]
TEXTS = ["a", "A", "a ", "", " ", "\u00e9", "e\u0301", "\u6ce8"]
INSTANTS = ["2023-11-05 08:30:00+00:00", "2023-11-05 09:30:00+00:00"]
SAMPLES = [
    Sample("double precision", FLOATS),
    Sample("real", ["1", "1.0000001", "NaN"]),
    Sample("decimal(38,20)", ["1", "1.00000000000000000001"]),
    Sample("bigint", ["9007199254740992", "9007199254740993"]),
    Sample("boolean", ["true", "false"]),
    Sample(
        "varchar",
        [
            "a",
            "A",
            "a ",
            "",
            "null",
            "\u00e9",
            "e\u0301",
            "(select repeat('k', 20000) || 1)",
            "(select repeat('k', 20000) || 2)",
        ],
    ),
    Sample("bytea", ["\\x00", "\\x01", ""]),
    Sample("json", ['{"a":1}', '{"a": 1}', '{"a":1.0}', "null"]),
    Sample(
        "uuid", ["00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"]
    ),
    Sample("date", ["2020-01-01", "infinity"]),
    Sample("timestamp", ["2020-01-01", "2020-01-01 00:00:00.000001"]),
    Sample("timestamptz", ["2023-11-05 08:30:00+00", "2023-11-05 09:30:00+00"]),
    Sample("timetz", ["10:00:00+01", "09:00:00+00"]),
    Sample("interval", ["1 day", "24 hours", "1 month", "30 days"]),
    Sample("mood", ["sad", "glad"]),
    Sample("varchar collate nocase.noaccent", ["e", "E", "\u00e9"], "duckdb"),
    Sample("varchar[]", ["['a, b']", "[a, b]", "[]", "[NULL]", "['NULL']", "[A, b]"], "duckdb"),
    Sample("double[2]", ["[0, 1]", "[-0.0, 1]", "[NaN, 1]"], "duckdb"),
    Sample("mood[]", ["[sad]", "[glad]"], "duckdb"),
    Sample(
        "struct(a interval, b timestamptz)",
        [
            "{a: 1 day, b: '2020-01-01 00:00:00+00'}",
            "{a: 24 hours, b: '2020-01-01 00:00:00+00'}",
            "{a: NULL, b: NULL}",
        ],
        "duckdb",
    ),
    Sample("map(varchar, int)", ["{a=1}", "{a=NULL}", "{}"], "duckdb"),
    Sample("union(n int, s varchar)", ["(select 1)", "(select '1'::varchar)"], "duckdb"),
    Sample("variant", ["(select 1)", "(select '1'::varchar)", "(select 1.0)"], "duckdb"),
    Sample("timestamp_ns", ["2020-01-01", "2020-01-01 00:00:00.000000001"], "duckdb"),
    Sample("uhugeint", [str(2**128 - 1), str(2**128 - 2)], "duckdb"),
    Sample("bignum", [str(10**60), str(10**60 + 1)], "duckdb"),
    Sample("bit", ["0", "00"], "duckdb"),
    Sample("geometry", ["POINT (1 2)", "POINT (2 1)"], "duckdb"),
    Sample("text collate blind", ["e", "E", "\u00e9"], "postgres"),
    Sample("citext", ["a", "A"], "postgres"),
    Sample("char(3)", ["a", "A"], "postgres"),
    Sample("jsonb", ['{"a":1}', '{"a":1.0}', "null"], "postgres"),
    Sample("xml", ["<a/>", "<a></a>"], "postgres"),
    Sample("point", ["(1,2)", "(1,2.0000001)"], "postgres"),
    Sample("box", ["(0,0),(1,4)", "(0,0),(2,2)"], "postgres"),
    Sample("text[]", ['{"a,b"}', "{a,b}", "{}", "{NULL}", '{"NULL"}', "[2:3]={a,b}"], "postgres"),
    Sample("json[]", ['{"1"}', '{"1.0"}'], "postgres"),
    Sample("mood[]", ["{sad}", "{glad}"], "postgres"),
    Sample("visit", ["(1,2020-01-01 00:00:00+00)", "(1,)", "(,)"], "postgres"),
    Sample("tstzrange", ["[2020-01-01 00:00+00,)", "(2020-01-01 00:00+00,)"], "postgres"),
    Sample("price", ["1.01", "1.02"], "postgres"),
    Sample("money", ["1.01", "1.02"], "postgres"),
    Sample("numeric", ["NaN", "1e-50", "0"], "postgres"),
    Sample("varbit", ["0", "00"], "postgres"),
    Sample("inet", ["192.0.2.1/24", "192.0.2.1"], "postgres"),
    Sample("decimal(38,20)", ["0", "1", "1.00000000000000000001"], "snowflake redshift synapse"),
    Sample("double precision", FLOATS, "snowflake redshift"),
    Sample("boolean", ["true", "false"], "snowflake redshift"),
    Sample("date", ["2000-01-01", "2000-01-02"], "snowflake redshift synapse"),
    Sample("timestamptz", ["2023-11-05 08:30:00+00", "2023-11-05 09:30:00+00"], "redshift"),
    Sample("varchar(9) collate 'en-ci'", TEXTS, "snowflake"),
    Sample("timestamp_ltz", INSTANTS, "snowflake"),
    Sample("timestamp_tz", INSTANTS, "snowflake"),
    Sample("binary", ["(select to_binary('00'))", "(select to_binary('0000'))"], "snowflake"),
    Sample(
        "variant",
        [f"(select parse_json('{json}'))" for json in ("1", '"1"', "[1]", "null")],
        "snowflake",
    ),
    Sample("varchar(9)", TEXTS, "redshift"),
    Sample("char(3)", ["a", "A", ""], "redshift synapse"),
    Sample("varbyte", ["(select from_hex('00'))", "(select from_hex('0000'))"], "redshift"),
    Sample("super", [f"(select json_parse('{json}'))" for json in ("1", '"1"', "[1]")], "redshift"),
    Sample("nvarchar(9)", TEXTS, "synapse", "N"),
    Sample("nvarchar(max)", ["k" * 9000 + "1", "k" * 9000 + "2"], "synapse", "N"),
    Sample("varchar(9) collate Cyrillic_General_BIN", ["a", "A", "a "], "synapse"),
    Sample("float", ["0", "0.1", "0.10000000000000002"], "synapse"),
    Sample("bit", ["0", "1"], "synapse"),
    Sample("money", ["1.0001", "1.0002"], "synapse"),
    Sample("datetime", ["2000-01-01", "2000-01-01 00:00:00.010"], "synapse"),
    Sample("datetimeoffset", INSTANTS, "synapse"),
    Sample("varbinary(9)", ["(select 0x00)", "(select 0x0000)"], "synapse"),
    Sample(
        "uniqueidentifier", [f"00000000-0000-0000-0000-00000000000{n}" for n in "01"], "synapse"
    ),
]
SETUP = {
    "duckdb": "create type mood as enum ('sad', 'glad')",
    "postgres": """
        create type mood as enum ('sad', 'glad');
        create type visit as (guest int, arrived timestamptz);
        create domain price as numeric(9,2) not null;
        alter domain price drop not null;
        create extension citext;
        create collation blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
        do $$ begin execute format('alter database %I set extra_float_digits = 0',
        current_database()); end $$
    """,
}
KEYS = {"value": ["id"], "key": ["v"], "keyless": []}


def roles_of(sample, is_whole):
    """A stand-in sees each type in one role, unless the run is long."""
    return list(KEYS) if is_whole else [list(KEYS)[SAMPLES.index(sample) % len(KEYS)]]


@pytest.fixture(scope="module")
def is_whole(engine, is_long):
    return is_long or engine not in CLOUDS


def fill(warehouse, sample, roles, turn):
    """On the second turn every value moves to the next id, and the keyless table loses one."""
    name, values = SAMPLES.index(sample), sample.column_sql()
    moved = values[turn:] + values[:turn]
    numbered = [f"select {number}, {value}" for number, value in enumerate(moved)]
    copies = [f"select 0, {value}" for value in values[turn:]]
    statements = []
    for role in roles:
        rows = copies if role == "keyless" else numbered
        table = f"raw.{role}_{name}"
        create = f"create table {table} (id int, v {sample.type}){warehouse.table_options}"
        statements += [
            f"delete from {table}" if turn else create,
            f"insert into {table} " + " union all ".join(rows),
        ]
    warehouse.execute_native(statements)


@pytest.fixture(scope="module")
def played(new_sandbox, engine, is_whole):
    sandbox, runs = new_sandbox(), []
    samples = [sample for sample in SAMPLES if engine in sample.engine.split()]
    if engine in SETUP:
        sandbox.warehouse.execute(SETUP[engine])
    tables = {
        f"{role}_{SAMPLES.index(s)}": {"key": KEYS[role]}
        for s in samples
        for role in roles_of(s, is_whole)
    }
    for number, zone in enumerate(["America/Los_Angeles", "Asia/Tokyo", "America/Los_Angeles"], 1):
        for sample in samples if number != 2 else []:
            fill(sandbox.warehouse, sample, roles_of(sample, is_whole), turn=number // 3)
        sandbox.set_zone(zone)
        if number == 1:
            sandbox.discover(tables=tables)
        runs.append(sandbox.run(number))
    return sandbox.warehouse, runs


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.type)
def test_type_is_exact(sample, played, is_whole):
    warehouse, (first, unchanged, moved) = played
    size = len(sample.values) + 1
    for role in roles_of(sample, is_whole):
        name = f"{role}_{SAMPLES.index(sample)}"
        assert counts(first[name]) == (size, 0, 0, 0), first[name].message
        assert counts(unchanged[name]) == (0, 0, 0, size), unchanged[name].message
        expected = (0, 0, 1, size - 1) if role == "keyless" else (0, size, 0, 0)
        assert counts(moved[name]) == expected, moved[name].message
        kept = warehouse.texts(f"ods.s_{name}_hist where valid_to = '2999-12-31'")
        assert sorted(kept, key=str) == sorted(warehouse.texts(f"raw.{name}"), key=str)


@pytest.mark.postgres
def test_history_outlives_a_users_type(played):
    warehouse, _ = played
    before = warehouse.read_schema("ods", "_hist")
    with warehouse.cursor() as cursor:
        cursor.execute(
            "begin; drop type mood, visit cascade; drop domain price cascade; "
            "drop collation blind cascade"
        )
        cursor.execute(
            "select count(*) from information_schema.columns"
            " where table_name like '%hist' and column_name = 'v'"
        )
        assert cursor.fetchone() == (len(before),)
