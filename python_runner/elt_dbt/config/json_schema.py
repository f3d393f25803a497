"""The JSON Schema of elt.yml, with which editors complete and check the file.

pydantic's schema describes the values after validation. An editor sees them as they are written,
so each is widened here to the forms that the models convert: a template, a blank, one name for a
list, a number for a text. The schema must never reject a file that elt-dbt accepts.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from elt_dbt.config.checks import GROUPING_KEYS, Document
from elt_dbt.config.extracts import FORMATS
from elt_dbt.values.type_names import TYPES

Schema = dict[str, Any]

# The groups of descriptions.yml that describe each model. The first that has the setting is used.
GROUPS = {
    "Document": ["top level"],
    "Source": ["source", "table", "extract", "file"],
    "Table": ["table", "extract", "file"],
    "Extract": ["extract", "file"],
    "Column": ["column"],
    "Lake": ["lake"],
    "VariableSettings": ["variable"],
    "After": ["after"],
    "Transfer": ["transfer"],
    "Idle": ["idle"],
}
_SCALAR = ["string", "number", "boolean", "null"]
_TEMPLATE = r"\{[{%#]"
_NUMBER = r"^\s*[-+]?([0-9_.]+([eE][-+]?[0-9]+)?|inf)\s*$"
_BOOLEANS = ["true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "1", "0"]
# Where a validator accepts other spellings than the type shows: those to offer, and the rest.
_CHOICES: dict[str, tuple[list[Any], list[str]]] = {
    "capture": (["log", "none", False], ["false", "off", "no"]),
    "file_format": (sorted(set(FORMATS.values())), [*FORMATS, *(f".{name}" for name in FORMATS)]),
    "row_terminator": (["lf", "crlf"], ["\n", "\r\n", r"\n", r"\r\n"]),
    "encoding of Lake": (["utf-8", "utf-16"], ["utf8", "utf16"]),
}


def descriptions() -> dict[str, dict[str, dict[str, str]]]:
    """By group and setting: its `text`, and its `default` if that takes words."""
    return dict(yaml.safe_load(Path(__file__).with_name("descriptions.yml").read_bytes()))


def json_schema() -> Schema:
    """In draft 7, the newest that all the common editors support."""
    strict = Document.model_json_schema(ref_template="#/definitions/{model}")
    described = descriptions()
    models = {"Document": strict, **strict["$defs"]}
    sections = {name: _section(name, model, described) for name, model in models.items()}
    # `name: value` is short for a variable's default, and `column: date` for a column's type.
    sections["VariableSettings"]["type"] = ["object", "array", *_SCALAR]
    sections["Column"]["type"] = ["object", "string", "null"]
    # YAML splits {type: decimal(9,2)} at the comma, into a second key that elt-dbt joins back on.
    sections["Column"]["patternProperties"] = {r"^[0-9]+\)$": {"type": "null"}}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **sections.pop("Document"),
        "definitions": sections,
    }


def _section(name: str, model: Schema, described: dict[str, dict[str, dict[str, str]]]) -> Schema:
    properties = {}
    for key, strict in model["properties"].items():
        entry = next(described[group][key] for group in GROUPS[name] if key in described[group])
        choices = _CHOICES.get(f"{key} of {name}") or _CHOICES.get(key)
        setting = _choice(*choices) if choices else _as_written(strict, key)
        setting = {"description": re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", entry["text"]), **setting}
        if "$ref" in setting:  # draft 7 ignores whatever stands beside a $ref
            setting["allOf"] = [{"$ref": setting.pop("$ref")}]
        elif strict.get("default") not in (None, "", [], {}):
            setting["default"] = "lf" if key == "row_terminator" else strict["default"]
        properties[key] = setting
    required = {"required": model["required"]} if "required" in model else {}
    return {
        "type": ["object", "null"],
        "properties": properties,
        **required,
        "additionalProperties": False,
    }


def _as_written(strict: Schema, key: str = "") -> Schema:
    # An optional value is its type or null, and null is allowed everywhere below.
    strict = (strict.get("anyOf") or strict.get("allOf") or [strict])[0]
    if "$ref" in strict:
        return {"$ref": strict["$ref"]}
    if "enum" in strict:
        return _choice(strict["enum"], [])
    match strict.get("type"):
        case "string":
            return _text(strict, key)
        case "boolean":
            spellings = _text_like(_any_case(_BOOLEANS), "true or false")
            types = ["boolean", "integer", "string", "null"]
            return {"type": types, "minimum": 0, "maximum": 1, **spellings}
        case "integer" | "number" as number:
            bounds = {k: v for k, v in strict.items() if k.lower().endswith(("minimum", "maximum"))}
            return {"type": [number, "string", "null"], **bounds, **_text_like(_NUMBER, "a number")}
        case "array":
            return _list(_as_written(strict["items"]), key)
        case "object":
            return _mapping(strict.get("additionalProperties"), key)
    return {}


def _text(strict: Schema, key: str) -> Schema:
    """elt-dbt reads every value as text, also one that YAML would take for a number."""
    schema: Schema = {"type": _SCALAR}
    if "pattern" in strict:  # \w matches only ASCII in JSON Schema
        schema |= _text_like(strict["pattern"].replace(r"\w", r"[^\s.:]"), "module:function")
    return schema | ({"examples": [*TYPES, "decimal(9,2)"]} if key == "type" else {})


def _list(item: Schema, key: str) -> Schema:
    if key == "command":  # it runs without a shell, so one text would not be split
        return {"type": ["array", "string", "null"], "items": item, **_text_like(None, "a list")}
    if "anyOf" in item:
        return {"anyOf": [{"type": "array", "items": item}, *item["anyOf"]]}
    return {"type": ["array", *item["type"]], "items": item}


def _mapping(value: Any, key: str) -> Schema:
    values = {"additionalProperties": _as_written(value)} if isinstance(value, dict) else {}
    if key in GROUPING_KEYS or key == "targets":
        return {"type": ["object", "null"], **values}
    return {"type": ["object", "string", "null"], **values, **_text_like(None, "a mapping")}


def _choice(offered: list[Any], others: list[str]) -> Schema:
    """Editors complete from the enum, and the pattern accepts the other spellings."""
    words = [word for word in offered if isinstance(word, str)]
    spellings = _any_case(list(dict.fromkeys([*words, *others])))
    expected = f"one of {', '.join(words)}"
    return {
        "anyOf": [
            {"type": ["string", "null"], **_text_like(spellings, expected)},
            {"enum": offered},
        ]
    }


def _text_like(pattern: str | None, expected: str) -> Schema:
    """Limits a text to this pattern or a template. Values of other types are not affected."""
    return {
        "pattern": f"{pattern}|{_TEMPLATE}" if pattern else _TEMPLATE,
        "patternErrorMessage": f"Expected {expected}, or a Jinja expression.",
    }


def _any_case(words: list[str]) -> str:
    """JSON Schema's patterns have no flag for ignoring case."""

    def either(character: str) -> str:
        if character.isalpha():
            return f"[{character.lower()}{character.upper()}]"
        return "\\" * (character in ".\\") + character

    return f"^({'|'.join(''.join(map(either, word)) for word in words)})$"
