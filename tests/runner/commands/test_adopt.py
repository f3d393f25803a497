"""`elt-dbt adopt` imports the past from a dbt snapshot, from dlt, or from any SCD Type 2 table."""

import json
import os
import subprocess
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from elt_dbt import ConfigError
from elt_dbt.cli import app
from support.marks import long_on, on_real_engines
from support.projects import OPEN, REPOSITORY, counts, day, model
from support.sources import discover, postgres_url, put
from support.warehouses import table_sql

# The source at four loads. Values change, also to and from NULL. Keys are deleted, and come back
# with the same value or with a different one.
STATES = [
    {1: "a", 2: "b", 3: "c"},
    {1: "A", 3: "c", 4: None},
    {1: None, 2: "b", 4: "d"},
    {1: "a", 2: "B", 3: "C"},
]
OWN_NAMES = {
    "dbt_valid_from": "began",
    "dbt_valid_to": "ended",
    "dbt_scd_id": "version_id",
    "dbt_updated_at": "seen",
    "dbt_is_deleted": "gone",
}
CHECK = {"strategy": "check", "check_cols": ["v"]}
TIMESTAMP = {"strategy": "timestamp", "updated_at": "updated_at"}
SNAPSHOTS = {
    "check_ignore": CHECK,
    "check_invalidate": {
        **CHECK,
        "hard_deletes": "invalidate",
        "dbt_valid_to_current": "cast('2099-12-31' as timestamp)",
    },
    "check_new_record": {**CHECK, "hard_deletes": "new_record"},
    "time_ignore": {**TIMESTAMP, "dbt_valid_to_current": "cast('9999-12-31' as timestamp)"},
    "time_invalidate": {**TIMESTAMP, "hard_deletes": "invalidate"},
    "time_new_record": {
        **TIMESTAMP,
        "hard_deletes": "new_record",
        "snapshot_meta_column_names": OWN_NAMES,
    },
}
DATED = "id int, v varchar(9), valid_from timestamp, valid_to timestamp"


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def adopt(sandbox, table, old=None, **options):
    return sandbox.project.adopt(table, from_table=old or f"raw.old_{table}", **options)


def versions(sandbox, table, columns="id, v"):
    rows = sandbox.warehouse.rows(f"select {columns}, valid_from, valid_to from ods.s_{table}_hist")
    return sorted(rows, key=lambda row: (row[0], row[-1]))


def as_of(rows, time):
    return [row[:-2] for row in rows if row[-2] <= time < row[-1]]


def assert_sound(sandbox):
    assert {table.status for table in sandbox.verify().values()} == {"ok"}


def write_snapshot(sandbox, name, **config):
    body = model("select * from raw.t", unique_key="id", **config)
    sandbox.write(f"snapshots/{name}.sql", f"{{% snapshot {name} %}}{body}{{% endsnapshot %}}")


def take_snapshots(sandbox):
    assert {result.status for result in sandbox.dbt("snapshot").values()} == {"success"}


@on_real_engines
def test_dbt_snapshots_read_the_same_as_of_every_past_load(sandbox):
    warehouse, rows, seen, past = sandbox.warehouse, {}, {}, []
    for name, config in SNAPSHOTS.items():
        write_snapshot(sandbox, name, **config)
    for state in STATES:
        rows = {
            id: rows[id] if id in rows and rows[id][1] == v else (id, v, now())
            for id, v in state.items()
        }
        columns = "id int, v text, updated_at timestamp"
        warehouse.execute(table_sql("raw.t", columns, rows.values()))
        take_snapshots(sandbox)
        seen |= state
        past.append((now(), sorted(state.items()), sorted(seen.items())))
    warehouse.execute(";".join(f"create view raw.{n} as select * from raw.t" for n in SNAPSHOTS))
    sandbox.discover(key="id", exclude=["t"])
    originals = warehouse.read_schema("ods", tuple(SNAPSHOTS))

    for name in SNAPSHOTS:
        ignores = name.endswith("ignore")
        result = adopt(sandbox, name, name)
        assert (result.status, result.open_rows) == ("adopted", 3 + ignores), result.message
        assert counts(result.next_load) == (0, 0, ignores, 3)
        history = versions(sandbox, name)
        for time, held, with_deleted in past:
            assert as_of(history, time) == (with_deleted if ignores else held), name
        assert warehouse.columns("ods", f"s_{name}_hist") == [
            "id", "v", "updated_at", "valid_from", "valid_to"
        ]  # fmt: skip
    assert_sound(sandbox)

    for name, result in sandbox.run().items():
        assert (counts(result), result.message) == ((0, 0, name.endswith("ignore"), 3), None)
    assert_sound(sandbox)
    assert warehouse.read_schema("ods", tuple(SNAPSHOTS)) == originals


