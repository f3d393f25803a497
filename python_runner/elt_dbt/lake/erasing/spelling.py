"""Gives each value one canonical text, whatever its type in a landing, a warehouse or a command."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.conversion import MisfitError, as_text, convert
from elt_dbt.values.parsing import UNREADABLE, Spelling, parse_value
from elt_dbt.values.types import UNKNOWN, arrow_type, common_type

_MOMENTS = {"date", "timestamp", "timestamptz"}


def widest(types: Iterable[str]) -> str:
    """Return the type that a history ends up with after loading values of all these types."""
    found = {*types} - {UNKNOWN}
    if "timestamptz" in found and found <= _MOMENTS:
        return "timestamptz"
    return reduce(common_type, sorted(found)) if found else "text"


def spelled(values: Any, type: str) -> Any:
    """Return text that is equal for values that are equal in `type`.

    A value that does not fit the type keeps its own text.
    """
    if values.type == pa.binary():
        return pa.array([v if v is None else v.hex() for v in values.to_pylist()], pa.string())
    if type == "binary":
        return spelled(pa.array(map(_bytes, as_text(values).to_pylist()), pa.binary()), type)
    text = as_text(fitting(values, type))
    if type == "numeric":
        text = pc.replace_substring_regex(text, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    return pc.coalesce(text, as_text(values)) if text.null_count > values.null_count else text


def means_null(texts: Iterable[str], type: str) -> bool:
    """Whether one of these --key values means NULL."""
    return any((text if type == "text" else text.strip().upper()) == "NULL" for text in texts)


def fitting(values: Any, type: str) -> Any:
    """Convert the values to `type`, with NULL for each that does not fit."""
    with suppress(MisfitError):
        return convert(values, type, Spelling())
    distinct = as_text(values).dictionary_encode()
    parsed = [_parsed(text, type) for text in distinct.dictionary.to_pylist()]
    return pa.array(parsed, arrow_type(type)).take(distinct.indices)


def joined(columns: list[Any]) -> Any:
    """Join several text columns into one, so that NULL compares like any other value."""
    escaped = (pc.replace_substring(column, "|", "|+").fill_null("|0") for column in columns)
    return pc.binary_join_element_wise(*escaped, "|,")


def _parsed(text: str, type: str) -> Any:
    with suppress(*UNREADABLE):
        return parse_value(text, type, Spelling())
    return None


def _bytes(text: str | None) -> bytes | None:
    """Parse a binary value.

    Most warehouses print hex, but DuckDB escapes only unprintable bytes.
    """
    if text is None:
        return None
    if match := re.fullmatch(r"(?:\\x|0x)?((?:[0-9a-fA-F]{2})*)", text):
        return bytes.fromhex(match[1])
    return re.sub(rb"\\x([0-9A-F]{2})", lambda byte: bytes([int(byte[1], 16)]), text.encode())
