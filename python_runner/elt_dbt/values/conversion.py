"""Converts a whole column to one of the lake's types, exactly or not at all."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import simplejson

from elt_dbt.values.nested import python_values, unpacked
from elt_dbt.values.parsing import GROUPED, UNREADABLE, Spelling, parse_value
from elt_dbt.values.temporal import is_in_range, is_moment, spell_each, spell_interval, trimmed
from elt_dbt.values.types import INTEGERS, arrow_type, family, nearest_type, sizes

# Arrow parses these types quickly, but would round, overflow or misread text that matches the
# pattern. Such values are parsed one by one in Python.
_DOUBTFUL = {
    **dict.fromkeys(INTEGERS, "[xX]"),
    **dict.fromkeys(("date", "timestamp"), "^0000"),
    "timestamptz": "^000[01]|^9999",  # an offset may push the time out of range
    "decimal": "[eE]|.{39}",  # see also _doubtful
    "double": r"^[-+]?\d{16,}$|[1-9](\.?\d){17}|[eE][-+]?\d{3}|[(]|0{99}",
    "real": r"[1-9](\.?\d){6}|[eE(]|0{30}",
}

# A column of mixed Python types: its strings, and the text form of its other values.
MIXED = pa.struct([("_elt_string", pa.string()), ("_elt_other", pa.string())])


class MisfitError(Exception):
    """A value that does not fit its column's type. `place` is its row, or -1 if that is unknown.

    If `spelling` is set, `text` is the value itself. Otherwise `text` describes the value, and
    `holder` is a type that could hold it, if there is one.
    """

    def __init__(
        self, place: int, text: str, holder: str | None = None, spelling: Spelling | None = None
    ) -> None:
        self.place, self.text, self.holder, self.spelling = place, text, holder, spelling


def convert(values: Any, type: str, spelling: Spelling) -> Any:
    try:
        return _convert(unpacked(values), type, spelling)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid, pa.ArrowCapacityError) as error:
        raise MisfitError(-1, f"values that Arrow cannot convert ({error})") from None


def _convert(values: Any, type: str, spelling: Spelling) -> Any:
    if values.type == MIXED:
        strings, others = values.flatten()
        return pc.coalesce(convert(strings, type, spelling), convert(others, type, Spelling()))
    if values.null_count == len(values):
        return pa.nulls(len(values), arrow_type(type))
    if nearest_type(values.type) == type and type not in ("text", "numeric", "uuid"):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            if pa.types.is_decimal(values.type):
                values.validate(full=True)  # a decimal may have more digits than its type says
            if not is_moment(values.type) or is_in_range(values):
                return values.cast(arrow_type(type))  # fails rather than drop a nanosecond
    # All other conversions go through text, so that each type has a single rule for what fits.
    text = as_text(values)
    is_written = nearest_type(values.type) == "text"  # a number has no decimal mark or format
    return text if type == "text" else _parse(text, type, spelling if is_written else Spelling())


def as_text(values: Any) -> Any:
    """Format values as the warehouses do, so that widening a column to text changes no row."""
    values = unpacked(values)
    arrow = values.type
    if arrow == MIXED:
        return pc.coalesce(*values.flatten())
    if arrow == pa.uuid():
        return _each(values.to_pylist(), str)
    if isinstance(arrow, pa.BaseExtensionType):
        return as_text(values.storage)
    if pa.types.is_nested(arrow):
        return _nested_text(values)
    if pa.types.is_temporal(arrow):
        return _temporal_text(values)
    if nearest_type(arrow) in ("text", "binary"):
        return _decoded(values)
    text = values.cast(pa.string())
    if pa.types.is_decimal(arrow) and pc.any(pc.match_substring(text, "E")).as_py():
        return _each(text.to_pylist(), lambda number: format(Decimal(number), "f"))
    if pa.types.is_floating(arrow):
        text = pc.replace_substring_regex(text, r"e-(\d)$", r"e-0\1")
        text = pc.replace_substring(pc.replace_substring(text, "inf", "Infinity"), "nan", "NaN")
    return text


def as_json(value: Any) -> str:
    """Serialize with sorted keys, so that a source which reorders them causes no change."""
    return simplejson.dumps(
        value,
        ensure_ascii=False,
        separators=(",", ":"),
        sort_keys=True,
        allow_nan=True,
        encoding=None,
        default=_json_part,
    )


def own_text(value: Any) -> str:
    """Return the text of a value that has no lake type.

    Collections are rejected, because their text may be abbreviated.
    """
    has_text = any("__str__" in vars(base) for base in type(value).__mro__[:-1])
    if not has_text or (hasattr(value, "__len__") and not isinstance(value, str)):
        raise MisfitError(-1, f"a Python {type(value).__name__}")
    return str.__str__(value) if isinstance(value, str) else str(value)


def _json_part(value: Any) -> Any:
    if hasattr(value, "tolist"):  # a NumPy value
        return value.tolist()
    return value.hex() if isinstance(value, bytes) else own_text(value)


def _each(values: list[Any], spell: Any) -> Any:
    return pa.array([v if v is None else spell(v) for v in values], pa.string())


def _nested_text(values: Any) -> Any:
    try:
        return _each(python_values(values), as_json)
    except ValueError as error:
        fault = "text that is not UTF-8" if isinstance(error, UnicodeError) else error
        raise MisfitError(-1, f"a nested value with {fault}") from None


def _temporal_text(values: Any) -> Any:
    arrow = values.type
    if pa.types.is_duration(arrow):
        return pc.binary_join_element_wise(values.cast(pa.string()), arrow.unit, " ")
    if pa.types.is_interval(arrow):
        return trimmed(_each(values.to_pylist(), spell_interval))
    if getattr(arrow, "tz", None):
        values = values.cast(pa.timestamp(arrow.unit, "UTC"))
    is_plain = is_in_range(values)
    text = values.cast(pa.string()) if is_plain else pa.array(spell_each(values, utc="Z"))
    return pc.replace_substring(trimmed(text), "Z", "+00")


def _decoded(values: Any) -> Any:
    """Validate text as well as bytes, because Arrow trusts a writer's claim that it is UTF-8."""
    content = values.cast(pa.binary())
    with suppress(pa.ArrowInvalid):
        return content.cast(pa.string())
    each = (value or b"" for value in content.to_pylist())
    place, value = next(
        (n, v) for n, v in enumerate(each) if v.decode(errors="ignore").encode() != v
    )
    holder = "binary" if nearest_type(values.type) == "binary" else None
    raise MisfitError(place, f"bytes that are not UTF-8 ({repr(value[:80])[1:]})", holder)


