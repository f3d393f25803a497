"""
Reads CSV. Python's strict parser checks each row, since it alone knows the line and lets no
stray quote pass. Arrow then splits the good rows, since it alone tells NULL from "".
"""

import csv
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from elt_dbt.errors import RefusedError
from elt_dbt.lake.csv_text import read_rows
from elt_dbt.sources.files.file import File
from elt_dbt.sources.files.header import SAMPLE_ROWS, Header, Row, find_header, is_blank, no_header
from elt_dbt.sources.reader import BATCH_BYTES, MAX_ROW_BYTES, LowerBound, too_long

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


class _QuoteError(RefusedError):
    pass


class CsvFile(File):
    def read_layout(self) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        self._delimiter, self._header = self._find_layout()
        if "\0" in "".join(self._header.names):
            raise self.wrong_encoding(self._header.number)
        self._header.check(self.at(self._header.number))
        self.columns = dict.fromkeys(filter(None, self._header.names), "text")
        self.spelling = replace(self.spelling, may_group_by_points=self._delimiter == ";")
        self.note = self._header.note(self.origin, self.unit)

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        width, first = len(self._header.names), self._header.number
        content, numbers = bytearray(), []
        for number, cells, raw in self._rows(self._delimiter):
            # A row of quoted empty strings is a row.
            if number <= first or (
                not (cells and cells[0].strip()) and is_blank(cells) and b'"' not in raw
            ):
                continue
            if len(cells) != width:
                raise self._ragged(number, len(cells))
            content += raw
            numbers.append(number)
            if len(content) > BATCH_BYTES:
                yield self._batch(content, numbers)
                content, numbers = bytearray(), []
        yield self._batch(content, numbers)

    def _batch(self, content: bytearray, numbers: list[int]) -> Any:
        self.numbers = numbers
        columns = read_rows(bytes(content), len(self._header.names), self._delimiter)
        return pa.table(dict(self._header.named(columns, self.place)))

    def _rows(self, delimiter: str) -> Iterator[tuple[int, list[str], bytes]]:
        raw: list[bytes] = []
        rows, number = csv.reader(self.lines(raw), delimiter=delimiter, strict=True), 1
        try:
            for cells in rows:
                yield number, cells, b"".join(raw)
                number = rows.line_num + 1
                raw.clear()
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_long(self.at(number)) from None
            raise _QuoteError(
                f"{self.at(number)} has a quote that is not closed, or text after a closing one."
                ' Enclose the whole value in quotes, and write a quote inside it as "".'
            ) from None

    def _sample(self, delimiter: str) -> tuple[list[Row], _QuoteError | None]:
        """The first rows with text, up to one that this delimiter cannot read."""
        sample: list[Row] = []
        size, start = 0, self.settings.header_row or 0
        try:
            for number, cells, raw in self._rows(delimiter):
                if number >= start and not is_blank(cells):
                    sample.append((number, cells))
                    size += len(raw)
                if len(sample) == SAMPLE_ROWS or size > BATCH_BYTES:
                    break
        except _QuoteError as error:
            return sample, error
        return sample, None

    def _find_layout(self) -> tuple[str, Header]:
        """The delimiter under which most rows fit the header, and then the earliest header."""
        stated, fits = self.settings.header_row, {}
        usual = self.settings.delimiter or ("\t" if ".tsv" in self.origin.lower()[-7:] else ",")
        samples = {d: self._sample(d) for d in self.settings.delimiter or _DELIMITERS}
        for delimiter, (sample, error) in samples.items():
            if (header := find_header(sample, stated)) and len(header.names) > 1:
                widths = [len(cells) for number, cells in sample if number >= header.number]
                share = widths.count(len(header.names)) / (len(widths) + bool(error))
                if share > 0.5 or not header.titles:
                    fits[delimiter] = (share, -header.number, delimiter == usual == "\t")
        best = [d for d, fit in fits.items() if fit == max(fits.values())] or [usual]
        if len(best) > 1:
            either = " or by ".join(_DELIMITERS[delimiter] for delimiter in best)
            raise RefusedError(
                f"{self.origin} may be separated by {either}. Set delimiter in elt.yml."
            )
        if not fits:  # it is a single column only if no delimiter splits most of its rows
            best = [d for d, (rows, _) in samples.items() if _is_mostly_split(rows)] or best
        sample, error = samples[best[0]]
        if not (header := find_header(sample, stated)):
            raise error or no_header(self.origin, sample, stated, self.unit)
        return best[0], header

    def _ragged(self, number: int, found: int) -> RefusedError:
        return RefusedError(
            f"{self.at(number)} has {found} field{'s' * (found != 1)}, and the header in line"
            f" {self._header.number} has {len(self._header.names)}. Correct the row, with quotes"
            " around a value that holds the separator. If the header is misread, set header_row or"
            " delimiter in elt.yml."
        )


def _is_mostly_split(rows: list[Row]) -> bool:
    return 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows)
