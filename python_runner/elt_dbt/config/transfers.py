"""The settings of a transfer."""

import re
from typing import Annotated

from pydantic import Field, field_validator

from elt_dbt.config.section import Text
from elt_dbt.config.variables import Scoped


class Transfer(Scoped):
    from_url: Text = Field(alias="from")
    to_url: Text = Field(alias="to")
    from_options: dict[str, str] = {}
    to_options: dict[str, str] = {}
    match: str = ""
    max_files: Annotated[int, Field(ge=1)] | None = None
    gzip: bool = False
    unzip: bool = False
    # Both limits apply to each zip file separately.
    max_unzipped_mb: Annotated[float, Field(gt=0)] = 10_000
    max_members: Annotated[int, Field(ge=1)] = 10_000

    @field_validator("match")
    @classmethod
    def _check_match(cls, text: str) -> str:
        try:
            re.compile(text)
        except (re.error, OverflowError) as error:
            raise ValueError(
                f"is not a regular expression ({error}). For names like *.csv, write '\\.csv$'"
            ) from None
        return text
