"""What plan reports, and that it changes nothing. The YAML cases compare plans with runs."""

import json

import pytest

from elt_dbt import RowChange
from support.marks import on_real_engines
from support.projects import counts, history_model, model, outcome
from support.sources import LakeView, discover, put
from support.warehouses import table_sql


def everything(sandbox, url="lake"):
    files = LakeView(sandbox, url).store.files_below("")
    return sandbox.warehouse.read_schema("ods"), sorted(files, key=lambda file: file.key)


@pytest.mark.duckdb
def test_the_plan_as_a_user_reads_it(sandbox):
    columns, rows = "id int, a varchar, b int", [[n, "same", n] for n in range(1, 7)]
    sandbox.warehouse.execute(
        table_sql("raw.t", columns, rows) + table_sql("raw.u", "id int", [[1]])
    )
    sandbox.discover(key="id")
    sandbox.run(1)
    sandbox.warehouse.execute(
        "update raw.t set b = -b where id < 5; update raw.t set a = '[red]\x1b[2J' where id = 2;"
        "delete from raw.t where id = 6; insert into raw.t values (7, '', null);"
        "alter table raw.t add c date; delete from raw.u"
    )
    shown = sandbox.cli("plan", "--as-of", "2024-01-02")
    assert shown.exit_code == 1
    assert shown.stdout.splitlines()[:14] == [
        "Table     Status   New  Changed  Deleted  Identical",
        "s_t_hist  planned    1        4        1          1",
        "s_u_hist  refused    -        -        -          -",
        "Total                1        4        1          1",
        "",
        "s_t_hist",
        "  Column c was added as DATE.",
        "  Changed most: b (4), a (1)",
        "  + id = 7  a: '', b: NULL, c: NULL",
        "  ~ id = 1  b: 1 -> -1",
        "  ~ id = 2  a: same -> [red]\\x1b[2J, b: 2 -> -2",
        "  ~ id = 3  b: 3 -> -3",
        "  - id = 6  a: same, b: 6, c: NULL",
        "",
    ]
    assert "--allow-deletes" in shown.stdout

    allowed = sandbox.cli("plan", "--json", "--allow-deletes", "-s", "s_u_hist")
    document = json.loads(allowed.stdout)
    assert (allowed.exit_code, list(document)) == (0, ["batch", "as_of", "tables"])
    assert document["tables"][0]["samples"] == [
        {"change": "deleted", "key": {"id": 1}, "before": {"id": 1}, "after": None, "columns": []}
    ]
    assert "Did you mean s_t_hist?" in sandbox.cli("plan", "-s", "s_t_hsit").stderr


@on_real_engines
def test_models_are_planned_from_their_parents_as_they_stand_and_no_hook_runs(sandbox):
    warehouse, trace = sandbox.warehouse, "insert into raw.trace values (1)"
    warehouse.execute(
        table_sql("raw.t", "id int, v int", [[1, 1]])
        + table_sql("raw.copy", "id int, v int", [])
        + table_sql("raw.trace", "id int", [])
        + "create sequence raw.keys"
    )
    sandbox.write(
        "dbt_project.yml", {"name": "sandbox", "profile": "sandbox", "on-run-start": trace}
    )
    current = "select id, v from {{ elt_dbt.current(ref('t_hist')) }} as latest"
    models = {
        "inner": model(
            "select * from raw.t where id < {{ var('below', 9) }}", materialized="ephemeral"
        ),
        "t_hist": history_model(
            "select * from {{ ref('inner') }}", unique_key="id", pre_hook=trace
        ),
        "dim": model(current, materialized="dimension_t1", unique_key="id"),
        "own": model(
            "select * from raw.t",
            materialized="dimension_t2",
            unique_key="id",
            meta={"elt_sequence": "raw.keys"},
        ),
        "map": model(
            "select * from raw.t",
            materialized="elt_map",
            unique_key="id",
            meta={"elt_action": "upsert", "elt_target": "raw.copy"},
        ),
        "broken_hist": history_model("select * from raw.nowhere"),
    }
    for name, text in models.items():
        sandbox.write(f"models/{name}.sql", text)
    before, plans = warehouse.read_schema("raw"), sandbox.plan(1)
    assert (warehouse.read_schema("raw"), warehouse.tables("ods")) == (before, [])
    assert (plans["dim"].status, plans["broken"].status) == ("skipped", "failed")
    assert "t_hist, which is not built yet" in plans["dim"].message
    results = sandbox.run(1)
    for name in ["t", "own", "map"]:
        assert outcome(plans[name]) == outcome(results[name]) == ("loaded", (1, 0, 0, 0), None)
    assert warehouse.rows("select own_sk from ods.own") == [(1,)]

    warehouse.execute("update raw.t set v = 2")
    plans = sandbox.plan(2, exclude="broken_hist")
    assert plans["own"].samples == [
        RowChange("changed", {"id": 1}, {"id": 1, "v": 1}, {"id": 1, "v": 2}, ["v"])
    ]
    assert counts(plans["dim"]) == (0, 0, 0, 1)
    assert "Planned from t_hist as it stands" in plans["dim"].message


