"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer
import yaml
from typer.core import TyperCommand

from elt_dbt.commands.shared.row_values import Typed
from elt_dbt.errors import ConfigError
from elt_dbt.project import InternalProject

ProjectDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder with dbt_project.yml.")
]
ProfilesDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder with profiles.yml.")
]
Target = Annotated[
    str | None, typer.Option("--target", "-t", metavar="NAME", help="The dbt target to use.")
]
Vars = Annotated[
    str | None,
    typer.Option("--vars", metavar="YAML", help="dbt variables, such as '{region: eu}'."),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many nodes or files to work on at once.")
]
Select = Annotated[
    list[str] | None,
    typer.Option("--select", "-s", metavar="NODES", help="Only these nodes, in dbt's syntax."),
]
Exclude = Annotated[list[str] | None, typer.Option(metavar="NODES", help="Leave out these nodes.")]
AsOf = Annotated[
    str | None,
    typer.Option(
        metavar="TS",
        help="The time to record the load under: an ISO date or time, in UTC unless it has a zone."
        " Default: now.",
    ),
]
AllowDeletes = Annotated[
    bool,
    typer.Option(
        "--allow-deletes", help="Accept an empty source, or more deletes than max_deleted allows."
    ),
]
AllowGaps = Annotated[
    bool,
    typer.Option("--allow-gaps", help="Load even if a history is missing earlier extracts."),
]
Full = Annotated[
    bool,
    typer.Option(
        "--full", help="Extract and compare every row, ignoring watermarks. Nothing is rebuilt."
    ),
]
FromTarget = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Load what was extracted into the lake for that target."),
]
Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="A history table, such as shop_orders_hist, shop_orders or orders."
    ),
]
Reason = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT", help="A note to record in the audit table. Put no personal data in it."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]


def flag(usage: str, help: str, **limits: Any) -> Any:
    """Declares a flag. `usage` is written as in --help: "--yes -y", or "--from TS" for a value."""
    names = [word for word in usage.split() if word.startswith("-")]
    value = next((word for word in usage.split() if word not in names), None)
    return typer.Option(None if value else False, *names, metavar=value, help=help, **limits)


def typed(words: dict[str, list[str] | None]) -> Typed:
    """Wraps the words of the given flags, to be parsed once the columns' types are known."""
    return Typed({name: given for name, given in words.items() if given})


def typed_key(words: list[str] | None) -> Typed:
    return typed({"--key": words})


class SelectorCommand(TyperCommand):
    """Lets --select and --exclude take several words, as dbt's do."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            if spread[-2:-1] in (["-s"], ["--select"], ["--exclude"]) and not word.startswith("-"):
                spread.append(spread[-2])
            spread.append(word)
        return super().parse_args(ctx, spread)


def open_project(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    threads: Threads = None,
) -> InternalProject:
    """The parameters of this function are the flags of every command that takes a project."""
    try:
        parsed = yaml.safe_load(variables or "{}")
    except (yaml.YAMLError, ValueError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ConfigError("--vars must be a YAML mapping, such as '{region: eu}'.")
    return InternalProject(
        project_dir, profiles_dir=profiles_dir, target=target, vars=parsed, threads=threads
    )
