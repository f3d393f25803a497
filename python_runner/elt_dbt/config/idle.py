"""The settings of the signal that elt-dbt idle gives."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from elt_dbt.config.section import Section, Stripped, Text


class Idle(Section):
    webhook: Stripped | None = None
    message: Text = "elt-dbt is idle: no run, backfill or transfer is active."
    command: list[str] = []
    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 30

    @field_validator("command", mode="before")
    @classmethod
    def _require_a_list(cls, command: Any) -> Any:
        if isinstance(command, str):
            raise ValueError("runs with no shell, so it must be a list, such as [shutdown, now]")
        return command

    @model_validator(mode="after")
    def _check_signal(self) -> Self:
        if self.webhook and self.command:
            raise ValueError("has both a webhook and a command. Remove one")
        if not self.webhook and not self.command:
            raise ValueError("needs a webhook or a command. Add one")
        if self.command and "message" in self.model_fields_set:
            raise ValueError("has a message, which is only used with a webhook. Remove it")
        return self
