"""The command that shortens a history."""

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag
from elt_dbt.cli.output.rewrite import asking, print_rewrite
from elt_dbt.project import InternalProject
from elt_dbt.values.times import parse_as_of


@command("Example: elt-dbt prune shop_orders --before 2019-01-01")
def prune(
    project: InternalProject,
    table: Table,
    before: str = flag("--before TS", "Remove the versions that had ended by this time."),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Remove old versions from a history."""
    agree = asking("Prune it? This cannot be undone.", yes=yes, json=json)
    finish(
        project.prune(table, parse_as_of(before, "--before"), reason, agree), json, print_rewrite
    )
