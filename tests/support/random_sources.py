"""Seeded random sources, and a model of their histories that shares no code with the package."""

import random
from collections import Counter
from datetime import datetime
from decimal import Decimal

from support.projects import OPEN
from support.warehouses import table_sql

KEYS = [["k1"], ["k1", "k2"], []]
# The types that a column can take. All values are small numbers, which fit every type.
TYPES = ["smallint", "bigint", "decimal(9,2)", "double precision", "varchar(9)"]


def number(value):
    return None if value is None else Decimal(str(value))


class Source:
    """A table that changes at random, and what its history must say as of each day."""

    def __init__(self, seed):
        self.random, self.choices = random.Random(seed), TYPES
        self.key = KEYS[seed % 3]
        self.incremental = bool(self.key) and seed % 2 == 1
        self.types = {"k1": "smallint", "k2": "smallint", "a": "smallint"}
        self.rows, self.states, self.refused = [], {0: []}, set()

    def settings(self):
        load = "incremental" if self.incremental else "full"
        return {"key": self.key, "load": load, "max_deleted": 1}

    def drift(self):
        column = self.random.choice(["k1", "k2", "a", "b", "c"])
        if column in self.types and not column.startswith("k") and self.random.random() < 0.5:
            del self.types[column]
        else:
            self.types[column] = self.random.choice(self.choices)
        self.types = dict(self.random.sample(list(self.types.items()), len(self.types)))

    def advance(self, today):
        self.drift()
        kept = [row for row in self.rows if self.random.random() < 0.7]
        fresh = [{c: self.random.choice([None, 1, 2, 3]) for c in self.types} for _ in range(4)]
        rows = [{column: row.get(column) for column in self.types} for row in kept + fresh]
        if self.key and self.random.random() < 0.85:
            rows = list({self.identity(row): row for row in rows}.values())
        self.rows = rows + self.random.sample(rows, self.random.randint(0, 1))
        self.states[today] = self.expect(today)

    def sql(self, table):
        columns = ", ".join(f"{name} {type}" for name, type in self.types.items())
        return table_sql(table, columns, [row.values() for row in self.rows])

    def identity(self, row):
        return tuple(row[column] for column in self.key)

    def expect(self, today):
        before = self.states[today - 1]
        if not self.key:
            return self.rows
        by_key = {self.identity(row): row for row in self.rows}
        if any(by_key[self.identity(row)] != row for row in self.rows):
            self.refused.add(today)
            return before
        start = {self.identity(row): row for row in before} if self.incremental else {}
        return list((start | by_key).values())


def content(rows):
    return Counter(tuple(number(row.get(c)) for c in ("k1", "k2", "a", "b", "c")) for row in rows)


FEED_SETTINGS = {
    "key": "id",
    "load": "events",
    "changed_at": "seen",
    "deleted_when": "gone = 1",
    "dedupe_by": "seq",
    "ignore": "seq",
}
FEED_COLUMNS = "id int, v int, gone int, seen timestamp, seq int"


def random_feed(seed):
    """A feed with so few keys and times that many changes tie, and only seq can order them."""
    pick = random.Random(seed).choice
    return [
        (
            pick([None, 1, 2, 3]),
            pick([None, 1, 2]),
            pick([0, 0, 0, 1]),
            datetime(2023, 12, pick(range(1, 13))),
            seq,
        )
        for seq in range(40)
    ]


def replay(feed):
    """The history that results from applying the feed's changes in order."""
    history, current = [], {}
    last_words = {(row[0], row[3]): row for row in sorted(feed, key=lambda row: row[4])}
    for key, value, gone, seen, seq in sorted(last_words.values(), key=lambda row: row[3]):
        version = current.get(key)
        if version and (gone or version[1] != value):
            current.pop(key)[-1] = seen
        if not gone and key not in current:
            current[key] = [key, value, gone, seen, seq, seen, OPEN]
            history.append(current[key])
    return Counter(map(tuple, history))
