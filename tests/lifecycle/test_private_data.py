"""Columns that elt.yml excludes are never stored, and the lake stays out of version control."""

import subprocess

import pytest

from support.projects import by_name, statuses
from support.sources import LakeView, discover, in_sqlite, put
from support.warehouses import table_sql

pytestmark = pytest.mark.duckdb


@pytest.mark.parametrize("kind", ["schema", "url"])
def test_a_stub_that_would_store_what_is_forbidden_is_refused(kind, sandbox):
    def execute(script):
        return (
            {"url": in_sqlite(sandbox, script)}
            if kind == "url"
            else sandbox.warehouse.execute(f"use raw; {script}")
        )

    columns = {
        "has": "id int, ssn int",
        "gains": "id int",
        "lacks": "id int",
        "gone": "id int",
        "rows": "id int",
    }
    script = "".join(
        table_sql(name, own, [[1] * len(own.split(","))]) for name, own in columns.items()
    )
    source = (execute(script) or {"schema": "raw"}) | {"key": "id"}
    discover(sandbox, **source)
    execute("alter table gains add ssn int")
    source |= {
        "exclude_columns": ["SSN"],
        "exclude": ["gone"],
        "tables": {"rows": {"skip_when": "id = 1"}},
    }
    sandbox.write("elt.yml", {"sources": {"s": source}})

    results = sandbox.run(1)
    assert statuses(results) == dict.fromkeys(columns, "refused") | {"lacks": "loaded"}
    assert statuses(sandbox.plan(2)) == statuses(results) | {"lacks": "planned"}
    assert (
        "excludes the column ssn, and this table's stub would store it. Run elt-dbt discover"
        in results["gains"].message
    )
    assert [name for name in sandbox.warehouse.tables("ods") if "lacks" not in name] == [
        "elt_loads"
    ]
    assert LakeView(sandbox).keys("has") == []

    sandbox.project.discover()
    assert set(statuses(sandbox.run(2)).values()) == {"loaded"}
    assert sandbox.warehouse.columns("ods", "s_has_hist") == ["id", "valid_from", "valid_to"]


def test_an_edited_stub_or_a_snapshot_that_stores_an_excluded_column_is_refused(sandbox):
    sandbox.warehouse.execute(
        "".join(table_sql(f"raw.{t}", "id int, ssn int", [(1, 1)]) for t in ("own", "snap"))
    )
    source = {"key": "id", "tables": {"snap": {"method": "snapshot"}}}
    sandbox.discover(**source)
    stub = "models/elt/s/s_own_hist.sql"
    sandbox.write(stub, sandbox.read(stub) + "-- mine")
    sandbox.configure(**source, exclude_columns=["ssn"])
    assert statuses(by_name(sandbox.project.run())) == {"own": "refused", "snap_snap": "refused"}
    assert sandbox.warehouse.tables("ods") == ["elt_loads"]

    sandbox.project.discover()
    results = by_name(sandbox.project.run())
    assert statuses(results) == {"own": "refused", "snap_snap": "loaded"}
    assert "if you have edited the stub, leave the column out there" in results["own"].message
    sandbox.write(stub, sandbox.read(stub).replace("select *", "select id"))
    assert sandbox.project.run().ok


@pytest.mark.needs("git")
@pytest.mark.parametrize("lake", ["lake", "in"])
def test_a_local_lake_hides_only_its_own_files_from_git(lake, sandbox):
    put(sandbox, {"in/t.csv": "id\n1\n"})
    (sandbox.root / ".gitignore").unlink()
    discover(sandbox, {"url": lake}, path="in")
    sandbox.run(land_only=True)
    command = "git init --quiet && git ls-files --others --exclude-standard lake in"
    assert subprocess.check_output(command, shell=True, cwd=sandbox.root, text=True) == "in/t.csv\n"
    assert any((sandbox.root / lake).rglob("*.parquet"))
