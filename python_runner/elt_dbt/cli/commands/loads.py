"""`run`, `plan` and `backfill`: their flags and help text."""

from functools import partial
from typing import Annotated, Any

import typer

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import (
    AllowDeletes,
    AllowGaps,
    AsOf,
    Exclude,
    FromTarget,
    Full,
    Json,
    Select,
    flag,
)
from elt_dbt.cli.output import loads
from elt_dbt.cli.output.terminal import progress_bar
from elt_dbt.project import Project
from elt_dbt.results import run_document


@command("Example: elt-dbt run --select shop_orders_hist --as-of 2024-01-31")
def run(
    project: Project,
    as_of: AsOf = None,
    allow_deletes: AllowDeletes = False,
    allow_gaps: AllowGaps = False,
    from_target: FromTarget = None,
    full: Full = False,
    land_only: bool = flag("--land-only", "Only extract into the lake, and load nothing."),
    load_only: bool = flag("--load-only", "Only load what is waiting in the lake."),
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Extract every table, and load its changes into its history.

    It extracts the external sources, and then runs dbt build on every history, dimension and
    mapped write, and on every model with the tag elt_dbt, with their parents and tests.
    """
    load = partial(
        project.run,
        land_only=land_only,
        load_only=load_only,
        allow_gaps=allow_gaps,
        from_target=from_target,
        full=full,
    )
    finish(_call(load, as_of, allow_deletes, select, exclude), json, loads.print_run, run_document)


@command("Example: elt-dbt plan --select shop_orders_hist")
def plan(
    project: Project,
    as_of: AsOf = None,
    allow_deletes: AllowDeletes = False,
    allow_gaps: AllowGaps = False,
    from_target: FromTarget = None,
    full: Full = False,
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Do a dry run: show what run would do, and change nothing."""
    dry_run = partial(project.plan, allow_gaps=allow_gaps, from_target=from_target, full=full)
    result = _call(dry_run, as_of, allow_deletes, select, exclude)
    finish(result, json, loads.print_plan, run_document)


@command("Example: elt-dbt backfill vendor")
def backfill(
    project: Project,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="The name of a source in elt.yml.")
    ],
    as_of: str | None = flag("--as-of TS", "Load up to this ISO date or time. Default: now."),
    allow_deletes: AllowDeletes = False,
    allow_gaps: AllowGaps = False,
    from_target: FromTarget = None,
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Load a source's dated files or its archive, oldest first."""
    load = partial(project.backfill, source, allow_gaps=allow_gaps, from_target=from_target)
    finish(_call(load, as_of, allow_deletes, select, exclude), json, loads.print_run, run_document)


def _call(method: Any, as_of: AsOf, allow_deletes: bool, select: Select, exclude: Exclude) -> Any:
    selection = {"select": select or (), "exclude": exclude or ()}
    with progress_bar() as progress:
        return method(as_of=as_of, allow_deletes=allow_deletes, progress=progress, **selection)
