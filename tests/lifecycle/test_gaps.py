"""No incremental load is lost silently after a restore, an expired batch or a refusal."""

import os
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from support.projects import by_name, day, outcome, statuses
from support.sources import LakeView, discover, in_sqlite, put

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

FEED = {"load": "events", "changed_at": "at"}
THREE_DAYS = [(str(n), "a", n, None) for n in (1, 2, 3)]


def deliver(sandbox, number, *tables):
    """Writes the day's files. Each has one new key, except that `full` has all keys so far."""
    rows = [f"{n},a,2024-01-0{n}\n" for n in range(1, number + 1)]
    for table in tables:
        name = f"dated/2024-01-0{number}" if table == "dated" else table
        shutil.rmtree(sandbox.root / "in" / table, ignore_errors=True)
        put(
            sandbox,
            {f"in/{name}.csv": "id,v,at\n" + "".join(rows if table == "full" else rows[-1:])},
        )


def with_deltas(sandbox, *tables, lake=None):
    deliver(sandbox, 1, *tables)
    own = {"full": {"load": "full"}, "feed": FEED | {"columns": {"at": "date"}}}
    own = {table: own[table] for table in tables if table in own}
    discover(sandbox, lake, path="in", key="id", load="incremental", tables=own)


def play(sandbox, numbers, *tables):
    for number in numbers:
        deliver(sandbox, number, *tables)
        result = sandbox.project.run(as_of=day(number))
    return result


def drop_batch(sandbox, table, number):
    shutil.rmtree(sandbox.root / f"lake/s_{table}/default/archive/2024-01-0{number}")


def test_a_restored_warehouse_gets_the_loads_that_it_has_lost(sandbox):
    tables = ["delta", "dated", "feed", "full"]
    with_deltas(sandbox, *tables)
    sandbox.run(1)
    sandbox.warehouse.save()
    play(sandbox, [2], *tables)
    sandbox.warehouse.restore()
    deliver(sandbox, 3, *tables)
    planned, results = sandbox.plan(3), sandbox.run(3)
    for table in tables:
        assert sandbox.versions(table) == THREE_DAYS
        assert "The history lacked 1 load of the lake's archive" in results[table].message
        assert outcome(planned[table])[:2] == outcome(results[table])[:2]


def test_a_restore_with_a_gap_in_the_lake_is_refused(sandbox):
    tables = ["delta", "full"]
    with_deltas(sandbox, *tables)
    sandbox.run(1)
    sandbox.warehouse.save()
    play(sandbox, [2, 3], *tables)
    sandbox.warehouse.restore()
    for table in tables:
        drop_batch(sandbox, table, 2)
    result = play(sandbox, [4], *tables)
    assert statuses(by_name(result)) == {"delta": "refused", "full": "loaded"}
    assert "s_full_hist: The lake lacks loads from before 2024-01-03" in result.warnings[0]
    assert re.search(
        "builds on the load of 2024-01-02.*backfill s --select s_delta_hist --allow-gaps",
        result.tables[0].message,
    )
    assert sandbox.backfill(allow_gaps=True)["delta"].new == 2
    assert play(sandbox, [5], *tables).ok


def test_a_gap_is_detected_although_the_audit_was_lost_in_between(sandbox):
    tables = ["delta", "feed"]
    with_deltas(sandbox, *tables)
    sandbox.run(1)
    sandbox.warehouse.save()
    play(sandbox, [2], *tables)
    shutil.rmtree(sandbox.root / "lake")
    sandbox.warehouse.execute("drop table ods.elt_loads")
    play(sandbox, [3], *tables)
    sandbox.warehouse.restore()
    for table in play(sandbox, [4], *tables).tables:
        assert "builds on earlier loads, which the lake lacks" in table.message


def test_a_load_that_was_not_archived_is_known_without_the_audit(sandbox):
    with_deltas(sandbox, "delta")
    sandbox.run(1)
    (batch,) = (sandbox.root / "lake/s_delta/default/archive").glob("*/*")
    os.renames(batch, sandbox.root / "lake/s_delta/default/landing/latest")  # as a kill leaves it
    sandbox.warehouse.execute("drop table ods.elt_loads")
    assert play(sandbox, [2], "delta").ok
    assert len(LakeView(sandbox).manifests("delta", "archive")) == 2


