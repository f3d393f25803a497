"""The runner's patches that speed dbt up must not change what dbt does."""

import json
import re

import pytest
from dbt.adapters.duckdb.credentials import DuckDBCredentials
from dbt.artifacts.resources import ModelConfig
from dbt.contracts.project import Project
from mashumaro.jsonschema import build_json_schema

from elt_dbt.warehouse import speedups
from support.marks import long_on
from support.projects import history_model, model
from support.warehouses import table_sql

MODELS = {
    "t_hist": history_model("select * from raw.t", unique_key="id", post_hook="select 1"),
    "clash_hist": history_model("select * from raw.t", unique_key="kind"),
    "dim": model(
        "select id, kind from {{ ref('t_hist') }}", materialized="dimension_t1", unique_key="id"
    ),
    "end_of_time": "select {{ elt_dbt.text_literal('real') }} as said",
    "wrong_case": "{{ adapter.get_relation(this.database, 'ods', 'T_HIST') }}",
    "wrong_call": "{{ elt_dbt.companion(none, '_x') if execute }}",
    "wrong_time": "{{ elt_dbt.parse_time('soon') if execute }}",
    "no_such_macro": "{{ elt_dbt.no_such_macro() if execute }}",
}
UNIT_TEST = {
    "name": "overridden",
    "model": "end_of_time",
    "overrides": {"macros": {"elt_dbt.text_literal": "'mock'"}},
    "given": [],
    "expect": {"rows": [{"said": "mock"}]},
}
VARYING = "|".join(
    [
        r"\w{8}(-\w{4}){3}-\w{12}",  # ids
        r"20(?!24)\d\d-[-\dT :.]{14,}",  # times, except the load's as-of time
        r"\d[\d.]*e-\d+|\d+\.\d+",  # seconds
        r"__dbt_tmp\d+",
    ]
)


def logged_events(sandbox, *command):
    """Runs the command in a subprocess, and returns each node's events from dbt's log."""
    sandbox.warehouse.restore()
    log = sandbox.root / "logs/dbt.log"
    log.unlink()
    variables = ["--vars", "{elt_as_of: 2024-01-02}", "--select", "package:sandbox"]
    sandbox.start(*command, *variables, "--threads", "1").communicate()
    events = {}
    for event in map(json.loads, log.read_text().splitlines()):
        if node := event["data"].get("node_info", {}).get("node_name"):
            assert event["info"]["ts"] > "2025"
            event["data"].pop("exc_info", None)  # the traceback names the patched functions
            told = json.dumps([event["info"]["name"], event["info"]["msg"], event["data"]])
            events.setdefault(node, []).append(re.sub(VARYING, "", told))
    return events


@pytest.mark.duckdb
@pytest.mark.postgres
@long_on("postgres")
@pytest.mark.needs("time")
def test_a_run_sends_and_logs_what_plain_dbt_does(sandbox, monkeypatch):
    for name, text in MODELS.items():
        sandbox.write(f"models/{name}.sql", text)
    sandbox.write("models/unit.yml", {"unit_tests": [UNIT_TEST]})
    sandbox.warehouse.execute(table_sql("raw.t", "id int, kind text", [[1, "a"], [2, "b"]]))
    sandbox.run(1, select="t_hist")
    rows = [[1, "a", 0.5], [3, "a", None]]
    sandbox.warehouse.execute(table_sql("raw.t", "id bigint, kind text, size float", rows))
    sandbox.warehouse.save()
    monkeypatch.setenv("DBT_LOG_FORMAT_FILE", "json")
    monkeypatch.setenv("DBT_LOG_LEVEL_FILE", "debug")

    plain = logged_events(sandbox, "dbt", "build")
    (sandbox.root / "target/manifest.json").unlink()
    assert logged_events(sandbox, "elt-dbt", "run") == plain
    assert "model.sandbox.dim" in json.loads(sandbox.read("target/manifest.json"))["nodes"]
    for node, words in {
        "t_hist": "1 new, 1 changed, 1 deleted",
        "clash_hist": "Load refused",
        "overridden": "PASS",
        "wrong_case": "approximate match",
        "wrong_call": "got 'Undefined'",
        "wrong_time": "in macro parse_time",
        "no_such_macro": "no_such_macro",
    }.items():
        assert words in "".join(plain[node])


@pytest.mark.snowflake
@pytest.mark.standin
def test_a_table_is_found_by_a_quoted_name(sandbox):
    """dbt would replace a snapshot that it does not find."""
    sandbox.write("models/quoted.sql", model("select 1 as id", alias='"Mixed"'))
    found = "select {{ (load_relation(ref('quoted')) is not none) | int }} as found"
    sandbox.write("models/asks.sql", model(found, materialized="table"))
    sandbox.dbt("run", "--select", "quoted")
    sandbox.dbt("run", "--select", "asks")
    assert sandbox.warehouse.value("select found from ods.asks") == 1


@pytest.mark.parametrize("contract", [Project, ModelConfig, DuckDBCredentials])
def test_files_are_checked_against_the_same_schema(contract):
    with speedups.applied():
        quick = build_json_schema(contract).to_dict()
    assert quick == build_json_schema(contract).to_dict()


def test_dbt_is_left_as_it_was():
    def parts():
        return [vars(owner).get(name) for owner, name, _ in speedups.replacements()]

    before = parts()
    with speedups.applied(), speedups.applied():
        assert parts() != before, speedups.why_off()
    assert parts() == before


def test_an_untested_dbt_release_is_not_patched(monkeypatch):
    monkeypatch.setitem(speedups.TRIED, "dbt-common", "0.1")
    monkeypatch.setattr(speedups, "_untried_releases", speedups._untried_releases.__wrapped__)
    assert not list(speedups.replacements())


@pytest.mark.duckdb
@pytest.mark.needs("time")
@pytest.mark.long
def test_an_edited_macro_is_not_taken_from_the_cache(new_sandbox):
    sandbox = new_sandbox(is_vendored=True)
    sandbox.write("models/t_hist.sql", history_model("select 1 as id", unique_key="id"))
    assert "1 loaded" in sandbox.start("elt-dbt", "run").communicate()[0]
    path = "dbt_packages/elt_dbt/macros/load/contract.sql"
    sandbox.write(path, sandbox.read(path).replace('"notes": []', '"notes": ["Edited."]'))
    assert "Edited." in sandbox.start("elt-dbt", "run").communicate()[0]
