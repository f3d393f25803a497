"""Warns that replayed loads lose corrections, because `correct` changes only the history."""

from collections.abc import Sequence
from datetime import datetime

from elt_dbt.values.times import parse_as_of, spell_time
from elt_dbt.warehouse.audit import Load


def unrepeated_corrections(corrections: Sequence[Load], times: Sequence[datetime]) -> list[str]:
    """Return a warning for each correction that the loads at `times` would leave out.

    A correction counts even if its period ended before the first of these loads, because a change
    feed's load can write versions in the past.
    """
    warnings = {}
    for row in corrections if times else ():
        state = row.state["rewrite"]
        start, end = parse_as_of(state["start"]), state["end"] and parse_as_of(state["end"])
        is_repeated = min(times) <= parse_as_of(state["until"])
        if is_repeated and start <= max(times):
            span = f"from {spell_time(start)} " + (f"to {spell_time(end)}" if end else "on")
            subject = f"{', '.join(state['columns'])} {span}"
            warnings[subject] = (
                f"These loads do not repeat the correction of {subject}, made on"
                f" {spell_time(row.recorded_at)}. Make it again with elt-dbt correct."
            )
    return list(warnings.values())
