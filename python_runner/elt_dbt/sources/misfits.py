"""Builds the refusal for a "misfit", a value that does not fit its type, with suitable remedies."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from elt_dbt.errors import RefusedError
from elt_dbt.values.conversion import MisfitError
from elt_dbt.values.parsing import UNREADABLE, Spelling, parse_value
from elt_dbt.values.type_names import MAX_DIGITS
from elt_dbt.values.types import INTEGERS, family

_EXACT_NUMBERS = (*INTEGERS, "decimal")
_NUMBERS = (*_EXACT_NUMBERS, "numeric", "real", "double")
_DATED = ("date", "timestamp", "timestamptz")
NULL_MARKER = re.compile(
    r"\(?null\)?|\\N|#?N/?A|<NA>|n\.a\.|none|nil|nan|nat|-+|[.?]|0000-00-00( 00:00:00)?", re.I
)
# No format reads these: text without digits, nanoseconds, the year 0 or 10000, or the hour 24.
_BEYOND_FORMATS = re.compile(r"^\D*$|:\d\d[.,]\d{6}0*[1-9]|^(0000|\d{5,})-|(^|[ T])24:00")
# The unit of a Unix timestamp, guessed from its number of digits, and the expression to read it.
_EPOCHS = {
    r"\d{9,10}": ("seconds", "epoch_ms({}::bigint * 1000)"),
    r"\d{9,10}\.\d+": ("seconds", "make_timestamp(({}::decimal(38, 6) * 1000000)::bigint)"),
    r"\d{12,13}": ("milliseconds", "epoch_ms({}::bigint)"),
    r"\d{15,16}": ("microseconds", "make_timestamp({}::bigint)"),
    r"\d{18,19}": ("nanoseconds", "make_timestamp({}::bigint // 1000)"),
}


def refuse_misfit(
    misfit: MisfitError, place: str, column: str, type: str, by_people: bool = False
) -> RefusedError:
    """`by_people` means that the source is a file, so example expressions can use DuckDB's SQL."""
    remedies = ["list the column in exclude_columns"]
    if misfit.holder:
        remedies = [f"set the column's type to {misfit.holder}"]
    if misfit.spelling:
        remedies = _remedies(misfit.text, misfit.spelling, column, type, by_people)
    value = repr(misfit.text[:80]) if misfit.spelling else misfit.text
    return RefusedError(
        f"{place}: column {column} holds {value}, which does not fit {type}. Correct it or, in"
        f" elt.yml, {', or '.join(remedies)}."
    )


def without_value(misfit: MisfitError) -> MisfitError:
    """Hide the value, for a column that is hashed or excluded."""
    holder = "text" if misfit.spelling else misfit.holder
    return MisfitError(misfit.place, "a value that is not shown", holder)


def _remedies(text: str, spelling: Spelling, column: str, type: str, is_file: bool) -> list[str]:
    """List the remedies. The type text comes last, because it holds any value."""
    remedies, types = list(_settings(text, spelling, type)), _other_types(text, spelling, type)
    if found := _expression(text, type, '"{}"'.format(column.replace('"', '""'))):
        purpose, example = found
        such_as = f", such as {example}" if is_file and example else ""
        remedies.append(f"give the column an expression that {purpose}{such_as}")
    if remedies and remedies[-1].startswith("set the column's") and not types:
        return [*remedies, "its type to text"]
    return [*remedies, f"set the column's type to {' or to '.join([*types, 'text'])}"]


def _fits(text: str, type: str, spelling: Spelling) -> bool:
    try:
        parse_value(text, type, spelling)
    except UNREADABLE:
        return False
    return True


def _settings(text: str, spelling: Spelling, type: str) -> Iterator[str]:
    """Yield the remedies that set how a file writes its values."""
    if not spelling.by_people:
        return
    if NULL_MARKER.fullmatch(text.strip()):
        if not spelling.has_null:
            yield "list it in null_values if it is not quoted"
    elif family(type) in _NUMBERS:
        if any(_fits(text, type, replace(spelling, decimal_mark=mark)) for mark in ".,"):
            yield "set decimal_mark"
    elif type in (*_DATED, "time") and _may_have_format(text, spelling):
        example = "%H.%M" if type == "time" else '%d/%m/%Y" or "%m/%d/%Y'
        yield f'set the column\'s format, such as "{example}"'


def _may_have_format(text: str, spelling: Spelling) -> bool:
    """Whether a format could help.

    It cannot if the value parses, but is too precise for its type.
    """
    is_understood = _fits(text, "timestamptz", spelling) or _fits(
        f"2000-01-01 {text}", "timestamptz", spelling
    )
    is_epoch = re.fullmatch(r"1\d{9}(\d{3})*(\.\d+)?", text)  # 2024013112 may be an hour
    return not (is_understood or is_epoch or _BEYOND_FORMATS.search(text))


def _other_types(text: str, spelling: Spelling, type: str) -> list[str]:
    """The nearest type that reads the value as it is, if there is one."""
    if type in (*_DATED, "time"):
        return [other for other in _DATED[1:] if _fits(text, other, spelling)][:1]
    if family(type) not in _NUMBERS or not _fits(text, "numeric", spelling):
        return []
    if not Decimal(parse_value(text, "numeric", spelling)).is_finite():
        return ["double"]
    widest = (f"decimal({MAX_DIGITS},{scale})" for scale in range(MAX_DIGITS + 1))
    is_decimal = family(type) in _EXACT_NUMBERS and any(_fits(text, t, spelling) for t in widest)
    return ["a wider decimal" if is_decimal else "numeric"]


def _expression(text: str, type: str, name: str) -> tuple[str, str] | None:
    """Describe what an expression must do to the value, with an example in DuckDB's SQL."""
    if NULL_MARKER.fullmatch(text.strip()):
        return "makes it NULL", f"nullif({name}::text, '{text}')"
    if family(type) in _NUMBERS:
        return _number_expression(text.strip(), name)
    if type not in _DATED or not re.fullmatch(r"-?\d+(\.\d+)?", text):
        return None
    for digits, (unit, example) in _EPOCHS.items():
        if re.fullmatch(f"-?{digits}", text):
            return f"reads it as {unit} since 1970", example.format(name)
    return "makes a time of the number", ""


def _number_expression(text: str, name: str) -> tuple[str, str] | None:
    units = "".join(sorted({c for c in text if c == "%" or unicodedata.category(c) == "Sc"}))
    bare = text.translate(dict.fromkeys(map(ord, units))).strip()
    number = r"[.,]?\d[\d.,'\s]*"
    if re.fullmatch(rf"\({number}\)", bare):
        return "makes it a negative number", f"translate({name}::text, '(){units}', '-')"
    without = f"translate({name}::text, '{units}', '')" if units else f"{name}::text"
    if re.fullmatch(rf"{number}-", bare):
        return "makes it a negative number", rf"regexp_replace({without}, '(.+)-', '-\1')"
    if units and re.fullmatch(rf"[-+]?{number}", bare):
        return f"takes out the {units}", without
    return None
