"""Reads one sheet of a workbook. Its cells keep their types."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from elt_dbt.errors import RefusedError
from elt_dbt.names import find_name
from elt_dbt.sources.files.header import SAMPLE_ROWS, find_header, no_header
from elt_dbt.sources.files.stray_cells import Unread, check_before_opening, read_sheet
from elt_dbt.sources.files.tabular import Tabular, as_texts
from elt_dbt.sources.reader import BATCH_ROWS, LowerBound
from elt_dbt.sources.records import batch_of_columns
from elt_dbt.values.types import UNKNOWN


class Workbook(Tabular):
    damage = (CalamineError,)
    unit = "row"

    def read_layout(self) -> None:
        check_before_opening(self.path, self.origin)
        with self.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            self._sheet = self._choose_sheet(book)
        if isinstance(self._sheet, Unread):
            raise self._sheet.refusal(self.origin)
        stated, margin = self.settings.header_row, (self._sheet.start or (0, 0))[1]
        # Without a header, names count from column A, even if that column is empty in this file.
        self._padding = [None] * margin * (stated == 0)
        most = SAMPLE_ROWS + (self.settings.footer_rows or 0)
        rows = [(n, as_texts(cells)) for n, cells in islice(self._rows((stated or 1) - 1), most)]
        sample = self.sample_of(rows, is_whole=len(rows) < most)
        if not (header := find_header(sample, self.settings)):
            raise no_header(self.origin, sample, stated, self.unit)
        self.use_header(replace(header, margin=margin - len(self._padding)), sample, UNKNOWN)
        self.estimate = self._sheet.height

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        rows = self.without_footer(self._rows(after=self.header.number))
        nulls = set(self.settings.null_values or ())
        while batch := list(islice(rows, BATCH_ROWS)):
            self.numbers = [number for number, _ in batch]
            columns = list(map(list, zip(*(cells for _, cells in batch), strict=True)))
            if nulls:
                columns = [[None if str(c) in nulls else c for c in each] for each in columns]
            yield batch_of_columns(self.header.named(columns, self.place), self.origin)

    def _rows(self, after: int) -> Iterator[tuple[int, list[Any]]]:
        for number, cells in enumerate(self._sheet.iter_rows() if self._sheet.height else [], 1):
            if number > after and any(str(cell).strip() for cell in cells):
                yield number, [*self._padding, *map(_value, cells)]

    def _choose_sheet(self, book: CalamineWorkbook) -> Any:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if wanted := self.settings.sheet:
            if name := find_name(wanted, names):
                return read_sheet(book, self.path, name)
            raise RefusedError(
                f"{self.origin} has no sheet {wanted}. Set sheet to one of: {', '.join(names)}."
            )
        shown = (s.name for s in sheets if s.visible == SheetVisibleEnum.Visible)
        filled = [sheet for name in shown if (sheet := read_sheet(book, self.path, name)).height]
        if len(filled) > 1:
            raise RefusedError(
                f"{self.origin} has several sheets: {', '.join(sheet.name for sheet in filled)}."
                " Set sheet in elt.yml to one of them."
            )
        return filled[0] if filled else read_sheet(book, self.path, book.sheet_names[0])


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a float, and the library gives "" for an empty cell."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
