"""The runner and the package on dbt 1.12, which is newer than the pinned release."""

import os

import pytest

from support.projects import REPOSITORY
from support.sources import in_sqlite
from support.warehouses import table_sql

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("dbt-1.12")]

COLUMNS = "id int primary key, v text"


@pytest.fixture(autouse=True)
def _newer_dbt(monkeypatch):
    """Gives dbt 1.12 to the processes that a test starts. pytest keeps the pinned release."""
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / ".venv/dbt-1.12"), prepend=os.pathsep)


def elt_dbt(sandbox, *arguments):
    process = sandbox.start("elt-dbt", *arguments)
    output = process.communicate()[0]
    assert process.returncode == 0, output


def test_the_runner_and_plain_dbt_load_the_same_history(sandbox):
    sandbox.warehouse.execute(table_sql("raw.t", COLUMNS, [(1, "a"), (2, "b")]))
    url = in_sqlite(sandbox, table_sql("e", COLUMNS, [(1, "x")]))
    sources = {"s": {"schema": "raw"}, "app": {"url": url}}
    sandbox.write("elt.yml", {"sources": sources})
    elt_dbt(sandbox, "discover")
    elt_dbt(sandbox, "run", "--as-of", "2024-01-01")
    assert sandbox.warehouse.rows("select id, v from ods.app_e_hist") == [(1, "x")]

    sandbox.warehouse.execute("update raw.t set v = 'c' where id = 1")
    sandbox.plain_dbt("build", "--vars", "{elt_as_of: 2024-01-02}", parses=True)
    assert sandbox.versions("t") == [("1", "a", 1, 2), ("1", "c", 2, None), ("2", "b", 1, None)]
    log = sandbox.read("logs/dbt.log")
    assert ("Running with dbt=1.12.8" in log, "Running with dbt=1.11" in log) == (True, False)
