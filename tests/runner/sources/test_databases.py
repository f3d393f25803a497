"""Real PostgreSQL, MariaDB and SQLite as sources."""

import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from elt_dbt import ConfigError, EltError
from support.marks import on_real_engines
from support.projects import OPEN, counts, day
from support.sources import (
    LakeView,
    assert_keys_come_with_exact_rows,
    discover,
    in_sqlite,
    postgres_url,
)
from support.warehouses import Postgres

TEXT = '\ufeffa,"b"\r\n\\. \\N 😀 '
UUID = "0a0a0a0a-0b0b-1c0c-8d0d-0e0e0e0e0e0e"
WIDE = "1234567890123456789012345678901234.123456789012345678901234567890"
# Each column's type, a value in SQL, and the value that history must give.
POSTGRES = [
    ("text", f"'{TEXT}'", TEXT),
    ("varchar(9)", "''", ""),
    ("char(4)", "'a'", "a   "),
    ("boolean", "false", False),
    ("smallint", "-32768", -32768),
    ("bigint", "9223372036854775807", 2**63 - 1),
    (
        "numeric(38,13)",
        "1234567890123456789012345.1234567890123",
        Decimal("1234567890123456789012345.1234567890123"),
    ),
    ("numeric(20,12)", "1e-12", Decimal("1e-12")),
    ("numeric(3,-2)", "12300", 12300),
    ("numeric", WIDE, WIDE),
    ("numeric(64,30)", WIDE, WIDE),
    ("real", "16777216", 16777216),
    ("real", "0.15625", 0.15625),
    ("double precision", "0.1::float8 + 0.2", 0.1 + 0.2),
    ("double precision", "'5e-324'", 5e-324),
    ("double precision", "'-Infinity'", float("-inf")),
    ("date", "'0001-01-01'", date.min),
    ("time", "'23:59:59.999999'", time.max),
    ("timestamp", "'9999-12-31 23:59:59.999999'", datetime.max),
    (
        "timestamptz",
        "'1890-06-01 12:00:00.000001+05:53:28'",
        datetime(1890, 6, 1, 6, 6, 32, 1, UTC),
    ),
    ("timetz", "'01:00+05:30'", "01:00:00+05:30"),
    ("interval", "'1 month -25 hours'", "1 mon -25:00:00"),
    ("uuid", f"'{UUID}'", UUID),
    ("bytea", "'\\x00ff5c'", b"\0\xff\\"),
    ("bytea", "''", b""),
    ("json", """'{"b": 1.10,  "a": null}'""", '{"b": 1.10,  "a": null}'),
    ("jsonb", "'null'", "null"),
    ("numeric[]", "'{{1.50,NULL}}'", "{{1.50,NULL}}"),
    ("mood", "'so so'", "so so"),
    ("price", "1.5", Decimal("1.50")),
    ("inet", "'10.0.0.1/8'", "10.0.0.1/8"),
    ("int4range", "'[1,2]'", "[1,3)"),
    ("bit(3)", "'010'", "010"),
    ("point", "'(0.1,2)'", "(0.1,2)"),
]
MARIADB = [
    ("text charset utf8mb4", f"x'{TEXT.encode().hex()}'", TEXT),
    ("varchar(9) charset latin1", "'é '", "é "),
    ("varchar(9)", "''", ""),
    ("boolean", "2", 2),
    ("int unsigned", "4294967295", 2**32 - 1),
    ("bigint unsigned", "18446744073709551615", 2**64 - 1),
    (
        "decimal(38,13)",
        "1234567890123456789012345.1234567890123",
        Decimal("1234567890123456789012345.1234567890123"),
    ),
    ("decimal(64,30)", WIDE, WIDE),
    ("float", "1234567", 1234567),
    ("double", "0.1e0 + 0.2e0", 0.1 + 0.2),
    ("date", "'1000-01-01'", date(1000, 1, 1)),
    ("time(6)", "'-838:59:58.000001'", "-838:59:58.000001"),
    ("datetime(6)", "'9999-12-31 23:59:59.999999'", datetime.max),
    ("timestamp(6) null", "'2024-01-01 05:30:00.000001'", datetime(2024, 1, 1, 0, 0, 0, 1, UTC)),
    ("year", "2155", 2155),
    ("bit(64)", "x'ffffffffffffffff'", 2**64 - 1),
    ("varbinary(9)", "x'00ff5c'", b"\0\xff\\"),
    ("longblob", "''", b""),
    ("json", """'{"b": 1.10,  "a": null}'""", '{"b": 1.10,  "a": null}'),
    ("int invisible", "7", 7),
    ("enum('so so')", "'so so'", "so so"),
    ("set('a', 'b')", "'b,a'", "a,b"),
    ("uuid", f"'{UUID}'", UUID),
    ("inet6", "'::1'", "::1"),
    ("point", "point(0, 0)", bytes.fromhex("000000000101000000") + bytes(16)),
]


