"""Gives each source, table and transfer its scope, once for each row of its for_each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from elt_dbt.config.templating.scope import UNSET, Scope, Variable
from elt_dbt.config.templating.template import Place, is_template
from elt_dbt.config.variables import VariableSettings, as_settings

MAX_REPETITIONS = 2000

# What can make a setting differ between environments, each with its name in messages.
VARYING = {
    "target": "the target",
    "env": "the environment",
    "secret": "a secret",
    "query": "a query",
    "batch": "the batch",
    "as_of": "the as-of time",
}


@dataclass(frozen=True)
class Entry:
    name: str
    settings: Mapping[str, Any]  # as written, without the blank ones
    scope: Scope
    place: Place


def declared(settings: Mapping[str, Any], place: Place, level: Any) -> dict[str, Variable]:
    variables = {}
    for name, value in (settings.get("vars") or {}).items():
        own = VariableSettings.model_validate(as_settings(value))
        fields = own.model_dump() | {"default": UNSET if own.default is None else own.default}
        variables[name] = Variable((*place, "vars", name), level, **fields)
    return variables


def entries(
    group: Mapping[str, Any] | None, scope: Scope, place: Place, *, may_query: bool = True
) -> Iterator[Entry]:
    """Without `may_query`, a grid that needs a query gives one entry, with unknown variables."""
    seen: dict[str, str] = {}
    for key, written in (group or {}).items():
        settings = {k: v for k, v in (written or {}).items() if v is not None}
        own = (*place, key)
        inner = scope.with_variables(declared(settings, own, "local"))
        grid, names = settings.get("for_each"), [(key, inner)]
        if not grid and re.search(r"{{ *(env_)?var\(", key):
            raise scope.error(
                own, "a name can contain a variable only with for_each. Write the name out."
            )
        if grid:
            names = list(_repetitions(key, grid, inner, (*own, "for_each"), may_query))
        rest = {k: v for k, v in settings.items() if k not in ("vars", "for_each")}
        for name, repeated in names:
            if name in seen:
                problem = f"two repetitions would be named {name}."
                raise scope.error(own, f"{problem} Make the first column of the grid unique.")
            seen[name] = key
            yield Entry(name, rest, repeated, own)


def _repetitions(
    key: str, grid: str, scope: Scope, place: Place, may_query: bool
) -> Iterator[tuple[str, Scope]]:
    if match := re.fullmatch(r"""{{ *var\( *['"](\w+)['"] *\) *}}|(\w+)""", grid.strip()):
        grid = match[1] or match[2]
    else:
        raise scope.error(place, "for_each must be the name of a variable, such as regions.")
    variable, is_transfer = scope.variables.get(grid), place[0] == "transfers"
    uses = scope.uses(f"{{{{ var('{grid}') }}}}", place)
    is_computed = variable and (
        variable.query or variable.targets or not isinstance(variable.default, list)
    )
    if is_computed and "target" in uses and not is_transfer:
        raise scope.error(
            place,
            f"{grid} has different rows for some targets, but all targets share the same stubs."
            " Give it one list of rows, and use variables in the values that differ by target.",
        )
    is_given = grid in scope.given and (not variable or variable.is_overridable)
    # Cells that are written in the file stay templates, to be rendered where they are used.
    is_written = variable and not is_given and not is_computed
    if not is_written and not may_query and (uses & set(VARYING) or scope.has_unknown_vars):
        yield key, replace(scope, has_unknown_vars=True)
        return
    rows = variable.default if variable and is_written else scope.value(grid, place)
    for row in _checked(rows, grid, scope, place):
        where = variable.place if variable else place
        cells = {
            name: Variable(where, "row", value, is_data=not is_written)
            for name, value in row.items()
        }
        repeated = scope.with_variables(cells)
        template = key if is_template(key) else f"{{{{ var({next(iter(row))!r}) }}}}"
        varying = repeated.uses(template, place[:-1]) & set(VARYING)
        if "secret" in varying or (varying and not is_transfer):
            problem = f"the name of a repetition cannot depend on {VARYING[min(varying)]}."
            raise scope.error(place, f"{problem} Put a column with fixed values first.")
        if varying and not may_query:
            yield f"{key} {id(row)}", repeated
        else:
            name = str(repeated.render(template, place[:-1]))
            yield name if is_template(key) else f"{key}_{name}", repeated


def _checked(rows: Any, grid: str, scope: Scope, place: Place) -> list[dict[str, Any]]:
    if not isinstance(rows, list) or not all(isinstance(row, dict) and row for row in rows):
        problem = f"{grid} is not a grid. List its rows, such as [{{region: eu}}, {{region: us}}]"
        raise scope.error(place, f"{problem}, or add grid: true to its query.")
    if len(rows) > MAX_REPETITIONS:
        raise scope.error(place, f"{grid} has more than {MAX_REPETITIONS:,} rows. Use fewer.")
    for number, row in enumerate(rows, 1):
        if row.keys() != rows[0].keys():
            odd = min(map(str, row.keys() ^ rows[0].keys()))
            raise scope.error(
                place, f"only one of rows 1 and {number} of {grid} has {odd}. Add it."
            )
    return [{name: row[name] for name in rows[0]} for row in rows]
