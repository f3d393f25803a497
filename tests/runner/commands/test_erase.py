"""`elt-dbt erase`. Each value that is to be erased contains "secret" or "hidden"."""

import json
from collections import Counter

import pytest

from elt_dbt.cli.flags import typed_key
from elt_dbt.commands.rewrite import erase as command
from elt_dbt.errors import ConfigError, EltError, StoreError
from elt_dbt.names import digest
from support.clouds import CLOUDS
from support.marks import long_on, on_real_engines
from support.projects import day, history_model, model, statuses
from support.sources import discover, in_sqlite, put
from support.traces import traces
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

LONG = pytest.mark.long
KINDS = {
    "full": {"key": "id"},
    "keyless": {"key": []},
    "incremental": {"key": "id", "load": "incremental", "watermark": "mark"},
    "feed": {"key": "id", "load": "events", "changed_at": "seen"},
}
COLUMNS = "id varchar(20), v varchar(20), email varchar(20), mark varchar(20), seen timestamp"
# For the key `secret`, only the email changes on day 2. Its watermark is always the highest.
DAYS = {
    1: [("a", "a", "a@", 1), ("b", "b", "b@", 1), ("secret", "x", "hidden1", 1)],
    2: [("a", "a2", "a@", 2), ("b", "b", "b@", 1), ("secret", "x", "hidden2", 2)],
    3: [("a", "a2", "a@", 2), ("b", "b3", "b@", 3), ("secret", "y", "hidden2", 3)],
    4: [("a", "a4", "a@", 4), ("b", "b3", "b@", 3), ("secret", "z", "hidden4", 4)],
    5: [("a", "a4", "a@", 4), ("secret", "p", "hidden5", 5), ("secret", "q", "hidden5", 5)],
    6: [("a", "a2", "a@", 2), ("b", "b6", "b@", 6)],
}


def erase(sandbox, table, *keys, columns=None, before=None):
    """Each of `keys` is written as it would be typed after --key."""
    return sandbox.project.erase(
        table, key=typed_key(keys), columns=columns, before=before and day(before), confirm=True
    )


def found(result):
    rows = Counter()
    for each in result.places:
        rows[each.place] += each.rows or 0
    return dict(+rows)


def rows_of(number):
    return [[id, v, email, f"{n}{id}", str(day(n))] for id, v, email, n in DAYS[number]]


def fill(sandbox, number, tables=KINDS):
    in_sqlite(sandbox, "".join(table_sql(t, COLUMNS, rows_of(number)) for t in tables))


def contents(sandbox, suffix=("_hist", "_log", "_diff", "_stage")):
    tables = sandbox.warehouse.read_schema("ods", suffix)
    return {name: sorted(map(str, rows)) for name, rows in tables.items()}


def add_dimension(sandbox, table, columns="id, v, email", **meta):
    dates = ", valid_from, valid_to" if meta else ""
    select = f"select {columns}{dates} from {{{{ ref('s_{table}_hist') }}}}"
    select += "" if meta else " where valid_to > '2999-01-01'"
    config = {"materialized": "dimension_t2", "unique_key": "id", "meta": meta}
    sandbox.write(f"models/{table}_dim.sql", model(select, **config))


def live_through(sandbox, lake, tables=KINDS):
    """Runs three loads that stay, a fourth that is undone, and a fifth that is refused."""
    fill(sandbox, 1, tables)
    discover(sandbox, lake, url="sqlite:///db.sqlite", tables={t: KINDS[t] for t in tables})
    for table in tables:
        add_dimension(sandbox, table, **{} if table == "keyless" else {"elt_from_history": True})
    for number in (1, 2, 3, 4):
        fill(sandbox, number, tables)
        assert set(statuses(sandbox.run(number)).values()) == {"loaded"}
    assert set(statuses(sandbox.undo()).values()) == {"undone"}
    fill(sandbox, 5, tables)
    if "keyless" in tables:
        in_sqlite(sandbox, "update keyless set seen = 'hidden secret' where id = 'secret'")
    assert {result.status for result in map(sandbox.run(5).get, tables)} == {"refused"}


def assert_rebuilds_equal(sandbox, tables=KINDS):
    erased = contents(sandbox, "_hist")
    for table in tables:
        sandbox.warehouse.execute(
            f"drop table ods.s_{table}_hist; drop table if exists ods.s_{table}_log"
        )
    sandbox.backfill(select=[f"s_{table}_hist" for table in tables])
    assert contents(sandbox, "_hist") == erased


