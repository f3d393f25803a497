"""The text of each refusal, as the product's code has it."""

import ast
import re
from functools import cache
from string import Formatter

from jinja2 import nodes

from support.macros import JINJA, MACROS
from support.projects import REPOSITORY

RUNNER = REPOSITORY / "python_runner/elt_dbt"
REFUSING = ["sources/**/*.py", "values/*.py", "ingest/*.py"]
REFUSALS = ("RefusedError", "_QuoteError", "EmptyFileError")
DISCOVERING = {
    "commands/discover/conflicts.py": ["resolve_names", "respect_users_files", "_clash"],
    "commands/discover/stubs.py": ["snapshot_problem"],
}


@cache
def templates():
    """The message templates of refusals.sql, by code."""
    found, text = {}, (MACROS / "audit/refusals.sql").read_text("utf-8")
    JINJA.from_string(text, {"return": found.update}).module.refusal_messages()
    return found


def is_message_of(code, message):
    texts = [text for text, *_ in Formatter().parse(templates()[code].rstrip("."))]
    return bool(re.search(".*".join(map(re.escape, texts)), message, re.S))


def text_of(node):
    """The text of a string or f-string, with {} for each value that is filled in."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(text_of, node.values))
    return node.value if isinstance(node, ast.Constant) else "{}"


def extract_refusals():
    """The messages of the refusals that the runner raises during an extract."""
    for path in sorted(path for pattern in REFUSING for path in RUNNER.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
            is_refusal = is_call and node.func.id in REFUSALS
            if is_refusal and (text := text_of(node.args[0])) != "{}":
                yield text


def discover_refusals():
    """The sentences that these functions return, or assign as a refusal."""
    for path, functions in DISCOVERING.items():
        tree = ast.parse((RUNNER / path).read_bytes())
        defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        for node in (node for name in functions for node in ast.walk(defined[name])):
            if isinstance(node, ast.Return | ast.Assign) and isinstance(node.value, ast.JoinedStr):
                yield text_of(node.value)


def stage_refusals():
    """The refusals in publish_stage.sql, recognized by a second sentence, which is the remedy."""
    tree = JINJA.parse((MACROS / "lake/publish_stage.sql").read_text("utf-8"))
    texts = (str(node.value) for node in tree.find_all(nodes.Const))
    return [text for text in texts if re.search(r"\. [A-Z]", text)]
