"""One spelling for each value, whichever type a landing, a warehouse or a user has given it."""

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
    """The type that a history has come to for values of these."""
    found = {*types} - {UNKNOWN}
    if "timestamptz" in found and found <= _MOMENTS:
        return "timestamptz"
    return reduce(common_type, sorted(found)) if found else "text"


def spelled(values: Any, type: str) -> Any:
    """Text that is equal where the values are equal in that type. A misfit keeps its own."""
    if values.type == pa.binary():
        return pa.array([v if v is None else v.hex() for v in values.to_pylist()], pa.string())
    if type == "binary":
        return spelled(pa.array(map(_bytes, as_text(values).to_pylist()), pa.binary()), type)
    text = as_text(fitting(values, type))
    if type == "numeric":
        text = pc.replace_substring_regex(text, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    return pc.coalesce(text, as_text(values)) if text.null_count > values.null_count else text


def means_null(texts: Iterable[str], type: str) -> bool:
    """Whether one of these values of --key does."""
    return any((text if type == "text" else text.strip().upper()) == "NULL" for text in texts)


def fitting(values: Any, type: str) -> Any:
    """In that type, with NULL for each misfit."""
    with suppress(MisfitError):
        return convert(values, type, Spelling())
    distinct = as_text(values).dictionary_encode()
    parsed = [_parsed(text, type) for text in distinct.dictionary.to_pylist()]
    return pa.array(parsed, arrow_type(type)).take(distinct.indices)


def joined(columns: list[Any]) -> Any:
    """One text for several, in which NULL is a value like any other."""
    escaped = (pc.replace_substring(column, "|", "|+").fill_null("|0") for column in columns)
    return pc.binary_join_element_wise(*escaped, "|,")


def _parsed(text: str, type: str) -> Any:
    with suppress(*UNREADABLE):
        return parse_value(text, type, Spelling())
    return None


def _bytes(text: str | None) -> bytes | None:
    """Most warehouses spell all bytes in hex, and DuckDB only those that cannot be printed."""
    if text is None:
        return None
    if match := re.fullmatch(r"(?:\\x|0x)?((?:[0-9a-fA-F]{2})*)", text):
        return bytes.fromhex(match[1])
    return re.sub(rb"\\x([0-9A-F]{2})", lambda byte: bytes([int(byte[1], 16)]), text.encode())
