"""Computes the HMAC-SHA256 of a column's values.

Histories store these hashes, so the hashed text must not change. See docs/guides/hashing.md.
"""

import hashlib
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elt_dbt.values.conversion import MIXED, as_text, convert
from elt_dbt.values.nested import unpacked
from elt_dbt.values.parsing import Spelling

_BLOCK = 64
_DAY = r"\d{4}-\d\d-\d\d"
# Removes the formatting that depends on a value's type, so that a wider type gives the same hash.
_PLAINER = {
    r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0+)$": r"\1\2",
    "^-0$|^false$": "0",
    "^true$": "1",
    rf"^({_DAY} [\d:.]+)\+00$": r"\1",
    rf"^({_DAY}) 00:00:00$": r"\1",
}
_EXPONENT = r"^-?[\d.]+e[-+]?\d+$"


def hash_values(values: Any, type: str, secret: bytes, spelling: Spelling) -> Any:
    """Convert each value to `type` and hash it. NULL stays NULL."""
    distinct = _content(unpacked(values), type, spelling).cast(pa.binary()).dictionary_encode()
    hashes = _hmacs(distinct.dictionary.to_pylist(), secret)
    return pa.array(hashes, pa.string()).take(distinct.indices)


def _content(values: Any, type: str, spelling: Spelling) -> Any:
    values = convert(values, type, spelling)
    return values if type in ("text", "binary", "uuid") else _plain(as_text(values))


def own_texts(values: Any) -> Any | None:
    """Return a mixed column as text, so that no hash depends on the other values' types."""
    if values.type != MIXED:
        return None
    strings, others = unpacked(values).flatten()
    return pc.coalesce(strings, _plain(others))


def _plain(text: Any) -> Any:
    is_short = pc.match_substring_regex(text, _EXPONENT).fill_null(False)
    if is_short.true_count:
        full = [format(Decimal(each), "f") for each in text.filter(is_short).to_pylist()]
        text = pc.replace_with_mask(text, is_short, pa.array(full, pa.string()))
    if pc.any(pc.match_substring_regex(text, "|".join(_PLAINER))).as_py():
        for pattern, replacement in _PLAINER.items():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _hmacs(contents: list[bytes], secret: bytes) -> list[str]:
    """Implement RFC 2104.

    The hmac module prepares the key for each value, which is twice as slow.
    """
    key = (hashlib.sha256(secret).digest() if len(secret) > _BLOCK else secret).ljust(_BLOCK, b"\0")
    inner, outer = (hashlib.sha256(bytes(b ^ pad for b in key)).copy for pad in (0x36, 0x5C))
    hashes = []
    for content in contents:
        first, second = inner(), outer()
        first.update(content)
        second.update(first.digest())
        hashes.append(second.hexdigest())
    return hashes
