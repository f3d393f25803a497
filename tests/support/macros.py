"""The package's macros as Jinja's syntax trees, for the rules that hold across all of them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import nodes

MACROS = Path(__file__).parents[2] / "macros"
JINJA = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


@dataclass(frozen=True)
class Macro:
    name: str
    path: str  # below macros/
    comment: str  # the Jinja comment directly above the macro
    tree: nodes.Macro

    @property
    def folder(self):
        return self.path.split("/")[0]

    def calls(self):
        """Each call of one of our macros, with that macro's name."""
        calls = self.tree.find_all(nodes.Call)
        return [(call.node.attr, call) for call in calls if is_ours(call.node)]

    def references(self):
        """The names of the package's macros that this macro calls or passes as values."""
        return {node.attr for node in self.tree.find_all(nodes.Getattr) if is_ours(node)}


def is_ours(node):
    is_in_package = isinstance(node, nodes.Getattr) and getattr(node.node, "name", "") == "elt_dbt"
    return is_in_package and node.attr != "get"


def parse_macros(text, path=""):
    """Parses macros. Generic tests and materializations are included, under dbt's names."""
    text = re.sub(r"{% test (\w+)", r"{% macro test_\1", text)
    text = re.sub(r"{% materialization (\w+), (\w+)", r"{% macro materialization_\1_\2()", text)
    text = re.sub("{% end(test|materialization)", "{% endmacro", text)
    comments = {
        name: it for it, name in re.findall(r"(?s){#((?:(?!#}).)*)#}\n{% macro (\w+)", text)
    }
    trees = JINJA.parse(text).find_all(nodes.Macro)
    return {tree.name: Macro(tree.name, path, comments.get(tree.name, ""), tree) for tree in trees}


@cache
def all_macros():
    found = {}
    for path in sorted(MACROS.rglob("*.sql")):
        found |= parse_macros(path.read_text("utf-8"), path.relative_to(MACROS).as_posix())
    return found