def test_a_rebuild_notices_a_missing_first_load_after_the_audit_is_lost(sandbox):
    with_deltas(sandbox, "dated", lake={"retention_days": 30})
    sandbox.run(1)
    sandbox.warehouse.execute("drop table ods.elt_loads")
    (sandbox.root / "in/dated/2024-01-01.csv").unlink()
    put(sandbox, {f"in/dated/2024-01-0{n}.csv": f"id,v,at\n{n},a,\n" for n in (2, 3)})
    sandbox.run(3)
    sandbox.warehouse.execute("drop table ods.s_dated_hist")
    assert "builds on the load of 2024-01-01" in sandbox.backfill()["dated"].message


def test_a_restore_to_before_an_undo_asks_for_that_undo(sandbox):
    with_deltas(sandbox, "delta")
    play(sandbox, [1, 2], "delta")
    sandbox.warehouse.save()
    sandbox.undo()
    sandbox.warehouse.restore()
    assert "elt-dbt undo --select s_delta_hist" in play(sandbox, [3], "delta").tables[0].message
    sandbox.undo("s_delta_hist")
    sandbox.run(3)
    assert sandbox.versions("delta") == [THREE_DAYS[0], THREE_DAYS[2]]


def test_a_history_that_is_restored_without_its_audit_is_refused(sandbox):
    """The newest row of `erased` is deleted on purpose, which looks just like a restore."""
    tables, restored = (
        ["delta", "erased", "feed", "full"],
        ["delta_hist", "feed_hist", "feed_log", "full_hist"],
    )
    with_deltas(sandbox, *tables)
    sandbox.run(1)
    execute = sandbox.warehouse.execute
    execute("".join(f"create table raw.{name} as from ods.s_{name};" for name in restored))
    play(sandbox, [2], *tables)
    execute(
        "".join(f"create or replace table ods.s_{name} as from raw.{name};" for name in restored)
    )
    execute("delete from ods.s_erased_hist where id = '2'")
    results = by_name(play(sandbox, [3], *tables))
    assert statuses(results) == dict.fromkeys(tables, "refused") | {"full": "loaded"}
    assert "lacked the latest changes that elt_loads records" in results["full"].message
    for table in ("delta", "feed"):
        execute(re.search("run: (delete .*?;)", results[table].message)[1])
    sandbox.run(3, select="s_erased_hist", allow_gaps=True)
    assert play(sandbox, [4], *tables).ok
    kept = [[id for id, *_ in sandbox.versions(table)] for table in tables[:3]]
    assert kept == [[*"1234"], [*"134"], [*"1234"]]


def test_an_emptied_incremental_history_is_refused(sandbox):
    with_deltas(sandbox, "delta")
    play(sandbox, [1, 2], "delta")
    sandbox.warehouse.execute("truncate ods.s_delta_hist")
    message = play(sandbox, [3], "delta").tables[0].message
    sandbox.warehouse.execute(re.search("run: (delete .*?;)", message)[1])
    assert "run elt-dbt backfill s" in sandbox.run(3)["delta"].message
    sandbox.backfill()
    assert sandbox.versions("delta") == THREE_DAYS


@pytest.mark.long
def test_a_restore_under_another_targets_name_is_refused(sandbox):
    with_deltas(sandbox, "delta")
    sandbox.run(1)
    sandbox.warehouse.save()
    play(sandbox, [2], "delta")
    sandbox.warehouse.restore()
    sandbox.write("profiles.yml", sandbox.read("profiles.yml").replace(" test", " rescue"))
    assert "elt-dbt backfill s --from-target test" in play(sandbox, [3], "delta").tables[0].message
    assert sandbox.run(3, from_target="test")["delta"].status == "refused"
    sandbox.backfill(from_target="test")
    sandbox.run(3)
    assert sandbox.versions("delta") == THREE_DAYS


