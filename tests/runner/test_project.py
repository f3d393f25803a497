"""Project as a program calls it: plain arguments, previews, exported results and the log."""

import inspect
import json
import logging
import pickle
import subprocess
import sys
from dataclasses import asdict, fields, is_dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import get_args, get_type_hints

import pytest
import typer.main

import elt_dbt
from elt_dbt import ConfigError, CopiedTable, CopyResult, Project
from elt_dbt.cli import app
from elt_dbt.commands.shared.row_values import read_key
from elt_dbt.commands.show.keys import as_filter
from elt_dbt.values.times import json_time
from support.projects import REPOSITORY, day
from support.sources import LakeView, discover, in_sqlite
from support.warehouses import table_sql

METHODS = {name: method for name, method in vars(Project).items() if not name.startswith("_")}
RENAMED = {"start": "from", "end": "to", "from_table": "from", "values": "set", "confirm": "yes"}
slow = pytest.mark.needs("time")

COLUMNS = "id varchar(20), v varchar(20), n int"
# Each would mean something else if it were typed after --key.
ROWS = [("a,v=x", "x", 1), ("a", "x", 2), ("b", "NULL", 3), ("c", None, 4), ("hidden", "y", 5)]
MENDING = {"key": {"id": 1}, "values": {"v": 1}, "start": "2024-01-01", "confirm": True}


def classes_in(hint):
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        inner = [hints[field.name] for field in fields(hint) if not field.name.startswith("_")]
        return {hint}.union(*map(classes_in, inner))
    return set().union(*map(classes_in, hint if isinstance(hint, list) else get_args(hint)))


def test_the_classes_of_all_arguments_and_results_are_exported_and_documented():
    exported = {name: getattr(elt_dbt, name) for name in elt_dbt.__all__}
    hints = [h for m in METHODS.values() for h in get_type_hints(m, localns=exported).values()]
    assert classes_in(hints) == set(filter(is_dataclass, exported.values()))
    page = (REPOSITORY / "docs/reference/python.md").read_text()
    assert [name for name in [*exported, *METHODS] if f"`{name}" not in page] == []


@pytest.mark.parametrize(
    "name", ["status", "show", "verify", "undo", "adopt", "erase", "prune", "correct"]
)
def test_a_method_has_the_flags_of_its_command(name):
    options = typer.main.get_command(app).commands[name].params
    flags = {flag[2:] for option in options for flag in option.opts if flag.startswith("--")}
    flags -= {"project-dir", "profiles-dir", "target", "vars", "threads", "json", "set-text"}
    own = inspect.signature(METHODS[name]).parameters.keys() - {"self", "table", "progress"}
    assert {RENAMED.get(each, each).replace("_", "-") for each in own} == flags


def test_importing_the_cli_does_not_import_dbt_pyarrow_or_sqlalchemy():
    script = "import sys, elt_dbt.cli; print(*{'dbt', 'pyarrow', 'sqlalchemy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


