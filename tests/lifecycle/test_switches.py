"""A history that switches to load: events and back, through losses, undos and rebuilds."""

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import OPEN, by_name, day, history_model, model, statuses, warnings_of
from support.sources import discover, put
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

COLUMNS = "id int, v varchar(9), seen timestamp"


def load(sandbox, number, **modes):
    """Loads the day's row, whose change time is that day, into each table under its mode."""
    sandbox.warehouse.execute(table_sql("raw.t", COLUMNS, [[1, f"v{number}", day(number)]]))
    for name, mode in modes.items():
        meta = {"elt_load": mode, "elt_changed_at": "seen"}
        text = history_model("select * from raw.t", unique_key="id", meta=meta)
        sandbox.write(f"models/s_{name}_hist.sql", text)
    return sandbox.run(number)


def chain(*numbers):
    """The versions of the one row, if it changed on each of these days."""
    ends = [*numbers[1:], None]
    return sorted(("1", f"v{n}", n, end) for n, end in zip(numbers, ends, strict=True))


@long_on("postgres", *CLOUDS)
def test_a_feed_keeps_earlier_versions_after_a_loss_of_the_audit(sandbox):
    lives = {
        "begun": ["full", "events", "events", "events"],
        "ended": ["events", "full", "events", "events"],
        "ended_unaudited": ["events", "events", "full", "events"],
        "logless": ["full", "full", "events", "events"],
    }
    for number in range(1, 5):
        if number > 2:
            sandbox.warehouse.execute("drop table ods.elt_loads")
        results = load(sandbox, number, **{name: life[number - 1] for name, life in lives.items()})
    assert "load once with load: incremental" in results.pop("logless").message
    assert {name: sandbox.versions(name) for name in results} == dict.fromkeys(
        results, chain(1, 2, 3, 4)
    )
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    assert sandbox.warehouse.rows(
        "select distinct format_version from ods.elt_loads where status = 'loaded'"
    ) == [(2,)]
    sandbox.undo()
    assert [sandbox.versions(name) for name in results] == [chain(1, 2, 3)] * 3
    load(sandbox, 5, logless="incremental")
    load(sandbox, 6, logless="events")
    assert [sandbox.versions(name) for name in results] == [chain(1, 2, 3, 5, 6)] * 3
    assert sandbox.versions("logless") == chain(1, 2, 5, 6)


@pytest.mark.duckdb
def test_either_mode_works_after_a_switch_is_undone(sandbox):
    load(sandbox, 1, a="full", b="full", c="events", d="events")
    load(sandbox, 2, a="events", b="events", c="full", d="full")
    sandbox.undo()
    results = load(sandbox, 3, a="events", b="full", c="events", d="full")
    assert statuses(results) == dict.fromkeys("abcd", "loaded"), results
    assert [sandbox.versions(name) for name in "abcd"] == [chain(1, 3)] * 4
    assert [name for name in "abcd" if "feed begins" in (results[name].message or "")] == ["a"]
    assert set(statuses(sandbox.verify()).values()) == {"ok"}


@pytest.mark.duckdb
def test_a_feed_continues_an_adopted_history_and_feeds_a_dimension(sandbox):
    old = [[1, "v1", day(1), day(2)], [1, "v2", day(2), None]]
    sandbox.warehouse.execute(
        table_sql("raw.old", "id int, v text, valid_from timestamp, valid_to timestamp", old)
        + table_sql("raw.t", COLUMNS, [[1, "v1", day(1)], [1, "v2", day(2)], [1, "v3", day(3)]])
    )
    sandbox.discover(include=["t"], key="id", load="events", changed_at="seen")
    select = "select id, v, valid_from, valid_to from {{ ref('s_t_hist') }}"
    config = {"materialized": "dimension_t2", "unique_key": "id"}
    sandbox.write("models/dim.sql", model(select, **config, meta={"elt_from_history": True}))
    sandbox.project.adopt("t", from_table="raw.old")
    assert "Only logged 2 change rows" in sandbox.run(4)["t"].message
    assert sandbox.versions("t") == chain(1, 2, 3)
    assert sandbox.warehouse.rows("select v, valid_to from ods.dim order by 1") == [
        ("v1", day(2)),
        ("v2", day(3)),
        ("v3", OPEN),
    ]
    assert statuses(sandbox.verify(source=True)) == {"t": "ok", "dim": "ok"}
    story = sandbox.project.show("t", key={"id": 1}).events
    assert [event.change for event in story] == ["new", "changed", "changed"]