@on_real_engines
def test_a_snapshot_in_local_time_needs_its_time_zone(sandbox):
    sandbox.set_zone("America/Caracas")
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v text", [(1, "a")]))
    write_snapshot(sandbox, "snap", **CHECK)
    before = now()
    take_snapshots(sandbox)
    write_snapshot(sandbox, "snap", **CHECK, enabled=False)
    sandbox.discover(key="id")
    assert "clock, which is at UTC-4," in adopt(sandbox, "t", "snap").message
    result = adopt(sandbox, "t", "snap", timezone="America/Caracas")
    assert before < result.as_of.replace(tzinfo=None) < now()


@pytest.mark.postgres
def test_a_key_that_returns_with_its_old_updated_at_is_refused_and_the_guide_fixes_it(sandbox):
    write_snapshot(sandbox, "snap", **TIMESTAMP, hard_deletes="invalidate")
    for rows in [[(1, "a", day(1))], [], [(1, "a", day(1))]]:
        columns = "id int, status text, updated_at timestamp"
        sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
        take_snapshots(sandbox)
    sandbox.discover(key="id", exclude=["mended"])
    assert "end after the next one of their key begins" in adopt(sandbox, "t", "snap").message
    page = (REPOSITORY / "docs/guides/moving-from-snapshots.md").read_text()
    sandbox.warehouse.execute(page.split("\n```sql")[1].split("```")[0])
    result = adopt(sandbox, "t", "raw.mended")
    assert (result.versions, counts(result.next_load)) == (2, (0, 0, 0, 1))


DLT_LOADS = """
import json, sys
from decimal import Decimal
import dlt

destination = dlt.destinations.postgres(sys.argv[1])
pipeline = dlt.pipeline("old", destination=destination, dataset_name="dlt_data")
merge = {"disposition": "merge", "strategy": "scd2"}
own = {"validity_column_names": ["began", "ended"], "active_record_timestamp": "9999-12-31"}
for state in json.loads(sys.argv[2]):
    rows = [
        {"OrderId": id, "Ship To": v, "price$": Decimal("1.50"), "at": "2024-01-01T12:00:00"}
        for id, v in state
    ]
    pipeline.run(
        [
            dlt.resource(rows, name="usual", write_disposition=merge),
            dlt.resource(rows, name="own", write_disposition=merge | own),
        ]
    )
"""


