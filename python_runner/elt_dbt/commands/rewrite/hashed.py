"""Checks the values that a user gives for a hashed column, which holds only hashes."""

import re
from collections.abc import Iterable

from elt_dbt.config.lock import LockedTable
from elt_dbt.names import stored_name


def clear_value_fault(
    entry: LockedTable | None, flag: str, name: str, texts: Iterable[str | None]
) -> str | None:
    """A message if the column is hashed and one of the texts is not a hash, otherwise None."""
    hashed = entry.settings.hashed_names() if entry else set()
    is_hashed = name.lower() in hashed | {stored_name(each).lower() for each in hashed}
    if not is_hashed or all(text is None or re.fullmatch("[0-9a-f]{64}", text) for text in texts):
        return None
    return (
        f"{name} is hashed, and {flag} gives a value that is not a hash. Give its HMAC-SHA256 under"
        " hash_secret, in 64 lower-case hexadecimal digits."
        " docs/guides/hashing.md has a command for that."
    )
