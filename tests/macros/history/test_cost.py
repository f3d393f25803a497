"""What a load costs in round trips, and the paths that only large tables take."""

from collections import Counter

import pytest

from support.projects import counts, history_model
from support.statements import intercepted

# The calls for one table, with those that begin and commit.
ROUND_TRIPS = {
    "duckdb": {"first": 9, "unchanged": 8, "changed": 9},
    "postgres": {"first": 13, "unchanged": 15, "changed": 16},
    "snowflake": {"first": 12, "unchanged": 11, "changed": 11},
    "redshift": {"first": 29, "unchanged": 21, "changed": 23},
    "synapse": {"first": 12, "unchanged": 12, "changed": 12},
}
ROWS = 150_000


@pytest.mark.standin
def test_round_trips_do_not_grow_with_the_columns(sandbox, engine):
    sandbox.warehouse.execute("create table raw.t (id int, v int); insert into raw.t values (1, 1)")
    sandbox.connect(threads=1)
    # The first node of a call also sends what an adapter asks once.
    for name, width in {"earliest": 1, "narrow": 1, "wide": 30}.items():
        columns = ", ".join(f"v as v{number}" for number in range(width))
        select = f"select id, {columns} from raw.t"
        sandbox.write(f"models/{name}.sql", history_model(select, unique_key="id"))
    found = {}
    for number, load in enumerate(ROUND_TRIPS[engine], 1):
        if load == "changed":
            sandbox.warehouse.execute("update raw.t set v = 2")
        sent = Counter()
        with intercepted(lambda name, *_, sent=sent: sent.update([name])):
            assert {result.status for result in sandbox.run(number).values()} == {"loaded"}
        assert sent["wide"] == sent["narrow"]
        found[load] = sent["wide"]
    assert found == ROUND_TRIPS[engine]


@pytest.fixture
def large(sandbox):
    """Loaded once. It is large enough for parallel workers, and for TRUNCATE of its diff."""
    sandbox.warehouse.execute(
        "create table raw.t as select id, md5(id::text) as v"
        f" from generate_series(1, {ROWS}) as id; insert into raw.t values (0, 'zero')"
    )
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    sandbox.run(1)
    return sandbox


def diff_rows(sandbox):
    return sandbox.warehouse.rows("select indicator, id from ods.t_diff order by 1, 2")


@pytest.mark.postgres
def test_a_large_table_on_postgres(large):
    warehouse = large.warehouse
    warehouse.execute("insert into raw.t values (7, 'again'); delete from raw.t where id = 8")
    assert "id = 7 (2 rows)" in large.run(2)["t"].message
    warehouse.execute(
        "delete from raw.t where v = 'again' or id = 9; insert into raw.t values (null, 'new');"
        " update raw.t set v = 'changed' where id = 0"
    )
    with intercepted(lambda _, sql, __: "select 1 / 0" if "rows_identical" in sql else sql):
        assert large.run(2)["t"].status == "failed"
    assert warehouse.value("select count(*) from ods.t_diff") == ROWS + 1

    assert counts(large.run(2)["t"]) == (1, 1, 2, ROWS - 2)
    assert diff_rows(large) == [("C", 0), ("D", 8), ("D", 9), ("N", None)]
    assert warehouse.value("select pg_relation_size('ods.t_diff')") < 100_000
    assert large.verify(source=True)["t"].status == "ok"
    assert counts(large.run(3)["t"]) == (0, 0, 0, ROWS)  # now with a NULL among the open keys


@pytest.mark.duckdb
def test_a_large_table_on_duckdb(large):
    warehouse, before = large.warehouse, large.warehouse.rows("select v from raw.t where id = 8")
    warehouse.execute(
        "delete from raw.t where id = 8; insert into raw.t values (null, 'new'), (null, 'new');"
        " update raw.t set v = null where id = 0"
    )
    assert counts(large.run(2)["t"]) == (1, 1, 1, ROWS - 1)
    assert diff_rows(large) == [("C", 0), ("D", 8), ("N", None)]
    warehouse.execute("delete from raw.t where id is null or id = 9")
    assert counts(large.run(3)["t"]) == (0, 0, 2, ROWS - 1)
    assert warehouse.rows("select v from ods.t_hist where id = 8") == before
    assert large.verify(source=True)["t"].status == "ok"


@pytest.mark.postgres
def test_a_reader_of_a_large_diff_neither_blocks_a_load_nor_loses_its_rows(large):
    large.warehouse.execute("update raw.t set v = 'changed' where id = 1")
    with large.warehouse.cursor() as reader:
        reader.execute("begin isolation level repeatable read; select from ods.t_diff limit 1")
        assert counts(large.run(2)["t"]) == (0, 1, 0, ROWS)
        reader.execute("select count(*) from ods.t_diff")
        assert reader.fetchall() == [(ROWS + 1,)]
    assert diff_rows(large) == [("C", 1)]


@pytest.mark.postgres
def test_a_trigger_hears_that_a_large_diff_is_emptied(large):
    large.warehouse.execute(
        "create table raw.heard (operation text);"
        " create function raw.hear() returns trigger language plpgsql"
        " as 'begin insert into raw.heard values (tg_op); return null; end';"
        " create trigger hears after delete on ods.t_diff execute function raw.hear()"
    )
    large.run(2)
    assert large.warehouse.rows("select * from raw.heard") == [("DELETE",)]


@pytest.mark.postgres
def test_a_model_that_leaves_ties_open_is_not_pushed_into_parallel_workers(sandbox):
    ranked = "select *, row_number() over (partition by id order by day) as place from raw.lines"
    sandbox.warehouse.execute(
        "create table raw.lines as select n % 1000 as id, n / 100000 as day, md5(n::text) as v"
        " from generate_series(1, 290000) as n; analyze raw.lines;"
        " create view raw.latest as"
        " select distinct on (id) id, v from raw.lines order by id, day desc"
    )
    for name, select in {
        "view": "select * from raw.latest",
        "window": f"select id, v from ({ranked}) as ranked where place = 1",
        "list": "select id, string_agg(v, ',') as v from raw.lines group by id",
    }.items():
        sandbox.write(f"models/{name}_hist.sql", history_model(select, unique_key="id"))
    sandbox.run(1)
    assert [counts(result) for result in sandbox.run(2).values()] == [(0, 0, 0, 1000)] * 3
