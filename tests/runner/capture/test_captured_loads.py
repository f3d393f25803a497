"""How each warehouse loads captured changes."""

import pytest

from support.projects import by_name, counts, model, outcome, statuses

pytestmark = pytest.mark.needs("time")

STUB = "models/elt/s/s_t_hist.sql"
START = [(1, "a", "start", None), (2, "b", "start", None)]
# Each table's transactions, its history after them, and the load's counts.
CASES = {
    "twice": (
        ["update {} set v = 'x' where id = 1", "update {} set v = 'a' where id = 1"],
        [(1, "a", "start", 0), (1, "x", 0, 1), (1, "a", 1, None), START[1]],
        (0, 0, 0, 1),
    ),
    "inside": (
        [
            "update {0} set v = 'x' where id = 1; update {0} set v = null where id = 1;"
            " insert into {0} values (3, 'c'); delete from {0} where id = 3;"
            " savepoint s; delete from {0}; rollback to s",
            "update {} set v = v",
        ],
        [(1, "a", "start", 0), (1, None, 0, None), START[1]],
        (0, 1, 0, 1),
    ),
    "keys": (
        [
            "update {0} set id = id + 10; update {0} set id = 1 where id = 12",
            "delete from {} where id = 11",
            "insert into {} values (2, 'b')",
        ],
        [
            (1, "a", "start", 0),
            (1, "b", 0, None),
            (2, "b", "start", 0),
            (2, "b", 2, None),
            (11, "a", 0, 1),
        ],
        (0, 1, 0, 1),
    ),
    "truncated": (
        [
            "insert into {} values (3, 'c')",
            "insert into {0} values (4, 'd'); truncate {0};"
            " insert into {0} values (1, 'a'), (5, 'e')",
            "truncate {0}; insert into {0} values (5, 'f')",
        ],
        [
            (1, "a", "start", 2),
            (2, "b", "start", 1),
            (3, "c", 0, 1),
            (5, "e", 1, 2),
            (5, "f", 2, None),
        ],
        (1, 0, 2, 0),
    ),
    "quiet": ([], START, (0, 0, 0, 0)),
}


def test_each_committed_state_is_a_version(app, sandbox, readable_lake):
    app.lake = readable_lake
    app.start(usual=" ".join(CASES))
    for table, (transactions, _, _) in CASES.items():
        for number, sql in enumerate(transactions):
            app.commit(number, sql.format(table))
    histories = {table: history for table, (_, history, _) in CASES.items()}

    results = app.run()
    assert {table: counts(result) for table, result in results.items()} == {
        table: expected for table, (*_, expected) in CASES.items()
    }
    assert {table: app.history(table) for table in CASES} == histories
    assert (app.warnings, app.verdicts(source=False)) == ([], {("ok",)})
    assert set(statuses(sandbox.undo("s_keys_hist", "s_truncated_hist")).values()) == {"undone"}
    assert (app.history("keys"), app.history("truncated")) == (START, START)


@pytest.mark.duckdb
def test_a_plan_consumes_nothing(app, sandbox):
    app.start()
    app.commit("x", "update t set v = 'x' where id = 1; delete from t where id = 2")
    slots, files = app.slots(), sorted(sandbox.root.glob("lake/**/*.*"))
    planned = sandbox.plan()["t"]
    assert [(row.change, row.key) for row in planned.samples] == [
        ("changed", {"id": 1}),
        ("deleted", {"id": 2}),
    ]
    assert (app.slots(), sorted(sandbox.root.glob("lake/**/*.*"))) == (slots, files)
    assert outcome(app.run()["t"]) == outcome(planned) == ("loaded", (0, 1, 1, 0), None)
    assert app.slots() != slots


@pytest.mark.duckdb
def test_settings_mean_what_they_do_in_a_full_load(app, sandbox):
    settings = {
        "ignore": ["seen"],
        "exclude_columns": ["secret"],
        "columns": {"id": {"name": "code"}},
        "skip_when": "v = 'skip' or v is null",
        "deleted_when": "v = 'gone'",
    }
    app.start("alter table t add seen int, add secret text", tables={"t": settings})
    app.commit("seen", "update t set seen = 1, secret = 'hunter2'")
    app.commit("skip", "update t set v = 'skip' where id = 1")
    app.commit("gone", "update t set v = 'gone' where id = 2")
    app.commit("back", "update t set v = 'a' where id = 1")
    app.run()
    assert app.history(columns="code, v, seen") == [
        (1, "a", None, "start", "skip"),
        (1, "a", 1, "back", None),
        (2, "b", None, "start", "gone"),
    ]
    assert not [p for p in sandbox.root.glob("lake/**/*.*") if b"hunter2" in p.read_bytes()]
    assert app.verdicts() == {("ok",)}


@pytest.mark.duckdb
def test_verify_finds_edits_among_captured_versions(app, sandbox):
    app.start()
    app.commit("x", "update t set v = 'x' where id = 1")
    app.commit("y", "update t set v = 'y' where id = 1")
    app.run()
    sandbox.warehouse.execute("delete from ods.s_t_hist where v = 'x'")
    (verdict,) = sandbox.verify().values()
    assert [problem.message.partition(": ")[2] for problem in verdict.problems] == [
        "1, where the audit has 2."
    ] * 2
    assert "no longer holds" in sandbox.undo()["t"].message


@pytest.mark.duckdb
def test_a_dimension_gets_every_version(app, sandbox):
    app.start()
    select = "select * from {{ ref('s_t_hist') }}"
    config = {"materialized": "dimension_t2", "unique_key": "id"}
    sandbox.write("models/d.sql", model(select, **config, meta={"elt_from_history": True}))
    app.commit("x", "update t set v = 'x' where id = 1")
    app.commit("a", "update t set v = 'a' where id = 1")
    app.run()
    versions = "select v from ods.d where id = 1 order by valid_from"
    assert sandbox.warehouse.rows(versions) == [("a",), ("x",), ("a",)]
    sandbox.undo()
    app.run()
    assert (sandbox.warehouse.rows(versions), app.verdicts()) == ([("a",)], {("ok",)})


@pytest.mark.duckdb
def test_a_model_that_filters_its_stage_is_refused(app, sandbox):
    app.start()
    stub = sandbox.read(STUB)
    sandbox.write(STUB, f"{stub} where v <> 'x'")
    app.commit("x", "update t set v = 'x' where id = 1")
    refused = app.run()["t"]
    assert refused.status == "refused"
    assert "does more than select * from its stage" in refused.message

    sandbox.write(STUB, f"{stub} -- all of it")
    assert app.run()["t"].status == "loaded"
    assert app.history() == [(1, "a", "start", "x"), (1, "x", "x", None), START[1]]

    sandbox.write(STUB, f"{stub} where v <> 'x'")
    assert app.run()["t"].status == "refused"
    app.configure(capture="none")
    assert counts(by_name(sandbox.project.run())["t"]) == (0, 0, 1, 1)
