"""`elt-dbt undo`. The YAML cases and test_undo_properties.py check the rows that it restores."""

import json

import pytest

from elt_dbt import EltError
from support.marks import long_on, on_real_engines
from support.models import bag
from support.projects import OPEN, by_name, counts, day, history_model, model, warnings_of
from support.sources import LakeView, discover, in_sqlite, put
from support.statements import intercepted
from support.warehouses import table_sql

FEED = {"elt_load": "events", "elt_changed_at": "seen"}


@pytest.mark.duckdb
def test_the_command_asks_and_takes_back_one_batch(sandbox):
    warehouse = sandbox.warehouse
    warehouse.execute("".join(table_sql(f"raw.{name}", "id int, v int", [[1, 1]]) for name in "ab"))
    sandbox.discover(key="id")
    assert "There is no load to take back" in sandbox.cli("undo").stderr
    first = sandbox.project.run(as_of=day(1)).batch
    warehouse.execute("update raw.a set v = 2; insert into raw.b values (1, 2)")
    second, before = sandbox.project.run(as_of=day(2)).batch, warehouse.read_schema("ods")

    declined, unanswered = sandbox.cli("undo", typed="n\n"), sandbox.cli("undo", "--json")
    assert declined.stdout.splitlines() == [
        "Table     Takes back (UTC)  Goes back to      New  Changed  Deleted",
        "s_a_hist  2024-01-02 00:00  2024-01-01 00:00    0        1        0",
        "Nothing was undone.",
    ]
    assert json.loads(unanswered.stdout)["tables"][0]["status"] == "planned"
    assert "give --yes" in unanswered.stderr
    covered = sandbox.cli("undo", "--yes", "--batch", first[:8])
    assert (
        "s_a_hist: A later load, as of 2024-01-02 00:00:00 UTC, builds on this one"
        in covered.stdout
    )
    unknown = sandbox.cli("undo", "--yes", "--batch", "'; --")
    assert [each.exit_code for each in (declined, unanswered, covered, unknown)] == [1, 1, 1, 2]
    assert warehouse.read_schema("ods") == before

    done = sandbox.cli("undo", typed="Y\n")
    kept = done.stdout.splitlines()[3].strip()
    assert sorted(warehouse.rows(f"select * from {kept}")) == [
        (1, 1, day(1), day(2)),
        (1, 2, day(2), OPEN),
    ]
    assert warehouse.rows("select * from ods.s_a_hist") == [(1, 1, day(1), OPEN)]
    assert "taken back already" in sandbox.cli("undo", "--batch", second).stderr
    assert {name: each.back_to for name, each in sandbox.undo(batch=first).items()} == {
        "a": None,
        "b": None,
    }
    assert counts(sandbox.run(1)["a"]) == (1, 0, 0, 0)

    warehouse.execute("delete from raw.a")
    assert sandbox.run(2, select="s_a_hist")["a"].status == "refused"
    assert "The last run was refused" in sandbox.cli("undo", "--yes").stderr


@on_real_engines
@long_on("postgres")
def test_the_next_load_continues_from_the_state_that_undo_restored(sandbox):
    """The next load uses the restored watermark, although the undone loads renamed the key."""
    warehouse = sandbox.warehouse

    def load(number, key, rows, renamed):
        warehouse.execute(
            table_sql(
                "raw.t",
                f"{key} int, v int, seen date",
                [[*row[:2], f"2023-01-0{row[2]}"] for row in rows],
            )
        )
        for name, meta in {"t": {"elt_load": "incremental"}, "f": FEED}.items():
            meta = meta | {"elt_watermark": "seen", "elt_renamed": renamed}
            sandbox.write(
                f"models/{name}_hist.sql",
                history_model("select * from raw.t", unique_key=key, meta=meta),
            )
        return [counts(result) for result in sandbox.run(number).values()]

    load(1, "a", [[1, 1, 1], [2, 1, 2]], {})
    load(2, "b", [[3, 1, 8]], {"a": "b"})
    load(3, "c", [[4, 1, 9]], {"a": "b", "b": "c"})
    assert [sandbox.undo()["t"].back_to.day for _ in range(2)] == [2, 1]
    undos = "select watermark from ods.elt_loads where status = 'undone' order by load_number"
    assert warehouse.rows(undos) == [("2023-01-08",)] * 2 + [("2023-01-02",)] * 2
    rows = [[1, 0, 1], [2, 2, 3], [3, 1, 4]]  # the first lies before the watermark
    assert load(2, "c", rows, {"a": "b", "b": "c"}) == [(1, 1, 0, 0)] * 2
    assert sandbox.undo()["t"].message.endswith("Column c was renamed from b.")
    assert load(2, "c", rows, {"a": "b", "b": "c"}) == [(1, 1, 0, 0)] * 2


