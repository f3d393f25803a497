"""as_snapshot, against real dbt snapshots and their adoption."""

from collections import Counter
from datetime import datetime

import pytest

from support.clouds import CLOUDS
from support.marks import on_real_engines
from support.projects import assert_built, day, history_model, model, write_examples
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

COLUMNS = "id int, code varchar(9), v varchar(9), valid_from int, changed date, seen_at timestamp"
CHECK = {"strategy": "check", "check_cols": ["v"]}
OWN = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"]
RENAMED = dict(zip(OWN, ["version_id", "seen", "began", "ended"], strict=True))
MOMENT = "2024-01-01 08:30:00.120"
FIRST = [[1, "a", "x", 5, "2024-01-01", MOMENT], [2, "b", None, 6, "2024-01-01", day(1)]]
SECOND = [[1, "a", "y", 5, "2024-01-02", day(2)], [3, "c", "z", 7, "2024-01-02", day(2)]]


def strategy(engine):
    """A stand-in's clock changes its zone, so its snapshots take their times from a column."""
    return {"strategy": "timestamp", "updated_at": "seen_at"} if engine in CLOUDS else CHECK


def reading(history, arguments="", materialized="table"):
    select = f"select * from {{{{ elt_dbt.as_snapshot(ref('{history}'), {arguments}) }}}} as v"
    return model(select, materialized=materialized)


def write_snapshot(sandbox, name, **config):
    body = model("select * from raw.t", **config)
    sandbox.write(f"snapshots/{name}.sql", f"{{% snapshot {name} %}}{body}{{% endsnapshot %}}")


def take_snapshots(sandbox, *states):
    for rows in states:
        sandbox.warehouse.execute(table_sql("raw.t", COLUMNS, rows))
        assert_built(sandbox.dbt("snapshot"))


def adopt(sandbox, history, snapshot):
    result = sandbox.project.adopt(history, from_table=snapshot, timezone="UTC")
    assert result.status == "adopted", result.message


def rows_of(sandbox, table):
    return Counter(sandbox.warehouse.rows(f"select * from ods.{table}"))


def test_a_snapshot_is_replaced_only_once_it_is_adopted(sandbox, engine):
    warehouse = sandbox.warehouse
    # Synapse's snapshots take no list.
    key = "concat(id, '-', code)" if engine == "synapse" else ["id", "code"]
    write_snapshot(sandbox, "snap", unique_key=key, **strategy(engine))
    write_snapshot(sandbox, "other", unique_key="id", **CHECK)
    sandbox.write(
        "models/t_hist.sql", history_model("select * from raw.t", unique_key=["id", "code"])
    )
    take_snapshots(sandbox, FIRST)
    before = {name: rows_of(sandbox, name) for name in ("snap", "other")}
    names = warehouse.columns("ods", "snap")
    adopt(sandbox, "t_hist", "snap")
    for name in before:
        (sandbox.root / f"snapshots/{name}.sql").unlink()
    given = f"unique_key={key!r}" if engine == "synapse" else ""
    sandbox.write("models/snap.sql", reading("t_hist", given, "view"))
    sandbox.write("models/other.sql", reading("t_hist", given))
    sandbox.write("models/unkeyed.sql", reading("t_hist", "unique_key=[]"))
    results = sandbox.dbt("run", "--exclude", "t_hist")
    assert (results["snap"].status, results["unkeyed"].status) == ("success", "success"), results
    assert "has a snapshot's columns and 2 versions that" in results["other"].message
    assert {name: rows_of(sandbox, name) for name in before} == before
    assert warehouse.columns("ods", "snap") == names
    assert len(set(warehouse.rows("select dbt_scd_id from ods.unkeyed"))) == 2


@pytest.mark.long
def test_the_example_in_the_docs(sandbox, engine):
    write_snapshot(sandbox, "orders_snapshot", unique_key="id", **strategy(engine))
    reader = model("select * from {{ ref('orders_snapshot') }}", materialized="table")
    sandbox.write("models/reader.sql", reader)
    # Synapse's stand-in has no MERGE, with which a snapshot is changed.
    take_snapshots(sandbox, FIRST, *([] if engine == "synapse" else [[SECOND[0], FIRST[1]]]))
    before = rows_of(sandbox, "orders_snapshot")
    sandbox.warehouse.execute("create table raw.orders as select * from raw.t")
    sandbox.write(
        "elt.yml", {"sources": {"shop": {"schema": "raw", "key": "id", "exclude": ["t"]}}}
    )
    sandbox.project.discover()
    adopt(sandbox, "shop_orders_hist", "orders_snapshot")
    (sandbox.root / "snapshots/orders_snapshot.sql").unlink()
    write_examples(sandbox, "guides/querying-history.md", "orders_snapshot")
    assert_built(sandbox.dbt("run"))
    assert rows_of(sandbox, "reader") == before == rows_of(sandbox, "orders_snapshot")