def test_a_rebuild_misses_no_load_that_only_the_audit_knows_of(sandbox):
    gone = {"middle": 2, "last": 3}
    put(sandbox, {f"in/{t}/2024-01-0{n}.csv": f"id,v\n{n},a\n" for t in gone for n in (1, 2, 3)})
    discover(sandbox, path="in", key="id", load="incremental")
    sandbox.run()
    shutil.rmtree(sandbox.root / "lake")
    for table, number in gone.items():
        (sandbox.root / f"in/{table}/2024-01-0{number}.csv").unlink()
        sandbox.warehouse.execute(f"drop table ods.s_{table}_hist")
    for table, result in sandbox.backfill().items():
        assert (result.status, result.new) == ("refused", None)
        assert f"load of 2024-01-0{gone[table]}" in result.message
    assert [result.new for result in sandbox.backfill(allow_gaps=True).values()] == [2, 2]


def test_a_rebuild_with_nothing_left_says_how_to_start_over(sandbox):
    with_deltas(sandbox, "delta")
    sandbox.run(1)
    shutil.rmtree(sandbox.root / "lake")
    sandbox.warehouse.execute("drop table ods.s_delta_hist")
    assert "elt-dbt run --select s_delta_hist --allow-gaps" in sandbox.backfill()["delta"].message
    assert sandbox.run(2, select="s_delta_hist", allow_gaps=True)["delta"].new == 1


def test_a_renamed_table_is_refused_while_landings_wait_under_its_old_name(sandbox):
    with_deltas(sandbox, "delta")
    sandbox.run(1, land_only=True)
    discover(sandbox, path="in", key="id", load="incremental", prefix="s_new_")
    message = play(sandbox, [2], "delta").tables[0].message
    assert "Move that folder's contents to lake/s_new_delta" in message
    (sandbox.root / "lake/s_delta").rename(sandbox.root / "lake/s_new_delta")
    sandbox.run(2)
    assert sandbox.versions("new_delta") == THREE_DAYS[:2]


def test_a_corrected_key_needs_the_old_landing_discarded(sandbox):
    url = in_sqlite(
        sandbox, "create table t (id int, v text); insert into t values (0, 'a'), (0, 'b')"
    )
    discover(sandbox, url=url, key="id", load="incremental")
    sandbox.run(1)
    in_sqlite(sandbox, "update t set id = rowid")
    shutil.rmtree(
        sandbox.root / re.search(r"waits in (\S+), since no later", sandbox.run(2)["t"].message)[1]
    )
    assert sandbox.run(2)["t"].new == 2


def test_a_rebuild_reports_that_its_first_loads_have_expired(sandbox):
    tables = ["delta", "dated", "feed", "full"]
    with_deltas(sandbox, *tables, lake={"retention_days": 30})
    warnings = [w for w in play(sandbox, [1, 2, 3], *tables).warnings if "retention_days" in w]
    assert [w.partition(":")[0] for w in warnings] == [f"s_{t}_hist" for t in sorted(tables[:3])]
    assert "can no longer be rebuilt" in warnings[0]
    assert "set retention_days: 0" in warnings[0]
    assert len(LakeView(sandbox).manifests("delta")) == 1

    sandbox.warehouse.execute("drop schema ods cascade")
    result = sandbox.project.backfill("s")
    assert statuses(by_name(result)) == dict.fromkeys(tables, "refused") | {"full": "loaded"}
    assert "builds on the load of 2024-01-01" in by_name(result)["delta"].message
    assert "The lake lacks loads from before 2024-01-03" in result.warnings[0]
    assert sandbox.project.backfill("s", allow_gaps=True).ok
    assert sandbox.versions("delta") == THREE_DAYS[2:]


def test_a_dropped_incremental_history_needs_a_backfill_or_allow_gaps(sandbox):
    with_deltas(sandbox, "delta", "feed")
    play(sandbox, [1, 2], "delta", "feed")
    sandbox.warehouse.execute("drop schema ods cascade")
    for table in play(sandbox, [3], "delta", "feed").tables:
        assert (
            f"backfill s. To go on without them, run with --select {table.name} --allow"
            in table.message
        )
    sandbox.backfill(select="s_delta_hist")
    sandbox.run(3, allow_gaps=True)
    assert (sandbox.versions("delta"), sandbox.versions("feed")) == (THREE_DAYS, THREE_DAYS[2:])