def names(columns):
    return ", ".join(f"c{n}" for n in range(len(columns)))


def awkward_table(columns):
    definitions = ", ".join(f"c{n} {type}" for n, (type, _, _) in enumerate(columns))
    return (
        f"create table awkward (id int primary key, {definitions});"
        f" insert into awkward (id, {names(columns)})"
        f" values (1, {', '.join(value for _, value, _ in columns)});"
        " insert into awkward (id) values (2);"
    )


def plain(value, expected):
    """Converts a driver's UUID, Decimal or memoryview to the form of the expected value."""
    if isinstance(value, uuid.UUID) or (isinstance(value, Decimal) and isinstance(expected, str)):
        return str(value)
    return bytes(value) if isinstance(value, memoryview) else value


def assert_arrives_unchanged(sandbox, columns):
    assert counts(sandbox.run(1)["awkward"]) == (2, 0, 0, 0)
    first, second = sandbox.warehouse.rows(
        f"select {names(columns)} from ods.s_awkward_hist order by id"
    )
    expected = [value for _, _, value in columns]
    assert list(map(plain, first, expected)) == expected
    assert set(second) == {None}
    assert counts(sandbox.run(2)["awkward"]) == (0, 0, 0, 2)


@pytest.fixture
def postgres(postgres_port):
    return Postgres(postgres_port)


def create_awkward_table(postgres):
    settings = ["timezone = 'Asia/Kolkata'", "datestyle = 'German'", "extra_float_digits = -3"]
    settings += ["bytea_output = 'escape'", "intervalstyle = 'iso_8601'"]
    postgres.execute(
        "create type mood as enum ('so so'); create domain price as numeric(9, 2);"
        + awkward_table(POSTGRES)
        + "".join(f"alter database {postgres.database} set {each};" for each in settings)
    )


@on_real_engines
@pytest.mark.parametrize("lake", [{}, {"format": "csv"}], ids=["parquet", "csv"])
def test_every_type_of_postgres_arrives_unchanged(lake, sandbox, postgres):
    create_awkward_table(postgres)
    discover(sandbox, lake, url=postgres_url(postgres))
    assert_arrives_unchanged(sandbox, POSTGRES)
    assert_keys_come_with_exact_rows(postgres_url(postgres), "awkward")


@on_real_engines
@pytest.mark.needs("time")
@pytest.mark.parametrize("lake", [{}, {"format": "csv"}], ids=["parquet", "csv"])
def test_every_type_arrives_by_capture_as_by_a_full_read(lake, sandbox, app):
    create_awkward_table(app)
    app.lake = lake
    app.start(include="awkward")
    app.execute("update awkward set id = id + 2")
    result = app.run()["awkward"]
    assert (counts(result), result.message) == ((2, 0, 2, 0), None)
    rows = sandbox.warehouse.rows(f"select {names(POSTGRES)} from ods.s_awkward_hist order by id")
    assert repr([list(map(plain, row, row)) for row in rows[2:]]) == repr(
        [list(map(plain, row, row)) for row in rows[:2]]
    )
    assert counts(app.run(full=True)["awkward"]) == (0, 0, 0, 2)


@on_real_engines
def test_every_type_of_mariadb_arrives_unchanged(engine, sandbox, mariadb):
    mariadb.execute(f"create database a_{engine}; use a_{engine}; {awkward_table(MARIADB)}")
    discover(sandbox, url=(url := f"mysql://root@127.0.0.1:{mariadb.port}/a_{engine}"))
    assert_arrives_unchanged(sandbox, MARIADB)
    assert_keys_come_with_exact_rows(url, "awkward")