@on_real_engines
@long_on("postgres")
@pytest.mark.parametrize(
    "tables", [pytest.param(["feed"], id="feed"), pytest.param(KINDS, id="all", marks=LONG)]
)
def test_a_key_leaves_no_trace_and_loads_continue(sandbox, tables):
    live_through(sandbox, None, tables)
    before = contents(sandbox)
    kinds = {name.split("_")[-1] for name in traces(sandbox, "secret")}
    assert kinds > {"hist", "log", "stage", "dim", "loads"}

    results = {table: erase(sandbox, table, "id=secret") for table in tables}
    assert {(each.status, each.source, *each.warnings) for each in results.values()} == {
        ("erased", "had")
    }
    assert found(results["feed"]).items() >= {"history": 3, "log": 3, "stage": 2, "kept": 5}.items()
    assert traces(sandbox, "secret") == traces(sandbox, "hidden") == []
    others = {name: [row for row in rows if "secret" not in row] for name, rows in before.items()}
    assert contents(sandbox) == others
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    undone = sandbox.undo(*(f"s_{table}_hist" for table in tables))
    assert {"was erased on" in each.message for each in undone.values()} == {True}

    fill(sandbox, 6, tables)
    assert set(statuses(sandbox.run(6)).values()) == {"loaded"}
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    assert_rebuilds_equal(sandbox, tables)
    assert traces(sandbox, "secret") == []


@on_real_engines
@LONG
@pytest.mark.parametrize("keys", [["id=secret"], ["v=x"], []])
def test_a_column_leaves_no_trace(sandbox, keys):
    live_through(sandbox, {"format": "csv"})
    for table in KINDS:
        own = ["id=secret"] if keys and table == "keyless" else keys
        result = erase(
            sandbox, table, *own, columns=["email", "mark" if table == "feed" else "seen"]
        )
        # The dimension has a v from the undone load, so erase cannot trace it to the history.
        assert (result.status, result.unreached) == ("incomplete", [f"{table}_dim"])
        assert "It may derive v from an erased column." in result.warnings[0]
    assert traces(sandbox, "hidden") == []
    assert sandbox.versions("feed")[-2:] == [("secret", "x", 1, 3), ("secret", "y", 3, None)]
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    assert_rebuilds_equal(sandbox)


@pytest.mark.duckdb
@LONG
def test_a_captured_row_leaves_no_trace(app, sandbox):
    app.start("insert into t values (7, 'secret')")
    add_dimension(sandbox, "t", "id, v", elt_from_history=True)
    app.commit("one", "update t set v = v || '1' where id in (1, 7)")
    app.run()
    app.commit("two", "update t set v = 'secret2' where id = 7")
    app.run()
    assert statuses(sandbox.undo()) == {"t": "undone"}
    app.run()
    stub = next(sandbox.root.glob("models/**/s_t_hist.sql"))
    stub.write_text((text := stub.read_text()) + " where 1 = 1")
    app.commit("three", "delete from t where id = 7; update t set v = 'b3' where id = 2")
    assert app.run()["t"].status == "refused"
    stub.write_text(text)

    others = [row for row in app.history() if row[0] != 7]
    assert erase(sandbox, "t", "7").status == "erased"
    assert (traces(sandbox, "secret"), app.history()) == ([], others)
    assert app.run()["t"].status == "loaded"
    assert (app.history()[-1], app.verdicts()) == ((2, "b3", "three", None), {("ok",)})
    assert_rebuilds_equal(sandbox, ["t"])
    assert traces(sandbox, "secret") == []


def load_in_warehouse(sandbox, *numbers, tables=KINDS):
    for number in numbers:
        for table in tables:
            sandbox.warehouse.execute(table_sql(f"raw.{table}_t", COLUMNS, rows_of(number)))
        if number == 1:
            sandbox.discover(tables={f"{table}_t": KINDS[table] for table in tables})
        results = sandbox.run(number)
    return results


