"""Rewrites a setting as Jinja for a stub, so that dbt can evaluate it under any target."""

import ast
from typing import Any

from elt_dbt.config.templating.literals import Code, literal
from elt_dbt.config.templating.scope import UNSET, Scope, Variable
from elt_dbt.config.templating.template import Place, is_template, map_values, parse

# This dbt var lists elt.yml's variables, so that a stub can tell them from those of --vars.
PASSED_ON = "_elt_passed_on"

_AUTOMATIC = {
    "target": "target.name",
    "batch": '(var("_elt_batch", none) or invocation_id)',
    "as_of": 'elt_dbt.parse_time(var("elt_as_of", run_started_at))',
}


def expression(value: Any, scope: Scope, place: Place) -> Code:
    if isinstance(value, dict | list):
        return Code(literal(map_values(value, lambda inner: expression(inner, scope, place))))
    if not is_template(value):
        return Code(literal(value))
    parts, code = [], ""
    for kind, text in _with_variables(parse(value).tokens(), scope, place):
        if kind == "data":
            parts.append(literal(text))
        elif kind == "variable_end":
            parts.append(f"({code.strip()})")
            code = ""
        elif kind != "variable_begin":
            code += text
    return Code(f"({' ~ '.join(parts)})" if len(parts) > 1 else "".join(parts) or '""')


def hook(value: Any, scope: Scope, place: Place) -> Any:
    """Substitutes only the variables of elt.yml. dbt renders the rest when it runs the hook."""
    if not is_template(value):
        return value
    tokens = _with_variables(parse(value).tokens(with_raw=True), scope, place)
    return "".join(text for _, text in tokens)


def _with_variables(
    tokens: list[tuple[str, str]], scope: Scope, place: Place
) -> list[tuple[str, str]]:
    """Replaces each var() call for a variable of elt.yml with an expression for its value."""
    result, position = [], 0
    while position < len(tokens):
        name, end = _call_at(tokens, position)
        if name in scope.variables:
            result.append(("code", _variable(name, scope.variables[name], scope, place)))
        else:
            result.append(tokens[end := position])
        position = end + 1
    return result


def _call_at(tokens: list[tuple[str, str]], start: int) -> tuple[str, int]:
    """If var('name', …) starts at this token, returns the name and the call's last position."""
    if tokens[start] != ("name", "var"):
        return "", start
    rest = [(n, token) for n, token in enumerate(tokens) if n > start and token[0] != "whitespace"]
    depth = 0
    for position, (kind, text) in (
        rest if rest[0][1][1] == "(" and rest[1][1][0] == "string" else []
    ):
        depth += {"(": 1, ")": -1}.get(text, 0) if kind == "operator" else 0
        if not depth:
            return ast.literal_eval(rest[1][1][1]), position
    return "", start


def _variable(name: str, variable: Variable, scope: Scope, place: Place) -> str:
    if variable.level == "automatic" and name in _AUTOMATIC:
        return _AUTOMATIC[name]
    if variable.is_data:
        return f"({literal(variable.default)})"
    uses = scope.uses(f"{{{{ var({literal(name)}) }}}}", place)
    if uses & {"query", "secret", "statement"}:
        problem = (
            f"{name} holds a query, a secret or a Jinja statement, so it cannot go into a stub."
        )
        raise scope.error(place, f"{problem} Use a variable with fixed values.")
    if variable.default is UNSET:
        problem = f"{place[-1]} goes into a stub, which all targets share. Give {name} a default."
        raise scope.error(place, problem)
    value: str = expression(variable.default, scope, place)
    for target, own in reversed(list(variable.targets.items())):
        value = f"{expression(own, scope, place)} if target.name == {literal(target)} else {value}"
    if not variable.is_overridable:
        return f"({value})"
    given = f"var({literal(name)}, {value})"
    # The runner passes dbt the top-level value, which may differ from the value in this scope.
    if uses & {"local", "row", "automatic"} or "{" in value:
        return f'(({value}) if {literal(name)} in var("{PASSED_ON}", []) else {given})'
    return given
