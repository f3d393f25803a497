"""As dbt starts, mashumaro builds the schemas that dbt checks its files against."""

from typing import Any

from mashumaro.jsonschema import schema

_serialize_default = schema._default


def _default(kind: Any, value: Any, config: Any) -> Any:
    """A field's default in a JSON schema, for which mashumaro would make a class."""
    is_json = value is None or type(value) in (bool, int, str)
    return value if is_json else _serialize_default(kind, value, config)


REPLACEMENTS = [(schema, "_default", _default)]