@pytest.mark.parametrize(
    ("table", "columns", "before", "left"),
    [
        pytest.param("feed", [], None, [], marks=long_on("duckdb")),
        pytest.param(
            "keyless",
            ["email", "mark", "seen"],
            None,
            [("x", 1, 3), ("y", 3, None)],
            marks=long_on("postgres", *CLOUDS),
        ),
        pytest.param("feed", ["email", "mark"], 3, [("x", 1, 3), ("y", 3, None)], marks=LONG),
        pytest.param("incremental", [], None, [], marks=LONG),
        pytest.param("full", [], 3, [("y", 3, None)], marks=LONG),
        pytest.param("keyless", [], 3, [("y", 3, None)], marks=LONG),
    ],
)
def test_every_warehouse_erases(sandbox, table, columns, before, left):
    load_in_warehouse(sandbox, 1, 2, 3, tables=[table])
    name, others = f"{table}_t", [row for row in sandbox.versions(f"{table}_t") if row[0] < "s"]
    result = erase(sandbox, f"s_{name}", "v=x", "v=y", columns=columns or None, before=before)
    assert (result.status, result.source) == ("erased", "lacks" if before else "has")
    assert sandbox.versions(name) == others + [("secret", *version) for version in left]
    assert traces(sandbox, "hidden1" if before else "hidden") == []
    assert columns or before or traces(sandbox, "secret") == []
    assert statuses(sandbox.verify()) == {name: "ok"}

    assert sandbox.run(4)[name].status == "loaded"
    assert ("secret", "y") in [row[:2] for row in sandbox.versions(name)]
    assert statuses(sandbox.verify(source=True)) == {name: "ok"}


@pytest.mark.duckdb
def test_erase_previews_asks_audits_and_lists_what_it_cannot_reach(sandbox):
    load_in_warehouse(sandbox, 1, 2, tables=["full"])
    source = "select * from {{ ref('s_full_t_hist') }}"
    sandbox.write("models/mart.sql", model(source, materialized="table"))
    sandbox.write("models/look.sql", model(source, materialized="view"))
    words = ["erase", "s_full_t", "--key", "secret", "--reason", "Ticket 12"]
    declined = sandbox.cli(*words, typed="n\n")
    assert (declined.exit_code, declined.stdout.splitlines()[-1]) == (1, "Nothing was changed.")
    assert declined.stdout.splitlines()[2].split() == ["History", "ods.s_full_t_hist", "2"]
    assert statuses(sandbox.status()) == {"full_t": "loaded"}

    done = sandbox.cli(*words, typed="y\n")
    assert (done.exit_code, traces(sandbox, "secret")) == (0, [])
    assert "The source. It still has those rows, and the next load" in done.stdout
    assert "Models that may have copied the values: mart.\n" in done.stdout
    message = sandbox.warehouse.value("select message from ods.elt_loads where status = 'erased'")
    assert message.endswith("Ticket 12. Removed the rows selected by id. Rows: history 2, diff 1.")

    again = json.loads(sandbox.cli(*words, "--json").stdout)
    assert (again["status"], again["source"]) == ("unchanged", "has")
    for flags, error in {
        (): "Say what to erase",
        ("--key", "a", "--columns", ""): "has no column",
        ("--columns", "id"): "id cannot be blanked, since key needs it",
        ("--key", "seen=soon"): "--key gives soon for seen",
        ("--key", "secret", "--reason", "For Secret"): "--reason quotes the value of id",
    }.items():
        refused = sandbox.cli("erase", "s_full_t", "--yes", *flags)
        assert (refused.exit_code, error in refused.stderr) == (2, True), refused.stderr


@pytest.mark.duckdb
def test_a_stopped_erasure_shows_until_the_same_command_completes_it(sandbox, monkeypatch):
    def stop(*_, applies):
        if applies:
            raise StoreError("The network is gone.")
        return []

    fill(sandbox, 1, ["full"])
    discover(sandbox, url="sqlite:///db.sqlite", key="id")
    sandbox.run(1)
    with monkeypatch.context() as patch:
        patch.setattr(command, "erase_dimensions", stop)
        with pytest.raises(EltError, match="The erasure is unfinished"):
            erase(sandbox, "full", "email=hidden1")
    fill(sandbox, 6, ["full"])
    assert (sandbox.run(6)["full"].status, erase(sandbox, "full", "b").status) == (
        "loaded",
        "erased",
    )
    assert statuses(sandbox.status()) == statuses(sandbox.verify()) == {"full": "erasing"}
    assert "Run the same elt-dbt erase again" in sandbox.cli("status").stdout

    assert erase(sandbox, "full", "email=hidden1").status == "erased"
    assert traces(sandbox, "secret") == []
    assert (sandbox.status()["full"].status, sandbox.verify()["full"].status) == ("loaded", "ok")


