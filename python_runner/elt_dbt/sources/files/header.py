"""Finds the header of a CSV file or a sheet, below any title."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from elt_dbt.config import Extract
from elt_dbt.errors import RefusedError
from elt_dbt.names import bare, find_name, positional
from elt_dbt.sources.files.positions import given_names
from elt_dbt.sources.reader import MAX_COLUMNS, too_wide

SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 10
_MAX_FIELDS = 16_384  # including unnamed ones; the width of the widest Excel sheet

Row = tuple[int, Sequence[str]]  # its number and its cells


class EmptyFileError(RefusedError):
    pass


@dataclass(frozen=True)
class Header:
    number: int  # 0 if there is none
    names: list[str]  # empty for a column without a name
    titles: int  # the number of non-blank rows above it
    is_stated: bool
    is_replaced: bool = False  # its names are replaced by those in the settings
    margin: int = 0  # the number of a sheet's columns before the first that is read

    def with_positions_named(self, settings: Extract) -> "Header":
        """Name an unnamed or duplicate column by its position, if a setting refers to that
        position.
        """
        mentioned, names, seen = [*settings.columns, *settings.of_table.excluded], [], {""}
        for position, name in enumerate(self.names[: _MAX_FIELDS + 1], self.margin + 1):
            is_meant = name.lower() in seen and find_name(positional(position), mentioned)
            names.append(positional(position) if is_meant else name)
            seen.add(name.lower())
        return replace(self, names=names)

    def layout(self, unit: str) -> str:
        return f"header in {unit} {self.number}" if self.number else "no header"

    def note(self, origin: str, unit: str) -> str | None:
        if self.is_replaced:
            return (
                f"{origin}: {unit} {self.number} is a header with a repeated name, and is not read"
                " as data."
            )
        if not self.titles or self.is_stated:
            return None
        return f"{origin} has a title, so its header is taken from {unit} {self.number}."

    def check(self, place: str) -> None:
        if len(self.names) > _MAX_FIELDS or sum(map(bool, self.names)) > MAX_COLUMNS:
            raise too_wide(place)
        seen = set()
        for position, name in enumerate(self.names, self.margin + 1):
            if name and name.lower() in seen:
                raise RefusedError(
                    f"{place} has the name {name} twice. Rename one of the columns or, in elt.yml,"
                    f" give {positional(position)} a name under columns. If this is not the header,"
                    " set header_row, to 0 if there is none."
                )
            seen.add(name.lower())

    def named(self, columns: Sequence[Any], place: Callable[[int], str]) -> list[tuple[str, Any]]:
        """Pair the columns with their names. Unnamed columns are dropped, and must be empty."""
        pairs = list(zip(self.names, columns, strict=True))
        for position, (name, values) in enumerate(pairs, self.margin + 1):
            cells = [] if name else values if isinstance(values, list) else values.to_pylist()
            for row, cell in enumerate(cells):
                if cell is not None and str(cell).strip():
                    raise RefusedError(
                        f"{place(row)} has a value in column {position}, which has no name. Name"
                        f" it or, in elt.yml, list {positional(position)} under columns to load it,"
                        " or under exclude_columns to leave it out. If the header is misread, set"
                        " header_row, to 0 if there is none."
                    )
        return [(name, values) for name, values in pairs if name]


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def is_number(cell: str) -> bool:
    """Whether the cell looks like a number or a date."""
    return bool(re.fullmatch(r"[-+ ]*\d[\d.,:/ -]*", cell))


def are_words(cells: Sequence[str]) -> bool:
    return all(cell.strip(" -=\t") and not is_number(cell) for cell in cells)


def find_header(rows: Sequence[Row], settings: Extract) -> Header | None:
    """Return the row that header_row names, or else the first row with several cells.

    Returns None if another row is just as likely to be the header.
    """
    if (stated := settings.header_row) == 0:
        return _from_settings(rows, settings)
    if stated:
        place = next((n for n, (number, _) in enumerate(rows) if number == stated), None)
    else:
        place = next((n for n, (_, cells) in enumerate(rows) if not _is_title(cells)), 0)
    if place is None or not rows or not (stated or _has_clear_title(rows, place)):
        return None
    number, cells = rows[place]
    names = [cell.strip() for cell in cells]
    if not names[0] and all(names[1:]) and len(names) > 1 and not _is_margin(rows[place:]):
        names[0] = positional(1)  # the index that pandas and R write
    return Header(number, names, place, bool(stated))


def _from_settings(rows: Sequence[Row], settings: Extract) -> Header | None:
    """Build the header for header_row: 0, as wide as most of the rows."""
    given = given_names(settings)
    if not rows:
        return Header(0, given, 0, is_stated=True) if given else None
    ((width, _),) = Counter(len(cells) for _, cells in rows).most_common(1)
    names = [*given, *[""] * width][:width] if given else [positional(n + 1) for n in range(width)]
    place, (number, first) = next(
        ((n, row) for n, row in enumerate(rows[:_MAX_TITLE_ROWS]) if not _is_title(row[1])),
        (0, rows[0]),
    )
    # Skip the first row if it is a header with duplicate names, which the settings replace.
    is_named = any(bare(a) == bare(b) != "" for a, b in zip(first, given, strict=False))
    if is_named and repeated(first) - {*(settings.null_values or ())}:
        return Header(number, names, place, is_stated=True, is_replaced=True)
    return Header(0, names, 0, is_stated=True)


def repeated(cells: Sequence[str]) -> set[str]:
    counts = Counter(cell.strip().lower() for cell in cells)
    return {cell for cell in cells if cell.strip() and counts[cell.strip().lower()] > 1}


def _is_title(cells: Sequence[str]) -> bool:
    is_indexed = len(cells) == 2 and not cells[0]
    return sum(bool(cell.strip()) for cell in cells) < 2 and not is_indexed


def _is_margin(rows: Sequence[Row]) -> bool:
    return all(not cells[0].strip() for _, cells in rows)


def _has_clear_title(rows: Sequence[Row], place: int) -> bool:
    """Whether the rows above `place`, if any, are a title, and that row is not one."""
    (number, cells), below = rows[place], [cells for _, cells in rows[place + 1 :]]
    if not place:
        is_set_off = len(rows) > 1 and rows[1][0] > number + 1
        is_like_a_title = is_set_off or bool(re.search(r"\d{4}|:", " ".join(cells)))
        return not (is_like_a_title and below and _heads_numbers(below[0], below[1:]))
    above = rows[place - 1][1]
    is_padded = len(above) > 1 and 2 * sum(map(_is_title, below)) <= len(below)
    is_set_off = number > rows[place - 1][0] + 1 or is_padded
    is_sentence = len(cells) > 2 and bool(re.search("[ =]", above[0].strip()))
    is_clear = is_set_off or (place <= len(below) and is_sentence) or _heads_numbers(cells, below)
    return is_clear and place <= _MAX_TITLE_ROWS and not is_number(cells[0])


def _heads_numbers(cells: Sequence[str], below: list[Sequence[str]]) -> bool:
    """Whether these are all words, and one of them has only numbers or dates below it."""
    columns = zip(*below, strict=False)
    has_numbers = any(all(map(is_number, column)) for column in columns)
    return has_numbers and are_words(cells)


def no_header(origin: str, rows: Sequence[Row], stated: int | None, unit: str) -> RefusedError:
    if stated and (rows or stated > 1):
        return RefusedError(
            f"{origin} has no header at {unit} {stated}. Correct header_row or, if the file is"
            " empty, get it again."
        )
    if not rows:
        return EmptyFileError(
            f"{origin} is empty. Get the file again; a table with no rows still needs its header."
        )
    return RefusedError(
        f"{origin}: {unit} {rows[0][0]} may be a title or the header. Set header_row in elt.yml"
        f" to the header's {unit}, or to 0 if there is none."
    )
