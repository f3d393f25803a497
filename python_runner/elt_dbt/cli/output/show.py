"""What show prints."""

from dataclasses import asdict
from datetime import datetime, time
from itertools import accumulate, groupby
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from elt_dbt.cli.output.rows import (
    change_lines,
    print_changes,
    spell,
    spell_key,
    value_line,
    value_lines,
)
from elt_dbt.cli.output.terminal import print_table, say, screen_width, visible
from elt_dbt.commands.show.result import ExportedFile, RowCorrection, RowEvent, ShowResult
from elt_dbt.names import counted, first_of

_STYLES = {
    "new": "green",
    "returned": "green",
    "changed": "yellow",
    "deleted": "red",
    "earlier": "dim",
}
_WIDEST_CELL = 28
_FOR_MORE = "For more, use --limit or --output."


def document(shown: ShowResult) -> dict[str, Any]:
    view = shown._display.view
    found = {name: getattr(shown, name) for name in ("table", "key", "columns", "total")}
    if view == "changes":
        found |= {"from": shown.start, "to": shown.end, **_counts(shown)}
    elif view == "rows":
        found["as_of"] = shown.as_of
    if shown.complete_from:
        found["complete_from"] = shown.complete_from
    if shown.export:
        return found | {"export": asdict(shown.export)}
    name = {"story": "events", "rows": "rows", "changes": "changes"}[view]
    names = [name, "corrections"] if shown.corrections else [name]
    return found | {name: asdict(shown)[name] for name in names}


def _counts(shown: ShowResult) -> dict[str, int]:
    counts = {"new": shown.new, "changed": shown.changed, "deleted": shown.deleted}
    return {kind: count for kind, count in counts.items() if count is not None}


def print_shown(shown: ShowResult) -> None:
    views = {"story": _print_story, "rows": _print_rows, "changes": _print_difference}
    _print_export(shown.export) if shown.export else views[shown._display.view](shown)
    if _reaches_pruned_past(shown):
        since = _at(shown.complete_from)
        say(f"Earlier versions were pruned. The history is complete from {since} on.", "yellow")


def _reaches_pruned_past(shown: ShowResult) -> bool:
    since, time = shown.complete_from, shown.as_of or shown.start
    return bool(since and (time < since if time else shown._display.view == "story"))


def _print_export(export: ExportedFile) -> None:
    say(f"Wrote {counted(export.rows, 'row')} to {export.path}.")
    if export.guarded:
        say(
            f"A spreadsheet would run {counted(export.guarded, 'value')} as a formula, so each has"
            " a ' in front. Parquet keeps them as they are."
        )
    for name in export.as_text:
        say(f"Column {name} is written as text, since no other type keeps all its values exact.")


def _print_story(shown: ShowResult) -> None:
    if not shown.events:
        verb = "has no version of" if shown.complete_from else "has never had"
        say(f"{shown.table} {verb} a row{_asked(shown)}.")
        return
    times = _spell_times({event.at for event in shown.events})
    steps = [(event, _start(event, times[event.at]), _details(event)) for event in shown.events]
    widest = max(len(start) + line.cell_len for _, start, lines in steps for line in lines)
    is_stacked = widest > (screen_width() or widest)
    for place, (key, story) in enumerate(groupby(steps, lambda step: spell_key(step[0].key))):
        if place:
            say()
        say(f"{shown.table}, {key}" if key else shown.table + _asked(shown), "bold")
        for _, start, lines in story:
            _print_step(start, lines, is_stacked)
        for each in shown.corrections:
            if spell_key(each.key) == key:
                _print_correction(each)
    _print_other_key(shown)
    versions = sum(event.change != "deleted" for event in shown.events)
    if versions < shown.total:
        say(f"{versions:,} of {counted(shown.total, 'version')}. {_FOR_MORE}")


def _print_correction(each: RowCorrection) -> None:
    span = f"from {_at(each.start)} " + (f"to {_at(each.end)}" if each.end else "on")
    made = f"by {each.who} at {_at(each.corrected_at.replace(microsecond=0))}"
    reason = f": {each.reason}" if each.reason else "."
    say(f"Corrected {', '.join(each.columns)} {span}, {made}{reason}", "magenta", indent=2)


def _spell_times(moments: set[datetime]) -> dict[datetime, str]:
    """Formats times as dates, or to the second, unless two of them would then look the same."""
    if all(moment.time() == time.min for moment in moments):
        return {moment: str(moment.date()) for moment in moments}
    are_apart = len({moment.replace(microsecond=0) for moment in moments}) == len(moments)
    unit = "seconds" if are_apart else "microseconds"
    return {moment: moment.replace(tzinfo=None).isoformat(" ", unit) for moment in moments}


