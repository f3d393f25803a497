"""`elt-dbt capture`, and what `status` says of slots."""

import json

import pytest

from elt_dbt import ConfigError
from elt_dbt.sources.capture.postgres import setup, slot
from support.capture import SERVER, TABLE, App
from support.sources import discover, in_sqlite, postgres_url
from support.warehouses import postgres_server

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

IDENTITIES = """
    select relname, relreplident from pg_class
    where relnamespace = 'public'::regnamespace and relkind = 'r'
"""
ODD = """
    create table "O'd%d: ""t" (id int primary key, v text);
    create table indexed (id int not null constraint "by id" unique);
    alter table indexed replica identity using index "by id";
    create table whole (id int primary key); alter table whole replica identity full;
    create table keyless (v text, w text); insert into keyless values ('a', 'a'), ('a', 'a');
"""


def test_setup_asks_first_and_drop_restores_the_replica_identities(app, sandbox):
    app.execute(ODD)
    app.configure(capture="log")
    before = dict(app.rows(IDENTITIES))
    shown = sandbox.cli("capture", "s")
    assert (shown.exit_code, "To run it: elt-dbt capture s --setup" in shown.stdout) == (1, True)
    declined = sandbox.cli("capture", "s", "--setup", typed="n\n")
    assert (declined.exit_code, declined.stdout.splitlines()[-1]) == (1, "Nothing was changed.")
    sandbox.run()
    assert (dict(app.rows(IDENTITIES)), app.rows("select from pg_publication")) == (before, [])

    assert sandbox.cli("capture", "s", "--setup", typed="y\n").exit_code == 0
    assert dict(app.rows(IDENTITIES)) == dict.fromkeys(before, "f") | {"keyless": "d"}
    app.execute("update keyless set v = 'b'; alter table indexed drop constraint \"by id\"")
    app.execute("insert into indexed values (1); update indexed set id = 2")
    app.execute('alter table indexed add constraint "by id" unique (id)')
    document = json.loads(sandbox.cli("capture", "s", "--json").stdout)
    assert (document["slot_status"], document["sql"]) == ("ok", [])
    assert document["held_bytes"] >= document["lag_bytes"] > 0
    assert sorted(table["status"] for table in document["tables"]) == [
        *["captured"] * 3,
        "read_whole",
    ]

    assert sandbox.cli("capture", "s", "--drop", "--yes").exit_code == 0
    # `indexed` stays FULL: its original index is gone, and a published table without a replica
    # identity cannot be updated.
    assert dict(app.rows(IDENTITIES)) == before | {"indexed": "f"}
    assert (app.slots(), app.rows("select from pg_publication")) == ({}, [])


def test_the_shown_sql_can_be_run_by_hand(app, sandbox):
    app.execute(ODD)
    app.configure(capture="log")
    for line in sandbox.cli("capture", "s").stdout.splitlines():
        if line.endswith(";"):
            app.execute(line)
    assert sandbox.cli("capture", "s").exit_code == 0


def test_the_last_target_to_drop_capture_restores_the_replica_identities(app, sandbox):
    app.execute(ODD)
    before, dev = dict(app.rows(IDENTITIES)), sandbox.other_target("dev")
    app.configure(capture="log")
    assert app.capture("setup").ok
    assert app.capture("setup", dev).ok
    assert "another publication has it too" in app.capture("drop").warnings[0]
    assert app.capture(sandbox=dev).ok
    app.capture("drop", dev)
    assert dict(app.rows(IDENTITIES)) == before


def test_a_table_that_is_no_longer_captured_leaves_the_publication(app):
    app.start(usual="t u")
    app.configure(capture="log", tables={"u": {"capture": False}})
    assert app.capture("setup").ok
    assert dict(app.rows(IDENTITIES)) == {"t": "f", "u": "d"}
    app.commit("x", "update t set v = 'x'; update u set v = 'x'")
    app.run("second")
    assert (app.history("t")[1][2], app.history("u")[1][2]) == ("x", "second")


