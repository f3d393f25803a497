"""Values, rows and changes, as plan and show print them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from elt_dbt.cli.output.terminal import say, screen_width, visible
from elt_dbt.results import RowChange

_MARKS = {"new": ("+", "green"), "changed": ("~", "yellow"), "deleted": ("-", "red")}
_LONGEST = 200  # characters of one value on a terminal


def spell(value: Any) -> str:
    """Quotes text that could be mistaken for NULL, or whose outer spaces would be invisible."""
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "true", False: "false"}[value]
    if isinstance(value, str) and re.search(r"^$|^NULL$|^[\s']|\s$", value):
        value = f"'{value}'"
    return visible(str(value))


def spell_key(key: Mapping[str, Any]) -> str:
    return ", ".join(f"{visible(name)} = {spell(value)}" for name, value in key.items())


def value_line(name: str, value: Any) -> Text:
    return Text.assemble((f"{visible(name)}: ", "dim"), _cut(spell(value)))


def value_lines(
    row: Mapping[str, Any], key: Mapping[str, Any], with_nulls: bool = False
) -> list[Text]:
    """Omits NULLs by default, since a history has many once its source has dropped a column."""
    values = {name: value for name, value in row.items() if name not in key}
    filled = {name: value for name, value in values.items() if with_nulls or value is not None}
    return [
        value_line(name, value) for name, value in (filled if filled or key else values).items()
    ]


def change_lines(
    before: Mapping[str, Any], after: Mapping[str, Any], names: Sequence[str]
) -> list[Text]:
    """`names` are the columns that changed. If the rows have none of them, they are just listed."""
    lines = [change_line(name, before[name], after[name]) for name in names if name in after]
    note = f"in {', '.join(names)}" if names else "with the same values"
    return lines or [Text(_cut(visible(note)), "dim")]


def change_line(name: str, before: Any, after: Any) -> Text:
    old, new = spell(before), spell(after)
    if _appearance(old) == _appearance(new):
        old, new = (text.encode("ascii", "backslashreplace").decode() for text in (old, new))
    # If two long values share a long prefix, skip ahead to where they differ.
    same = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    if screen_width() and same > _LONGEST // 2:
        old, new = "..." + old[same - 20 :], "..." + new[same - 20 :]
    return Text.assemble(
        (f"{visible(name)}: ", "dim"), (_cut(old), "red"), " -> ", (_cut(new), "bold green")
    )


def print_changes(changes: Sequence[RowChange], indent: int = 0, with_nulls: bool = True) -> None:
    for change in changes:
        mark, style = _MARKS[change.change]
        line = Text.assemble(" " * indent, (f"{mark} {spell_key(change.key)}".rstrip(), style))
        line.append("  " if change.key else " ")
        if change.before and change.after:
            parts = change_lines(change.before, change.after, change.columns)
            whole, width = line + Text(", ").join(parts), screen_width()
            is_long = width and whole.cell_len > width
            below = [Text(" " * (indent + 4)) + part for part in parts]
            for each in [line, *below] if is_long else [whole]:
                each.rstrip()
                say(each, indent=indent + 6)
            continue
        row = change.after or change.before or {}
        line += Text(", ").join(value_lines(row, change.key, with_nulls))
        line.rstrip()
        if (width := screen_width()) and line.cell_len > width:
            line.truncate(width - 3)
            line.append("...", "dim")
        say(line)


def _appearance(text: str) -> str:
    """Is equal for two texts that differ only invisibly, such as by a no-break space."""
    letters = unicodedata.normalize("NFKC", text)
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")


def _cut(text: str) -> str:
    return text[:_LONGEST] + "..." if screen_width() and len(text) > _LONGEST else text
