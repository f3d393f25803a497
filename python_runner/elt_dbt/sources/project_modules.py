"""Isolates a project's Python modules from those of other projects, runs and the host process.

Python keeps one module of each name per process. A project's modules are therefore in `sys.modules`
only while one of its functions runs, and other modules of the same names are set aside meanwhile.
"""

import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from elt_dbt.sources.project_code import ProjectCode

_shared = ContextVar["dict[Path, ProjectModules]"]("project_modules")


@contextmanager
def sharing_imports() -> Iterator[None]:
    """Within the block, all sources of a project share one import of each module."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def modules_of(root: Path) -> "ProjectModules":
    return _shared.get({}).setdefault(root, ProjectModules(root))


class ProjectModules:
    def __init__(self, root: Path) -> None:
        self._root, self._code = root, ProjectCode(root)
        self._modules: dict[str, ModuleType] = {}
        self._path = [str(root)]  # plus any project folders that its code adds

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Make the project's modules importable. Only one thread at a time may be in this block."""
        their_path, theirs = list(sys.path), self._take_out()
        _put_in(self._modules)
        sys.path[:0] = self._path
        sys.meta_path.insert(0, self)
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._modules = self._take_out()
            self._path = self._take_out_of_path(their_path)
            _put_in(theirs)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python asks this first at each import. None leaves it to the usual finders."""
        if self._code.is_reserved(name):
            return None
        spec = PathFinder.find_spec(name, path)
        if self._code.has_name(name) and not self._is_usable(spec):
            folder = self._root.joinpath(*name.split(".")[:-1])
            spec = PathFinder.find_spec(name, [str(folder)]) or spec
        if not spec or not (self._code.has_name(name) or self._code.has_file(spec.origin)):
            return None
        if not spec.origin:  # Python would search the whole path again for a namespace's folders
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        elif isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceOnlyLoader(name, spec.origin)
        return spec

    def _is_usable(self, spec: ModuleSpec | None) -> bool:
        """Python prefers any package with an `__init__.py` to a project's folder without one."""
        return bool(spec and (not spec.origin or self._code.has_file(spec.origin)))

    def _take_out(self) -> dict[str, ModuleType]:
        found = {n: m for n, m in sys.modules.copy().items() if self._code.has_module(n, m)}
        for name, module in found.items():
            del sys.modules[name]
            parent, _, child = name.rpartition(".")
            if parent not in found and _contents(parent).get(child) is module:
                del _contents(parent)[child]
        return found

    def _take_out_of_path(self, before: list[str]) -> list[str]:
        ours = [entry for entry in sys.path if self._code.has_folder(os.fspath(entry))]
        for entry in before:
            if entry in ours:
                ours.remove(entry)
        for entry in ours:
            sys.path.remove(entry)
        return list(dict.fromkeys([*ours, str(self._root)]))


class _SourceOnlyLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Ignore cached bytecode, which misses an edit of the same size within the same second."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def _put_in(modules: dict[str, ModuleType]) -> None:
    sys.modules.update(modules)
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        if parent not in modules:
            _contents(parent)[child] = module


def _contents(name: str) -> dict[str, Any]:
    return getattr(sys.modules.get(name), "__dict__", {})
