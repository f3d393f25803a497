"""A load fails at each of its statements in turn. Table n of a scenario fails at statement n."""

import re
from collections import defaultdict
from contextlib import contextmanager

import pytest

from support.clouds import CLOUDS
from support.marks import long_on, on_real_engines
from support.projects import history_model, model
from support.scenarios import DRIFT, FEED, FIRST, states
from support.statements import intercepted, leaves_a_trace
from support.warehouses import table_sql

FAILURE = "select 1 / 0 as an_injected_failure"
ERRORS = {"duckdb": "select error('injected')"}
SCRIPT_SEPARATOR = "\n;\n"
# Within a Snowflake block or a Synapse batch, up to its error handler.
INNER_WRITE = re.compile(r"\b(?:insert into|update|delete from|rename object) (?:'[^']*'|[^;'])*")


def ways_to_fail(sql, failure):
    """Versions of a statement that fail: as a whole, and at each write that it contains."""
    if len(parts := sql.split(SCRIPT_SEPARATOR)) > 1:
        return [
            SCRIPT_SEPARATOR.join([*parts[:n], failure, *parts[n + 1 :]]) for n in range(len(parts))
        ]
    is_block = "begin transaction" in sql or "begin try" in sql
    writes = INNER_WRITE.finditer(sql.split("begin catch")[0]) if is_block else []
    return [failure, *(sql[: write.start()] + failure + sql[write.end() :] for write in writes)]


@contextmanager
def failing_statements(engine):
    """Model error7 fails in the seventh way, and cut7 loses its connection at statement 7."""
    sent, ways = defaultdict(list), defaultdict(list)

    def intercept(name, sql, connection):
        sent[name].append(sql)
        if name == f"cut{len(sent[name])}_hist":
            handle = connection.handle
            (handle.cursor() if engine == "duckdb" else handle).close()
        first = len(ways[name]) + 1
        ways[name] += [(sql, way) for way in ways_to_fail(sql, ERRORS.get(engine, FAILURE))]
        chosen = re.fullmatch(r"error(\d+)_hist", name)
        return (
            ways[name][int(chosen[1]) - 1][1]
            if chosen and first <= int(chosen[1]) <= len(ways[name])
            else None
        )

    with intercepted(intercept):
        yield sent, ways


@pytest.mark.parametrize(
    "scenario",
    [DRIFT, *(pytest.param(each, marks=long_on("postgres", *CLOUDS)) for each in (FIRST, FEED))],
    ids=lambda scenario: scenario.name,
)
@pytest.mark.needs("time")
def test_failure_at_each_statement(scenario, new_sandbox, engine, sample):
    control = new_sandbox()
    scenario.prepare(control, ["clean", "twin"])
    before = states(control.warehouse, ["clean"])["clean"]
    with failing_statements(engine) as (sent, ways):
        assert control.run(2)["clean"].status == "loaded"
    after = states(control.warehouse, ["clean"])["clean"]
    assert before.values() != after.values()
    # An adapter may send a statement of its own with whichever model comes first.
    plain = min(["clean_hist", "twin_hist"], key=lambda name: len(sent[name]))
    assert sum(len(sql.split(SCRIPT_SEPARATOR)) for sql in sent[plain]) > 10
    # Stopping at a statement that leaves no trace is like stopping at the next one that does. So
    # only the load with drift fails at those too, and only it loses its connection.
    errors = [
        f"error{n}"
        for n, (sql, _) in enumerate(ways[plain], 1)
        if scenario is DRIFT or leaves_a_trace(sql)
    ]
    cuts = [
        f"cut{n}"
        for n, sql in enumerate(sent[plain], 1)
        if scenario is DRIFT and leaves_a_trace(sql)
    ]
    if engine in CLOUDS:  # the last write is the one that must roll all the others back
        last = max(n for n, (sql, _) in enumerate(ways[plain], 1) if "(load_number, " in sql)
        errors = list(dict.fromkeys([*sample(errors, 3), f"error{last}"]))
        cuts = sample(cuts, 2)

    sandbox, names = new_sandbox(), errors + cuts
    scenario.prepare(sandbox, names)
    with failing_statements(engine):
        if engine == "snowflake":  # dbt would hand a dead connection on to the next model
            results = sandbox.run(2, select="error*")
            sandbox.connect(reuse_connections=False)
            results |= sandbox.run(2, select="cut*") if cuts else {}
        else:
            results = sandbox.run(2)
    assert [name for name in names if results[name].status != "failed"] == []
    # Each has a row: of its failure or, if it failed after its commit, of its load.
    audit = "ods.elt_loads where as_of = '2024-01-02'"
    assert sandbox.warehouse.value(f"select count(*) from {audit}") == len(names)
    # Where DDL commits, a schema change may stand although the rows are as before.
    view = (lambda state: state.values()) if engine in CLOUDS else (lambda state: state)
    broken = {name: view(state) for name, state in states(sandbox.warehouse, names).items()}
    assert [name for name in names if broken[name] not in (view(before), view(after))] == []

    retried = sandbox.run(2)
    for name, state in states(sandbox.warehouse, names).items():
        assert retried[name].status == ("loaded" if broken[name] == view(before) else "skipped"), (
            name,
            retried[name].message,
        )
        assert (state.tables, state.audit) == (after.tables, after.audit), name
        if scenario.loaded_before:
            assert state.told_columns() == after.told_columns(), name
    assert not [table for table in sandbox.warehouse.tables("ods") if "_elt_" in table]