@on_real_engines
@LONG
def test_erase_reaches_scratch_tables_and_undone_rows_with_older_columns(sandbox):
    def load(number, columns, rows, **meta):
        sandbox.write("models/t_hist.sql", history_model("select * from raw.t", **config(meta)))
        sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
        assert sandbox.run(number)["t"].status == "loaded"

    def config(meta):
        return {"unique_key": meta.get("elt_renamed", {}).get("no", "no"), "meta": meta}

    load(1, "no int, mail text", [[1, "a"], [2, "hidden"], [7, "secret"]])
    sandbox.undo()
    renamed = {"no": "id", "mail": "email"}
    load(2, "id text, email text", [["1", "a"], ["x", "b"]], elt_renamed=renamed)
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    scratch = f"_elt_plan_20240101abcdef_{digest('t_hist')}_hist"
    sandbox.warehouse.execute(f"create table ods.{scratch} as select 'secret' as id")

    assert found(erase(sandbox, "t", "7", "x")).items() >= {"history": 1, "kept": 1}.items()
    assert found(erase(sandbox, "t", "2", columns=["email"])) == {"kept": 1}
    assert traces(sandbox, "secret") == traces(sandbox, "hidden") == []
    (kept,) = [rows for t, rows in sandbox.warehouse.read_schema("ods").items() if "undone" in t]
    assert sorted((row["no"], row["mail"]) for row in kept) == [(1, "a"), (2, None)]


@pytest.mark.duckdb
@LONG
def test_a_row_is_erased_where_there_is_no_history(sandbox):
    put(sandbox, {"in/t.csv": "id,v\n1,a\n7,secret\n8,hidden\n8,hidden2\n"})
    discover(sandbox, path="in", key="id")
    with pytest.raises(EltError, match="Nothing of s_t_hist is stored"):
        erase(sandbox, "t", "7")
    sandbox.run(1, land_only=True)
    assert found(erase(sandbox, "t", "7")) == {"lake": 1}
    assert sandbox.run(2, load_only=True)["t"].status == "refused"
    assert found(erase(sandbox, "t", "8")) == {"stage": 2, "audit": 1, "lake": 2}
    assert traces(sandbox, "secret") == traces(sandbox, "hidden") == []
    put(sandbox, {"in/t.csv": "id,v\n1,a\n"})
    assert (sandbox.run(3)["t"].new, statuses(sandbox.verify())) == (1, {"t": "ok"})


@pytest.mark.duckdb
@LONG
def test_loads_go_on_after_a_watermark_or_a_whole_history_is_erased(sandbox):
    feed = KINDS["feed"] | {"watermark": "mark"}
    tables = {
        "incremental": KINDS["incremental"],
        "deletes": KINDS["incremental"] | {"detect_deletes": True},
        "feed": feed,
        "spell": KINDS["full"],
    }
    for number in (1, 2):
        fill(sandbox, number, tables)
        discover(sandbox, url="sqlite:///db.sqlite", tables=tables)
        sandbox.run(number)
        tables["spell"] = feed
    for table, keys in {
        "incremental": ["secret"],
        "deletes": ["b"],
        "feed": [],
        "spell": [],
    }.items():
        assert erase(sandbox, table, *keys, before=None if keys else 9).status == "erased"
    assert sandbox.versions("feed") == sandbox.versions("spell") == []
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    assert set(statuses(sandbox.plan(3)).values()) == {"planned"}
    results = sandbox.run(3)
    assert {table: (each.status, each.new) for table, each in results.items()} == {
        "incremental": ("loaded", 1),
        "deletes": ("loaded", 1),
        "feed": ("loaded", 3),
        "spell": ("loaded", 3),
    }
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    with pytest.raises(ConfigError, match="seen cannot be blanked, since changed_at needs it"):
        erase(sandbox, "feed", columns=["seen"])