def test_a_zero_date_of_mariadb_survives_detect_deletes(mariadb):
    mariadb.execute(
        "create database zeros; use zeros; create table t (id int, d date, at datetime);"
        " insert into t values (1, '2020-00-10', 0), (2, 0, 0)"
    )
    url = f"mysql://root@127.0.0.1:{mariadb.port}/zeros?sql_mode=NO_ZERO_DATE,NO_ZERO_IN_DATE"
    assert_keys_come_with_exact_rows(url, columns={"d": "text", "at": "text"})


@pytest.mark.duckdb
def test_mariadb_gives_its_catalog_and_queries(sandbox, mariadb):
    mariadb.execute(
        """
        create database shop; use shop;
        create table rates (code char(1) primary key comment 'The code',
            `r%e` decimal(5, 2), at datetime)
            comment 'Rates' with system versioning;
        insert into rates values ('a', 1.25, '2024-01-01'), ('b', 2, '2024-01-05');
        create table zero (id int, d date); insert into zero values (1, '0000-00-00');
        create view broken as select d from zero; create view fine as select id from zero;
        alter table zero rename column d to day;
        """,
    )
    tables = {
        "rates": {
            "columns": {"up": {"expression": "`r%e` * 1.1"}},
            "load": "incremental",
            "watermark": "at",
        },
        "like": {"query": "select code, at from rates where code like 'a%';"},
    }
    found = discover(
        sandbox, url=f"mariadb://root@127.0.0.1:{mariadb.port}", schema="SHOP", tables=tables
    )
    assert (set(found), found["rates"].key) == (
        {"rates", "zero", "broken", "fine", "like"},
        ["code"],
    )
    assert "The code" in sandbox.read("models/elt/s/s_rates_hist.yml")
    results = sandbox.run(1)
    assert sandbox.warehouse.rows("select up from ods.s_rates_hist order by 1") == [
        (Decimal("1.375"),),
        (Decimal("2.2"),),
    ]
    assert [results[name].new for name in ("like", "fine")] == [1, 1]
    assert "column day holds '0000-00-00', which does not fit date" in results["zero"].message
    assert results["broken"].status == "failed"
    assert counts(sandbox.run(2, select="s_rates_hist")["rates"]) == (0, 0, 0, 1)


@pytest.mark.duckdb
def test_the_catalog_of_postgres_is_imported(sandbox, postgres):
    postgres.execute(
        """
        create schema crm; set search_path = crm;
        create table "Order %s" ("b:x" int, a int, primary key ("b:x", a));
        comment on table "Order %s" is 'Holds {{ orders }}';
        comment on column "Order %s".a is 'An a';
        insert into "Order %s" values (1, 2);
        create table parts (id int, n int) partition by list (n);
        create table parts_1 partition of parts default; insert into parts values (1, 1), (2, 1);
        create table coded (code text not null unique, half int);
        create table partial (v int not null);
        create unique index on partial (v) where v > 0;
        create view seen as select n as id from parts;
        create materialized view kept as select 1 as id;
        """
    )
    tables = discover(sandbox, url=postgres_url(postgres), schema="crm")
    assert {name: table.key for name, table in tables.items()} == {
        "Order %s": ["b:x", "a"],
        "coded": ["code"],
        "kept": ["id"],
        "partial": [],
        "parts": ["id"],
        "seen": [],
    }
    node = sandbox.project._dbt.parsed().model("s_order_s_hist")
    assert node.description.startswith("Holds {{ orders }}\n\n- Key: `b:x`, `a`.")
    assert node.columns["a"].description.endswith("2 of 2. An a")
    results = sandbox.run(1)
    assert [results[name].new for name in ("order_s", "parts", "seen", "coded")] == [1, 2, 2, 0]


