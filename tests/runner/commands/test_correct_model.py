"""Compares a history after random loads and corrections with each day's rows, kept in Python."""

import random
from collections import Counter

import pytest

from support.marks import on_clouds, on_real_engines
from support.projects import OPEN, day, statuses
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

IDS, VALUES, LAST = range(12), ["a", "A", None], 12
FEED = {"key": "id", "load": "events", "changed_at": "ts", "deleted_when": "op = 'D'"}
TABLES = {"keyed": {"key": "id"}, "bag": {"key": []}, "feed": FEED}
COLUMNS = "id int, v varchar(9), n int"


def random_rows(chance, table):
    ids = chance.sample(IDS, 10) if table != "bag" else chance.choices(IDS[:3], k=10)
    return [(id, chance.choice(VALUES), chance.choice([0, 0, 0, 1])) for id in ids]


def feed_sql(sent, days, number):
    """One change row per key and day. Every load sends all earlier rows again, unchanged."""
    for each in range(len(sent) // len(IDS) + 1, number + 1):
        held = {id: (id, *rest, day(each), "U") for id, *rest in days[each]}
        sent += [held.get(id, (id, None, None, day(each), "D")) for id in IDS]
    return table_sql("raw.feed", f"{COLUMNS}, ts timestamp, op varchar(1)", sent)


def correct_both(chance, sandbox, table, days, loaded):
    start = chance.randrange(1, loaded)
    end = chance.choice([None, *range(start + 1, loaded + 1)])
    place, name, wanted = chance.choice([(0, "id", IDS[1:9]), (1, "v", VALUES[1:])])
    new = dict(chance.sample([("v", chance.choice(VALUES)), ("n", 0)], chance.choice([1, 2])))
    for number in range(start, end or LAST + 1):
        days[number] = [
            (id, new.get("v", v), new.get("n", n)) if (id, v)[place] in wanted else (id, v, n)
            for id, v, n in days[number]
        ]
    span = {"start": day(start), "end": end and day(end)}
    result = sandbox.project.correct(
        f"s_{table}", key={name: wanted}, values=new, **span, confirm=True
    )
    assert result.ok or result.message.startswith("No version"), result.message


def assert_same(sandbox, table, days):
    """The history has each day's rows, and no version ends where an equal version begins."""
    rows = sandbox.warehouse.rows(f"select id, v, n, valid_from, valid_to from ods.s_{table}_hist")
    for number, held in days.items():
        assert Counter(r[:3] for r in rows if r[3] <= day(number) < r[4]) == Counter(held), number
    assert not {row[:4] for row in rows} & {(*row[:3], row[4]) for row in rows}
    assert sum(row[4] == OPEN for row in rows) == len(days[LAST])


@on_real_engines
@on_clouds
@pytest.mark.long
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_corrected_history_has_the_expected_rows_on_each_day(sandbox, seed):
    chance, sent = random.Random(seed), []
    model = {table: {number: [] for number in range(1, LAST + 1)} for table in TABLES}
    for number in (2, 4, 7, 9, LAST):
        for table, days in model.items():
            days |= dict.fromkeys(range(number, LAST + 1), random_rows(chance, table))
            sandbox.warehouse.execute(
                feed_sql(sent, days, number)
                if table == "feed"
                else table_sql(f"raw.{table}", COLUMNS, days[number])
            )
        if number == 2:
            sandbox.discover(tables=TABLES)
        assert set(statuses(sandbox.run(number)).values()) == {"loaded"}
        for table, days in model.items():
            for _ in range(number in (7, 9)):
                correct_both(chance, sandbox, table, days, number)
            assert_same(sandbox, table, days)
    assert statuses(sandbox.verify()) == dict.fromkeys(TABLES, "ok")
