"""Finds gaps in a series of loads.

A partial load is correct only if the earlier ones came first.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import time_of
from elt_dbt.values.times import spell_time


@dataclass(frozen=True)
class Link:
    """The earlier loads that one landing depends on."""

    is_complete: bool = False  # it held every row, so it needs no earlier load
    earlier: Collection[datetime] = ()  # the times of the known earlier loads
    has_unknown_past: bool = False  # there were earlier loads, but their times are unknown
    reached: datetime | None = None  # in that case, the time of the history's last change


def link_of(landing: Landing | None, load: str) -> Link:
    """Return the landing's dependencies under the current `load` setting."""
    label = landing.label if landing else None
    if not label:
        return Link(load == "full")
    load = label.load_under(load)
    earlier = [time_of(label.follows)] if label.follows else []
    if not (loaded := label.loaded) or not loaded.load:
        return Link(load == "full" and not label.follows, earlier)
    has_all_keys = load == "full" or loaded.since == label.as_of
    is_complete = has_all_keys and not label.follows and load != "append"
    earlier += [time for time in (loaded.since, loaded.previous) if time and time < label.as_of]
    return Link(is_complete, earlier, not loaded.since, loaded.reached)


@dataclass
class Gaps:
    # For each load after a gap, a description of what it lacks.
    broken: dict[datetime, str] = field(default_factory=dict)
    restarts: list[datetime] = field(default_factory=list)  # complete loads that follow a gap
    last: datetime | None = None  # a missing load that is newer than all pending ones

    def is_mended(self, time: datetime) -> bool:
        """Whether a later complete load makes the history correct without the load at `time`."""
        return any(restart > time for restart in self.restarts)


def find_gaps(
    links: Mapping[datetime, Link], loaded_until: datetime | None, audited: Collection[datetime]
) -> Gaps:
    """`links` are the pending loads. In a rebuild, `audited` has the times of the former loads."""
    known = {time for link in links.values() for time in link.earlier}
    known |= {*audited}
    missing = sorted(t for t in known - links.keys() if not loaded_until or t > loaded_until)
    gaps, lacking, until = Gaps(), None, loaded_until
    for time, link in sorted(links.items()):
        if since_last := [each for each in missing if each < time]:
            lacking = lacking or f"the load of {spell_time(since_last[0])}"
            missing = missing[len(since_last) :]
        elif link.has_unknown_past and (not until or until < (link.reached or until)):
            lacking = lacking or "earlier loads"
        until = time
        if lacking and link.is_complete:
            gaps.restarts.append(time)
            lacking = None
        elif lacking:
            gaps.broken[time] = lacking
    gaps.last = missing[-1] if missing else None
    return gaps
