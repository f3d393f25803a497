"""The command that prepares a source for capture."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Yes, flag
from elt_dbt.cli.output.capture import print_capture, print_sql
from elt_dbt.cli.output.terminal import confirm
from elt_dbt.errors import ConfigError
from elt_dbt.project import InternalProject

if TYPE_CHECKING:
    from elt_dbt.commands.capture import Action, CaptureResult


@command("Example: elt-dbt capture app --setup --target prod")
def capture(
    project: InternalProject,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A PostgreSQL source of elt.yml.")
    ],
    setup: bool = flag("--setup", "Run the SQL that is still needed."),
    drop: bool = flag("--drop", "Remove the slot and all else that --setup made."),
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Show, set up or end the capture of a source's changes."""
    if setup and drop:
        raise ConfigError("--setup and --drop exclude each other. Give one.")
    action: Action = "setup" if setup else "drop" if drop else None

    def agree(found: "CaptureResult") -> bool:
        print_sql(found, stderr=json)
        loss = " The changes that have not landed are lost." * drop
        return yes or confirm(f"Run this SQL on {found.source}?{loss}")

    result = project.capture(source, action, agree)
    finish(result, json, lambda found: print_capture(found, action), asdict)
