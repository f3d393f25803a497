"""`elt-dbt prune` removes old versions, and merges those that differ only in ignored columns."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from elt_dbt import ConfigError
from elt_dbt.commands.docs import loads_page
from elt_dbt.commands.rewrite.prune import Pruning, parse_before
from elt_dbt.commands.status import parse_age
from support.marks import long_on
from support.projects import OPEN, counts, day, statuses
from support.sources import discover, put
from support.warehouses import table_sql

slow = pytest.mark.needs("time")
NOW = datetime(2024, 3, 31, 12, tzinfo=UTC)
COLUMNS = "id int, v varchar(9), seen int"
FEED = {"load": "events", "key": "id", "changed_at": "sent", "deleted_when": "v = '-'"}


def prune(sandbox, table, before=None, ignored=False, reason=None):
    time = day(before) if isinstance(before, int) else before
    return sandbox.project.prune(
        f"s_{table}", before=time, ignored=ignored, reason=reason, confirm=True
    )


def hold(sandbox, **tables):
    """Fills source tables. Each word is a row: "1a0" has id 1, v "a" and seen 0."""
    for table, words in tables.items():
        rows = [(int(id), v, int(seen)) for id, v, seen in words.split()]
        sandbox.warehouse.execute(table_sql(f"raw.{table}", COLUMNS, rows))


def send(sandbox, words, table="f"):
    """Fills a change feed. Each word is a change: "1a3" sets v of id 1 to "a" on day 3."""
    rows = [(int(id), v, str(day(int(number)))) for id, v, number in words.split()]
    sandbox.warehouse.execute(table_sql(f"raw.{table}", "id int, v varchar(9), sent date", rows))


def history(sandbox, table):
    """Each version as its row and its days: "1a0 2-3", or "1a0 2-" if it is open."""
    rows = sandbox.warehouse.rows(
        f"select id, v, seen, valid_from, valid_to from ods.s_{table}_hist"
    )
    return sorted(
        f"{id}{v}{seen} {start.day}-{'' if end == OPEN else end.day}"
        for id, v, seen, start, end in rows
    )


def logged(sandbox, table="f"):
    rows = sandbox.warehouse.rows(
        f"select id, v, _elt_changed_at from ods.s_{table}_log where id is not null"
    )
    return " ".join(sorted(f"{id}{v}{time.day}" for id, v, time in rows))


def assert_sound(sandbox, source=False):
    found = sandbox.verify(source=source).values()
    assert [(t.name, t.message, t.problems) for t in found if t.status != "ok"] == []


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("7y", datetime(2017, 3, 31, 12)),
        ("18 months", datetime(2022, 9, 30, 12)),
        ("1mo", datetime(2024, 2, 29, 12)),
        ("90d", datetime(2024, 1, 1, 12)),
        ("30 min", datetime(2024, 3, 31, 11, 30)),
        ("2019-01-01T02:00+02:00", datetime(2019, 1, 1)),
    ],
)
def test_before_is_a_time_or_an_age(text, time):
    assert parse_before(text, NOW) == time.replace(tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "7", "18m", "1.5y", "-3d", "5ms", "3000y", "9999999w"])
def test_any_other_before_is_refused(text):
    with pytest.raises(ConfigError, match="--before"):
        parse_before(text, NOW)


def test_max_age_takes_no_calendar_units():
    assert parse_age("90m") == timedelta(minutes=90)
    with pytest.raises(ConfigError, match="--max-age is 1y"):
        parse_age("1y")


def test_prune_needs_a_flag_and_refuses_a_time_in_the_future():
    with pytest.raises(ConfigError, match="--before, --ignored or both"):
        Pruning()
    with pytest.raises(ConfigError, match="in the future"):
        Pruning(datetime(2999, 1, 1, tzinfo=UTC))


@slow
@pytest.mark.duckdb
def test_ended_versions_are_removed_and_loads_continue(sandbox):
    for number, words in enumerate(["1a0 2b0", "1x0 2b0", "1y0", "1y0 3c0"], 1):
        hold(sandbox, t=words)
        if number == 1:
            sandbox.discover(key="id")
        sandbox.run(number)
    command = ["prune", "s_t", "--before", "2024-01-03", "--reason", "It's <b>old</b>"]
    assert sandbox.cli(*command, typed="n\n").exit_code == 1
    assert (len(history(sandbox, "t")), sandbox.status()["t"].complete_from) == (5, None)
    pruned = sandbox.cli(*command, "--yes")
    assert (pruned.exit_code, "3 versions removed" in pruned.stdout) == (0, True)
    assert history(sandbox, "t") == ["1y0 3-", "3c0 4-"]
    assert (prune(sandbox, "t", 2).status, prune(sandbox, "t", 3).status) == ("unchanged",) * 2
    assert "No column is ignored" in sandbox.cli("prune", "s_t", "--ignored").stdout
    assert_sound(sandbox)

    (status,) = json.loads(sandbox.cli("status", "--json").stdout)["tables"]
    assert (status["status"], status["complete_from"]) == ("loaded", "2024-01-03T00:00:00Z")
    assert "complete from 2024-01-03 00:00:00 UTC" in sandbox.cli("status").stdout
    views = {"--key 2": 1, "--as-of 2024-01-02": 1, "--from 2024-01-01": 1, "--as-of 2024-01-03": 0}
    for flags, notes in views.items():
        shown = sandbox.cli("show", "s_t", *flags.split()).stdout
        assert (shown.count("complete from 2024-01-03 UTC"), "never" in shown) == (notes, False)
    shown = json.loads(sandbox.cli("show", "s_t", "--json").stdout)
    assert shown["complete_from"] == status["complete_from"]
    page = loads_page.render(sandbox.project._dbt.parsed(), "")
    assert "with the reason: It&#39;s &lt;b&gt;old&lt;/b&gt;. The history is complete" in page
    assert "3 versions removed, 0 added." in page

    assert statuses(sandbox.undo()) == {"t": "undone"}
    assert "was pruned on" in sandbox.undo()["t"].message
    assert counts(sandbox.plan(5)["t"]) == (1, 0, 0, 1)
    assert (sandbox.run(5)["t"].message, statuses(sandbox.verify())) == (None, {"t": "ok"})
    sandbox.warehouse.execute("delete from ods.s_t_hist where id = 1")
    assert statuses(sandbox.verify()) == {"t": "damaged"}
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    sandbox.run(6)
    assert sandbox.status()["t"].complete_from is None


@slow
@long_on("postgres")
def test_keyed_keyless_and_feed_tables_are_pruned_on_each_warehouse(sandbox):
    days = [
        ("1a1 2b1 3c1", "1a1 2b1"),
        ("1x2 2b2 3c1", "1a2 1a2 2c2"),
        ("1x3 2b3", "1a3 1a3 2c2"),
    ]
    send(sandbox, "1a1 1b2 1b3 1c4 2a1 2-2 3a1")
    tables = {"t": {"key": "id"}, "n": {"key": []}, "f": FEED}
    for number, (keyed, keyless) in enumerate(days, 1):
        hold(sandbox, t=keyed, n=keyless)
        if number == 1:
            sandbox.discover(tables=tables, max_deleted=1)
        sandbox.run(number)
    sandbox.discover(tables=tables, max_deleted=1, ignore=["seen"])
    results = [
        prune(sandbox, "t", 2, True),
        prune(sandbox, "n", None, True),
        prune(sandbox, "f", 3),
    ]
    assert [(each.removed, each.added) for each in results] == [(6, 2), (5, 2), (2, 0)]
    assert history(sandbox, "t") == ["1x2 2-", "2b2 2-", "3c1 1-3"]
    assert history(sandbox, "n") == ["1a1 1-", "1a2 2-", "2b1 1-2", "2c2 2-"]
    assert logged(sandbox) == "1b2 1b3 1c4 2-2 3a1"

    hold(sandbox, n="1a4 2c4")
    loaded = sandbox.run(4)
    assert [counts(loaded[name]) for name in "tn"] == [(0, 0, 0, 2), (0, 0, 1, 2)]
    assert history(sandbox, "n") == ["1a1 1-", "1a2 2-4", "2b1 1-2", "2c2 2-"]
    assert sandbox.versions("f") == [("1", "b", 2, 4), ("1", "c", 4, None), ("3", "a", 1, None)]
    assert "Left out 2 change rows of the pruned past." in loaded["f"].message
    assert_sound(sandbox)


@pytest.mark.long
@pytest.mark.duckdb
@pytest.mark.parametrize("seed", range(3))
def test_prune_ignored_gives_the_same_history_as_always_ignoring_the_column(seed, sandbox):
    chance, tables = random.Random(seed), {name: {"key": "id"} for name in ("t", "t_twin")}
    tables |= {name: {"key": []} for name in ("n", "n_twin")}
    for number in range(1, 7):
        keyed = [f"{id}{chance.choice('aab')}{chance.randrange(3)}" for id in range(9)]
        keyless = [f"{id}a{chance.randrange(2)}" for id in range(9)]
        keyed = " ".join(chance.sample(keyed, 7))
        keyless = " ".join(chance.choices(keyless, k=14))
        hold(sandbox, t=keyed, t_twin=keyed, n=keyless, n_twin=keyless)
        if number in (1, 6):
            for name in ("t_twin", "n_twin") if number == 1 else "tn":
                tables[name]["ignore"] = ["seen"]
            sandbox.discover(tables=tables, max_deleted=1)
        if number == 6:
            assert {prune(sandbox, name, ignored=True).status for name in "tn"} == {"pruned"}
        sandbox.run(number)
    for name in "tn":
        assert history(sandbox, name) == history(sandbox, f"{name}_twin")
        assert prune(sandbox, name, ignored=True).status == "unchanged"
    assert_sound(sandbox)


@pytest.mark.long
@pytest.mark.duckdb
def test_the_diff_and_what_undo_keeps_are_pruned_and_earlier_damage_stays(sandbox):
    tables = {"t": {"load": "incremental", "deleted_when": "v = '-'"}, "edited": {}, "rekeyed": {}}
    days = [("1a0 2b0", "1a1 2a1"), ("1-0 2b0", "1a2 2a2"), ("2-0", "1a3 2b3")]
    for number, (words, others) in enumerate(days, 1):
        hold(sandbox, t=words, edited=others, rekeyed=others)
        if number == 3:
            tables["rekeyed"] = {"key": ["v", "id"]}
        sandbox.discover(key="id", max_deleted=1, tables=tables)
        sandbox.run(number)
    sandbox.undo("s_t_hist")
    sandbox.run(3)
    (kept,) = [name for name in sandbox.warehouse.tables("ods") if "undone" in name]
    left = f"select (select count(*) from ods.{kept}), count(*) from ods.s_t_diff"
    assert (prune(sandbox, "t", 2).removed, sandbox.warehouse.rows(left)) == (1, [(1, 1)])
    capped = prune(sandbox, "t", 9)
    assert "later than the last load" in capped.message
    assert (history(sandbox, "t"), sandbox.warehouse.rows(left)) == ([], [(0, 0)])
    assert sandbox.status()["t"].complete_from == day(3).replace(tzinfo=UTC)

    sandbox.warehouse.execute("delete from ods.s_edited_hist where id = 1 and seen = 1")
    assert prune(sandbox, "edited", 2).removed == 1
    tables["rekeyed"] = {"key": "v"}
    hold(sandbox, t="3c0")
    sandbox.discover(key="id", max_deleted=1, tables=tables)
    assert sandbox.run(4)["t"].message is None
    sandbox.discover(key="id", max_deleted=1, tables=tables, ignore=["seen"])
    assert prune(sandbox, "rekeyed", ignored=True).status == "pruned"
    assert history(sandbox, "rekeyed") == ["1a1 1-", "2a1 1-3", "2b3 3-"]
    assert statuses(sandbox.verify()) == {"t": "ok", "edited": "damaged", "rekeyed": "ok"}


@slow
@pytest.mark.duckdb
def test_a_pruned_feed_takes_late_changes_and_no_old_ones(sandbox):
    first, second, late = "1a1 2a1 3a1", "1b3 2-2 3b6", "1z2"
    send(sandbox, first)
    sandbox.discover(**FEED)
    for number, words in {2: first, 6: second, 7: late}.items():
        send(sandbox, words)
        sandbox.run(number)
    mended = ["--key=1", "--from=2024-01-01", "--to=2024-01-02", "--set=v=m", "--yes"]
    assert sandbox.cli("correct", "s_f", *mended).exit_code == 0
    assert prune(sandbox, "f", 4).removed == 3
    (kept,) = [name for name in sandbox.warehouse.tables("ods") if "corrected" in name]
    assert sandbox.warehouse.rows(f"select * from ods.{kept}") == []
    expected = [("1", "b", 3, None), ("3", "a", 1, 6), ("3", "b", 6, None)]
    assert (sandbox.versions("f"), logged(sandbox)) == (expected, "1b3 2-2 3a1 3b6")
    assert_sound(sandbox, source=True)
    assert sandbox.undo()["f"].status == "refused"

    send(sandbox, f"{first} {second} {late} 4n1 3m5")
    assert sandbox.run(8)["f"].status == "loaded"
    later = [expected[0], ("3", "a", 1, 5), expected[2], ("3", "m", 5, 6), ("4", "n", 1, None)]
    assert sandbox.versions("f") == later
    assert_sound(sandbox)
    assert (statuses(sandbox.undo()), sandbox.versions("f")) == ({"f": "undone"}, expected)
    sandbox.warehouse.execute("delete from ods.s_f_log where v = 'b' and id = 1")
    problems = sandbox.verify()["f"].problems
    assert {problem.check for problem in problems} == {"log", "counts"}
    sandbox.warehouse.execute("drop table ods.elt_loads")
    send(sandbox, f"{first} {second}")
    sandbox.run(9)
    assert "2" not in [id for id, *_ in sandbox.versions("f")]


@pytest.mark.long
@pytest.mark.duckdb
def test_an_undo_does_not_take_back_the_change_that_ended_a_pruned_version(sandbox):
    send(sandbox, "1a1")
    sandbox.discover(**FEED)
    sandbox.run(1)
    send(sandbox, "1b2")
    sandbox.run(3)
    prune(sandbox, "f", 2)
    assert "was pruned on" in sandbox.undo()["f"].message


@pytest.mark.long
@pytest.mark.duckdb
def test_a_history_that_was_a_feed_for_a_while_is_pruned_at_any_time(sandbox):
    """Each table is pruned up to the day in its name, while it is a feed or afterwards."""
    names = ["d2", "d3", "d5", "d6", "d8"]

    def load(number, words, **settings):
        for name in names:
            send(sandbox, words, name)
        if settings:
            sandbox.discover(**settings)
        assert set(statuses(sandbox.run(number)).values()) == {"loaded"}

    def prune_all(chosen):
        for name in chosen:
            before, until = sandbox.versions(name), int(name[1])
            prune(sandbox, name, until)
            # The feed needs the ended version of key 2 to recognize an old change of that key.
            kept = [v for v in before if not v[3] or v[3] > until or (v[0] == "2" and until < 8)]
            assert set(kept) <= set(sandbox.versions(name)) <= set(before)
            assert all(v[2] <= 3 for v in set(sandbox.versions(name)) - set(kept))
        assert_sound(sandbox)

    load(1, "1a1 2a1 3a1 4a1", key="id")
    load(2, "1b2 3a1 4a1")
    load(3, "1b2 3a1 4a1")
    changes = "1a1 2a1 1c4 1d6 3b2 3c5 4b2"
    load(6, changes, **FEED)
    prune_all(["d3", "d5"])
    assert [v[:2] for v in sandbox.versions("d5")] == [
        ("1", "c"), ("1", "d"), ("2", "a"), ("3", "c"), ("4", "b")
    ]  # fmt: skip
    before = Counter(v for name in names for v in sandbox.versions(name))
    load(7, changes)
    assert Counter(v for name in names for v in sandbox.versions(name)) == before
    load(8, "1e8 3c5 4b2", key="id")
    prune_all(["d2", "d6", "d8"])
    assert [v[3] for v in sandbox.versions("d8")] == [None] * 3


@pytest.mark.long
@pytest.mark.duckdb
def test_file_loads_continue_and_a_rebuild_brings_the_versions_back(sandbox):
    def deliver(number, text):
        for table in ("t", "added"):
            put(sandbox, {f"in/{table}/2024-01-0{number}.csv": f"id,v\n{text}\n"})

    deliver(1, "1,a")
    deliver(2, "1,b")
    discover(sandbox, path="in", tables={"t": {"key": "id"}, "added": {"load": "append"}})
    sandbox.run(2)
    assert prune(sandbox, "added", 2, ignored=True).status == "unchanged"
    assert "a rebuild from it brings pruned versions back" in prune(sandbox, "t", 2).message
    deliver(3, "1,c")
    assert sandbox.run(3)["t"].message is None
    sandbox.backfill()
    assert sandbox.versions("t") == [("1", "b", 2, 3), ("1", "c", 3, None)]
    assert_sound(sandbox)
    sandbox.warehouse.execute("drop table ods.s_t_hist")
    sandbox.backfill()
    assert (len(sandbox.versions("t")), sandbox.status()["t"].complete_from) == (3, None)


@pytest.mark.long
@pytest.mark.duckdb
def test_an_adopted_past_is_pruned(sandbox):
    spans = [(1, "a", 1, 1, 2), (1, "b", 2, 2, 3), (1, "b", 3, 3, None)]
    rows = [(*row, str(day(start)), end and str(day(end))) for *row, start, end in spans]
    columns = f"{COLUMNS}, valid_from timestamp, valid_to timestamp"
    sandbox.warehouse.execute(table_sql("raw.old", columns, rows))
    hold(sandbox, t="1b4")
    sandbox.discover(key="id", ignore=["seen"], exclude=["old"])
    dates = {"valid_from": "valid_from", "valid_to": "valid_to"}
    assert sandbox.project.adopt("s_t", from_table="raw.old", **dates).status == "adopted"
    prune(sandbox, "t", 2, ignored=True)
    assert_sound(sandbox)
    assert (sandbox.run(4)["t"].message, history(sandbox, "t")) == (None, ["1b2 2-"])
    assert_sound(sandbox)
