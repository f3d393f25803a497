"""Failures, lost rows, moved tables and old as-of times are reported accurately."""

import re
from datetime import UTC, datetime

import pytest

from support.marks import on_real_engines
from support.projects import day, history_model, statuses
from support.sources import discover, in_sqlite, put
from support.warehouses import table_sql


def test_a_failed_load_is_audited_but_does_not_count_as_loaded(sandbox):
    """Covers plain dbt, a failure beside a refusal, and a hook that fails after the commit."""
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v int", [(1, 1), (2, 1)]))
    select, hook = "select id, v from raw.t", {"sql": "select nothing", "transaction": False}

    def build(number, **models):
        for name, text in models.items():
            sandbox.write(f"models/s_{name}_hist.sql", text)
        sandbox.dbt("build", "--vars", f"{{elt_as_of: '{day(number)}'}}")

    build(1, t=history_model(select, unique_key="id"))
    build(
        2,
        t=history_model(f"{select} where it_s = 'x'", unique_key="id"),
        twice=history_model(select, unique_key="v"),
        late=history_model(select, post_hook=hook),
    )
    found = sandbox.status()
    assert statuses(found) == {"t": "failed", "twice": "refused", "late": "loaded"}
    assert ("it_s" in found["t"].message.lower(), found["t"].as_of.day, found["t"].new) == (
        True,
        1,
        2,
    )
    assert "Error in model" not in found["t"].message
    assert sandbox.warehouse.rows(
        "select load_number, as_of from ods.elt_loads where status = 'failed'"
    ) == [(None, day(2))]

    build(2, t=history_model(select, unique_key="id"))
    assert sandbox.status()["t"].status == "loaded"


@pytest.mark.needs("time")
@pytest.mark.duckdb
def test_a_failed_extract_shows_in_status_and_on_the_page_of_loads(sandbox, artifacts):
    discover(sandbox, url=in_sqlite(sandbox, "create table t (id int primary key)"))
    sandbox.run(1)
    (sandbox.root / "db.sqlite").unlink()
    assert sandbox.run(2)["t"].status == "failed"
    assert re.search(
        "s_t_hist +failed .*There is no SQLite file", sandbox.cli("status").stdout, re.S
    )
    page = sandbox.project.docs().with_name("loads.html").read_text()
    assert re.search('data-status="failed".*There is no SQLite file', page, re.S)
    assert sandbox.verify()["t"].status == "ok"
    assert sandbox.undo()["t"].as_of.day == 1


def test_verify_reports_rows_that_an_incremental_source_has_lost(sandbox):
    rows = [(n, n) for n in range(20)]
    sandbox.warehouse.execute(table_sql("raw.t", "id int, n int", rows))
    metas = {
        "marked": {"elt_watermark": "n"},
        "expected": {"elt_watermark": "n", "elt_detect_deletes": False},
        "unmarked": {},
    }
    for name, meta in metas.items():
        meta = meta | {"elt_load": "incremental", "elt_skip_when": "id = 0"}
        sandbox.write(
            f"models/s_{name}_hist.sql",
            history_model("select * from raw.t", unique_key="id", meta=meta),
        )
    assert sandbox.run(1)["marked"].new == 19
    sandbox.warehouse.execute("delete from raw.t where id > 7")
    found = sandbox.verify(source=True)
    assert statuses(found) == {"marked": "differs", "expected": "ok", "unmarked": "ok"}
    (problem,) = found["marked"].problems
    assert (problem.count, [*problem.keys[0].values()], len(problem.keys)) == (12, ["8"], 10)
    assert "detect_deletes: false" in found["marked"].message
    assert "12 open rows that the source lacks" in found["unmarked"].message