@pytest.mark.duckdb
def test_undoing_a_feed_load_needs_every_column_of_its_key(sandbox):
    """A user drops a column by hand: in `shifted` one before the key, in `halved` a key column."""
    warehouse, rows = sandbox.warehouse, [[0, 1, 1, "2023-01-01"], [0, 2, 1, "2023-01-02"]]
    for name in ("shifted", "halved"):
        warehouse.execute(table_sql(f"raw.{name}", "junk int, a int, b int, seen date", rows))
    feed = {"key": ["a", "b"], "load": "events", "changed_at": "seen"}
    sandbox.discover(**feed)
    sandbox.run(1)
    tables = ["raw.shifted", *(f"ods.s_shifted_{role}" for role in ("hist", "log", "diff"))]
    warehouse.execute(
        "".join(f"alter table {table} drop junk;" for table in tables)
        + "alter table raw.shifted rename a to c;"
        "insert into raw.shifted values (1, 1, '2023-01-03');"
        "insert into raw.halved values (1, 1, 1, '2023-01-03')"
    )
    sandbox.discover(**feed, tables={"shifted": {"key": ["c", "b"], "renamed": {"a": "c"}}})
    sandbox.run(2)
    warehouse.execute("alter table ods.s_halved_hist drop a")
    assert [each.status for each in sandbox.undo().values()] == ["refused", "undone"]
    assert warehouse.rows("select c, valid_to from ods.s_shifted_hist order by 1") == [
        (1, OPEN),
        (2, OPEN),
    ]


def test_an_undo_is_all_or_nothing(sandbox):
    warehouse, columns = sandbox.warehouse, "id int, v int, seen date"
    for name, meta in {"t": {}, "f": FEED, "tampered": {}}.items():
        sandbox.write(
            f"models/{name}_hist.sql",
            history_model("select * from raw.t", unique_key="id", meta=meta),
        )
    for number in (1, 2):
        warehouse.execute(table_sql("raw.t", columns, [[1, number, f"2023-01-0{number}"]]))
        sandbox.run(number)
    warehouse.execute("delete from ods.tampered_hist where v = 1")
    tables = ("_hist", "_diff", "_log", "elt_loads")
    before = warehouse.read_schema("ods", tables)

    with intercepted(lambda _, sql, __: sql.replace("(load_number, ", "(no_such_column, ")):
        results = sandbox.undo()
    assert [result.status for result in results.values()] == ["failed", "failed", "refused"]
    assert "elt-dbt verify says what differs" in results["tampered"].message
    assert {n: bag(rows) for n, rows in warehouse.read_schema("ods", tables).items()} == {
        n: bag(rows) for n, rows in before.items()
    }

    def load_meanwhile(_):
        return sandbox.run(3, select="t_hist")["t"].status == "loaded"

    results = by_name(sandbox.project.undo(select=["t_hist", "f_hist"], confirm=load_meanwhile))
    assert (results["f"].status, results["t"].status) == ("undone", "refused")
    assert [warehouse.value(f"select count(*) from ods.{name}_hist") for name in "ft"] == [1, 2]


