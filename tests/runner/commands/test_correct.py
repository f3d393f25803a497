"""`elt-dbt correct` changes values in the past versions of a history."""

import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from elt_dbt.commands.show.keys import exact_value
from elt_dbt.errors import ConfigError
from support.marks import long_on, on_clouds, on_real_engines
from support.projects import OPEN, day, statuses, warnings_of
from support.sources import discover, put
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

DAYS = {2: [[1, "a"], [2, "b"]], 4: [[1, "x"], [2, "b"]], 6: [[1, "a"]], 8: [[1, "a"], [2, "b"]]}


def load(sandbox, days, columns="id int, v varchar(9)", **source):
    for number, rows in days.items():
        sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
        if source:
            sandbox.discover(**source)
            source = None
        result = sandbox.run(number)["t"]
        assert result.status == "loaded", result.message
    return result


def correct(sandbox, key, start, end, *values, table="s_t", flag="--set"):
    """Returns the JSON document. An error has the status `error`."""
    flags = ["--key", str(key), "--from", str(day(start))]
    if end:
        flags += ["--to", str(day(end))]
    flags += [word for value in values for word in (flag, value)]
    result = sandbox.cli("correct", table, *flags, "--yes", "--json", "--reason", "A typo")
    found = json.loads(result.stdout)
    if "error" in found:
        found = {"status": "error", "message": found["error"]}
    assert result.exit_code == {"error": 2, "refused": 1}.get(found["status"], 0), found
    return found


def effect(found):
    assert found["status"] == "corrected", found["message"]
    return found["removed"], found["added"]


@on_real_engines
@on_clouds
@long_on("duckdb")
def test_a_version_is_split(sandbox):
    load(sandbox, {2: [[1, "a"]], 4: [[1, "b"]]}, key="id")
    assert effect(correct(sandbox, 1, 3, None, "v=b")) == (2, 2)
    assert sandbox.versions("t") == [("1", "a", 2, 3), ("1", "b", 3, None)]


@on_real_engines
@on_clouds
@pytest.mark.long
def test_versions_are_split_and_merged(sandbox):
    load(sandbox, DAYS, key="id")
    assert effect(correct(sandbox, 1, 4, 6, "v=a")) == (3, 1)
    assert effect(correct(sandbox, 2, 3, 5, "v=it's")) == (1, 3)
    assert sandbox.versions("t") == [
        ("1", "a", 2, None),
        ("2", "b", 2, 3),
        ("2", "b", 5, 6),
        ("2", "b", 8, None),
        ("2", "it's", 3, 5),
    ]
    assert statuses(sandbox.verify()) == {"t": "ok"}
    story = json.loads(sandbox.cli("show", "s_t", "-k", "2", "--json").stdout)
    assert [(*each["key"].values(), each["start"]) for each in story["corrections"]] == [
        (2, "2024-01-03T00:00:00Z")
    ]


@pytest.mark.duckdb
def test_correct_asks_audits_and_leaves_the_other_commands_working(sandbox):
    load(sandbox, {2: [[1, "wrong"], [2, "b"]], 4: [[1, "wrong"], [2, "b"]]}, key="id")
    before = sandbox.versions("t")
    declined = sandbox.cli(
        "correct", "s_t", "-k1", "--from", str(day(4)), "--set", "v=a", typed="n"
    )
    assert (declined.exit_code, sandbox.versions("t")) == (1, before)
    assert "the next load opens a version with it again" in declined.stdout

    (kept,) = correct(sandbox, 1, 4, None, "v=secret")["kept_in"]
    assert sandbox.warehouse.rows(f"select * from {kept}") == [(1, "wrong", day(2), OPEN)]
    (row,) = sandbox.warehouse.rows("select * from ods.elt_loads where status = 'corrected'")
    assert not re.search("secret|wrong[^ ]", str(row))
    assert correct(sandbox, 1, 4, None, "v=secret")["status"] == "unchanged"
    assert "was corrected on" in sandbox.undo()["t"].message
    assert (sandbox.run(3)["t"].status, sandbox.run(4)["t"].status) == ("refused", "skipped")
    assert sandbox.plan(5)["t"].changed == sandbox.run(5)["t"].changed == 1
    assert statuses(sandbox.undo()) == {"t": "undone"}
    assert sandbox.versions("t") == [("1", "secret", 4, None), ("1", "wrong", 2, 4), before[1]]

    load(
        sandbox,
        {6: [[1, "secret"], [2, "b"]]},
        "no int, v varchar(9)",
        key="no",
        renamed={"id": "no"},
    )
    one, two = sandbox.cli("show", "s_t", "-k1", "-k2").stdout.split("\n\n")
    assert re.search("\nCorrected v from 2024-01-04 UTC on, by .* UTC: A typo$", one)
    assert "Corrected" not in two
    assert statuses(sandbox.verify()) == {"t": "ok"}
    sandbox.warehouse.execute("delete from ods.s_t_hist where v = 'wrong'")
    assert statuses(sandbox.verify()) == {"t": "damaged"}


