"""The commands that look at a history, check it or mend it."""

import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from elt_dbt.cli.app import app
from elt_dbt.cli.output import upkeep
from elt_dbt.cli.output.terminal import print_json, print_problems, progress_bar, say
from elt_dbt.cli.shared import (
    AsOf,
    Exclude,
    Json,
    ProfilesDir,
    ProjectDir,
    Select,
    SelectorCommand,
    Target,
    Threads,
    Vars,
    open_project,
    reporting_errors,
)
from elt_dbt.commands.status import parse_age
from elt_dbt.commands.undo import UndoResult
from elt_dbt.errors import ConfigError
from elt_dbt.names import counted
from elt_dbt.values.times import parse_as_of
from elt_dbt.warehouse.selection import Selection

Table = Annotated[
    str, typer.Argument(metavar="TABLE", help="A history table, such as shop_orders_hist.")
]
_USUAL_LIMIT = 20


@app.command(cls=SelectorCommand, epilog="Example, as a monitor: elt-dbt status --max-age 26h")
def status(
    max_age: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Exit 1 if a last load is older, such as 26h or 2d."),
    ] = None,
    select: Select = None,
    exclude: Exclude = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show each table's last load, its age, and any refusal."""
    with reporting_errors(json):
        age = None if max_age is None else parse_age(max_age)
        project = open_project(project_dir, profiles_dir, target, variables, threads)
        result = project.status(Selection(select or (), exclude or ()), age)
    print_json(asdict(result)) if json else upkeep.print_status(result, max_age)
    raise typer.Exit(0 if result.ok else 1)


@app.command(
    epilog="\b\nExamples:\n  elt-dbt show shop_orders --key 42\n"
    "  elt-dbt show shop_orders --as-of 2024-01-31\n"
    "  elt-dbt show shop_orders --from 2024-01-01 --to 2024-02-01 -o january.csv"
)
def show(
    table: Table,
    key: Annotated[
        list[str] | None,
        typer.Option(
            "--key",
            "-k",
            metavar="[COLUMN=]VALUE",
            help="Tell this row's story. Repeat it for several columns or rows.",
        ),
    ] = None,
    as_of: AsOf = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="TS", help="Show what differs from this time on."),
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TS", help="Up to this time. Default: now.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these columns, and the key.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**9,
            metavar="N",
            show_default=False,
            help=f"So many rows, or changes of each kind. Default: {_USUAL_LIMIT}; all with -o.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a .csv or .parquet file."),
    ] = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show a row's story, a table at a time, or what changed."""
    from elt_dbt.cli.output.show import document, print_shown
    from elt_dbt.commands.show.command import Question
    from elt_dbt.commands.show.export import check_path  # Arrow is slow to import

    with reporting_errors(json):
        question = Question(
            keys=key or (),
            as_of=_time(as_of, "--as-of"),
            start=_time(start, "--from"),
            end=_time(end, "--to"),
            columns=_names(columns),
            limit=limit or (None if output else _USUAL_LIMIT),
        )
        path = output and check_path(output)
        project = open_project(project_dir, profiles_dir, target, variables, threads)
        with progress_bar("reading"):
            shown = project.show(table, question, path)
    print_json(document(shown)) if json else print_shown(shown)


@app.command(
    cls=SelectorCommand, epilog="Example: elt-dbt verify --source --select shop_orders_hist"
)
def verify(
    source: Annotated[
        bool, typer.Option("--source", help="Also compare the open rows with the source.")
    ] = False,
    select: Select = None,
    exclude: Exclude = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Check histories, dimensions and the lake for damage."""
    with reporting_errors(json), progress_bar() as progress:
        project = open_project(project_dir, profiles_dir, target, variables, threads)
        result = project.verify(Selection(select or (), exclude or ()), source, progress)
    print_json(asdict(result)) if json else upkeep.print_verdicts(result)
    raise typer.Exit(0 if result.ok else 1)


@app.command(cls=SelectorCommand, epilog="Example: elt-dbt undo --select shop_orders_hist")
def undo(
    batch: Annotated[
        str | None,
        typer.Option(metavar="ID", help="This batch's loads. Its first characters are enough."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    select: Select = None,
    exclude: Exclude = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Take back the latest load.

    That is the latest of each selected table or, with no --select, the newest batch.
    """

    def agree(plan: UndoResult) -> bool:
        upkeep.print_undo_plan(plan, stderr=json)
        return yes or _confirm(f"Take back {counted(len(plan.tables), 'load')}?")

    with reporting_errors(json):
        project = open_project(project_dir, profiles_dir, target, variables, threads)
        result = project.undo(Selection(select or (), exclude or ()), batch, agree)
    print_json({"tables": asdict(result)["tables"]}) if json else upkeep.print_undo(result)
    print_problems(result.warnings if any(t.status == "undone" for t in result.tables) else ())
    raise typer.Exit(0 if result.ok else 1)


@app.command(
    epilog="\b\nExamples:\n  elt-dbt adopt shop_orders --from orders_snapshot\n"
    "  elt-dbt adopt shop_orders --from dlt_data.orders\n"
    "  elt-dbt adopt shop_orders --from old.orders --valid-from dt1 --valid-to dt2"
)
def adopt(
    table: Table,
    old: Annotated[
        str,
        typer.Option("--from", metavar="OLD", help="A snapshot of this project, or schema.table."),
    ],
    valid_from: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="When a version began. Default: dbt's or dlt's."),
    ] = None,
    valid_to: Annotated[str | None, typer.Option(metavar="COLUMN", help="When it ended.")] = None,
    open_end: Annotated[
        str | None,
        typer.Option(metavar="TS", help="The end of open rows, if not NULL, 2999 or later."),
    ] = None,
    inclusive_end: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT",
            help="Ends are the last day, second, millisecond or microsecond of a version.",
        ),
    ] = None,
    allow_gaps: Annotated[
        bool, typer.Option("--allow-gaps", help="Accept ends that only look inclusive.")
    ] = False,
    timezone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE", help="The zone of its times, such as Europe/Berlin. Default: UTC."
        ),
    ] = None,
    deleted: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A flag on rows that only record a delete.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Leave these columns out.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="A column that the source calls otherwise."),
    ] = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Take over a dbt snapshot, or another tool's history."""
    from elt_dbt.commands.adopt.old_table import OldTable

    with reporting_errors(json), progress_bar() as progress:
        if unpaired := [pair for pair in _names(rename) if "=" not in pair]:
            raise ConfigError(f"--rename is {unpaired[0]}. Write it as OLD=NEW.")
        described = OldTable(
            old,
            valid_from,
            valid_to,
            _time(open_end, "--open-end"),
            inclusive_end and inclusive_end.lower().removesuffix("s"),
            "UTC" if (timezone or "").upper() == "UTC" else timezone,
            deleted,
            _names(drop),
            dict(pair.partition("=")[::2] for pair in _names(rename)),
            allow_gaps,
        )
        project = open_project(project_dir, profiles_dir, target, variables, threads)
        result = project.adopt(table, described, progress)
    print_json(asdict(result)) if json else upkeep.print_adoption(result)
    raise typer.Exit(0 if result.ok else 1)


def _time(text: str | None, flag: str) -> datetime | None:
    return None if text is None else parse_as_of(text, flag)


def _names(lists: list[str] | None) -> list[str]:
    return [name.strip() for names in lists or () for name in names.split(",") if name.strip()]


def _confirm(question: str) -> bool:
    """On standard error, so that it is seen when the output is piped."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        say("No answer came. In a script, give --yes.", stderr=True)
    return answer.strip().lower() in ("y", "yes")
