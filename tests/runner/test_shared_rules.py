"""Checks that the runner and the macros agree on the rules in tests/cases/rules/.

Each case is loaded twice: from a warehouse table, and from a Python function that takes `since`.
"""

import re

import duckdb
import pytest
import yaml
from pyarrow import parquet

from elt_dbt import ConfigError
from elt_dbt.config import Config
from elt_dbt.names import find_name, stored_name
from support.projects import REPOSITORY, history_model
from support.warehouses import literal, quoted

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

LOOKBACKS, FULL_READS, SETTINGS, NAMES = (
    yaml.safe_load((REPOSITORY / f"tests/cases/rules/{name}.yml").read_bytes())
    for name in ("lookback", "full_reads", "settings", "names")
)
VALUES = [
    (setting, value, verdict == "valid")
    for setting, verdicts in SETTINGS.items()
    for verdict, values in verdicts.items()
    for value in values
]
SIDES = {"warehouse": "s", "extract": "f"}
FUNCTION = """
from pyarrow import parquet

def rows(table, since=None):
    rows = parquet.read_table(f"{table}.parquet")
    marks = rows["w"].to_pylist()
    return rows.filter([since is None or mark is None or mark >= since for mark in marks])
"""


def table_of(case):
    return re.sub(r"\W+", "_", case).lower()


def source_rows(case, is_later):
    """Changes v but not the watermark, so only a row that is read again gets a new version."""
    marks = enumerate(case.get("values", [1, 2, 3]))
    rows = ", ".join(f"({id}, {literal(mark)}::{case.get('type', 'int')})" for id, mark in marks)
    select = f"select id, {int(is_later)} as v, w, id + 10 as other from (values {rows}) t(id, w)"
    return f"select {case.get('columns', '*') if is_later else '*'} from ({select})"


def settings_of(case, is_later):
    usual = {"key": "id", "load": "incremental", "watermark": "w", "lookback": case.get("lookback")}
    return usual | case.get("settings", {}) | (case.get("later", {}) if is_later else {})


@pytest.fixture(scope="module")
def loaded_twice(new_sandbox):
    sandbox = new_sandbox()
    cases = {table_of(name): case for name, case in (LOOKBACKS | FULL_READS).items()}
    sandbox.write("shared_rules_source.py", FUNCTION)
    for day, is_later in [(1, False), (2, True)]:
        selects = {table: source_rows(case, is_later) for table, case in cases.items()}
        sandbox.warehouse.execute(
            ";".join(f"create or replace table raw.{t} as {sql}" for t, sql in selects.items())
        )
        for table, select in selects.items():
            rows = duckdb.sql(select).to_arrow_table()
            parquet.write_table(rows, sandbox.root / f"{table}.parquet")
        tables = {table: settings_of(case, is_later) for table, case in cases.items()}
        sources = {"s": {"schema": "raw"}, "f": {"python": "shared_rules_source:rows"}}
        sandbox.write(
            "elt.yml", {"sources": {n: s | {"tables": tables} for n, s in sources.items()}}
        )
        sandbox.project.discover()
        results = sandbox.project.run(as_of=f"2024-01-0{day}").tables
    return sandbox, {result.name: result for result in results}


def read_again(loaded_twice, side, name, values):
    sandbox, results = loaded_twice
    result = results[f"{SIDES[side]}_{table_of(name)}_hist"]
    assert result.status == "loaded", result.message
    ids = sandbox.warehouse.rows(f"select id from ods.{result.name} where v = 1 order by id")
    return [values[id] for (id,) in ids]


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("name", LOOKBACKS)
def test_the_runner_and_the_macros_apply_a_lookback_as_the_case_says(loaded_twice, name, side):
    case = LOOKBACKS[name]
    if case.get("refused"):
        result = loaded_twice[1][f"{SIDES[side]}_{table_of(name)}_hist"]
        assert (result.status, "lookback" in result.message) == ("refused", True)
    else:
        expected = case.get(f"read_by_{side}", case["read"])
        assert read_again(loaded_twice, side, name, case["values"]) == expected


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("name", FULL_READS)
def test_the_runner_and_the_macros_read_all_rows_when_the_case_says(loaded_twice, name, side):
    reads_all = FULL_READS[name].get(f"{side}_reads_all", FULL_READS[name]["reads_all"])
    assert read_again(loaded_twice, side, name, [1, 2, 3]) == ([1, 2, 3] if reads_all else [3])


@pytest.fixture(scope="module")
def built(new_sandbox):
    """One build of a model for each value of a setting, and for each name."""
    sandbox = new_sandbox()

    def add(name, columns, **config):
        select = "select " + ", ".join(f"1 as {quoted(column)}" for column in columns)
        sandbox.write(f"models/{name}_hist.sql", history_model(select, **config))

    for number, (setting, value, _) in enumerate(VALUES):
        add(f"value_{number}", ["id", "v", "w"], unique_key="id", meta={f"elt_{setting}": value})
    for number, case in enumerate(NAMES["paired"]):
        add(f"pair_{number}", case["columns"], meta={"elt_exclude_columns": [case["name"]]})
    add("stored", NAMES["stored"])
    return sandbox, sandbox.run(1)


def source_columns(sandbox, table):
    columns = [row[0] for row in sandbox.warehouse.rows(f"describe ods.{table}_hist")]
    return [name for name in columns if name not in ("valid_from", "valid_to", "_elt_copy")]


@pytest.mark.parametrize(("setting", "value", "is_valid"), VALUES, ids=str)
def test_the_runner_and_the_macros_accept_the_same_values_of_a_setting(
    built, tmp_path, setting, value, is_valid
):
    result = built[1][f"value_{VALUES.index((setting, value, is_valid))}"]
    assert result.status in (("loaded", "skipped") if is_valid else ("refused",)), result.message

    source = {"schema": "raw", "tables": {"t": {setting: value}}}
    (tmp_path / "elt.yml").write_text(yaml.safe_dump({"sources": {"s": source}}))
    if is_valid:
        Config(tmp_path / "elt.yml", {}, surroundings=None)
    else:
        with pytest.raises(ConfigError, match=setting):
            Config(tmp_path / "elt.yml", {}, surroundings=None)


def test_stored_names(built):
    expected = list(NAMES["stored"].values())
    assert source_columns(built[0], "stored") == list(map(stored_name, NAMES["stored"])) == expected


@pytest.mark.parametrize("case", NAMES["paired"], ids=lambda case: case["name"])
def test_the_runner_and_the_macros_resolve_a_column_name_alike(built, case):
    (sandbox, results), table = built, f"pair_{NAMES['paired'].index(case)}"
    assert find_name(case["name"], case["columns"]) == case["means"]
    if case["means"]:
        assert {*case["columns"]} - {*source_columns(sandbox, table)} == {case["means"]}
    else:
        assert results[table].status == "refused"
