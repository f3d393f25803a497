"""`status`, `show`, `verify`, `undo` and `adopt`: their flags and help text."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Exclude, Json, Select, Table, Yes, flag, typed_key
from elt_dbt.cli.output import history
from elt_dbt.cli.output.show import document, print_shown
from elt_dbt.cli.output.terminal import confirm, print_json, print_problems, progress_bar
from elt_dbt.commands.undo import UndoResult
from elt_dbt.errors import ConfigError
from elt_dbt.names import counted
from elt_dbt.project import Project

_DEFAULT_LIMIT = 20


@command("Example, as a monitor: elt-dbt status --max-age 26h")
def status(
    project: Project,
    max_age: str | None = flag(
        "--max-age AGE", "Exit with 1 if a table's last load is older than this, such as 26h or 2d."
    ),
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Show each table's last load, its age, and any refusal."""
    result = project.status(max_age=max_age, select=select or (), exclude=exclude or ())
    finish(result, json, partial(history.print_status, max_age=max_age))


@command(
    "\b\nExamples:\n  elt-dbt show shop_orders --key 42\n"
    "  elt-dbt show shop_orders --as-of 2024-01-31\n"
    "  elt-dbt show shop_orders --from 2024-01-01 --to 2024-02-01 -o january.csv"
)
def show(
    project: Project,
    table: Table,
    key: list[str] | None = flag(
        "--key -k [COLUMN=]VALUE",
        "Show only the rows with this value. Repeat it for several columns or rows.",
    ),
    as_of: str | None = flag(
        "--as-of TS",
        "Show the rows as they were at this ISO date or time, in UTC unless it has a zone.",
    ),
    start: str | None = flag("--from TS", "Show what differs between this time and --to."),
    end: str | None = flag("--to TS", "The end of the period that --from starts. Default: now."),
    columns: list[str] | None = flag("--columns A,B", "Show only these columns and the key."),
    limit: int | None = flag(
        "--limit N",
        f"Show at most N rows, or N changes of each kind. Default: {_DEFAULT_LIMIT}, or no limit"
        " with --output.",
        min=1,
        max=10**9,
    ),
    output: Path | None = flag("--output -o FILE", "Write the result to a .csv or .parquet file."),
    json: Json = False,
) -> None:
    """Show a row's versions, a table as of a time, or what changed.

    With --key alone, it lists the versions of those rows. With --from, it compares two times.
    Otherwise it prints the table as it is now, or as it was at --as-of.
    """
    with progress_bar("reading"):
        shown = project.show(
            table,
            key=typed_key(key),
            as_of=as_of,
            start=start,
            end=end,
            columns=_names(columns),
            limit=limit or (None if output else _DEFAULT_LIMIT),
            output=output,
        )
    finish(shown, json, print_shown, document)


@command("Example: elt-dbt verify --source --select shop_orders_hist")
def verify(
    project: Project,
    source: bool = flag("--source", "Also compare each history's open versions with its source."),
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Check histories, dimensions and the lake for damage."""
    with progress_bar() as progress:
        result = project.verify(
            source=source, select=select or (), exclude=exclude or (), progress=progress
        )
    finish(result, json, history.print_verdicts)


@command("Example: elt-dbt undo --select shop_orders_hist")
def undo(
    project: Project,
    batch: str | None = flag(
        "--batch ID", "Undo the loads of this batch. The first few characters of its id are enough."
    ),
    yes: Yes = False,
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Undo the latest load.

    With --select, it undoes the latest load of each selected history. Without it, it undoes every
    load of the newest batch. It lists the loads and asks first.
    """

    def agree(plan: UndoResult) -> bool:
        history.print_undo_plan(plan, stderr=json)
        return yes or confirm(f"Take back {counted(len(plan.tables), 'load')}?")

    result = project.undo(batch=batch, select=select or None, exclude=exclude or (), confirm=agree)
    print_json({"tables": asdict(result)["tables"]}) if json else history.print_undo(result)
    print_problems(result.warnings if any(t.status == "undone" for t in result.tables) else ())
    raise typer.Exit(0 if result.ok else 1)


@command(
    "\b\nExamples:\n  elt-dbt adopt shop_orders --from orders_snapshot\n"
    "  elt-dbt adopt shop_orders --from dlt_data.orders\n"
    "  elt-dbt adopt shop_orders --from old.orders --valid-from dt1 --valid-to dt2"
)
def adopt(
    project: Project,
    table: Table,
    old: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="OLD",
            help="The table to adopt: a snapshot of this project, or schema.table.",
        ),
    ],
    valid_from: str | None = flag(
        "--valid-from COLUMN",
        "The column with each version's start. Not needed for a table of dbt or dlt.",
    ),
    valid_to: str | None = flag("--valid-to COLUMN", "The column with each version's end."),
    open_end: str | None = flag(
        "--open-end TS",
        "The end that marks a version as current. Not needed for NULL, or the year 2999 or later.",
    ),
    inclusive_end: str | None = flag(
        "--inclusive-end UNIT",
        "For ends that are inclusive, the step to the next version's start: day, second,"
        " millisecond or microsecond.",
    ),
    allow_gaps: bool = flag(
        "--allow-gaps", "Accept short gaps between versions, which look like inclusive ends."
    ),
    timezone: str | None = flag(
        "--timezone ZONE", "The old table's time zone, such as Europe/Berlin. Default: UTC."
    ),
    deleted: str | None = flag(
        "--deleted COLUMN", "The column that flags rows which only record a delete."
    ),
    drop: list[str] | None = flag("--drop A,B", "Leave these columns out."),
    rename: list[str] | None = flag(
        "--rename OLD=NEW", "Match a column of the old table to its name in the source."
    ),
    json: Json = False,
) -> None:
    """Start a history from a dbt snapshot or another SCD2 table.

    It copies the old table's versions into the history. The old table is only read.
    """
    if unpaired := [pair for pair in _names(rename) if "=" not in pair]:
        raise ConfigError(f"--rename is {unpaired[0]}. Write it as OLD=NEW.")
    with progress_bar() as progress:
        result = project.adopt(
            table,
            from_table=old,
            valid_from=valid_from,
            valid_to=valid_to,
            open_end=open_end,
            inclusive_end=inclusive_end,
            timezone=timezone,
            deleted=deleted,
            drop=_names(drop),
            rename=dict(pair.partition("=")[::2] for pair in _names(rename)),
            allow_gaps=allow_gaps,
            progress=progress,
        )
    finish(result, json, history.print_adoption)


def _names(lists: list[str] | None) -> list[str]:
    return [name.strip() for names in lists or () for name in names.split(",") if name.strip()]
