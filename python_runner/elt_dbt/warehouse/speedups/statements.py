"""What dbt does around each statement: a table of the result, and look-ups in its cache."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from dbt.adapters.base.impl import BaseAdapter
from dbt_common.clients import agate_helper

_type_tester = lru_cache(agate_helper.build_type_tester)
_search_schema = BaseAdapter.get_relation


def _shared_type_tester(
    text_columns: Iterable[str], string_null_values: Iterable[str] = ("null", "")
) -> Any:
    """Each new one would set up two parsers of dates."""
    return _type_tester(frozenset(text_columns), tuple(string_null_values))


def _get_relation(adapter: Any, database: str, schema: str, identifier: str) -> Any:
    """By its key in the cache, where dbt compares it with every table of the schema.

    Only dbt may say that there is none: an adapter can know a table under another spelling.
    """
    key = tuple(part and part.lower() for part in (database, schema, identifier))
    with adapter.cache.lock:
        cached = (database, schema) in adapter.cache and adapter.cache.relations.get(key)
    matches = cached and adapter._make_match([cached.inner], database, schema, identifier)
    return matches[0] if matches else _search_schema(adapter, database, schema, identifier)


REPLACEMENTS = [
    (agate_helper, "build_type_tester", _shared_type_tester),
    (agate_helper, "empty_table", cache(agate_helper.empty_table)),
    (BaseAdapter, "get_relation", _get_relation),
]
