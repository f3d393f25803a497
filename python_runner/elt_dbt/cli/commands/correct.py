"""`elt-dbt correct`: its flags and help text."""

from typing import Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag, typed, typed_key
from elt_dbt.cli.output.rewrite import asking, print_rewrite
from elt_dbt.project import Project


@command("\b\nExample:\n  elt-dbt correct shop_orders --key 42 --from 2024-01-02 --set price=9.90")
def correct(
    project: Project,
    table: Table,
    start: Annotated[
        str, typer.Option("--from", metavar="TS", help="The time from which the value was wrong.")
    ],
    end: str | None = flag(
        "--to TS", "The time until which it was wrong. Default: it is still wrong."
    ),
    key: list[str] | None = flag(
        "--key -k [COLUMN=]VALUE",
        "The key of the row to correct. Repeat it for a composite key or for several rows.",
    ),
    values: list[str] | None = flag(
        "--set COLUMN=VALUE", "The right value, or NULL. Repeat it for several columns."
    ),
    texts: list[str] | None = flag(
        "--set-text COLUMN=TEXT", "Like --set, but NULL means the text 'NULL'."
    ),
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Correct a value in a history for a period of time.

    It shows how many versions would be replaced, and asks before it changes anything.
    """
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
