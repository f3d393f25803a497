"""What a run logs. A program that calls the runner keeps its own logging configuration."""

import logging
import subprocess
import sys

import pytest

from elt_dbt import ConfigError
from support.sources import put

pytestmark = pytest.mark.duckdb

CLIENT = """
import logging, os
def good():
    logging.getLogger("elt_dbt").warning("Waiting for another run.")
    logging.getLogger("elt_dbt.lake").info("A detail.")
    return {"id": 1}
def bad():
    raise OSError("token " + os.environ["DBT_ENV_SECRET_TOKEN"])
"""
HOST = """
import logging, elt_dbt
def state():
    loggers = map(logging.getLogger, [None, "elt_dbt"])
    return [(list(log.handlers), log.level, log.propagate) for log in loggers]
before = state()
print(elt_dbt.Project().run().ok, state() == before)
"""


@pytest.fixture(scope="module")
def sandbox(new_sandbox):
    put(sandbox := new_sandbox(), {"client.py": CLIENT, "in/a.txt": "a"})
    tables = {name: {"python": f"client:{name}", "key": "id"} for name in ("good", "bad")}
    transfers = {"drop": {"from": "in", "to": "out"}}
    sandbox.write("elt.yml", {"sources": {"s": {"tables": tables}}, "transfers": transfers})
    sandbox.project.discover()
    return sandbox


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_TOKEN", "hunter22")


def test_a_program_without_logging_gets_no_handlers_and_sees_only_warnings(sandbox):
    sandbox.warehouse.release()
    ran = subprocess.run(
        [sys.executable, "-c", HOST], cwd=sandbox.root, capture_output=True, text=True
    )
    assert (ran.stdout, ran.stderr) == ("False True\n", "Waiting for another run.\n")


def test_starts_results_and_problems_are_logged(sandbox, caplog):
    caplog.set_level(logging.INFO, "elt_dbt")
    sandbox.project.run(select=["s_good_hist", "s_bad_hist", "hunter22"])
    sandbox.project.transfer("drop")
    with pytest.raises(ConfigError):
        sandbox.project.backfill("hunter22")
    lines = [f"{r.levelname} {r.getMessage()}" for r in caplog.records if "elt_dbt" in r.name]
    starts = [
        "INFO run started",
        "INFO s_good_hist: loaded, ",
        "ERROR s_bad_hist: failed",
        "WARNING The selector ***** matches nothing.",
        "INFO run ended: ",
        "INFO transfer drop started",
        "INFO drop: copied, 1 copied",
        "ERROR backfill ***** stopped: elt.yml has no source *****.",
    ]
    assert [start for start in starts if sum(x.startswith(start) for x in lines) != 1] == []
    assert ("token *****" in caplog.text, "hunter22" in caplog.text) == (True, False)


def test_the_command_line_prints_each_thing_once(sandbox, caplog):
    """caplog stands for a root handler, such as a function's own basicConfig() would add."""
    caplog.set_level(logging.INFO)
    result = sandbox.cli("run", "--select", "s_good_hist", "s_bad_hist", "nothing")
    assert result.stderr.splitlines() == [
        "Warning: Waiting for another run.",
        "Warning: The selector nothing matches nothing.",
    ]
    assert (result.stdout.count("token *****"), "started" in result.stdout) == (1, False)
    assert [r.getMessage() for r in caplog.records if r.name.startswith("elt_dbt")] == []
    log = logging.getLogger("elt_dbt")
    assert (log.handlers, log.propagate) == ([], True)
