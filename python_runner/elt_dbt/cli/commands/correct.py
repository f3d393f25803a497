"""The command that mends a history's values."""

from typing import Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag, typed, typed_key
from elt_dbt.cli.output.rewrite import asking, print_rewrite
from elt_dbt.project import Project


@command("Example: elt-dbt correct shop_orders --key 42 --from 2024-01-02 --set price=9.90")
def correct(
    project: Project,
    table: Table,
    start: Annotated[
        str, typer.Option("--from", metavar="TS", help="Since when the value was wrong.")
    ],
    end: str | None = flag("--to TS", "Until when. Default: it is still wrong."),
    key: list[str] | None = flag(
        "--key -k [COLUMN=]VALUE", "The row. Repeat it for several columns or rows."
    ),
    values: list[str] | None = flag(
        "--set COLUMN=VALUE", "The right value, or NULL. Repeat it for several columns."
    ),
    texts: list[str] | None = flag("--set-text COLUMN=TEXT", "The same, where NULL is a word."),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Mend a value that was wrong for a while."""
    result = project.correct(
        table,
        key=typed_key(key),
        values=typed({"--set": values, "--set-text": texts}),
        start=start,
        end=end,
        reason=reason,
        confirm=asking("Correct it?", yes=yes, json=json),
    )
    finish(result, json, print_rewrite)
