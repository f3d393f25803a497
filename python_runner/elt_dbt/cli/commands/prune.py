"""The command that shortens a history."""

from datetime import UTC, datetime

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag
from elt_dbt.cli.output.rewrite import asking, print_rewrite
from elt_dbt.commands.rewrite.prune import Pruning, parse_before
from elt_dbt.project import InternalProject


@command("Example: elt-dbt prune shop_orders --before 7y")
def prune(
    project: InternalProject,
    table: Table,
    before: str | None = flag(
        "--before TS", "Remove the versions that had ended by this time, or an age such as 7y."
    ),
    ignored: bool = flag("--ignored", "Merge the versions that differ only in ignored columns."),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Remove old versions from a history."""
    pruning = Pruning(None if before is None else parse_before(before, datetime.now(UTC)), ignored)
    agree = asking("Prune it? This cannot be undone.", yes=yes, json=json)
    finish(project.prune(table, pruning, reason, agree), json, print_rewrite)
