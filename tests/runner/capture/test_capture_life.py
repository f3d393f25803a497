"""A captured source over a project's life: no change is lost, or the loss is reported."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from elt_dbt.ingest.capture.checkpoints import TICK, Calendar, Checkpoint
from elt_dbt.ingest.capture.source import SourceCapture
from elt_dbt.sources.capture.postgres.log import PostgresLog
from elt_dbt.sources.capture.postgres.pgoutput import Transaction
from elt_dbt.sources.capture.postgres.snapshot import Snapshot
from support.projects import counts, day, statuses

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

EVERY_STATE = [
    (1, "a", "start", "x"),
    (1, "x", "x", "y"),
    (1, "y", "y", None),
    (2, "b", "start", None),
]
NET_EFFECT = [(1, "a", "start", "whole"), (1, "y", "whole", None), (2, "b", "start", None)]


def change(app, value, tables="t"):
    app.commit(value, ";".join(f"update {t} set v = '{value}' where id = 1" for t in tables))


def audited(app):
    return app.sandbox.warehouse.value("select max_by(message, recorded_at) from ods.elt_loads")


def test_a_table_that_is_left_out_loses_no_change(app):
    app.start(usual="t u")
    slots = app.slots()
    for value in "xy":
        change(app, value, "tu")
        app.run(select="s_t_hist")
    assert app.slots() == slots
    app.run()
    assert app.history("t") == app.history("u") == EVERY_STATE
    assert app.slots() != slots


def test_a_table_that_is_refused_loses_no_change(app, sandbox):
    app.start()
    sandbox.warehouse.execute("alter table ods.s_t_hist add indicator int")
    for value in "xy":
        change(app, value)
        refused = app.run(full=value == "y")["t"]
        assert (refused.status, "later changes wait behind it" in refused.message) == (
            "refused",
            True,
        )
    sandbox.warehouse.execute("alter table ods.s_t_hist drop indicator")
    app.run()
    assert (app.history(), app.verdicts()) == (EVERY_STATE, {("ok",)})


BIG = """
    create table t (id int primary key, v text) partition by range (id);
    create table small partition of t for values from (0) to (3);
    create table big partition of t for values from (3) to (999);
    insert into t values (1, 'a'), (2, 'b');
    insert into t select n, 'n' from generate_series(3, 300) n
