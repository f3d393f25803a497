"""The reference pages agree with the code: nothing is missing from them, and nothing is extra."""

import re
from dataclasses import fields

import pytest
import typer.main
from jinja2 import nodes

from elt_dbt import TableResult
from elt_dbt.cli import app
from elt_dbt.commands.init import InitResult
from elt_dbt.config import Extract, Source, Table
from elt_dbt.config.json_schema import GROUPS, descriptions, json_schema
from support.macros import MACROS, all_macros
from support.private_macros import public_macros
from support.reference import MACRO_FILES, REFERENCE, wanted_files

COMMANDS = typer.main.get_command(app).commands


def page(name):
    return (REFERENCE / name).read_text("utf-8")


def section(name, heading):
    """The text below a heading, up to the next heading of any level."""
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", page(name))[1]


def first_column(text):
    """Every name in backticks in the first column of the tables, without their headers."""
    cells = re.findall(r"(?m)^\| (.*?) \|.*\n(?!\|---)", text)
    return [name for cell in cells for name in re.findall(r"`([^` ]+)[^`]*`", cell)]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def flags_of(command):
    return {flag for option in COMMANDS[command].params for flag in option.opts if "--" in flag}


def test_the_generated_files_are_up_to_date():
    outdated = [p.name for p, text in wanted_files().items() if p.read_text("utf-8") != text]
    assert outdated == [], "Run: .venv/bin/python tests/support/reference.py"


def test_every_description_belongs_to_a_setting():
    """The reverse needs no test, since the schema cannot be generated without a description."""
    schema = json_schema()
    models = {"Document": schema, **schema["definitions"]}
    for group, entries in descriptions().items():
        users = [models[name] for name, groups in GROUPS.items() if group in groups]
        assert entries.keys() <= users[-1]["properties"].keys()
        for key, entry in entries.items():
            assert entry.keys() <= {"text", "default"}
            # A default that is written in both places could come to differ.
            assert not ("default" in entry and "default" in users[-1]["properties"][key]), key


def test_the_settings_that_a_source_does_not_accept_are_listed():
    listed = re.search(r"(?s)The exceptions\s+are (.*?)which", page("settings.md"))[1]
    assert set(re.findall(r"`(\w+)`", listed)) == Table.valid_keys() - Source.valid_keys()
    described = descriptions()
    assert described["extract"].keys() | described["file"].keys() == Extract.valid_keys()


def test_every_command_is_listed_with_exactly_its_flags():
    common = set(first_column(section("commands.md", "Common flags")))
    rows = re.findall(r"(?m)^\| \[`(\w+).*?\|.*?\|(.*)\|$", page("commands.md"))
    listed = {
        name: flags_in(flags) | ({"--json"} if name == "init" else common) for name, flags in rows
    }
    assert listed == {name: flags_of(name) for name in COMMANDS}
    own = flags_of("run") - common - {"--select", "--exclude"}
    assert set(first_column(section("commands.md", "run"))) == own


def test_the_short_flags_are_listed():
    options = [option.opts for command in COMMANDS.values() for option in command.params]
    listed = re.findall(r"`(-\w)` for\s+`(--[\w-]+)`", page("commands.md"))
    assert set(listed) == {(opts[1], opts[0]) for opts in options if opts[1:]}


@pytest.mark.parametrize("path", sorted(REFERENCE.rglob("*.md")), ids=lambda path: path.name)
def test_a_page_names_no_flag_that_does_not_exist(path):
    of_dbt = {"--empty", "--sample", "--full-refresh", "--defer", "--warn-error", "--static"}
    known = set().union(*map(flags_of, COMMANDS), of_dbt, {"--help", "--version"})
    # Only a flag that is quoted by itself, since a page may show another program's command line.
    assert set(re.findall(r"`(--[a-z][a-z-]*)", path.read_text("utf-8"))) - known == set()


def test_the_json_of_run_and_init_has_the_documented_fields():
    text = section("commands.md", "JSON")
    table = re.search(r'(?s)\{"name".*?\}', text)[0]
    assert re.findall(r'"(\w+)":', table) == [field.name for field in fields(TableResult)]
    of_init = re.findall(r"`(\w+)`", text.partition("The document of `init`")[2])
    assert of_init == [field.name for field in fields(InitResult)]


def test_every_refusal_is_raised_and_documented():
    reasons = set(re.findall(r'^ +"(\w+)":', (MACROS / "audit/refusals.sql").read_text(), re.M))
    code = "".join(p.read_text() for p in MACROS.rglob("*.sql") if p.name != "refusals.sql")
    raised = re.findall(r'refus(?:e|al)\(\s*request,\s*"(\w+)"', code)
    assert reasons == set(raised)
    assert sorted(reasons) == sorted(first_column(page("refusals.md")))


def test_the_columns_of_the_audit_table_are_documented():
    columns = next(all_macros()["audit_columns"].tree.find_all(nodes.Dict))
    names = {pair.key.value for pair in columns.items} | {"column_state"}
    assert set(first_column(section("tables.md", "`elt_loads`"))) == names
    overview = (MACROS / "_overview.md").read_text("utf-8").partition("## elt_loads")[2]
    assert set(first_column(overview)) == names


def test_every_file_of_public_macros_is_on_the_page():
    listed = {name for names in MACRO_FILES.values() for name in names}
    assert listed == {path.name for path in MACROS.glob("public/*.yml")}


def test_the_documented_arguments_of_a_macro_are_its_parameters():
    for name, macro in public_macros().items():
        documented = [argument["name"] for argument in macro.get("arguments", [])]
        assert documented == [parameter.name for parameter in all_macros()[name].tree.args], name


def test_the_materializations_describe_exactly_the_settings_that_exist():
    defaults = next(all_macros()["new_settings"].tree.find_all(nodes.Dict))
    settings = {pair.key.value for pair in defaults.items} - {"key"}
    text = (MACROS / "public/_materializations.yml").read_text("utf-8")
    named = set(re.findall(r"`elt_(\w+)`", text)) - {"loads"}
    code = "".join(path.read_text("utf-8") for path in MACROS.rglob("*.sql"))
    assert named == settings | set(re.findall(r'\b(?:var|is_on)\("elt_(\w+)"', code))
