"""The shortcut for an extract that equals the last loaded one: it is audited, but not staged."""

import json
import shutil
from collections import Counter
from contextlib import contextmanager

import pytest
from dbt.task.run import RunTask

from support.projects import counts, day, model, outcome, statuses, warnings_of
from support.sources import LakeView, discover, in_sqlite
from support.statements import intercepted

ROWS = (
    "(id integer primary key, v text, n integer); insert into {0} values (1, 'a', 1), (2, 'b', 2);"
)
INCREMENTAL = {"load": "incremental", "watermark": "n"}


def set_up(sandbox, tables, lake=None):
    """Discovers these tables with these settings. Each has the same two rows."""
    url = in_sqlite(sandbox, "".join(f"create table {t} {ROWS.format(t)}" for t in tables))
    discover(sandbox, lake, url=url, tables=tables)
    return url


def unstaged(sandbox, number):
    """The tables whose load of that day has taken the shortcut."""
    rows = sandbox.warehouse.rows("select relation, as_of, status, column_state from ods.elt_loads")
    return {
        relation.lower().partition(".s_")[2].removesuffix("_hist")
        for relation, as_of, status, state in rows
        if (as_of, status) == (day(number), "loaded") and json.loads(state).get("is_unstaged")
    }


@contextmanager
def counting_calls():
    sent = Counter()
    with intercepted(lambda name, *_: sent.update([name])):
        yield sent


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_the_shortcut_gives_the_same_tables_as_a_comparison(new_sandbox):
    """Two projects get the same loads, but edited stubs turn the shortcut off in the second."""
    tables = {
        "whole": {},
        "keyless": {"key": []},
        "recent": INCREMENTAL,
        "with_keys": INCREMENTAL | {"detect_deletes": True},
        "purged": INCREMENTAL,
        "empty": {},
    }
    quick, slow = projects = new_sandbox(), new_sandbox()
    for sandbox in projects:
        set_up(sandbox, tables)
        in_sqlite(sandbox, "delete from empty")
    for path in slow.root.glob("models/elt/s/*.sql"):
        path.write_text(path.read_text() + "-- edited\n")

    def audit(sandbox):
        rows = sandbox.warehouse.rows(
            "select * exclude (batch, seconds, recorded_at, column_state), column_state"
            " from ods.elt_loads order by relation, load_number"
        )
        own = {"shortcut", "is_unstaged", "landing"}
        return [
            (*row[:-1], {k: v for k, v in json.loads(row[-1]).items() if k not in own})
            for row in rows
        ]

    changes = {
        2: "delete from purged",
        4: "update whole set v = 'c'; delete from with_keys where id = 1",
    }
    for number in range(1, 6):
        for sandbox in projects:
            in_sqlite(sandbox, changes.get(number, ""))
        results = [{t: outcome(r) for t, r in each.run(number).items()} for each in projects]
        assert results[0] == results[1]
        for name in (f"s_{table}_{suffix}" for table in tables for suffix in ("hist", "diff")):
            select = f"select * from ods.{name} order by all"
            assert quick.warehouse.rows(select) == slow.warehouse.rows(select)
    assert audit(quick) == audit(slow)
    assert [{*tables} - unstaged(quick, number) for number in range(2, 6)] == [
        {"recent", "with_keys"},  # their first incremental extracts
        set(),
        {"whole", "with_keys"},
        set(),
    ]
    assert not any(unstaged(slow, number) for number in range(2, 6))

    verdicts = statuses(quick.verify(source=True))
    assert verdicts == dict.fromkeys(tables, "ok") | {"purged": "differs"}
    lake, versions = LakeView(quick), quick.versions("whole")
    assert [len(manifest["files"]) for manifest in lake.manifests("whole").values()] == [1] * 5
    assert len([key for key in lake.keys("whole", "archive") if key.endswith(".parquet")]) == 5
    plain = quick.dbt("build")
    assert {plain[f"s_{table}_hist"].message for table in tables} == {"skipped"}
    quick.warehouse.execute("drop table ods.s_whole_hist")
    assert quick.backfill(select="s_whole_hist")["whole"].status == "loaded"
    assert quick.versions("whole") == versions


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_anything_that_could_change_the_result_turns_the_shortcut_off(sandbox):
    clock = "n < 0 and current_date > date '2000-01-01'"
    never = {
        "deleted_when": {"deleted_when": clock},
        "skip_when": {"skip_when": clock},
        "identical": {"keep_identical": True},
        "pre_hook": {"config": {"pre_hook": "select 1"}},
        "with_parent": {"config": {"post_hook": "select '{{ ref('s_quiet_hist') }}'"}},
        "tested_source": {},
        "duplicates": {"key": "v", "dedupe_by": "n"},
    }
    once = "setting stub type value dropped no_diff no_stage deleted added closed undone erased"
    once = f"{once} pruned corrected no_batch no_audit filled_diff".split()
    tables = never | {name: {} for name in ["quiet", *once]}
    url = set_up(sandbox, tables)
    in_sqlite(sandbox, "update duplicates set v = 'a'")
    test = "select * from {{ source('s', 'tested_source') }} where id < 0"
    sandbox.write("tests/no_negative_id.sql", test)
    sandbox.run(1)
    in_sqlite(sandbox, "update pruned set v = 'p'; update corrected set v = 'c'")
    sandbox.run(2)
    assert unstaged(sandbox, 2) == {"quiet", *once} - {"pruned", "corrected"}

    tables["setting"] = {"ignore": ["n"]}
    discover(sandbox, url=url, tables=tables)
    stub = "models/elt/s/s_stub_hist.sql"
    sandbox.write(stub, sandbox.read(stub) + "where id = 1")
    in_sqlite(
        sandbox,
        "drop table type; create table type (id integer primary key, v text, n real);"
        " insert into type values (1, 'a', 1), (2, 'b', 2); update value set v = 'B' where id = 2",
    )
    sandbox.warehouse.execute("""
        drop table ods.s_dropped_hist; drop table ods.s_no_diff_diff;
        drop table ods.s_no_stage_stage;
        insert into ods.s_filled_diff_diff (id, indicator) values (9, 'N');
        delete from ods.s_deleted_hist where id = 2;
        insert into ods.s_added_hist select * replace (3 as id) from ods.s_added_hist where id = 2;
        update ods.s_closed_hist set valid_to = '2024-01-01 12:00' where id = 2;
        delete from ods.elt_loads where relation = 'ods.s_no_audit_hist'
    """)
    assert sandbox.undo("s_undone_hist")["undone"].status == "undone"
    project = sandbox.project
    assert project.erase("s_erased_hist", key={"id": 2}, confirm=True).ok
    assert project.prune("s_pruned_hist", before=day(2), confirm=True).ok
    span = ["--from=2024-01-01", "--to=2024-01-02", "--yes"]
    assert sandbox.cli("correct", "s_corrected_hist", "--key=1", "--set=v=x", *span).exit_code == 0
    shutil.rmtree(sandbox.root / "lake/s_no_batch")
    sandbox.warehouse.execute("drop table ods.s_dropped_diff")
    shutil.rmtree(sandbox.root / "lake/s_dropped")

    results = sandbox.run(3)
    assert {*statuses(results).values()} == {"loaded"}
    # Without its audit, a history first compares the last archived batch again.
    assert unstaged(sandbox, 3) == {"quiet", "no_audit"}
    assert "no_audit" not in unstaged(sandbox, 2)
    found = {
        name: counts(results[name])[:3] for name in ("stub", "value", "deleted", "added", "closed")
    }
    assert found == {
        "stub": (0, 0, 1),
        "value": (0, 1, 0),
        "deleted": (1, 0, 0),
        "added": (0, 0, 1),
        "closed": (1, 0, 0),
    }
    sandbox.run(4, full=True, select="s_quiet_hist")
    assert unstaged(sandbox, 4) == set()


