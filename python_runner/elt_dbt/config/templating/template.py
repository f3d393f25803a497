"""Parses and evaluates a value of elt.yml as a Jinja template, in the sandbox."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, TemplateAssertionError, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

Place = tuple[str, ...]  # the keys that lead to a value of elt.yml


def _printable(value: Any) -> Any:
    if value is None:
        raise ValueError("a value is NULL. Give a fallback, as in var('x') or 'none'")
    if isinstance(value, list | dict):
        raise ValueError(
            "a list or a mapping cannot be part of a text. Use | join(', '), or pick one item"
        )
    return value


_ENVIRONMENT = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    finalize=_printable,
    extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],  # as in dbt, for its hooks
)

# dbt's filters, which profiles.yml may use. They do nothing, since pydantic converts the values.
_ENVIRONMENT.filters |= dict.fromkeys(("as_text", "as_bool", "as_number", "as_native"), lambda v: v)


class TemplateError(Exception):
    """Its message follows a setting's name, and never quotes the value, which may be secret."""


class Template:
    def __init__(self, text: str) -> None:
        try:
            self._tree = _ENVIRONMENT.parse(text)
        except (TemplateSyntaxError, RecursionError):
            raise TemplateError(
                "is not valid Jinja. Write a variable like \"{{ var('name') }}\", and put braces"
                " that are text between {% raw %} and {% endraw %}"
            ) from None
        self.text = text
        self.has_statements = not all(isinstance(part, nodes.Output) for part in self._tree.body)

    @property
    def names(self) -> set[str]:
        """The names that the template needs from its context, such as var and target."""
        try:
            return meta.find_undeclared_variables(self._tree)
        except TemplateAssertionError as error:
            raise TemplateError(f"is not valid Jinja. {error.message}".rstrip(".")) from None

    def calls(self, function: str) -> Iterator[tuple[str, bool]]:
        """The name that each call of var or env_var asks for, and whether it has a default."""
        calls = [
            c for c in self._tree.find_all(nodes.Call) if getattr(c.node, "name", "") == function
        ]
        mentions = [name for name in self._tree.find_all(nodes.Name) if name.name == function]
        for call in calls:
            name = call.args[0] if call.args else None
            if isinstance(name, nodes.Const) and isinstance(name.value, str):
                mentions.pop()
                yield name.value, len(call.args) + len(call.kwargs) > 1
        if mentions:
            raise TemplateError(f"must give {function} a name in quotes, as in {function}('name')")

    def evaluate(self, names: Mapping[str, Any]) -> Any:
        """One expression alone keeps its type, so that a variable can be a list or a number."""
        parts = [node for output in self._tree.body for node in output.iter_child_nodes()]
        if self.has_statements or len(parts) != 1 or isinstance(parts[0], nodes.TemplateData):
            return _ENVIRONMENT.from_string(self.text).render(names)
        source = "".join(text for kind, text in self.tokens() if not kind.startswith("variable_"))
        value = _ENVIRONMENT.compile_expression(source, undefined_to_none=False)(names)
        return str(value) if isinstance(value, StrictUndefined) else value

    def tokens(self, with_raw: bool = False) -> list[tuple[str, str]]:
        dropped = "comment" if with_raw else ("comment", "raw")
        return [
            (k, text) for _, k, text in _ENVIRONMENT.lex(self.text) if not k.startswith(dropped)
        ]


parse = lru_cache(4096)(Template)


def is_template(value: Any) -> bool:
    return isinstance(value, str) and bool(re.search("{[{%#]", value))


def templates_in(value: Any, place: Place) -> Iterator[tuple[str, Place]]:
    """Each template among a setting's values, with its place. Keys are never templates."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from templates_in(inner, (*place, key))
    elif isinstance(value, list):
        for inner in value:
            yield from templates_in(inner, place)
    elif is_template(value):
        yield value, place


def map_values(value: Any, change: Callable[[Any], Any]) -> Any:
    """Applies `change` to each single value of a setting, within its lists and mappings too."""
    if isinstance(value, dict):
        return {key: map_values(inner, change) for key, inner in value.items()}
    return [map_values(v, change) for v in value] if isinstance(value, list) else change(value)
