"""The cases in tests/cases. All of them are tables of one project, loaded together day by day."""

from collections import Counter
from dataclasses import dataclass, field

import pytest
import yaml

from support.clouds import CLOUDS
from support.marks import case_parameters, cases_to_play, clouds_not_told_apart, long_on
from support.models import ZONES, bag, moment, plain
from support.projects import REPOSITORY, day, outcome
from support.warehouses import table_sql


@dataclass
class Case:
    name: str
    loads: list
    history: list
    columns: str = "id int, v varchar(100)"
    settings: dict = field(default_factory=dict)
    stored: list | None = None
    engine: str | None = None
    damage: list | None = None
    long_on: list = field(default_factory=list)

    def load(self, number):
        """That day's load with what stays in force. After its last, a case repeats that one."""
        load = {"columns": self.columns, "settings": {"key": ["id"], **self.settings}}
        for step in self.loads[:number]:
            step = step if isinstance(step, dict) else {"rows": step}
            settings = load["settings"] | step.get("settings", {})
            load = {"columns": load["columns"], **step, "settings": settings}
        if number > len(self.loads):
            return {k: load[k] for k in ("columns", "settings", "rows", "refused") if k in load}
        return load

    def settings_on(self, engine, number):
        """SQL in a setting is the user's own, so a case may spell it for each engine."""
        return {
            name: value.get(engine, value["default"])
            if name == "deleted_when" and isinstance(value, dict)
            else value
            for name, value in self.load(number)["settings"].items()
        }

    def format_version(self, number):
        """A feed that follows other loads gets format 2, which the first release refuses."""
        loads = [self.load(each) for each in range(1, number + 1)]
        *earlier, last = [e for e in loads if "refused" not in e or e is loads[-1]]
        has_past = any(e["rows"] and e["settings"].get("load") != "events" for e in earlier)
        is_feed = last["settings"].get("load") == "events" and "refused" not in last
        return 2 if is_feed and has_past else 1

    def setup_sql(self, number):
        load = self.load(number)
        ours = {"history": "hist", "diff": "diff", "log": "log"}
        extra = load.get("sql", "").format(**{k: f"ods.s_{self.name}_{v}" for k, v in ours.items()})
        return f"{table_sql(f'raw.{self.name}', load['columns'], load['rows'])} {extra};"


def read_cases(path):
    for name, case in yaml.safe_load(path.read_bytes()).items():
        others = clouds_not_told_apart(case.pop("tells_apart", {}))
        yield Case(name, **case, long_on=[] if path.stem == "history" else others)


CASES = [
    case for path in sorted((REPOSITORY / "tests/cases").glob("*.yml")) for case in read_cases(path)
]


@dataclass
class Day:
    before: dict
    results: dict
    after: dict
    source_columns: dict
    plans: dict


@pytest.fixture(scope="module")
def warehouse(new_warehouse):
    return new_warehouse()


@pytest.fixture(scope="module")
def sandbox(new_sandbox, warehouse):
    warehouse.execute("create schema raw; create schema ods")
    return new_sandbox(warehouse)


@pytest.fixture(scope="module")
def cases(engine, is_long):
    return cases_to_play(CASES, engine, is_long)


@pytest.fixture(scope="module")
def days(sandbox, warehouse, cases, engine):
    played = []
    for number in range(1, max(len(case.loads) for case in cases) + 2):
        playing = [case for case in cases if number <= len(case.loads) + 1]
        warehouse.execute("".join(case.setup_sql(number) for case in playing))
        sandbox.set_zone(ZONES[number % 2])
        sandbox.discover(
            include=[case.name for case in playing],
            tables={case.name: case.settings_on(engine, number) for case in playing},
        )
        columns = {case.name: warehouse.columns("raw", case.name) for case in playing}
        histories = tuple(f"s_{case.name}_hist" for case in playing)
        diffs = tuple(f"s_{case.name}_diff" for case in playing if "diff" in case.load(number))
        plans = sandbox.plan(number) if engine == "duckdb" else {}
        before, results = warehouse.read_schema("ods", histories), sandbox.run(number)
        after = warehouse.read_schema("ods", (*histories, *diffs, "elt_loads"))
        played.append(Day(before, results, after, columns, plans))
    return played


