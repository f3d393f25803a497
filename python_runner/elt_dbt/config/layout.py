"""Where things are in a dbt project."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from elt_dbt.errors import ConfigError


@dataclass(frozen=True)
class Layout:
    root: Path
    models: Path
    snapshots: Path
    packages: Path

    @classmethod
    def read(cls, root: Path) -> "Layout":
        if not (root / "dbt_project.yml").is_file():
            raise ConfigError(
                f"There is no dbt_project.yml in {root}. Run elt-dbt init there, or point"
                " --project-dir at your project."
            )
        project = read_mapping(root / "dbt_project.yml")
        return cls(
            root=root,
            models=root / (project.get("model-paths") or ["models"])[0] / "elt",
            snapshots=root / (project.get("snapshot-paths") or ["snapshots"])[0] / "elt",
            packages=root / project.get("packages-install-path", "dbt_packages"),
        )

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()


def find_project(project_dir: str | os.PathLike[str] | None) -> Path:
    """As dbt does: the given folder, else DBT_PROJECT_DIR, else the nearest project upwards."""
    if given := project_dir or dbt_env("PROJECT_DIR"):
        return Path(given).resolve()
    here = Path.cwd()
    return next((p for p in (here, *here.parents) if (p / "dbt_project.yml").is_file()), here)


def find_profiles(profiles_dir: str | os.PathLike[str] | None, root: Path) -> Path:
    if given := profiles_dir or dbt_env("PROFILES_DIR"):
        return Path(given).resolve()
    nearby = (p for p in (root, Path.cwd()) if (p / "profiles.yml").is_file())
    return next(nearby, Path.home() / ".dbt")


def dbt_env(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def read_mapping(path: Path) -> dict[str, Any]:
    """One of dbt's own YAML files."""
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise ConfigError(f"{path.name}{line}: this is not valid YAML. Correct it.") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path.name} must hold settings as key: value. Correct it.")
    return content
