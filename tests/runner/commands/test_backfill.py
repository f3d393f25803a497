"""Dated files, and rebuilding a history from the archive."""

import random
import shutil
from datetime import datetime

import pytest

from elt_dbt import ConfigError
from support.marks import long_on, on_real_engines
from support.projects import OPEN, counts, day
from support.sources import LakeView, discover, put


@pytest.mark.duckdb
def test_dated_files_load_in_order_and_stop_at_a_refusal(sandbox):
    files = {
        "2024-01-01.csv": "id,v\n1,a\n",
        "2024-01-02T120000Z.csv": "Prices\n\nID;V\n1;b\n",
        "prices_20240103.csv": "id,v\n1,a,ragged\n",
        "2024-01-04.csv": "id,v\n1,c\n1,d\n",
        "2024-01-05.jsonl": '{"id": "1", "v": "a", "w": "new"}',
        "2999-01-01.csv": "id,v\n",
        "2024-01-06.csv.part": "id",
        "README.txt": "Hello",
    }
    put(sandbox, {f"in/t/{name}": text for name, text in files.items()})
    discover(sandbox, path="in", key="id")
    assert counts(sandbox.backfill(as_of="2024-01-01")["t"]) == (1, 0, 0, 0)
    result = sandbox.backfill()["t"]
    assert (result.status, result.changed) == ("refused", 1)
    assert "in/t/prices_20240103.csv, line 2 has 3 fields" in result.message

    put(sandbox, {"in/t/prices_20240103.csv": "id,v\n1,a\n"})
    result = sandbox.run()["t"]  # a run does not skip ahead to the newest file
    assert (result.status, result.changed) == ("refused", 1)
    assert "As of 2024-01-04 00:00:00 UTC: Different rows share a key" in result.message

    put(sandbox, {"in/t/2024-01-04.csv": "id,v\n1,c\n"})
    result = sandbox.backfill()["t"]
    assert (result.status, result.changed) == ("loaded", 2)
    assert "2024-01-05 00:00:00 UTC: Column w was added" in result.message
    assert "2999-01-01 00:00:00 UTC or later has to wait" in result.message
    noon = datetime(2024, 1, 2, 12)
    assert sandbox.warehouse.rows(
        "select v, w, valid_from, valid_to from ods.s_t_hist order by 3"
    ) == [
        ("a", None, day(1), noon),
        ("b", None, noon, day(3)),
        ("a", None, day(3), day(4)),
        ("c", None, day(4), day(5)),
        ("a", "new", day(5), OPEN),
    ]
    statuses = sandbox.warehouse.rows(
        "select status, count(*) from ods.elt_loads group by 1 order by 1"
    )
    assert statuses == [("loaded", 5), ("refused", 2)]
    lake = LakeView(sandbox)
    assert (len(lake.manifests("t", "archive")), len(lake.manifests("t"))) == (5, 5)

    put(sandbox, {"in/t/2024-01-05.jsonl": '{"id": "2"}'})
    result = sandbox.project.run()
    assert result.tables[0].status == "skipped"
    assert "2024-01-05.jsonl has changed since it was loaded" in result.warnings[0]


@pytest.mark.duckdb
def test_a_file_that_cannot_be_placed_in_time_stops_its_table(sandbox):
    strays = {
        "late": ("2024-01-02.csv", "2024-01-02.csv was never loaded"),
        "undated": ("2024-13-01.csv", "has no date at the end of its name"),
        "twins": ("2024-01-04.tsv", "have the same time"),
        "parts": ("2024-01-05_0001.csv", "has no date at the end of its name"),
        "zipped": ("2024-01-05.zip", "is not CSV, Parquet"),
    }
    put(sandbox, {f"in/{t}/2024-01-0{n}.csv": "id\n1\n" for t in strays for n in (1, 3)})
    discover(sandbox, path="in")
    sandbox.run()
    for table, (name, _) in strays.items():
        put(sandbox, {f"in/{table}/{name}": "id\n1\n", f"in/{table}/2024-01-04.csv": "id\n2\n"})
    for results in (sandbox.run(), sandbox.run(land_only=True)):
        for table, (_, words) in strays.items():
            assert (results[table].status, words in results[table].message) == ("refused", True)
    assert sandbox.warehouse.value(
        "select max(as_of) from ods.elt_loads where status = 'loaded'"
    ) == day(3)


