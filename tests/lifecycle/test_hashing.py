"""hash_columns over a project's life."""

import hmac
import shlex
import shutil
from datetime import timedelta

import pytest
from pyarrow import parquet

from elt_dbt.errors import ConfigError
from elt_dbt.sources.capture.changes import ChangeSpool
from elt_dbt.sources.spool import Spool
from support.projects import by_name, counts, day, statuses, warnings_of
from support.sources import LakeView, discover, in_sqlite, put

pytestmark = pytest.mark.duckdb
slow = pytest.mark.needs("time")

SECRET, OTHER = "00112233445566778899", "another secret, as long"
FROM_ENV = {"hash_secret": "{{ env_var('PEPPER') }}"}
ANN, BOB = "ann@example.com", "bob@example.com"


@pytest.fixture(autouse=True)
def _secret(monkeypatch):
    monkeypatch.setenv("PEPPER", SECRET)


@pytest.fixture
def spooled(monkeypatch):
    """Collects the text of every batch that the runner writes to a temporary file."""
    seen = []

    def watching(write):
        return lambda self, batch: seen.append(str(batch.to_pylist())) or write(self, batch)

    monkeypatch.setattr(Spool, "add", watching(Spool.add))
    monkeypatch.setattr(ChangeSpool, "write", watching(ChangeSpool.write))
    return seen


def h(text, secret=SECRET):
    return hmac.digest(secret.encode(), text.encode(), "sha256").hex()


def table(name):
    return (
        f"create table {name} (id int primary key, v text, at timestamp); insert into {name} values"
        f" (1, '{ANN}', '2020-01-01 00:00:00'), (2, '{BOB}', '2020-01-02 00:00:00');"
    )


def run(sandbox, number, **arguments):
    result = sandbox.project.run(as_of=day(number), **arguments)
    return by_name(result), warnings_of(result)


def erase_as_told(sandbox, warnings):
    for command in filter(None, (each.partition("run: elt-dbt ")[2] for each in warnings)):
        result = sandbox.cli(*shlex.split(command), "--yes")
        assert result.exit_code == 0, result.output


def files_holding(sandbox, *texts):
    """The files written by elt-dbt or dbt that contain any of these texts."""

    def content(path):
        is_parquet = path.suffix == ".parquet"
        return (
            str(parquet.read_table(path).to_pylist()).encode() if is_parquet else path.read_bytes()
        )

    folders = ("lake", "models", "logs", "target")
    paths = [
        sandbox.root / "elt.lock",
        *(p for f in folders for p in sandbox.root.glob(f"{f}/**/*")),
    ]
    return [p for p in paths if p.is_file() and any(t.encode() in content(p) for t in texts)]


@slow
def test_every_kind_of_source_gives_the_same_hashes_and_leaves_no_value(sandbox, spooled):
    function = f"def t():\n    yield {{'id': 7, 'V': '{ANN}'}}\n    yield {{'id': 8}}\n"
    put(sandbox, {"in/t.csv": f"id,v\n7,{ANN}\n8,\n", "hashed_api.py": function})
    url = in_sqlite(
        sandbox, f"create table t (id int, v); insert into t values (7, '{ANN}'), (8, null)"
    )
    kinds = {"d": {"url": url}, "f": {"path": "in"}, "p": {"python": "hashed_api:t"}}
    shared = FROM_ENV | {"hash_columns": ["ID", "v"]}
    sandbox.write("elt.yml", {"sources": {name: own | shared for name, own in kinds.items()}})
    shown = sandbox.cli("discover").output
    assert "First row: (not shown), (not shown)" in shown

    assert run(sandbox, 1)[1] == []
    for name in kinds:
        rows = sandbox.warehouse.rows(f"select id, v from ods.{name}_t_hist order by v")
        assert rows == [(h("7"), h(ANN)), (h("8"), None)]
    assert files_holding(sandbox, ANN, SECRET) == []
    assert h(ANN) in str(spooled)
    assert ANN not in str(spooled)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"schema": "raw"} | FROM_ENV, "does not suit source s, which has a schema"),
        ({"path": "in"}, "needs a secret from the environment"),
        ({"path": "in", "hash_secret": SECRET}, "needs a secret from the environment"),
    ],
)
def test_settings_that_cannot_work_are_errors(source, words, sandbox):
    with pytest.raises(ConfigError, match=words) as error:
        discover(sandbox, **source, tables={"t": {"hash_columns": "v"}})
    assert SECRET not in str(error.value)


