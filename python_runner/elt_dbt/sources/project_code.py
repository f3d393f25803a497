"""Distinguishes a project's own Python code from libraries, which may be in its folder too."""

import os
import sys
import sysconfig
from contextlib import suppress
from functools import cache, cached_property
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from pathlib import Path

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_RESERVED = {*sys.stdlib_module_names, "__main__", "__mp_main__", "elt_dbt"}


class ProjectCode:
    """Caches its answers, so each run needs a new instance."""

    def __init__(self, root: Path) -> None:
        self._root, self._prefix = root, f"{root}{os.sep}"
        self.has_name = cache(self._has_name)
        self.has_file = cache(self._has_file)
        self._installed_in = cache(_installed_in)

    def is_reserved(self, name: str) -> bool:
        """Whether the name belongs to an imported module that the project must not shadow."""
        top = name.partition(".")[0]
        return top in _RESERVED and top in sys.modules and not self._is_own_top(top)

    def has_module(self, name: str, module: object) -> bool:
        """Whether the module is the project's, or has the same name as one of the project's."""
        if self.is_reserved(name):
            return False
        return self.has_name(name) or self.has_file(_file_of(module))

    def has_folder(self, entry: str) -> bool:
        """Whether a `sys.path` entry is inside the project and outside any virtual environment."""
        folder, standard = Path(os.path.normpath(self._root / entry)), sysconfig.get_path("stdlib")
        return folder.is_relative_to(self._root) and not any(
            each.name in _LIBRARY_FOLDERS or each == Path(standard) or _is_venv(each)
            for each in (folder, *folder.parents)
            if self._root in each.parents
        )

    def _is_own_top(self, top: str) -> bool:
        """A project may have a `calendar.py`, as long as nothing has imported Python's."""
        return top in sys.stdlib_module_names and self.has_file(_file_of(sys.modules[top]))

    def _has_name(self, name: str) -> bool:
        """Whether the name is, or is inside, a module or package in the project's folder."""
        parts = name.split(".")
        if parts[0] not in self._tops:
            return False
        if parts[1:] and self.has_name(".".join(parts[:-1])):
            return True
        path = self._root.joinpath(*parts)
        with suppress(OSError):  # what cannot be read cannot be imported
            if Path(f"{path}.py").is_file() or (path / "__init__.py").is_file():
                return True
            is_folder = path.is_dir() and not _is_venv(path)
            return is_folder and not self._is_library(name) and any(path.rglob("*.py"))
        return False

    @cached_property
    def _tops(self) -> set[str]:
        names = {path.name.removesuffix(".py") for path in self._root.iterdir()}
        return names - self._installed_in(self._root)

    def _has_file(self, file: str | None) -> bool:
        if not file or not file.startswith(self._prefix):
            return False
        path = Path(os.path.normpath(file))
        return self.has_folder(str(path.parent)) and not any(
            each.name.partition(".")[0] in self._installed_in(each.parent)
            for each in (path, *path.parents)
            if self._root in each.parents
        )

    def _is_library(self, name: str) -> bool:
        """Whether a library has this name.

        A plain folder such as `dbt` must not hide the library.
        """
        *parents, last = name.split(".")
        folders = [entry for entry in sys.path if _LIBRARY_FOLDERS & {*Path(entry).parts}]
        folders = [entry for entry in folders if Path(entry) != self._root]
        found = PathFinder.find_spec(last, [str(Path(folder, *parents)) for folder in folders])
        return bool(found) or name in sys.stdlib_module_names


def _is_venv(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists()


def _file_of(module: object) -> str | None:
    """Return a module's file without triggering a lazy module's import."""
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) else None


def _installed_in(folder: Path) -> set[str]:
    """The modules and packages that `pip install --target` has put there."""
    records = (each.read_text("RECORD") or "" for each in distributions(path=[str(folder)]))
    paths = (line.partition(",")[0] for record in records for line in record.splitlines())
    return {path.partition("/")[0].partition(".")[0] for path in paths}
