"""Parses every batch with Microsoft's ScriptDom, which `make test-all` fetches and Mono runs."""

import re
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path

from standins.statement import RejectedError

_NAME = r'(?:"(?:[^"]|"")+"|\[[^\]]+\]|[#\w]+)'
_PATH = rf"{_NAME}(?:\.{_NAME})*"
# This ScriptDom does not know five of Synapse's clauses. Each is replaced with valid T-SQL of the
# same length, so that the rest is parsed and keeps its offsets.
_DISGUISES = re.compile(
    r"'(?:[^']|'')*'|--[^\n]*"
    rf"|(?P<ctas>create\s+table\s+{_PATH}\s*with\s*\(\s*distribution\s*=(?:[^()]|\([^()]*\))*\)\s*as\b)"
    rf"|(?P<rename>rename\s+object\s+{_PATH}\s+to\s+{_NAME})"
    r"|(?P<option>(?<=columnstore index )order \([^()]*\)|(?<=\)) not enforced"
    r"|option \(label = '[^']*'\))",
    re.I,
)
_MONO = ThreadPoolExecutor(1)  # Mono is called from one thread only


@lru_cache(2000)
def parse(batch):
    """The statements, each a tuple: ("if", condition, then, else), ("try", …), ("sql", text)."""
    return _MONO.submit(_parse, batch).result()


@cache
def _script_dom():
    import pythonnet

    with warnings.catch_warnings(action="ignore"):
        pythonnet.load("mono")
    import clr

    (library,) = Path(sys.prefix, "scriptdom").rglob("*.ScriptDom.dll")
    clr.AddReference(str(library))
    from Microsoft.SqlServer.TransactSql.ScriptDom import TSql150Parser
    from System.IO import StringReader

    return lambda text: TSql150Parser(True).Parse(StringReader(text), None)


def _disguise(match):
    size = len(match[0].encode("utf-16-le")) // 2
    forms = {"ctas": "declare c cursor for", "rename": f"print '{'.' * (size - 8)}'", "option": ""}
    return forms[match.lastgroup].ljust(size) if match.lastgroup else match[0]


def _parse(batch):
    script, errors = _script_dom()(_DISGUISES.sub(_disguise, batch))
    for error in errors:
        raise RejectedError(f"{error.Message} (line {error.Line})")
    units = batch.encode("utf-16-le")

    def text(node):
        return units[2 * node.StartOffset : 2 * (node.StartOffset + node.FragmentLength)].decode(
            "utf-16-le"
        )

    def condition(node):
        """ScriptDom leaves the word EXISTS out of its predicate's text."""
        is_exists = type(node).__name__ == "ExistsPredicate"
        return f"exists {text(node.Subquery)}" if is_exists else text(node)

    def tree(node):
        match node and type(node).__name__:
            case None:
                return ("block", [])
            case "IfStatement":
                if node.ElseStatement and re.match(
                    r"(?i)(commit|rollback)\b.*;", text(node.ThenStatement)
                ):
                    raise RejectedError("ELSE after COMMIT or ROLLBACK and a semicolon is unproven")
                return (
                    "if",
                    condition(node.Predicate),
                    tree(node.ThenStatement),
                    tree(node.ElseStatement),
                )
            case "BeginEndBlockStatement":
                return block(node.StatementList)
            case "TryCatchStatement":
                return ("try", block(node.TryStatements), block(node.CatchStatements))
        return ("sql", text(node))

    def block(parent):
        return ("block", [tree(node) for node in parent.Statements])

    return ("block", [block(each) for each in script.Batches])
