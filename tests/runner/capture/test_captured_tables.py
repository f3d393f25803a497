"""Tables that the log does not fully describe: when they are captured, and when read in full."""

import pytest

from support.projects import counts
from support.sources import postgres_url

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

LARGE = "(select string_agg(md5(n::text), '') from generate_series(1, 500) as n)"
PARTITIONED = """
    create table t (id int primary key, v text) partition by range (id);
    create table t_low partition of t for values from (0) to (10);
    create table t_high (v text, id int not null);
    alter table t attach partition t_high for values from (10) to (20);
    insert into t values (1, 'a'), (2, 'b');
"""
# Each table's definition and settings, and the reason why it is read in full.
UNCAPTURED = {
    "a_view": ("create view {} as select * from t", {"key": "id"}, "it is a view"),
    "keyless": ("create table {} (id int, v text)", {"key": []}, "it has no key"),
    "loose": ("create table {} (id int unique, v text)", {"key": "id"}, "neither a primary key"),
    "deferred": ("create table {} (id int primary key deferrable, v text)", {}, "is deferrable"),
    "unlogged": ("create unlogged table {} (like t including all)", {}, "it is unlogged"),
    "generated": (
        "create table {} (like t including all, n int generated always as (id * 2) stored)",
        {},
        "generated column n",
    ),
    "parent": (
        "create table {0} (like t including all); create table _child () inherits ({0})",
        {},
        "inherit from it",
    ),
    "split": (
        "create table {0} (id int not null unique, v text) partition by hash (id);"
        " create table _part partition of {0} for values with (modulus 1, remainder 0)",
        {"key": "id"},
        "its key is not its primary key",
    ),
    "listed": (
        "create table {0} (like t including all); create publication theirs for table {0} (id)",
        {},
        "has a list of its columns",
    ),
    "computed": (
        "create table {} (like t including all)",
        {"columns": {"v": {"expression": "lower(v)"}}},
        "an expression",
    ),
    "retyped": (
        "create table {} (id text primary key, v text)",
        {"columns": {"id": "integer"}},
        "declared type",
    ),
}


def test_a_table_that_cannot_be_captured_is_read_in_full_and_never_published(app):
    definitions = "".join(f"{sql.format(name)};" for name, (sql, *_) in UNCAPTURED.items())
    tables = {name: settings for name, (_, settings, _) in UNCAPTURED.items()}
    app.execute("create table t (id int primary key, v text)")
    app.execute(definitions)
    app.configure(capture="log", exclude=["_*"], tables=tables)
    shown = {table.name: table.message for table in app.capture("setup").tables}
    app.run("start")
    assert app.rows("select tablename from pg_publication_tables order by 1") == [
        ("listed",),
        ("t",),
    ]

    for name in UNCAPTURED:
        app.execute(f"insert into {name} (id, v) values (1, 'a'); update {name} set v = 'x'")
    results = app.run("second")
    for name, (*_, reason) in UNCAPTURED.items():
        assert reason in results[name].message
        assert reason in shown[f"s_{name}_hist"]
        assert app.history(name) == [(1, "x", "second", None)]
    assert app.warnings == []


def test_rows_that_a_policy_hides_are_not_taken_from_the_log(app):
    role = f"reader_{app.database}"
    app.start()
    app.execute(
        f"create role {role} login replication; grant select on t to {role};"
        " alter table t enable row level security; create policy p on t using (id < 3)"
    )
    app.configure(capture="log", url=postgres_url(app).replace("postgres:dummy", role))
    app.commit("hidden", "insert into t values (3, 'c')")
    assert "row-level security" in app.run()["t"].message
    assert [id for id, *_ in app.history()] == [1, 2]


def test_a_large_value_that_has_not_changed_is_kept(app):
    app.start(f"alter table t add large text; update t set large = {LARGE}")
    app.commit("x", "update t set v = 'x' where id = 1")
    app.run()
    columns = "id, v, length(large)"
    assert app.history(columns=columns)[:2] == [
        (1, "a", 16000, "start", "x"),
        (1, "x", 16000, "x", None),
    ]

    app.execute("alter table t replica identity default")
    app.commit("gone", "delete from t where id = 2")
    assert (app.run()["t"].message, app.history()[2:]) == (None, [(2, "b", "start", "gone")])
    app.commit("y", "update t set v = 'y'")
    assert "the log left out a large value" in app.run("whole")["t"].message
    assert app.history(columns=columns)[2] == (1, "y", 16000, "whole", None)
    assert app.capture().sql == [["alter table public.t replica identity full"]]


def test_a_key_other_than_the_primary_key_needs_replica_identity_full(app):
    app.start("alter table t alter v set not null, add unique (v)", key="v")
    app.commit("x", "update t set v = 'x' where id = 1")
    app.run()
    assert app.history()[:2] == [(1, "a", "start", "x"), (1, "x", "x", None)]
    app.execute("alter table t replica identity default")
    app.execute("update t set v = 'y' where id = 1")
    app.execute("alter table t replica identity full")
    assert "left the key out" in app.run("whole")["t"].message
    assert app.history()[1:3] == [(1, "x", "x", "whole"), (1, "y", "whole", None)]


