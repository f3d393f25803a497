"""load: append adds each dated file's rows once, whatever happens to the project."""

import os
import re
import shutil
from collections import Counter

import pytest

from elt_dbt import ConfigError
from elt_dbt.project import Project
from support.marks import long_on
from support.projects import OPEN, by_name, counts, day, model, outcome, statuses, warnings_of
from support.sources import discover, put
from support.statements import intercepted

pytestmark = pytest.mark.needs("time")

APPEND = {"load": "append"}


def deliver(sandbox, number, **tables):
    """Writes the day's file for each table. Each word of a table's text becomes a row."""
    for table, rows in tables.items():
        text = "\n".join(["id,v", *rows.split(), ""])
        put(sandbox, {f"in/{table}/2024-01-0{number}.csv": text})


def added(*numbers):
    """The versions of the row 1,a that the files of these days add."""
    return [("1", "a", number, None) for number in numbers]


def open_rows(sandbox, table):
    return [(id, v) for id, v, _, end in sandbox.versions(table) if not end]


@long_on("postgres", "snowflake", "redshift", "synapse")
def test_every_row_is_added_unless_its_key_is_already_open(sandbox, readable_lake):
    deliver(sandbox, 1, t="7,ash 7,ash", keyed="1,a 1,a")
    deliver(sandbox, 2, t="7,ash 8,elm", keyed="1,a 2,b")
    tables = {"keyed": {"key": "id"}}
    discover(sandbox, readable_lake, path="in", load="append", tables=tables)
    sandbox.run(1)
    sent = []
    with intercepted(lambda node, sql, connection: sent.append((node, sql))):
        results = sandbox.run(2)
    assert (counts(results["t"]), counts(results["keyed"])) == ((2, 0, 0, 0), (1, 0, 0, 1))
    joins = {node: "as kept" in sql for node, sql in sent if "as indicator" in sql}
    assert joins == {"s_t_hist": False, "s_keyed_hist": True}

    deliver(sandbox, 3, t="", keyed="2,B 3,c")
    results = sandbox.run(3)
    assert statuses(results) == {"t": "loaded", "keyed": "refused"}
    assert "closes no version: id = 2. correct" in results["keyed"].message.lower()
    assert sandbox.versions("t") == [
        *[("7", "ash", n, None) for n in (1, 1, 2)],
        ("8", "elm", 2, None),
    ]
    assert sandbox.versions("keyed") == [("1", "a", 1, None), ("2", "b", 2, None)]
    assert set(statuses(sandbox.verify(source=True)).values()) == {"ok"}


@pytest.mark.duckdb
def test_columns_come_and_go_and_nothing_is_closed(sandbox):
    files = {
        "1.jsonl": '{"id": 1, "v": "a"}\n{"id": 0, "v": "total"}',
        "2.jsonl": '{"id": 1, "v": "a", "w": "new"}',
        "3.jsonl": '{"id": 1.5, "v": "a"}',
    }
    put(sandbox, {f"in/t/2024-01-0{name}": text for name, text in files.items()})
    deliver(sandbox, 1, empty_at_first="", feeds="1,a")
    deliver(sandbox, 2, empty_at_first="1,a", feeds="1,a 2,b")
    deliver(sandbox, 1, marked="1,a", timed="1,a", watermarked="1,a", lossy="1,a")
    senseless = {
        "marked": {"deleted_when": "v = 'x'"},
        "timed": {"changed_at": "v"},
        "watermarked": {"watermark": "v"},
        "lossy": {"detect_deletes": False},
    }
    tables = {"t": {"skip_when": "v = 'total'"}, "feeds": {"key": "id"}, **senseless}
    found = discover(sandbox, path="in", load="append", watermark="id", tables=tables)
    assert (found["t"].key, found["t"].key_origin) == ([], "append")
    dimension = {"materialized": "dimension_t2", "unique_key": "id"}
    select = "select * from {{ ref('s_feeds_hist') }}"
    sandbox.write("models/d.sql", model(select, **dimension, meta={"elt_from_history": True}))
    planned, results = sandbox.plan(select="s_t_hist"), sandbox.run()
    assert outcome(planned["t"])[:2] == outcome(results["t"])[:2] == ("loaded", (3, 0, 0, 0))
    assert sandbox.warehouse.rows(
        "select id::double, w, valid_from, valid_to from ods.s_t_hist order by 3"
    ) == [(1, None, day(1), OPEN), (1, "new", day(2), OPEN), (1.5, None, day(3), OPEN)]
    assert sandbox.versions("empty_at_first") == added(2)
    assert sandbox.warehouse.rows("select id, valid_from from ods.d order by 1") == [
        ("1", day(1)),
        ("2", day(2)),
    ]
    for table, (setting,) in senseless.items():
        assert f"{setting} has no meaning under load: append" in results[table].message