def test_a_dropped_history_does_not_restart_if_its_source_has_purged_rows(sandbox):
    tables = {"feed": FEED, "purged": {}, "kept": {}}
    url = in_sqlite(sandbox, "".join(f"create table {t} (id int, at date);" for t in tables))
    discover(sandbox, url=url, key="id", load="incremental", tables=tables)
    for number in (1, 2):
        inserts = (f"insert into {t} values ({number}, '2024-01-01');" for t in tables)
        in_sqlite(sandbox, "delete from feed; delete from purged;" + "".join(inserts))
        sandbox.run(number)
    sandbox.warehouse.execute("drop schema ods cascade")
    assert statuses(sandbox.run(3)) == {"feed": "refused", "purged": "refused", "kept": "loaded"}


@pytest.mark.long
def test_the_only_full_extract_of_an_incremental_table_expires(sandbox):
    url = in_sqlite(sandbox, "create table t (id int primary key, v text, n int)")

    def load(age, load="incremental"):
        in_sqlite(sandbox, f"insert into t values ({age}, 'a', {100 - age})")
        discover(sandbox, {"retention_days": 10}, url=url, load=load, watermark="n")
        result = sandbox.project.run(as_of=datetime.now(UTC) - timedelta(age))
        return [warning for warning in result.warnings if "retention_days" in warning]

    def rebuild(**flags):
        sandbox.warehouse.execute("drop table if exists ods.s_t_hist")
        return sandbox.backfill(**flags)["t"]

    assert not load(30)
    assert load(20)
    assert "run with --full once" in load(9)[0]
    assert "To start a new history from the source as it is now" in rebuild().message
    assert rebuild(allow_gaps=True).new == 2
    load(8)  # reads all rows again
    assert len(sandbox.versions("t")) == 4

    load(7, "full")
    load(6)
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    result = sandbox.project.backfill("s")
    assert result.tables[0].new == 6
    assert "first loaded under load: full, and now under incremental" in result.warnings[0]


@pytest.mark.parametrize("allow_gaps", [False, True])
def test_an_incremental_extract_is_refused_without_the_load_it_builds_on(allow_gaps, sandbox):
    url = in_sqlite(
        sandbox,
        "create table t (id int primary key, v text, n int);"
        " insert into t values (1, 'a', 1), (2, 'a', 2)",
    )
    discover(sandbox, url=url, load="incremental", watermark="n")
    sandbox.run(1)
    sandbox.run(2, land_only=True)
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    assert "Run again to extract all rows" in sandbox.run(load_only=True)["t"].message
    if allow_gaps:
        assert sandbox.run(load_only=True, allow_gaps=True)["t"].new == 1
    assert sandbox.run(3)["t"].new == 2 - allow_gaps


def test_an_incremental_landing_is_not_loaded_as_a_full_load(sandbox):
    url = in_sqlite(sandbox, "create table t (id int primary key); insert into t values (1), (2)")
    discover(sandbox, url=url, load="incremental", watermark="id")
    sandbox.run(1)
    sandbox.run(2, land_only=True)
    discover(sandbox, url=url, watermark="id")
    assert "set load: incremental for that run" in sandbox.run(load_only=True)["t"].message
    discover(sandbox, url=url, load="incremental", watermark="id")
    assert sandbox.run(load_only=True)["t"].identical == 1


