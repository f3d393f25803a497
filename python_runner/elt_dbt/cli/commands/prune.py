"""`elt-dbt prune`: its flags and help text."""

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag
from elt_dbt.cli.output.rewrite import asking, print_rewrite
from elt_dbt.project import Project


@command("Example: elt-dbt prune shop_orders --before 7y")
def prune(
    project: Project,
    table: Table,
    before: str | None = flag(
        "--before TS",
        "Remove the versions that had ended by this time. It may also be an age, such as 7y.",
    ),
    ignored: bool = flag("--ignored", "Merge the versions that differ only in ignored columns."),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Remove old versions from a history.

    It shows how many versions would be removed, and asks first. Pruning cannot be undone.
    """
    agree = asking("Prune it? This cannot be undone.", yes=yes, json=json)
    result = project.prune(table, before=before, ignored=ignored, reason=reason, confirm=agree)
    finish(result, json, print_rewrite)
