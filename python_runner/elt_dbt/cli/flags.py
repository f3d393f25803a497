"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer
import yaml
from typer.core import TyperCommand

from elt_dbt.commands.shared.row_values import Typed
from elt_dbt.errors import ConfigError
from elt_dbt.project import InternalProject

ProjectDir = Annotated[Path | None, typer.Option(help="The folder with dbt_project.yml.")]
ProfilesDir = Annotated[Path | None, typer.Option(help="The folder with profiles.yml.")]
Target = Annotated[str | None, typer.Option("--target", "-t", help="The profile's target.")]
Vars = Annotated[str | None, typer.Option("--vars", help="dbt variables, as YAML.")]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many nodes or files to work on at once.")
]
Select = Annotated[
    list[str] | None, typer.Option("--select", "-s", metavar="NODES", help="Only these dbt nodes.")
]
Exclude = Annotated[list[str] | None, typer.Option(metavar="NODES", help="Not these dbt nodes.")]
AsOf = Annotated[
    str | None,
    typer.Option(
        metavar="TS", help="An ISO date or time, in UTC unless it has a zone. Default: now."
    ),
]
AllowDeletes = Annotated[
    bool, typer.Option("--allow-deletes", help="Accept an empty or much smaller source.")
]
AllowGaps = Annotated[
    bool, typer.Option("--allow-gaps", help="Go on without earlier landings that a history lacks.")
]
Full = Annotated[bool, typer.Option("--full", help="Read and compare every row.")]
FromTarget = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Load the landings that were made for that target."),
]
Table = Annotated[
    str, typer.Argument(metavar="TABLE", help="A history table, such as shop_orders_hist.")
]
Reason = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Why, for elt_loads. Put no personal data in it.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


def flag(usage: str, help: str, **limits: Any) -> Any:
    """One command's own. `usage` is as in --help: "--yes -y", or "--from TS" with a value."""
    names = [word for word in usage.split() if word.startswith("-")]
    value = next((word for word in usage.split() if word not in names), None)
    return typer.Option(None if value else False, *names, metavar=value, help=help, **limits)


def typed(words: dict[str, list[str] | None]) -> Typed:
    """Those of the flags that were given."""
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
    """Its parameters are the flags of every command that takes a project."""
    try:
        parsed = yaml.safe_load(variables or "{}")
    except (yaml.YAMLError, ValueError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ConfigError("--vars must be a YAML mapping, such as '{region: eu}'.")
    return InternalProject(
        project_dir, profiles_dir=profiles_dir, target=target, vars=parsed, threads=threads
    )
