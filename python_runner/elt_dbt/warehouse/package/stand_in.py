"""A temporary view of a project, in which dbt finds another copy of our package."""

import shutil
import tempfile
import weakref
from pathlib import Path

import yaml

from elt_dbt.config.layout import Layout, read_mapping
from elt_dbt.errors import ConfigError
from elt_dbt.warehouse.package.copy import Copy


class StandIn:
    """dbt has no flag for its packages' folder, so this is a project of links to the real one."""

    def __init__(self, layout: Layout, package: Copy) -> None:
        settings = read_mapping(layout.root / "dbt_project.yml")
        if any(".." in str(value) for key, value in settings.items() if key.endswith("-paths")):
            raise ConfigError(
                "The dbt package elt_dbt is out of date, and a project that reads folders above"
                " its own cannot do without it. Run elt-dbt init where the project can be written."
            )
        folder = Path(tempfile.mkdtemp(prefix="elt-dbt-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        project, packages = folder / "project", folder / "packages"
        _link_entries(layout.root, project, "dbt_project.yml")
        _link_entries(layout.packages, packages, "elt_dbt")
        package.write(packages / "elt_dbt")
        settings["packages-install-path"] = str(packages)
        (project / "dbt_project.yml").write_text(yaml.safe_dump(settings, sort_keys=False))
        self.flags = {
            "--project-dir": project,
            "--target-path": layout.target,
            "--log-path": layout.logs,
        }


def _link_entries(real: Path, view: Path, but: str) -> None:
    view.mkdir()
    for entry in real.iterdir():
        if entry.name != but:
            (view / entry.name).symlink_to(entry, entry.is_dir())