@pytest.mark.parametrize("lake", [{}, {"format": "csv"}], ids=["parquet", "csv"])
def test_a_refused_landing_is_replaced_only_by_one_with_all_its_keys(lake, sandbox):
    """Each table has a row without a time, which its source then corrects, deletes or purges."""
    tables = ["corrected", "deleted", "purged", "retried"]
    rows = (
        "(id int, v text, at date); insert into {0} values (1, 'a', '2024-01-01'), (2, 'a', null);"
    )
    url = in_sqlite(sandbox, "".join(f"create table {t} {rows.format(t)}" for t in tables))
    discover(sandbox, lake, url=url, key="id", **FEED)
    message = sandbox.run(2)["purged"].message
    later = "delete from {0}; insert into {0} values (3, 'a', '2024-01-03');"
    in_sqlite(
        sandbox,
        "update corrected set at = '2024-01-02' where id = 2; delete from deleted where id = 2;"
        + later.format("purged")
        + later.format("retried"),
    )
    assert sandbox.run(2, select="s_retried_hist")["retried"].status == "refused"
    in_sqlite(sandbox, "delete from retried")
    assert statuses(sandbox.run(3)) == dict(
        zip(tables, ["loaded"] * 2 + ["refused"] * 2, strict=True)
    )

    setting = re.search(r'setting (skip_when: ".*") The landing waits', message)[1]
    sandbox.write(
        "elt.yml", sandbox.read("elt.yml").replace("    key: id", f"    key: id\n    {setting}")
    )
    sandbox.project.discover()
    in_sqlite(sandbox, "delete from purged")
    assert sandbox.project.run(as_of=day(4)).ok
    assert [[id for id, *_ in sandbox.versions(table)] for table in tables] == [
        ["1", "2"],
        ["1"],
        ["1", "3"],
        ["1", "3"],
    ]


def test_undoing_a_rebuilt_load_is_not_taken_for_a_restore(sandbox):
    put(sandbox, {f"in/t/2024-01-0{n}.csv": f"id,v\n{n},a\n" for n in (1, 2)})
    discover(sandbox, path="in", key="id", load="incremental")
    sandbox.run()
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    sandbox.backfill()
    sandbox.undo()
    (sandbox.root / "in/t/2024-01-02.csv").unlink()
    assert sandbox.run()["t"].status == "skipped"


@pytest.mark.long
def test_the_alternative_remedies_for_a_gap_an_undo_a_rename_and_a_late_file(sandbox):
    """Each table is named after the remedy that is applied to it."""
    tables = ["restore_batch", "keep_undone", "give_up_former", "rebuild_late"]
    lake, aside = sandbox.root / "lake", sandbox.root / "aside"

    def send(number, names=tables):
        put(sandbox, {f"in/{t}/2024-01-0{number}.csv": f"id,v\n{number},a\n" for t in names})

    send(1)
    discover(sandbox, path="in", key="id", load="incremental")
    sandbox.run()
    sandbox.warehouse.save()
    sandbox.undo("s_keep_undone_hist")
    send(2, ["restore_batch"])
    send(3, ["restore_batch"])
    sandbox.run(select="s_restore_batch_hist")
    sandbox.warehouse.restore()
    (sandbox.root / "in/restore_batch/2024-01-02.csv").unlink()
    (batch := lake / "s_restore_batch/default/archive/2024-01-02").rename(aside)
    send(2, ["give_up_former"])
    sandbox.run(land_only=True, select="s_give_up_former_hist")
    put(sandbox, {"in/rebuild_late/2023-12-31.csv": "id,v\n0,a\n"})
    discover(
        sandbox,
        path="in",
        key="id",
        load="incremental",
        tables={"give_up_former": {"name": "s_new"}},
    )
    send(4)
    said = {table: result.message for table, result in sandbox.run().items()}

    assert "Restore the missing batches or files and run again" in said["restore_batch"]
    aside.rename(batch)
    folder = re.search(r"delete the .undone file in (\S+)\.", said["keep_undone"])[1]
    next((sandbox.root / folder).glob("*.undone")).unlink()
    assert "or delete the folder to discard them" in said["new"]
    shutil.rmtree(lake / "s_give_up_former")
    assert "rename the history's table and run backfill" in said["rebuild_late"]
    sandbox.warehouse.execute("alter table ods.s_rebuild_late_hist rename to former")
    sandbox.backfill(select="s_rebuild_late_hist")

    assert sandbox.project.run().ok
    keys = ["".join(id for id, *_ in sandbox.versions(table)) for table in sorted(said)]
    assert keys == ["14", "124", "014", "1234"]