def test_a_failure_at_the_last_write_of_a_dimension_or_a_map(sandbox):
    """They run their writes as a history does, so the test above covers the other statements."""
    warehouse, settings = sandbox.warehouse, {"elt_action": "upsert", "elt_target": "raw.copy"}
    for name, meta in {"dimension_t1": {}, "dimension_t2": {}, "elt_map": settings}.items():
        text = model("select * from raw.t", materialized=name, unique_key="id", meta=meta)
        sandbox.write(f"models/{name}.sql", text)
    columns = "id int, v int"
    warehouse.execute(table_sql("raw.t", columns, [[1, 1]]) + table_sql("raw.copy", columns, []))
    sandbox.run(1)
    warehouse.execute(table_sql("raw.t", columns, [[1, 2], [2, 2]]))
    before = warehouse.read_schema("ods"), warehouse.read_schema("raw")

    with intercepted(lambda _, sql, __: sql.replace("(load_number, ", "(no_such_column, ")):
        assert [result.status for result in sandbox.run(2).values()] == ["failed"] * 3
    assert warehouse.value("select count(*) from ods.elt_loads where status = 'failed'") == 3
    warehouse.execute("delete from ods.elt_loads where status = 'failed'")
    assert (warehouse.read_schema("ods"), warehouse.read_schema("raw")) == before
    assert [(result.new, result.changed) for result in sandbox.run(2).values()] == [(1, 1)] * 3
    keys = warehouse.rows("select dimension_t2_sk, id, v from ods.dimension_t2")
    assert sorted(keys) == [(1, 1, 1), (2, 1, 2), (3, 2, 2)]


@pytest.mark.parametrize("fault", ["hook", "hook_without_transactions"])
@on_real_engines
def test_a_failing_post_hook_takes_the_load_back(sandbox, fault):
    if fault == "hook_without_transactions":
        flags = {"postgres_skip_autocommit_transaction_statements": True}
        sandbox.write("dbt_project.yml", {"name": "sandbox", "profile": "sandbox", "flags": flags})
        sandbox.connect(
            **{
                "autocommit"
                if sandbox.warehouse.name == "postgres"
                else "disable_transactions": True
            }
        )
    for name, hook in {"good": "select 1", "bad": "select no_such_function()"}.items():
        sandbox.write(f"models/{name}_hist.sql", history_model("select 1 as id", post_hook=hook))
    results = sandbox.run(1)
    assert (results["good"].status, results["bad"].status) == ("loaded", "failed")
    assert sandbox.warehouse.tables("ods") == ["elt_loads", "good_diff", "good_hist"]
    audited = sandbox.warehouse.rows("select relation, status from ods.elt_loads order by 1")
    assert audited == [("ods.bad_hist", "failed"), ("ods.good_hist", "loaded")]
