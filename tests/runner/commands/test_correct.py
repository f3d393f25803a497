"""`elt-dbt correct`."""

import json

import pytest

from support.marks import long_on, on_clouds, on_real_engines
from support.projects import day, statuses
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

DAYS = {2: [[1, "a"], [2, "b"]], 4: [[1, "x"], [2, "b"]], 6: [[1, "a"]], 8: [[1, "a"], [2, "b"]]}


def load(sandbox, days, columns="id int, v varchar(9)", **source):
    for number, rows in days.items():
        sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
        if source:
            sandbox.discover(**source)
            source = None
        result = sandbox.run(number)["t"]
        assert result.status == "loaded", result.message
    return result


def correct(sandbox, key, start, end, *values, table="s_t", flag="--set"):
    """Returns the JSON document. An error has the status `error`."""
    flags = [
        "--key",
        str(key),
        "--from",
        str(day(start)),
        *["--to", str(day(end or 1))] * bool(end),
    ]
    flags += [word for value in values for word in (flag, value)]
    result = sandbox.cli("correct", table, *flags, "--yes", "--json", "--reason", "A typo")
    found = json.loads(result.stdout)
    if "error" in found:
        found = {"status": "error", "message": found["error"]}
    assert result.exit_code == {"error": 2, "refused": 1}.get(found["status"], 0), found
    return found


def effect(found):
    assert found["status"] == "corrected", found["message"]
    return found["removed"], found["added"]


@on_real_engines
@on_clouds
def test_versions_are_split_and_merged(sandbox):
    load(sandbox, DAYS, key="id")
    assert effect(correct(sandbox, 1, 4, 6, "v=a")) == (3, 1)
    assert effect(correct(sandbox, 2, 3, 5, "v=it's")) == (1, 3)
    assert sandbox.versions("t") == [
        ("1", "a", 2, None),
        ("2", "b", 2, 3),
        ("2", "b", 5, 6),
        ("2", "b", 8, None),
        ("2", "it's", 3, 5),
    ]
    assert statuses(sandbox.verify()) == {"t": "ok"}
