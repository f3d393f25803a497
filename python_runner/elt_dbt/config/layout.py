"""Where things are in a dbt project."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from elt_dbt.config.templating.template import parse
from elt_dbt.errors import ConfigError


@dataclass(frozen=True)
class Layout:
    root: Path
    models: Path
    snapshots: Path
    packages: Path
    target: Path
    logs: Path

    @classmethod
    def read(cls, root: Path) -> "Layout":
        if not (root / "dbt_project.yml").is_file():
            raise ConfigError(
                f"There is no dbt_project.yml in {root}. Change to your project's folder, or give"
                " --project-dir. Run elt-dbt init only to create a new project."
            )
        project = read_mapping(root / "dbt_project.yml")
        return cls(
            root=root,
            models=root / (project.get("model-paths") or ["models"])[0] / "elt",
            snapshots=root / (project.get("snapshot-paths") or ["snapshots"])[0] / "elt",
            packages=root / _rendered(project.get("packages-install-path", "dbt_packages")),
            target=root
            / (dbt_env("TARGET_PATH") or _rendered(project.get("target-path", "target"))),
            logs=root / (dbt_env("LOG_PATH") or _rendered(project.get("log-path", "logs"))),
        )

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()


def _rendered(path: Any) -> str:
    """dbt lets a folder's name come from the environment."""
    with suppress(Exception):  # dbt itself will report what is wrong with the template
        return str(parse(path).evaluate({"env_var": os.environ.get}))
    return str(path)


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


def packages_file(root: Path) -> Path:
    """dbt reads packages from either of two files, and fails if both list any."""
    other = root / "dependencies.yml"
    return other if other.exists() and "packages" in read_mapping(other) else root / "packages.yml"


def listed_packages(root: Path) -> str:
    listing = packages_file(root)
    return str(read_mapping(listing).get("packages")) if listing.exists() else ""


def dbt_env(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def read_mapping(path: Path) -> dict[str, Any]:
    """Reads one of dbt's own YAML files."""
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise ConfigError(f"{path.name}{line}: this is not valid YAML. Correct it.") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path.name} must hold settings as key: value. Correct it.")
    return content
