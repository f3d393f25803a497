"""Finds which cells of a sheet have values, since its declared `dimension` is unreliable."""

import io
import posixpath
import re
import struct
from collections.abc import Iterator
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

Cell = tuple[int, int]  # its row and its column, from 0

_CHUNK_BYTES = 2**20
# Matches a cell with a value. A real XML parser would be slower than reading the sheet.
_XML_CELL = re.compile(
    rb'<(?:\w+:)?c\b(?:[^>]*? r="([A-Z]+)(\d+)")?[^>]*+(?<!/)>(?!\s*(?:<v ?/>|<v></v>)?\s*</)'
)
# The types of records, from [MS-XLSB].
_ROW, _VALUES, _SHEET = 0, range(2, 12), 156


def excel_cells(book: ZipFile, sheet: str) -> Iterator[Cell]:
    """Yield at least one cell for each row and each column that has a value."""
    is_binary = "xl/workbook.bin" in book.namelist()
    index = "workbook.bin" if is_binary else "workbook.xml"
    with book.open(f"xl/{index}") as file:
        link = dict(_binary_links(file) if is_binary else _xml_links(file))[sheet]
    with book.open(f"xl/_rels/{index}.rels") as file:
        target = {each.get("Id"): each for _, each in _tags(file)}[link]["Target"]
    with book.open(posixpath.join("/xl", target)[1:]) as file:
        yield from _binary_cells(file) if is_binary else _xml_cells(file)


def ods_cells(book: ZipFile) -> Iterator[tuple[str, Cell]]:
    """Like `excel_cells`, for all sheets of an .ods file. Each cell comes with its sheet's name."""
    sheet, rows, columns = "", range(0), range(0)
    with book.open("content.xml") as file:
        for tag, each in _tags(file):
            if tag == "table:table":
                sheet, rows = each.get("table:name", ""), range(0)
            elif tag == "table:table-row":
                rows, columns = _after(rows, each.get("table:number-rows-repeated")), range(0)
            elif tag in ("table:table-cell", "table:covered-table-cell"):
                columns = _after(columns, each.get("table:number-columns-repeated"))
                if "office:value-type" in each:
                    yield from ((sheet, (row, columns.start)) for row in rows[: 2**20])
                    yield from ((sheet, (rows.start, column)) for column in columns[1 : 2**14])


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**place) for place, letter in enumerate(letters[::-1])) - 1


def _after(last: range, repeats: str | None) -> range:
    return range(last.stop, last.stop + int(repeats or 1))


def _tags(file: IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    parser, tags = expat.ParserCreate(), list[tuple[str, dict[str, str]]]()
    parser.StartElementHandler = lambda tag, attributes: tags.append((tag, attributes))
    while chunk := file.read(_CHUNK_BYTES):
        parser.Parse(chunk)
        yield from tags
        tags.clear()


def _xml_links(file: IO[bytes]) -> Iterator[tuple[str, str]]:
    for tag, each in _tags(file):
        if tag.rpartition(":")[2] == "sheet":
            yield from ((each["name"], link) for key, link in each.items() if key.endswith(":id"))


def _xml_cells(file: IO[bytes]) -> Iterator[Cell]:
    rest = b""
    while chunk := file.read(_CHUNK_BYTES):
        whole, _, rest = (rest + chunk).rpartition(b"row>")
        cells = _XML_CELL.findall(whole)
        rows, columns = {row: letters for letters, row in cells}, dict(cells)
        if b"" in columns:
            raise ValueError("a cell does not state its place")
        numbers = {letters: _column_number(letters) for letters in columns}
        yield from ((int(row) - 1, numbers[letters]) for row, letters in rows.items())
        yield from ((int(row) - 1, numbers[letters]) for letters, row in columns.items())


def _binary_links(file: IO[bytes]) -> Iterator[tuple[str, str]]:
    for kind, body in _records(file):
        if kind == _SHEET:
            end = 12 + 2 * struct.unpack_from("<I", body, 8)[0]
            yield body[end + 4 :].decode("utf-16-le"), body[12:end].decode("utf-16-le")


def _binary_cells(file: IO[bytes]) -> Iterator[Cell]:
    row = 0
    for kind, body in _records(file):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little")
        elif kind in _VALUES:
            yield row, int.from_bytes(body[:4], "little")


def _records(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    while buffered.peek(1):
        yield _varint(buffered), buffered.read(_varint(buffered))


def _varint(file: IO[bytes]) -> int:
    (byte,) = file.read(1)
    return byte if byte < 128 else byte - 128 + 128 * _varint(file)