TYPED = {
    "t": ("varchar(40)", "{{ 7 * 7 }}'); -- \\ %s {0},b=$$ ", None),
    "n": ("decimal(4,2)", "9.9", Decimal("9.90")),
    "i": ("int", "NULL", None),
    "f": ("double precision", "0.1", 0.1),
    "b": ("boolean", "yes", True),
    "d": ("date", "2023-05-06", date(2023, 5, 6)),
    "ts": ("timestamp", "2023-05-06T07:08:09.123456", datetime(2023, 5, 6, 7, 8, 9, 123456)),
    "z": ("timestamptz", "2023-05-06T09:00:00+02:00", datetime(2023, 5, 6, 7, tzinfo=UTC)),
}


@on_real_engines
@on_clouds
@pytest.mark.long
def test_values_are_never_run_as_code_and_must_fit_their_column(sandbox):
    columns = ", ".join(f"{name} {type}" for name, (type, *_) in TYPED.items())
    load(sandbox, {2: [[1, "a", 1, 1, *[None] * 5]]}, f"id int, {columns}", key="id")
    values = [f"{name}={text}" for name, (_, text, _) in TYPED.items()]
    assert effect(correct(sandbox, 1, 1, None, *values)) == (1, 1)
    (row,) = sandbox.warehouse.rows(f"select {', '.join(TYPED)} from ods.s_t_hist")
    assert list(row) == [TYPED["t"][1], *(value for *_, value in list(TYPED.values())[1:])]
    if sandbox.warehouse.name != "duckdb":  # DuckDB ignores the length of a varchar
        assert "would cut" in correct(sandbox, 1, 1, None, "t=" + "x" * 40 + " ")["message"]


def described(family, **facts):
    return {"name": "c", "declared": "its type", "type": {"name": "t", "family": family, **facts}}


@pytest.mark.parametrize(
    ("column", "text", "spelled"),
    [
        (described("text"), "NULL", "NULL"),
        (described("text"), "", ""),
        (described("integer", low=-128, high=127, scale=0), "1e2", "100"),
        (described("integer", low=-128, high=127, scale=0), "128", None),
        (described("integer", low=-128, high=127, scale=0), "1.5", None),
        (described("integer", low=-128, high=127, scale=0), "NULL", None),
        (described("integer", low=-128, high=127, scale=0), "1 or 1", None),
        (described("decimal", digits=2, scale=2), "9.999", None),
        (described("decimal", digits=2, scale=2), "100", None),
        (described("decimal", digits=2, scale=2), "NaN", None),
        (described("float", digits=6), "16777217", None),
        (described("date"), "2024-01-01 10:00", None),
        (described("timestamp", scale=3), "2024-01-01 10:00:00.1234", None),
        (described("timestamp", scale=6), "2024-01-01 10:00+02:00", None),
        (described("instant"), "2024-01-01 10:00+02", "2024-01-01 08:00:00+00:00"),
        (
            described("instant", scale=7, zoned=True),
            "2024-01-01T01:00:00.1234567+02:00",
            "2024-01-01 01:00:00.1234567+02:00",
        ),
    ],
)
def test_a_value_is_never_rounded(column, text, spelled):
    if spelled is None:
        with pytest.raises(ConfigError, match="--set-text gives"):
            exact_value(column, text, "--set-text", may_be_null=False)
    else:
        assert exact_value(column, text, "--set-text", may_be_null=False) == spelled