@pytest.fixture
def two_days(sandbox):
    """All files have the same row, so the dates reveal a file that is added twice or skipped."""
    deliver(sandbox, 1, t="1,a")
    discover(sandbox, path="in", load="append")
    sandbox.run()
    sandbox.warehouse.save()
    deliver(sandbox, 2, t="1,a")
    sandbox.run()
    return sandbox


def as_if_killed_before_the_archive(sandbox, number):
    (batch,) = (sandbox.root / f"lake/s_t/default/archive/2024-01-0{number}").iterdir()
    os.renames(batch, sandbox.root / "lake/s_t/default/landing/latest")


@pytest.mark.duckdb
def test_no_file_is_added_twice(two_days):
    sandbox = two_days
    as_if_killed_before_the_archive(sandbox, 2)
    assert sandbox.dbt("build")["s_t_hist"].message == "skipped"
    assert sandbox.run()["t"].status == "skipped"

    as_if_killed_before_the_archive(sandbox, 2)
    sandbox.warehouse.execute("drop table ods.elt_loads")
    assert "the history has a change at 2024-01-02" in sandbox.dbt("build")["s_t_hist"].message
    deliver(sandbox, 4, t="1,a")
    assert [sandbox.run(land_only=True)["t"].status for _ in range(2)] == ["landed", "skipped"]
    assert sandbox.run(load_only=True)["t"].new == 1
    assert sandbox.backfill()["t"].status == "skipped"
    assert sandbox.versions("t") == added(1, 2, 4)


@pytest.mark.duckdb
def test_no_file_is_skipped(two_days):
    sandbox = two_days
    sandbox.warehouse.restore()
    (sandbox.root / "in/t/2024-01-02.csv").unlink()
    deliver(sandbox, 4, t="1,a")
    sandbox.run()
    assert sandbox.versions("t") == added(1, 2, 4)

    sandbox.warehouse.execute("delete from ods.s_t_hist where valid_from = '2024-01-04'")
    deliver(sandbox, 5, t="1,a")
    sandbox.warehouse.execute(re.search("run: (delete .*?);", sandbox.run()["t"].message)[1])
    sandbox.run()
    assert sandbox.versions("t") == added(1, 2, 4, 5)

    sandbox.warehouse.execute("drop table ods.elt_loads")
    deliver(sandbox, 3, t="1,a")
    assert "2024-01-03.csv was never loaded" in sandbox.run()["t"].message
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    sandbox.backfill()
    assert sandbox.versions("t") == added(1, 2, 3, 4, 5)


@pytest.mark.duckdb
@pytest.mark.long
def test_a_corrected_file_replaces_its_rows_after_an_undo(two_days):
    sandbox = two_days
    deliver(sandbox, 2, t="2,b 2,b")
    assert [problem.message for problem in sandbox.verify(source=True)["t"].problems] == [
        "The source has 2 rows that the table lacks.",
        "The table has 1 row that the source lacks.",
    ]
    (warning,) = warnings_of(sandbox.project.run())
    assert "run elt-dbt undo --select s_t_hist until that load is taken back" in warning
    sandbox.undo("s_t_hist")
    assert sandbox.verify(source=True)["t"].status == "ok"
    sandbox.run()
    assert sandbox.versions("t") == [*added(1), *[("2", "b", 2, None)] * 2]
    assert counts(sandbox.status()["t"]) == (2, 0, 0, 0)
    assert sandbox.project.show("t", start=day(1)).total == 2


@pytest.mark.duckdb
@pytest.mark.long
def test_no_later_file_makes_up_for_a_missing_one(sandbox):
    """Each file repeats all earlier keys, which would fill the gap in any other load mode."""
    for number in (1, 2, 3):
        rows = " ".join(f"{id},a" for id in range(number))
        deliver(sandbox, number, keyed=rows, was_full=rows, expires=rows)
    tables = {"keyed": APPEND, "expires": APPEND | {"retention_days": 1}}
    discover(sandbox, {"retention_days": 0}, path="in", key="id", tables=tables)
    (warning,) = warnings_of(sandbox.project.run())
    assert "s_expires_hist: retention_days has removed the batch of 2024-01-02" in warning

    discover(sandbox, {"retention_days": 0}, path="in", key=[], load="append")
    shutil.rmtree(sandbox.root / "in")
    for table in ("keyed", "was_full"):
        shutil.rmtree(sandbox.root / f"lake/s_{table}/default/archive/2024-01-02")
        sandbox.warehouse.execute(f"drop table ods.s_{table}_hist")
    results = sandbox.backfill()
    for table in ("keyed", "was_full"):
        assert "builds on the load of 2024-01-02" in results[table].message
    sandbox.backfill(allow_gaps=True)
    for table in ("keyed", "was_full"):
        assert Counter(start for _, _, start, _ in sandbox.versions(table)) == {1: 1, 3: 3}