@pytest.mark.duckdb
def test_the_remedies_for_lost_rows_and_a_lifted_skip_when(sandbox):
    sandbox.warehouse.execute(table_sql("raw.t", "id int, n int", [(n, n) for n in range(1, 5)]))
    settings = {"key": "id", "load": "incremental", "watermark": "n"}
    sandbox.discover(**settings, skip_when="id = 1")
    sandbox.run(1)
    sandbox.warehouse.execute("delete from raw.t where id = 2")
    sandbox.discover(**settings, detect_deletes=False)
    assert sandbox.run(2)["t"].new == 1  # the skipped row, although it is below the watermark
    output = sandbox.cli("verify", "--source")
    assert (output.exit_code, "1 open row that the source lacks" in output.stdout) == (0, True)
    sandbox.discover(**settings | {"load": "full"})
    assert sandbox.run(3)["t"].deleted == 1


@pytest.mark.needs("time")
@on_real_engines
@pytest.mark.parametrize("verb", ["run", "plan"])
def test_a_change_of_schema_says_how_to_move_the_history(verb, sandbox):
    tables = {"feed": {"load": "events", "changed_at": "d"}, "delta": {"load": "incremental"}}

    def load(number, verb="run", **config):
        text = f"id,v,d\n{number},a,2024-01-0{number}\n"
        put(sandbox, {f"in/{name}.csv": text for name in ("full", "delta", "feed")})
        source = {"path": "in", "key": "id", "index_on": "key", "max_deleted": 1, "config": config}
        own = tables | {"feed": tables["feed"] | {"columns": {"d": "date"}}}
        sandbox.write("elt.yml", {"sources": {"s": source | {"tables": own}}})
        warnings = sandbox.project.discover().warnings
        return warnings, getattr(sandbox, verb)(number)

    def follow(result):
        assert "its past is in ods" in result.message
        sandbox.warehouse.execute(re.search("run: (.*;)", result.message)[1])

    load(1)
    warnings, results = load(2, verb, schema="new")
    assert "s_delta_hist has another schema now" in warnings[0]
    assert statuses(results) == dict.fromkeys(tables, "refused") | {
        "full": "loaded" if verb == "run" else "planned"
    }
    follow(results.pop("full"))
    for result in (results if verb == "run" else sandbox.plan(2, exclude="s_full_hist")).values():
        follow(result)
    sandbox.run(2)
    assert sandbox.versions("full", "ods_new") == [("1", "a", 1, 2), ("2", "a", 2, None)]
    for table in tables:
        assert sandbox.versions(table, "ods_new") == [("1", "a", 1, None), ("2", "a", 2, None)]
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    assert sandbox.undo("s_full_hist")["full"].back_to.day == 1


def test_a_new_alias_gives_rename_statements_that_work_in_each_dialect(sandbox):
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v int", [(1, 1)]))
    sandbox.write("models/s_t_hist.sql", history_model("select * from raw.t", alias="old_hist"))
    sandbox.run(1)
    sandbox.write("models/s_t_hist.sql", history_model("select * from raw.t"))
    message = sandbox.run(2)["t"].message
    sandbox.warehouse.execute_native(re.search("run: (.*);", message)[1].split("; "))
    assert sandbox.run(3)["t"].identical == 1
    assert sandbox.versions("t") == [("1", 1, 1, None)]


@pytest.mark.needs("time")
@pytest.mark.duckdb
def test_an_old_as_of_time_gives_a_warning_for_live_sources(sandbox):
    sandbox.warehouse.execute(table_sql("raw.t", "id int", [(1,)]))
    put(sandbox, {"in/t/2024-01-01.csv": "id\n1\n"})
    url = in_sqlite(sandbox, "create table t (id int primary key)")
    sandbox.write(
        "elt.yml",
        {"sources": {"own": {"schema": "raw"}, "db": {"url": url}, "files": {"path": "in"}}},
    )
    sandbox.project.discover()
    (warning,) = sandbox.project.run(as_of=day(1)).warnings
    assert "the rows of db_t_hist, own_t_hist were read just now" in warning
    assert "give no --as-of" in warning
    output = sandbox.plain_dbt("build", "--vars", "{elt_as_of: '2024-01-02'}")
    assert "elt_as_of is 2024-01-02 00:00:00 UTC, more than a day ago" in output
    assert sandbox.project.run(as_of=datetime.now(UTC).date()).warnings == []
