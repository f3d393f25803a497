"""Derives and matches the names of tables and columns, and lists names in messages."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from elt_dbt.errors import ConfigError, did_you_mean

# The shortest identifier limit of any warehouse (63) minus the longest suffix (_stage), so that
# a table has the same name on every warehouse.
MAX_NAME_LENGTH = 57

# Latin letters that Unicode does not decompose into a base letter and an accent.
_LATIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i"}
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def fold(text: str) -> str:
    """Lower case without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_LATIN)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def bare(name: str) -> str:
    """Only the name's letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, fold(name)))


def plain_name(prefix: str, table: str) -> str:
    """The `<name>` of a table: safe as an identifier, a dbt node and a file name."""
    folded = fold(prefix + table)
    name = re.sub("[^a-z0-9]+", "_", folded).strip("_")
    other_script = any(letter.isalnum() and not letter.isascii() for letter in folded)
    if other_script or len(name) > MAX_NAME_LENGTH or not re.search("[a-z0-9]", fold(table)):
        stem = name[: MAX_NAME_LENGTH - 9].rstrip("_") or "t"
        return f"{stem}_{digest(prefix + table)}"
    return name


def stored_name(column: str) -> str:
    """The name under which a source column is kept. The macros have the same rule."""
    reserved = re.fullmatch("valid_from|valid_to|indicator|_elt_.*", column.lower(), re.S)
    prefix = "SRC_" if column.isupper() else "src_"
    return prefix + column if reserved else column


def positional(number: int) -> str:
    """The name given to a file's column that has no header. `number` counts from 1."""
    return f"column_{number}"


def is_positional(name: str) -> bool:
    return bool(re.fullmatch("(?i)column_[0-9]+", name))


def pair_names(wanted: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map wanted names to known ones: exactly, else by letter case where that is unambiguous."""
    wanted, known = set(wanted), set(known)
    pairs = {name: name for name in wanted & known}
    alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name in wanted ^ known:
        alike[name.lower()][name in known].append(name)
    return pairs | {
        ours[0]: theirs[0] for ours, theirs in alike.values() if len(ours) == len(theirs) == 1
    }


def find_name(name: str, known: Iterable[str]) -> str | None:
    return pair_names([name], known).get(name)


def similar_names(name: str, known: Iterable[str]) -> list[str]:
    """The known names that may be another spelling of `name`, or that contain it."""
    return [
        other
        for other in known
        if (len(bare(name)) > 2 and bare(name) in bare(other))
        or SequenceMatcher(None, bare(name), bare(other)).ratio() >= 0.8
    ]


def column_named(name: str, columns: Sequence[str]) -> str | None:
    """The stored column that a user means, by its stored name or its name in the source."""
    return find_name(name, columns) or find_name(stored_name(name), columns)


def find_column(table: str, name: str, columns: Sequence[str]) -> str:
    if found := column_named(name, columns):
        return found
    hint = did_you_mean(name, columns) or f" It has: {', '.join(columns)[:500]}."
    raise ConfigError(f"{table} has no column {name}.{hint}")


def first_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def a_few_of_each(warnings: Iterable[tuple[str, str]], most: int = 3) -> list[str]:
    """Keeps the first few (kind, text) warnings of each kind, so that none buries the others."""
    kinds: dict[str, dict[str, None]] = defaultdict(dict)
    for kind, text in warnings:
        kinds[kind][text] = None
    shown = []
    for texts in map(list, kinds.values()):
        shown += texts[:most]
        shown[-1] += f" The same goes for {len(texts) - most} more." * (len(texts) > most)
    return shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
