"""Which variables a part of elt.yml sees. A scope never changes, so repetitions share nothing."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from elt_dbt.config.templating.target import Target
from elt_dbt.config.templating.template import (
    Place,
    TemplateError,
    is_template,
    parse,
    templates_in,
)
from elt_dbt.errors import ConfigError, EltError, did_you_mean
from elt_dbt.secrets import describe_error

AUTOMATIC = ("target", "batch", "as_of", "source", "table")
MAX_TEXT = 1_000_000
MAX_DEPTH = 30
UNSET: Any = object()

Trail = tuple[str, ...]  # the variables that are being evaluated, outermost first


class Surroundings(Protocol):
    """What the running command can tell a variable. Each part is used only if one needs it."""

    @property
    def target(self) -> Target: ...

    def automatic(self, name: str) -> Any: ...

    def rows(self, select: str) -> list[dict[str, Any]]: ...


class UnavailableError(ConfigError):
    """A value is missing in this scope or on this machine, but may exist in another."""


@dataclass(frozen=True)
class Variable:
    place: Place
    level: Literal["project", "local", "row", "automatic"]
    default: Any = UNSET
    targets: Mapping[str, Any] = field(default_factory=dict)
    query: str | None = None
    grid: bool = False
    private: bool = False
    is_data: bool = False  # from a query or a catalog, and so never rendered

    @property
    def is_overridable(self) -> bool:
        return self.level in ("project", "local") and not self.private

    def templates(self) -> Iterator[tuple[str, Place]]:
        values = [] if self.is_data else [self.default, self.query, *self.targets.values()]
        return templates_in(values, self.place)


@dataclass(frozen=True)
class Scope:
    variables: Mapping[str, Variable]
    given: Mapping[str, Any]  # the values of --vars
    surroundings: Surroundings
    locate: Callable[[Place], str]
    dbt_vars: Collection[str] = ()  # the variables of dbt_project.yml
    has_unknown_vars: bool = False  # a grid that is not evaluated yet may add variables
    _values: dict[str, Any] = field(default_factory=dict, init=False)
    _uses: dict[str, frozenset[str]] = field(default_factory=dict, init=False)

    def error(
        self, place: Place, problem: str, kind: type[ConfigError] = ConfigError
    ) -> ConfigError:
        return kind(f"{self.locate(place)}: {problem}")

    def with_variables(self, variables: Mapping[str, Variable]) -> "Scope":
        for name, variable in variables.items():
            known = self.variables.get(name)
            if name in AUTOMATIC and variable.level != "automatic":
                raise self.error(
                    variable.place, f"{name} is automatic, and cannot be set. Rename it."
                )
            if known and known.private:
                raise self.error(
                    variable.place,
                    f"{name} is private ({self.locate(known.place)}). Remove this value.",
                )
            if name in self.dbt_vars and variable.is_overridable:
                # Under plain dbt, a stub could not tell that variable from one set by --vars.
                problem = f"{name} is a variable of dbt_project.yml too. Keep only one."
                raise self.error(variable.place, problem)
            if variable.private and name in self.given:
                raise self.error(variable.place, f"{name} is private. Take it out of --vars.")
        return replace(self, variables={**self.variables, **variables})

    def with_automatic(self, **values: Any) -> "Scope":
        return self.with_variables(
            {name: Variable((), "automatic", value, is_data=True) for name, value in values.items()}
        )

    def uses(self, value: Any, place: Place, trail: Trail = (), extra: Trail = ()) -> set[str]:
        """
        Checks that every variable that a setting reads exists, and returns what the setting depends
        on, directly or through variables. The set can hold target, batch, as_of, env, secret, query
        and statement, and for each variable its level and "var <name>".
        """
        found = set()
        for text, where in templates_in(value, place):
            with self.explaining(where):
                template = parse(text)
                if unknown := template.names - {"var", "env_var", "target", *extra}:
                    raise TemplateError(
                        f"reads {min(unknown)}. Write var('{min(unknown)}') for a variable"
                    )
                found |= template.names & {"target"} | (
                    {"statement"} if template.has_statements else set()
                )
                for name, _ in template.calls("env_var"):
                    found.add("secret" if name.startswith("DBT_ENV_SECRET_") else "env")
                for name, has_default in template.calls("var"):
                    found |= self._variable_uses(name, has_default, where, trail)
        return found

    def render(self, value: Any, place: Place, trail: Trail = (), **extra: Any) -> Any:
        if isinstance(value, dict):
            return {k: self.render(v, (*place, k), trail, **extra) for k, v in value.items()}
        if isinstance(value, list):
            return [self.render(inner, place, trail, **extra) for inner in value]
        if not is_template(value):
            return value

        def var(name: str, default: Any = UNSET) -> Any:
            is_known = name in self.variables or name in self.given
            if self.has_unknown_vars and not is_known:
                return "unknown"
            return self.value(name, place, trail) if is_known or default is UNSET else default

        def env_var(name: str, default: Any = UNSET) -> Any:
            if name not in os.environ and default is UNSET:
                problem = f"the environment variable {name} is not set. Set it and run again."
                raise self.error(place, problem, UnavailableError)
            return os.environ.get(name, default)

        with self.explaining(place):
            template, names = parse(value), {"var": var, "env_var": env_var, **extra}
            if "target" in template.names:
                names["target"] = self.surroundings.target
            if len(str(result := template.evaluate(names))) > MAX_TEXT and not extra:
                raise TemplateError("evaluates to over a million characters. Shorten it")
        return result

    def value(self, name: str, place: Place, trail: Trail = ()) -> Any:
        variable = self.variables.get(name)
        if name in self.given and (not variable or variable.is_overridable):
            return self.given[name]
        if not variable:
            raise self._undefined(name, place)
        if name not in self._values:
            self._values[name] = self._evaluate(name, variable, self._deeper(name, trail))
        return self._values[name]

    def _evaluate(self, name: str, variable: Variable, trail: Trail) -> Any:
        if variable.level == "automatic" and variable.default is UNSET:
            return self.surroundings.automatic(name)
        if variable.is_data:
            return variable.default
        target = self.surroundings.target.name if variable.targets else ""
        if variable.targets and (meant := self.surroundings.target.mistaken_for(variable.targets)):
            raise self.error(
                variable.place,
                f"{name} has a value for the target {meant}, and this one is {target}. Correct one"
                f" of the two names, or give {target} a value of its own.",
            )
        if target in variable.targets:
            return self.render(
                variable.targets[target], (*variable.place, "targets", target), trail
            )
        if variable.query and (found := self._run_query(name, variable, trail)) is not None:
            return found
        if variable.default is UNSET:
            reason = (
                "its query returned none"
                if variable.query
                else f"it has none for the target {target}"
            )
            problem = f"{name} needs a value, and {reason}. Give it a default."
            raise self.error(variable.place, problem, UnavailableError)
        return self.render(variable.default, variable.place, trail)

    def _run_query(self, name: str, variable: Variable, trail: Trail) -> Any:
        select = self.render(variable.query, variable.place, trail)
        try:
            rows = self.surroundings.rows(select)
        except EltError as error:
            remedy = "" if variable.private else " To skip the query, set it with --vars."
            message = f"{self.locate(variable.place)}: the query of {name} failed. {error}{remedy}"
            raise (ConfigError if isinstance(error, ConfigError) else type(error))(
                message
            ) from None
        if variable.grid:
            return rows
        if len(rows) > 1 or (rows and len(rows[0]) > 1):
            problem = f"the query of {name} returned more than one value."
            raise self.error(variable.place, f"{problem} Select just one, or add grid: true.")
        return next(iter(rows[0].values())) if rows else None

    def _variable_uses(
        self, name: str, has_default: bool, place: Place, trail: Trail
    ) -> frozenset[str]:
        if not (variable := self.variables.get(name)):
            if name in self.dbt_vars and name not in self.given:
                raise self.error(
                    place, f"{name} is a variable of dbt_project.yml. Move it to elt.yml."
                )
            if has_default or self.has_unknown_vars or name in self.given:
                return frozenset({f"var {name}"})
            raise self._undefined(name, place)
        if name not in self._uses:
            trail = self._deeper(name, trail)
            found = {f"var {name}", variable.level} | ({name} & {"target", "batch", "as_of"})
            found |= {"target"} if variable.targets else set()
            found |= {"query"} if variable.query else set()
            for text, where in variable.templates():
                found |= self.uses(text, where, trail)
            self._uses[name] = frozenset(found)
        return self._uses[name]

    def _deeper(self, name: str, trail: Trail) -> Trail:
        place = self.variables[name].place
        if name in trail:
            cycle = " → ".join((*trail[trail.index(name) :], name))
            raise self.error(place, f"{name} depends on itself: {cycle}. Break the cycle.")
        if len(trail) == MAX_DEPTH:
            raise self.error(place, f"variables are nested more than {MAX_DEPTH} deep. Use fewer.")
        return (*trail, name)

    def _undefined(self, name: str, place: Place) -> ConfigError:
        if name in AUTOMATIC:
            problem = f"the variable {name} has a value only in the settings of a {name}."
        else:
            hint = (
                did_you_mean(name, self.variables) or " Add it under vars, or pass it with --vars."
            )
            problem = f"the variable {name} is not defined.{hint}"
        return self.error(place, problem, UnavailableError)

    @contextmanager
    def explaining(self, place: Place) -> Iterator[None]:
        try:
            yield
        except EltError:
            raise
        except Exception as error:  # whatever the user's expression raises
            is_ours = isinstance(error, TemplateError)
            problem = error if is_ours else f"cannot be evaluated: {describe_error(error)}"
            raise self.error(place, f"{place[-1]} {problem}.") from None