"""
DETACH = "alter table t detach partition big"
ATTACH = "alter table t attach partition big for values from (3) to (999)"


def test_a_refused_full_read_is_repeated(app):
    app.start(BIG, usual="")
    change(app, "x")
    app.execute(DETACH)
    assert "max_deleted" in app.run()["t"].message
    app.execute(ATTACH)
    change(app, "y")
    assert "A later one has replaced it" in app.run()["t"].message
    assert (app.history()[:4], app.warnings, app.verdicts()) == (EVERY_STATE, [], {("ok",)})


@pytest.mark.long
def test_changes_behind_a_refused_read_are_discarded_only_on_request(app):
    app.start(BIG, usual="")
    app.execute(DETACH)
    app.run(land_only=True)
    change(app, "x")
    app.run(land_only=True)
    app.execute(ATTACH)
    for _ in range(2):
        refused = app.run()["t"]
        assert (refused.status, "--full --allow-gaps" in refused.message) == ("refused", True)
    assert counts(app.run(full=True, allow_gaps=True)["t"])[:3] == (0, 1, 0)
    assert (len(app.history()), app.verdicts()) == (301, {("ok",)})


def test_a_table_that_fails_loses_no_change(app):
    app.start(usual="t u")
    change(app, "x")
    change(app, "y")
    app.execute("alter table t rename to away")
    assert statuses(app.run()) == {"t": "failed", "u": "loaded"}
    app.execute("alter table away rename to t")
    app.run()
    assert (app.history(), app.warnings) == (EVERY_STATE, [])


def test_an_unreadable_log_can_be_skipped_with_a_full_read(app):
    app.start()
    app.execute("insert into t select n, repeat('x', 500) from generate_series(3, 20000) as n")
    app.execute(
        f"delete from t where id > 2; alter database {app.database} set temp_file_limit = 1"
    )
    change(app, "y")
    assert "run every table of this source with --full --allow-gaps" in app.run()["t"].message
    app.run("whole", full=True, allow_gaps=True)
    assert (app.history(), app.run()["t"].status, app.warnings) == (NET_EFFECT, "loaded", [])


def test_changes_that_were_loaded_over_a_gap_are_followed_by_a_full_read(app, sandbox):
    app.start()
    change(app, "x")
    app.run()
    app.commit("y", "update t set v = 'y' where id = 2")
    app.run(land_only=True)
    sandbox.undo()
    app.run(load_only=True, allow_gaps=True)
    app.run(land_only=True)
    app.run(load_only=True)
    assert app.verdicts() == {("ok",)}


def test_extract_and_load_may_run_separately(app):
    app.start()
    for value in "xy":
        change(app, value)
        assert app.run(land_only=True)["t"].status == "landed"
    app.drop_slots()
    assert counts(app.run(load_only=True)["t"]) == (0, 2, 0, 0)
    assert app.history() == EVERY_STATE


@pytest.mark.parametrize("land_only", [False, True])
def test_after_an_undo_the_table_is_read_in_full(land_only, app, sandbox):
    app.start()
    change(app, "x")
    app.run()
    change(app, "y")
    app.run(land_only=True)
    sandbox.undo()
    app.run("whole", land_only=land_only)
    assert "were not captured, since a load was undone" in app.warnings[0]
    change(app, "z")
    app.run()
    assert app.history() == [
        NET_EFFECT[0],
        (1, "y", "whole", "z"),
        (1, "z", "z", None),
        NET_EFFECT[2],
    ]
    assert (app.warnings, app.verdicts()) == ([], {("ok",)})


def test_the_archive_rebuilds_and_catches_up(app, sandbox):
    app.start(load="incremental")
    change(app, "x")
    app.run()
    sandbox.warehouse.save()
    change(app, "y")
    app.run(full=True)
    sandbox.warehouse.restore()
    assert "The history lacked 2 loads" in app.run()["t"].message
    assert (app.history(), app.warnings) == (EVERY_STATE, [])

    sandbox.warehouse.execute("drop table ods.s_t_hist")
    app.configure()
    assert sandbox.project.backfill("s").warnings == []
    assert (app.history(), app.verdicts()) == (EVERY_STATE, {("ok",)})


def test_a_lost_audit_or_a_restored_history_loses_no_change(app, sandbox):
    app.start()
    change(app, "x")
    app.run()
    sandbox.warehouse.execute("create table ods.saved as select * from ods.s_t_hist")
    change(app, "y")
    app.run()
    sandbox.warehouse.execute("delete from ods.s_t_hist; insert into ods.s_t_hist from ods.saved")
    sandbox.warehouse.execute(app.run()["t"].message.partition("run: ")[2].partition(";")[0])
    app.run()
    assert (app.history(), app.verdicts()) == (EVERY_STATE, {("ok",)})

    sandbox.warehouse.execute("drop table ods.elt_loads")
    change(app, "z")
    app.run()
    assert (app.history()[3], app.verdicts()) == ((1, "z", "z", None), {("ok",)})


LOSSES = {
    "dropped": (lambda app: app.drop_slots(), "was dropped"),
    "made anew": (lambda app: (app.drop_slots(), app.capture("setup")), "was made anew"),
    "checkpoints": (lambda app: shutil.rmtree(app.sandbox.root / "lake/_capture"), "was not kept"),
    "lake": (lambda app: shutil.rmtree(app.sandbox.root / "lake"), "lacks a landing"),
    "published anew": (
        lambda app: (
            app.execute(f"alter publication {min(app.slots())} drop table t"),
            app.capture("setup"),
        ),
        "published anew",
    ),
    "key": (lambda app: app.execute("alter table t alter id type bigint"), "key was replaced"),
}


@pytest.mark.parametrize(("lose", "reason"), LOSSES.values(), ids=LOSSES)
def test_a_gap_is_reported_and_recorded(lose, reason, app):
    app.start()
    change(app, "x")
    lose(app)
    change(app, "y")
    app.run("whole")
    assert app.history() == NET_EFFECT
    (warning,) = app.warnings
    assert reason in warning
    assert f"were not captured{warning.partition('were not captured')[2]}" in audited(app)
    change(app, "z")
    app.run()
    assert (app.history()[2], app.warnings) == ((1, "z", "z", None), [])


@pytest.mark.long
def test_a_second_target_has_a_slot_of_its_own(app, sandbox):
    app.start()
    dev = sandbox.other_target("dev")
    change(app, "x")
    slots = app.slots()
    app.run(sandbox=dev)
    assert "Run elt-dbt capture s --setup --target dev" in app.warnings[0]
    assert app.capture("setup", dev).ok
    app.run("dev", sandbox=dev)
    assert slots.items() < app.slots().items()
    change(app, "y")
    app.run(land_only=True)  # lands for the default target, without naming it
    change(app, "z")
    app.run(sandbox=dev)
    app.run()
    later = [(1, "y", "y", "z"), (1, "z", "z", None)]
    assert (app.history()[2:4], app.history(schema="dev")[1:3]) == (later, later)
    assert app.history()[:2] == EVERY_STATE[:2]


@pytest.mark.long
def test_an_incremental_history_switches_to_capture_and_back(app, sandbox):
    app.execute(
        "create table t (id int primary key, v text, n serial); insert into t values (1, 'a')"
    )
    incremental = {"load": "incremental", "watermark": "n"}
    app.configure(**incremental)
    app.run("first")
    app.execute("update t set v = 'b', n = default")
    app.run("second")
    app.configure(capture="log", **incremental)
    app.capture("setup")
    app.run(as_of=day(1))
    assert app.warnings == ["Captured tables take no as-of time. They are dated by their commits."]
    app.commit("c", "update t set v = 'c'")
    app.configure(**incremental)
    app.run()
    (warning,) = app.warnings
    assert "Run elt-dbt capture s --drop" in warning
    app.execute("update t set v = 'd', n = default")
    app.run("back")
    versions = [(1, "a", "first", "second"), (1, "b", "second", "c"), (1, "c", "c", "back")]
    assert app.history() == [*versions, (1, "d", "back", None)]

    app.capture("drop")
    app.run()
    assert (app.warnings, app.verdicts()) == ([], {("ok",)})
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    assert statuses(sandbox.backfill()) == {"t": "loaded"}
    assert app.history()[:3] == versions


def test_a_captured_history_switches_to_a_feed_and_back(app):
    app.start("alter table t add at timestamptz default now()", ignore="at")
    app.commit("x", "update t set v = 'x' where id = 1; delete from t where id = 2")
    app.configure(load="events", changed_at="at", key="id")
    app.run()
    app.execute("update t set v = 'y', at = now()")
    app.names[app.value("select at at time zone 'UTC' from t")] = "y"
    app.run()
    app.configure(capture="log", ignore="at")
    app.run()
    change(app, "z")
    app.run()
    states = [(1, "y", "y", "z"), (1, "z", "z", None), (2, "b", "start", "x")]
    assert (app.history(), app.verdicts()) == ([*EVERY_STATE[:2], *states], {("ok",)})


def test_an_adopted_history_continues_under_capture(app, sandbox):
    app.execute("create table t (id int primary key, v text); insert into t values (1, 'a')")
    app.configure(capture="log")
    app.capture("setup")
    sandbox.warehouse.execute(
        "create table raw.old as select 1 as id, 'a' as v, timestamp '2024-01-01' as valid_from,"
        " null::timestamp as valid_to"
    )
    assert sandbox.cli("adopt", "s_t", "--from", "raw.old").exit_code == 0
    app.run()
    change(app, "x")
    app.run()
    assert app.history() == [(1, "a", day(1), "x"), (1, "x", "x", None)]
    assert app.verdicts() == {("ok",)}


def test_an_open_transaction_delays_no_run(app, monkeypatch):
    """One transaction stays open, and another commits after the snapshot is taken.

    That commit comes before the run reads the log.
    """
    app.start(usual="t u")
    with app.cursor() as long, app.cursor() as short:
        long.execute("begin; update t set v = 'x' where id = 1; select txid_current()")
        short.execute("begin; update u set v = 'x' where id = 1")
        now = PostgresLog.now
        with monkeypatch.context() as patch:
            patch.setattr(PostgresLog, "now", lambda log: (short.execute("commit"), now(log))[1])
            results = app.run("during")
        assert {counts(result) for result in results.values()} == {(0, 0, 0, 0)}
        (xid,) = long.fetchone()
        long.execute("commit")
    app.name_commit("x", xid)
    app.run()
    during = next(time for time, name in app.names.items() if name == "during")
    assert app.history("t")[1] == (1, "x", "x", None)
    assert app.history("u")[1] == (1, "x", during + TICK, None)


def test_a_kill_before_the_slot_advances_loads_no_change_twice(app, monkeypatch):
    app.start()
    change(app, "x")
    with monkeypatch.context() as patch:
        patch.setattr(SourceCapture, "release", lambda _: None)
        app.run()
    change(app, "y")
    app.run()
    assert (app.history(), app.warnings) == (EVERY_STATE, [])


@pytest.mark.parametrize("hours", [1, -1])
def test_commit_times_are_corrected_for_the_sources_clock_skew(hours, app, monkeypatch):
    skew, now, date = timedelta(hours=hours), PostgresLog.now, Calendar.date
    monkeypatch.setattr(PostgresLog, "now", lambda log: (lambda p, t: (p, t + skew))(*now(log)))
    monkeypatch.setattr(Calendar, "date", lambda own, seen, time: date(own, seen, time + skew))
    app.start()
    before = datetime.now(UTC).replace(tzinfo=None) - timedelta(seconds=1)
    change(app, "x")
    assert app.run()["t"].changed == 1
    assert "Its clock is 3,600 s" in app.warnings[0]
    (begun,) = app.sandbox.warehouse.rows("select valid_from from ods.s_t_hist where v = 'x'")[0]
    assert before < begun < datetime.now(UTC).replace(tzinfo=None)


def test_commit_times_are_adjusted_to_follow_the_order_of_the_log():
    def at(microseconds):
        return datetime(2024, 1, 1, tzinfo=UTC) + microseconds * TICK

    calendar = Calendar(
        [Checkpoint(time=at(n), clock=at(n), offset=0, position={}) for n in (10, 100)]
    )
    dates = [calendar.date(1, at(n)) for n in (5, 20, 20, 19, 50, 999, 60)]
    assert dates == list(map(at, [11, 20, 21, 22, 50, 100, 101]))
    assert calendar.end() == at(103)


def test_snapshot_visibility_survives_transaction_id_wraparound():
    snapshot = Snapshot(xmax=2**32 + 5, running=[2**32 - 2], end=100, resume=100, timeline=1)
    commits = [(2**32 - 3, 99), (4, 99), (2**32 - 2, 99), (5, 99), (4, 100)]
    seen = [snapshot.sees(Transaction(lsn, None, xid)) for xid, lsn in commits]
    assert seen == [True, True, False, False, False]


@pytest.mark.long
def test_capture_continues_after_a_prune(app, sandbox):
    app.start()
    app.commit("gone", "delete from t where id = 2")
    change(app, "x")
    app.run("second")
    assert sandbox.cli("prune", "s_t", "--before", "0s", "--yes").exit_code == 0
    assert sandbox.warehouse.rows("select indicator from ods.s_t_diff") == [("C",)]
    change(app, "y")
    assert app.run()["t"].message is None
    assert (app.history(), app.verdicts()) == (EVERY_STATE[1:3], {("ok",)})
