"""Dated files keep loading after a rename, or after the audit table or the lake is lost."""

import shutil

import pytest

from support.projects import statuses
from support.sources import LakeView, discover, put

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

TABLES = {
    "full": {},
    "delta": {"load": "incremental"},
    "feed": {"load": "events", "changed_at": "at", "columns": {"at": "date"}},
}


def deliver(sandbox, *numbers):
    for n in numbers:
        text = f"id,v,at\n1,v{n},2024-01-0{n}\n"
        put(sandbox, {f"in/{table}/2024-01-0{n}.csv": text for table in TABLES})


def rename(sandbox):
    warnings = "".join(configure(sandbox, prefix="s_new_").warnings)
    assert "rename that table before the next run, and s_feed_log too." in warnings
    for name in [*(f"{table}_hist" for table in TABLES), "feed_log"]:
        sandbox.warehouse.execute(f"alter table ods.s_{name} rename to s_new_{name}")
    return "new_"


def lose_audit(sandbox):
    sandbox.warehouse.execute("drop table ods.elt_loads")


def lose_lake(sandbox):
    shutil.rmtree(sandbox.root / "lake")
    sandbox.run(land_only=True)


def configure(sandbox, **more):
    sandbox.write(
        "elt.yml", {"sources": {"s": {"path": "in", "key": "id", "tables": TABLES, **more}}}
    )
    return sandbox.project.discover()


@pytest.mark.parametrize("event", [rename, lose_audit, lose_lake])
def test_dated_files_keep_loading(event, sandbox):
    deliver(sandbox, 1, 2)
    configure(sandbox)
    sandbox.run()
    prefix = event(sandbox) or ""
    for number in (3, 4):
        deliver(sandbox, number)
        assert set(statuses(sandbox.run()).values()) == {"loaded"}
    expected = [("1", f"v{n}", n, n + 1 if n < 4 else None) for n in range(1, 5)]
    assert [sandbox.versions(prefix + table) for table in TABLES] == [expected] * 3
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    assert LakeView(sandbox).keys(f"{prefix}full", "landing") == []
    assert {undone.status for _ in range(2) for undone in sandbox.undo().values()} == {"undone"}
    assert [len(sandbox.versions(prefix + table)) for table in TABLES] == [2] * 3


def test_a_late_file_that_has_landed_is_cleared_by_moving_it_away(sandbox):
    put(sandbox, {f"in/t/2024-01-0{n}.csv": "id,v\n1,a\n" for n in (1, 3)})
    discover(sandbox, path="in", key="id")
    sandbox.run()
    put(sandbox, {f"in/t/2024-01-0{n}.csv": "id,v\n1,b\n" for n in (2, 4)})
    lose_lake(sandbox)
    assert "2024-01-02.csv was never loaded" in sandbox.run()["t"].message
    (sandbox.root / "in/t/2024-01-02.csv").unlink()
    assert sandbox.run()["t"].changed == 1
