"""Python functions as sources."""

import json
import subprocess
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from support.projects import PROGRAMS, counts
from support.sources import LakeView, discover, put

pytestmark = pytest.mark.duckdb

MODULE = """
import os, signal
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
import pyarrow as pa

def contacts():
    print("fetching")
    row = {}
    for n in range(2500):
        row.update(id=n, score=n)
        yield row
    at = datetime(2024, 1, 1, tzinfo=UTC)
    yield [{"ID": -1, "score": Decimal("0.125"), "at": at, "tags": ["a"]}]

def batches(table):
    yield pa.record_batch({"id": pa.array([1], pa.int8()), "name": [table]})
    yield pa.table({"id": [2**40]})

def changes(since):
    Path("calls").open("a").write(f"{since}\\n")
    return [{"id": n, "version": n} for n in range(4) if since is None or n > since]

def breaks():
    yield from ({"id": n} for n in range(5000))
    raise TimeoutError("token " + os.environ["DBT_ENV_SECRET_TOKEN"])

def objects():
    yield {"v": object()}

class Array:
    def __len__(self):
        return 2
    def tolist(self):
        return [0.1, 0.2]
    def __str__(self):
        return "[0 ... 0]"

def sized():
    yield {"id": 1, "v": Array()}

def stream():
    def batches():
        yield pa.record_batch({"id": [1]})
        raise OSError("https://api.invalid/x?api_key=hunter33")
    yield pa.RecordBatchReader.from_batches(pa.schema([("id", pa.int64())]), batches())

def nothing():
    return []

def dies():
    for n in range(3):
        if n == 2 and Path("die").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        yield pa.table({"id": [n]})
"""


@pytest.fixture
def sandbox(new_sandbox, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_TOKEN", "hunter22")
    put(sandbox := new_sandbox(), {"client.py": MODULE})
    return sandbox


def test_dicts_and_arrow_batches_load(sandbox):
    tables = {
        name: {"python": f"client:{name}"}
        for name in (
            "contacts",
            "batches",
            "breaks",
            "objects",
            "sized",
            "stream",
            "nothing",
            "absent",
        )
    }
    tables["changes"] = {
        "python": "client:changes",
        "key": "id",
        "load": "incremental",
        "watermark": "version",
    }
    assert discover(sandbox, tables=tables)["contacts"].key == ["id"]
    results, lake = sandbox.run(1), LakeView(sandbox)

    types, rows = lake.newest("contacts")
    assert types == {"id": "bigint", "score": "decimal(38,3)", "at": "timestamptz", "tags": "text"}
    assert rows[-1] == {
        "id": -1,
        "score": Decimal("0.125"),
        "at": datetime(2024, 1, 1, tzinfo=UTC),
        "tags": '["a"]',
    }
    assert (results["contacts"].new, results["batches"].new) == (2501, 2)
    assert lake.newest("batches")[1] == [{"id": 1, "name": "batches"}, {"id": 2**40, "name": None}]
    assert (
        "client:breaks failed in client.py, line 27: TimeoutError: token *****"
        in results["breaks"].message
    )
    assert "column v holds a Python object" in results["objects"].message
    assert lake.newest("sized")[1] == [{"id": 1, "v": "[0.1,0.2]"}]
    assert "x?api_key=*****" in results["stream"].message
    assert "cannot be imported: AttributeError" in results["absent"].message
    assert (results["nothing"].status, lake.keys("breaks")) == ("skipped", [])

    for number in (2, 3):
        assert counts(sandbox.run(number, select="s_changes_hist")["changes"]) == (0, 0, 0, 0)
    assert sandbox.read("calls").split() == ["None", "3", "3"]  # discover has made no call
    assert lake.newest("changes")[0] == {"id": "bigint", "version": "bigint"}


def test_a_kill_deletes_nothing_and_prints_stay_out_of_the_json(sandbox):
    tables = {"dies": {"key": "id", "max_deleted": 1}, "contacts": {"python": "client:contacts"}}
    discover(sandbox, python="client:dies", tables=tables)
    sandbox.run(1)
    put(sandbox, {"die": ""})
    assert sandbox.start("elt-dbt", "run", "--as-of", "2024-01-02").wait() == -9
    (sandbox.root / "die").unlink()
    command = [PROGRAMS / "elt-dbt", "run", "--json"]
    sandbox.warehouse.release()
    printed = subprocess.run(command, cwd=sandbox.root, capture_output=True, check=True).stdout
    loads = [(table["status"], table["deleted"]) for table in json.loads(printed)["tables"]]
    assert loads == [("loaded", 0)] * 2