def stored_columns(case, days):
    seen = []
    for each in days:
        known = [name.lower() for name in seen]
        seen += [name for name in each.source_columns[case.name] if name.lower() not in known]
    return case.stored or seen


@pytest.mark.parametrize("case", case_parameters(CASES))
def test_case(case, days, warehouse):
    days, fold = days[: len(case.loads) + 1], warehouse.fold
    history, diff = f"s_{case.name}_hist", f"s_{case.name}_diff"
    stored = stored_columns(case, days)
    for number, today in enumerate(days, 1):
        load, result = case.load(number), today.results[case.name]
        assert result.status == ("refused" if "refused" in load else "loaded"), (
            number,
            result.message,
        )
        for words in load.get("refused", load.get("says", [])):
            assert fold(str(words)) in fold(result.message)
        for name, count in load.get("counts", {}).items():
            assert getattr(result, name) == count, (number, name)
        if "refused" in load or number > len(case.loads):
            assert bag(today.after.get(history, [])) == bag(today.before.get(history, []))
        if "diff" in load:
            expected = Counter((*map(plain, row[:-1]), moment(row[-1])) for row in load["diff"])
            assert bag(today.after[diff], [*stored, "indicator", "valid_from"]) == expected
        check_audit(today, history, number, result, case.format_version(number))
        assert outcome(today.plans.get(case.name, result)) == outcome(result), number

    rows = days[-1].after[history]
    ours = ("valid_from", "valid_to", "_elt_copy")
    kept = [name for name in rows[0] if name not in ours]
    assert list(map(fold, kept)) == list(map(fold, stored))
    expected = Counter((*map(plain, row[:-2]), *map(moment, row[-2:])) for row in case.history)
    assert bag(rows, [*kept, "valid_from", "valid_to"]) == expected


def check_audit(today, history, number, result, format_version):
    loads = today.after["elt_loads"]
    (row,) = [r for r in loads if (r["relation"], r["as_of"]) == (f"ods.{history}", day(number))]
    assert (row["status"], row["message"], row["format_version"]) == (
        result.status,
        result.message,
        format_version,
    )
    for name in ("new", "changed", "deleted", "identical"):
        assert row[f"rows_{name}"] == getattr(result, name)
    if result.status == "loaded" and "Column" in (result.message or ""):
        assert result.message.startswith(row["schema_changes"].replace("\n", " "))


@pytest.fixture(scope="module")
def verdicts(days, sandbox, cases, engine):
    last = {case.name: case.settings_on(engine, len(case.loads)) for case in cases}
    sandbox.discover(include=list(last), tables=last)
    return sandbox.verify()


@long_on(*CLOUDS)
def test_verify_passes_on_every_case_but_those_that_are_left_damaged(verdicts, cases):
    assert verdicts.keys() == {case.name for case in cases}
    found = {name: each.problems for name, each in verdicts.items() if each.status != "ok"}
    assert {name: [problem.check for problem in found[name]] for name in found} == {
        case.name: case.damage for case in cases if case.damage
    }


@pytest.mark.duckdb
def test_undos_lead_back_through_every_case(verdicts, days, sandbox, warehouse, cases):
    meddled = [case.name for case in cases if any("sql" in load for load in case.loads)]

    def dates(rows):
        return Counter((row["valid_from"], row["valid_to"]) for row in rows)

    for number, today in reversed(list(enumerate(days, 1))):
        loaded = [
            name
            for name, result in today.results.items()
            if result.status == "loaded" and name not in meddled
        ]
        undone = sandbox.undo(*(f"s_{name}_hist" for name in loaded))
        assert {n: (t.status, t.as_of.day) for n, t in undone.items()} == dict.fromkeys(
            loaded, ("undone", number)
        )
        stored = warehouse.read_schema("ods", "_hist")
        for history in [f"s_{name}_hist" for name in loaded]:
            assert dates(stored[history]) == dates(today.before.get(history, [])), (number, history)