@on_real_engines
@long_on("postgres")
def test_the_archive_alone_rebuilds_the_history(sandbox, new_sandbox):
    chance = random.Random(6)
    tables = {
        "keyless": {"key": []},
        "delta": {"load": "incremental", "deleted_when": "v = 'c'"},
        "feed": {"load": "events", "changed_at": "at", "columns": {"at": "date"}},
    }
    source = {"path": "in", "key": "id", "max_deleted": 1, "tables": tables}
    for number in range(1, 5):
        rows = [
            f"{id},{chance.choice('abc')},2023-01-0{number}{',x' * (number > 2)}\n"
            for id in chance.sample(range(9), 6)
        ]
        text = f"id,v,at{',w' * (number > 2)}\n{''.join(rows)}"
        put(
            sandbox,
            {f"in/{name}.csv": text for name in [*tables, "full", f"dated/2024-01-0{number}"]},
        )
        if number == 1:
            discover(sandbox, **source)
        assert {r.status for r in sandbox.run(number, land_only=number == 2).values()} <= {
            "loaded",
            "landed",
        }

    rebuilt = new_sandbox()
    for name in ("lake", "models"):
        shutil.copytree(sandbox.root / name, rebuilt.root / name)
    put(rebuilt, {name: sandbox.read(name) for name in ("elt.yml", "elt.lock")})
    lake, kept = LakeView(rebuilt), LakeView(sandbox)
    rebuilt.root.joinpath("lake", part := lake.keys("full")[4]).unlink()
    assert rebuilt.backfill()["full"].status == "refused"  # it does not skip the damaged batch
    lake.store.write(part, kept.store.read(part))
    assert {name: r.status for name, r in rebuilt.backfill().items() if r.status != "skipped"} == {
        "full": "loaded"
    }

    def histories(each):
        stored = each.warehouse.read_schema("ods", ("_hist", "_log"))
        return {name: sorted(map(str, rows)) for name, rows in stored.items()}

    assert histories(rebuilt) == histories(sandbox)
    assert len(histories(rebuilt)) == 6
    assert lake.keys("full") == kept.keys("full")


@pytest.mark.duckdb
def test_backfill_rejects_a_warehouse_source_and_an_unknown_source(sandbox):
    sandbox.configure()
    with pytest.raises(ConfigError, match="is in the warehouse"):
        sandbox.backfill()
    with pytest.raises(ConfigError, match="has no source other"):
        sandbox.project.backfill("other")


@pytest.mark.duckdb
def test_names_and_types_that_change_over_time_open_no_false_version(sandbox):
    files = {
        "renamed_2024-01-01.csv": "id,v\n1,a\n",
        "renamed_2024-01-02.csv": "no,w\n1,a\n",
        "odd/2024-01-01.jsonl": '{"id": 1, "v": 1e-07}\n{"id": 2, "v": 1e21}',
        "odd/2024-01-02.jsonl": '{"id": 1, "v": 1e-07}\n{"id": 2, "v": 1e21}\n'
        '{"id": 3, "v": "n/a"}',
        "odd/2024-01-03.jsonl": '{"id": 1, "v": 1e-07}\n{"id": 2, "v": 1e21}',
        "mixed/orders_2024-01-01.csv": "id\n1\n",
        "mixed/customers_2024-01-02.csv": "id\n2\n",
    }
    put(sandbox, {f"in/{name}": text for name, text in files.items()})
    discover(
        sandbox,
        path="in",
        key="id",
        tables={"renamed": {"key": "no", "renamed": {"id": "no", "v": "w"}}},
    )
    results = sandbox.backfill()
    assert (counts(results["renamed"]), counts(results["odd"])) == ((1, 0, 0, 1), (3, 0, 1, 4))
    assert sandbox.warehouse.columns("ods", "s_renamed_hist")[:2] == ["no", "w"]
    assert "seem to be of different tables" in results["mixed"].message


def daily_files(*tables):
    return {f"in/{t}_2024-01-0{n}.csv": f"id,v\n1,{t}{n}" for t in tables for n in range(1, 5)}


@pytest.mark.duckdb
def test_each_load_of_a_backfill_has_its_own_batch_hooks_and_status(sandbox):
    put(sandbox, daily_files("a", "b"))
    hook = "insert into raw.heard values ('{{ invocation_id }}')"
    fails = "select if(count(*) = 3, error('third'), 1) from {{ this }}"
    tables = {"a": {"config": {"post_hook": hook}}, "b": {"config": {"post_hook": fails}}}
    discover(sandbox, path="in", key="id", tables=tables)
    sandbox.warehouse.execute("create table raw.heard (batch text)")
    results = sandbox.backfill()
    assert (results["a"].status, results["b"].status) == ("loaded", "failed")
    assert "third" in results["b"].message
    audit = "select {} from ods.elt_loads where relation = 'ods.s_{}_hist' order by recorded_at"
    batches = sandbox.warehouse.rows(audit.format("batch", "a"))
    assert (len({*batches}), batches) == (4, sandbox.warehouse.rows("from raw.heard"))
    assert sandbox.warehouse.rows(audit.format("status", "b")) == [*[("loaded",)] * 2, ("failed",)]
    assert len(sandbox.versions("b")) == 2


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_a_history_that_reads_other_models_sees_them_as_of_each_file(sandbox):
    put(sandbox, daily_files("a", "b"))
    discover(sandbox, path="in", key="id")
    sandbox.write("models/dash.sql", "{{ config(materialized='ephemeral') }} select '-' as dash")
    stub = "models/elt/s/s_a_hist.sql"
    other = "(select max(v) from {{ ref('s_b_hist') }}) || (from {{ ref('dash') }})"
    sandbox.write(stub, sandbox.read(stub).replace("select *", f"select id, {other} || v as v"))
    sandbox.backfill()
    assert [v for _, v, *_ in sandbox.versions("a")] == [f"b{n}-a{n}" for n in range(1, 5)]