def _parse(text: Any, type: str, spelling: Spelling) -> Any:
    if family(type) in _DOUBTFUL and not spelling.format and spelling.decimal_mark != ",":
        with suppress(pa.ArrowInvalid, MisfitError):
            doubtful = pc.match_substring_regex(text, _doubtful(type, spelling)).fill_null(False)
            if not doubtful.true_count:
                return text.cast(arrow_type(type))
            clear = pc.if_else(doubtful, pa.scalar(None, pa.string()), text).cast(arrow_type(type))
            checked = _parse_each(text.filter(doubtful), type, spelling)
            return pc.replace_with_mask(clear, doubtful, checked)
    return _parse_each(text, type, spelling)


def _doubtful(type: str, spelling: Spelling) -> str:
    precision, scale = sizes(type)
    too_large = f"|^[-+]?0*[1-9][0-9]{{{precision - scale}}}" * (family(type) == "decimal")
    return _DOUBTFUL[family(type)] + too_large + f"|^{GROUPED}$" * spelling.may_group_by_points


def _parse_each(text: Any, type: str, spelling: Spelling) -> Any:
    distinct, values = text.dictionary_encode(), []
    for each in distinct.dictionary.to_pylist():
        try:
            values.append(parse_value(each, type, spelling))
        except UNREADABLE:
            raise MisfitError(pc.index(text, each).as_py(), each, spelling=spelling) from None
    return pa.array(values, arrow_type(type)).take(distinct.indices)
