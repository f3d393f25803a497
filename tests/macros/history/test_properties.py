"""Seeded random loads, checked against a model that shares no code with the package."""

import random
from collections import Counter
from itertools import product

import pytest

from support.clouds import CLOUDS
from support.marks import long_on, on_real_engines
from support.projects import counts, day
from support.random_sources import FEED_COLUMNS, FEED_SETTINGS, Source, content, random_feed, replay
from support.warehouses import table_sql

DAYS = range(1, 8)
SEEDS = range(12)  # six consecutive seeds cover every kind of key in every mode


@pytest.fixture(scope="module")
def random_loads(new_sandbox, is_long):
    seeds = SEEDS if is_long else SEEDS[:6]
    sandbox, sources, runs = new_sandbox(), {seed: Source(seed) for seed in seeds}, {}
    for today in DAYS:
        for seed, source in sources.items():
            source.advance(today)
            sandbox.warehouse.execute(source.sql(f"raw.t{seed}"))
        if today == 1:
            sandbox.discover(tables={f"t{seed}": s.settings() for seed, s in sources.items()})
        runs[today] = sandbox.run(today)
    return sources, runs, sandbox.warehouse.read_schema("ods")


@long_on(*CLOUDS)
def test_history_equals_the_source_at_every_load(random_loads):
    sources, runs, tables = random_loads
    for (seed, source), today in product(sources.items(), DAYS):
        history, result = tables[f"s_t{seed}_hist"], runs[today][f"t{seed}"]
        assert result.status == ("refused" if today in source.refused else "loaded"), result.message
        before, after = content(source.states[today - 1]), content(source.states[today])
        assert content(r for r in history if r["valid_from"] <= day(today) < r["valid_to"]) == after
        # No version was opened or closed without need.
        assert content(r for r in history if r["valid_from"] == day(today)) == after - before
        assert content(r for r in history if r["valid_to"] == day(today)) == before - after
        if result.status == "loaded":
            new, changed, deleted, _ = counts(result)
            assert (new + changed, changed + deleted) == (
                (after - before).total(),
                (before - after).total(),
            )


FEEDS, ORDERS, BATCHES = range(4), range(4), range(1, 5)


@pytest.fixture(scope="module")
def shuffled_feeds(new_sandbox):
    sandbox, batches = new_sandbox(), {}
    for seed in FEEDS:
        for order in ORDERS:
            chance, feed = random.Random(order), random_feed(seed)
            sent = chance.sample(feed + chance.sample(feed, 10), len(feed) + 10)
            cuts = [0, *sorted(chance.choices(range(len(sent)), k=len(BATCHES) - 1)), len(sent)]
            batches[f"f{seed}_{order}"] = {n: sent[cuts[n - 1] : cuts[n]] for n in BATCHES}
    for today in BATCHES:
        sandbox.warehouse.execute(
            "".join(table_sql(f"raw.{t}", FEED_COLUMNS, rows[today]) for t, rows in batches.items())
        )
        if today == 1:
            sandbox.discover(**FEED_SETTINGS)
        assert {result.status for result in sandbox.run(today).values()} == {"loaded"}
    return sandbox.warehouse.read_schema("ods")


@pytest.mark.parametrize("seed", FEEDS)
@on_real_engines
@long_on("postgres")
def test_a_feed_gives_one_history_in_any_order(seed, shuffled_feeds):
    expected = replay(random_feed(seed))
    assert len(expected) > 10
    for order in ORDERS:
        assert (
            Counter(tuple(r.values()) for r in shuffled_feeds[f"s_f{seed}_{order}_hist"])
            == expected
        )
        assert len(shuffled_feeds[f"s_f{seed}_{order}_log"]) == 40
