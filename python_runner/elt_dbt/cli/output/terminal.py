"""Prints lines, tables and JSON. Output is coloured, wrapped or shortened only on a terminal."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import progress
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from elt_dbt.results import Progress
from elt_dbt.values.times import json_time

STYLES = {
    **dict.fromkeys(["loaded", "planned", "landed", "adopted", "copied", "ok"], "green"),
    **dict.fromkeys(["skipped", "missing", "undone", "unloaded", "warning"], "yellow"),
    **dict.fromkeys(["refused", "failed", "damaged", "erasing", "differs", "stale"], "red"),
}
# Control codes, and the characters that break a line or reverse its direction.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Escapes the characters that a terminal would act on."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def screen_width() -> int | None:
    console = Console()
    return console.width if console.is_terminal else None


def say(text: str | Text = "", style: str = "", *, stderr: bool = False, indent: int = 0) -> None:
    """A Text must already be escaped with `visible`. Wrapped lines are indented by `indent`."""
    console = Console(stderr=stderr, soft_wrap=True)
    line = Text(visible(text), style) if isinstance(text, str) else text
    first, *others = _wrapped(line, console.width, indent) if console.is_terminal else [line]
    console.print(Text("\n" + " " * indent).join([first, *others]))


def confirm(question: str) -> bool:
    """Asks on standard error, so that the question is seen even when the output is piped."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        say("There was no answer. In a script, give --yes.", stderr=True)
    return answer.strip().lower() in ("y", "yes")


def print_json(document: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(document, indent=2, default=json_time) + "\n")
    sys.stdout.flush()


def print_problems(warnings: Iterable[str] = (), errors: Iterable[str] = ()) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow", stderr=True)
    for error in errors:
        say(f"Error: {error}", "red", stderr=True)


def print_table(
    header: list[str],
    rows: Sequence[list[str]],
    first_number: int | None = None,
    spare: Sequence[str] = (),
    stderr: bool = False,
) -> None:
    """Prints one line per row. rich's Table would shorten names that users search for.

    The columns from `first_number` on are right-aligned. On a narrow terminal, the `spare`
    columns are dropped one by one until the table fits.
    """
    lines = [list(map(visible, row)) for row in [header, *rows]]
    widths = dict(enumerate(max(map(cell_len, column)) for column in zip(*lines, strict=True)))
    for name in spare:
        if sum(widths.values()) + 2 * len(widths) - 2 > (screen_width() or sys.maxsize):
            del widths[header.index(name)]
    texts = []
    for line in lines:
        cells = []
        for place, width in widths.items():
            style = STYLES.get(line[place], "") if header[place] in ("Status", "Found") else ""
            cells.append(Text(line[place], "bold" if line is lines[0] else style))
            is_number = first_number is not None and place >= first_number
            cells[-1].align("right" if is_number else "left", width)
        texts.append(Text("  ").join(cells))
        texts[-1].rstrip()
    Console(soft_wrap=True, stderr=stderr).print(Text("\n").join(texts))


def tally(tables: Iterable[Any]) -> str:
    """How many tables have each status."""
    statuses = Counter(table.status for table in tables)
    return ", ".join(f"{statuses[status]} {status}" for status in STYLES if statuses[status])


def spell_count(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


@contextmanager
def progress_bar(first_step: str = "starting dbt") -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(first_step, total=None, count="")
        yield lambda done, total, name: bar.update(
            task,
            completed=done,
            total=total,
            description=visible(name),
            count=f"{done:,}/{total:,}",
        )


def _wrapped(line: Text, width: int, indent: int) -> list[Text]:
    """Wraps only at spaces, so that a path or a name can still be copied."""
    cuts, used = [], 0
    for word in re.finditer(r"\s*(\S+)", line.plain):
        if used and used + cell_len(word[0]) > width:
            cuts.append(word.start(1))
            used = indent + cell_len(word[1])
        else:
            used += cell_len(word[0])
    parts = list(line.divide(cuts))
    for part in parts:
        part.rstrip()
    return parts
