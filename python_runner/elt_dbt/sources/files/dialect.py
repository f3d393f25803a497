"""A CSV file's delimiter, quote and escape, for both Python's parser and Arrow's."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow.compute as pc

from elt_dbt.config import Extract
from elt_dbt.errors import ConfigError
from elt_dbt.lake.csv_text import read_rows


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str | None
    escape: str | None  # None if a quote is only ever doubled
    null_values: Sequence[str]

    @classmethod
    def of(cls, settings: Extract, delimiters: Iterable[str]) -> list["Dialect"]:
        """Return a dialect for each delimiter that the file may have."""
        quote = None if settings.quote == "none" else settings.quote or '"'
        escape = None if settings.escape == quote else settings.escape
        usable = [each for each in settings.delimiter or delimiters if each not in (quote, escape)]
        if not usable:
            raise ConfigError("delimiter is the same as quote or escape. Correct one in elt.yml.")
        return [cls(each, quote, escape, settings.null_values or ()) for each in usable]

    def reader(self, lines: Iterable[str]) -> Any:
        if self.escape:
            lines = (self._keeping_lone_escapes(line, self.escape * 2) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            strict=True,
        )

    def columns(self, rows: bytes, width: int) -> list[Any]:
        """Split complete rows, which `reader` has already checked, into columns."""
        marks = {"quote": self.quote, "escape": self.escape}
        if not self.escape:
            return read_rows(rows, width, self.delimiter, **marks, nulls=self.null_values)
        # A placeholder for lone escapes keeps the NULL marker \N apart from the text \\N.
        text = rows.decode()
        stand_in = next(c for c in map(chr, range(0xFDD0, 0x110000)) if c not in text)
        rows = self._keeping_lone_escapes(text, stand_in).encode()
        nulls = [self._keeping_lone_escapes(each, stand_in) for each in self.null_values]
        columns = read_rows(rows, width, self.delimiter, **marks, nulls=nulls)
        return [pc.replace_substring(column, stand_in, self.escape) for column in columns]

    def _keeping_lone_escapes(self, text: str, written_as: str) -> str:
        """Protect an escape before an ordinary character, as in C:\\temp. Both parsers drop it."""
        return self._escapes.sub(lambda found: found[0] if found[1] else written_as, text)

    @cached_property
    def _escapes(self) -> re.Pattern[str]:
        special = re.escape(f"{self.delimiter}{self.quote or ''}{self.escape}\r\n")
        return re.compile(f"{re.escape(str(self.escape))}([{special}])?")
