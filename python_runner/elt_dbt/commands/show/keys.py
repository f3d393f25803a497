"""Parses --key. Each value is checked against its column's type, and is never treated as SQL."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, time
from fractions import Fraction
from typing import Any

from elt_dbt.commands.shared.row_values import Exact, Filters, Keys, Value
from elt_dbt.commands.show.values import family_of
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.names import column_named, find_column
from elt_dbt.values.parsing import Spelling, parse_value

# For each family of types, how to write one of its values.
_EXPECTED = {
    **dict.fromkeys(["integer", "decimal", "float"], "a number"),
    "boolean": "true or false",
    "date": "a date such as 2024-01-31",
    "timestamp": "a time such as 2024-01-31T18:00:00",
    "instant": "a time such as 2024-01-31T18:00:00Z",
    "time": "a time such as 18:00:00",
    "uuid": "a UUID",
    "binary": "pairs of hex digits",
}
# Values that not every warehouse can cast to these types, so they are compared as text.
_ENDLESS = {
    "decimal": ("NaN", "Infinity", "-Infinity"),
    **dict.fromkeys(["date", "timestamp", "instant"], ("infinity", "-infinity")),
}
_FRACTION = re.compile(r"(?<=:\d\d:\d\d)[.,]([0-9]+)")


def read_keys(table: str, keys: Keys, names: Sequence[str], key: Sequence[str]) -> Filters:
    """The values to match, keyed by the column names as the table spells them."""
    if not isinstance(keys, Mapping):
        return _read_words(table, keys, names, key)
    filters = {find_column(table, name, names): values for name, values in keys.items()}
    if len(filters) < len(keys):
        raise ConfigError("--key names one column twice. Name it once, with a list of values.")
    return filters


def _read_words(
    table: str, words: Sequence[str], names: Sequence[str], key: Sequence[str]
) -> Filters:
    pairs = [pair for word in words for pair in _split(table, word, names, key)]
    bare = [value for name, value in pairs if name is None]
    unnamed = [name for name in key if name not in dict(pairs)]
    if len(key) == 1:
        unnamed = [*key] * len(bare)
    elif len(bare) == 1 < len(unnamed):
        bare = bare[0].split(",")
    if bare and len(bare) != len(unnamed):
        example = " ".join(f"--key {name}=VALUE" for name in key or names[:1])
        has = f"The key of {table} is {', '.join(key)}" if key else f"{table} has no key"
        raise ConfigError(f"{has}. Name the column for each value, as in {example}.")
    wanted: dict[str, list[str]] = {}
    for name, value in [*zip(unnamed, bare, strict=False), *pairs]:
        if name is not None:
            wanted.setdefault(name, []).append(value)
    return wanted


def as_filter(column: Mapping[str, Any], texts: Sequence[Value]) -> dict[str, Any]:
    """A filter for the macro filter_sql. `column` is a column as the macros describe it."""
    type = {**column["type"], "family": family_of(column["type"])}
    values = []
    for text in texts:
        check_is_text(text, "--key")
        try:
            values += _values(text, type)
        except (ValueError, KeyError, ArithmeticError):
            raise ConfigError(
                f"--key gives {text or 'nothing'} for {column['name']}."
                f" Write {_expected(type)}, or {'None' if isinstance(text, Exact) else 'NULL'}."
            ) from None
    return {"column": {**column, "type": type}, "values": values}


def check_is_text(text: Value, flag: str) -> None:
    if re.search("[\0\ud800-\udfff]", text or ""):
        raise ConfigError(f"{flag} holds bytes that are not valid text. Type the value again.")


def exact_value(column: Mapping[str, Any], text: Value, flag: str, may_be_null: bool) -> str | None:
    """The value as text that casts to the column's type without loss, or None for NULL."""
    if text is None:
        return None
    type = {**column["type"], "family": family_of(column["type"])}
    start = f"{flag} gives {text or 'nothing'} for {column['name']}, which {column['declared']}"
    try:
        values = _values(text, type)
    except (ValueError, KeyError, ArithmeticError):
        expected = _expected(type)
        raise ConfigError(f"{start} cannot hold as it is written. Write {expected}.") from None
    if None in values and may_be_null:
        return None
    if not values or not isinstance(values[0], str):
        raise ConfigError(f"{start} cannot hold. Give a value that fits.")
    return _with_offset(values[0], text) if type.get("zoned") else values[0]


def _expected(type: Mapping[str, Any]) -> str:
    return _EXPECTED.get(type["family"], "a text")