@pytest.mark.postgres
@pytest.mark.needs("dlt")
def test_dlt_tables_read_the_same_as_of_every_past_load(sandbox, tmp_path):
    warehouse = sandbox.warehouse
    states = json.dumps([list(state.items()) for state in STATES])
    subprocess.run(
        [REPOSITORY / ".venv/dlt/bin/python", "-c", DLT_LOADS, postgres_url(warehouse), states],
        cwd=tmp_path,
        env=os.environ | {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": str(tmp_path)},
        check=True,
    )
    ends = warehouse.rows(
        "select inserted_at at time zone 'UTC' from dlt_data._dlt_loads order by 1"
    )
    columns = '"OrderId" int, "Ship To" varchar(9), "price$" decimal(5,2), at timestamp'
    rows = [(*row, "1.50", "2024-01-01 12:00") for row in STATES[-1].items()]
    warehouse.execute(table_sql("raw.usual", columns, rows) + table_sql("raw.own", columns, rows))
    sandbox.set_zone("Asia/Tokyo")
    sandbox.discover(key="OrderId")
    originals = warehouse.read_schema("dlt_data")

    message = adopt(sandbox, "usual", "dlt_data.usual").message
    assert "no column for pricex" in message
    assert "Only the source has: price$." in message
    for name, dates in {"usual": {}, "own": {"valid_from": "began", "valid_to": "ended"}}.items():
        result = adopt(sandbox, name, f"dlt_data.{name}", rename={"pricex": "price$"}, **dates)
        assert result.ok, result.message
        history = versions(sandbox, name, '"OrderId", "Ship To"')
        assert [as_of(history, end) for (end,) in ends] == [sorted(s.items()) for s in STATES]
    assert_sound(sandbox)
    for result in sandbox.run().values():
        assert (counts(result), result.message) == ((0, 0, 0, 3), None)
    assert_sound(sandbox)
    assert warehouse.read_schema("dlt_data") == originals


def test_inclusive_local_ends_are_converted_and_an_undo_starts_over(sandbox, engine):
    warehouse = sandbox.warehouse
    old = [
        (1, "a", 7, "N", "1900-01-01", "2024-01-31"),
        (1, "b", 7, "N", "2024-02-01", "2024-02-01"),
        (1, "c", 7, "N", "2024-02-02", "2099-12-31"),
        (2, "a", 7, "N", "2024-01-01", "2024-06-30"),
        (2, "a", 7, "Y", "2024-07-01", "2099-12-31"),
    ]
    columns = "id int, v varchar(9), zip int, gone varchar(1), began date, ended date"
    warehouse.execute(table_sql("raw.old_t", columns, old))
    warehouse.execute(table_sql("raw.t", "id int, v varchar(9), zip varchar(9)", [(1, "c", 7)]))
    sandbox.discover(key="id", exclude=["old_*"])
    original = warehouse.read_schema("raw")
    name = warehouse.localize("raw.old_t")
    told = {"valid_from": "began", "valid_to": "ended", "open_end": datetime(2099, 12, 31)}
    told |= {"deleted": "gone"}

    message = adopt(sandbox, "t", name, **told).message
    assert "1 from 1900-01-01 to 2024-01-31, then from 2024-02-01;" in message
    assert "give that step as --inclusive-end" in message
    assert "s_t_hist" not in warehouse.tables("ods")
    assert adopt(sandbox, "t", name, **told, inclusive_end="day").ok
    assert sandbox.undo()["t"].status == "undone"
    assert versions(sandbox, "t") == []

    zone = "W. Europe Standard Time" if engine == "synapse" else "Europe/Berlin"
    result = adopt(sandbox, "t", name, **told, inclusive_end="day", timezone=zone)
    assert (result.versions, result.open_rows) == (4, 1)
    assert counts(result.next_load) == (0, 0, 0, 1), result.next_load.message
    assert versions(sandbox, "t") == [
        (1, "a", datetime(1900, 1, 1), datetime(2024, 1, 31, 23)),
        (1, "b", datetime(2024, 1, 31, 23), datetime(2024, 2, 1, 23)),
        (1, "c", datetime(2024, 2, 1, 23), OPEN),
        (2, "a", datetime(2023, 12, 31, 23), datetime(2024, 6, 30, 22)),
    ]
    assert warehouse.read_schema("raw") == original
    warehouse.execute("insert into raw.t values (2, 'b', null)")
    result = sandbox.run()["t"]
    assert (counts(result), result.message) == ((1, 0, 0, 1), None)
    assert_sound(sandbox)


def case(rows, expected, columns=DATED, source="id int, v varchar(9)", held=None, **options):
    """Describes an old table to adopt, and the source that continues it.

    `rows` are the old table's, with days as numbers, and `held` are the source's. `expected` is
    either a fragment of the refusal or the rows of the history.
    """
    rows = [(*row[:-2], *(day(t) if isinstance(t, int) else t for t in row[-2:])) for row in rows]
    return columns, rows, source, held or [(1, "a")], options.pop("table", {}), options, expected


def plus(column):
    return DATED.replace("valid_from", f"{column}, valid_from")


ONE, KEPT = [(1, "a", 1, None)], [(1, "a", day(1), OPEN)]
CASES = {
    "overlap": case(
        [(1, "a", 1, 3), (1, "b", 2, None), (2, "a", 1, None)],
        "begins: id = 1 from 2024-01-01 to 2024-01-03, then from 2024-01-02. Check",
    ),
    "twice": case([(None, "a", 1, None)] * 2, "begins: id = NULL"),
    "still_open": case(
        [(1, "a", 0, 1, None), (1, "a", 1, 2, None)],
        "end after the next one",
        plus("gone boolean"),
        deleted="gone",
    ),
    "backwards": case(
        [(1, "a", 2, 1), (2, "a", None, 1)], "no start, or end before they start: id = 1"
    ),
    "future": case([(1, "a", 1, "2099-12-31")], "give it as --open-end"),
    "timeless": case([(1, "a", 1, 1)], "has no version"),
    "wrong_step": case(
        [(1, "b", 1, "2024-01-01 23:59:59"), (1, "a", 2, None)],
        "end just before",
        inclusive_end="microsecond",
    ),
    "no_flag": case([(1, "a", day(2), 1, None)], "neither true", plus("gone date"), deleted="gone"),
    "leftover": case([(1, "a", 7, 1, None)], "no column for job,", plus("job int")),
    "no_key": case(ONE, "--rename OLD=id", DATED.replace("id int", "nr int")),
    "respelled": case(
        [(1, "1.5", 1, None)],
        "differently: v = 1.5.",
        DATED.replace("varchar(9)", "float8"),
        held=[(1, "1.50")],
    ),
    "respelled_key": case(
        [(7, "a", 1, None)], "differently: id = 7.", source="id text, v text", held=[("007", "a")]
    ),
    "seconds": case(
        [(1, "b", 1, "2024-01-01 23:59:59"), (1, "a", 2, "9999-12-31 23:59:59")],
        [(1, "b", day(1), day(2)), (1, "a", day(2), OPEN)],
        inclusive_end="second",
    ),
    "gaps": case(
        [(1, "a", 1, 2), (1, "b", 3, 3), (1, "a", 3, None)],
        [(1, "a", day(1), day(2)), (1, "a", day(3), OPEN)],
        allow_gaps=True,
    ),
    "keyless": case(
        [(1, "a", 1, 2), *ONE, *ONE],
        [(1, "a", day(1), day(2)), *KEPT, *KEPT],
        held=[(1, "a")] * 2,
        table={"key": []},
    ),
    "ignored": case([(1, "a", 7, 1, None)], KEPT, plus("job int"), table={"ignore": ["job"]}),
    "long_gone": case(
        [(1, "a", 7, 1, 2), (1, "a", None, 2, None)],
        [(1, "a", day(1), day(2)), (1, "a", day(2), OPEN)],
        plus("job int"),
    ),
    "renamed": case(ONE, KEPT, DATED.replace(" v ", " w "), table={"renamed": {"w": "v"}}),
    "as_text": case(ONE, [("1", "a", day(1), OPEN)], source="id text, v text"),
    "own_flag": case(
        [(1, "a", 0, 1, None), (2, "a", 1, 1, None)],
        KEPT,
        plus("gone boolean"),
        "id int, v text, gone boolean",
        [(1, "a", 0), (2, "a", 1)],
        deleted="gone",
        table={"deleted_when": "gone"},
    ),
    "own_start": case(
        ONE,
        KEPT,
        DATED.replace("valid_from", "updated_at"),
        "id int, v text, updated_at timestamp",
        [(1, "a", day(1))],
        valid_from="updated_at",
        table={"load": "incremental", "watermark": "updated_at"},
    ),
    "reserved": case(
        [(1, "a", day(9), 1, None)],
        KEPT,
        "id int, v text, valid_from date, dbt_valid_from timestamp, dbt_valid_to timestamp",
        "id int, v text, valid_from date",
        [(1, "a", day(9))],
    ),
}


@pytest.fixture(scope="module")
def cases(new_sandbox):
    """One project with a table for each case, and the result of adopting each table."""
    sandbox, tables = new_sandbox(), {}
    for name, (columns, rows, source, held, tables[name], _, _) in CASES.items():
        sandbox.warehouse.execute(
            table_sql(f"raw.old_{name}", columns, rows) + table_sql(f"raw.{name}", source, held)
        )
    sandbox.discover(key="id", exclude=["old_*"], tables=tables)
    return sandbox, {name: adopt(sandbox, name, **each[-2]) for name, each in CASES.items()}


@pytest.mark.duckdb
@pytest.mark.parametrize("name", CASES)
def test_an_old_table_is_adopted_or_refused(cases, name):
    (sandbox, results), expected = cases, CASES[name][-1]
    result = results[name]
    if isinstance(expected, str):
        assert (result.status, expected in result.message) == ("refused", True), result.message
        assert f"s_{name}_hist" not in sandbox.warehouse.tables("ods")
    else:
        assert result.ok, result.message
        assert counts(result.next_load)[:3] == (0, 0, 0)
        assert versions(sandbox, name) == expected


@pytest.mark.duckdb
def test_loads_continue_after_an_adoption(cases):
    sandbox, results = cases
    adopted = [result.name for result in results.values() if result.ok]
    for result in sandbox.run(10, select=adopted).values():
        assert (counts(result)[:3], result.status) == ((0, 0, 0), "loaded")
    assert "has been loaded already" in adopt(sandbox, "gaps").message

    sandbox.warehouse.execute(
        "delete from raw.keyless; insert into raw.keyless values (1, 'a');"
        "insert into raw.own_start values (2, 'new', '2024-01-02'), (3, 'late', '2023-01-01')"
    )
    results = sandbox.run(11, select=["s_keyless_hist", "s_own_start_hist"])
    assert (counts(results["keyless"]), counts(results["own_start"])) == (
        (0, 0, 1, 1),
        (1, 0, 0, 1),
    )
    assert {table.status for table in sandbox.verify(*adopted).values()} == {"ok"}

    sandbox.warehouse.execute(
        "update ods.s_gaps_hist set valid_from = '2024-01-02', valid_to = '2024-01-03'"
        " where valid_to = '2999-12-31'"
    )
    (problem,) = sandbox.verify("s_gaps_hist")["gaps"].problems
    assert problem.message.startswith("Versions that had ended by")


@pytest.mark.duckdb
@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("no_flag", {"valid_to": "gone", "inclusive_end": "second"}, "holds dates. Give day"),
        ("future", {"valid_from": "valid_fro"}, "Did you mean valid_from"),
        ("future", {"valid_to": "v"}, "--valid-to is v, which is VARCHAR"),
        ("future", {"rename": {"id": "v"}}, "id and v would share the name v"),
        ("future", {"old": "raw.future"}, "neither dbt's nor dlt's"),
        ("future", {"timezone": "+02:00"}, "such as Europe/Berlin"),
        ("future", {"inclusive_end": "week"}, "day, second"),
    ],
)
def test_misuse_is_explained(cases, table, options, words):
    with pytest.raises(ConfigError, match=words):
        adopt(cases[0], table, **options)