def test_dimensions_follow_and_keep_their_keys(sandbox):
    warehouse, columns = sandbox.warehouse, "id int, v int, seen date"
    dimensions = {
        "plain": ("t", {}),
        "full_and_backdated": ("t", {"elt_load": "full", "elt_backdate_first_version": True}),
        "of_a_feed": ("f", {"elt_load": "full"}),
    }
    for name, meta in {"t": {"elt_max_deleted": 1}, "f": FEED}.items():
        sandbox.write(
            f"models/{name}_hist.sql",
            history_model("select * from raw.t", unique_key="id", meta=meta),
        )
    for name, (history, meta) in dimensions.items():
        select = f"select id, v, valid_from, valid_to from {{{{ ref('{history}_hist') }}}}"
        sandbox.write(
            f"models/{name}.sql",
            model(
                select,
                materialized="dimension_t2",
                unique_key="id",
                meta=meta | {"elt_from_history": True},
            ),
        )

    def load(number, rows):
        warehouse.execute(
            table_sql("raw.t", columns, [[id, v, f"2023-01-0{n}"] for id, v, n in rows])
        )
        assert {r.status for name, r in sandbox.run(number).items() if name in dimensions} == {
            "loaded"
        }
        return {
            name: bag(rows)
            for name, rows in warehouse.read_schema("ods", tuple(dimensions)).items()
        }

    good = [[1, 1, 5], [2, 1, 5], [3, 1, 5]]
    sound = load(1, good)
    # A change, a delete, a change dated before the first version of its key, and so many new keys
    # that removing them would exceed max_deleted.
    load(2, [[1, 2, 6], [3, 0, 1], *([id, 1, 6] for id in range(4, 120))])
    load(3, [[1, 3, 7], *([id, 2, 7] for id in range(5, 120))])
    sandbox.undo()
    sandbox.undo()
    # The bad rows are loaded once more, as when the source was not corrected in time.
    load(2, [[1, 3, 7], *([id, 2, 7] for id in range(5, 120))])
    sandbox.undo()
    assert load(2, good) == sound
    grown = load(3, [*good, [4, 1, 8]])
    for name in dimensions:
        (added,) = grown[name] - sound[name]
        assert added[0] > 120  # the surrogate key of a removed member is not reused
    assert {each.status for each in sandbox.verify().values()} == {"ok"}


@pytest.mark.duckdb
def test_an_undone_landing_is_never_loaded_again(sandbox):
    def source(sql):
        in_sqlite(sandbox, sql, "s.db")

    def history():
        return sandbox.warehouse.rows("select id, v, valid_from from ods.s_t_hist order by 3, 1")

    source("create table t (id int primary key, v text, seq int); insert into t values (1, 'a', 1)")
    discover(sandbox, url="sqlite:///s.db", load="incremental", watermark="seq")
    sandbox.run(1)
    source("insert into t values (2, 'bad', 9)")
    sandbox.run(2)
    assert sandbox.undo()["t"].status == "undone"
    lake = LakeView(sandbox)
    (mark,) = [key for key in lake.keys("t") if key.endswith(".undone")]
    assert sandbox.dbt("build")["s_t_hist"].message == "skipped"
    lake.store.delete(mark)  # as if the undo had been killed after its commit
    assert by_name(sandbox.project.backfill("s"))["t"].status == "skipped"
    assert mark in lake.keys("t")

    source("update t set v = 'good', seq = 2 where id = 2")
    result = sandbox.project.run(as_of=day(2))
    assert (history(), warnings_of(result)) == ([(1, "a", day(1)), (2, "good", day(2))], [])
    assert sandbox.verify(source=True)["t"].status == "ok"
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    sandbox.project.backfill("s")
    assert history() == [(1, "a", day(1)), (2, "good", day(2))]
    assert [sandbox.undo()["t"].as_of.day for _ in range(2)] == [2, 1]
    with pytest.raises(EltError, match="no load to take back"):  # the earlier table was dropped
        sandbox.undo()


@pytest.mark.duckdb
def test_a_corrected_dated_file_takes_the_undone_ones_place(sandbox):
    put(sandbox, {"in/t/2024-01-01.csv": "id,v\n1,a\n", "in/t/2024-01-02.csv": "id,v\n1,bad\n"})
    discover(sandbox, path="in", key="id", retention_days=1)
    sandbox.run()
    sandbox.undo()
    assert sandbox.verify()["t"].status == "ok"  # although the first batch has expired
    put(sandbox, {"in/t/2024-01-02.csv": "id,v\n1,good\n"})
    assert sandbox.project.run().warnings == []
    assert sandbox.warehouse.rows("select v, valid_from from ods.s_t_hist order by 2") == [
        ("a", day(1)),
        ("good", day(2)),
    ]
