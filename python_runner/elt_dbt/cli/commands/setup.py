"""`init`, `discover` and `doctor`: their flags and help text."""

from pathlib import Path

import typer

import elt_dbt.commands.init
from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Json, flag
from elt_dbt.cli.output import setup
from elt_dbt.cli.output.doctor import doctor_document, print_doctor
from elt_dbt.cli.output.terminal import progress_bar
from elt_dbt.project import InternalProject


@command("Example: elt-dbt init warehouse --adapter postgres")
def init(
    directory: Path = typer.Argument(Path(), metavar="DIR", help="The project's folder."),
    adapter: str | None = typer.Option(
        None,
        metavar="NAME",
        help="The warehouse of a new project: duckdb (the default), postgres, snowflake, redshift"
        " or synapse.",
    ),
    json: Json = False,
) -> None:
    """Create a project, or add elt-dbt to an existing dbt project."""
    result = elt_dbt.commands.init.init(directory.resolve(), adapter and adapter.lower())
    finish(result, json, setup.print_init)


@command("Example: elt-dbt discover --check --offline")
def discover(
    project: InternalProject,
    check: bool = flag(
        "--check", "Write nothing, and exit with 1 if the generated files are out of date."
    ),
    offline: bool = flag(
        "--offline", "With --check, compare with elt.yml only, and connect to nothing."
    ),
    json: Json = False,
) -> None:
    """Generate a dbt model for each table of the sources in elt.yml.

    These generated models are called stubs. Run it again whenever you change elt.yml or a source
    gains a table, and commit the stubs together with elt.lock.
    """
    finish(project.discover(check=check, offline=offline), json, setup.print_discovery)


@command("Example: elt-dbt doctor --self-test --target prod")
def doctor(
    project: InternalProject,
    self_test: bool = flag(
        "--self-test", "Also load a small test history in a scratch schema, and check the result."
    ),
    json: Json = False,
) -> None:
    """Check the profile, privileges, sources and lake."""
    with progress_bar() as progress:
        result = project.doctor(self_test, progress)
    finish(result, json, print_doctor, doctor_document)