@pytest.fixture
def bare(tmp_path):
    """A project without a profile, for arguments that are rejected before dbt starts."""
    (tmp_path / "dbt_project.yml").write_text("name: bare\n")
    (tmp_path / "elt.yml").write_text("sources: {s: {schema: raw}}\n")
    return Project(tmp_path)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("erase", {}, "Say what to erase"),
        ("erase", {"key": {}, "columns": "v"}, "--key is empty"),
        ("erase", {"key": {"id": [], "v": "x"}}, "--key is empty"),
        ("erase", {"key": "", "columns": "v"}, "--key must be a mapping"),
        ("erase", {"key": 0, "columns": "v"}, "--key must be a mapping"),
        ("erase", {"key": {"id": bytearray(1)}}, "a value of type bytearray for id"),
        ("erase", {"key": {"id": 7}, "columns": []}, "--columns is empty"),
        ("erase", {"key": {"id": 7}, "columns": [None]}, "other than text"),
        ("erase", {"key": {"id": 7}, "before": ""}, "not an ISO date"),
        ("erase", {"key": {"id": 7}, "confirm": "no"}, "confirm must be False"),
        ("undo", {"select": []}, "--select is empty"),
        ("prune", {}, "Say what to prune"),
        ("prune", {"before": timedelta(days=-1)}, "in the future"),
        ("prune", {"before": timedelta.max}, "Write a time such as"),
        ("prune", {"before": "18m"}, "minutes or months"),
        ("correct", MENDING | {"key": None}, "Say which rows"),
        ("correct", MENDING | {"values": {}}, "Say what is right"),
        ("correct", MENDING | {"values": {"v": [1]}}, "a value of type list for v"),
        ("correct", MENDING | {"end": date(2023, 1, 1)}, "earlier than --to"),
        ("show", {"limit": 0}, "--limit must be"),
        ("show", {"limit": "1; drop"}, "--limit must be"),
        ("show", {"as_of": day(1), "start": day(1)}, "Give one or the other"),
        ("show", {"output": "rows.txt"}, "ends in .csv"),
        ("status", {"max_age": 26}, "a number and a unit"),
        ("status", {"max_age": timedelta(hours=-1)}, "a number and a unit"),
        ("adopt", {"from_table": "old", "rename": ["a=b"]}, "--rename must be a mapping"),
    ],
)
def test_misuse_is_refused(bare, method, arguments, words):
    parameters = inspect.signature(METHODS[method]).parameters
    usual = {
        name: value for name, value in {"table": "t", "confirm": True}.items() if name in parameters
    }
    with pytest.raises(ConfigError, match=words):
        getattr(bare, method)(**usual | arguments)


@pytest.mark.parametrize(
    ("value", "family", "meant"),
    [
        (None, "text", [None]),
        ("NULL", "text", ["NULL"]),
        (7, "text", ["7"]),
        (True, "boolean", ["1"]),
        (Decimal("1E+2"), "decimal", ["100"]),
        (0.1, "decimal", ["0.1"]),
        (0.125, "decimal", []),
        (date(2024, 1, 31), "date", ["2024-01-31"]),
        (datetime(2024, 1, 31, 12), "date", []),
        (
            datetime.fromisoformat("2024-01-31T02:00+02:00"),
            "instant",
            ["2024-01-31 00:00:00+00:00"],
        ),
        (b"\x12", "binary", ["12"]),
        ("NULL", "decimal", None),
        (True, "decimal", None),
        (b"\x12", "decimal", None),
        (b"\x12", "text", None),
        (12, "binary", None),
    ],
)
def test_a_python_value_in_a_key_is_taken_literally_or_refused(value, family, meant):
    column = {"name": "c", "type": {"name": family, "family": family, "digits": 5, "scale": 2}}
    given = read_key({"c": value})["c"]
    if meant is None:
        with pytest.raises(ConfigError, match="--key gives"):
            as_filter(column, given)
    else:
        assert as_filter(column, given)["values"] == meant


def lines_of(caplog):
    return [f"{r.levelname} {r.getMessage()}" for r in caplog.records if "elt_dbt" in r.name]


def test_a_copy_is_logged(bare, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "elt_dbt")
    tables = [CopiedTable("a", "copied", 3), CopiedTable("b", "refused", None, "It is there.")]
    monkeypatch.setattr("elt_dbt.project.copy", lambda *_: CopyResult(tables, ["Mind that."]))
    bare.copy(from_target="prod")
    assert lines_of(caplog) == [
        "INFO copy started.",
        "INFO a: copied, 3 rows.",
        "ERROR b: refused. It is there.",
        "WARNING Mind that.",
        "INFO copy ended: not ok.",
    ]


@pytest.fixture
def loaded(sandbox):
    """An external table, so that it has a lake. The row `a` changes on day 2."""
    url = in_sqlite(sandbox, table_sql("t", COLUMNS, ROWS))
    discover(sandbox, url=url, key="id")
    sandbox.run(1)
    in_sqlite(sandbox, "update t set v = 'z' where id = 'a'")
    sandbox.run(2)
    return sandbox


def ids(rows):
    return sorted(row["id"] for row in rows)


