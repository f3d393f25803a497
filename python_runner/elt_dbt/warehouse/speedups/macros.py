"""dbt compiles a macro in each process, and builds its module again for each call."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import jinja2
from dbt.clients.jinja import MacroGenerator
from dbt.context import macros
from dbt_common.clients import jinja
from dbt_common.exceptions.macros import MacroReturn


class Macro(MacroGenerator):
    """A macro in one node's context. A context has over a thousand, and few are called."""

    macro: Any
    _function: Any = None

    def __init__(
        self, macro: Any, context: Any = None, node: Any = None, stack: Any = None
    ) -> None:
        self.macro, self.context, self.node, self.stack = macro, context, node, stack

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        calls = self.stack.call_stack if self.stack else None
        if not calls:  # dbt notes the outermost as a dependency of the node
            return super().__call__(*args, **kwargs)  # type: ignore[no-untyped-call]
        function = self._function = self._function or self.get_macro()
        calls.append(self.macro.unique_id)
        try:
            return function(*args, **kwargs)
        except MacroReturn as returned:
            return returned.value
        except Exception:
            with self.exception_handler():
                raise
        finally:
            calls.pop()

    def get_template(self) -> jinja2.Template:
        if self.macro.package_name == "elt_dbt":
            with suppress(OSError, RuntimeError):  # the temporary folder is not fit for a cache
                return _compiled(self.macro.name, self.macro.macro_sql)
        return super().get_template()


@cache
def _compiled(name: str, text: str) -> jinja2.Template:
    """Through Jinja's own cache on disk, which compiles a macro again once its text differs."""
    environment, compiler = _environment()
    loader = jinja2.FunctionLoader(lambda _: text)
    return loader.load(environment, f"{name} by {compiler}", environment.make_globals(None))


@cache
def _environment() -> tuple[jinja2.Environment, str]:
    environment = jinja.get_environment()
    environment.bytecode_cache = jinja2.FileSystemBytecodeCache(pattern="elt_dbt_%s.cache")
    return environment, f"Jinja {jinja2.__version__}, dbt-common {version('dbt-common')}"


REPLACEMENTS = [(macros, "MacroGenerator", Macro)]
