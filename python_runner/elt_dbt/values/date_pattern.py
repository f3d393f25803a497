"""Searches a path for a time by a strptime pattern. strptime itself matches only whole strings."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from urllib.parse import unquote

_DIRECTIVES = {
    **dict.fromkeys("mdHIMS", "[0-9]{1,2}"),
    "Y": "[0-9]{4}",
    "y": "[0-9]{2}",
    "j": "[0-9]{3}",
    "f": "[0-9]{1,6}",
    "b": "[a-z]{3}",
    "B": "[a-z]{3,9}",
    "p": "[ap]m",
    "z": "(?:Z|[-+][0-9]{2}:?[0-9]{2})",
}
_EDGE = "(?:(?<![0-9])|(?![0-9]))"  # not within a number


@dataclass(frozen=True)
class FoundTime:
    time: datetime | None  # None if there is no such day
    start: int  # the span of the fields, without any literal text around them
    end: int


def find_times(pattern: str, path: str) -> list[FoundTime]:
    found = []
    whole, leading = compile_pattern(pattern)
    for match in list(whole.finditer(path)) or leading.finditer(path):
        time = None
        with suppress(ValueError, OverflowError):
            read = datetime.strptime(match[0] if "%%" in pattern else unquote(match[0]), pattern)
            time = read.astimezone(UTC) if read.tzinfo else read.replace(tzinfo=UTC)
        found.append(FoundTime(time, match.start(1), match.end(match.lastindex or 1)))
    return found


@cache
def compile_pattern(pattern: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return two regexes: a strict one, and one that allows trailing digits, such as a time of day.

    Raises ValueError with a phrase that says what is wrong with the pattern.
    """
    pieces = [piece for piece in re.split("(%.?)", pattern) if piece]
    letters = [piece[1:] for piece in pieces if piece[0] == "%" and piece != "%%"]
    if unknown := set(letters) - _DIRECTIVES.keys():
        raise ValueError(f"has %{min(unknown)}. Use only %{', %'.join(sorted(_DIRECTIVES))}")
    if len(set(letters)) < len(letters):
        raise ValueError("must not have a field twice. Leave out one of the dates")
    if not {"Y", "y"} & set(letters):
        raise ValueError('must have a year, as in "%m-%d-%Y", or be none')
    if set(letters) & set("dM") and not set(letters) & set("mbBj"):
        raise ValueError("has no month. That is %m, and %M is the minute")
    # Without a separator between them, only a fixed width tells where a field ends.
    is_packed = bool(re.search("%[YymdHIMSj]%[YymdHIMSjf]", pattern))
    regex = "".join(_regex(piece, is_packed) for piece in pieces)
    whole = re.compile(_EDGE + regex + _EDGE, re.I)
    return whole, re.compile(_EDGE + regex, re.I) if is_packed else whole


def _regex(piece: str, is_packed: bool) -> str:
    if piece[0] != "%" or piece == "%%":
        # In a partition's name, a colon or a space may be percent-encoded.
        return "".join(f"(?:{re.escape(c)}|%{ord(c):02X})" for c in piece.replace("%%", "%"))
    field = _DIRECTIVES[piece[1]]
    return f"({field.replace('{1,2}', '{2}') if is_packed else field})"
