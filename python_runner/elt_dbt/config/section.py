"""The base class and the field types that all sections of elt.yml share."""

import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)


def one_character(text: str, example: str = "';' or tab") -> str:
    character = {"tab": "\t", "\\t": "\t"}.get(text.lower(), text)
    if not re.fullmatch(r"[^0-9A-Za-z\r\n\0\x80-\U0010ffff]", character):
        raise ValueError(f"must be one ASCII character, such as {example}")
    return character


Text = Annotated[str, Field(min_length=1)]
Stripped = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Character = Annotated[str, AfterValidator(lambda text: one_character(text))]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[Text], OneOrMany]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @classmethod
    def valid_keys(cls) -> set[str]:
        return {field.alias or name for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _blank_means_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        known = cls.valid_keys()
        return {key: value for key, value in data.items() if value is not None or key not in known}
