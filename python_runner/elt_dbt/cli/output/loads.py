"""What run, backfill and plan print."""

from collections.abc import Sequence

from elt_dbt.cli.output.rows import print_changes
from elt_dbt.cli.output.terminal import STYLES, print_table, say, spell_count, tally
from elt_dbt.results import COUNTS, PlanResult, RunResult, TablePlan, TableResult
from elt_dbt.values.times import spell_time

_MOST_COLUMNS = 5
_MOST_DETAILED = 10  # tables with sample rows, so that a plan of hundreds stays readable


def print_run(result: RunResult) -> None:
    if not result.tables:
        return
    _print_counts(result.tables, with_seconds=True)
    for table in result.tables:
        if table.message:
            say(f"{table.name}: {table.message}", _message_style(table))
    say(f"{tally(result.tables)}, as of {spell_time(result.as_of)}.")


def print_plan(result: PlanResult) -> None:
    if not result.tables:
        return
    _print_counts(result.tables, with_seconds=False)
    sampled = sorted((t for t in result.tables if t.samples), key=_rows_touched, reverse=True)
    detailed = {table.name for table in sampled[:_MOST_DETAILED]}
    for table in result.tables:
        if table.message or table.name in detailed:
            say()
            say(table.name, "bold")
            print_details(table, with_samples=table.name in detailed)
    say()
    if len(sampled) > len(detailed):
        say(
            f"Rows are shown for the {len(detailed)} tables that change most. Use --select to see"
            " the others."
        )
    say(f"{tally(result.tables)}, as of {spell_time(result.as_of)}. Nothing was changed.")


def print_details(table: TablePlan, with_samples: bool = True) -> None:
    if table.message:
        say(f"  {table.message}", _message_style(table), indent=2)
    if table.columns:
        most = [f"{name} ({rows:,})" for name, rows in list(table.columns.items())[:_MOST_COLUMNS]]
        more = f", and {len(table.columns) - len(most)} more" * (len(table.columns) > len(most))
        say(f"  Changed most: {', '.join(most)}{more}", indent=4)
    if with_samples:
        print_changes(table.samples, indent=2)


def _print_counts(tables: Sequence[TableResult], with_seconds: bool) -> None:
    counts = [[getattr(table, name) for name in COUNTS] for table in tables]
    rows = [
        [table.name, table.status, *map(spell_count, numbers), f"{table.seconds:.1f}"]
        for table, numbers in zip(tables, counts, strict=True)
    ]
    totals = [f"{sum(filter(None, column)):,}" for column in zip(*counts, strict=True)]
    lines = [["Table", "Status", *map(str.title, COUNTS), "Seconds"], *rows]
    lines += [["Total", "", *totals, ""]] * (with_seconds or len(rows) > 1)
    header, *body = (line if with_seconds else line[:-1] for line in lines)
    print_table(header, body, first_number=2, spare=["Seconds"] * with_seconds + ["Identical"])


def _rows_touched(table: TableResult) -> int:
    return sum(filter(None, [table.new, table.changed, table.deleted]))


def _message_style(table: TableResult) -> str:
    return "" if STYLES[table.status] == "green" else STYLES[table.status]
