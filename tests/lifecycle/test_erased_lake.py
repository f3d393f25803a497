"""Erased data stays erased through rebuilds, undos and losses, even if the files still have it."""

import json
import shutil

import pytest

from support.marks import long_on
from support.projects import statuses
from support.sources import LakeView, discover, in_sqlite, put

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]


def erase(sandbox, table, *flags):
    result = sandbox.cli("erase", f"s_{table}_hist", *flags, "--yes", "--json")
    assert json.loads(result.stdout).get("status") == "erased", result.output


def drop(sandbox, *tables):
    sandbox.warehouse.execute("".join(f"drop table ods.{table};" for table in tables))


def lake_has(sandbox, word):
    """Searches the lake's raw bytes, which works because the tests land CSV."""
    files = (path for path in (sandbox.root / "lake").rglob("*") if path.is_file())
    return any(word.encode() in path.read_bytes() for path in files)


def test_no_dated_file_brings_an_erased_row_back(sandbox):
    """Retention keeps only the newest batch of `gone`, which does not have the erased row."""
    days = ["ann@x,a\nbob,b\n", "ann@x,c\nbob,d\n", "bob,e\n"]
    for table, sent in {"kept": days[:2], "gone": days}.items():
        files = {f"in/{table}_2024-01-0{n}.csv": f"id,v\n{rows}" for n, rows in enumerate(sent, 1)}
        put(sandbox, files)
    tables = {"gone": {"retention_days": 1}}
    discover(sandbox, {"format": "csv"}, path="in", key="id", tables=tables)
    sandbox.run()
    lake = LakeView(sandbox)
    assert len(lake.manifests("gone", "archive")) == 1
    erase(sandbox, "kept", "--key", "ann@x")
    erase(sandbox, "gone", "--key", "v=c")
    erased = {table: sandbox.versions(table) for table in ("kept", "gone")}
    assert [[v for _, v, *_ in rows] for rows in erased.values()] == [[*"bd"], [*"bde"]]
    batches = lake.manifests("kept", "archive")
    assert [(m["format_version"], m["erased"]) for m in batches.values()] == [(2, 1)] * 2

    drop(sandbox, "s_kept_hist", "s_gone_hist", "elt_loads")
    results = sandbox.backfill()
    assert "stand in for their files" in results["kept"].message
    assert {table: sandbox.versions(table) for table in erased} == erased
    assert lake.manifests("kept", "archive") == batches

    # A corrected file is read again without that row. A file dated after the erasure is loaded as
    # it is.
    sandbox.undo("s_kept_hist")
    put(sandbox, {"in/kept_2024-01-02.csv": "id,v\nann@x,c\nbob,right\n"})
    sandbox.run()
    assert sandbox.versions("kept") == [("bob", "b", 1, 2), ("bob", "right", 2, None)]
    assert not lake_has(sandbox, "ann@x")
    put(sandbox, {"in/kept_2024-01-03.csv": "id,v\nann@x,new\nbob,right\n"})
    sandbox.run()
    assert sandbox.versions("kept")[0] == ("ann@x", "new", 3, None)


@long_on("duckdb")
def test_files_are_blanked_again_though_the_lake_was_lost_before_the_erasure(sandbox):
    sent = ["1,ann@x\n", "1,ann@x\n2,bob\n", "1,anna\n2,bob\n"]
    put(sandbox, {f"in/t_2024-01-0{n}.csv": f"id,v\n{rows}" for n, rows in enumerate(sent, 1)})
    discover(sandbox, {"format": "csv"}, path="in", key="id")
    sandbox.run()
    shutil.rmtree(sandbox.root / "lake")
    erase(sandbox, "t", "--columns", "v", "--before", "2024-01-02")
    drop(sandbox, "s_t_hist")
    (record,) = (sandbox.root / "lake/s_t/_erased").iterdir()
    content = record.read_bytes()
    record.write_bytes(content[:20])
    assert "is damaged. It records what was erased" in sandbox.backfill()["t"].message
    record.write_bytes(content)
    assert statuses(sandbox.backfill()) == {"t": "loaded"}
    rows = sandbox.warehouse.rows("select id, v from ods.s_t_hist order by id, valid_from")
    assert (rows, lake_has(sandbox, "ann@x")) == ([("1", None), ("1", "anna"), ("2", "bob")], False)


def test_a_rebuild_is_not_refused_for_the_rows_that_were_erased(sandbox):
    """Without those rows, the second load of `emptied` is empty, and that of `most` nearly so."""
    numbers = "with recursive n(id) as (select 1 union all select id + 1 from n where id < 999)"
    url = in_sqlite(
        sandbox,
        "create table emptied (id int primary key, v text);"
        " insert into emptied values (1, 'ann'), (2, 'bob');"
        " create table most (id int primary key, v text);"
        f" {numbers} insert into most select id, iif(id > 101, 'ann', 'bob') from n",
    )
    discover(sandbox, url=url)
    sandbox.run(1)
    in_sqlite(sandbox, "delete from emptied where id = 2; delete from most where id <= 100")
    assert set(statuses(sandbox.run(2)).values()) == {"loaded"}
    for table in ("emptied", "most"):
        erase(sandbox, table, "--key", "v=ann")
    erased = {table: sandbox.versions(table) for table in ("emptied", "most")}
    drop(sandbox, "s_emptied_hist", "s_most_hist")
    assert set(statuses(sandbox.backfill()).values()) == {"loaded"}
    assert {table: sandbox.versions(table) for table in erased} == erased
    assert list(map(len, erased.values())) == [1, 101]


@pytest.mark.long
def test_a_rebuild_from_files_warns_of_an_erasure_that_the_lake_has_lost(sandbox):
    def rebuild():
        drop(sandbox, "s_t_hist")
        done = sandbox.cli("backfill", "s")
        assert done.exit_code == 0, done.output
        return " ".join(done.output.split()).count("no record of the erasure")

    put(sandbox, {"in/t_2024-01-01.csv": "id,v\n1,ann@x\n2,bob\n3,cy\n"})
    discover(sandbox, path="in", key="id")
    sandbox.run()
    erase(sandbox, "t", "--key", "1")
    shutil.rmtree(sandbox.root / "lake/s_t/default")
    assert (rebuild(), len(sandbox.versions("t"))) == (0, 2)
    shutil.rmtree(sandbox.root / "lake")
    erase(sandbox, "t", "--key", "2")
    assert (rebuild(), [row[1] for row in sandbox.versions("t")]) == (1, ["ann@x", "cy"])
