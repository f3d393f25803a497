"""Seeded random loads into dimensions, checked against a model that shares no code with them."""

import random

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import OPEN, day, history_model, model
from support.warehouses import table_sql

pytestmark = long_on(*CLOUDS)  # the model cases send them the same SQL

DAYS = range(1, 6)
KEYS = [1, 2, 3, 10, None]


class Members:
    """A random input, and the versions that it must give. `mail` is a Type 1 column."""

    def __init__(self, seed):
        self.random, self.is_full = random.Random(seed), seed % 2 == 0
        self.versions = {}  # by key: [v, is_deleted, first day]
        self.mail = {}

    def advance(self, today):
        keys, choose = self.random.sample(KEYS, self.random.randint(1, 4)), self.random.choice
        rows = [[key, choose(["a", "A", None]), choose(["x", "y"])] for key in keys]
        states = {key: [v, False] for key, v, _ in rows}
        if self.is_full:
            states = {key: [past[-1][0], True] for key, past in self.versions.items()} | states
        for key, state in states.items():
            past = self.versions.setdefault(key, [])
            if not past or past[-1][:2] != state:
                past.append([*state, today])
        self.mail |= {key: mail for key, _, mail in rows}
        return rows

    def expected(self):
        return {
            (key, number): (v, self.mail[key], deleted, day(start), end, end == OPEN)
            for key, past in self.versions.items()
            for number, (v, deleted, start) in enumerate(past, 1)
            for end in [day(past[number][2]) if number < len(past) else OPEN]
        }


def write_models(sandbox, seed, load):
    source, common = f"select * from raw.t{seed}", {"elt_surrogate_key": "sk"}
    loading, type1 = {"elt_load": load, "elt_max_deleted": 1}, {"elt_type1_columns": ["mail"]}
    models = {
        f"one{seed}": ("dimension_t1", source, loading),
        f"two{seed}": ("dimension_t2", source, loading | type1),
        f"fed{seed}": (
            "dimension_t2",
            f"select * from {{{{ ref('t{seed}_hist') }}}}",
            {"elt_from_history": True} | type1,
        ),
    }
    sandbox.write(f"models/t{seed}_hist.sql", history_model(source, unique_key="id", meta=loading))
    for name, (kind, select, meta) in models.items():
        text = model(select, materialized=kind, unique_key="id", meta=common | meta)
        sandbox.write(f"models/{name}.sql", text)


@pytest.fixture(scope="module")
def loaded(new_sandbox, is_long):
    """The dimensions fed from a history are built on some days only."""
    sandbox, days = new_sandbox(), []
    inputs = {seed: Members(seed) for seed in range(6 if is_long else 2)}
    for seed, members in inputs.items():
        write_models(sandbox, seed, "full" if members.is_full else "incremental")
    for today in DAYS:
        for seed, members in inputs.items():
            columns = "id int, v varchar(9), mail varchar(9)"
            sandbox.warehouse.execute(table_sql(f"raw.t{seed}", columns, members.advance(today)))
        idle = [f"fed{seed}" for seed in inputs if (seed + today) % 2 and today != DAYS[-1]]
        results = sandbox.run(today, exclude=idle).values()
        assert [result.message for result in results if result.status != "loaded"] == []
        names = tuple(f"{kind}{seed}" for kind in ("one", "two", "fed") for seed in inputs)
        days.append(sandbox.warehouse.read_schema("ods", names))
    return inputs, days


def test_type_2_has_every_version(loaded):
    inputs, days = loaded
    columns = ("v", "mail", "is_deleted", "valid_from", "valid_to", "is_latest")
    for seed, members in inputs.items():
        for rows in (days[-1][f"two{seed}"], days[-1][f"fed{seed}"]):
            found = {
                (row["id"], row["version"]): tuple(row.get(name, False) for name in columns)
                for row in rows
            }
            assert (found, len(found)) == (members.expected(), len(rows)), seed


def test_the_latest_rows_are_the_type_1_dimension(loaded):
    inputs, days = loaded

    def content(rows):
        return sorted(repr([row.get(c) for c in ("id", "v", "mail", "is_deleted")]) for row in rows)

    for seed in inputs:
        for tables in days:
            latest = [row for row in tables[f"two{seed}"] if row["is_latest"]]
            assert content(latest) == content(tables[f"one{seed}"])


def test_surrogate_keys_stay_and_new_ones_follow_the_natural_key(loaded):
    _, days = loaded
    for name in days[-1]:
        given = {}
        for tables in days:
            now = {(row["id"], row.get("version")): row["sk"] for row in tables.get(name, [])}
            new = sorted(now.keys() - given, key=lambda m: (KEYS.index(m[0]), m[1]))
            given |= {member: number for number, member in enumerate(new, len(given) + 1)}
            assert now == given, name
