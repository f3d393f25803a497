"""Every place that stores source values is in the inventory that `erase` and its guide use."""

import re

import pytest
from jinja2 import nodes

from elt_dbt.commands.rewrite.inventory import PLACES, WITHOUT_VALUES
from support.macros import all_macros, parse_macros
from support.projects import REPOSITORY

RUNNER = REPOSITORY / "python_runner/elt_dbt"
LISTED = [*PLACES.values(), WITHOUT_VALUES]
# Every macro outside the dialects that creates a permanent table, and its entries in PLACES.
CREATORS = {
    "create_to_plan": {"history", "diff", "log", "dimension"},
    "rebuild_table": {"leftover"},
    "publish_stage": {"stage", "leftover"},
    "keep_rows": {"kept"},
    "keep_replaced": {"kept"},
    "prepare_copy": {"history", "diff", "log", "stage", "dimension"},
    "create_blank_stage": set(),
    "copy_history": {"leftover"},
    "create_audit_table": {"audit"},
    "require_audit": {"audit"},
    "audit_table_sql": {"audit"},
    "claim_lock": set(),
}
CREATING = {
    "create_table", "create_table_from", "create_shared_table_sql", "audit_table_sql",
    "create_successor", "copy_to_successor", "fill_stage",
}  # fmt: skip
# The macros that build a table's name from an argument, and the text that each appends to it.
NAMING = {"service_table": "", "companion": "", "keep_rows": "_"}


def first_text(node):
    while isinstance(node, nodes.Concat):
        node = node.nodes[0]
    return node.value if isinstance(node, nodes.Const) else None


def kinds_of_tables(macros):
    """The constant text that the macros pass to those in NAMING, such as _diff."""
    return {
        text + NAMING[name]
        for macro in macros.values()
        for name, call in macro.calls()
        if name in NAMING and (text := call.args[1:] and first_text(call.args[1]))
    } - {"_"}


def creators(macros):
    """The macros that create a table, except those of doctor, which store no source values."""
    return {
        macro.name
        for macro in macros.values()
        if macro.folder != "dialects" and macro.path != "commands/doctor.sql"
        if macro.references() & CREATING
        or any(
            re.search(r"(?i)\bcreate (or replace |transient )*table", str(node))
            for node in macro.tree.find_all((nodes.Const, nodes.TemplateData))
        )
    }


def writes_to_a_store(source):
    return bool(re.search(r"(?i)(store|lake|scratch)\w*\.(write|copy)\(", source))


def test_every_kind_of_table_is_listed():
    listed = {kind for place in LISTED for kind in place.tables}
    # These get their names from a variable, or from the runner.
    unseen = {"undone_", "plan_"}
    assert kinds_of_tables(all_macros()) == listed - unseen


def test_every_macro_that_creates_a_table_has_a_place():
    assert creators(all_macros()) == CREATORS.keys()
    assert set().union(*CREATORS.values()) == PLACES.keys() - {"lake"}


def test_every_module_that_writes_to_the_lake_is_listed():
    """lake/storage/ writes only for these modules, and a transfer copies the user's own files."""
    modules = {path.relative_to(RUNNER).as_posix(): path for path in RUNNER.rglob("*.py")}
    assert {
        name
        for name, path in modules.items()
        if not name.startswith(("lake/storage/", "commands/transfer/"))
        and writes_to_a_store(path.read_text("utf-8"))
    } == {name for place in LISTED for name in place.writers}


@pytest.mark.parametrize(
    ("code", "kinds", "makers"),
    [
        ('elt_dbt.companion(table, "_rejects")', {"_rejects"}, set()),
        ('elt_dbt.service_table(table, "sample_" ~ batch)', {"sample_"}, set()),
        ('elt_dbt.keep_rows(rows, "merged")', {"merged_"}, set()),
        ("elt_dbt.create_table_from(table, select)", set(), {"step"}),
        ('elt_dbt.run_sql("create transient table " ~ name)', set(), {"step"}),
    ],
)
def test_the_search_of_the_macros_finds_a_new_table(code, kinds, makers):
    macros = parse_macros("{% macro step() %}{% do " + code + " %}{% endmacro %}")
    assert (kinds_of_tables(macros), creators(macros)) == (kinds, makers)


def test_the_docs_have_every_place():
    page = (REPOSITORY / "docs/guides/privacy.md").read_text("utf-8")
    assert [place.label for place in PLACES.values() if f"\n| {place.label} |" not in page] == []