@slow
@pytest.mark.duckdb
def test_python_values_select_the_same_rows_in_the_history_and_the_lake(loaded):
    project, left = loaded.project, {row[0] for row in ROWS}
    assert ids(project.show("t", key={"n": (2, 3), "v": ["x", None]}, as_of=day(1)).rows) == ["a"]
    with pytest.raises(ConfigError, match="names one column twice"):
        project.erase("t", key={"id": "a", "ID": "b"}, confirm=True)
    planned = project.erase("t", key={"v": None}, confirm=False)
    assert {each.place: each.rows for each in planned.places}["lake"] == 2
    for key, gone in [({"v": "NULL"}, "b"), ({"id": "a,v=x"}, "a,v=x"), ({"v": None}, "c")]:
        assert project.erase("t", key=key, confirm=True).status == "erased"
        left.remove(gone)
        assert {row[0] for row in loaded.versions("t")} == left
        assert ids(LakeView(loaded).newest("t")[1]) == sorted(left)

    for values in [{"v": "NULL", "n": None}, {"v": "p,n=1", "n": 7}]:
        project.correct("t", key={"id": "a"}, values=values, start=date(2024, 1, 2), confirm=True)
        assert project.show("t", key={"id": "a"}).events[-1].after == {"id": "a", **values}


@slow
@pytest.mark.duckdb
def test_only_true_confirms_and_the_log_has_no_key_or_value(loaded, caplog):
    caplog.set_level(logging.DEBUG)
    project, key = loaded.project, {"id": "hidden"}
    with pytest.raises(ConfigError, match="matches nothing"):
        project.undo(select="", confirm=True)
    calls = {
        "undone": (project.undo, {}),
        "pruned": (project.prune, {"table": "t", "before": timedelta(days=1)}),
        "corrected": (
            project.correct,
            {"table": "t", "key": key, "values": {"v": "hidden2"}, "start": day(1)},
        ),
        "erased": (project.erase, {"table": "t", "key": key}),
    }
    for status, (method, arguments) in calls.items():
        before, seen = loaded.warehouse.read_schema("ods"), []
        preview = method(**arguments, confirm=False)
        declined = method(**arguments, confirm=lambda plan, seen=seen: seen.append(plan) or "no")
        assert (seen, declined, preview.ok) == ([preview], preview, False)
        assert loaded.warehouse.read_schema("ods") == before
        done = method(**arguments, confirm=lambda _: True)
        assert (done.ok, getattr(done, "tables", [done])[0].status) == (True, status)
        if status == "undone":
            loaded.run(2)
            project.show("t", key=key)
    with pytest.raises(ConfigError, match="hidden"):
        project.erase("t", key={"n": "hidden"}, confirm=True)
    project.plan()  # its sample shows the erased row, since the source still has that row
    project.verify(source=True)
    project.status(max_age=timedelta(days=1))
    project.discover()

    assert "hidden" not in caplog.text
    starts = [
        "INFO s_t_hist: undone, 0 new, 1 changed",
        "INFO s_t_hist: pruned, 1 removed",
        "INFO s_t_hist: corrected, 1 removed, 1 added. Sets v",
        "INFO s_t_hist: read, 1 total.",
        "INFO s_t_hist: erased, 1 in ods.s_t_hist",
        "ERROR erase t stopped: ConfigError.",
        "INFO s_t_hist: planned, 1 new",
        "ERROR s_t_hist: differs. The source has 1 row that",
        "ERROR s_t_hist: loaded, stale",
        "INFO s_t_hist: found",
    ]
    assert [s for s in starts if not any(line.startswith(s) for line in lines_of(caplog))] == []


@pytest.mark.long
@pytest.mark.duckdb
def test_a_result_has_the_fields_of_the_json(loaded):
    result = loaded.project.show("t", start=date(2024, 1, 1), end="2024-01-03")
    assert (result.ok, result.start) == (True, day(1).replace(tzinfo=UTC))
    assert pickle.loads(pickle.dumps(result)) == result
    own = json.loads(json.dumps(asdict(result), default=json_time))
    printed = loaded.cli("show", "t", "--from", "2024-01-01", "--to", "2024-01-03", "--json")
    document = json.loads(printed.stdout)
    document["start"], document["end"] = document.pop("from"), document.pop("to")
    assert (document, document["changed"]) == ({name: own[name] for name in document}, 1)
