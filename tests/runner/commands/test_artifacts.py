"""What a run leaves in dbt's target folder and in its log."""

import json

import pytest

from support.sources import discover, put

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

PLUGIN = """
from pathlib import Path
from dbt.plugins.manager import dbt_hook, dbtPlugin

class Artifact:
    def write(self, path):
        Path(path).write_text("{}")

class Plugin(dbtPlugin):
    @dbt_hook
    def get_manifest_artifacts(self, manifest):
        return {"target/from_plugin.json": Artifact()}

plugins = [Plugin]
"""


@pytest.fixture
def shop(sandbox):
    put(sandbox, {f"in/t/2024-01-0{n}.csv": f"id,v\n1,{n}\n" for n in (1, 2, 3)})
    discover(sandbox, path="in", key="id")
    return sandbox


def test_run_and_backfill_write_the_same_artifacts_as_dbt_build(shop, tmp_path, monkeypatch):
    def artifacts(*command):
        for path in (shop.root / "target").glob("*.*"):
            if path.name != "partial_parse.msgpack":
                path.unlink()
        process = shop.start(*command)
        output = process.communicate()[0]
        assert process.returncode == 0, output
        manifest = json.loads(shop.read("target/manifest.json"))
        assert manifest["nodes"]["model.sandbox.s_t_hist"]["compiled"]
        return {path.name for path in (shop.root / "target").iterdir()}

    (tmp_path / "dbt_of_ours.py").write_text(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    shop.write("elt.yml", shop.read("elt.yml") + "after: {sql: select 1}\n")
    backfill = artifacts("elt-dbt", "backfill", "s", "--as-of", "2024-01-01")
    run, plain = artifacts("elt-dbt", "run"), artifacts("dbt", "build")
    assert {"from_plugin.json", "run_results.json"} < plain
    assert backfill == run == plain | {"perf_info.json"}  # written by the runner's dbt parse


@pytest.mark.parametrize(
    ("setting", "state"), [("1", "on"), ("0", "off: ELT_DBT_SPEEDUPS turns them off")]
)
def test_the_log_says_once_whether_the_speedups_are_on(shop, monkeypatch, setting, state):
    monkeypatch.setenv("ELT_DBT_SPEEDUPS", setting)
    (shop.root / "logs/dbt.log").unlink()
    assert "speedups" not in shop.cli("run").output
    (line,) = [each for each in shop.read("logs/dbt.log").splitlines() if "elt-dbt: the" in each]
    assert line.endswith(f"elt-dbt: the speedups are {state}.")
