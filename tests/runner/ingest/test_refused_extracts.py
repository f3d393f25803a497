"""An extract that is refused or fails is audited, and is an error to dbt's hooks and artifacts."""

import json

import pytest

from support.marks import on_real_engines
from support.projects import by_name, day, model, outcome, statuses, warnings_of
from support.sources import discover, put

GOOD, RAGGED = "id,v\n1,a\n", "id,v\n1,a,surplus\n"
SKIPPED = ("skipped", (None,) * 4, "Not loaded: a node that it depends on failed.")


def add_dimension(sandbox, name, parent):
    select = f"select distinct id from {{{{ ref('{parent}') }}}}"
    sandbox.write(f"models/{name}.sql", model(select, materialized="dimension_t1", unique_key="id"))


def refusals(sandbox):
    return sandbox.warehouse.rows(
        "select relation, batch, as_of, message from ods.elt_loads where status = 'refused'"
        " order by relation, recorded_at"
    )


@on_real_engines
def test_a_refusal_is_audited_and_its_dependents_are_skipped(sandbox, artifacts):
    put(sandbox, {f"in/{name}.csv": GOOD for name in ("bad", "gone", "good")})
    discover(sandbox, path="in", key="id")
    sandbox.write("models/between.sql", "select * from {{ ref('s_bad_hist') }}")
    parents = {"near": "s_gone_hist", "far": "between", "unwanted": "far", "fine": "s_good_hist"}
    for name, parent in parents.items():
        add_dimension(sandbox, name, parent)
    sandbox.write("models/unrelated.sql", model("select 1 as id", tags="elt_dbt"))
    put(sandbox, {"in/bad.csv": RAGGED})
    (sandbox.root / "in/gone.csv").unlink()

    planned = sandbox.plan(1)
    result = sandbox.project.run(as_of=day(1), exclude="unwanted unrelated")
    tables = by_name(result)
    assert statuses(by_name(result)) == {
        "bad": "refused",
        "gone": "failed",
        "good": "loaded",
        "fine": "loaded",
        "near": "skipped",
        "far": "skipped",
    }
    assert outcome(tables["near"]) == outcome(tables["far"]) == SKIPPED
    assert [outcome(planned[n]) for n in ("bad", "gone")] == [
        outcome(tables[n]) for n in ("bad", "gone")
    ]
    assert (warnings_of(result), result.errors) == ([], [])
    assert refusals(sandbox) == [("ods.s_bad_hist", result.batch, day(1), tables["bad"].message)]
    built = json.loads(sandbox.read("target/run_results.json"))
    assert built["metadata"]["invocation_id"] == result.batch
    nodes = {each["unique_id"].rpartition(".")[2]: each["status"] for each in built["results"]}
    names = ["s_bad_hist", "s_gone_hist", "between", "fine"]
    assert [nodes[name] for name in names] == ["error", "error", "skipped", "success"]
    assert tables["bad"].message[:30] not in json.dumps(built["args"])


@on_real_engines
@pytest.mark.parametrize("warn_error", ["false", "true"])
def test_refusals_are_audited_and_hooks_run_when_no_table_loads(sandbox, monkeypatch, warn_error):
    """The warehouse has neither the audit nor its schema yet."""
    put(sandbox, {"in/a.csv": GOOD, "in/b.csv": GOOD})
    discover(sandbox, path="in", key="id")
    add_dimension(sandbox, "selected", "s_a_hist")
    add_dimension(sandbox, "unselected", "s_b_hist")
    put(sandbox, {"in/a.csv": RAGGED, "in/b.csv": RAGGED})
    failed = "{{ results | selectattr('status', 'eq', 'error') | list | length }}"
    hook = f"on-run-end: {json.dumps(f'create table raw.alert as select {failed} as failed')}"
    sandbox.write("dbt_project.yml", sandbox.read("dbt_project.yml") + hook)
    monkeypatch.setenv("DBT_WARN_ERROR", warn_error)

    result = sandbox.project.run(as_of=day(1), select="s_a_hist+ s_b_hist")
    assert statuses(by_name(result)) == {"a": "refused", "b": "refused", "selected": "skipped"}
    assert (result.warnings, sandbox.warehouse.value("select failed from raw.alert")) == ([], 2)
    assert [row[:3] for row in refusals(sandbox)] == [
        (f"ods.s_{name}_hist", result.batch, day(1)) for name in "ab"
    ]


@pytest.mark.duckdb
@pytest.mark.parametrize("command", ["run", "backfill"])
def test_a_refusal_in_an_earlier_round_is_audited_once(sandbox, command):
    """The second file of `ragged` is refused at extraction, and that of `twice` at its load."""
    second = {"ragged": RAGGED, "twice": "id,v\n1,a\n1,b\n", "good": "id,v\n1,b\n"}
    for name, text in second.items():
        files = {1: GOOD, 2: text, 3: GOOD, 4: GOOD}
        put(sandbox, {f"in/{name}/2024-01-0{n}.csv": content for n, content in files.items()})
    discover(sandbox, path="in", key="id")
    for name in second:
        add_dimension(sandbox, f"of_{name}", f"s_{name}_hist")

    result = getattr(sandbox.project, command)(*["s"] * (command == "backfill"), as_of=day(9))
    dependents = {"of_good": "loaded", "of_ragged": "skipped", "of_twice": "skipped"}
    assert statuses(by_name(result)) == {
        "good": "loaded",
        "ragged": "refused",
        "twice": "refused",
    } | (dependents if command == "run" else {})
    assert by_name(result)["ragged"].new == 1
    ragged, twice = refusals(sandbox)
    assert ragged[:3] == ("ods.s_ragged_hist", result.batch, day(9))
    assert (twice[0], twice[2]) == ("ods.s_twice_hist", day(2))


@pytest.mark.duckdb
def test_a_backfill_that_ends_in_a_refusal_has_no_load_in_that_batch(sandbox):
    put(sandbox, {"in/t/2024-01-01.csv": GOOD, "in/t/2024-01-02.csv": RAGGED})
    discover(sandbox, path="in", key="id")
    batch = sandbox.project.backfill("s").batch
    found = sandbox.warehouse.rows(f"select status from ods.elt_loads where batch = '{batch}'")
    assert found == [("refused",)]
