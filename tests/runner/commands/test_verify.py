"""`elt-dbt status`, and `verify`, which must name the damage that is done to each table."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from support.clouds import CLOUDS
from support.projects import history_model, model
from support.sources import LakeView, discover, put
from support.warehouses import table_sql

DAYS = [[[1, 1], [2, 1], [3, 1]], [[1, 2], [2, 1], [4, 1]], [[1, 3], [2, 1], [3, 1], [4, 1]]]
KINDS = {
    "h": {"materialized": "ods_history", "unique_key": "id"},
    "k": {"materialized": "ods_history"},
    "f": {
        "materialized": "ods_history",
        "unique_key": "id",
        "meta": {"elt_load": "events", "elt_changed_at": "seen"},
    },
    "d": {
        "materialized": "dimension_t2",
        "unique_key": "id",
        "meta": {
            "elt_surrogate_key": "sk",
            "elt_type1_columns": ["seen"],
            "elt_unknown_member": True,
            "elt_backdate_first_version": True,
        },
    },
}
# A name's first letter selects from KINDS: history, keyless, feed or dimension. Each entry has the
# SQL that damages the table, and the checks that must fail, with the keys that they report.
DAMAGE = {
    "h_sound": ("", {}),
    "h_doubled": (
        "insert into {} select * from {} where id = 2",
        {"open_rows": [2], "overlaps": [2], "counts": []},
    ),
    "h_reopened": (
        "update {} set valid_to = '2999-12-31' where id = 1 and v = 1",
        {"open_rows": [1], "overlaps": [1], "counts": []},
    ),
    "h_overlapping": (
        "update {} set valid_to = '2024-01-03' where id = 1 and v = 1",
        {"overlaps": [1], "counts": []},
    ),
    "h_backwards": (
        "update {} set valid_from = valid_to, valid_to = valid_from where id = 1 and v = 2",
        {"ranges": [1], "counts": []},
    ),
    "h_undated": ("update {} set valid_to = null where id = 4", {"ranges": [4]}),
    "h_other_end": ("update {} set valid_to = '9999-12-31' where id = 4", {"ranges": [4]}),
    "h_lost_version": ("delete from {} where id = 1 and v = 2", {"counts": []}),
    "h_closed": ("update {} set valid_to = '2024-02-01' where id = 2", {"dates": [2]}),
    "h_invented": (
        "insert into {} (id, valid_from, valid_to) select 9, '2020-01-01', '2999-12-31'",
        {"counts": []},
    ),
    "h_audit": (
        "update ods.elt_loads set rows_new = 7 where relation = '{}' and load_number = 2",
        {"counts": []},
    ),
    "h_dropped": ("drop table {}", {"table": []}),
    "h_edited": ("update {} set v = 0 where id = 2", {"source": [2]}),
    "k_sound": ("", {}),
    "k_lost": ("delete from {} where id = 2", {"counts": []}),
    "f_sound": ("", {}),
    "f_edited": ("update {} set v = 0 where id = 1 and v = 2", {"log": [1]}),
    "f_lost_change": ("delete from {}_log where id = 2 and _elt_load = 2", {"counts": []}),
    "d_sound": ("", {}),
    "d_shared_key": ("update {} set sk = 2 where id = 3", {"unique_surrogate_key": [2]}),
    "d_gap": ("delete from {} where id = 1 and version = 2", {"continuous_versions": [1]}),
    "d_same_version": (
        "update {} set version = 3 where id = 1 and version = 2",
        {"unique_natural_key": [1], "continuous_versions": [1]},
    ),
    "d_latest": (
        "update {} set is_latest = null where id = 2",
        {"only_highest_version_is_latest": [2]},
    ),
    "d_type1": (
        "update {} set seen = null where id = 1 and version = 1",
        {"type1_columns_agree": [1]},
    ),
    "d_late": (
        "update {} set valid_from = '2020-01-01' where id = 4",
        {"first_version_is_backdated": [4]},
    ),
    "d_no_unknown": ("delete from {} where sk = -1", {"has_unknown_member": []}),
}
ON_CLOUDS = ["h_doubled", "h_closed", "h_edited", "f_edited", "d_sound", "d_gap"]


def test_each_kind_of_damage_is_found(sandbox, engine):
    warehouse, names = sandbox.warehouse, ON_CLOUDS if engine in CLOUDS else list(DAMAGE)
    for name in names:
        columns = "id, v" if name[0] in "hk" else "*"
        sandbox.write(f"models/{name}.sql", model(f"select {columns} from raw.t", **KINDS[name[0]]))
    for number, rows in enumerate(DAYS, 1):
        warehouse.execute(
            table_sql(
                "raw.t", "id int, v int, seen date", [[*row, f"2023-01-0{number}"] for row in rows]
            )
        )
        sandbox.run(number)
    for name in names:
        if DAMAGE[name][0]:
            warehouse.execute(DAMAGE[name][0].replace("{}", f"ods.{name}"))
    found = {
        name: {p.check: [int(*key.values()) for key in p.keys] for p in verdict.problems}
        for name, verdict in sandbox.verify(source=True).items()
    }
    # Of two rows with one version, either may count as the higher.
    found.get("d_same_version", {}).pop("only_highest_version_is_latest", None)
    assert found == {name: DAMAGE[name][1] for name in names}

    if engine == "duckdb":
        assert sandbox.cli("verify", "-s", "h_sound", "h_edited").exit_code == 0
        shown = sandbox.cli("verify", "-s", "h_sound", "h_reopened")
        assert (shown.exit_code, shown.stdout.splitlines()[:7]) == (
            1,
            [
                "h_reopened  damaged",
                "  1 key has more than one open version.",
                "    id = 1",
                "  1 key has versions that overlap.",
                "    id = 1",
                "  Versions that end with the load of 2024-01-02 00:00:00 UTC: 1, where the"
                " audit has 2.",
                "2 tables: 1 ok, 1 damaged.",
            ],
        )


@pytest.mark.duckdb
def test_verify_finds_past_differences_and_ignores_settings_that_are_not_built_yet(sandbox):
    warehouse, feed = sandbox.warehouse, {**KINDS["f"]["meta"], "elt_watermark": "seen"}
    rows = [[1, 1, "2023-01-01"], [1, 3, "2023-03-01"]]
    warehouse.execute(table_sql("raw.t", "id int, v int, seen date", rows))
    models = {
        "f": model("select * from raw.t", **KINDS["f"] | {"meta": feed}),
        "fed": model(
            "select * from {{ ref('f') }}", **KINDS["d"] | {"meta": {"elt_from_history": True}}
        ),
        "d": model(
            "select * from raw.t where v < 3", **KINDS["d"] | {"meta": {"elt_surrogate_key": "sk"}}
        ),
    }
    for name, text in models.items():
        sandbox.write(f"models/{name}.sql", text)
    sandbox.run(1)
    sandbox.write("models/d.sql", model("select * from raw.t where v = 1", **KINDS["d"]))
    warehouse.execute(
        "insert into raw.t values (1, 2, '2023-02-01'); update ods.fed set v = 0 where version = 1"
    )
    verdicts = sandbox.verify(source=True)
    assert {name: [p.message for p in each.problems] for name, each in verdicts.items()} == {
        "d": [],
        "f": ["The source has 1 change row that the log lacks."],
        "fed": ["The source has other values in 1 row."],
    }
    sandbox.write("models/f.sql", model("select * from raw.t", **KINDS["f"]))
    assert "Planned from f as it stands" in sandbox.plan(2)["fed"].message


@pytest.mark.duckdb
def test_the_lake_is_checked_and_extracts_are_compared(sandbox):
    names = ["altered", "missing", "manifest", "emptied", "moved_on", "sound"]
    put(
        sandbox,
        {f"in/{name}.csv": "id,v\n1,a\n" for name in names}
        | {"in/dated/2024-01-01.csv": "id,v\n1,a\n"},
    )
    discover(sandbox, path="in", key="id")
    assert {each.status for each in sandbox.verify().values()} == {"skipped"}
    sandbox.run(1)
    sandbox.run(2)
    lake = LakeView(sandbox)
    lake.store.write(lake.keys("altered")[0], b"other")
    lake.store.delete(lake.keys("missing")[0])
    lake.store.write(lake.keys("manifest")[1], b"{")
    shutil.rmtree(sandbox.root / "lake/s_emptied")
    put(sandbox, {"in/moved_on.csv": "id,v\n2,a\n", "in/dated/2024-01-02.csv": "id,v\n1,b\n"})
    verdicts = sandbox.verify(source=True)
    endings = {
        "altered": [".parquet was altered after it landed."],
        "missing": [".parquet is missing."],
        "manifest": ["manifest.json is damaged."],
        "emptied": ["lacks the batch of the last load."],
        "moved_on": ["1 row that the table lacks.", "1 row that the source lacks."],
    }
    assert verdicts.keys() == {*names, "dated"}
    for name, verdict in verdicts.items():
        for problem, ending in zip(verdict.problems, endings.get(name, []), strict=True):
            assert problem.message.endswith(ending)
    assert (verdicts["dated"].status, verdicts["moved_on"].status) == ("ok", "differs")


def test_status(sandbox, engine):
    warehouse, names = sandbox.warehouse, ["fresh", "gone", "refused", "undone"]
    warehouse.execute("".join(table_sql(f"raw.{name}", "id int", [[1]]) for name in names))
    for name in [*names, "unloaded"]:
        sandbox.write(f"models/{name}.sql", history_model(f"select * from raw.{name}"))

    def status(*flags):
        shown = sandbox.cli("status", "--json", *flags)
        return shown.exit_code, {t["name"]: t for t in json.loads(shown.stdout)["tables"]}

    assert {table["status"] for table in status()[1].values()} == {"unloaded"}
    sandbox.run(1, select=names)
    warehouse.execute("delete from raw.refused; insert into raw.fresh values (2)")
    sandbox.project.run(as_of=datetime.now(UTC) - timedelta(hours=3), select=names)
    sandbox.undo("undone")
    warehouse.execute("drop table ods.gone")
    code, tables = status("--max-age", "4 Hours")
    assert (code, {name: (t["status"], t["stale"], t["new"]) for name, t in tables.items()}) == (
        1,
        {
            "fresh": ("loaded", False, 1),
            "gone": ("missing", True, None),
            "refused": ("refused", True, 1),
            "undone": ("undone", True, 1),
            "unloaded": ("unloaded", True, None),
        },
    )
    assert tables["undone"]["as_of"] == "2024-01-01T00:00:00Z"
    if engine == "duckdb":
        assert [status("-s", "fresh", "--max-age", age)[0] for age in ("170m", "0.2d")] == [1, 0]
        shown = sandbox.cli("status")
        assert (shown.exit_code, shown.stdout.splitlines()[1].split()[4]) == (0, "3h")
        assert "run with --allow-deletes" in shown.stdout
        assert "\n1 stale.\n" in sandbox.cli("status", "-s", "fresh", "--max-age", "1h").stdout
        assert "such as 90m" in sandbox.cli("status", "--max-age", "26").stderr