@pytest.mark.duckdb
def test_a_value_that_does_not_fit_its_type_is_named_in_the_refusal(sandbox, postgres):
    values = {
        "date": "infinity",
        "timestamp": "0044-03-15 00:00:00 BC",
        "time": "24:00:00",
        "numeric(9,2)": "NaN",
    }
    for n, (type, value) in enumerate(values.items()):
        postgres.execute(f"create table t{n} as select '{value}'::{type} as v")
    discover(
        sandbox,
        url=postgres_url(postgres),
        tables={"as_text": {"table": "t0", "columns": {"v": "text"}}},
    )
    results = sandbox.run(1)
    for n, value in enumerate(values.values()):
        assert f"column v holds '{value}', which does not fit" in results[f"t{n}"].message
    assert sandbox.warehouse.rows("select v from ods.s_as_text_hist") == [("infinity",)]
    refusals = sandbox.warehouse.value(
        "select count(*) from ods.elt_loads where status = 'refused'"
    )
    assert refusals == len(values)


@pytest.mark.duckdb
def test_queries_columns_and_extracts(sandbox, postgres):
    postgres.execute(
        """
        create table services (id int primary key, "Rate" numeric(5, 2), kind int, ssn text);
        create table kinds (id int, label text);
        create table eu (id int primary key, vat text);
        create table us (no bigint primary key, state text);
        insert into services values (1, 10.05, 7, 'secret');
        insert into kinds values (7, '50%: off');
        insert into eu values (1, 'DE1'); insert into us values (2, 'NY');
        """
    )
    tables = {
        "services": {
            "exclude_columns": ["ssn"],
            "columns": {
                "id": {"name": "service_id", "description": "Ours"},
                "rate": {"expression": '"Rate" * 1.1 -- with tax', "type": "decimal(9,3)"},
            },
        },
        "offers": {
            "query": "select s.id, label::text from services s join kinds k on k.id = kind\n"
            "where label like '50%: %' -- all of them"
        },
        "customers": {
            "extracts": {
                "eu": {"table": "EU"},
                "us": {"table": "us", "columns": {"no": {"name": "ID"}}},
            }
        },
    }
    found = discover(sandbox, url=postgres_url(postgres), include=["services"], tables=tables)
    assert {name: table.key for name, table in found.items()} == {
        "services": ["service_id"],
        "offers": ["id"],
        "customers": ["id"],
    }
    sandbox.run(1)
    stored = sandbox.warehouse.read_schema("ods", "_hist")
    dates = {"valid_from": day(1), "valid_to": OPEN}
    assert stored["s_services_hist"] == [
        {"service_id": 1, "Rate": Decimal("11.055"), "kind": 7, **dates}
    ]
    assert stored["s_offers_hist"] == [{"id": 1, "label": "50%: off", **dates}]
    assert sandbox.warehouse.rows("select id, vat, state from ods.s_customers_hist order by 1") == [
        (1, "DE1", None),
        (2, None, "NY"),
    ]
    lake = LakeView(sandbox)
    assert "ssn" not in lake.newest("services")[0]
    assert [folder.split("/")[1] for folder in lake.manifests("customers", "archive")] == [
        "eu",
        "us",
    ]

    postgres.execute("drop table us; update eu set vat = 'DE2'")
    result = sandbox.run(2)["customers"]
    assert (result.status, "The source has no table us" in result.message) == ("failed", True)
    assert sandbox.warehouse.value("select max(valid_from) from ods.s_customers_hist") == day(1)
    assert lake.keys("customers", "landing") == []


