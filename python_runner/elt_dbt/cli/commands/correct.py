"""The command that mends a history's values."""

from typing import Annotated

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, Reason, Table, Yes, flag
from elt_dbt.cli.output.rewrite import asking, print_rewrite
from elt_dbt.project import InternalProject
from elt_dbt.values.times import parse_as_of


@command("Example: elt-dbt correct shop_orders --key 42 --from 2024-01-02 --set price=9.90")
def correct(
    project: InternalProject,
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
    from elt_dbt.commands.rewrite.correct import Correction  # Arrow is slow to import

    span = parse_as_of(start, "--from"), None if end is None else parse_as_of(end, "--to")
    correction = Correction(key or (), *span, values or (), texts or ())
    agree = asking("Correct it?", yes=yes, json=json)
    finish(project.correct(table, correction, reason, agree), json, print_rewrite)
