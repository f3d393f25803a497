"""Reads a .json file, which holds either JSON Lines or one array. An array is streamed."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

import simplejson

from elt_dbt.errors import RefusedError
from elt_dbt.sources.files.json_lines import JsonLinesFile
from elt_dbt.sources.reader import MAX_ROW_BYTES, too_long
from elt_dbt.sources.records import Record

_CHUNK = 2**18
_TOKEN = 20  # longer than any JSON keyword or pair of escapes
_SPACE = re.compile(r"[ \t\r\n]*")
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class JsonFile(JsonLinesFile):
    other_way = " Or write the file as one array of objects, with nothing around it."

    def records(self) -> Iterator[Record]:
        with self.text() as file:
            window = _Window(file)
            if window.skip("["):
                self.unit = "item"
                yield from self.without_footer(self._items(window))
                return
        yield from super().records()

    def _items(self, window: "_Window") -> Iterator[Record]:
        number, is_closed = 0, window.skip("]")
        while not is_closed:
            number += 1
            yield number, *self._item(window, number)
            if not (is_closed := window.skip("]")) and not window.skip(","):
                raise self._broken(number, "is followed by neither a comma nor the array's end")
        if not window.is_at_end():
            raise self._broken(number, "ends the array, but not the file")

    def _item(self, window: "_Window", number: int) -> tuple[int, dict[str, Any]]:
        window.is_at_end()
        while True:
            try:
                record, end = self.decoder.raw_decode(window.text, window.at)
                break
            except simplejson.JSONDecodeError as error:
                # The item may be valid, and just cut off by the end of the window.
                may_be_cut = "Unterminated" in error.msg or len(window.text) - error.pos < _TOKEN
                if may_be_cut and len(window.text) - window.at > MAX_ROW_BYTES:
                    raise too_long(self.at(number)) from None
                if not may_be_cut or not window.widen():
                    raise self._broken(number, "is not valid JSON") from None
            except (ValueError, RecursionError) as error:
                problem = f"cannot be read ({str(error).partition(';')[0]})"
                raise self._broken(number, problem) from None
        if not isinstance(record, dict):
            raise self._broken(number, "is not an object")
        if _BAD_BYTE.search(window.text, window.at, end):
            raise self.wrong_encoding(number)
        size, window.at = end - window.at, end
        return size, record

    def _broken(self, number: int, problem: str) -> RefusedError:
        return RefusedError(
            f"{self.at(number)} {problem}. Write the file as one array of JSON objects, or get it"
            " again if it was cut off."
        )


class _Window:
    """A buffer of the text that has been read but not yet parsed."""

    def __init__(self, file: TextIO) -> None:
        self._file, self.text, self.at = file, "", 0

    def widen(self) -> bool:
        """Double the window, so that a long item is not parsed too many times."""
        rest = self.text[self.at :]
        more = self._file.read(max(len(rest), _CHUNK))
        self.text, self.at = rest + more, 0
        return bool(more)

    def is_at_end(self) -> bool:
        """Skip white space, and return whether the file has ended."""
        while (space := _SPACE.match(self.text, self.at)) and space.end() == len(self.text):
            self.at = space.end()
            if not self.widen():
                return True
        self.at = space.end() if space else self.at
        return False

    def skip(self, character: str) -> bool:
        is_next = not self.is_at_end() and self.text[self.at] == character
        self.at += is_next
        return is_next