def _with_offset(in_utc: str, text: str) -> str:
    """Restores the UTC offset that `text` has, for a type that stores offsets."""
    if not (zone := re.search(r":\d\d(?:[.,]\d+)? ?(?:[AP]M)? ?([-+][\d:]+)$", text.strip(), re.I)):
        return in_utc
    fraction = _FRACTION.search(in_utc)
    moment = datetime.fromisoformat(_FRACTION.sub("", in_utc))
    local = str(moment.astimezone(time.fromisoformat(f"00:00{zone[1]}").tzinfo))
    return local[:19] + (fraction[0] if fraction else "") + local[19:]


def _split(
    table: str, word: str, names: Sequence[str], key: Sequence[str]
) -> list[tuple[str | None, str]]:
    """A comma separates two conditions only if a column's name and = follow it."""
    if not (named := named_value(word, names)):
        _check_no_typo(table, word, names, key)
        return [(None, word)]
    column, value = named
    for comma in re.finditer(",", value):
        if named_value(rest := value[comma.end() :], names):
            return [(column, value[: comma.start()]), *_split(table, rest, names, key)]
    return [named]


def named_value(word: str, names: Sequence[str]) -> tuple[str, str] | None:
    for equals in re.finditer("=", word):
        name = word[: equals.start()]
        if column := column_named(name, names) or column_named(name.strip(), names):
            return column, word[equals.end() :]
    return None


def _check_no_typo(table: str, word: str, names: Sequence[str], key: Sequence[str]) -> None:
    """Rejects a misspelt COLUMN=VALUE, but accepts values that contain =, such as Base64."""
    name, _, value = word.partition("=")
    is_near = "," not in name and did_you_mean(name, names)
    if value.strip("=") and (is_near or re.fullmatch(r"\w+", name)):
        try:
            find_column(table, name, names)
        except ConfigError as error:
            if is_near or len(key) != 1:
                raise
            raise ConfigError(f"{error} For a key with = in it, write {key[0]}={word}.") from None


def _values(text: Value, type: Mapping[str, Any]) -> list[Any]:
    """The values that the text may mean, except any that the type cannot hold."""
    if text is None:
        return [None]
    family, is_typed = type["family"], not isinstance(text, Exact)
    if isinstance(text, Exact) and not text.suits(family):
        raise ValueError(text)
    if family not in _EXPECTED:
        own = text.rstrip(" ") if type.get("padded") else str(text)
        return [own] + [None] * (is_typed and text == "NULL")
    text = text.strip()
    if is_typed and text.upper() == "NULL":
        return [None]
    if endless := [each for each in _ENDLESS.get(family, ()) if each.lower() == text.lower()]:
        return [{"text": endless[0]}]
    match family:
        case "integer" | "decimal":
            return _number(text, type)
        case "date" | "time" | "timestamp" | "instant":
            return _moment(text, type)
        case "binary":
            return [bytes.fromhex(re.sub(r"^(0x|\\x)", "", text.lower())).hex()]
        case "boolean":
            return [str(int(parse_value(text, family, Spelling())))]
        case "float":
            family = "real" if type["digits"] < 15 else "double"
    return [str(parse_value(text, family, Spelling()))]


def _number(text: str, type: Mapping[str, Any]) -> list[str]:
    spelled = parse_value(text, "numeric", Spelling())
    number, ten = Fraction(spelled), Fraction(10)
    if type["family"] == "integer":
        fits = type["low"] <= number <= type["high"]
    else:
        fits = abs(number) < ten ** type["digits"]
    is_exact = (number * ten ** type["scale"]).denominator == 1
    return [str(number) if number.denominator == 1 else spelled] * (fits and is_exact)


def _moment(text: str, type: Mapping[str, Any]) -> list[str]:
    """Parses the fraction of a second separately, since Python's times stop at microseconds."""
    family, found = type["family"], _FRACTION.search(text)
    digits = found[1].rstrip("0") if found else ""
    reading = {"date": "timestamp", "instant": "timestamptz"}.get(family, family)
    moment = parse_value(_FRACTION.sub("", text, 1), reading, Spelling())
    if len(digits) > type.get("scale", 6):
        return []
    if family == "date":
        return [str(moment.date())] * (moment.time() == time.min)
    if type.get("narrow") and not datetime(1677, 9, 22) <= moment < datetime(2262, 4, 11):
        return []  # beyond 64 bits of nanoseconds
    zone = "+00:00" * (family == "instant")
    return [f"{moment.replace(tzinfo=None)}{'.' * bool(digits)}{digits}{zone}"]