@slow
def test_no_setting_leaves_a_column_in_clear_unnoticed(sandbox, spooled):
    v, copy = {"hash_columns": ["v"]}, {"columns": {"w": {"expression": "upper(v)"}}}
    ranked = {"hash_columns": ["v", "at"], "dedupe_by": "at"}
    flag = {"columns": {"w": {"expression": "v like 'b%'"}}, "clear_columns": ["w"]}
    # Each case has the refused settings, words of the refusal, and the corrected settings.
    cases = {
        "typo": ({"hash_columns": ["vv"]}, "does not have. Did you mean v?", v),
        "moved": (v, "names v, which", v | {"renamed": {"v": "mail"}}),
        "gone": (v, "names v, which", {"clear_columns": ["v"]}),
        "ranks": (ranked, "dedupe_by needs the order of at", ranked | v),
        "reorder": (ranked, "choose another dedupe_by", ranked | {"dedupe_by": "id"}),
        "skips": (
            v | {"skip_when": "v like 'b%'"},
            "only the hash",
            v | flag | {"skip_when": "w = 1"},
        ),
        "copies": (v | copy, "w reads v before", copy | {"hash_columns": ["v", "w"]}),
    }
    fine = {
        "named": v | {"columns": {"v": {"name": "mail"}}},
        "tests": v | {"skip_when": f"v is null or v = '{h(BOB)}' or 'v' = 'w'"},
    }
    source = FROM_ENV | {"url": in_sqlite(sandbox, "".join(map(table, [*cases, *fine])))}
    discover(sandbox, **source, tables=fine | {name: case[0] for name, case in cases.items()})
    in_sqlite(sandbox, "alter table moved rename v to mail; alter table gone drop v")
    results = sandbox.run(1, land_only=True)
    assert statuses(results) == dict.fromkeys(cases, "refused") | dict.fromkeys(fine, "landed")
    assert [name for name, case in cases.items() if case[1] not in results[name].message] == []

    discover(sandbox, **source, tables=fine | {name: case[2] for name, case in cases.items()})
    assert set(statuses(sandbox.run(2)).values()) == {"loaded"}
    assert sandbox.versions("skips") == [("1", h(ANN), 2, None)]
    assert sandbox.versions("tests") == [("1", h(ANN), 1, None)]
    assert files_holding(sandbox, ANN, ANN.upper()) == []
    assert ANN not in str(spooled)


@slow
def test_a_sources_hash_columns_follow_columns_that_come_and_go(sandbox):
    def land(number, files):
        put(sandbox, {f"in/{name}": text for name, text in files.items()})
        results, warnings = run(sandbox, number, land_only=True)
        return [name for name, each in results.items() if each.status != "landed"], warnings

    files = {f"{name}.jsonl": f'{{"id": 1, "email": "{ANN}"}}' for name in ("has", "adds", "free")}
    put(sandbox, {f"in/{name}": text for name, text in files.items()})
    put(sandbox, {"in/lacks.csv": "id\n1\n", "in/like.csv": "id,e_mail\n1,x\n"})
    tables = {"adds": {"hash_columns": ["id"]}, "free": {"clear_columns": ["email"]}}
    source = FROM_ENV | {"path": "in", "key": "id"}
    discover(sandbox, **source, hash_columns=["emial"])
    assert len(land(1, {})[0]) == 5

    discover(sandbox, **source, hash_columns=["email"], tables=tables)
    refused, (warning,) = land(2, {})
    assert refused == []
    assert warning.startswith("s_like_hist: These columns are stored in clear")
    assert [LakeView(sandbox).newest(name)[1] for name in ("has", "adds", "free")] == [
        [{"id": 1, "email": h(ANN)}],
        [{"id": h("1"), "email": h(ANN)}],
        [{"id": 1, "email": ANN}],
    ]
    assert land(3, {"has.jsonl": '{"id": 1}'})[0] == []
    assert land(4, {"has.jsonl": '{"id": 1, "note": "x"}'})[0] == ["has"]

    tables |= {"has": {"columns": {"email": "integer"}}, "like": {"clear_columns": ["e_mail"]}}
    discover(sandbox, **source, hash_columns=["email"], tables=tables)
    refused, (warning,) = land(5, {})
    assert (refused, LakeView(sandbox).newest("has")[0]["email"]) == ([], "text")
    assert "may have the values of email: note." in warning
    (warning,) = land(6, {"adds.jsonl": '{"id": 1, "email": "x", "old_email": "x"}'})[1]
    assert "may have the values of email: old_email." in warning


