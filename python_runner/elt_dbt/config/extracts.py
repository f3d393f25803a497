"""The settings that say how an external table is read."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from elt_dbt.config.section import Character, Section, Text
from elt_dbt.errors import did_you_mean
from elt_dbt.values.type_names import MAX_DIGITS, TYPES

_SYNONYMS = {
    "string": "text", "varchar": "text", "nvarchar": "text", "char": "text", "json": "text",
    "character varying": "text", "bool": "boolean", "int": "integer", "float": "double",
    "double precision": "double", "decimal": "numeric", "number": "numeric", "blob": "binary",
    "bytea": "binary", "datetime": "timestamp", "timestamp with time zone": "timestamptz",
}  # fmt: skip
FunctionPath = Annotated[str, Field(pattern=r"^\w+(\.\w+)*:\w+$")]


class Column(Section):
    name: Text | None = None
    type: Text | None = None
    format: Text | None = None
    description: str | None = None
    expression: Text | None = None

    @field_validator("type")
    @classmethod
    def _spell_as_the_lake_does(cls, text: str) -> str:
        base, _, rest = (part.strip() for part in text.lower().partition("("))
        name, sizes = _SYNONYMS.get(base, base), list(map(int, re.findall("-?[0-9]+", rest)))
        if name not in TYPES:
            hint = did_you_mean(base, [*TYPES, *_SYNONYMS])
            raise ValueError(
                f"must be decimal(p,s) or one of {', '.join(TYPES)}.{hint}".rstrip(".")
            )
        if name != "numeric" or not sizes:
            return name
        precision, scale = [*sizes, 0][:2]
        if not 0 <= scale <= precision or not 1 <= precision <= MAX_DIGITS:
            raise ValueError(f"takes 1 to {MAX_DIGITS} digits. For a wider number, use numeric")
        return f"decimal({precision},{scale})"


def _type_alone(value: Any) -> Any:
    return {"type": value} if isinstance(value, str) else value


class FileSettings(Section):
    delimiter: Character | None = None
    encoding: Text | None = None
    header_row: Annotated[int, Field(ge=1)] | None = None
    sheet: Text | None = None
    decimal_mark: Literal[".", ","] | None = None

    @field_validator("encoding")
    @classmethod
    def _be_known(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("must be a name such as utf-8, utf-16 or windows-1252") from None
        return codecs.lookup(name).name


class ExtractDefaults(FileSettings):
    """What may stand on an extract, its table or its source."""

    python: FunctionPath | None = None
    retention_days: Annotated[int, Field(ge=0)] | None = None


class Extract(ExtractDefaults):
    table: Text | None = None
    query: Text | None = None
    columns: dict[str, Annotated[Column, BeforeValidator(_type_alone)]] = {}

    def over(self, defaults: "Extract") -> "Extract":
        """This extract's settings, and its table's where it has none."""
        shared = defaults.model_dump(include=set(Extract.model_fields), exclude_none=True)
        if self.table or self.query:
            shared |= {"table": None, "query": None}
        own = self.model_dump(exclude_none=True)
        for name, column in shared["columns"].items():
            own["columns"][name] = column | own["columns"].get(name, {})
        return Extract(**shared | own)
