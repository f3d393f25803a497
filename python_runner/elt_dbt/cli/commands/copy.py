"""`elt-dbt copy`: its flags and help text."""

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
    state: Path | None = flag(
        "--state DIR", "The folder with that target's manifest.json, instead of --from-target."
    ),
    replace: bool = flag("--replace", "Also overwrite tables that this target has loaded itself."),
    select: Select = None,
    exclude: Exclude = None,
    json: Json = False,
) -> None:
    """Copy histories and dimensions from another target.

    Use it to give a development or CI target the data of production. The other target is only
    read.
    """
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