@pytest.mark.duckdb
@pytest.mark.needs("time")
@pytest.mark.parametrize("fault", ["lost column", "failed write", "failed hook", "failed start"])
def test_each_extract_is_compared_if_the_shortcut_fails(sandbox, fault):
    set_up(sandbox, {"t": {}, "u": {}})
    sandbox.run(1)
    if fault == "lost column":
        sandbox.warehouse.execute("alter table ods.s_t_hist drop v")
    elif fault == "failed hook":
        hook = "on-run-start: select error('no')\n"
        sandbox.write("dbt_project.yml", sandbox.read("dbt_project.yml") + hook)

    def break_the_write(_, sql, __):
        return "select error('no')" if fault == "failed write" and "is_unstaged" in sql else sql

    with intercepted(break_the_write), pytest.MonkeyPatch.context() as patch:
        if fault == "failed start":  # fails once, after the hook has committed
            patch.setattr(RunTask, "run_queue", lambda *_: patch.undo() or 1 / 0)
        result = sandbox.project.run(as_of=day(2))
    changed = 2 if fault == "lost column" else 0
    assert list(map(counts, result.tables)) == [(0, changed, 0, 2 - changed), (0, 0, 0, 2)]
    assert unstaged(sandbox, 2) == ({"t", "u"} if fault == "failed start" else set())
    assert not LakeView(sandbox).keys("u", "landing")
    (warning,) = warnings_of(result)
    assert warning.startswith("The shortcut for unchanged extracts was given up")


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_a_captured_table_without_commits_takes_the_shortcut(app, sandbox):
    app.start(usual="t u")
    app.commit("one", "update t set v = 'x' where id = 1")
    assert list(map(counts, app.run("second").values())) == [(0, 1, 0, 0), (0, 0, 0, 0)]
    assert list(map(counts, app.run("third").values())) == [(0, 0, 0, 0)] * 2
    app.commit("two", "delete from u where id = 2")
    assert list(map(counts, app.run("fourth").values())) == [(0, 0, 0, 0), (0, 0, 1, 0)]
    taken = sandbox.warehouse.rows(
        "select relation, load_number from ods.elt_loads"
        " where column_state like '%is_unstaged%' order by all"
    )
    assert taken == [
        ("ods.s_t_hist", 3),
        ("ods.s_t_hist", 4),
        ("ods.s_u_hist", 2),
        ("ods.s_u_hist", 3),
    ]
    histories = [app.history("t"), app.history("u")]
    assert histories[1] == [(1, "a", "start", None), (2, "b", "start", "two")]
    assert app.verdicts() == {("ok",)}
    sandbox.warehouse.execute("drop table ods.s_t_hist; drop table ods.s_u_hist")
    assert {*statuses(sandbox.backfill()).values()} == {"loaded"}
    assert [app.history("t"), app.history("u")] == histories


