"""detect_deletes and --full. cases/deletes.yml has more for sources in the warehouse."""

import random

import pytest

from support.marks import long_on, on_real_engines
from support.projects import counts, day, history_model, outcome, statuses
from support.sources import LakeView, discover, in_sqlite, put
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

DETECTING = {"load": "incremental", "watermark": "n", "detect_deletes": True}
TABLE = "create table t (id int primary key, v text, n int);"


def fill(sandbox, rows=4):
    values = ", ".join(f"({n}, 'a', {n})" for n in range(1, rows + 1))
    return in_sqlite(sandbox, f"{TABLE} insert into t values {values}")


def landed(sandbox, table="t"):
    manifests = LakeView(sandbox).manifests(table).values()
    return [(manifest["format_version"], manifest["holds"]) for manifest in manifests]


def rebuild(sandbox, **arguments):
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    return sandbox.project.backfill("s", **arguments)


@pytest.mark.standin
@long_on("postgres")
def test_deletes_are_found_by_the_keys_alone(sandbox, readable_lake):
    discover(sandbox, readable_lake, url=fill(sandbox), skip_when="v is null", **DETECTING)
    sandbox.run(1)
    in_sqlite(sandbox, "delete from t where id = 1; insert into t values (5, '', 5)")
    in_sqlite(sandbox, "update t set v = null, n = 5 where id = 3")
    assert counts(sandbox.run(2)["t"]) == (1, 0, 2, 1)
    assert sandbox.versions("t") == [
        ("1", "a", 1, 2),
        ("2", "a", 1, None),
        ("3", "a", 1, 2),
        ("4", "a", 1, None),
        ("5", "", 2, None),
    ]
    assert sandbox.warehouse.rows("select id, v, n from ods.s_t_stage where _elt_key_only = 1") == [
        (2, None, None)
    ]
    assert sandbox.warehouse.columns("ods", "s_t_hist") == [
        "id",
        "v",
        "n",
        "valid_from",
        "valid_to",
    ]


@pytest.mark.duckdb
@pytest.mark.long
def test_a_rebuild_does_not_depend_on_the_current_detect_deletes(sandbox):
    url = fill(sandbox, 7)
    for number, detects in enumerate([None, True, False, True, True], start=1):
        discover(sandbox, url=url, **DETECTING | {"detect_deletes": detects})
        assert sandbox.run(number, full=number == 5)["t"].status == "loaded"
        in_sqlite(sandbox, f"delete from t where id = {number}")
    assert landed(sandbox) == [(1, None), (2, "keys"), (1, None), (2, "keys"), (2, "all")]
    history = sandbox.versions("t")
    assert [end for *_, end in history] == [2, 4, 4, 5, None, None, None]
    for detects in (True, None):
        discover(sandbox, url=url, **DETECTING | {"detect_deletes": detects})
        assert (rebuild(sandbox).warnings, sandbox.versions("t")) == ([], history)


@pytest.mark.duckdb
def test_plan_verify_undo_and_full(sandbox):
    discover(sandbox, url=fill(sandbox), **DETECTING)
    sandbox.run(1)
    in_sqlite(sandbox, "delete from t where id = 1; insert into t values (0, 'late', 0)")
    in_sqlite(sandbox, "update t set v = 'unseen' where id = 2")
    planned, result = sandbox.plan(2)["t"], sandbox.run(2)["t"]
    assert (outcome(planned), counts(result)) == (outcome(result), (0, 0, 1, 1))
    assert "lacks 1 key that the source has behind the watermark: id = 0." in result.message
    assert [problem.count for problem in sandbox.verify(source=True)["t"].problems] == [1, 1]

    sandbox.undo()
    assert "Landed 1 row and 3 other keys" in sandbox.run(3, land_only=True)["t"].message
    assert counts(sandbox.run(3, load_only=True, full=True)["t"]) == (0, 0, 1, 1)
    in_sqlite(sandbox, "delete from t where id = 3")
    assert counts(sandbox.plan(4, full=True)["t"]) == (1, 1, 1, 1)
    assert sandbox.cli("run", "--full", "--as-of", "2024-01-04").exit_code == 0
    assert outcome(sandbox.run(5)["t"]) == ("loaded", (0, 0, 0, 1), None)
    assert sandbox.verify(source=True)["t"].status == "ok"
    assert sandbox.versions("t") == [
        ("0", "late", 4, None),
        ("1", "a", 1, 3),
        ("2", "a", 1, 4),
        ("2", "unseen", 4, None),
        ("3", "a", 1, 4),
        ("4", "a", 1, None),
    ]


