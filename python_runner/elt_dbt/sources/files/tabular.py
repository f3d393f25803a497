"""The base class for CSV files and sheets: rows of cells, with a header and an optional footer."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from elt_dbt.names import counted
from elt_dbt.sources.files.doubts import rows as doubts
from elt_dbt.sources.files.file import File, holding_back
from elt_dbt.sources.files.header import SAMPLE_ROWS, Header, Row
from elt_dbt.sources.files.positions import given_names

AnyRow = TypeVar("AnyRow", bound=tuple[Any, ...])  # its number, its cells, and anything else


class Tabular(File):
    def sample_of(self, rows: Sequence[Row], is_whole: bool) -> list[Row]:
        """Return the first non-blank rows, without the footer if it is among them."""
        footer = self.settings.footer_rows or 0
        return list(rows[: max(len(rows) - footer, 1) if is_whole else SAMPLE_ROWS])

    def use_header(self, header: Header, sample: list[Row], type: str) -> None:
        self.header = header = header.with_positions_named(self.settings)
        header.check(self.at(header.number or 1))
        self.columns = dict.fromkeys(filter(None, header.names), type)
        self.note, self.layout = header.note(self.origin, self.unit), header.layout(self.unit)
        self._first_rows = [row for row in sample if row[0] > header.number]
        if self.settings.header_row is None:
            self.doubts |= doubts.about_header(sample[header.titles :], self.origin, self.unit)
        elif not self.settings.header_row and len(given_names(self.settings)) > len(header.names):
            self.doubts["columns"] = (
                f"{self.origin} has {counted(len(header.names), 'field')}, and columns names"
                f" {len(given_names(self.settings))}, so the last are NULL. If the missing fields"
                " are not the last ones, give such files an extract of their own. Otherwise check"
                " delimiter."
            )
        if not (self.doubts or self.settings.header_row or self.settings.of_table.skips_rows):
            self.doubts |= doubts.about_other_rows(header, sample, self.origin, self.unit)

    def without_footer(self, rows: Iterable[AnyRow]) -> Iterator[AnyRow]:
        stated, last = self.settings.footer_rows, deque[AnyRow]()
        yield from holding_back(rows, doubts.FOOTER_ROWS if stated is None else stated, last)
        texts = [(row[0], as_texts(row[1])) for row in last]
        if stated is None:
            self.doubts |= doubts.about_footer(self._first_rows, texts, self.origin, self.unit)
            yield from last
        elif stated:
            self.check_footer(last)
            first, origin = self._first_rows, self.origin
            self.doubts |= doubts.about_stated_footer(first, texts[0], origin, self.unit)


def as_texts(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]