@pytest.mark.duckdb
def test_a_watermark_makes_the_extract_incremental(sandbox, postgres):
    postgres.execute(
        """
        create table t (id int primary key, at timestamptz);
        insert into t values (1, '2023-01-01'), (2, '2023-01-09'), (3, '2023-01-10'),
            (4, null), (5, '2999-01-01');
        create table slow as select * from t where id < 3; update slow set id = id + 10;
        """
    )
    both = {"extracts": {"a": {"table": "t"}, "b": {"table": "slow"}}, "key": "id", "lookback": "0"}
    source = {"url": postgres_url(postgres), "include": ["t"], "tables": {"both": both}}
    source |= {"load": "incremental", "watermark": "at", "lookback": "1 day"}
    discover(sandbox, **source)
    lake = LakeView(sandbox)

    def sent():
        return sorted(row["id"] for row in lake.newest("t")[1])

    sandbox.run(1)
    postgres.execute("insert into slow values (13, '2023-01-09 12:00')")
    results = sandbox.run(2)
    assert (sent(), counts(results["t"])) == ([2, 3, 4, 5], (0, 0, 0, 4))
    assert results["both"].new == 1  # an extract that lags has a watermark of its own

    sandbox.run(3, land_only=True)  # without the warehouse, the lake knows the watermark
    assert sent() == [2, 3, 4, 5]
    assert sandbox.run(load_only=True)["t"].status == "loaded"

    postgres.execute("alter table t add note text default 'x'")
    assert (counts(sandbox.run(4)["t"]), sent()) == ((0, 5, 0, 0), [1, 2, 3, 4, 5])
    # The other extract already has it.
    postgres.execute("alter table slow add note text default 'y'")
    assert sandbox.run(5, select="s_both_hist")["both"].changed == 3

    sandbox.run(5, land_only=True)
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    assert "only the rows past a watermark" in sandbox.run(load_only=True)["t"].message
    assert counts(sandbox.run(6)["t"]) == (5, 0, 0, 0)

    postgres.execute("create schema moved; create table moved.t as select * from t")
    discover(sandbox, **source, schema="moved")
    sandbox.run(7, land_only=True)
    assert sent() == [1, 2, 3, 4, 5]


@pytest.mark.duckdb
def test_follow_target_selects_only_the_historys_columns(sandbox, postgres):
    postgres.execute(
        "create table other as select 1 as id;"
        " create view t as select id, 'a' as v, 'b' as w, 1 / (id - 1) as fails from other"
    )
    sandbox.warehouse.execute("create schema ods; create table ods.s_t_hist (id int, v text)")
    assert set(discover(sandbox, url=postgres_url(postgres), follow="target")) == {"t"}
    assert counts(sandbox.run(1)["t"]) == (1, 0, 0, 0)
    sandbox.warehouse.execute("alter table ods.s_t_hist add w text")
    assert counts(sandbox.run(2)["t"]) == (0, 1, 0, 0)
    assert LakeView(sandbox).newest("t")[1] == [{"id": 1, "v": "a", "w": "b"}]


@pytest.mark.duckdb
def test_a_lost_connection_deletes_nothing(sandbox, postgres):
    select = "select id, repeat('x', 1000) as v, {} as alive from generate_series(1, 9000) as id"
    postgres.execute(f"create view t as {select.format('true')}")
    discover(sandbox, {"max_file_mb": 0.5}, url=postgres_url(postgres), key="id", max_deleted=1)
    sandbox.run(1)
    dies = "id < 8990 or pg_terminate_backend(pg_backend_pid()) and pg_sleep(9) is null"
    postgres.execute(f"create or replace view t as {select.format(dies)}")
    result = sandbox.run(2)["t"]
    assert (result.status, "Source s could not be read" in result.message) == ("failed", True)
    assert sandbox.warehouse.rows("select count(*), min(valid_to) from ods.s_t_hist") == [
        (9000, OPEN)
    ]
    assert LakeView(sandbox).keys("t", "landing") == []


@pytest.mark.duckdb
def test_a_password_is_never_shown_or_stored(sandbox, postgres, monkeypatch):
    postgres.execute(
        "create table t as select 1 as id; create view echo as select 'hunter22'::text::int"
    )
    url = postgres_url(postgres).replace("dummy", "hunter22")
    monkeypatch.setenv("SOURCE_URL", url)
    discover(sandbox, url="{{ env_var('SOURCE_URL') }}")
    results = sandbox.run(1)
    assert (results["t"].status, '"*****"' in results["echo"].message) == ("loaded", True)
    stored = [*filter(lambda path: path.is_file(), sandbox.root.rglob("*"))]
    assert [path.name for path in stored if b"hunter22" in path.read_bytes()] == []
    for wrong, words in {
        url.replace("hunter22", "hunt@er22"): "%40 for an @",
        url.replace("postgresql", "nothing"): "cannot use the url",
        url + "_gone": "does not exist",
    }.items():
        monkeypatch.setenv("SOURCE_URL", wrong)
        with pytest.raises(EltError, match=words) as error:
            sandbox.project.discover()
        assert "er22" not in str(error.value)
    monkeypatch.delenv("SOURCE_URL")
    with pytest.raises(ConfigError, match="SOURCE_URL is not set"):
        sandbox.run(2)
    assert sandbox.run(load_only=True)["t"].status == "skipped"


