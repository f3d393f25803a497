"""A captured table's waiting landings. Each landing of changes needs the landing it follows."""

from dataclasses import dataclass

from elt_dbt.lake.landing import Landing


@dataclass(frozen=True)
class Backlog:
    start: Landing | None  # the last landing that the history loads before the waiting ones
    waiting: list[Landing]

    def stranded(self) -> list[Landing]:
        """Return the landings of changes that can never load, as after an undo or a dropped
        history.
        """
        reached, found = [self.start.id] if self.start else [], []
        for landing in self.waiting:
            # If this landing was refused, changes may follow an earlier one.
            if not holds_changes(landing):
                reached = [landing.id, *(reached if landing.was_refused else [])]
            elif landing.label and landing.label.follows in reached:
                reached = [landing.id]
            else:
                found.append(landing)
        return found

    def tip(self) -> Landing | None:
        """Return the landing that new changes would follow.

        Refused full extracts at the end of the backlog are ignored, because they are made again.
        """
        waiting = list(self.waiting)
        while waiting and waiting[-1].was_refused and not holds_changes(waiting[-1]):
            waiting.pop()
        if not waiting:
            return self.start
        return None if waiting[-1] in self.stranded() else waiting[-1]

    def is_short(self) -> bool:
        """Whether changes were loaded after a gap, and no full extract has landed since."""
        loaded = self.start.label.loaded if self.start and self.start.label else None
        return bool(loaded and loaded.is_short) and all(map(holds_changes, self.waiting))

    def is_stuck(self) -> bool:
        """Whether a landing was refused, and no full extract has landed since."""
        is_stuck = False
        for landing in self.waiting:
            is_stuck = landing.was_refused or (is_stuck and holds_changes(landing))
        return is_stuck


def holds_changes(landing: Landing) -> bool:
    return bool(landing.label and landing.label.holds == "changes")
