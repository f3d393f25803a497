"""Doubts about which rows of a CSV file or a sheet are data."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from elt_dbt.sources.files.doubts import Doubts
from elt_dbt.sources.files.header import Header, Row, are_words, repeated
from elt_dbt.sources.misfits import NULL_MARKER

FOOTER_ROWS = 10  # the number of rows at the end that are checked
_PREAMBLE_ROWS = 30
_SUMMARY = re.compile(
    r"(?i)\b(((grand|sub)\W?)?totals?|sum(me)?|gesamt(summe)?|totaal|totale|end of|eof|trailer|trl"
    r"|(row|record) ?count|\d+ (row|record)s?( affected| selected)?)\b"
)
# A number, an amount, a time or a UUID.
_VALUE = re.compile(
    r"(?i)[-+($€£¥ ]*\d[\d.,:/ TZ+-]*[%)$€£¥ ]{0,3}|[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}"
)


def about_header(rows: Sequence[Row], origin: str, unit: str) -> Doubts:
    """`rows` are the first non-blank rows, starting with the one that was taken as the header."""
    (number, names), below = rows[0], rows[1:]
    if later := _later_header(rows):
        doubt = f"but {unit} {later} may be. If it is, set header_row: {later} in elt.yml"
    elif _is_like_data(names, [cells for _, cells in below if cells != names]):
        doubt = "but looks like data. If the file has no header, set header_row: 0 in elt.yml"
    else:
        return {}
    warning = f"{origin}: {unit} {number} is taken for the header, {doubt}"
    return {"header_row": f"{warning}, and otherwise header_row: {number}."}


def about_other_rows(header: Header, sample: Sequence[Row], origin: str, unit: str) -> Doubts:
    """Warn of a data row that looks like units, a title or a repeated header."""
    rows = [(number, cells) for number, cells in sample if number > header.number]
    names = sample[header.titles][1] if header.number else None
    odd = [number for number, cells in rows if len(cells) > 1 and cells == names]
    if len(rows) > 2 and _is_unlike(rows[0][1], [cells for _, cells in rows[1:]]):
        odd.append(rows[0][0])
    if rows and not header.number:
        unheard = repeated(rows[0][1]).difference(*(cells for _, cells in rows[1:]))
        is_header = _are_names(rows[0][1]) and not all(map(NULL_MARKER.fullmatch, unheard))
        odd += [rows[0][0]] * is_header
    if not odd:
        return {}
    otherwise = f", and otherwise set header_row: {header.number}" * bool(header.number)
    return {
        "skip_when": f"{origin}: {unit} {min(odd)} is taken for data, but looks like a heading. If"
        f" it is, leave it out with skip_when in elt.yml{otherwise}."
    }


def about_stated_footer(first: Sequence[Row], row: Row, origin: str, unit: str) -> Doubts:
    """Warn if a skipped footer row looks like data, as when a file lacks its usual footer."""
    number, cells = row
    body = [above for earlier, above in first if earlier < number]
    is_alike = body and _kinds(cells) == _kinds(body[-1])
    if not is_alike or not _is_value(cells[0]) or _is_like_a_footer(cells, body):
        return {}
    return {
        "footer": f"{origin}: {unit} {number} is left out under footer_rows, but looks like data."
        " Check that the file has its footer. A row of formulas without results counts as empty."
    }


def about_footer(first: Sequence[Row], last: Sequence[Row], origin: str, unit: str) -> Doubts:
    """Warn of last rows that look like a footer. `first` and `last` may overlap."""
    for start, (number, top) in enumerate(last):
        body = [cells for earlier, cells in first if earlier < number]
        if not body or not _is_like_a_footer(top, body):
            continue
        kinds, later = {_kinds(cells) for cells in body}, (cells for _, cells in last[start + 1 :])
        if all(_kinds(cells) not in kinds or _is_like_a_footer(cells, body) for cells in later):
            return {
                "footer_rows": f"{origin}: {unit} {number} is taken for data, but looks like a"
                f" total or a footer. If it is, set footer_rows: {len(last) - start} in elt.yml,"
                " and otherwise footer_rows: 0."
            }
    return {}


def about_quotes(lines: Sequence[bytes], delimiter: str, width: int, place: str) -> Doubts:
    """Warn if a quoted value spans several lines that each look like a row."""
    counts = [line.count(delimiter.encode()) for line in lines if line.strip()]
    is_separated = width > 1 or delimiter == "\t"
    if not is_separated or len(counts) < 2 or not counts[0] == counts[-1] == width - 1:
        return {}
    return {
        "quote": f"{place} opens a quote that joins {len(counts)} lines, which look like rows."
        " If they are rows, set quote: none in elt.yml, and otherwise quote: '\"'."
    }


def _later_header(rows: Sequence[Row]) -> int | None:
    """Find a likelier header: a row of words below a preamble of labels and values."""
    gaps = [row[0] for above, row in pairwise(rows) if row[0] > above[0] + 1]
    candidates = []
    for place, (number, cells) in enumerate(rows[1:-1][:_PREAMBLE_ROWS], 1):
        if not _are_names(cells) or cells == rows[0][1]:
            continue
        columns = zip(cells, *(cells for _, cells in rows[place + 1 :]), strict=False)
        heads_numbers = any(
            not NULL_MARKER.fullmatch(name.strip()) and _are_values(below)
            for name, *below in columns
        )
        is_set_off = gaps == [number] or (number in gaps[-1:] and len(gaps) < len(rows) / 3)
        follows_labels = rows[place - 1][1][0].strip().endswith(":") and ":" not in cells[0]
        if heads_numbers or is_set_off or follows_labels:
            candidates.append((not heads_numbers, number))
    return min(candidates)[1] if candidates else None


def _is_like_data(names: Sequence[str], below: list[Sequence[str]]) -> bool:
    if not below:
        return any(map(_is_value, names))
    for name, *column in zip(names, *below, strict=False):
        filled = [_pattern(cell) for cell in column if cell.strip()]
        is_a_value = _is_value(name) or bool(re.search(r"\d|@", name))
        if is_a_value and 2 * filled.count(_pattern(name)) >= max(len(filled), 1):
            return True
        if len(name.strip()) > 1 and name in column:
            return True
    return False


def _is_unlike(cells: Sequence[str], below: list[Sequence[str]]) -> bool:
    """Whether the row is a line of dashes, or has no numbers where all rows below have them."""
    columns = zip(cells, *below, strict=False)
    own = [cell.strip() for cell, *column in columns if all(map(_is_value, column))]
    has_word = any(cell and not NULL_MARKER.fullmatch(cell) for cell in own)
    is_lone = len(cells) > 2 and not "".join(cells[1:]).strip()
    is_rule = all(re.fullmatch(" *[-=]{2,} *", cell) for cell in cells)
    return is_rule or (bool(own) and not any(map(_is_value, own)) and (has_word or is_lone))


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _are_values(column: Sequence[str]) -> bool:
    """Whether at least half of the cells are filled, and all of those are values."""
    filled = [cell for cell in column if cell.strip()]
    return 2 * len(filled) >= len(column) and all(map(_is_value, filled))


def _are_names(cells: Sequence[str]) -> bool:
    return are_words(cells) and not any(map(_is_value, cells))


def _kinds(cells: Sequence[str]) -> tuple[tuple[bool, bool], ...]:
    return tuple((bool(cell.strip()), _is_value(cell)) for cell in cells)


def _pattern(cell: str) -> str:
    """Reduce a cell to a pattern that values of the same kind share."""
    return "9" if _is_value(cell) else "@" if "@" in cell else re.sub(r"\d+", "9", cell.strip())


def _is_like_a_footer(cells: Sequence[str], body: list[Sequence[str]]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_sparse = len(filled) < min(sum(bool(cell.strip()) for cell in row) for row in body)
    for cell in filled:
        if summary := _SUMMARY.search(cell):
            rest = cell[: summary.start()] + cell[summary.end() :]
            is_bare = cell == filled[0] and not re.search(r"[^\W\d]", rest)
            if is_bare or is_sparse or len(cells) == 1 or _has_a_sum(cells, body):
                return True
    margin = next((n for n, cell in enumerate(body[0]) if cell.strip()), 0)
    first, above = ("".join(cells[margin:][:1]), ["".join(row[margin:][:1]) for row in body])
    if all(map(_is_value, above)):
        return not _is_value(first)
    is_unlabelled = not first.strip() and all(map(str.strip, above))
    return is_sparse and (is_unlabelled or (len(filled) == 1 and " " in filled[0]))


def _has_a_sum(cells: Sequence[str], body: list[Sequence[str]]) -> bool:
    """Whether a cell may be a total.

    Only the first rows are known, so it need only reach their sum.
    """
    for cell, *above in zip(cells, *body, strict=False):
        with suppress(ValueError):
            if len(above) > 1 and _amount(cell) >= 0.999 * sum(map(_amount, above)) > 0:
                return True
    return False


def _amount(cell: str) -> float:
    return float(re.sub("[$€£¥, ]", "", cell))
