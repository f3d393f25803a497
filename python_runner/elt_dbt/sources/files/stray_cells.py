"""Finds a cell that is far from all others, before its sheet is read.

calamine reads a whole sheet at once, and allocates 32 bytes for each cell of the rectangle around
its values.
"""

import struct
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineWorkbook

from elt_dbt.errors import RefusedError
from elt_dbt.sources.files.sheet_cells import Cell, cell_name, excel_cells, ods_cells

_CHEAP_CELLS = 4_000_000
_MAX_CELLS = 100_000_000  # calamine's own limit
_MAX_WASTE = 10  # the ratio of the rectangle to its size without empty rows and columns
# These mean another format or a damaged file. calamine then reads it or reports the error.
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ExpatError, struct.error)
_UNCHECKED = (*_DAMAGE, KeyError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Unread:
    """A placeholder for a sheet with a stray cell. It is an error only if the sheet is chosen."""

    name: str
    cell: str
    height = 1

    def refusal(self, origin: str) -> RefusedError:
        return RefusedError(
            f"{origin}: cell {self.cell} of the sheet {self.name} is far from the other cells, and"
            " the gap would fill the memory. Clear that cell, which may hold only a space, or move"
            " it next to the others."
        )


def read_sheet(book: CalamineWorkbook, path: Path, name: str) -> Any:
    """The sheet, or else an `Unread`."""
    with suppress(*_UNCHECKED), ZipFile(path) as parts:
        if cell := _stray_cell(excel_cells(parts, name)):
            return Unread(name, cell)
    return book.get_sheet_by_name(name)


def check_before_opening(path: Path, origin: str) -> None:
    """Check an .ods file in advance, because opening it reads all of its sheets."""
    with suppress(*_UNCHECKED), ZipFile(path) as parts:
        for name, cells in groupby(ods_cells(parts), itemgetter(0)):
            if cell := _stray_cell(cell for _, cell in cells):
                raise Unread(name, cell).refusal(origin)


def _stray_cell(cells: Iterable[Cell]) -> str | None:
    rows, columns = dict[int, int](), dict[int, int]()  # each with the place of one of its cells
    for row, column in cells:
        rows[row], columns[column] = column, row
    height, width = (max(lines, default=0) - min(lines, default=1) + 1 for lines in (rows, columns))
    area, needed = height * width, len(rows) * len(columns)
    if area <= max(_CHEAP_CELLS, _MAX_WASTE * needed) and not needed <= _MAX_CELLS < area:
        return None
    if height / len(rows) >= width / len(columns):
        return cell_name(row := _outlier(rows), rows[row])
    return cell_name(columns[column := _outlier(columns)], column)


def _outlier(lines: Iterable[int]) -> int:
    """Return the outermost row or column on the emptier side of the widest gap."""
    ordered = sorted(lines)
    gaps = [after - before for before, after in pairwise(ordered)]
    return ordered[0 if 2 * (gaps.index(max(gaps)) + 1) < len(ordered) else -1]
