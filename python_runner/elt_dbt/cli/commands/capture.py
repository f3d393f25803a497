"""`elt-dbt capture`: its flags and help text."""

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
        str, typer.Argument(metavar="SOURCE", help="The name of a PostgreSQL source in elt.yml.")
    ],
    setup: bool = flag("--setup", "Run the SQL that the source database still needs."),
    drop: bool = flag("--drop", "Remove the replication slot and all else that --setup created."),
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Check, set up or remove change data capture for PostgreSQL.

    Without --setup or --drop, it changes nothing. It reports the state of the replication slot
    and prints any SQL that is still needed.
    """
    if setup and drop:
        raise ConfigError("--setup and --drop exclude each other. Give only one of them.")
    action: Action = "setup" if setup else "drop" if drop else None

    def agree(found: "CaptureResult") -> bool:
        print_sql(found, stderr=json)
        loss = " Any changes that have not reached the lake will be lost." * drop
        return yes or confirm(f"Run this SQL on {found.source}?{loss}")

    result = project.capture(source, action, agree)
    finish(result, json, lambda found: print_capture(found, action))
