"""Loads that overtake each other, or are sent twice, where no lock lasts for a whole load."""

import json
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from hashlib import md5

import pytest
from dbt_common.exceptions import DbtDatabaseError

from support.marks import long_on, on_clouds
from support.projects import OPEN, day, history_model
from support.scenarios import DRIFT, FIRST, states
from support.statements import intercepted


def undisturbed(scenario, sandbox):
    """The statements of the scenario's load, and what it leaves."""
    sent = defaultdict(list)
    scenario.prepare(sandbox, ["clean", "twin"])
    with intercepted(lambda name, sql, _: sent[name].append(sql)):
        sandbox.run(2)
    return min(sent["clean_hist"], sent["twin_hist"], key=len), states(
        sandbox.warehouse, ["clean"]
    )["clean"]


def outside_transactions(statements):
    """The numbers of the statements before which a load holds no lock."""
    is_open = False
    for number, sql in enumerate(statements, 1):
        if not is_open:
            yield number
        word = sql.strip(" ;\n").lower()
        is_open = word.startswith("lock ") or (is_open and word != "commit")


@on_clouds
@pytest.mark.parametrize(
    "scenario",
    [DRIFT, pytest.param(FIRST, marks=long_on("redshift", "synapse"))],
    ids=lambda scenario: scenario.name,
)
def test_a_load_is_overtaken_at_each_statement(scenario, new_sandbox, sample):
    """Table n's load stops before statement n, another process loads them all, and it goes on."""
    statements, after = undisturbed(scenario, new_sandbox())
    numbers = list(outside_transactions(statements))
    # A load that has read the token and not yet swapped it is sure to be refused.
    swap = next(n for n, sql in enumerate(statements, 1) if "claimed'" in sql)
    before_swap = max(number for number in numbers if number <= swap)
    names = [f"t{number}" for number in sorted({*sample(numbers, 3), before_swap})]
    slow = new_sandbox()
    fast = new_sandbox(slow.warehouse)
    scenario.prepare(slow, names)
    scenario.write_models(fast, names)
    fast.project._dbt.parsed()  # so that its process can skip a full parse
    slow.connect(threads=len(names))
    sent, stopped, go_on = Counter(), threading.Semaphore(0), threading.Event()

    def stop(name, *_):
        sent[name] += 1
        if name == f"t{sent[name]}_hist":
            stopped.release()
            go_on.wait(600)

    with intercepted(stop), ThreadPoolExecutor(1) as background:
        overtaken = background.submit(slow.run, 2)
        try:
            assert all(stopped.acquire(timeout=300) for _ in names)
            overtaking = fast.start("elt-dbt", "run", "--json", "--as-of", "2024-01-03")
            output = overtaking.communicate()[0]
        finally:
            go_on.set()
    assert {table["status"] for table in json.loads(output[output.index("{") :])["tables"]} == {
        "loaded"
    }
    results = overtaken.result()
    assert "Another load came between" in "".join(
        result.message or "" for result in results.values()
    )

    for name, state in states(slow.warehouse, names).items():
        won = day(2) if results[name].new else day(3)
        accepted = [row[:2] for row in state.audit if row[2] == "loaded"]
        times = sorted({won, day(3)} | ({day(1)} if scenario.loaded_before else set()))
        assert accepted == [[number, time] for number, time in enumerate(times, 1)], name
        assert state.tables[0] == [
            [(c, won if v == day(2) else v) for c, v in row] for row in after.tables[0]
        ], name
    assert not [table for table in slow.warehouse.tables("ods") if "_elt_" in table]


@pytest.mark.redshift
def test_redshifts_adapter_never_replays_a_statement(new_sandbox, sample):
    """Each statement in turn meets an error on which the adapter reconnects and sends it again."""
    statements, after = undisturbed(DRIFT, new_sandbox())
    sandbox, names = new_sandbox(), [f"t{n}" for n in sample(range(1, len(statements) + 1), 6)]
    DRIFT.prepare(sandbox, names)
    before = states(sandbox.warehouse, names)
    sandbox.write("models/dbts_own.sql", "select 1 as id")
    sent, conflicts = Counter(), set()

    def conflict(name, sql, _):
        sent[name] += 1
        is_due = "create view" in sql if name == "dbts_own" else name == f"t{sent[name]}_hist"
        if is_due and name not in conflicts:
            conflicts.add(name)
            raise DbtDatabaseError(
                "Could not complete because of conflict with concurrent transaction"
            )

    with intercepted(conflict):
        results = sandbox.dbt("build", "--vars", "elt_as_of: 2024-01-02")
    assert ("dbts_own" in conflicts, results["dbts_own"].status) == (True, "success")  # replayed
    for name, state in states(sandbox.warehouse, names).items():
        assert results[f"{name}_hist"].status == "error", name
        assert state.values() in (before[name].values(), after.values()), name


@pytest.mark.synapse
def test_a_kill_between_synapses_two_renames(sandbox):
    warehouse = sandbox.warehouse
    sandbox.write("models/t_hist.sql", history_model("select 1 as id", unique_key="id"))
    sandbox.run(1)
    warehouse.send(
        f"rename object ods.t_hist to _elt_t_hist_{md5(b't_hist').hexdigest()[:8]}_retired"
    )
    assert sandbox.run(2)["t"].identical == 1
    assert warehouse.rows("select * from ods.t_hist") == [(1, day(1), OPEN)]
