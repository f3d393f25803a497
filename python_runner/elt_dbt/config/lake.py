"""The settings of the lake."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from elt_dbt.config.section import AnyCase, Character, Section, Text

_LINE_ENDS = {"lf": "\n", "\\n": "\n", "crlf": "\r\n", "\\r\\n": "\r\n"}
_LineEnd = BeforeValidator(lambda value: _LINE_ENDS.get(str(value).lower(), value))
_ENCODINGS = {"utf8": "utf-8", "utf16": "utf-16"}
_Encoding = BeforeValidator(
    lambda value: _ENCODINGS.get(str(value).lower().replace("-", ""), value)
)


class FileFormat(Section):
    """How a landing's files are written. Its manifest records this."""

    format: Annotated[Literal["parquet", "csv"], AnyCase] = "parquet"
    delimiter: Character = ","
    text_qualifier: Character = '"'
    row_terminator: Annotated[Literal["\n", "\r\n"], _LineEnd] = "\n"
    header: bool = True
    encoding: Annotated[Literal["utf-8", "utf-16"], _Encoding] = "utf-8"
    gzip: bool = False


class Lake(FileFormat):
    url: Text = "lake"
    storage_options: dict[str, str] = {}
    max_file_mb: Annotated[float, Field(ge=0.01, le=4000)] = 256
    retention_days: Annotated[int, Field(ge=0)] = 0
    # How the warehouse gets access to the lake. These are names, never credentials.
    storage_integration: Text | None = None
    iam_role: Text | None = None
    region: Text | None = None  # the bucket's region, which the runner uses too

    @model_validator(mode="after")
    def _check_csv_settings(self) -> Self:
        for_csv = self.model_fields_set & set(FileFormat.model_fields) - {"format"}
        if for_csv and self.format != "csv":
            raise ValueError(f"has {min(for_csv)}, which needs format: csv")
        characters = {self.delimiter, self.text_qualifier}
        if len(characters) == 1 or characters & set(" +-.:\\"):
            raise ValueError(
                "needs a delimiter and a text_qualifier that differ, and that are not a space, a"
                " backslash or one of + - . :"
            )
        return self

    def file_format(self) -> FileFormat:
        return FileFormat(**self.model_dump(include=set(FileFormat.model_fields)))
