"""Values as Jinja that dbt reads back unchanged."""

import json
import re
from typing import Any


class Code(str):
    """A Jinja expression for what differs by warehouse or target, so that one stub serves all."""


def literal(value: Any) -> str:
    """A Jinja expression for a JSON value."""
    if isinstance(value, Code):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    text = "none" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    # dbt's fast parser leaves escapes undecoded. A filter makes it hand the file to Jinja.
    return f"{text} | string" if "\\" in text else text


def jinja_text(text: str | None) -> str | None:
    """dbt renders the strings of a YAML file as Jinja, which also trims a final line break."""
    if text and re.search(r"[{}\r]|\n$", text):
        return f"{{{{ {literal(text)} }}}}"
    return text or None