@slow
@pytest.mark.long
def test_hashing_is_turned_on_and_off_with_notice(sandbox, monkeypatch):
    many = "with recursive n(i) as (select 3 union select i + 1 from n where i < 150)"
    url = in_sqlite(sandbox, f"{table('t')} {table('k')} {many} insert into k (id) select i from n")
    recent = {"load": "incremental", "watermark": "at"}
    source = FROM_ENV | {"url": url}
    discover(sandbox, **source, tables={"t": recent, "k": recent | {"detect_deletes": True}})
    sandbox.run(1)
    keyed = recent | {"detect_deletes": True, "hash_columns": ["id"]}
    source["tables"] = {"t": recent | {"hash_columns": ["v"]}, "k": keyed}
    sandbox.write("elt.yml", {"sources": {"s": source}})
    assert "now hashes the column v" in sandbox.run(2, land_only=True)["t"].message

    sandbox.project.discover()
    results, warnings = run(sandbox, 2)
    assert (counts(results["t"]), counts(results["k"])) == ((0, 2, 0, 0), (150, 0, 150, 0))
    time = day(2).replace(tzinfo=None).isoformat()
    assert [each.partition("run: ")[2] for each in warnings] == [
        f"elt-dbt erase s_k_hist --before {time}",
        f"elt-dbt erase s_t_hist --columns v --before {time}",
    ]
    in_sqlite(sandbox, "delete from k where id = 3; update k set at = '2019-01-01' where id > 3")
    results, again = run(sandbox, 3)
    assert (again, results["k"].deleted, results["k"].new) == ([], 1, 0)
    assert LakeView(sandbox).newest("k")[1][-1]["_elt_key_only"] == 1
    history = [("1", ANN, 1, 2), ("1", h(ANN), 2, None), ("2", BOB, 1, 2), ("2", h(BOB), 2, None)]
    assert sandbox.versions("t") == sorted(history)

    with monkeypatch.context() as without:
        without.delenv("PEPPER")
        sandbox.warehouse.execute("drop table ods.s_t_hist")
        rebuilt = sandbox.project.backfill("s", select=["s_t_hist"])
    assert sandbox.versions("t") == sorted(history)
    assert "The lake had v in clear" in rebuilt.warnings[0]
    assert rebuilt.warnings[1:] == warnings[1:]

    erase_as_told(sandbox, warnings)
    blanked = {(id, None if end else v, start, end) for id, v, start, end in history}
    rows = sandbox.warehouse.rows("select id, v, day(valid_from) from ods.s_t_hist")
    assert {(str(id), v, start) for id, v, start in rows} == {row[:3] for row in blanked}
    assert sandbox.warehouse.rows("select distinct length(id) from ods.s_k_hist") == [(64,)]
    assert [path for path in files_holding(sandbox, ANN) if "s_t" in path.parts] == []
    assert set(statuses(sandbox.verify()).values()) == {"ok"}

    discover(sandbox, url=url, include="t", tables={"t": recent})
    assert "v was hashed, and would now be stored in clear" in sandbox.run(4)["t"].message
    discover(sandbox, url=url, include="t", tables={"t": recent | {"clear_columns": ["v"]}})
    assert run(sandbox, 4)[1] == ["s_t_hist: From this load on, v is stored in clear."]
    latest = "select v from ods.s_t_hist where day(valid_from) = 4 order by id"
    assert sandbox.warehouse.rows(latest) == [(ANN,), (BOB,)]


@slow
def test_a_changed_secret_is_refused_until_its_version_is_raised(sandbox, monkeypatch):
    source = FROM_ENV | {"url": in_sqlite(sandbox, table("t")), "hash_columns": ["v"]}
    discover(sandbox, **source)
    sandbox.run(1)
    for secret, words in (("", "is empty"), ("short", "fewer than 16"), (OTHER, "is not the one")):
        monkeypatch.setenv("PEPPER", secret)
        assert words in sandbox.run(2, land_only=True)["t"].message
    shutil.rmtree(sandbox.root / "lake")
    assert "set hash_secret_version: 2" in sandbox.run(2)["t"].message
    monkeypatch.setenv("PEPPER", SECRET)
    assert counts(sandbox.run(2)["t"]) == (0, 0, 0, 2)

    monkeypatch.setenv("PEPPER", OTHER)
    discover(sandbox, **source, hash_secret_version=2)
    assert "hash_secret has changed" in run(sandbox, 3)[1][0]
    assert {("1", h(ANN), 1, 3), ("1", h(ANN, OTHER), 3, None)} < {*sandbox.versions("t")}
    assert files_holding(sandbox, SECRET, OTHER) == []