@pytest.mark.duckdb
@LONG
def test_erase_reaches_an_unused_log_and_spares_other_rows_after_a_key_change(sandbox):
    def load(number, columns, rows, **settings):
        sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
        sandbox.discover(**settings)
        assert sandbox.run(number)["t"].status == "loaded"

    columns, rows = "no int, v text, seen timestamp", [[1, "a", day(1)], [7, "secret", day(1)]]
    load(1, columns, rows, key="no", load="events", changed_at="seen")
    rows = [[*row, row[0]] for row in rows]
    load(2, f"{columns}, id int", rows, key="no")
    load(3, f"{columns}, id int", rows, key="id")
    assert found(erase(sandbox, "t", "v=secret")).items() >= {"history": 2, "log": 1}.items()
    assert sandbox.versions("t") == [("1", "a", 2, None), ("None", "a", 1, 2)]
    assert (traces(sandbox, "secret"), statuses(sandbox.verify())) == ([], {"t": "ok"})


@on_real_engines
@LONG
def test_blanking_keeps_the_values_of_a_column_that_was_ignored_later(sandbox):
    states = {
        1: [("secret", "p"), ("new", "q"), ("new", "r"), ("new", "s")],
        2: [("secret", "p"), (None, "q"), (None, "r"), (None, "r")],
        3: [("secret", "p"), (None, "p"), (None, "r"), (None, "r")],
    }
    for number in (1, 2, 3, 4):
        rows = [[id, *each[number - 1]] for id, each in states.items()]
        sandbox.warehouse.execute(table_sql("raw.t", "id int, email text, v text", rows))
        sandbox.discover(key="id", ignore=["v"] * (number == 4))
        sandbox.run(number)
    assert found(erase(sandbox, "t", columns=["email"], before=2))["history"] == 3
    apart = [(id, *each) for id in "12" for each in [("p", 1, 2), ("q", 2, 3), ("r", 3, None)]]
    assert sandbox.versions("t") == [*apart, ("3", "p", 1, 3), ("3", "r", 3, None)]
    assert (traces(sandbox, "secret"), statuses(sandbox.verify())) == ([], {"t": "ok"})


@pytest.mark.duckdb
@LONG
def test_a_feed_that_has_sent_a_blanked_change_again_can_be_rebuilt(sandbox):
    fill(sandbox, 1, ["feed"])
    discover(sandbox, url="sqlite:///db.sqlite", **KINDS["feed"])
    sandbox.run(1)
    assert erase(sandbox, "feed", "b", "secret", columns=["email"]).status == "erased"
    for number in (2, 3):
        fill(sandbox, number, ["feed"])
        assert sandbox.run(number)["feed"].status == "loaded"
    assert_rebuilds_equal(sandbox, ["feed"])
    first = "select id, email from ods.s_feed_hist where day(valid_from) = 1 order by id"
    assert sandbox.warehouse.rows(first) == [("a", "a@"), ("b", "b@"), ("secret", None)]
    assert statuses(sandbox.verify()) == {"feed": "ok"}


@LONG
def test_the_reason_of_a_correction_leaves_no_trace(sandbox):
    load_in_warehouse(sandbox, 1, 2, tables=["full"])
    start = ["correct", "s_full_t", "--yes", "--from", "2024-01-01", "--key"]
    for key, value, reason, code in [
        ("secret", "v=c", "For secret", 2),
        ("a", "v=other", "It is other", 2),
        ("a", "v=c", "It was secret's", 0),
        ("b", "v=c", "Told by secret.", 0),
    ]:
        assert sandbox.cli(*start, key, "--set", value, "--reason", reason).exit_code == code
    assert found(erase(sandbox, "s_full_t", "secret"))["audit"] == 2
    assert (traces(sandbox, "secret"), statuses(sandbox.verify())) == ([], {"full_t": "ok"})
    story = sandbox.cli("show", "s_full_t", "--key", "a").stdout
    assert "corrected v from 2024-01-01" in story.lower()
    assert erase(sandbox, "s_full_t", "secret").status == "unchanged"


def load_rows(sandbox, number, rows, **settings):
    in_sqlite(sandbox, table_sql("t", "id int, v text, w text", rows))
    if settings:
        discover(sandbox, url="sqlite:///db.sqlite", **settings)
    assert sandbox.run(number)["t"].status == "loaded"


def correct(sandbox, key, value):
    flags = "--key", key, "--from", "2024-01-01", "--set", value, "--yes"
    assert sandbox.cli("correct", "t", *flags).exit_code == 0


