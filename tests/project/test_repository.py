"""Rules for the layout of the dbt package. test_reference.py checks the reference pages."""

import re
from pathlib import Path

import dbt.include
import yaml
from dbt_common.semver import versions_compatible

from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS
from support.macros import MACROS
from support.private_macros import (
    described_in,
    macros_in,
    public_macros,
    wanted_files,
    written_by_hand,
)
from support.projects import REPOSITORY


def test_the_package_claims_only_dbt_1():
    claimed = yaml.safe_load((REPOSITORY / "dbt_project.yml").read_bytes())["require-dbt-version"]
    versions = ["1.10.9", "1.11.0", "1.12.3", "2.0.0"]
    assert [v for v in versions if versions_compatible(*claimed, f"={v}")] == ["1.11.0", "1.12.3"]


def test_public_and_dialect_macros_are_documented_in_yaml():
    documented = described_in(*written_by_hand()).keys()
    assert macros_in(MACROS / "dialects/interface.sql") - documented == set()
    assert macros_in(*MACROS.glob("public/*.sql")) - public_macros().keys() == {"materializations"}
    assert documented - macros_in(*MACROS.rglob("*.sql")) == {
        f"materialization_{name}_default" for name in MATERIALIZATIONS
    }


def test_private_macros_are_hidden_from_the_docs_site():
    outdated = [path.name for path, text in wanted_files().items() if path.read_text() != text]
    assert outdated == [], "Run: .venv/bin/python tests/support/private_macros.py"
    described = described_in(*MACROS.rglob("*.yml"))
    shown = {n for n, m in described.items() if m.get("config") != {"docs": {"show": False}}}
    assert shown == public_macros().keys()


def test_each_public_macro_has_an_example_of_its_own_use():
    def has_example(name, description):
        name = re.sub(r"^test_|^materialization_(\w+)_default$", r"\1", name)
        examples = re.findall(r"(?s)```\w+\n(.*?)```", description)
        return re.search(rf'elt_dbt\.{name}\b|materialized="{name}"', "".join(examples))

    assert [n for n, m in public_macros().items() if not has_example(n, m["description"])] == []


def test_only_the_dialects_name_a_warehouse():
    naming = re.compile(
        r"duckdb|postgres|snowflake|redshift|synapse|target\.type|adapter\.type", re.I
    )
    others = [path for path in MACROS.rglob("*.sql") if "dialects" not in path.parts]
    assert [path.name for path in others if naming.search(path.read_text())] == []


def test_no_macro_takes_the_name_of_one_of_dbts_or_an_adapters():
    """When the package is the root project, such a macro would override dbt's or the adapter's."""
    theirs = macros_in(*(p for folder in dbt.include.__path__ for p in Path(folder).rglob("*.sql")))
    assert "default__create_table_as" in theirs
    assert macros_in(*MACROS.rglob("*.sql")) & theirs == set()


def test_the_grants_for_redshift_name_no_schema_by_a_reserved_word():
    page = (REPOSITORY / "docs/guides/warehouses/redshift.md").read_text("utf-8")
    schemas = re.findall(r"^grant .* schema (\w+) to ", page, re.M)
    assert schemas
    assert not {"raw", "system", "snapshot", "default"} & {*schemas}