FEED = {"key": "id", "load": "events", "changed_at": "ts"}
CHANGES = "id int, v varchar(9), ts timestamp"


@on_real_engines
@on_clouds
@long_on("postgres", "redshift", "synapse", "snowflake")
def test_a_feed_keeps_a_correction_when_its_changes_come_again(sandbox):
    changes = [[1, "a", day(1)], [1, "x", day(2)], [1, "x", day(3)], [1, "c", day(4)]]
    load(sandbox, {5: changes}, CHANGES, **FEED)
    assert effect(correct(sandbox, 1, 2, 4, "v=a")) == (2, 1)
    assert "Left out 4 duplicate rows" in load(sandbox, {6: changes}, CHANGES).message
    load(sandbox, {7: [[*row, 0] for row in [*changes, [1, "d", day(6)]]]}, f"{CHANGES}, w int")
    assert sandbox.versions("t") == [("1", "a", 1, 4), ("1", "c", 4, 6), ("1", "d", 6, None)]
    assert statuses(sandbox.verify()) == {"t": "ok"}
    assert statuses(sandbox.undo()) == {"t": "undone"}
    assert effect(correct(sandbox, 1, 2, 3, "v=x")) == (1, 3)
    assert sandbox.versions("t") == [
        ("1", "a", 1, 2),
        ("1", "a", 3, 4),
        ("1", "c", 4, None),
        ("1", "x", 2, 3),
    ]
    assert statuses(sandbox.verify()) == {"t": "ok"}


@on_real_engines
@on_clouds
@pytest.mark.long
def test_a_history_that_was_a_feed_for_a_while_is_corrected(sandbox):
    load(sandbox, {2: [[1, "a", day(1)], [2, "b", day(1)]]}, CHANGES, key="id")
    load(sandbox, {4: [[1, "x", day(3)], [2, "b", day(1)]]}, CHANGES)
    changes = [[1, "x", day(5)], [1, "c", day(6)], [2, "e", day(6)]]
    load(sandbox, {8: changes}, CHANGES, **FEED)
    assert effect(correct(sandbox, 1, 3, 6, "v=y")) == (2, 3)
    load(sandbox, {10: [*changes, [1, "d", day(9)]]}, CHANGES)
    assert statuses(sandbox.verify()) == {"t": "ok"}

    load(sandbox, {12: [[1, "d", day(9)], [2, "e", day(6)]]}, CHANGES, key="id")
    assert effect(correct(sandbox, 1, 7, 8, "v=z")) == (1, 3)
    assert [version[1:] for version in sandbox.versions("t") if version[0] == "1"] == [
        *[("a", 2, 3), ("c", 6, 7), ("c", 8, 9), ("d", 9, None)],
        *[("y", 3, 4), ("y", 4, 6), ("z", 7, 8)],
    ]
    assert statuses(sandbox.verify()) == {"t": "ok"}
    sandbox.warehouse.execute("update ods.s_t_hist set v = 'edited' where v = 'e'")
    assert statuses(sandbox.verify()) == {"t": "damaged"}


@pytest.mark.postgres
@pytest.mark.long
def test_a_value_that_the_warehouse_rejects_is_refused(sandbox):
    load(sandbox, {2: [[1, "{}"]]}, "id int, v jsonb", key="id")
    assert "would cut, reformat or reject" in correct(sandbox, 1, 1, None, "v={")["message"]
    assert effect(correct(sandbox, 1, 1, None, 'v={"a": 1}')) == (1, 1)


