"""A temporary view of a project, in which dbt finds another copy of our package, or more models."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

import yaml

from elt_dbt.config.layout import Layout, read_mapping
from elt_dbt.errors import ConfigError
from elt_dbt.warehouse.package.copy import Copy


class StandIn:
    """A project of symbolic links to the real one, since no flag changes what dbt reads."""

    def __init__(self, layout: Layout, package: Copy | None = None) -> None:
        self._settings = read_mapping(layout.root / "dbt_project.yml")
        above = [k for k, v in self._settings.items() if k.endswith("-paths") and ".." in str(v)]
        if package and above:
            raise ConfigError(
                "The dbt package elt_dbt is out of date, and a project that reads folders above"
                " its own cannot do without it. Run elt-dbt init where the project can be written."
            )
        for key in above:
            paths = self._settings[key]
            self._settings[key] = [str(layout.root / p) if ".." in p else p for p in paths]
        folder = Path(tempfile.mkdtemp(prefix="elt-dbt-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._project, packages = folder / "project", folder / "packages"
        _link_entries(layout.root, self._project, "dbt_project.yml")
        if package:
            _link_entries(layout.packages, packages, "elt_dbt")
            package.write(packages / "elt_dbt")
        self._settings["packages-install-path"] = str(packages if package else layout.packages)
        self._write_settings()
        self.flags = {
            "--project-dir": self._project,
            "--target-path": layout.target,
            "--log-path": layout.logs,
        }

    def set_models(self, folder: str, files: Mapping[str, str]) -> None:
        """Gives the view a further folder of models, with just these files."""
        shutil.rmtree(self._project / folder, ignore_errors=True)
        (self._project / folder).mkdir()
        for name, text in files.items():
            (self._project / folder / name).write_text(text, "utf-8")
        folders = self._settings.get("model-paths") or ["models"]
        self._settings["model-paths"] = list(dict.fromkeys([*folders, folder]))
        self._write_settings()

    def _write_settings(self) -> None:
        text = yaml.safe_dump(self._settings, sort_keys=False)
        (self._project / "dbt_project.yml").write_text(text, "utf-8")


def _link_entries(real: Path, view: Path, but: str) -> None:
    view.mkdir()
    for entry in real.iterdir():
        if entry.name != but:
            (view / entry.name).symlink_to(entry, entry.is_dir())
