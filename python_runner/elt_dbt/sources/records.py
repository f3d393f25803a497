"""Turns rows of Python values into batches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from elt_dbt.errors import RefusedError
from elt_dbt.sources.reader import MAX_COLUMNS, too_wide
from elt_dbt.values.conversion import MisfitError
from elt_dbt.values.inference import column_of
from elt_dbt.values.types import typed_table


def batch_of_columns(columns: Iterable[tuple[str, Sequence[Any]]], origin: str) -> Any:
    typed = []
    for name, values in columns:
        try:
            name.encode()
            typed.append((name, *column_of(values)))
        except UnicodeError:
            raise RefusedError(
                f"{origin} has the name {name!a}, which is not text. Correct it."
            ) from None
        except MisfitError as misfit:
            raise RefusedError(
                f"{origin}: column {name} holds {misfit.text}, which no type keeps. Convert it in"
                " the source."
            ) from None
    return typed_table(typed)


def batch_of_records(records: Sequence[Mapping[Any, Any]], origin: str) -> Any:
    """A name that a record lacks is NULL there."""
    keys = dict.fromkeys(key for record in records for key in record)
    if len(keys) > MAX_COLUMNS:
        raise too_wide(origin)
    if not keys:
        raise RefusedError(f"{origin} has rows with no columns. Remove them, or give them values.")
    spellings = defaultdict(list)
    for key in keys:
        spellings[str(key).lower()].append(key)
    return batch_of_columns(
        (column for alike in spellings.values() for column in _columns(records, alike)), origin
    )


def _columns(records: Sequence[Mapping[Any, Any]], alike: list[Any]) -> list[tuple[str, list[Any]]]:
    """Names that differ in letter case alone are one column, unless a record has both."""
    if len(alike) == 1 or any(sum(key in record for key in alike) > 1 for record in records):
        return [(str(key), [record.get(key) for record in records]) for key in alike]
    values = [next((record[key] for key in alike if key in record), None) for record in records]
    return [(str(alike[0]), values)]
