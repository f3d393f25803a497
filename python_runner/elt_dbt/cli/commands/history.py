"""The commands that look at a history, check it or mend it."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import AsOf, Exclude, Json, Select, Table, Yes, flag, typed_key
from elt_dbt.cli.output import history
from elt_dbt.cli.output.show import document, print_shown
from elt_dbt.cli.output.terminal import confirm, print_json, print_problems, progress_bar
from elt_dbt.commands.undo import UndoResult
from elt_dbt.errors import ConfigError
from elt_dbt.names import counted
from elt_dbt.project import Project

_USUAL_LIMIT = 20


@command("Example, as a monitor: elt-dbt status --max-age 26h")
def status(
    project: Project,
    max_age: str | None = flag(
        "--max-age AGE", "Exit 1 if a last load is older, such as 26h or 2d."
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
        "--key -k [COLUMN=]VALUE", "Tell this row's story. Repeat it for several columns or rows."
    ),
    as_of: AsOf = None,
    start: str | None = flag("--from TS", "Show what differs from this time on."),
    end: str | None = flag("--to TS", "Up to this time. Default: now."),
    columns: list[str] | None = flag("--columns A,B", "Only these columns, and the key."),
    limit: int | None = flag(
        "--limit N",
        f"So many rows, or changes of each kind. Default: {_USUAL_LIMIT}; all with -o.",
        min=1,
        max=10**9,
    ),
    output: Path | None = flag("--output -o FILE", "Write a .csv or .parquet file."),
    json: Json = False,
) -> None:
    """Show a row's story, a table at a time, or what changed."""
    with progress_bar("reading"):
        shown = project.show(
            table,
            key=typed_key(key),
            as_of=as_of,
            start=start,
            end=end,
            columns=_names(columns),
            limit=limit or (None if output else _USUAL_LIMIT),
            output=output,
        )
    finish(shown, json, print_shown, document)


@command("Example: elt-dbt verify --source --select shop_orders_hist")
def verify(
    project: Project,
    source: bool = flag("--source", "Also compare the open rows with the source."),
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
    batch: str | None = flag("--batch ID", "This batch's loads. Its first characters are enough."),
    yes: Yes = False,
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Take back the latest load.

    That is the latest of each selected table or, with no --select, the newest batch.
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
        typer.Option("--from", metavar="OLD", help="A snapshot of this project, or schema.table."),
    ],
    valid_from: str | None = flag(
        "--valid-from COLUMN", "When a version began. Default: dbt's or dlt's."
    ),
    valid_to: str | None = flag("--valid-to COLUMN", "When it ended."),
    open_end: str | None = flag(
        "--open-end TS", "The end of open rows, if not NULL, 2999 or later."
    ),
    inclusive_end: str | None = flag(
        "--inclusive-end UNIT",
        "Ends are the last day, second, millisecond or microsecond of a version.",
    ),
    allow_gaps: bool = flag("--allow-gaps", "Accept ends that only look inclusive."),
    timezone: str | None = flag(
        "--timezone ZONE", "The zone of its times, such as Europe/Berlin. Default: UTC."
    ),
    deleted: str | None = flag("--deleted COLUMN", "A flag on rows that only record a delete."),
    drop: list[str] | None = flag("--drop A,B", "Leave these columns out."),
    rename: list[str] | None = flag(
        "--rename OLD=NEW", "A column that the source calls otherwise."
    ),
    json: Json = False,
) -> None:
    """Take over a dbt snapshot, or another tool's history."""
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
