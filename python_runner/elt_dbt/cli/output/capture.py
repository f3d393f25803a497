"""What capture prints."""

from collections import Counter
from typing import TYPE_CHECKING

from rich import filesize

from elt_dbt.cli.output.terminal import say
from elt_dbt.names import counted, first_of

if TYPE_CHECKING:
    from elt_dbt.commands.capture import Action, CaptureResult


def print_capture(result: "CaptureResult", action: "Action") -> None:
    if result.errors:
        return
    if action and not result.done:
        say("Nothing was changed.")
    elif action == "drop":
        say(f"The slot and the publication {result.slot} are gone. The histories stay.")
    else:
        _print_slot(result)
        _print_tables(result)
        if result.sql:
            print_sql(result)
            way = "--setup" if result.tables else "--drop"
            say(f"To run it: elt-dbt capture {result.source} {way} --target {result.target}")
        elif action:
            say(
                "Capture is set up. The next run reads each new table whole, and from then on"
                " reads its changes from the log."
            )


def print_sql(result: "CaptureResult", stderr: bool = False) -> None:
    say(f"-- For the database of {result.source}:", stderr=stderr)
    for step in result.sql:
        statements = ["begin", *step, "commit"] if step[1:] else step
        say(" ".join(f"{statement};" for statement in statements), stderr=stderr)


def _print_slot(result: "CaptureResult") -> None:
    slot = f"The slot {result.slot}, for the target {result.target},"
    if result.slot_status == "ok":
        lag, held = (
            filesize.decimal(result.lag_bytes or 0),
            filesize.decimal(result.held_bytes or 0),
        )
        say(f"{slot} is {lag} behind, and holds back {held} of log.")
    else:
        state = "does not exist" if result.slot_status == "missing" else "was invalidated"
        say(f"{slot} {state}.{' The next run makes it.' * (not result.sql)}")


def _print_tables(result: "CaptureResult") -> None:
    statuses = Counter(table.status for table in result.tables)
    if statuses["captured"] or not statuses:
        say(f"Captured: {counted(statuses['captured'], 'table')}.")
    if waiting := [table.name for table in result.tables if table.status == "needs_setup"]:
        say(f"Not set up yet: {first_of(waiting, 5)}.", "yellow")
    for table in result.tables:
        if table.message:
            say(f"{table.name}: {table.message}")