@pytest.mark.long
def test_a_machine_that_only_loads_checks_what_has_landed(sandbox, monkeypatch):
    def land_and_load(number, secret, *, is_lost=False):
        if is_lost:
            shutil.rmtree(sandbox.root / "lake")
        monkeypatch.setenv("PEPPER", secret)
        assert sandbox.run(number, land_only=True)["t"].status == "landed"
        monkeypatch.delenv("PEPPER")
        return sandbox.run(load_only=True)["t"]

    source = FROM_ENV | {"url": in_sqlite(sandbox, table("t"))}
    discover(sandbox, **source, hash_columns=["v"])
    assert counts(land_and_load(1, SECRET)) == (2, 0, 0, 0)
    assert "with another secret" in land_and_load(2, OTHER, is_lost=True).message
    assert counts(land_and_load(3, SECRET)) == (0, 0, 0, 2)
    discover(sandbox, **source)
    assert "has v in clear" in land_and_load(4, SECRET, is_lost=True).message
    discover(sandbox, **source, hash_columns=["v"], hash_secret_version=2)
    assert counts(land_and_load(5, OTHER)) == (0, 2, 0, 0)


@pytest.mark.long
def test_newly_hashing_an_incremental_key_or_a_feed_column_is_refused(sandbox):
    feed, key = {"load": "events", "changed_at": "at"}, {"hash_columns": ["id"]}
    tables = {"once": {"load": "incremental"}, "anew": feed, "feed": feed}
    source = FROM_ENV | {"url": in_sqlite(sandbox, "".join(map(table, tables))), "tables": tables}
    discover(sandbox, **source)
    sandbox.run(1)
    tables |= {name: tables[name] | key for name in ("once", "anew")}
    tables["feed"] = feed | {"hash_columns": ["v"]}
    discover(sandbox, **source)
    results = sandbox.run(2)
    assert all("stay open under its old key" in results[n].message for n in ("once", "anew"))
    assert "would clash with those in its log" in results["feed"].message

    shutil.rmtree(sandbox.root / "lake/s_anew/default/landing")
    tables["once"] = key
    tables["anew"] |= {"name": "s_later"}
    tables["feed"] |= {"columns": {"v": {"name": "hash"}}}
    discover(sandbox, **source)
    results, warnings = run(sandbox, 3)
    assert statuses(results) == dict.fromkeys(("once", "later", "feed"), "loaded")
    assert (counts(results["once"]), counts(results["later"])) == ((2, 0, 2, 0), (2, 0, 0, 0))
    rows = sandbox.warehouse.rows("select v, hash from ods.s_feed_hist order by id")
    assert rows == [(ANN, h(ANN)), (BOB, h(BOB))]
    erase_as_told(sandbox, warnings)
    rows = sandbox.warehouse.rows("select v, hash from ods.s_feed_hist order by id")
    assert rows == [(None, h(ANN)), (None, h(BOB))]
    assert {row[0] for row in sandbox.versions("once")} == {h("1"), h("2")}


@pytest.mark.long
def test_dated_files_are_hashed_once_in_a_rebuild(sandbox, monkeypatch):
    put(sandbox, {f"in/t_{day(n):%Y-%m-%d}.csv": f"id,v\n1,{v}\n" for n, v in ((1, ANN), (2, BOB))})
    discover(sandbox, path="in", key="id", hash_columns=["v"], **FROM_ENV)
    sandbox.backfill()
    min(sandbox.root.glob("in/*")).unlink()
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    monkeypatch.setenv("PEPPER", OTHER)
    assert "is not the one" in sandbox.backfill()["t"].message
    monkeypatch.setenv("PEPPER", SECRET)
    sandbox.backfill()
    assert sandbox.versions("t") == sorted([("1", h(ANN), 1, 2), ("1", h(BOB), 2, None)])


@pytest.mark.long
def test_a_rebuild_warns_of_an_erasure_by_a_key_that_has_since_been_hashed(sandbox):
    put(sandbox, {f"in/t_{day(1):%Y-%m-%d}.csv": "id,v\n1,a\n2,b\n"})
    discover(sandbox, path="in", key="id")
    sandbox.backfill()
    assert sandbox.cli("erase", "s_t_hist", "--key", "1", "--yes").exit_code == 0
    shutil.rmtree(sandbox.root / "lake/s_t/default")
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    discover(sandbox, path="in", key="id", hash_columns=["id"], **FROM_ENV)
    (warning,) = sandbox.project.backfill("s").warnings
    assert "An erasure selected rows by id. If that column was hashed differently" in warning