@pytest.mark.duckdb
@LONG
def test_a_key_that_matches_only_outside_the_history_loses_only_the_matching_rows(sandbox):
    first = [[4, "a", "c1"], [5, "b", "c7"], [6, "secret", "c7"]]
    load_rows(sandbox, 1, first, key="id")
    add_dimension(sandbox, "t", "id, v, w")
    sandbox.run(1, select="t_dim")
    load_rows(sandbox, 2, [[4, "b", "c7"], [5, "b", "c7"], [6, "secret", "c7"]])
    last = [[4, "c", "c9"], [5, "c", "c9"]]
    load_rows(sandbox, 3, [*last, [6, "secret", "c8"]])
    correct(sandbox, "v=b", "w=c9")
    in_dimension, in_lake = erase(sandbox, "t", "w=c7").warnings
    assert "A later version meets --key" in in_dimension
    assert "2 keys that met the filters only outside" in in_lake
    assert traces(sandbox, "secret") == []
    members = "select id, version, v from ods.t_dim where id is not null order by id, version"
    assert sandbox.warehouse.rows(members) == [(4, 1, "a"), (4, 2, "b"), (4, 3, "c"), (5, 1, "c")]
    assert sandbox.cli("erase", "t_dim", "--key", "w=c7", "--yes").exit_code == 0

    load_rows(sandbox, 4, last)
    assert sandbox.warehouse.rows(members) == [(4, 1, "c"), (5, 1, "c")]
    assert set(statuses(sandbox.verify()).values()) == {"ok"}
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    sandbox.backfill(select=["s_t_hist"])
    assert sandbox.versions("t") == [("4", "a", 1, 2), ("4", "c", 3, None), ("5", "c", 3, None)]


@pytest.mark.duckdb
@LONG
def test_erase_before_refuses_a_time_between_two_equal_keyless_rows(sandbox):
    one, other = [1, "a", "x"], [2, "b", "x"]
    load_rows(sandbox, 1, [one], key=[])
    load_rows(sandbox, 3, [one, one])
    load_rows(sandbox, 5, [one, one, other])
    with pytest.raises(ConfigError, match="got an equal copy on 2024-01-03"):
        erase(sandbox, "t", before=2)
    assert found(erase(sandbox, "t", before=4))["history"] == 2
    assert sandbox.versions("t") == [("2", "b", 5, None)]
    assert_rebuilds_equal(sandbox, ["t"])


@pytest.mark.duckdb
@LONG
def test_erase_before_keeps_an_equal_row_that_was_appended_later(sandbox):
    put(sandbox, {f"in/t_2024-01-0{n}.csv": "id,v\n1,a\n" for n in (1, 3)})
    discover(sandbox, path="in", key=[], load="append")
    sandbox.run()
    assert found(erase(sandbox, "t", before=2)) == {"history": 1, "lake": 1}
    assert_rebuilds_equal(sandbox, ["t"])
    assert found(erase(sandbox, "t", before=4)).items() >= {"diff": 1, "stage": 1}.items()


@on_real_engines
@LONG
def test_erase_before_also_removes_the_delete_that_ended_an_erased_version(sandbox):
    rows = [(1, "hidden", "u", 1), (1, "b", "u", 4), (7, "secret", "u", 1), (7, "secret", "d", 4)]
    rows = [[*row[:3], str(day(row[3]))] for row in rows]
    in_sqlite(sandbox, table_sql("t", "id int, v text, op text, seen timestamp", rows))
    discover(sandbox, url="sqlite:///db.sqlite", **KINDS["feed"], deleted_when="op = 'd'")
    sandbox.run(5)
    assert found(erase(sandbox, "t", before=3)).items() >= {"stage": 3, "lake": 3}.items()
    assert traces(sandbox, "secret") == traces(sandbox, "hidden") == []
    assert sandbox.versions("t") == [("1", "b", 4, None)]
    assert_rebuilds_equal(sandbox, ["t"])


@pytest.mark.duckdb
@LONG
def test_erasing_a_corrected_keyless_row_warns_of_its_uncorrected_copy(sandbox):
    load_rows(sandbox, 1, [[1, "a", "x"], [7, "tpyo", "secret"], [8, None, "hidden"]], key=[])
    correct(sandbox, "v=tpyo", "v=ann")
    (warning,) = erase(sandbox, "t", "v=ann").warnings
    kept = warning.removesuffix(".").rpartition(" ")[2]
    assert sandbox.warehouse.rows(f"select v from {kept}") == [("tpyo",)]
    erase(sandbox, "t", "v=tpyo", "v=NULL")
    assert traces(sandbox, "secret") == traces(sandbox, "hidden") == []
    assert erase(sandbox, "t", "id=1").warnings == []
