"""Short ways through Jinja's sandbox, for what it allows in any case."""

import re
from collections import ChainMap
from types import BuiltinMethodType
from typing import Any

from dbt.context.base import BaseContext
from dbt_common.clients.jinja import MacroFuzzEnvironment
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from elt_dbt.warehouse.speedups.contexts import Package
from elt_dbt.warehouse.speedups.macros import Macro

_DICT_NAMES, _PACKAGE_NAMES = frozenset(dir(dict)), frozenset(dir(Package))
_SAFE_METHODS = {
    kind: {name for name in dir(kind) if not name.startswith(("_", "format"))}
    for kind in (dict, list, str)
}
_NEVER_TAKE_CONTEXT = (Macro, BuiltinMethodType)
_PLAIN_FUNCTIONS = {id(dict), id(BaseContext._zip), id(BaseContext._return)}
_REACHES_INSIDE = re.compile(r"\{[^{}]*[.\[]")  # such as {0.name}


def _getattr(environment: SandboxedEnvironment, value: Any, name: str) -> Any:
    kind = type(value)
    if kind is dict and name not in _DICT_NAMES:
        return value[name] if name in value else environment.undefined(obj=value, name=name)
    if kind is Package and name not in _PACKAGE_NAMES:
        return value.get(name) or environment.undefined(obj={}, name=name)
    if name in _SAFE_METHODS.get(kind, ()) or (
        kind is str and name == "format" and not _REACHES_INSIDE.search(value)
    ):
        return getattr(value, name)
    return SandboxedEnvironment.getattr(environment, value, name)


def _call(
    environment: SandboxedEnvironment, context: Context, function: Any, /, *args: Any, **kwargs: Any
) -> Any:
    if type(function) not in _NEVER_TAKE_CONTEXT and id(function) not in _PLAIN_FUNCTIONS:
        return SandboxedEnvironment.call(environment, context, function, *args, **kwargs)
    if kwargs:
        kwargs.pop("_loop_vars", None)
        kwargs.pop("_block_vars", None)
    return function(*args, **kwargs)


class _Context(Context):
    def resolve_or_missing(self, key: str) -> Any:
        """dbt chains a node's names to Jinja's, and a chain is slow to search."""
        names: Any = self.parent
        if type(names) is ChainMap and key in names.maps[0] and key not in self.vars:
            return names.maps[0][key]
        return super().resolve_or_missing(key)


REPLACEMENTS = [
    (MacroFuzzEnvironment, "getattr", _getattr),
    (MacroFuzzEnvironment, "call", _call),
    (MacroFuzzEnvironment, "context_class", _Context),
]
