"""Passes the project's variables to dbt, which logs all of them and renders those that are text."""

from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from elt_dbt.config.survey import Survey
from elt_dbt.config.templating.literals import jinja_text, literal
from elt_dbt.config.templating.portable import PASSED_ON
from elt_dbt.config.templating.scope import Scope, UnavailableError
from elt_dbt.secrets import holds_password, masked

_LATE = {"query", "batch", "as_of"}


def variables_for_dbt(scope: Scope, survey: Survey, *, late: bool) -> dict[str, Any]:
    ours, given = dict(survey.variables()), scope.given
    own = sorted(n for n, v in scope.variables.items() if v.level == "project" and n not in given)
    in_addresses = survey.learn_secrets() if own or given else set()

    def passed(name: str, value: Any, uses: set[str]) -> Any:
        value = to_jsonable_python(value, fallback=str)
        is_used_as_secret = f"var {name}" in in_addresses and masked(str(value)) != str(value)
        if "secret" in uses or is_used_as_secret or holds_password(str(value)):
            return _failing(f"The variable {name} holds a secret, so it is not passed to dbt.")
        return (jinja_text(value) or "") if isinstance(value, str) else value

    values: dict[str, Any] = {}
    for name in own:
        uses = replace(scope, has_unknown_vars=True).uses(
            f"{{{{ var('{name}') }}}}", ("vars", name)
        )
        try:
            if bool(uses & _LATE) == late:
                values[name] = passed(name, scope.value(name, ("vars", name)), uses)
        except UnavailableError as error:
            values[name] = _failing(f"The variable {name} has no value here: {error}")
    if not late:
        values |= {PASSED_ON: own} if own else {}
        for name, value in given.items():
            is_ours = name in ours or f"var {name}" in in_addresses
            values[name] = passed(name, value, set()) if is_ours else value
    return values


def _failing(message: str) -> str:
    """A value that fails the model that reads it, which would otherwise use its own default."""
    return f"{{{{ exceptions.raise_compiler_error({literal(message)}) }}}}"
