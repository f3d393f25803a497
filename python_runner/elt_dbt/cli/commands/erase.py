"""The command that makes a history forget."""

from functools import partial

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag
from elt_dbt.cli.output.erase import print_erased, print_erasure
from elt_dbt.cli.output.terminal import confirm, progress_bar
from elt_dbt.commands.rewrite.erase_result import EraseRequest, EraseResult
from elt_dbt.project import InternalProject
from elt_dbt.values.times import parse_as_of


@command(
    "\b\nExamples:\n  elt-dbt erase shop_customers --key 7\n"
    "  elt-dbt erase shop_orders --key customer_id=7 --columns address,phone"
)
def erase(
    project: InternalProject,
    table: Table,
    key: list[str] | None = flag(
        "--key -k [COLUMN=]VALUE", "These rows, as for show. Default: all rows."
    ),
    columns: list[str] | None = flag("--columns A,B", "Blank only these, and keep the rows."),
    before: str | None = flag("--before TS", "Only the versions that began before this time."),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Remove rows or values from a history and all its copies."""

    def agree(planned: EraseResult) -> bool:
        print_erasure(planned, stderr=json)
        return yes or confirm("Erase them? This cannot be undone.")

    # A flag that a script has left empty must not widen the erasure.
    names = [name.strip() for each in columns or () for name in each.split(",")]
    time = None if before is None else parse_as_of(before, "--before")
    request = EraseRequest(key or (), names, time)
    result = project.erase(table, request, reason, agree, partial(progress_bar, "searching"))
    finish(result, json, print_erased)