@pytest.mark.duckdb
@pytest.mark.parametrize("remedy", ["repair", "allow", "turn off"])
def test_a_refused_landing_of_keys_does_not_block_later_loads(remedy, sandbox):
    url = fill(sandbox, 300)
    discover(sandbox, url=url, **DETECTING)
    sandbox.run(1)
    in_sqlite(sandbox, "create table kept as select * from t; delete from t where id <= 200")
    assert "would delete 200 of 300 open rows" in sandbox.run(2)["t"].message
    in_sqlite(sandbox, "delete from t where id = 201")
    if remedy == "repair":
        in_sqlite(sandbox, "insert into t select * from kept where id <= 200")
    elif remedy == "turn off":
        discover(sandbox, url=url, exclude="kept", **DETECTING | {"detect_deletes": False})
    result = sandbox.run(3, allow_deletes=remedy == "allow")["t"]
    deleted = {"repair": 1, "allow": 201, "turn off": 0}[remedy]
    assert (result.status, result.deleted) == ("loaded", deleted)
    assert "A later one has replaced it" in result.message


@pytest.mark.duckdb
@pytest.mark.long
def test_a_landing_that_detects_deletes_is_refused_after_the_key_changes(sandbox):
    url = fill(sandbox)
    discover(sandbox, url=url, **DETECTING)
    sandbox.run(1)
    in_sqlite(sandbox, "delete from t where id = 1")
    sandbox.run(2)
    history = sandbox.versions("t")
    discover(sandbox, url=url, key=["id", "v"], max_deleted=1, **DETECTING)
    assert "finds deletes by the key id, and the model" in rebuild(sandbox).tables[0].message
    discover(sandbox, url=url, **DETECTING)
    assert (rebuild(sandbox).ok, sandbox.versions("t")) == (True, history)
    discover(sandbox, url=url, key=["id", "v"], **DETECTING)
    assert counts(sandbox.run(3)["t"]) == (0, 0, 0, 3)


@pytest.mark.duckdb
@pytest.mark.parametrize("remedy", [{"skip_when": "v <> 'a'"}, {"load": "full"}])
def test_a_model_that_filters_its_stage_is_refused(remedy, sandbox):
    url, path = fill(sandbox), "models/elt/s/s_t_hist.sql"
    discover(sandbox, url=url, **DETECTING)
    sandbox.write(path, sandbox.read(path) + "where v = 'a'")
    sandbox.run(1)
    in_sqlite(sandbox, "delete from t where id = 1")
    assert "does more than select * from its stage" in sandbox.run(2)["t"].message
    (sandbox.root / path).unlink()
    discover(sandbox, url=url, **DETECTING | remedy)
    if "load" in remedy:
        sandbox.write(path, sandbox.read(path) + "where v = 'a'")
    assert counts(sandbox.run(3)["t"]) == (0, 0, 1, 3)


@pytest.mark.duckdb
def test_detect_deletes_on_the_source_works_with_every_load_mode(sandbox):
    dated = {"at": {"expression": "'2024-01-01'", "type": "date"}}
    feed = {"load": "events", "changed_at": "at", "columns": dated}
    own = {
        "whole": {"load": "full"},
        "feed": feed,
        "stated": feed | {"detect_deletes": True},
        "unmarked": {"watermark": "id", "dedupe_by": "n"},
    }
    tables = {name: {"table": "t", "key": "id"} | settings for name, settings in own.items()}
    discover(sandbox, url=fill(sandbox), exclude="t", tables=tables, **DETECTING)
    assert "a feed has its deletes from deleted_when" in sandbox.run(1)["stated"].message
    in_sqlite(sandbox, "delete from t where id = 1")
    results = sandbox.run(2, exclude="s_stated_hist")
    deleted = {name: result.deleted for name, result in results.items()}
    assert deleted == {"whole": 1, "feed": 0, "unmarked": 1}


@pytest.mark.duckdb
def test_a_change_of_the_keys_type_forces_a_full_read(sandbox):
    url = in_sqlite(sandbox, "create table t (id text, v text, n int)")
    in_sqlite(sandbox, "insert into t values ('01', 'a', 1), ('2', 'a', 2)")
    discover(sandbox, url=url, key="id", **DETECTING)
    sandbox.run(1)
    in_sqlite(sandbox, f"drop table t; {TABLE} insert into t values (1, 'a', 1), (2, 'a', 2)")
    assert counts(sandbox.run(2)["t"]) == (1, 0, 1, 1)


