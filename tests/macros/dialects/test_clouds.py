"""The rest of the product through the three cloud adapters."""

import re
import shutil

import pytest

from elt_dbt import Project
from elt_dbt.commands.init import init
from support.marks import on_clouds
from support.projects import OPEN, REPOSITORY, counts, history_model
from support.statements import intercepted
from support.warehouses import table_sql

READERS = {
    "open_now": "select id from {{ elt_dbt.current(ref('t_hist')) }} as o",
    "first_day": "select id from {{ elt_dbt.as_of(ref('t_hist'), '2024-01-01T12:00') }} as o",
    "changed": "select id from {{ elt_dbt.changes(ref('t_hist')) }}",
}


@on_clouds
def test_hand_written_models(sandbox):
    """With a CTE, an ephemeral parent, another schema, hooks, readers and data tests.

    Plain dbt makes the second load.
    """
    warehouse = sandbox.warehouse
    warehouse.execute("create table raw.trace (versions int)")
    hook = "insert into raw.trace select count(*) from {{ this }}"
    select = "-- mine\nwith o as (select * from {{ ref('inlined') }}) select * from o -- all"
    sandbox.write(
        "models/inlined.sql", "{{ config(materialized='ephemeral') }} select * from raw.t"
    )
    sandbox.write(
        "models/t_hist.sql",
        history_model(
            select,
            unique_key="id",
            schema="vault",
            alias="past",
            pre_hook="select 1",
            post_hook=hook,
        ),
    )
    for name, reader in READERS.items():
        sandbox.write(f"models/{name}.sql", reader)
    tests = ["elt_dbt.one_open_row_per_key", "elt_dbt.no_overlapping_versions"]
    sandbox.write("models/schema.yml", {"models": [{"name": "t_hist", "data_tests": tests}]})
    warehouse.execute(table_sql("raw.t", "id int, v varchar(9)", [[1, "a"], [2, "b"]]))
    results = sandbox.dbt("build", "--vars", "elt_as_of: 2024-01-01")
    assert [r.message for r in results.values() if r.status not in ("success", "pass")] == []
    warehouse.execute(table_sql("raw.t", "id int, v varchar(9)", [[1, "x"], [3, "c"]]))
    assert "WARN=0 ERROR=0 SKIP=0" in sandbox.plain_dbt("build", "--vars", "elt_as_of: 2024-01-02")
    found = {
        name: sorted(id for (id,) in warehouse.rows(f"select * from ods.{name}"))
        for name in READERS
    }
    assert found == {"open_now": [1, 3], "first_day": [1, 2], "changed": [1, 2, 3]}
    assert sorted(warehouse.rows("select * from raw.trace")) == [(2,), (4,)]
    assert warehouse.tables("ods_vault") == ["past", "past_diff"]


@on_clouds
def test_method_snapshot(sandbox, engine):
    warehouse, columns = sandbox.warehouse, '"Order No" int primary key, v int, synced int'
    sandbox.connect(threads=1)  # a stand-in re-creates views, which the adapter also drops
    for rows in ([[1, 1, 1], [2, 1, 1], [3, 1, 1]], [[1, 2, 2], [3, 1, 2]]):
        warehouse.execute(table_sql("raw.t", columns, rows))
        sandbox.write("seeds/s.csv", "id,v\n" + "".join(f"{row[0]},{row[1]}\n" for row in rows))
        sandbox.write(
            "elt.yml",
            {
                "sources": {
                    "s": {"schema": "raw", "method": "snapshot", "ignore": "synced"},
                    "y": {
                        "schema": "raw",
                        "method": "snapshot",
                        "key": ["Order No", "v"],
                        "ignore": "synced",
                    },
                    "z": {"schema": "ods", "method": "snapshot", "include": "s"},
                }
            },
        )
        sandbox.project.discover()
        assert [(r.status, r.message) for r in sandbox.run().values()] == [("loaded", None)] * 3
    end = "dbt_valid_to" if engine == "synapse" else "valid_to"
    for rows in warehouse.read_schema("ods", "_snap").values():
        versions = sorted((*list(row.values())[:2], row[end] == OPEN) for row in rows)
        assert versions == [(1, 1, False), (1, 2, True), (2, 1, False), (3, 1, True)]


@on_clouds
def test_a_source_that_changes_its_columns_during_the_load(sandbox):
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v int", [[1, 1]]))
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))

    def change(_, sql, __):
        if "_elt_work_1" in sql and "create " in sql:
            sandbox.warehouse.execute(table_sql("raw.t", "id int, v decimal(9,2)", [[1, 0.25]]))

    with intercepted(change):
        assert "columns changed while" in sandbox.run(1)["t"].message
    assert sandbox.run(1)["t"].new == 1
    assert sandbox.warehouse.value("select v from ods.t_hist") == 0.25


@pytest.mark.redshift
def test_the_audit_holds_a_table_too_wide_for_one_varchar(sandbox):
    columns = ", ".join(f"1 as column_{number:050}" for number in range(400))
    sandbox.write("models/t_hist.sql", history_model(f"select 1 as id, {columns}", unique_key="id"))
    sandbox.run(1)
    assert sandbox.warehouse.value("select column_state_2 from ods.elt_loads")
    result = sandbox.run(2)["t"]
    assert (counts(result), result.message) == ((0, 0, 0, 1), None)


@pytest.mark.redshift
def test_what_the_planner_of_redshift_refuses_is_not_sent(sandbox):
    """A window over a column that it can see is constant, and a full join with a SUPER value."""
    select = "select id, 7 as fixed, json_parse('[1]') as doc from raw.t"
    sandbox.write("models/t_hist.sql", history_model(select))
    sent = []
    for number, rows in enumerate([[[1], [1], [2]], [[1], [2], [3]]], 1):
        sandbox.warehouse.execute(table_sql("raw.t", "id int", rows))
        with intercepted(lambda _, sql, __: sent.append(" ".join(sql.split()))):
            result = sandbox.run(number)["t"]
    assert counts(result) == (1, 0, 1, 2)
    assert [sql for sql in sent if "partition by" in sql]
    assert not [sql for sql in sent if "partition by" in sql and "as fixed" in sql]
    assert not [sql for sql in sent if "full join" in sql]


@pytest.mark.standin
def test_a_new_project_parses_without_a_deprecation(engine, tmp_path, monkeypatch):
    """Under the profile that init writes, with the demo's stubs."""
    assert not init(tmp_path, engine).warnings
    for name in re.findall(r"env_var\('(\w+)'\)", (tmp_path / "profiles.yml").read_text()):
        monkeypatch.setenv(name, "dummy")
    for folder in ("models", "seeds", "snapshots"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    events = []
    command = ["parse", "--show-all-deprecations", "--warn-error"]
    Project(tmp_path)._dbt.invoke(command, lambda event: events.append(event.info.name))
    assert events
    assert [name for name in events if "Deprecat" in name] == []
