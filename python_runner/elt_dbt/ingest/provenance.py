"""Separates a history's own landings from those of other targets or tables in the same lake.

A landing is foreign only if both its target and its source differ. Going by the target alone would
break a machine that lands without a profile, and going by the address alone would break a source
that moves.

Manifests are read lazily, so that a run does not get slower as the archive grows.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property

from elt_dbt.errors import EltError
from elt_dbt.ingest.options import NO_TARGET, RunOptions
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import Manifest, Origin

_RECENT = 50  # how many recent batches _feeds_another looks at


class Tie(Enum):
    """How a landing relates to this history."""

    OWN = auto()  # extracted for this target, or loaded by it
    HANDED_OVER = auto()  # left by a --land-only run for whichever target loads it
    SAME_SOURCE = auto()  # extracted by another target from the same source
    FOREIGN = auto()


@dataclass
class OwnLandings:
    archive: TableArchive
    options: RunOptions
    # Returns what this target reads. Raises on a machine that does not know the source's address.
    origin: Callable[[], Origin | None] = lambda: None
    table: tuple[str, str] = ("", "")  # the names of the source and the table
    # All tables of the project, since another may once have used this folder.
    tables: Collection[tuple[str, str]] = ()

    def waiting(self) -> list[Landing]:
        return [each for each in self.archive.waiting() if self._tie(each) is not Tie.FOREIGN]

    def passed_over(self) -> list[Landing]:
        return [each for each in self.archive.waiting() if self._tie(each) is Tie.FOREIGN]

    def is_own(self, landing: Landing) -> bool:
        label, options = landing.label, self.options
        if self._is_for(options.target, label):
            return True
        # A --land-only run still owns what it landed, whichever target has loaded it since.
        ours = self._known_origin if label and not options.loads else None
        if not (ours and label and label.origin) or self._is_other_table(label):
            return False
        return (label.target, label.origin.digest) == (options.target, ours.digest)

    def newest_first(self) -> Iterator[Landing]:
        """Yield this history's archived batches, except those that were undone."""
        return filter(self.is_own, reversed(self.archive.archived()))

    def last_before(self, time: datetime) -> Landing | None:
        """Return the newest intact landing before `time` that was not refused."""
        archived = (each for each in reversed(self.archive.archived()) if each.as_of < time)
        waiting = (e for e in reversed(self.waiting()) if e.as_of < time and not e.was_refused)
        newest = [
            next((each for each in landings if each.is_whole), None)
            for landings in (waiting, filter(self.is_own, archived))
        ]
        return max(filter(None, newest), key=lambda landing: landing.as_of, default=None)

    def archived_after(self, time: datetime | None) -> tuple[list[Landing], list[Landing]]:
        """Split the batches after `time` into those that belong in this history and the rest."""
        later = [each for each in self.archive.archived() if not time or each.as_of > time]
        if self.options.is_backfill and (target := self.options.from_target):
            own = [each for each in later if self._is_for(target, each.label)]
        else:
            ties = [(each, self._tie(each)) for each in later]
            own = [each for each, tie in ties if tie in (Tie.OWN, Tie.HANDED_OVER)]
            if self.options.is_backfill and not own:
                own = [each for each, tie in ties if tie is Tie.SAME_SOURCE]
        return own, [each for each in later if each not in own]

    def mark_undone(self, ids: Collection[str], batch: str, *, is_copy: bool) -> None:
        """Mark these landings as undone, along with other batches of the same times.

        A rebuild from dated files leaves such duplicates. If the history `is_copy`, the batches of
        the original's target stay unmarked.
        """
        for landing in filter(None, map(self.archive.find, ids)):
            if is_copy and landing.label and target_of(landing.label) != self.options.target:
                continue
            if landing.is_in("landing"):  # its run stopped before archiving it
                self.archive.keep(landing, batch, None)
            if not landing.was_undone and self._tie(landing) in (Tie.OWN, Tie.HANDED_OVER):
                twins = [e for e in self.archive.archived() if e.as_of == landing.as_of]
                for each in [*(e for e in twins if e is not landing and self.is_own(e)), landing]:
                    self.archive.mark_undone(each)

    def describe(self, landing: Landing) -> str:
        """Explain whose landing this is, and what to do with it. It must not be this history's."""
        label = landing.label
        assert label
        if label.origin and self._is_other_table(label):
            return (
                f"{landing.place} was read from {label.origin.source}.{label.origin.table}. Move it"
                " to the same place in that table's folder, or delete it."
            )
        where = f", from {label.origin.address}" if label.origin else ""
        target = target_of(label)
        whose = f"for the target {target}" if label.target or label.loaded else "for no target"
        return (
            f"{landing.place} was read {whose}{where}, and this run is for {self.options.target}."
            f" If it belongs in this history, give --from-target {target}. Otherwise"
            f"{' delete that folder, and' * landing.is_in('landing')} give each target its own"
            " lake, as with lake: {url: \"lake/{{ var('target') }}\"}. Before the next run, copy"
            " the table folders of the existing lake into the new lake of each target that has used"
            " it, but not this landing into this target's. A target that starts with an empty lake"
            " loses its archive and its waiting landings."
        )

    def _tie(self, landing: Landing) -> Tie:
        label = landing.label
        if not label or self._is_for(self.options.target, label):
            is_taken = (
                label and self.options.loads and not label.loaded and self._feeds_another(label)
            )
            return Tie.FOREIGN if is_taken and not self.options.from_target else Tie.OWN
        if self._is_other_table(label):
            return Tie.FOREIGN
        is_waiting, asked = landing.is_in("landing"), self.options.from_target
        if is_waiting and asked and self._is_for(asked, label):
            return Tie.HANDED_OVER
        # Each target has its own replication slot, and therefore its own sequence of changes.
        if label.captured and (label.target or not is_waiting or self.options.reads_now):
            return (
                Tie.SAME_SOURCE if self._is_same_source(label) and not is_waiting else Tie.FOREIGN
            )
        if self._is_same_source(label):
            return Tie.HANDED_OVER if label.is_target_assumed else Tie.SAME_SOURCE
        is_trusted = not self.options.reads_now and self._is_from_our_lander(label, is_waiting)
        return Tie.HANDED_OVER if is_trusted else Tie.FOREIGN

    def _is_for(self, target: str | None, label: Manifest | None) -> bool:
        # Claim a landing that does not say whose it is. A damaged one is refused when it is loaded,
        # and release 0.1 did not always record a target.
        if not label or not (label.origin or label.target or label.loaded):
            return True
        stated = None if label.is_target_assumed else label.target
        is_named = (target or NO_TARGET) in (target_of(label), stated)
        return is_named and not self._is_other_table(label)

    def _is_other_table(self, label: Manifest) -> bool:
        theirs = label.origin and (label.origin.source, label.origin.table)
        return theirs != self.table and theirs in self.tables

    def _is_same_source(self, label: Manifest) -> bool:
        origin = label.origin
        return bool(origin and origin.is_exact and not self._may_be_elsewhere(origin))

    def _may_be_elsewhere(self, theirs: Origin) -> bool:
        ours = self._known_origin
        return not ours or (theirs.digest, theirs.machine) != (ours.digest, ours.machine)

    def _is_from_our_lander(self, label: Manifest, is_waiting: bool) -> bool:
        """Whether the landing comes from the --land-only machine that supplies this target.

        A landing that names no target is trusted on first use. Later landings must have the same
        origin as the last one that was loaded.
        """
        last = next(self.newest_first(), None)
        usual = last.label if last and last.label and last.label.origin else None
        if usual and _are_alike(label, usual):
            return is_waiting or label.is_target_assumed
        # A machine without a profile cannot mean another target.
        is_first = not usual or not label.target
        if not (label.origin and label.is_target_assumed and is_waiting and is_first):
            return False
        return not self._known_origin or self._known_origin.digest == label.origin.digest

    def _feeds_another(self, label: Manifest) -> bool:
        """Whether the landing got our target's name by default, but another target loads such
        landings.
        """
        if not (label.is_target_assumed and label.origin and self._known_origin):
            return False
        if not self._may_be_elsewhere(label.origin):
            return False
        recent = reversed(self.archive.archived()[-_RECENT:])
        alike = next((e.label for e in recent if e.label and _are_alike(label, e.label)), None)
        return bool(alike and target_of(alike) != target_of(label))

    @cached_property
    def _known_origin(self) -> Origin | None:
        with suppress(EltError):
            return self.origin()
        return None


def target_of(label: Manifest) -> str:
    """Return the target that loaded the landing, or else the target it was extracted for."""
    return (label.loaded.target if label.loaded else label.target) or NO_TARGET


def _are_alike(one: Manifest, other: Manifest) -> bool:
    """Whether two landings have the same target and origin.

    The machine is ignored, because a container's host name changes from run to run.
    """
    ways = [(m.target, m.is_target_assumed, m.origin and m.origin.digest) for m in (one, other)]
    return bool(one.origin and other.origin) and ways[0] == ways[1]