@pytest.mark.duckdb
@pytest.mark.long
def test_appended_rows_keep_their_copies(sandbox):
    put(sandbox, {f"in/t_2024-01-0{n}.csv": "id,v\n1,a\n1,a\n2,b\n" for n in (2, 4)})
    discover(sandbox, path="in", load="append", key=[])
    sandbox.run(5)
    assert effect(correct(sandbox, "id=1", 3, None, "v=c")) == (4, 6)
    put(sandbox, {"in/t_2024-01-06.csv": "id,v\n1,c\n"})
    assert sandbox.run(7)["t"].new == 1
    assert sandbox.versions("t")[:7] == [
        *[("1", "a", 2, 3)] * 2,
        *[("1", "c", number, None) for number in (3, 3, 4, 4, 6)],
    ]
    assert statuses(sandbox.verify()) == {"t": "ok"}


@pytest.mark.duckdb
@pytest.mark.long
def test_versions_from_before_the_key_was_unique_are_corrected(sandbox):
    load(sandbox, {2: [[1, "a"], [1, "a"], [1, "b"]]}, key=[])
    load(sandbox, {4: [[1, "b"]]})
    load(sandbox, {6: [[1, "b"]]}, key="id", load="incremental")
    assert effect(correct(sandbox, "v=a", 3, None, "v=c")) == (2, 4)
    assert sandbox.versions("t") == [
        *[("1", "a", 2, 3)] * 2,
        ("1", "b", 2, None),
        *[("1", "c", 3, 4)] * 2,
    ]
    assert (sandbox.run(7)["t"].identical, statuses(sandbox.verify())) == (1, {"t": "ok"})


@pytest.mark.duckdb
@pytest.mark.long
def test_capture_continues_after_a_correction(app):
    app.start()
    app.commit("wrong", "update t set v = 'x' where id = 1")
    app.commit("next", "update t set v = 'y' where id = 1")
    app.run()
    times = {name: time for time, name in app.names.items()}
    mended = {"key": {"v": "x"}, "values": {"v": "a"}, "start": times["start"]}
    assert app.sandbox.project.correct("s_t", **mended, confirm=True).status == "corrected"
    app.commit("last", "update t set v = 'z' where id = 1")
    app.run()
    assert app.history()[:3] == [
        (1, "a", "start", "next"),
        (1, "y", "next", "last"),
        (1, "z", "last", None),
    ]
    assert app.verdicts() == {("ok",)}


@pytest.mark.duckdb
@pytest.mark.long
@pytest.mark.parametrize("mode", ["full", "events"])
def test_an_adopted_past_is_corrected(sandbox, mode):
    old = f"{CHANGES}, valid_from timestamp, valid_to timestamp"
    sandbox.warehouse.execute(table_sql("raw.t", CHANGES, [[1, "b", day(5)]]))
    sandbox.discover(**(FEED if mode == "events" else {"key": "id"}))
    past = [[1, "a", day(1), day(1), day(5)], [1, "b", day(5), day(5), None]]
    sandbox.warehouse.execute(table_sql("raw.old", old, past))
    dates = {"valid_from": "valid_from", "valid_to": "valid_to"}
    assert sandbox.project.adopt("s_t", from_table="raw.old", **dates).ok
    assert effect(correct(sandbox, 1, 2, 3, "v=NULL", flag="--set-text")) == (1, 3)
    assert sandbox.run(7)["t"].status == "loaded"
    assert sandbox.versions("t")[:3] == [("1", "NULL", 2, 3), ("1", "a", 1, 2), ("1", "a", 3, 5)]
    assert statuses(sandbox.verify()) == {"t": "ok"}


@pytest.mark.duckdb
def test_a_rebuild_says_that_it_does_not_repeat_a_correction(sandbox):
    put(sandbox, {"in/t.csv": "id,v\n1,a\n"})
    discover(sandbox, path="in", key="id")
    sandbox.run(2)
    sandbox.run(4)
    assert effect(correct(sandbox, 1, 3, None, "v=b")) == (1, 2)
    assert warnings_of(sandbox.project.run(as_of=day(6))) == []
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    assert sandbox.project.backfill("s", as_of=day(2)).warnings == []
    (warning,) = warnings_of(sandbox.project.run(as_of=day(7)))
    assert "do not repeat the correction of v from 2024-01-03 00:00:00 UTC on" in warning
    assert sandbox.versions("t") == [("1", "a", 2, None)]
    assert statuses(sandbox.verify()) == {"t": "ok"}
