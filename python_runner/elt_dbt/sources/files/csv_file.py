"""Reads CSV with two parsers.

Python's strict parser checks each row, because it reports line numbers and rejects stray quotes.
Arrow then splits the valid rows, because it can tell NULL from an empty string. DuckDB's reader is
not used, because it accepts a surplus empty field, and counts rows where a message needs line
numbers.
"""

import csv
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from elt_dbt.errors import RefusedError
from elt_dbt.names import counted
from elt_dbt.sources.files.dialect import Dialect
from elt_dbt.sources.files.doubts import rows as doubts
from elt_dbt.sources.files.header import SAMPLE_ROWS, Header, Row, find_header, is_blank, no_header
from elt_dbt.sources.files.positions import given_names
from elt_dbt.sources.files.tabular import Tabular
from elt_dbt.sources.reader import BATCH_BYTES, MAX_ROW_BYTES, LowerBound, too_long

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", "\x01": "Hive's \\x01"}


class _QuoteError(RefusedError):
    pass


class CsvFile(Tabular):
    def read_layout(self) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        self._dialect, header, sample = self._find_layout()
        if "\0" in "".join(sample[header.titles][1] if sample else ()):
            raise self.wrong_encoding(header.number or 1)
        self.use_header(_as_wide_as_its_rows(header, sample), sample, "text")
        self._header_width = len(header.names)
        self.spelling = replace(self.spelling, may_group_by_points=self._dialect.delimiter == ";")

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        width, content, numbers = len(self.header.names), bytearray(), []
        for number, cells, raw in self.without_footer(self._data_rows()):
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
        columns = self._dialect.columns(bytes(content), len(self.header.names))
        return pa.table(dict(self.header.named(columns, self.place)))

    def _data_rows(self) -> Iterator[tuple[int, list[str], bytes]]:
        first, quote = self.header.number, (self._dialect.quote or "").encode()
        doubts_quotes, width = not self.settings.quote, len(self.header.names)
        for number, cells, lines in self._rows(self._dialect):
            if number <= first:
                continue
            raw = b"".join(lines)
            if len(lines) > 1 and doubts_quotes and "quote" not in self.doubts:
                delimiter, place = self._dialect.delimiter, self.at(number)
                self.doubts |= doubts.about_quotes(lines, delimiter, width, place)
            # A row of quoted empty strings is a row.
            if (cells and cells[0].strip()) or not is_blank(cells) or (quote and quote in raw):
                yield number, cells, raw

    def _rows(self, dialect: Dialect) -> Iterator[tuple[int, list[str], list[bytes]]]:
        """Yield each row's line number, cells and raw lines. The list of lines is reused."""
        raw: list[bytes] = []
        rows, number = dialect.reader(self.lines(raw)), 1
        try:
            for cells in rows:
                yield number, cells, raw
                number = rows.line_num + 1
                raw.clear()
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_long(self.at(number)) from None
            raise _QuoteError(
                f"{self.at(number)} has a quote that is not closed, or text after a closing one."
                ' Enclose the whole value in quotes, and write a quote inside it as "". If the file'
                ' quotes nothing, set quote: none in elt.yml. If it writes \\", set escape: \\.'
            ) from None

    def _sample(self, dialect: Dialect) -> tuple[list[Row], _QuoteError | None]:
        """Return the first non-blank rows, and the error if this dialect cannot read them all."""
        sample: list[Row] = []
        size, start = 0, self.settings.header_row or 0
        most = SAMPLE_ROWS + (self.settings.footer_rows or 0)
        try:
            for number, cells, lines in self._rows(dialect):
                if number >= start and not is_blank(cells):
                    sample.append((number, cells))
                    size += sum(map(len, lines))
                if len(sample) == most or size > BATCH_BYTES:
                    return self.sample_of(sample, is_whole=False), None
        except _QuoteError as error:
            return sample, error
        return self.sample_of(sample, is_whole=True), None

    def _find_layout(self) -> tuple[Dialect, Header, list[Row]]:
        """Choose the delimiter with which most rows fit the header.

        The earliest header breaks a tie.
        """
        known = [d for d in _DELIMITERS if d != "\x01" or self.settings.header_row == 0]
        dialects = {each.delimiter: each for each in Dialect.of(self.settings, known)}
        usual = "\t" if ".tsv" in self.origin.lower()[-7:] else ","
        usual = usual if usual in dialects else next(iter(dialects))
        samples = {delimiter: self._sample(each) for delimiter, each in dialects.items()}
        fits = {
            delimiter: (*fit, delimiter == usual == "\t")
            for delimiter, (sample, error) in samples.items()
            if (fit := self._fit(sample, has_error=bool(error)))
        }
        best = [d for d, fit in fits.items() if fit == max(fits.values())] or [usual]
        if len(best) > 1:
            either = " or by ".join(_DELIMITERS[delimiter] for delimiter in best)
            raise RefusedError(
                f"{self.origin} may be separated by {either}. Set delimiter in elt.yml."
            )
        if not fits:  # it is a single column only if no delimiter splits most of its rows
            best = [d for d, (rows, _) in samples.items() if _is_mostly_split(rows)] or best
        sample, error = samples[best[0]]
        if not (header := find_header(sample, self.settings)) or (error and not sample):
            raise error or no_header(self.origin, sample, self.settings.header_row, self.unit)
        return dialects[best[0]], header, sample

    def _fit(self, sample: list[Row], has_error: bool) -> tuple[float, int, bool] | None:
        if not sample or not (header := find_header(sample, self.settings)):
            return None
        width = len(_as_wide_as_its_rows(header, sample).names)
        fitting = [n == header.number or len(c) == width for n, c in sample if n >= header.number]
        share = sum(fitting) / (len(fitting) + has_error)
        if min(width, len(header.names)) < 2 or (header.titles and share <= 0.5):
            return None
        names = header.names if header.number else given_names(self.settings)
        return share, -header.number, width == len(names)

    def _ragged(self, number: int, found: int) -> RefusedError:
        expected = f"the header in line {self.header.number} has {self._header_width}"
        if not self.header.number or self._header_width != len(self.header.names):
            expected = f"the other rows have {len(self.header.names)}"
        return RefusedError(
            f"{self.at(number)} has {counted(found, 'field')}, and {expected}. Correct the row,"
            " with quotes around a value that holds the separator. If the file is misread, set"
            " header_row, footer_rows, delimiter, quote or escape in elt.yml."
        )


def _as_wide_as_its_rows(header: Header, sample: list[Row]) -> Header:
    """Adjust the header's width if only the rows, or only the header, end in a delimiter."""
    rows, names = [cells for number, cells in sample if number > header.number], header.names
    longer = sum(len(cells) == len(names) + 1 and not cells[-1].strip() for cells in rows)
    shorter = sum(len(cells) == len(names) - 1 for cells in rows)
    is_exact = any(len(cells) == len(names) for cells in rows)
    if header.number and not is_exact and 2 * longer >= max(len(rows), 1):
        return replace(header, names=[*names, ""])
    if header.number and not is_exact and not names[-1] and 2 * shorter >= max(len(rows), 1):
        return replace(header, names=names[:-1])
    return header


def _is_mostly_split(rows: list[Row]) -> bool:
    return 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows)
