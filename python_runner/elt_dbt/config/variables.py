"""The settings that declare variables, and the `after` section."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from elt_dbt.config.section import AnyCase, OneOrMany, Section, Text


class VariableSettings(Section):
    default: Any = None
    targets: dict[str, Any] = {}
    query: Text | None = None
    grid: bool = False
    private: bool = False

    @model_validator(mode="after")
    def _require_a_value(self) -> Self:
        if self.default is None and not self.targets and not self.query:
            raise ValueError("has no value. Give it one, or '' for empty text")
        return self


def _check_names(variables: Mapping[str, Any]) -> Mapping[str, Any]:
    for name in variables:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
            raise ValueError(
                f"has the name {name}. Use letters, digits and _, and start with a letter"
            )
    return variables


def as_settings(value: Any) -> Any:
    return value if isinstance(value, dict) else {"default": value}


_Declaration = Annotated[VariableSettings, BeforeValidator(as_settings)]
Variables = Annotated[dict[str, _Declaration], AfterValidator(_check_names)]


class Scoped(Section):
    """A source, a table or a transfer. Both settings are resolved when elt.yml is read."""

    vars: Variables = Field(default={}, exclude=True)
    for_each: Text | None = Field(default=None, exclude=True)


class After(Section):
    sql: Annotated[list[str], OneOrMany, AfterValidator(lambda sql: list(filter(None, sql)))] = []
    # An empty webhook is turned off, so that a variable can disable it for some targets.
    webhook: Annotated[str, AfterValidator(str.strip)] | None = None
    commands: Annotated[
        list[Annotated[Literal["run", "backfill", "transfer"], AnyCase]], OneOrMany
    ] = ["run", "backfill"]

    @model_validator(mode="after")
    def _require_an_action(self) -> Self:
        if not self.model_fields_set & {"sql", "webhook"}:
            raise ValueError("needs sql or a webhook. Add one")
        return self
