"""Plays the cases in tests/cases/models. They share one project, and are built day by day.

A case and each of its loads may give any of these, which then stay in force:
    columns, config, meta   the source's columns, and the model's config and elt_ settings
    select                  the model's SQL, in which {source} is its input
    history                 the settings of a history table that stands between source and model
A load is its rows, or a mapping with `rows` and any of these:
    sql                     runs first, with {table} for the table that is written
    refused, failed, says   words of the message
    counts                  new, changed, deleted and identical
    unbuilt                 true if only the history is loaded on that day
A case ends with `rows`, all that its table holds, in which a valid_from or valid_to is a day.
`engine` and `tells_apart` say where it runs, as described in cases/history.yml.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import yaml

from support.marks import clouds_not_told_apart
from support.projects import BEGINNING, OPEN, counts, day, history_model, model
from support.warehouses import table_sql

ZONES = ["Asia/Kolkata", "America/Los_Angeles"]
LASTING = ("columns", "select", "history")


def plain(value):
    """Normalizes a value, so that it compares equal across column types."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    return Decimal(str(value)) if isinstance(value, float) else value


def moment(value):
    named = {"open": OPEN, "ever": BEGINNING}
    return named.get(value) or (day(value) if isinstance(value, int) else plain(value))


def bag(rows, columns=None):
    return Counter(tuple(plain(row[name]) for name in columns or row) for row in rows)


def prefixed(settings):
    return {f"elt_{name}": value for name, value in settings.items()}


@dataclass
class ModelCase:
    name: str
    loads: list
    rows: list | None
    names: list | None = None  # the table's column names, if the case checks them
    engine: str | None = None
    long_on: list = field(default_factory=list)
    first: dict = field(default_factory=dict)

    def load(self, number):
        load = {"config": {}, "meta": {}}
        for step in [self.first, *self.loads[:number]]:
            step = step if isinstance(step, dict) else {"rows": step}
            merged = {part: load[part] | step.get(part, {}) for part in ("config", "meta")}
            load = {part: load[part] for part in LASTING if part in load} | step | merged
        return load

    def spell(self, text):
        return text.replace("{table}", f"ods.{self.name}").replace("{name}", self.name)

    def write(self, sandbox, number):
        """Writes the day's models, and returns the SQL to run before they are built."""
        load, source = self.load(number), f"raw.{self.name}"
        if "history" in load:
            text = history_model(
                f"select * from {source}", unique_key="id", meta=prefixed(load["history"])
            )
            sandbox.write(f"models/{self.name}_hist.sql", text)
        select = load["select"].replace(
            "{source}", "{{ ref('{name}_hist') }}" if "history" in load else source
        )
        text = model(select, **load["config"], meta=prefixed(load["meta"]))
        sandbox.write(f"models/{self.name}_model.sql", self.spell(text))
        return (
            f"{table_sql(source, load['columns'], load['rows'])} {self.spell(load.get('sql', ''))};"
        )


def read_cases(name):
    cases = yaml.safe_load((Path(__file__).parents[1] / "cases/models" / name).read_bytes())
    defaults = cases.pop("defaults")

    def read(name, case):
        own = {
            part: case.pop(part) for part in ("loads", "rows", "names", "engine") if part in case
        }
        own["long_on"] = clouds_not_told_apart(case.pop("tells_apart", {}))
        merged = {part: defaults[part] | case.get(part, {}) for part in ("config", "meta")}
        return ModelCase(name, **own, first=defaults | case | merged)

    return [read(name, case) for name, case in cases.items()]


@dataclass
class Day:
    before: dict
    results: dict
    after: dict


def play(sandbox, cases):
    warehouse, days = sandbox.warehouse, []
    for number in range(1, max(len(case.loads) for case in cases) + 1):
        playing = [case for case in cases if number <= len(case.loads)]
        warehouse.execute("".join(case.write(sandbox, number) for case in playing))
        sandbox.set_zone(ZONES[number % 2])
        tables = (*(case.name for case in playing), "elt_loads")
        built = [
            f"{case.name}_hist" if case.load(number).get("unbuilt") else f"+{case.name}_model"
            for case in playing
        ]
        before = warehouse.read_schema("ods", tables)
        results = sandbox.run(number, select=built)
        days.append(Day(before, results, warehouse.read_schema("ods", tables)))
    return days


def check_case(case, days, fold):
    for number, today in enumerate(days[: len(case.loads)], 1):
        if not case.load(number).get("unbuilt"):
            check_load(case, number, today, fold)
    rows = days[len(case.loads) - 1].after.get(case.name)
    if case.rows is None:
        assert rows is None
        return
    names = list(rows[0]) if rows else []
    assert list(map(fold, names)) == list(map(fold, case.names or names))
    expected = Counter(
        tuple(
            moment(value) if name in ("valid_from", "valid_to") else plain(value)
            for name, value in zip(names, row, strict=True)
        )
        for row in case.rows
    )
    assert bag(rows) == expected


def check_load(case, number, today, fold):
    load, result = case.load(number), today.results[f"{case.name}_model"]
    status = next((word for word in ("refused", "failed") if word in load), "loaded")
    assert result.status == status, (number, result.message)
    for words in load.get(status, load.get("says", [])):
        assert fold(str(words)) in fold(result.message or ""), number
    if "counts" in load:
        assert list(counts(result)) == load["counts"], number
    if status != "loaded":
        assert bag(today.after.get(case.name, [])) == bag(today.before.get(case.name, []))
    audited = [
        (row["status"], row["rows_new"], row["rows_changed"], row["rows_deleted"])
        for row in today.after["elt_loads"]
        if row["relation"] in (f"ods.{case.name}", f"ods.{case.name}_model")
        and row["as_of"] == day(number)
    ]
    assert audited == [(status, *counts(result)[:3])]