@pytest.mark.duckdb
def test_dated_files_are_rebuilt_in_steps_and_not_loaded_as_changes_again(sandbox):
    def switch(mode):
        timed = {"changed_at": "seen"} if mode == "events" else {}
        table = {"key": "id", "load": mode, "columns": {"seen": "date"}, **timed}
        discover(sandbox, path="in", tables={"t": table})

    def deliver(number, *rows):
        put(sandbox, {f"in/t/2024-01-0{number}.csv": "\n".join(["id,v,seen", *rows, ""])})

    deliver(1, "1,a,", "2,a,2023-12-01")
    switch("append")
    sandbox.run()
    deliver(3, "1,b,2024-01-02", "2,b,2023-12-02")
    switch("events")
    sandbox.run()
    expected = [("1", "a", 1, 2), ("1", "b", 2, None), ("2", "a", 1, 1), ("2", "b", 1, None)]
    assert sandbox.versions("t") == expected

    sandbox.warehouse.execute("drop table ods.s_t_hist")
    rebuilt = sandbox.project.backfill("s")
    assert "rename s_t_log too" in by_name(rebuilt)["t"].message
    assert "rebuild in steps" in "".join(warnings_of(rebuilt))
    switch("append")
    assert sandbox.backfill(as_of=day(1))["t"].status == "loaded"
    switch("events")
    assert sandbox.backfill()["t"].status == "loaded"
    assert sandbox.versions("t") == expected

    sandbox.warehouse.execute("drop table ods.elt_loads")
    assert sandbox.run()["t"].status == "loaded"  # the first file has a row without a time
    assert sandbox.versions("t") == expected


@pytest.mark.duckdb
def test_full_and_captured_landings_load_before_and_after_a_feed(sandbox):
    source = {"name": "lake", "schema": "raw", "tables": [{"name": "t"}]}
    sandbox.write("models/sources.yml", {"sources": [source]})
    meta = {"elt_load": "events", "elt_changed_at": "seen", "elt_staged": True}
    select = "select * from {{ source('lake', 't') }}"
    sandbox.write("models/s_t_hist.sql", history_model(select, unique_key="id", meta=meta))
    landings = {1: "_all", 3: "_changes", 5: "", 7: "_changes", 9: "", 11: "_all"}
    dates = [1, 2, 4, 6, 8, 11]
    for (number, holds), date in zip(landings.items(), dates, strict=True):
        columns, row = COLUMNS, [1, f"v{date}", day(date)]
        if holds == "_changes":
            columns += ", _elt_commit timestamp, _elt_step bigint, _elt_change int"
            row += [day(date), 1, 0]
        name = f"_elt_landing_{day(number):%Y%m%d%H%M%S%f}_0000abcd{holds}"
        sandbox.warehouse.execute(table_sql("raw.t", f"{columns}, {name} int", [[*row, None]]))
        sandbox.dbt("run")
        assert ("s_t_log" in sandbox.warehouse.read_schema("ods")) == (number >= 5)
    assert sandbox.versions("t") == chain(*dates)
    assert statuses(sandbox.verify()) == {"t": "ok"}
    for kept in range(5, 0, -1):
        sandbox.undo("s_t_hist")
        assert sandbox.versions("t") == chain(*dates[:kept])
