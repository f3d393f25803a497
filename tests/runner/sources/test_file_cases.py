"""Plays cases/sources/files.yml, each case as a source of one project."""

import re
from dataclasses import dataclass

import pytest
import yaml

from elt_dbt.lake.storage import open_store
from remedies.contents import content_of
from support.projects import OPEN, REPOSITORY, day, warnings_of
from support.sources import discover, put

CASES = yaml.safe_load((REPOSITORY / "tests/cases/sources/files.yml").read_bytes())
SAMPLE = {name: case for name, case in CASES.items() if case.get("everywhere")}


@dataclass
class Outcome:
    status: str
    message: str
    warnings: list
    rows: list
    others: set  # the statuses of the source's other tables


def steps_of(case):
    return [case, *([case["then"]] if "then" in case else [])]


def play(sandbox, cases, url="in"):
    """Returns the outcomes of each case's steps."""
    store, sources = open_store(url, {}, sandbox.root, "the files"), {}
    outcomes = {name: [] for name in cases}
    for number in range(2):
        due = {name: steps_of(c)[number] for name, c in cases.items() if steps_of(c)[number:]}
        for name, step in due.items():
            deliver(store, name, step.get("files", {}))
            source = sources.setdefault(name, {"path": f"{url}/{name}", "tables": {"t": {}}})
            source |= step.get("source", {})
            source["tables"]["t"] |= step.get("settings", {})
        sandbox.write("elt.yml", {"sources": {name: sources[name] for name in due}})
        found = sandbox.project.discover()
        result = sandbox.project.run(as_of=day(20 + number))
        for name in due:
            own = {table.name for table in found.tables if table.source == name}
            outcomes[name].append(outcome_of(sandbox, name, own, found.warnings, result))
    return outcomes


def deliver(store, name, files):
    for path, given in files.items():
        if given is None:
            store.delete(f"{name}/{path}")
        else:
            content = content_of(given)
            store.write(f"{name}/{path}", content.encode() if isinstance(content, str) else content)


def outcome_of(sandbox, name, own, warnings, result):
    tables = {table.name: table for table in result.tables if table.name in own}
    table, rows = tables.pop(f"{name}_t_hist"), []
    if found := sandbox.warehouse.rows(
        f"select column_name from information_schema.columns where table_name = '{table.name}'"
    ):
        names = [column for (column,) in found]
        texts = ", ".join(f'cast("{column}" as text)' for column in names)
        stored = sandbox.warehouse.rows(f"select {texts} from ods.{table.name}")
        rows = [dict(zip(names, row, strict=True)) for row in stored]
    is_own = re.compile(rf"\b{name}(\b|_t_hist)").search
    said = list(filter(is_own, [*warnings, *warnings_of(result)]))
    return Outcome(
        table.status, table.message or "", said, rows, {t.status for t in tables.values()}
    )


def check(case, outcomes):
    for step, outcome in zip(steps_of(case), outcomes, strict=True):
        assert outcome.status == step.get("status", "loaded"), outcome.message
        assert outcome.others <= {"loaded"}
        if "says" in step:
            assert step["says"] in " ".join([*outcome.warnings, outcome.message])
        else:
            assert outcome.warnings == []
        if "open" in step:
            rows = [row for row in outcome.rows if row["valid_to"] == str(OPEN)]
            found = [{name: row[name] for name in step["open"][0]} for row in rows]
            assert sorted(found, key=str) == sorted(step["open"], key=str)
        assert len(outcome.rows) == step.get("versions", len(outcome.rows))


@pytest.fixture(scope="module")
def played(new_sandbox, engine):
    return play(new_sandbox(), CASES if engine == "duckdb" else SAMPLE)


@pytest.mark.duckdb
@pytest.mark.parametrize("name", CASES)
def test_a_case(name, played):
    check(CASES[name], played[name])


@pytest.mark.postgres
@pytest.mark.needs("time")
@pytest.mark.parametrize("name", SAMPLE)
def test_a_case_on_postgres(name, played):
    check(CASES[name], played[name])


@pytest.mark.duckdb
@pytest.mark.needs("stores")
def test_cases_in_a_bucket(sandbox, new_store_url):
    for name, outcomes in play(sandbox, SAMPLE, new_store_url("s3")).items():
        check(CASES[name], outcomes)


@pytest.mark.duckdb
@pytest.mark.needs("time")
def test_undo_recovers_from_a_misread_export_and_from_a_late_part(sandbox):
    put(sandbox, {f"in/t/dt=2024-01-0{n}/part-0.csv": f"id,v\n1,{v}\n" for n, v in ["1a", "2b"]})
    discover(sandbox, path="in")
    sandbox.run(9)
    discover(sandbox, path="in", key="id", date_pattern="dt=%Y-%m-%d")
    sandbox.undo()
    assert sandbox.run(10)["t"].status == "loaded"
    put(sandbox, {"in/t/dt=2024-01-01/part-1.csv": "id,v\n2,a\n"})
    sandbox.undo()
    sandbox.undo()
    assert warnings_of(sandbox.project.run(as_of=day(11))) == []
    assert sandbox.versions("t") == [("1", "a", 1, 2), ("1", "b", 2, None), ("2", "a", 1, 2)]
