"""The macros that describe their inputs, under dbt's commands and flags."""

import shutil

import pytest

from support.clouds import CLOUDS
from support.marks import long_on, on_real_engines
from support.projects import history_model, model

pytestmark = pytest.mark.needs("time")

CALLS = {
    "as_snapshot": "ref('a_hist')",
    "join_over_time": "ref('a_hist'), ref('b_hist'), 'id', 'left'",
    "lookup": "ref('a_hist'), ref('d')",
}
READERS = [f"{name}_reader" for name in CALLS]
ALIASES = """
{% macro generate_alias_name(custom_alias_name, node) -%}
    {{ custom_alias_name or node.name }}{{ "_dev" if target.name == "dev" }}
{%- endmacro %}
"""


@pytest.fixture
def project(sandbox):
    for name in ("a", "b"):
        text = history_model(f"select 1 as id, 2 as {name}", unique_key="id")
        sandbox.write(f"models/{name}_hist.sql", text)
    dimension = model("select 1 as id", materialized="dimension_t1", unique_key="id")
    sandbox.write("models/d.sql", dimension)
    for name, arguments in CALLS.items():
        select = f"select * from {{{{ elt_dbt.{name}({arguments}) }}}} as versions"
        sandbox.write(f"models/{name}_inlined.sql", model(select, materialized="ephemeral"))
        # Rendered, so that under --empty only the macro hides rows.
        reader = f"select * from {{{{ ref('{name}_inlined').render() }}}}"
        sandbox.write(f"models/{name}_reader.sql", model(reader, materialized="table"))
    return sandbox


def succeed(sandbox, *command):
    results = sandbox.dbt(*command)
    assert {n: r.message for n, r in results.items() if r.status not in ("success", "pass")} == {}
    return results


def sizes(sandbox, pattern="ods.{}"):
    return [sandbox.warehouse.value(f"select count(*) from {pattern.format(n)}") for n in READERS]


@long_on("postgres", *CLOUDS)
def test_before_the_inputs_are_built_and_under_empty(project):
    results = succeed(project, "compile")
    assert all("once" in results[name].node.compiled_code for name in READERS)
    succeed(project, "build", "--empty")
    assert sizes(project) == [0, 0, 0]
    succeed(project, "build")
    assert sizes(project) == [1, 1, 1]
    succeed(project, "run", "--empty", "--select", *READERS)
    assert sizes(project) == [0, 0, 0]


@pytest.mark.long
@pytest.mark.duckdb
def test_plain_dbt_documents_an_unbuilt_project(project):
    assert "Catalog written" in project.plain_dbt("docs", "generate")


@long_on("postgres")
@on_real_engines
def test_deferred_inputs(project, artifacts):
    project.write("macros/aliases.sql", ALIASES)
    project.write("models/another.sql", model("select 1 as id", alias="d", schema="vault"))
    succeed(project, "run", "--select", "a_hist b_hist d")
    shutil.copytree(project.root / "target", project.root / "state")
    dev = project.other_target("dev")
    flags = ["--defer", "--state", str(project.root / "state"), "--select", *READERS]
    results = succeed(dev, "compile", *flags)
    assert not any("once" in results[name].node.compiled_code for name in READERS)
    succeed(dev, "run", *flags)
    assert sizes(dev, "dev.{}_dev") == [1, 1, 1]
    assert dev.warehouse.value("select d_sk from dev.lookup_reader_dev") == 1


@pytest.mark.duckdb
def test_a_unit_test_is_told_to_override_the_macro(project):
    tests = []
    for name, arguments in CALLS.items():
        select = f"select id from {{{{ elt_dbt.{name}({arguments}) }}}} as versions"
        project.write(f"models/{name}_unit.sql", select)
        inputs = [part for part in arguments.split(", ") if part.startswith("ref")]
        test = {
            "model": f"{name}_unit",
            "given": [{"input": ref, "format": "sql", "rows": "select 1 as id"} for ref in inputs],
            "expect": {"format": "sql", "rows": "select 5 as id"},
        }
        overrides = {"macros": {f"elt_dbt.{name}": "(select 5 as id)"}}
        tests += [{"name": f"{name}_bare", **test}, {"name": name, "overrides": overrides, **test}]
    project.write("models/unit.yml", {"unit_tests": tests})
    project.warehouse.execute("create schema ods")
    results = project.dbt("test")
    for name in CALLS:
        assert f"Give elt_dbt.{name} a subquery" in results[f"{name}_bare"].message
        assert results[name].status == "pass", results[name].message
