"""The typer application, and the decorator that registers a function as a command."""

import atexit
import gc
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import wraps
from importlib.metadata import version
from typing import Any

import typer

from elt_dbt.cli.flags import SelectorCommand, open_project
from elt_dbt.cli.output.terminal import print_json, print_problems, say
from elt_dbt.commands.shared.run_log import RESULTS
from elt_dbt.errors import EltError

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
    _: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Keep the full history (SCD Type 2) of every table in a source system, with dbt.

    To start, run init, add a source to elt.yml, then run discover and run.

    Exit status: 0 on success, 1 if something was refused or failed, 2 for bad usage or
    configuration.
    """
    # dbt creates millions of objects that live until exit, so garbage collection is wasted on them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


class _Warnings(logging.Handler):
    """Prints logged warnings that belong to no command's result, such as that of an upgrade."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != RESULTS.name:
            print_problems([record.getMessage()])


@contextmanager
def _printing_warnings() -> Iterator[None]:
    """Prints each warning once, even if a user's Python source configures logging."""
    log, handler = logging.getLogger("elt_dbt"), _Warnings(logging.WARNING)
    propagated, log.propagate = log.propagate, False
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.propagate = propagated


def command(examples: str) -> Callable[[Callable[..., None]], None]:
    """Registers a command, whose last parameter must be `json`.

    If its first parameter is `project`, the command gets dbt's flags (--target and so on) in its
    place, and the function is called with the opened project.
    """

    def add(function: Callable[..., None]) -> None:
        *own, json = inspect.signature(function).parameters.values()
        has_project = own[0].name == "project"
        shared = list(inspect.signature(open_project).parameters.values()) if has_project else []

        @wraps(function)
        def run(**flags: Any) -> None:
            with _printing_warnings(), _reporting_errors(flags["json"]):
                if has_project:
                    flags["project"] = open_project(*(flags.pop(flag.name) for flag in shared))
                function(**flags)

        signature = inspect.Signature([*own[has_project:], *shared, json])
        vars(run)["__signature__"] = signature  # typer reads the flags from this
        parser = SelectorCommand if "select" in signature.parameters else None
        app.command(cls=parser, epilog=examples)(run)

    return add


def finish(
    result: Any, json: bool, print_text: Callable[[Any], None], document: Any = asdict
) -> None:
    """Prints a result and its problems. The command exits with 1 unless the result is ok."""
    print_json(document(result)) if json else print_text(result)
    print_problems(getattr(result, "warnings", ()), getattr(result, "errors", ()))
    if not result.ok:
        raise typer.Exit(getattr(result, "exit_code", 1))


@contextmanager
def _reporting_errors(json: bool) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has closed the pipe, and typer exits quietly
        raise
    except (EltError, OSError) as error:
        if isinstance(error, OSError):
            error = EltError(
                f"{error.filename}: {error.strerror}. Check that path and its permissions."
            )
        if json:
            print_json({"error": str(error)})
        print_problems(errors=[str(error)])
        raise typer.Exit(error.exit_code) from None
