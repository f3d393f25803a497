"""Reads JSON Lines, with one object per line, and keeps every digit of each number."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import simplejson

from elt_dbt.errors import RefusedError
from elt_dbt.sources.files.file import File, T, holding_back
from elt_dbt.sources.reader import LowerBound
from elt_dbt.sources.records import Record, batches_of_records


class JsonLinesFile(File):
    other_way = " For one array of objects, set file_format: json in elt.yml."

    def read_layout(self) -> None:
        self.spelling = replace(self.spelling, has_null=True)
        self.decoder = simplejson.JSONDecoder(
            parse_float=_number, object_pairs_hook=_object, allow_nan=True
        )

    def batches(self, wanted: list[str] | None, bound: LowerBound | None) -> Iterator[Any]:
        for numbers, batch in batches_of_records(self.records(), self.origin):
            self.numbers = numbers
            yield batch

    def records(self) -> Iterator[Record]:
        for number, size, line in self.without_footer(self._filled_lines()):
            yield number, size, self._record(line, number)

    def without_footer(self, rows: Iterable[T]) -> Iterator[T]:
        yield from holding_back(rows, self.settings.footer_rows or 0, last := deque[T]())
        self.check_footer(last)

    def _filled_lines(self) -> Iterator[tuple[int, int, str]]:
        """Yield the lines, except blank ones and `null`, which is a Kafka tombstone."""
        raw: list[bytes] = []
        for number, line in enumerate(self.lines(raw), 1):
            size = len(raw.pop())
            if line.strip() not in ("", "null"):
                yield number, size, line

    def _record(self, line: str, number: int) -> dict[str, Any]:
        try:
            if isinstance(record := self.decoder.decode(line), dict):
                return record
            problem = "is not an object"
        except simplejson.JSONDecodeError as error:
            problem = f"is not valid JSON at column {error.colno}"
        except (ValueError, RecursionError) as error:
            problem = f"cannot be read ({str(error).partition(';')[0]})"
        raise RefusedError(
            f"{self.at(number)} {problem}. Write each row as one JSON object on one line."
            f"{self.other_way}"
        )


def _number(text: str) -> float | Decimal:
    """Return a float if that is exact, and otherwise a Decimal."""
    exact = Decimal(text)
    if abs(exact.adjusted()) > 10_000:
        raise ValueError("a number has an exponent over 10,000")
    return float(text) if Decimal(repr(float(text))) == exact else exact


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the name {name} appears twice")
    return record
