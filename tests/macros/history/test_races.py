"""Real dbt processes that are killed, race each other, or read a source that is changing.

ELT_RACE_ROWS=300000 ELT_RACE_ROUNDS=20 gives the long version of the kill test.
"""

import os
import random
import time

import pytest

from support.marks import on_real_engines
from support.projects import history_model, model
from support.sources import wait_until

pytestmark = pytest.mark.needs("time")

ROWS = int(os.environ.get("ELT_RACE_ROWS", 20_000))
ROUNDS = int(os.environ.get("ELT_RACE_ROUNDS", 1))
GATE = "select pg_advisory_xact_lock_shared(1)"


def waiting(warehouse):
    return warehouse.value(
        "select count(*) from pg_stat_activity"
        " where datname = current_database() and wait_event_type = 'Lock'"
    )


def finish(process):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0 or "Another load came between" in output, output
    return output


@pytest.fixture
def pair(new_sandbox):
    """Two folders that load one warehouse."""
    first = new_sandbox()
    return first, new_sandbox(first.warehouse)


@pytest.mark.postgres
def test_a_killed_load_then_two_racing_ones(pair, is_long):
    warehouse, chance = pair[0].warehouse, random.Random(0)
    warehouse.execute(
        f"create table raw.t as select id, 0 as v from generate_series(1, {ROWS}) as id"
    )
    for sandbox in pair:
        sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    duration = pair[0].run()["t"].seconds
    pair[1].project._dbt.parsed()
    is_loading = (
        "select count(*) from pg_locks"
        " where locktype = 'advisory' and database = (select oid"
        " from pg_database where datname = current_database())"
    )

    for number in range(1, max(ROUNDS, 3 if is_long else 1) + 1):
        warehouse.execute(f"update raw.t set v = {number} where id % 2 = 0")
        victim = pair[0].start_build()
        wait_until(lambda victim=victim: warehouse.value(is_loading) or victim.poll() is not None)
        time.sleep(chance.uniform(0, 2 * duration))
        victim.kill()
        victim.communicate()
        for racer in [sandbox.start("dbt", "build") for sandbox in pair]:  # at the same instant
            finish(racer)

        versions = (
            "select v, count(*), count(distinct id), count(distinct valid_from), "
            "count(*) filter (where valid_to = '2999-12-31')"
            " from ods.t_hist group by v order by v"
        )
        half = ROWS // 2
        closed = [(v, half, half, 1, 0) for v in range(1, number)]
        assert warehouse.rows(versions) == [
            (0, ROWS, ROWS, 1, half),
            *closed,
            (number, half, half, 1, half),
        ]
        assert warehouse.value("select sum(rows_changed) from ods.elt_loads") == number * half
    gaps = (
        "select count(*) from (select valid_to, lead(valid_from, 1, "
        "'2999-12-31') over (partition by id order by valid_from) as next"
        " from ods.t_hist) as ordered where valid_to <> next"
    )
    assert warehouse.value(gaps) == 0
    assert warehouse.tables("ods") == ["elt_loads", "t_diff", "t_hist"]


@pytest.mark.postgres
@pytest.mark.parametrize(
    "second_day", [pytest.param(1, marks=pytest.mark.long), 3], ids=["earlier", "later"]
)
def test_the_loser_waits_for_the_winner(pair, second_day):
    """Both insert a new key, which no row lock would stop. The first is held before its commit."""
    warehouse = pair[0].warehouse
    warehouse.execute(
        f"alter database {warehouse.database} set default_transaction_isolation = 'repeatable read'"
    )
    warehouse.execute("create table raw.t (id int)")
    for sandbox in pair:
        sandbox.write(
            "models/t_hist.sql",
            history_model(
                "select * from raw.t", unique_key="id", pre_hook="select 1", post_hook=GATE
            ),
        )
    pair[0].project.run(as_of="2023-01-01")
    warehouse.execute("insert into raw.t values (1)")

    with warehouse.cursor() as gate:
        gate.execute("select pg_advisory_lock(1)")
        first = pair[0].start_build("--vars", "elt_as_of: 2024-01-02")
        wait_until(lambda: waiting(warehouse) == 1)
        second = pair[1].start_build("--vars", f"elt_as_of: 2024-01-0{second_day}")
        wait_until(lambda: waiting(warehouse) == 2 or second.poll() is not None)
    assert "1 new" in finish(first)
    assert ("1 identical" if second_day == 3 else "Another load came between") in finish(second)
    assert warehouse.value("select count(*) from ods.t_hist") == 1