@pytest.mark.duckdb
def test_a_second_adoption_may_have_other_columns(sandbox):
    old = [(1, "x", "a", day(1), None)]
    sandbox.warehouse.execute(
        table_sql("raw.old_t", DATED.replace("v var", "job text, v var"), old)
        + table_sql("raw.t", "id int, v text", [(1, "a")])
    )
    sandbox.discover(key="id", exclude=["old_*"], tables={"t": {"ignore": ["job"]}})
    assert "The nearest is old_t." in adopt(sandbox, "t", "raw.old_tt").message
    assert adopt(sandbox, "t").ok
    sandbox.undo()
    assert "never alters the original" in adopt(sandbox, "t", "s_t_hist").message
    sandbox.discover(key="id", exclude=["old_*"])
    assert adopt(sandbox, "t", drop=["job"]).ok
    result = sandbox.run()["t"]
    assert (counts(result), result.message) == ((0, 0, 0, 1), None)
    assert versions(sandbox, "t", "id, job, v") == [(1, None, "a", day(1), OPEN)]


@on_real_engines
@long_on("postgres")
def test_files_are_adopted_before_any_run(sandbox):
    columns = "id int, v decimal(9,2), e_mail text, valid_from timestamp, valid_to timestamp"
    old = [(1, "1.5", "@", day(1), day(3)), (1, "2.5", "@", day(3), None)]
    sandbox.warehouse.execute(table_sql("raw.old", columns, old))
    files = {"t.csv": 2.5, "d/2024-01-01.csv": 1.5, "d/2024-01-03.csv": 2.5}
    files |= {"d/2024-01-04.csv": 3.5, "d/2024-01-05.csv": 4.5}
    put(sandbox, {f"in/{name}": f"id,v,E-Mail\n1,{v},@\n" for name, v in files.items()})
    typed = {"columns": {"v": {"type": "decimal(9,2)"}}}
    tables = {"t": {**typed, "load": "incremental", "watermark": "v"}, "d": typed}
    discover(sandbox, path="in", key="id", exclude_columns=["E-Mail"], tables=tables)

    command = ["adopt", "t", "--from", "raw.old", "--json", "--project-dir", str(sandbox.root)]
    document = json.loads(CliRunner().invoke(app, command).stdout)
    assert document.pop("next_load")["identical"] == 1
    assert document == {
        "name": "s_t_hist",
        "status": "adopted",
        "message": "Adopted 2 versions from raw.old.",
        "versions": 2,
        "open_rows": 1,
        "as_of": "2024-01-03T00:00:00Z",
    }
    assert adopt(sandbox, "d", "raw.old").ok
    assert sandbox.warehouse.tables("ods") == [
        "elt_loads", "s_d_diff", "s_d_hist", "s_t_diff", "s_t_hist"
    ]  # fmt: skip
    assert sandbox.warehouse.columns("ods", "s_t_hist") == ["id", "v", "valid_from", "valid_to"]
    assert_sound(sandbox)

    results = sandbox.run()
    assert (counts(results["t"]), results["t"].message) == ((0, 0, 0, 1), None)
    assert [row[1:3] for row in versions(sandbox, "d")] == [
        (Decimal(v), day(n)) for v, n in [("1.5", 1), ("2.5", 3), ("3.5", 4), ("4.5", 5)]
    ]
    assert {result.status for result in sandbox.run().values()} == {"loaded", "skipped"}
    assert_sound(sandbox)
