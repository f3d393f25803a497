"""Seeded histories that keep changing `load`, checked against an independent model."""

import random
from collections import Counter, namedtuple
from datetime import timedelta

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import OPEN, day, history_model, statuses
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

DAYS, KEYS = range(1, 7), range(6)
Row = namedtuple("Row", "id v seen")
Version = namedtuple("Version", "row start end")


class Model:
    def __init__(self, seed):
        self.chance, self.versions, self.mode = random.Random(seed), [], None
        self.log, self.changes = set(), {}

    def advance(self, today):
        """Chooses that day's mode and rows, applies them and returns them."""
        before, self.mode = self.mode, self.chance.choice(["full", "incremental", *["events"] * 3])
        if self.mode != "events":
            keys = self.chance.sample(KEYS, 4)
            rows = [self.change(key, today) for key in keys]
            rows = [r._replace(seen=None) if self.chance.random() < 0.2 else r for r in rows]
            self.compare(rows, day(today))
            return rows
        if before != "events":
            has_past = self.versions or self.log
            self.frozen, self.switch = self.versions, day(today - 1) if has_past else None
            self.earlier = self.log = {row for row in self.log if row.seen <= self.switch}
        rows = [self.change(self.chance.choice(KEYS), today) for _ in range(10)]
        self.log = self.log | {*rows}
        self.versions = [version for key in KEYS for version in self.derive(key)]
        return rows

    def change(self, key, today):
        """A change row. It often repeats an earlier row, or has exactly the time of a load."""
        seen = day(today) + timedelta(hours=12 * self.chance.randint(-5, 1))
        value = self.chance.choice(["a", "b", "c", "gone"])
        return self.changes.setdefault((key, seen), Row(key, value, seen))

    def compare(self, rows, now):
        present = {row.id: row for row in rows if row.v != "gone"}
        met = KEYS if self.mode == "full" else [row.id for row in rows]
        self.versions = [
            each._replace(end=now)
            if each.end == OPEN and each.row.id in met and present.get(each.row.id) != each.row
            else each
            for each in self.versions
        ]
        kept = [each.row for each in self.versions if each.end == OPEN]
        self.versions += [Version(row, now, OPEN) for row in present.values() if row not in kept]

    def derive(self, key):
        versions = [each for each in self.frozen if each.row.id == key]
        rows = [row for row in self.log - self.earlier if row.id == key]
        if versions:
            last = versions[-1]
            known = (last.row.seen or self.switch) if last.end == OPEN else last.end
            rows = [row for row in rows if row.seen > known]
        rows = [r for r in rows if all(e.seen < r.seen for e in self.earlier if e.id == key)]
        first = self.switch + timedelta(microseconds=1) if self.switch else day(1).min
        effects = {max(row.seen, first): row for row in sorted(rows, key=lambda row: row.seen)}
        for time, row in effects.items():
            if versions and versions[-1].end == OPEN:
                if versions[-1].row.v == row.v:
                    continue
                versions[-1] = versions[-1]._replace(end=time)
            if row.v != "gone":
                versions.append(Version(row, time, OPEN))
        return versions

    def rows(self):
        return Counter((*each.row, each.start, each.end) for each in self.versions)


@long_on("postgres", *CLOUDS)
def test_histories_follow_the_model_and_undos_lead_back(sandbox, is_long, engine):
    seeds = range(24 if is_long and engine == "duckdb" else 6)
    models, warehouse = {f"t{seed}": Model(seed) for seed in seeds}, sandbox.warehouse

    def read(role):
        tables = warehouse.read_schema("ods")
        return {
            n: Counter(tuple(r.values()) for r in tables.get(f"{n}_{role}", [])) for n in models
        }

    states = [(read("hist"), read("log"))]
    for today in DAYS:
        for name, model in models.items():
            rows = model.advance(today)
            warehouse.execute(
                table_sql(f"raw.{name}", "id int, v varchar(9), seen timestamp", rows)
            )
            meta = {"elt_load": model.mode, "elt_changed_at": "seen", "elt_max_deleted": 1}
            meta |= {"elt_deleted_when": "v = 'gone'"}
            select = f"select * from raw.{name}"
            sandbox.write(
                f"models/{name}_hist.sql", history_model(select, unique_key="id", meta=meta)
            )
        assert statuses(sandbox.run(today)) == dict.fromkeys(models, "loaded")
        states.append((read("hist"), read("log")))
        assert states[-1][0] == {name: model.rows() for name, model in models.items()}, today
    for today in reversed(DAYS):
        if is_long or today == DAYS[-1]:
            assert statuses(sandbox.verify()) == dict.fromkeys(models, "ok"), today
        assert statuses(sandbox.undo()) == dict.fromkeys(models, "undone")
        assert (read("hist"), read("log")) == states[today - 1], today
