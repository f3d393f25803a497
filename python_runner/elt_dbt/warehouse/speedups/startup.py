"""As dbt starts, mashumaro writes and compiles serializers and schemas for its classes."""

from functools import cache
from types import CodeType
from typing import Any

from mashumaro.config import BaseConfig
from mashumaro.core.meta.code.builder import CodeBuilder
from mashumaro.jsonschema import schema

_serialize_default = schema._default


def _compile(builder: CodeBuilder) -> None:
    exec(_compiled(builder.lines.as_text()), builder.globals, vars(builder))


@cache
def _compiled(source: str) -> CodeType:
    """Until a class is used, its source is that of nearly every other."""
    return compile(source, "<string>", "exec")


def _default(kind: Any, value: Any, config: Any) -> Any:
    """A field's default in a JSON schema, for which mashumaro would make a class."""
    is_json = value is None or type(value) in (bool, int, str)
    return value if is_json else _serialize_default(kind, value, config)


REPLACEMENTS = [
    (BaseConfig, "lazy_compilation", True),
    (CodeBuilder, "compile", _compile),
    (schema, "_default", _default),
]
