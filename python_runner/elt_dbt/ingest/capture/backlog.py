"""A table's waiting landings as a chain: each landing of changes needs the one that it follows."""

from dataclasses import dataclass

from elt_dbt.lake.landing import Landing


@dataclass(frozen=True)
class Backlog:
    start: Landing | None  # what the history has loaded last, or will have before these
    waiting: list[Landing]

    def stranded(self) -> list[Landing]:
        """The changes that can never load, as after an undo or once the history is dropped."""
        reached, found = [self.start.id] if self.start else [], []
        for landing in self.waiting:
            if not holds_changes(landing):  # if it was refused, changes may pass it by
                reached = [landing.id, *(reached if landing.was_refused else [])]
            elif landing.label and landing.label.follows in reached:
                reached = [landing.id]
            else:
                found.append(landing)
        return found

    def tip(self) -> Landing | None:
        """What further changes follow. A refused whole read is made again, if none follows it."""
        waiting = list(self.waiting)
        while waiting and waiting[-1].was_refused and not holds_changes(waiting[-1]):
            waiting.pop()
        if not waiting:
            return self.start
        return None if waiting[-1] in self.stranded() else waiting[-1]

    def is_short(self) -> bool:
        """Whether changes were loaded over a gap, and no whole read has landed since."""
        loaded = self.start.label.loaded if self.start and self.start.label else None
        return bool(loaded and loaded.is_short) and all(map(holds_changes, self.waiting))

    def is_stuck(self) -> bool:
        """Whether a landing was refused, and no whole read has landed since."""
        is_stuck = False
        for landing in self.waiting:
            is_stuck = landing.was_refused or (is_stuck and holds_changes(landing))
        return is_stuck


def holds_changes(landing: Landing) -> bool:
    return bool(landing.label and landing.label.holds == "changes")