@pytest.mark.postgres
def test_racing_dimensions_and_maps_give_each_key_once(pair):
    """Both runs find the same new key. The first is held before its commits."""
    warehouse = pair[0].warehouse
    warehouse.execute("create table raw.t as select 1 as id; create table raw.copy (id int)")
    settings = {"elt_map": {"elt_action": "insert", "elt_target": "raw.copy"}}
    for sandbox in pair:
        sandbox.connect(threads=3)
        for kind in ("dimension_t1", "dimension_t2", "elt_map"):
            config = {"materialized": kind, "meta": settings.get(kind, {}), "post_hook": GATE}
            sandbox.write(
                f"models/{kind}.sql", model("select * from raw.t", unique_key="id", **config)
            )
    pair[0].run(1)
    warehouse.execute("insert into raw.t values (2)")

    with warehouse.cursor() as gate:
        gate.execute("select pg_advisory_lock(1)")
        first = pair[0].start_build("--vars", "elt_as_of: 2024-01-02")
        wait_until(lambda: waiting(warehouse) == 3)
        warehouse.execute("insert into raw.t values (0)")
        second = pair[1].start_build("--vars", "elt_as_of: 2024-01-03")
        wait_until(lambda: waiting(warehouse) == 6 or second.poll() is not None)
    assert [finish(racer).count("1 new") for racer in (first, second)] == [3, 3]
    for name in ("dimension_t1", "dimension_t2"):
        keys = warehouse.rows(f"select {name}_sk, id from ods.{name} order by 1")
        assert keys == [(1, 1), (2, 2), (3, 0)]
    assert warehouse.rows("select id from raw.copy order by 1") == [(0,), (1,), (2,)]


@pytest.mark.postgres
def test_two_first_loads_at_once(pair):
    warehouse = pair[0].warehouse
    warehouse.execute("create schema ods")
    for sandbox in pair:
        sandbox.write(
            "models/t_hist.sql", history_model("select 1 as id", unique_key="id", pre_hook=GATE)
        )
    with warehouse.cursor() as gate:
        gate.execute("select pg_advisory_lock(1)")
        racers = [sandbox.start_build() for sandbox in pair]
        wait_until(lambda: waiting(warehouse) == 2)
    for racer in racers:
        finish(racer)
    assert warehouse.value("select count(*) from ods.t_hist") == 1


@on_real_engines
def test_a_source_that_differs_at_each_reading(sandbox):
    """Every reading of this source gives other values, so two in one load would disagree."""
    select = "select id, nextval('raw.counter') as v from (values (1), (2), (3)) as ids(id)"
    sandbox.warehouse.execute("create sequence raw.counter")
    sandbox.write("models/t_hist.sql", history_model(select, unique_key="id"))
    sandbox.run(1)
    assert sandbox.run(2)["t"].changed == 3
    opened = sandbox.warehouse.rows(
        "select id, v from ods.t_hist where valid_to = '2999-12-31' order by v"
    )
    assert [v for _, v in opened] == [4, 5, 6]
    assert sandbox.warehouse.rows("select id, v from ods.t_diff order by v") == opened


@pytest.mark.duckdb
def test_a_kill_before_the_commit(sandbox):
    """The post-hook leaves a file, then counts for longer than the test waits."""
    mark = sandbox.root / "written.csv"
    hook = (
        f"{{% if var('stall', false) %}} copy (select 1) to '{mark}'; "
        f"select sum(hash(range)) from range(10000000000000) {{% endif %}}"
    )
    sandbox.write(
        "models/t_hist.sql", history_model("select * from raw.t", unique_key="id", post_hook=hook)
    )
    sandbox.warehouse.execute("create table raw.t as select range as id, 0 as v from range(200000)")
    sandbox.run(1)
    sandbox.warehouse.execute("update raw.t set v = 1")
    victim = sandbox.start_build("--vars", "stall: true")
    try:
        wait_until(mark.exists)
    finally:
        victim.kill()
        victim.communicate()
    assert sandbox.warehouse.rows(
        "select count(*), max(v), min(valid_to)::text from ods.t_hist"
    ) == [(200000, 0, "2999-12-31 00:00:00")]
    assert sandbox.run(2)["t"].changed == 200000