@pytest.mark.standin
def test_extracts_are_planned_through_every_waiting_landing(sandbox, readable_lake):
    put(sandbox, {"in/one.csv": "id,v\n1,a\n", "in/many/2024-01-01.csv": "id,v\n1,a\n2,a\n"})
    put(sandbox, {"in/taken/2024-01-01.csv": "id\n1\n"})
    discover(sandbox, readable_lake, path="in", key="id")
    sandbox.run(1)
    put(sandbox, {"in/one.csv": "id,v\n1,b\n2,b\n"})
    sandbox.run(2, land_only=True)
    files = {
        "in/one.csv": "id,v\n2,c\n3,c\n",
        "in/many/2024-01-02.csv": f"id,v,w\n1,{'b' * 300},x\n",
        "in/many/2024-01-03.csv": "id,v\n1,a\n2,a\n",
        "in/many/2024-01-04.csv": "id,v\n1,a\n1,b\n",
    }
    put(sandbox, files | {f"in/taken/2024-01-0{n}.csv": "id\n1\n" for n in (3, 4)})
    sandbox.warehouse.execute(
        f"drop table ods.s_taken_diff; {table_sql('ods.s_taken_diff', 'id int', [])}"
    )
    before, plans = everything(sandbox, readable_lake["url"]), sandbox.plan(5)
    assert everything(sandbox, readable_lake["url"]) == before
    results = sandbox.run(5)
    assert [outcome(plans[name])[:2] for name in results] == [
        outcome(r)[:2] for r in results.values()
    ]
    assert (counts(plans["one"]), plans["many"].status) == ((2, 2, 1, 0), "refused")
    assert plans["many"].message.replace("Would load", "Loaded") == results["many"].message
    assert list(plans["one"].columns.values()) == [2]
    assert "s_taken_diff exists but is not a diff" in plans["taken"].message.lower()


@pytest.mark.duckdb
def test_a_first_plan_creates_no_lake_and_drops_the_tables_of_killed_plans(sandbox):
    files = {
        f"in/feed/2024-01-0{n}.csv": f"id,seen\n1,2023-0{n}-01\n{n},2023-01-01\n" for n in (2, 3)
    }
    put(sandbox, files | {"in/ragged.csv": "id\n1\n"})
    feed = {"load": "events", "changed_at": "seen", "columns": {"seen": {"type": "date"}}}
    discover(sandbox, path="in", key="id", tables={"feed": feed})
    put(sandbox, {"in/ragged.csv": "id,v\n1,a\n2,b,c\n"})
    old, running = "_elt_plan_20240101abcdef_0_stage", "_elt_plan_29990101abcdef_0_stage"
    sandbox.warehouse.execute(
        "create schema ods;"
        + "".join(table_sql(f"ods.{name}", "id int", []) for name in (old, running))
    )
    plans = sandbox.plan(4)
    assert (sandbox.warehouse.tables("ods"), (sandbox.root / "lake").exists()) == ([running], False)
    results = sandbox.run(4)
    assert counts(plans["feed"]) == counts(results["feed"]) == (3, 0, 0, 1)
    assert outcome(plans["ragged"]) == outcome(results["ragged"])
    assert "line 3" in plans["ragged"].message