@on_real_engines
@long_on("duckdb")
def test_random_changes_give_the_history_of_full_loads(engine, sandbox):
    """Covers a NULL in the key, renamed and computed key columns, a query and two extracts."""
    chance = random.Random(18)
    url = in_sqlite(
        sandbox, "".join(f"create table {t} (a int, b text, v text, n int);" for t in "xy")
    )
    table = {
        "key": ["id", "part"],
        "deleted_when": "v = 'gone'",
        "skip_when": "v is null",
        "max_deleted": 1,
        "columns": {"a": {"name": "id", "type": "bigint"}, "part": {"expression": "upper(b)"}},
        "extracts": {"x": {"table": "x"}, "y": {"query": "select * from y"}},
    }
    tables = {"t": table | DETECTING, "whole": table}
    in_sqlite(
        sandbox, "insert into x values (-1, 'p', 'a', 0); insert into y values (-2, 'p', 'a', 0)"
    )
    lake = {"format": "csv" if engine == "postgres" else "parquet"}
    discover(sandbox, lake, url=url, exclude=["x", "y"], tables=tables)
    for number in range(1, 6):
        for _ in range(20):
            a, b = chance.randrange(10), chance.choice(["'p'", "'q'", "null"])
            name, v = (
                "xy"[a % 2],
                chance.choice(["'a'", "'b'", "'c'", "'gone'", "null", None, None]),
            )
            insert = f"insert into {name} values ({a}, {b}, {v}, {number})" if v else ""
            in_sqlite(sandbox, f"delete from {name} where a = {a} and b is {b}; {insert}")
        assert set(statuses(sandbox.run(number)).values()) == {"loaded"}
    found, expected = (
        sorted(sandbox.warehouse.rows(f"select * from ods.s_{name}_hist"), key=repr)
        for name in tables
    )
    assert (found, len(found) > 20) == (expected, True)
    assert [holds for _, holds in landed(sandbox)] == ["all"] * 2 + ["keys"] * 8


@pytest.mark.duckdb
def test_full_reads_all_rows_of_every_kind_of_source_but_detects_no_deletes(sandbox):
    code = "def rows(since=None):\n    return [r for r in {} if r['n'] >= (since or 0)]\n"
    rows = [{"id": n, "n": n} for n in (1, 2, 3)]
    put(sandbox, {"client.py": code.format(rows)})
    sandbox.warehouse.execute(table_sql("raw.t", "id int, n int", [(1, 1), (2, 2), (3, 3)]))
    shared = {"key": "id", "load": "incremental", "watermark": "n"}
    places = {
        "d": {"url": fill(sandbox, 3)},
        "f": {"python": "client:rows"},
        "w": {"schema": "raw"},
    }
    sandbox.write("elt.yml", {"sources": {name: places[name] | shared for name in places}})
    sandbox.project.discover()
    sandbox.run(1)
    put(sandbox, {"client.py": code.format(rows[1:])})
    in_sqlite(sandbox, "delete from t where id = 1")
    sandbox.warehouse.execute("delete from raw.t where id = 1")
    assert list(map(counts, sandbox.run(2, full=True).values())) == [(0, 0, 0, 2)] * 3
    assert list(map(counts, sandbox.run(3).values())) == [(0, 0, 0, 1)] * 3


@pytest.mark.duckdb
@pytest.mark.long
def test_elt_full_in_plain_dbt_loads_missed_rows_and_rebuilds_no_other_model(sandbox):
    sandbox.warehouse.execute(table_sql("raw.t", "id int, n int", [(1, 1), (2, 2), (3, 3)]))
    meta = {f"elt_{name}": value for name, value in DETECTING.items()}
    select = "select * from raw.t"
    sandbox.write("models/s_t_hist.sql", history_model(select, unique_key="id", meta=meta))
    sandbox.write("models/own.sql", "{{ config(materialized='incremental') }} select 1 as one")
    sandbox.dbt("build", "--vars", f"{{elt_as_of: '{day(1)}'}}")
    sandbox.warehouse.execute("update raw.t set id = 0 where id = 1")
    output = sandbox.plain_dbt("build", "--vars", "{elt_full: true}")
    assert "1 new, 0 changed, 1 deleted, 2 identical" in output
    assert sandbox.warehouse.value("select count(*) from ods.own") == 2


@pytest.mark.duckdb
def test_detect_deletes_works_with_an_adopted_history_and_beside_a_snapshot(sandbox):
    sandbox.warehouse.execute(
        table_sql("raw.t", "id int, v text, n int", [(2, "a", 2)])
        + "; create table raw.old as select id, 'a' as v, id as n,"
        f" timestamp '{day(1)}' as valid_from, null::timestamp as valid_to"
        " from (values (1), (2)) as ids(id)"
    )
    own = {"t": {"load": "incremental", "watermark": "n"}, "old": {"method": "snapshot"}}
    found = sandbox.discover(key="id", detect_deletes=True, tables=own)
    assert found["old"].status == "found"
    assert sandbox.cli("adopt", "s_t_hist", "--from", "raw.old").exit_code == 0
    assert counts(sandbox.run(2, select="s_t_hist")["t"]) == (0, 0, 1, 1)
