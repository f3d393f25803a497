"""`elt-dbt prune`."""

import pytest

from support.projects import statuses
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

DAYS = [[[1, "a"], [2, "b"]], [[1, "x"], [2, "b"]], [[1, "y"]], [[1, "y"], [3, "c"]]]


def test_ended_versions_go_and_all_else_goes_on(sandbox):
    for number, rows in enumerate(DAYS, 1):
        sandbox.warehouse.execute(table_sql("raw.t", "id int, v varchar(9)", rows))
        if number == 1:
            sandbox.discover(key="id")
        sandbox.run(number)
    pruned = sandbox.cli("prune", "s_t", "--before", "2024-01-03", "--yes", "--reason", "It's old")
    assert (pruned.exit_code, "3 versions removed" in pruned.stdout) == (0, True)
    assert sandbox.versions("t") == [("1", "y", 3, None), ("3", "c", 4, None)]
    assert statuses(sandbox.verify()) == {"t": "ok"}
    assert statuses(sandbox.status()) == {"t": "loaded"}

    assert statuses(sandbox.undo()) == {"t": "undone"}
    assert "was pruned on" in sandbox.undo()["t"].message
    assert (sandbox.run(5)["t"].message, statuses(sandbox.verify())) == (None, {"t": "ok"})
    sandbox.warehouse.execute("delete from ods.s_t_hist where id = 1")
    assert statuses(sandbox.verify()) == {"t": "damaged"}