@pytest.mark.duckdb
def test_sqlite_whose_values_need_not_fit_their_types(sandbox):
    in_sqlite(
        sandbox,
        """
        create table items (id integer primary key, price numeric(10, 2), at datetime,
            free, picture blob);
        insert into items values (1, 0.99, '2024-01-01T10:00:00', 1, x'00'),
            (2, 3, '2024-01-02 09:00', 'a', null);
        create table word (v integer); insert into word values (1), ('');
        create table sum (v numeric(10, 2)); insert into sum values (0.1 + 0.2);
        create table feed (id integer primary key, at text);
        insert into feed values (1, '2024-01-01T23:00'), (2, '2024-01-02 09:00');
        """,
    )
    feed = {"load": "incremental", "watermark": "at", "columns": {"at": "timestamp"}}
    discover(sandbox, url="sqlite:///db.sqlite", tables={"feed": feed})
    results = sandbox.run(1)
    assert sandbox.warehouse.rows(
        'select price, "at", free, picture from ods.s_items_hist order by id'
    ) == [
        (Decimal("0.99"), datetime(2024, 1, 1, 10), "1", b"\0"),
        (3, datetime(2024, 1, 2, 9), "a", None),
    ]
    assert "column v holds '', which does not fit bigint" in results["word"].message
    assert "holds '0.30000000000000004'" in results["sum"].message
    in_sqlite(
        sandbox,
        "update items set price = 1 where id = 1; delete from items where id = 2;"
        " insert into items (id) values (3);"
        " insert into feed values (3, '2024-01-02T06:00-05:00')",
    )
    discover(
        sandbox,
        url="sqlite:///db.sqlite",
        tables={"feed": feed | {"columns": {"at": "timestamptz"}}},
    )
    results = sandbox.run(2)
    assert (counts(results["items"]), counts(results["feed"])) == ((1, 1, 1, 0), (1, 0, 0, 2))
    assert counts(sandbox.run(3)["feed"]) == (0, 0, 0, 1)

    (sandbox.root / "db.sqlite").unlink()
    assert "There is no SQLite file" in sandbox.run(4)["items"].message
    assert not (sandbox.root / "db.sqlite").exists()


@pytest.mark.duckdb
def test_sqlite_gives_queries_expressions_and_extracts(sandbox):
    """Repeats the checks on PostgreSQL above, for machines that have no server."""
    in_sqlite(
        sandbox,
        """
        create table eu (id integer primary key, rate integer, ssn text);
        create table us (no integer primary key, state text);
        insert into eu values (1, 10, 'secret'); insert into us values (2, 'NY');
        """,
    )
    doubled = {"expression": "rate * 2", "type": "integer"}
    extracts = {"eu": {"table": "eu"}, "us": {"table": "us", "columns": {"no": {"name": "id"}}}}
    tables = {
        "eu": {"exclude_columns": ["ssn"], "columns": {"rate": doubled}},
        "states": {"query": "select lower(state) as code from us"},
        "both": {"extracts": extracts},
    }
    discover(sandbox, url="sqlite:///db.sqlite", include=["eu"], tables=tables)
    sandbox.run(1)
    stored = sandbox.warehouse.read_schema("ods", "_hist")
    dates = {"valid_from": day(1), "valid_to": OPEN}
    assert stored["s_eu_hist"] == [{"id": 1, "rate": 20, **dates}]
    assert [row["code"] for row in stored["s_states_hist"]] == ["ny"]
    united = sandbox.warehouse.rows("select id, rate, state from ods.s_both_hist order by 1")
    assert united == [(1, 10, None), (2, None, "NY")]


@pytest.mark.duckdb
def test_sqlite_follows_the_target(sandbox):
    in_sqlite(
        sandbox, "create table t as select 1 as id, 'a' as v; create table other (id integer)"
    )
    sandbox.warehouse.execute("create schema ods; create table ods.s_t_hist (id int)")
    assert set(discover(sandbox, url="sqlite:///db.sqlite", follow="target")) == {"t"}
    assert counts(sandbox.run(1)["t"]) == (1, 0, 0, 0)
    assert list(LakeView(sandbox).newest("t")[0]) == ["id"]
