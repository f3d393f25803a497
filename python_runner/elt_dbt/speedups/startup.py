"""As dbt is imported, mashumaro writes and compiles serializers for hundreds of its classes."""

from functools import cache
from types import CodeType

from mashumaro.config import BaseConfig
from mashumaro.core.meta.code.builder import CodeBuilder


def _compile(builder: CodeBuilder) -> None:
    exec(_compiled(builder.lines.as_text()), builder.globals, vars(builder))


@cache
def _compiled(source: str) -> CodeType:
    """Until a class is used, its source is that of nearly every other."""
    return compile(source, "<string>", "exec")


REPLACEMENTS = [(BaseConfig, "lazy_compilation", True), (CodeBuilder, "compile", _compile)]
