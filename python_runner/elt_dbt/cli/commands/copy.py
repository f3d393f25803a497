"""The command that gives a developer production's histories."""

from pathlib import Path

from elt_dbt.cli.app import command, finish
from elt_dbt.cli.flags import Exclude, Json, Select, flag
from elt_dbt.cli.output.copy import print_copies
from elt_dbt.cli.output.terminal import progress_bar
from elt_dbt.project import InternalProject


@command("Example: elt-dbt copy --from-target prod --target dev --select shop_orders_hist")
def copy(
    project: InternalProject,
    from_target: str | None = flag("--from-target NAME", "The target to copy from."),
    state: Path | None = flag("--state DIR", "Or the folder with that target's manifest.json."),
    replace: bool = flag("--replace", "Also replace tables that this target has loaded itself."),
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Copy histories and dimensions from another target."""
    with progress_bar() as progress:
        result = project.copy(
            from_target=from_target,
            state=state,
            select=select or (),
            exclude=exclude or (),
            replace=replace,
            progress=progress,
        )
    finish(result, json, print_copies)