@slow
def test_a_value_in_a_functions_error_is_not_shown(sandbox):
    put(sandbox, {"failing_api.py": f"def t():\n    yield {{'v': int('{ANN}')}}\n"})
    discover(sandbox, python="failing_api:t", key=[], hash_columns=["v"], **FROM_ENV)
    assert "with base 10: (not shown). Correct" in sandbox.run(land_only=True)["t"].message


@slow
def test_captured_changes_are_hashed_before_they_reach_the_disk(app, sandbox, spooled):
    app.start(usual="t k")
    app.commit("x", f"update t set v = '{ANN}' where id = 1; delete from k where id = 2")
    tables = {"t": {"hash_columns": ["v"]}, "k": {"hash_columns": ["id"]}}
    app.configure(capture="log", tables=tables, **FROM_ENV)
    assert set(statuses(app.run("on")).values()) == {"loaded"}
    after_start = next(time for time, name in app.names.items() if name == "start")
    (command,) = (each for each in app.warnings if "erase s_t_hist --columns v" in each)
    assert command.endswith((after_start + timedelta(microseconds=1)).isoformat())
    assert any("since its key is hashed differently" in each for each in app.warnings)

    app.commit("y", f"update t set v = '{BOB}' where id = 2; update k set id = 3")
    app.run()
    app.commit("altered", "alter table k alter id type bigint; update k set v = 'c'")
    app.run("wider")  # reads k in full, since its key was altered
    assert app.history("t") == [
        (1, "a", "start", "x"),
        (1, h(ANN), "x", None),
        (2, "b", "start", "on"),
        (2, h("b"), "on", "y"),
        (2, h(BOB), "y", None),
    ]
    assert set(app.history("k")) == {
        ("1", "a", "start", "on"),
        ("2", "b", "start", "on"),
        (h("1"), "a", "on", "y"),
        (h("3"), "a", "y", "wider"),
        (h("3"), "c", "wider", None),
    }
    assert app.verdicts() == {("ok",)}

    app.commit("renamed", f"alter table t rename v to mail; update t set mail = '{ANN}'")
    assert "hash_columns names v" in app.run()["t"].message
    tables["t"]["renamed"] = {"v": "mail"}
    app.configure(capture="log", tables=tables, **FROM_ENV)
    app.run()
    assert app.history("t", "id, mail")[-1] == (2, h(ANN), "renamed", None)
    assert files_holding(sandbox, ANN, BOB) == []
    assert h(BOB) in str(spooled)
    assert "@" not in str(spooled)


@pytest.mark.long
def test_a_misspelt_default_is_refused_where_no_columns_are_known(sandbox):
    code = f"def t():\n    yield {{'id': 1, 'email': '{ANN}'}}\ndef u():\n    yield {{'id': 1}}\n"
    put(sandbox, {"keyed_api.py": code})
    tables = {name: {"python": f"keyed_api:{name}"} for name in "tu"}
    discover(sandbox, key="id", hash_columns=["emial"], tables=tables, **FROM_ENV)
    results = sandbox.run(1)
    assert statuses(results) == {"t": "refused", "u": "refused"}
    assert "Did you mean email?" in results["t"].message
    tables["u"]["clear_columns"] = ["email"]
    discover(sandbox, key="id", hash_columns=["email"], tables=tables, **FROM_ENV)
    assert statuses(sandbox.run(2)) == {"t": "loaded", "u": "loaded"}
    assert files_holding(sandbox, ANN) == []


@pytest.mark.long
def test_erase_and_correct_ask_for_the_hash(sandbox):
    source = FROM_ENV | {"url": in_sqlite(sandbox, table("t"))}
    discover(sandbox, **source)
    sandbox.run(1)
    discover(sandbox, **source, hash_columns=["v"])
    sandbox.run(2)
    erase = ["erase", "t", "--yes", "--key"]
    correct = ["correct", "t", "--yes", "--key", "2", "--from", "2024-01-02", "--set"]
    for words, code, is_told in [
        ([*erase, f"v={ANN}"], 0, True),  # matches the version from before hashing
        ([*erase, "v=new"], 2, True),
        ([*correct, "v=new"], 2, True),
        ([*correct, f"v={h('new')}"], 0, False),
    ]:
        done = sandbox.cli(*words)
        assert (done.exit_code, "v is hashed" in " ".join(done.output.split())) == (code, is_told)
    assert sandbox.versions("t") == sorted([("2", BOB, 1, 2), ("2", h("new"), 2, None)])
    assert sandbox.cli(*erase, f"v={h('new')}").exit_code == 0
    assert sandbox.versions("t") == []
