"""Gives dbt a package that fits this runner, whichever release set the project up.

A project commits a vendored copy, and dbt reads an installed one: a copy of that, or a link to it.
"""

import logging
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from elt_dbt.config.layout import Layout, listed_packages, packages_file, read_mapping
from elt_dbt.config.schema_copy import refresh_schema_copy
from elt_dbt.errors import ConfigError
from elt_dbt.warehouse.package.copy import Copy
from elt_dbt.warehouse.package.stand_in import StandIn

VENDORED = "vendor/elt_dbt"

_log = logging.getLogger(__name__)


def make_package_fit(layout: Layout, *, may_write: bool) -> StandIn | None:
    """Refreshes unedited copies. If they stay outdated, returns a view that has the right one."""
    with suppress(ConfigError, OSError):  # it may be half-way through another run's refresh
        if not _outdated(layout)[1]:
            return None
    with suppress(OSError):  # the checkout is read-only
        if may_write:
            _refresh(layout)
    wanted, outdated = _outdated(layout)
    if layout.packages / "elt_dbt" not in outdated:
        return None
    stand_in = StandIn(layout, wanted)
    _log.warning(
        f"{layout.relative(outdated[0])} is out of date, so this command uses a temporary copy."
        " To refresh it, run elt-dbt init where the project can be written."
    )
    return stand_in


def refresh_schema(layout: Layout) -> None:
    """Updates the project's JSON Schema, unless a teammate's later release has written it."""
    if Copy.read(layout.root / VENDORED).release <= Copy.own().release:
        refresh_schema_copy(layout.root)


def _outdated(layout: Layout) -> tuple[Copy, list[Path]]:
    """The copy that dbt should read, and the folders that are to be replaced by it."""
    own, installed = Copy.own(), layout.packages / "elt_dbt"
    if read_mapping(layout.root / "dbt_project.yml").get("name") == "elt_dbt":
        remedy = "install its own elt-dbt, with pip install --editable ."
        _check_fit("This checkout", Copy.read(layout.root), own, remedy)
    elif VENDORED in listed_packages(layout.root):
        return _outdated_copies(layout, [layout.root / VENDORED, installed], own)
    elif installed.is_dir():
        remedy = (
            f"point its entry in {packages_file(layout.root).name} at release"
            f" {version('elt-dbt')}, and run dbt deps --upgrade."
        )
        _check_fit(layout.relative(installed), Copy.read(installed), own, remedy)
    return own, []


def _outdated_copies(layout: Layout, folders: list[Path], own: Copy) -> tuple[Copy, list[Path]]:
    copies = {folder: Copy.read(folder) for folder in folders if folder.is_dir()}
    first, outdated = next(iter(copies.values()), own), []
    wanted = own if first.is_unedited and first.release <= own.release else first
    for folder, copy in copies.items():
        # Edits of the vendored copy are left to dbt deps, while the installed copy is compatible.
        is_due = wanted.is_unedited or copy.contract != own.contract
        name = layout.relative(folder)
        if not copy.is_unedited:
            remedy = "move it out of the project, run elt-dbt init, and repeat the edits."
            _check_fit(f"{name} has been edited, and", copy, own, remedy)
        elif is_due and copy.files != wanted.files:
            outdated.append(folder)
        else:
            _check_fit(name, copy, own, "delete it and run elt-dbt init.")
    return wanted, outdated


def _check_fit(subject: str, copy: Copy, own: Copy, remedy: str) -> None:
    if copy.contract < own.contract:
        raise ConfigError(f"{subject} is too old for this elt-dbt. To go on, {remedy}")
    if copy.contract > own.contract:
        raise ConfigError(f"{subject} is too new for this elt-dbt. Upgrade elt-dbt, or {remedy}")


def _refresh(layout: Layout) -> None:
    from filelock import FileLock  # slow to import

    layout.packages.mkdir(exist_ok=True)
    with FileLock(layout.packages / ".elt_dbt.lock"):
        wanted, outdated = _outdated(layout)
        for folder in outdated:
            if folder.is_symlink() and folder.resolve() == (layout.root / VENDORED).resolve():
                continue  # it has changed with the vendored copy
            if folder.is_symlink():
                folder.unlink()  # what it points to may be another project's
            wanted.write(folder)
            commit = " Commit it." * (folder == layout.root / VENDORED)
            _log.warning(f"{layout.relative(folder)} was refreshed for this elt-dbt.{commit}")
        refresh_schema(layout)
