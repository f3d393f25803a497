"""What dbt does around each statement: it makes a table of the result."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from dbt_common.clients import agate_helper

_type_tester = lru_cache(agate_helper.build_type_tester)


def _shared_type_tester(
    text_columns: Iterable[str], string_null_values: Iterable[str] = ("null", "")
) -> Any:
    """Each new one would set up two parsers of dates."""
    return _type_tester(frozenset(text_columns), tuple(string_null_values))


REPLACEMENTS = [
    (agate_helper, "build_type_tester", _shared_type_tester),
    (agate_helper, "empty_table", cache(agate_helper.empty_table)),
]
