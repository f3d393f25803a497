"""The corrections that `show --key` lists below a row's versions."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from typing import Any

from elt_dbt.commands.show.result import RowCorrection
from elt_dbt.commands.show.values import Column, plain_rows
from elt_dbt.values.times import parse_as_of


def corrections_of(
    found: Sequence[Mapping[str, Any]], columns: Sequence[Column], shown: Sequence[dict[str, Any]]
) -> Iterator[RowCorrection]:
    """Matches what the macro story_corrections found to the keys that are `shown`."""
    key = [column for column in columns if "key" in column.roles]
    stories = {tuple(map(repr, each.values())): each for each in shown}.values()
    for each in found:
        theirs = plain_rows(key, each["key_texts"]) or [{}]
        for ours in stories:
            if any(not any(c.differs(ours[c.name], row[c.name]) for c in key) for row in theirs):
                yield RowCorrection(
                    ours,
                    each["columns"],
                    parse_as_of(each["start"]),
                    each["end"] and parse_as_of(each["end"]),
                    each["recorded_at"].replace(tzinfo=UTC),
                    each["who"],
                    each["reason"],
                    f"{each['kept'].schema}.{each['kept'].identifier}",
                )