@pytest.mark.duckdb
@pytest.mark.long
def test_a_table_changes_to_append_and_back(sandbox):
    feed = {"load": "events", "key": "id", "changed_at": "v", "columns": {"v": "date"}}
    delta = {"load": "incremental"}
    varying = {"load": "{{ var('mode') }}"}
    loads = {
        "full": ({}, APPEND, {}),
        "keyless": ({"key": []}, APPEND, {"key": []}),
        "delta": (delta, APPEND | {"key": "id"}, delta | {"key": "id"}),
        "varying": (varying, varying, varying),
        "feed": (feed, APPEND, feed),
        "to_feed": (APPEND, feed, APPEND),
    }
    row = ("1", "2024-01-01")

    def load(number, mode, rows):
        deliver(sandbox, number, **dict.fromkeys(loads, rows))
        source = {"path": "in", "tables": {t: each[number - 1] for t, each in loads.items()}}
        sandbox.write("elt.yml", {"vars": {"mode": "full"}, "sources": {"s": source}})
        keys = {table.table: table.key for table in sandbox.project.discover().tables}
        return keys, by_name(Project(sandbox.root, vars={"mode": mode}).run())

    assert load(1, "full", "1,2024-01-01")[0]["full"] == ["id"]
    sandbox.warehouse.save()
    keys, results = load(2, "append", "1,2024-01-01")
    assert keys["full"] == []
    assert [open_rows(sandbox, t) for t in ("full", "keyless", "varying")] == [[row, row]] * 3
    assert counts(results["delta"]) == (0, 0, 0, 1)
    assert counts(results["feed"]) == (1, 0, 0, 0)
    assert "The feed begins after 2024-01-01" in results["to_feed"].message

    results = load(3, "full", "1,2024-01-01")[1]
    assert "The key is not unique among the history's open rows" in results["full"].message
    assert sandbox.versions("keyless") == [(*row, 1, None), (*row, 2, 3)]
    assert counts(results["delta"]) == (0, 0, 0, 1)
    assert len(open_rows(sandbox, "to_feed")) == 2

    sandbox.warehouse.restore()
    warnings = "".join(sandbox.project.run(select="s_keyless_hist").warnings)
    assert "first loaded under load: append, and now under full" in warnings


@pytest.mark.duckdb
def test_append_refuses_a_landing_that_is_not_from_a_dated_file(sandbox):
    put(sandbox, {f"in/{table}.csv": "id,v\n1,a\n" for table in ("landed", "edited")})
    discover(sandbox, path="in", key=[])
    sandbox.run(1, land_only=True)
    stub = "models/elt/s/s_edited_hist.sql"
    sandbox.write(stub, sandbox.read(stub).replace("meta={", "meta={'elt_load': 'append', "))
    source = {"path": "in", "key": [], "tables": {"landed": APPEND}}
    sandbox.write("elt.yml", {"sources": {"s": source}})
    assert "s.landed will be refused: load: append" in sandbox.project.discover().warnings[0]
    for result in sandbox.run(load_only=True).values():
        assert (result.status, "is not of a dated file" in result.message) == ("refused", True)
    discover(sandbox, path="in", key=[])
    sandbox.run(load_only=True)
    assert sandbox.versions("landed") == added(1)


@pytest.mark.duckdb
@pytest.mark.parametrize(
    "source", [{"schema": "raw"}, {"url": "sqlite://"}, {"python": "a:b"}], ids=str
)
def test_only_a_file_source_accepts_append(sandbox, source):
    for where in (APPEND, {"tables": {"t": APPEND}}):
        with pytest.raises(ConfigError, match="load: append takes only dated files"):
            discover(sandbox, **source, **where)


@pytest.mark.duckdb
def test_an_adopted_history_loads_later_files_and_refuses_a_mapped_write(sandbox):
    sandbox.warehouse.execute(
        "create table raw.old as select '1' as id, 'a' as v, valid_from::timestamp as valid_from,"
        " null::timestamp as valid_to from (values ('2024-01-01'), ('2024-01-02')) t(valid_from)"
    )
    for number in (1, 2, 3):
        deliver(sandbox, number, t="1,a")
    discover(sandbox, path="in", load="append")
    adopted = sandbox.project.adopt("t", from_table="raw.old")
    assert "Files dated up to 2024-01-02 00:00:00 UTC count as loaded" in adopted.message
    assert counts(adopted.next_load) == (1, 0, 0, 0)
    sandbox.run()
    assert sandbox.versions("t") == added(1, 2, 3)

    shutil.rmtree(sandbox.root / "models/elt")  # so that only the audit knows the table
    meta = {"elt_action": "insert", "elt_target": "ods.s_t_hist"}
    sandbox.write("models/m.sql", model("select '2' as id", materialized="elt_map", meta=meta))
    assert "only its own loads may write" in sandbox.dbt("build")["m"].message