@pytest.mark.standin
def test_every_warehouse_records_unchanged_extracts_together(
    sandbox, readable_lake, engine, artifacts
):
    tables = {name: {} for name in ("t", "u", "w")}
    tables["hooked"] = {"config": {"post_hook": "insert into ods.heard values (1)"}}
    set_up(sandbox, tables, readable_lake)
    sandbox.write("models/heard.sql", model("select 0 as n", materialized="table"))
    sandbox.write("tests/has_rows.sql", "select id from {{ ref('s_t_hist') }} where id < 0")
    sandbox.dbt("run", "--select", "heard")
    sandbox.run(1)
    second = sandbox.project.run(as_of=day(2))
    assert (second.ok, warnings_of(second)) == (True, [])
    assert list(map(counts, second.tables)) == [(0, 0, 0, 2)] * 4
    assert unstaged(sandbox, 2) == {*tables}
    assert sandbox.warehouse.rows("select * from ods.s_t_diff") == []
    assert sandbox.warehouse.value("select count(*) from ods.heard") == 3
    written = json.loads(sandbox.read("target/run_results.json"))
    assert written["metadata"]["invocation_id"] == second.batch
    assert "test.sandbox.has_rows" in [each["unique_id"] for each in written["results"]]
    batches = sandbox.warehouse.rows("select batch from ods.elt_loads where load_number = 2")
    assert batches == [(second.batch,)] * 4

    totals = []
    for number, select in enumerate(["s_t_hist", "s_t_hist s_u_hist s_w_hist"], 3):
        with counting_calls() as sent:
            sandbox.run(number, select=select)
        totals.append(sent.total())
    # Redshift takes one statement at a time, and each table's token must be swapped.
    assert totals[1] - totals[0] == (2 if engine == "redshift" else 0)
    assert sandbox.undo("s_t_hist")["t"].status == "undone"
    assert {*statuses(sandbox.verify()).values()} == {"ok"}
