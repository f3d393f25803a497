"""dbt makes two contexts for each node, and binds every macro of every package to each."""

from collections.abc import Iterator, MutableMapping
from typing import Any

from dbt.context.macros import MacroNamespaceBuilder

from elt_dbt.warehouse.speedups.macros import Macro

_build_namespace = MacroNamespaceBuilder.build_namespace


class Package(MutableMapping[str, Any]):
    """A package's macros, each bound when it is first asked for."""

    def __init__(self, macros: dict[str, Any], context: Any, builder: Any) -> None:
        self._macros, self._surroundings = dict(macros), (context, builder.node, builder.thread_ctx)

    def __getitem__(self, name: str) -> Any:
        macro = self._macros[name]
        if not callable(macro):
            macro = self._macros[name] = Macro(macro, *self._surroundings)
        return macro

    def __setitem__(self, name: str, macro: Any) -> None:  # as a unit test's overrides do
        self._macros[name] = macro

    def __delitem__(self, name: str) -> None:
        del self._macros[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._macros)

    def __len__(self) -> int:
        return len(self._macros)


def _with_ours_unbound(builder: Any, packages: dict[str, Any], context: Any) -> Any:
    """Only where our macros are reached through the package's name alone."""
    if "elt_dbt" in packages and "elt_dbt" not in (builder.root_package, builder.search_package):
        packages = dict(packages)
        builder.packages["elt_dbt"] = Package(packages.pop("elt_dbt"), context, builder)
    return _build_namespace(builder, packages, context)


REPLACEMENTS = [(MacroNamespaceBuilder, "build_namespace", _with_ours_unbound)]