def _start(event: RowEvent, at: str) -> Text:
    word = "as of" if event.change == "earlier" else event.change
    return Text.assemble(at, "  ", (f"{word:<10}", _STYLES[event.change]))


def _details(event: RowEvent) -> list[Text]:
    if event.before and event.after:
        return change_lines(event.before, event.after, event.columns)
    row = event.after or ({} if event.key else event.before) or {}
    return value_lines(row, event.key) or [Text()]


def _print_step(start: Text, lines: list[Text], is_stacked: bool) -> None:
    """If `is_stacked`, the values go below their time, where they have the screen's full width."""
    indent = 4 if is_stacked else len(start)
    first, *others = [Text(), *filter(None, lines)] if is_stacked else lines
    for line in [start + first, *(Text(" " * indent) + other for other in others)]:
        line.rstrip()
        say(line, indent=indent + 2)


def _print_rows(shown: ShowResult) -> None:
    cells = {name: _cells(shown, name) for name in shown.columns}
    names = _fitting(shown, cells)
    if len(shown.rows) == 1 and names != shown.columns:
        for name, value in shown.rows[0].items():
            say(value_line(name, value), indent=2)
    elif shown.rows:
        header, *rows = map(list, zip(*(cells[name] for name in names), strict=True))
        print_table(header, rows)
        if hidden := [name for name in shown.columns if name not in names]:
            say(f"No room for {first_of(hidden, 8)}. Choose with --columns.", "dim")
    as_of, began = shown.as_of, shown._display.began
    total = f"{counted(shown.total, 'row')}{_asked(shown)} {_at(as_of, 'as of ')}."
    if began and as_of and as_of < began and not shown.complete_from:
        total += f" The history begins at {_at(began)}."
    is_cut = len(shown.rows) < shown.total
    say(f"{len(shown.rows):,} of {total} {_FOR_MORE}" if is_cut else total)


def _cells(shown: ShowResult, name: str) -> list[str]:
    """The cells of one column, starting with its header."""
    cells = [visible(name), *(spell(row[name]) for row in shown.rows)]
    if name in shown._display.numbers:
        width = max(map(cell_len, cells))
        return [" " * (width - cell_len(cell)) + cell for cell in cells]
    # Keys are never shortened, as users copy them into --key. Nor are columns they asked for.
    is_whole = name in shown.key or shown._display.are_columns_chosen or not screen_width()
    return cells if is_whole else list(map(_fitted, cells))


def _fitting(shown: ShowResult, cells: dict[str, list[str]]) -> list[str]:
    """The columns that fit on the screen. Columns that show only NULL are dropped first."""
    if not (width := screen_width()) or shown._display.are_columns_chosen:
        return shown.columns
    ranked = sorted(
        cells, key=lambda n: (n not in shown.key, all(row[n] is None for row in shown.rows))
    )
    ends = accumulate(max(map(cell_len, cells[name])) + 2 for name in ranked)
    kept = ranked[: max(1, sum(end - 2 <= width for end in ends))]
    return [name for name in shown.columns if name in kept]


def _fitted(cell: str) -> str:
    return set_cell_size(cell, _WIDEST_CELL - 3) + "..." if cell_len(cell) > _WIDEST_CELL else cell


def _print_difference(shown: ShowResult) -> None:
    span = f"from {_at(shown.start)} to {_at(shown.end)}"
    say(f"{shown.table}{_asked(shown)}, {span}", "bold")
    for kind, total in _counts(shown).items():
        changes = [change for change in shown.changes if change.change == kind]
        print_changes(changes, with_nulls=False)
        if total > len(changes):
            say(f"  and {total - len(changes):,} more {kind}", "dim")
    _print_other_key(shown)
    summary = ", ".join(f"{total:,} {kind}" for kind, total in _counts(shown).items())
    more = f" {_FOR_MORE}" * (len(shown.changes) < shown.total)
    say(f"{summary}.{more}" if shown.total else "No difference.")


def _print_other_key(shown: ShowResult) -> None:
    if shown._display.has_other_key:
        by = ", ".join(shown.key) or "all of their values"
        say(f"The table's key has changed since, so these rows are told apart by {by}.", "dim")


def _asked(shown: ShowResult) -> str:
    conditions = [
        f"{name} = " + " or ".join("NULL" if text == "NULL" else spell(text) for text in texts)
        for name, texts in shown._display.asked.items()
    ]
    return " with " + " and ".join(conditions) if conditions else ""


def _at(moment: datetime | None, word: str = "") -> str:
    if not moment:
        return "now"
    return f"{word}{str(moment.replace(tzinfo=None)).removesuffix(' 00:00:00')} UTC"
