"""What status, undo, verify and adopt print."""

from collections import Counter
from datetime import datetime

from rich.text import Text

from elt_dbt.cli.output.loads import print_details
from elt_dbt.cli.output.rows import spell_key
from elt_dbt.cli.output.terminal import STYLES, print_table, say, spell_count, tally
from elt_dbt.commands.status import StatusResult, TableStatus
from elt_dbt.commands.undo import TableUndo, UndoResult
from elt_dbt.names import counted, first_of
from elt_dbt.results import AdoptResult, VerifyResult
from elt_dbt.values.times import spell_age, spell_time


def print_status(result: StatusResult, max_age: str | None) -> None:
    rows = [
        [t.name, _shown_status(t), _minute(t.as_of), spell_age(t.age_seconds) or "-", *_counts(t)]
        for t in result.tables
    ]
    header = ["Table", "Status", "Last load (UTC)", "Age", "New", "Changed", "Deleted"]
    print_table(header, rows, first_number=3, spare=["Last load (UTC)"])
    for table in result.tables:
        if table.message and table.status in ("refused", "failed", "missing", "erasing"):
            say(f"{table.name}: {table.message}", STYLES[table.status])
        if table.complete_from:
            say(f"{table.name} is pruned, and complete from {spell_time(table.complete_from)} on.")
    statuses = Counter(map(_shown_status, result.tables))
    say(", ".join(f"{count} {status}" for status, count in statuses.most_common()) + ".")
    if stale := [table.name for table in result.tables if table.stale]:
        say(f"Not loaded within {max_age}: {first_of(stale, 5)}.", "red")


def print_undo_plan(plan: UndoResult, stderr: bool) -> None:
    rows = [
        [t.name, _minute(t.as_of), _minute(t.back_to, "no load"), *_counts(t)] for t in plan.tables
    ]
    header = ["Table", "Takes back (UTC)", "Goes back to", "New", "Changed", "Deleted"]
    print_table(header, rows, first_number=3, spare=["Goes back to"], stderr=stderr)
    for table in plan.tables:
        if table.message and table.status == "planned":
            say(f"{table.name}: {table.message}", stderr=stderr)
    for warning in plan.warnings:
        say(warning, "yellow", stderr=stderr)


def print_undo(result: UndoResult) -> None:
    for table in result.tables:
        if table.status in ("refused", "failed"):
            say(f"{table.name}: {table.message}", "red")
    if not (undone := [table for table in result.tables if table.status == "undone"]):
        say("Nothing was undone.")
        return
    say(f"Took back {counted(len(undone), 'load')}. The removed versions are kept in:")
    for name in (name for table in undone for name in table.kept_in):
        say(f"  {name}")
    say("The source was not changed, so the next run loads whatever it holds then.")


def print_verdicts(result: VerifyResult) -> None:
    for table in result.tables:
        if table.status == "ok" and not table.message:
            continue
        say(Text.assemble((table.name, "bold"), "  ", (table.status, STYLES[table.status])))
        for problem in table.problems:
            say(f"  {problem.message}", indent=2)
            more = [f"and {problem.count - len(problem.keys):,} more"] * (
                0 < len(problem.keys) < problem.count
            )
            for line in [*map(spell_key, problem.keys), *more]:
                say(f"    {line}", indent=6)
        if table.message:
            say(f"  {table.message}", indent=2)
    say(f"{counted(len(result.tables), 'table')}: {tally(result.tables)}.")
    statuses = {table.status for table in result.tables}
    if "damaged" in statuses:
        say(
            "Something other than a load has changed the damaged tables. Inspect the rows with"
            " elt-dbt show --key, then restore from a backup or the lake's archive."
        )
    if any(table.status == "differs" and not table.message for table in result.tables):
        say("If the source has simply changed since the last load, elt-dbt run catches up.")


def print_adoption(result: AdoptResult) -> None:
    if not result.ok or not result.as_of or not (plan := result.next_load):
        say(f"{result.name}: {result.message}", "red")
        say("Nothing was adopted.")
        return
    say(f"{result.name}: {result.message}")
    say(f"Open rows: {result.open_rows:,}. Last change: {spell_time(result.as_of)}.")
    if plan.status != "planned":
        say(f"The next load could not be planned ({plan.status}):", "yellow")
    elif plan.new or plan.changed or plan.deleted:
        say(
            f"Compared with those rows, the source has {plan.new:,} new, {plan.changed:,} changed"
            f" and {plan.deleted:,} deleted:"
        )
    else:
        say("The open rows equal the source, so the next load opens no version.")
    print_details(plan)
    if plan.new or plan.changed or plan.deleted:
        say(
            "The next run records these changes. If the source has not really changed this way,"
            " undo the adoption:"
        )
        say(f"  elt-dbt undo --select {result.name}")


def _shown_status(table: TableStatus) -> str:
    return "stale" if table.stale and STYLES[table.status] == "green" else table.status


def _counts(table: TableStatus | TableUndo) -> list[str]:
    return list(map(spell_count, [table.new, table.changed, table.deleted]))


def _minute(time: datetime | None, otherwise: str = "-") -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else otherwise
