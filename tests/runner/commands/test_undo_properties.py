"""Sequences of loads and undos over seeded random tables, in every load mode, with schema drift."""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import OPEN, outcome
from support.random_sources import (
    FEED_COLUMNS,
    FEED_SETTINGS,
    TYPES,
    Source,
    content,
    number,
    random_feed,
    replay,
)
from support.warehouses import table_sql

# The cloud warehouses are left to the long tier, since test_plan and test_undo cover the same SQL.
pytestmark = [long_on(*CLOUDS), pytest.mark.needs("time")]

LONG_WALK, SHORT_WALK = "LULLLULLUULLUUU", "LLLUUL"  # L is a load, and U an undo


class Table:
    """A full or an incremental table. `state` is what its history must hold."""

    def __init__(self, seed):
        self.source, self.state = Source(seed), []
        self.settings = self.source.settings()
        if self.source.incremental:  # as text, the key 2.00 would rightly not be the key 2
            self.source.choices = [
                type for type in TYPES if "decimal" not in type and "double" not in type
            ]

    def change(self, name, today):
        self.source.states[today - 1] = self.state
        self.source.advance(today)
        self.state = self.source.states[today]
        return self.source.sql(f"raw.{name}")

    def check(self, history):
        assert content(row for row in history if row["valid_to"] == OPEN) == content(self.state)


class Feed:
    """A change feed whose changes arrive out of order, and some of them more than once."""

    settings = FEED_SETTINGS

    def __init__(self, seed):
        self.random, self.changes, self.state = random.Random(seed), random_feed(seed), []

    def change(self, name, today):
        sent = self.random.choices(self.changes, k=7)
        self.state = self.state + sent
        return table_sql(f"raw.{name}", FEED_COLUMNS, sent)

    def check(self, history):
        assert Counter(tuple(row.values()) for row in history) == replay(self.state)


def exactly(rows):
    """Makes rows comparable, although an undo keeps added columns (as NULL) and widened types."""
    return Counter(
        frozenset(
            (name, value if isinstance(value, datetime | bool) else number(value))
            for name, value in row.items()
            if value is not None
        )
        for row in rows
    )


@dataclass
class Step:
    kind: str
    results: dict
    before: dict
    after: dict
    plans: dict = field(default_factory=dict)
    planned: dict = field(default_factory=dict)  # the warehouse after the plan
    restored: dict = field(default_factory=dict)  # for each table, the warehouse before its load


@pytest.fixture(scope="module")
def walk(new_sandbox, engine, is_long):
    sandbox, is_short = new_sandbox(), engine != "duckdb" and not is_long
    tables = {f"t{seed}": Table(seed) for seed in range(9 if is_long else 3 if is_short else 6)}
    tables |= {f"f{seed}": Feed(seed) for seed in range(3 if is_long else 1)}
    stacks, steps = {name: [] for name in tables}, []
    for kind in SHORT_WALK if is_short else LONG_WALK:
        before = steps[-1].after if steps else {}
        if kind == "L":
            today = 1 + max((stack[-1][0] for stack in stacks.values() if stack), default=0)
            states = {name: table.state for name, table in tables.items()}
            sandbox.warehouse.execute("".join(t.change(name, today) for name, t in tables.items()))
            if not steps:
                sandbox.discover(tables={name: table.settings for name, table in tables.items()})
            plans, planned = sandbox.plan(today), sandbox.warehouse.read_schema("ods")
            step = Step(
                kind,
                sandbox.run(today),
                before,
                sandbox.warehouse.read_schema("ods"),
                plans,
                planned,
            )
            for name in [name for name in tables if step.results[name].status == "loaded"]:
                stacks[name].append((today, states[name], before))
        else:
            step = Step(kind, sandbox.undo("fqn:*"), before, sandbox.warehouse.read_schema("ods"))
            for name in [name for name in tables if stacks[name]]:
                today, tables[name].state, step.restored[name] = stacks[name].pop()
                assert (step.results[name].status, step.results[name].as_of.day) == (
                    "undone",
                    today,
                )
        for name, table in tables.items():
            table.check(step.after.get(f"s_{name}_hist", []))
        steps.append(step)
    return sandbox, steps


def test_a_plan_changes_nothing_and_equals_the_run(walk):
    loads = [step for step in walk[1] if step.kind == "L"]
    for step in loads:
        assert step.planned == step.before
        assert {n: outcome(plan) for n, plan in step.plans.items()} == {
            n: outcome(result) for n, result in step.results.items()
        }
    assert any(plan.schema_changes and plan.samples for s in loads for plan in s.plans.values())


def test_each_undo_restores_the_history_before_that_load(walk):
    for step in [step for step in walk[1] if step.kind == "U"]:
        assert step.results.keys() == step.restored.keys() != set()
        assert len(step.after["elt_loads"]) == len(step.before["elt_loads"]) + len(step.results)
        for name, earlier in step.restored.items():
            for table in [f"s_{name}_hist", f"s_{name}_log"]:
                assert exactly(step.after.get(table, [])) == exactly(earlier.get(table, [])), table
            assert step.after[f"s_{name}_diff"] == []
            removed = exactly(step.before[f"s_{name}_hist"]) - exactly(step.after[f"s_{name}_hist"])
            kept = step.results[name].kept_in[0].rpartition(".")[2]
            assert not removed - exactly(step.after[kept])


def test_verify_passes_after_the_walk(walk):
    assert {(each.status, *each.problems) for each in walk[0].verify().values()} == {("ok",)}