def test_each_missing_privilege_is_named(app, sandbox):
    reader = f"reader_{app.database}"
    app.execute(f"{TABLE.format('t')} create role {reader} login; grant select on t to {reader}")
    as_reader = {"capture": "log", "url": postgres_url(app).replace("postgres:dummy", reader)}
    app.configure(**as_reader)
    refused = sandbox.cli("capture", "s", "--setup", "--yes")
    assert (refused.exit_code, "permission denied for database" in refused.stderr) == (1, True)
    found = app.capture()
    for step in found.sql:
        app.execute(";".join(step))
    app.run()
    assert "could not be made" in app.warnings[0]

    app.execute(found.warnings[0].partition("run: ")[2].partition(".")[0])
    app.run("start")
    app.commit("x", "update t set v = 'x' where id = 1")
    app.run()
    assert (app.history()[1], app.warnings) == ((1, "x", "x", None), [])

    stopped = sandbox.cli("capture", "s", "--drop", "--yes")
    assert ("a user who owns the tables" in stopped.stderr, app.slots()) == (True, {})
    assert "The next run makes it" in sandbox.cli("status").stderr


def test_setup_does_not_keep_the_application_waiting(app, sandbox, monkeypatch):
    monkeypatch.setattr(setup, "_ATTEMPTS", 1)
    monkeypatch.setattr(slot, "PATIENCE", 0.2)
    app.execute(TABLE.format("t") + TABLE.format("u"))
    app.configure(capture="log", include="t")
    for table, statement in [("t", "alter table"), ("u", "select pg_create_logical")]:
        with app.cursor() as cursor:
            cursor.execute(f"begin; update {table} set v = 'x'")
            failed = sandbox.cli("capture", "s", "--setup", "--yes")
        assert f"Open transactions kept this waiting: {statement}" in failed.stderr
    assert app.capture("setup").ok


def test_a_neglected_slot_is_reported_and_then_replaced(sandbox):
    limits = ["min_wal_size=32MB", "max_wal_size=32MB", "max_slot_wal_keep_size=128MB"]
    with postgres_server("fsync=off", *SERVER, *limits) as port:
        app = App(port, sandbox)
        app.start("create table other (n int)", include="t")

        def status_after(files):
            for _ in range(files):
                app.execute("insert into other values (1); select pg_switch_wal()")
            app.execute("checkpoint")
            return " ".join(sandbox.project.status().warnings)

        assert status_after(0) == ""
        assert "of log on the source's disk, and that grows" in status_after(3)
        app.run()
        assert status_after(0) == ""
        assert "loses its changes after" in status_after(6)
        assert "was invalidated" in status_after(6)
        app.commit("x", "update t set v = 'x' where id = 1")
        app.run("whole")
        assert "were not captured, since the slot" in app.warnings[0]
        app.commit("y", "update t set v = 'y' where id = 1")
        app.run()
        assert app.history()[1:3] == [(1, "x", "whole", "y"), (1, "y", "y", None)]
    assert "could not be checked" in sandbox.cli("status").stderr


def test_a_server_without_logical_decoding_is_read_in_full(postgres_port, sandbox):
    app = App(postgres_port, sandbox)
    app.execute(TABLE.format("t"))
    app.configure(capture="log")
    refused = sandbox.cli("capture", "s", "--setup", "--yes")
    assert (refused.exit_code, "ALTER SYSTEM SET wal_level" in refused.stderr) == (1, True)
    assert (app.run()["t"].new, "wal_level is replica" in app.warnings[0]) == (2, True)


def test_capture_is_refused_with_unsuitable_sources_and_settings(sandbox):
    url = in_sqlite(sandbox, TABLE.format("t"))
    for settings, words in [
        ({"schema": "raw"}, "capture does not suit source s"),
        ({"url": url, "load": "events"}, "exclude each other"),
    ]:
        with pytest.raises(ConfigError, match=words):
            discover(sandbox, capture="log", **settings)
    discover(sandbox, url=url, capture="log")
    assert "capture: log needs PostgreSQL" in sandbox.run()["t"].message
    assert sandbox.cli("capture", "s").exit_code == 2
    assert not (sandbox.root / "lake/_capture").exists()
