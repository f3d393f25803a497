"""What the commands share: their flags, their project, and how they report errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml
from typer.core import TyperCommand

from elt_dbt.cli.output.terminal import print_json, print_problems
from elt_dbt.errors import ConfigError, EltError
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
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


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
    project_dir: Path | None,
    profiles_dir: Path | None,
    target: str | None,
    variables: str | None,
    threads: int | None,
) -> InternalProject:
    try:
        parsed = yaml.safe_load(variables or "{}")
    except (yaml.YAMLError, ValueError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ConfigError("--vars must be a YAML mapping, such as '{region: eu}'.")
    return InternalProject(
        project_dir, profiles_dir=profiles_dir, target=target, vars=parsed, threads=threads
    )


@contextmanager
def reporting_errors(json: bool) -> Iterator[None]:
    try:
        try:
            yield
        except OSError as error:
            raise EltError(
                f"{error.filename}: {error.strerror}. Check that path and your rights to it."
            ) from error
    except EltError as error:
        if json:
            print_json({"error": str(error)})
        print_problems(errors=[str(error)])
        raise typer.Exit(error.exit_code) from None
