"""The settings that say how an external table is read."""

import codecs
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator

from elt_dbt.config.section import (
    AnyCase,
    Character,
    Names,
    OneOrMany,
    Section,
    Text,
    one_character,
)
from elt_dbt.errors import did_you_mean
from elt_dbt.values.date_pattern import compile_pattern
from elt_dbt.values.type_names import MAX_DIGITS, TYPES

_SYNONYMS = {
    "string": "text", "varchar": "text", "nvarchar": "text", "char": "text", "json": "text",
    "character varying": "text", "bool": "boolean", "int": "integer", "float": "double",
    "double precision": "double", "decimal": "numeric", "number": "numeric", "blob": "binary",
    "bytea": "binary", "datetime": "timestamp", "timestamp with time zone": "timestamptz",
}  # fmt: skip
FORMATS = {
    **dict.fromkeys(("csv", "tsv"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson", "json_lines"), "json"),
    "parquet": "parquet",
    **dict.fromkeys(("excel", "xlsx", "xls", "ods"), "excel"),
}
FunctionPath = Annotated[str, Field(pattern=r"^\w+(\.\w+)*:\w+$")]


class Column(Section):
    name: Text | None = None
    type: Text | None = None
    format: Text | None = None
    description: str | None = None
    expression: Text | None = None

    @field_validator("type")
    @classmethod
    def _normalize_type(cls, text: str) -> str:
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
    header_row: Annotated[int, Field(ge=0)] | None = None
    footer_rows: Annotated[int, Field(ge=0, le=1000)] | None = None
    null_values: Annotated[list[str], OneOrMany] | None = None
    quote: str | None = None
    escape: Character | None = None
    sheet: Text | None = None
    decimal_mark: Literal[".", ","] | None = None
    file_format: Annotated[str | None, AnyCase] = None
    date_pattern: Text | None = None
    ready_file: Text | None = None

    @field_validator("quote")
    @classmethod
    def _check_quote(cls, text: str) -> str:
        return "none" if text.lower() in ("none", "") else one_character(text, '"\'" or none')

    @field_validator("file_format")
    @classmethod
    def _normalize_format(cls, name: str) -> str:
        if name.lstrip(".") not in FORMATS:
            raise ValueError("must be csv, json, parquet or excel")
        return FORMATS[name.lstrip(".")]

    @field_validator("date_pattern")
    @classmethod
    def _check_date_pattern(cls, pattern: str) -> str:
        if pattern.lower() == "none":
            return "none"
        compile_pattern(pattern)
        return pattern

    @field_validator("ready_file")
    @classmethod
    def _check_ready_file(cls, name: str) -> str:
        if "/" in name:
            raise ValueError("must be a name without a folder, such as _SUCCESS")
        return name

    @field_validator("encoding")
    @classmethod
    def _normalize_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("must be a name such as utf-8, utf-16 or windows-1252") from None
        return codecs.lookup(name).name


class ExtractDefaults(FileSettings):
    """The settings of an extract that its table or its source can also have, as defaults."""

    python: FunctionPath | None = None
    retention_days: Annotated[int, Field(ge=0)] | None = None


@dataclass(frozen=True)
class OfTable:
    """What a reader needs to know about the table to which an extract belongs."""

    excluded: frozenset[str] = frozenset()
    is_feed: bool = False
    is_dated_feed: bool = False  # one of its extracts has a date_pattern
    skips_rows: bool = False
    hashed: frozenset[str] = frozenset()  # every name of each hashed column, in lower case


class Extract(ExtractDefaults):
    table: Text | None = None
    query: Text | None = None
    files: Names = []
    columns: dict[str, Annotated[Column, BeforeValidator(_type_alone)]] = {}
    _of_table: OfTable = PrivateAttr(OfTable())

    @field_validator("files")
    @classmethod
    def _check_file_patterns(cls, patterns: list[str]) -> list[str]:
        patterns = [re.sub(r"^\./", "", pattern.replace("\\", "/")) for pattern in patterns]
        patterns = [pattern + "*" * pattern.endswith("/") for pattern in patterns]
        for steps in (pattern.split("/") for pattern in patterns):
            if {"", ".", ".."} & set(steps):
                raise ValueError('must be a pattern below path, such as "orders/**/*.csv"')
            if any("**" in step and step != "**" for step in steps) or steps.count("**") > 3:
                raise ValueError(
                    'can use ** only as a whole folder name, as in "**/*.csv", and at most 3 times'
                )
        return patterns

    @property
    def of_table(self) -> OfTable:
        return self._of_table

    @property
    def has_date_pattern(self) -> bool:
        return self.date_pattern not in (None, "none")

    @property
    def says_what_to_read(self) -> bool:
        return bool(self.table or self.query or self.files)

    def over(self, defaults: "Extract") -> "Extract":
        """This extract's settings, with its table's settings as the defaults."""
        shared = defaults.model_dump(include=set(Extract.model_fields), exclude_none=True)
        own = self.model_dump(exclude_none=True)
        if self.says_what_to_read:
            shared |= {"table": None, "query": None}
        else:
            del own["files"]
        for name, column in shared["columns"].items():
            own["columns"][name] = column | own["columns"].get(name, {})
        return Extract(**shared | own)