def test_changes_that_the_log_omits_are_found_by_a_full_read(app):
    changes = {
        "added": "alter table added add n int default 7",
        "rewritten": "alter table rewritten alter v type text using upper(v)",
        "relabelled": "alter type letter rename value 'b' to 'B'",
        "vacuumed": "vacuum full vacuumed",
    }
    app.start(
        "create type letter as enum ('a', 'b', 'x', 'y');"
        " alter table relabelled alter v type letter using v::letter",
        usual=" ".join(changes),
    )
    for table, sql in changes.items():
        app.commit("x", f"update {table} set v = 'x' where id = 1")
        app.execute(sql)
        app.commit("y", f"update {table} set v = 'y' where id = 1")
    results = app.run("whole")
    first = [(1, "a", "start", "x"), (1, "x", "x", "y"), (1, "y", "y", None)]
    assert app.history("vacuumed") == [*first, (2, "b", "start", None)]
    assert results["vacuumed"].message is None
    for table in ("rewritten", "relabelled"):
        assert app.history(table) == [*first, (2, "b", "start", "whole"), (2, "B", "whole", None)]
        assert "Read whole, since its definition" in results[table].message
    assert [n for _, n, *_ in app.history("added", "id, n")] == [None, None, 7, None, 7]
    assert {result.message for result in app.run().values()} == {None}
    assert (app.warnings, app.verdicts()) == ([], {("ok",)})


def test_the_schema_may_drift_between_captured_changes(app):
    app.start("alter table t add flag boolean default true, add old text default 'o'")
    app.commit("x", "update t set v = 'x' where id = 1")
    app.execute("alter table t rename v to w; alter table t alter flag type text, drop old")
    app.commit("y", "update t set w = 'y' where id = 1")
    app.configure(capture="log", renamed={"v": "w"})
    app.run("whole")
    assert app.history(columns="id, w, flag, old") == [
        (1, "a", "true", "o", "start", "x"),
        (1, "x", "true", "o", "x", "y"),
        (1, "y", "true", None, "y", None),
        (2, "b", "true", "o", "start", "whole"),
        (2, "b", "true", None, "whole", None),
    ]


def test_a_partitioned_table_is_one_table(app):
    app.start(PARTITIONED, usual="")
    app.commit("moved", "update t set id = 11 where id = 1")
    assert counts(app.run()["t"]) == (1, 0, 1, 0)
    app.execute("create table t_new partition of t for values from (20) to (30); truncate t_low")
    app.commit("new", "insert into t values (21, 'n')")
    app.commit("x", "update t set v = 'x' where id = 21")
    assert "its partitions have changed" in app.run("whole")["t"].message
    assert app.history() == [
        (1, "a", "start", "moved"),
        (2, "b", "start", "whole"),
        (11, "a", "moved", None),
        (21, "n", "new", "x"),
        (21, "x", "x", None),
    ]
    assert app.capture("setup").ok
    assert app.run()["t"].message is None


@pytest.mark.parametrize(
    "statements",
    [
        "alter table t detach partition t_low; delete from t_low where id = 2;"
        "alter table t attach partition t_low for values from (0) to (10)",
        "create table brief partition of t for values from (20) to (30);"
        "insert into t values (21, 'n'); drop table brief",
    ],
    ids=["reattached", "short-lived"],
)
def test_partitions_that_come_and_go_between_runs(statements, app):
    app.start(PARTITIONED, usual="")
    for statement in statements.split(";"):
        app.execute(statement)
    assert (app.run()["t"].deleted, app.verdicts()) == (1, {("ok",)})


def test_an_excluded_column_stays_out_under_its_former_name(app, sandbox):
    app.start("alter table t add ssn text default 'hunter2'", exclude_columns="ssn")
    app.commit("x", "update t set v = 'x' where id = 1")
    app.execute("alter table t rename ssn to tax_id")
    app.configure(capture="log", exclude_columns="tax_id")
    app.run()
    assert app.history()[1] == (1, "x", "x", None)
    assert not [p for p in sandbox.root.glob("lake/**/*.*") if b"hunter2" in p.read_bytes()]


def test_a_table_that_is_new_renamed_or_replaced(app):
    app.start(usual="t u")
    app.commit("x", "update t set v = 'x' where id = 1")
    app.execute(
        "alter table t rename to renamed; create table fresh (like u including all);"
        " create table next (like u including all); insert into next values (1, 'a');"
        " drop table u; alter table next rename to u"
    )
    app.configure(capture="log", exclude=["t"], tables={"renamed": {"name": "s_t"}})
    results = app.run("second")
    assert app.history()[:2] == [(1, "a", "start", "x"), (1, "x", "x", None)]
    assert app.history("u") == [(1, "a", "start", None), (2, "b", "start", "second")]
    for table in ("u", "fresh"):
        assert "not in the publication. Run elt-dbt capture s --setup" in results[table].message

    assert app.capture("setup").ok
    app.run()
    app.commit("f", "insert into fresh values (1, 'f')")
    assert {result.message for result in app.run().values()} == {None}
    assert app.history("fresh") == [(1, "f", "f", None)]


def test_a_value_that_does_not_fit_its_type_is_refused_and_stays_in_the_log(app):
    app.start("alter table t add day date", usual="t u")
    for table in "tu":
        app.execute(f"alter table {table} add if not exists day date")
    app.run()
    app.commit("far", "update t set day = 'infinity'; update u set day = 'infinity'")
    app.commit("near", "update t set day = null; update u set day = null")
    for result in app.run().values():
        assert result.status == "refused"
        assert "set the column's type to text" in result.message
        assert f"--select {result.name} --full --allow-gaps" in result.message

    app.run(select="s_u_hist", full=True, allow_gaps=True)
    app.configure(capture="log", tables={"t": {"columns": {"day": "text"}}})
    assert {result.status for result in app.run().values()} == {"loaded"}
    assert app.history("t", "id, day")[1] == (1, "infinity", "far", "near")
    assert len(app.history("u")) == 2
