"""The program, to which the other modules add its commands."""

import atexit
import gc
from importlib.metadata import version
from typing import Annotated

import typer

from elt_dbt.cli.output.terminal import say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"elt-dbt {version('elt-dbt')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Keep the full history of every table in a source system.

    Exit status: 0 all well, 1 something was refused or failed, 2 bad usage or configuration.
    """
    # dbt makes millions of objects that live to the end, and scanning them is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