@pytest.mark.long
@on_real_engines
def test_a_snapshots_configs_give_its_rows(sandbox):
    by_date = {"strategy": "timestamp", "updated_at": "changed"}
    cases = {
        "turned": {"unique_key": ["code", "id"], "hard_deletes": "invalidate"},
        "computed": {"unique_key": "id || '-' || code"},
        "dated": {"unique_key": "id", **by_date},
        "named": {
            "unique_key": "id",
            "hard_deletes": "new_record",
            "dbt_valid_to_current": "cast('9999-12-31' as timestamp)",
            "snapshot_meta_column_names": RENAMED | {"dbt_is_deleted": "gone"},
        },
    }
    for name, config in cases.items():
        write_snapshot(sandbox, name, **(config if "strategy" in config else CHECK | config))
        history = history_model("select * from raw.t", unique_key=["id", "code"])
        sandbox.write(f"models/{name}_hist.sql", history)
    take_snapshots(sandbox, FIRST, SECOND)
    before = {}
    for name, config in cases.items():
        adopt(sandbox, f"{name}_hist", name)
        before[name] = rows_of(sandbox, name)
        given = {k: v for k, v in config.items() if k not in ("strategy", "hard_deletes")}
        (sandbox.root / f"snapshots/{name}.sql").unlink()
        sandbox.write(f"models/{name}.sql", reading(f"{name}_hist", f"**{given}"))
    before["named"] = Counter(row[:-1] for row in before["named"] if row[-1] == "False")
    before["dated"] = Counter(
        (*row[:-3], *(date and datetime(*date.timetuple()[:3]) for date in row[-3:]))
        for row in before["dated"]
    )
    assert_built(sandbox.dbt("run", "--exclude", "*_hist"))
    assert {name: rows_of(sandbox, name) for name in cases} == before
    assert sandbox.warehouse.columns("ods", "named")[-4:] == list(RENAMED.values())

    # A change that leaves updated_at as it was still gets an id of its own.
    sandbox.warehouse.execute("update raw.t set v = 'w' where id = 1")
    assert_built(sandbox.dbt("run", "--select", "+dated"))
    ids = sandbox.warehouse.rows("select dbt_scd_id from ods.dated where id = 1")
    assert len(ids) == len(set(ids)) == 3


@pytest.mark.long
def test_without_a_key_ids_are_unique_and_last(sandbox):
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t"))
    sandbox.write("models/reader.sql", reading("t_hist"))
    found = []
    for number, columns, rows in [
        (1, "v varchar(9)", [["a"], ["a"], ["A"], [None], [""]]),
        (2, "v varchar(9), indicator int", [["a", None], ["A", None], [None, None], ["0", 1]]),
    ]:
        sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
        assert_built(sandbox.dbt("run", "--vars", f"elt_as_of: {day(number)}"))
        found.append(dict(sandbox.warehouse.rows("select dbt_scd_id, v from ods.reader")))
    assert [len(ids) for ids in found] == [5, 6]
    assert found[0].items() < found[1].items()
    assert sandbox.warehouse.columns("ods", "reader") == ["v", "indicator", *OWN]


# The columns of the table in the model's place, its row, the arguments, and words of the error.
DATED = "dbt_valid_from timestamp, dbt_valid_to timestamp"
CASES = {
    "unadopted": (DATED, [day(2), None], "", "1 version that"),
    "one_more": (DATED, [day(1), None], "", "1 version that"),
    "undated": ("dbt_scd_id text, began timestamp", ["x", day(1)], "", "2 versions that"),
    "renamed": (
        "began timestamp",
        [day(2)],
        "snapshot_meta_column_names={'dbt_valid_from': 'began'}",
        "1 version that",
    ),
    "timeless": (DATED, [day(2), day(2)], "", None),
    "given_up": (DATED, [day(2), None], "protect_snapshot=false", None),
    "no_snapshot": ("id int", [1], "", None),
    "no_key": ("id int", [1], "unique_key='nr'", "has no column nr"),
    "no_time": ("id int", [1], "updated_at='id'", "a date or a timestamp"),
    "typo": ("id int", [1], "snapshot_meta_column_names={'id': 'x'}", "mapping from any of"),
    "clash": ("id int", [1], "snapshot_meta_column_names={'dbt_scd_id': 'ID'}", "two columns"),
}


@pytest.mark.duckdb
def test_what_stops_a_model(sandbox):
    warehouse = sandbox.warehouse
    sandbox.write("models/t_hist.sql", history_model("select 1 as id", unique_key="id"))
    sandbox.write("models/plain.sql", "select * from {{ ref('t_hist') }}")
    sandbox.write("models/of_plain.sql", reading("plain"))
    warehouse.execute("create schema ods")
    for name, (columns, row, arguments, _) in CASES.items():
        copies = 2 if name in ("one_more", "undated") else 1
        warehouse.execute(table_sql(f"ods.{name}", columns, [row] * copies))
        sandbox.write(f"models/{name}.sql", reading("t_hist", arguments))
    before = warehouse.read_schema("ods", tuple(CASES))
    results = sandbox.dbt("run", "--vars", "elt_as_of: 2024-01-01")
    after = warehouse.read_schema("ods", tuple(CASES))
    for name, (*_, words) in CASES.items():
        assert (words or "OK") in results[name].message, name
        assert (after[name] == before[name]) == bool(words), name
    assert "its key is unknown" in results["of_plain"].message

    # --empty hides the history's rows from the model, but not from the check.
    results = sandbox.dbt("run", "--empty", "--select", "unadopted timeless")
    assert (results["unadopted"].status, results["timeless"].status) == ("error", "success")
