"""Finds the archived batches that a history lacks after a restore or during a rebuild."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from elt_dbt.config import Table
from elt_dbt.errors import RefusedError
from elt_dbt.ingest.chain import find_gaps, link_of
from elt_dbt.ingest.position import Position
from elt_dbt.ingest.provenance import OwnLandings, target_of
from elt_dbt.lake.landing import Landing
from elt_dbt.names import counted
from elt_dbt.values.times import spell_time


@dataclass
class CatchUp:
    own: OwnLandings
    position: Position
    source: str
    settings: Table
    can_read_all: bool  # whether one extract can return the source's whole current state
    warnings: list[str]
    # This history's batches that are newer than its last load.
    ahead: dict[datetime, Landing] = field(default_factory=dict)
    # Other targets' batches from the same period.
    others: list[Landing] = field(default_factory=list)

    @property
    def select(self) -> str:
        """The flags that limit a remedy to this table, so that --allow-gaps affects no other."""
        return f"--select {self.own.archive.name}_hist{self._target}"

    @property
    def _target(self) -> str:
        """The --target flag for a remedy, which would otherwise act on the default target."""
        options = self.own.options
        return f" --target {options.target}" * options.is_target_stated

    def look(self) -> None:
        own, self.others = self.own.archived_after(self.position.loaded_until)
        # If two batches have the same time, prefer the finished one, and then the later one.
        self.ahead = {each.as_of: each for each in sorted(own, key=lambda each: each.is_finished)}

    def batches(self, files: Collection[datetime]) -> dict[datetime, Landing]:
        """Return the archived batches to load, by time.

        Times that have a dated file in `files` are left out. That file is read again, because it
        may have been corrected.
        """
        options = self.own.options
        self._check_last_load()
        batches = {time: self.ahead[time] for time in sorted(self.ahead) if time not in files}
        if options.is_backfill:
            self._warn_of_missed()
            self._warn_of_undated(batches.values(), files)
            self._warn_of_other_mode(self.ahead)
            return self._from_first_complete(batches)
        self._warn_of_other_mode(self.ahead.keys() & files)
        if not batches or (not options.allow_gaps and self._can_replay(batches.values())):
            return batches
        lacking = (
            f"The lake's archive has {counted(len(batches), 'load')} from"
            f" {spell_time(min(batches))} on that this history lacks."
        )
        self._go_on_without(lacking, self.source)
        return {}

    def never_appended(self, files: Collection[datetime]) -> set[datetime]:
        """Return the times of the files that arrived too late to be appended.

        If the audit table was lost, a hole in the archive is the only sign of such a file.
        """
        unaudited = {*files} - self.position.batches.keys()
        if self.settings.load != "append" or not unaudited:
            return set()
        archived = self.own.archive.archived()
        first = next(filter(self.own.is_own, archived), None)
        unarchived = unaudited - {each.as_of for each in archived}
        return {time for time in unarchived if first and first.as_of < time}

    def check_chain(
        self, times: list[datetime], landings: Collection[datetime]
    ) -> dict[datetime, RefusedError | None]:
        """Check the pending loads for gaps.

        The result maps a load's time to its refusal, or to None if the load is to be skipped. Only
        the times in `landings` can be skipped, because a skipped dated file would block its table.
        """
        links = {time: link_of(self.ahead.get(time), self.settings.load) for time in times}
        options, until = self.own.options, self.position.loaded_until
        is_rebuilt = not until and not options.from_target and (times or options.is_backfill)
        gaps = find_gaps(links, until, self.position.batches if is_rebuilt else ())
        self.warnings += [
            f"The lake lacks loads from before {spell_time(time)}, so the history does too. The"
            " history is complete from then on."
            for time in gaps.restarts[-1:]
        ]
        left_out = [time for time in gaps.broken if time in landings and gaps.is_mended(time)]
        found: dict[datetime, RefusedError | None] = dict.fromkeys(left_out)
        if time := next((time for time in gaps.broken if time not in found), None):
            gap = f"The landing of {spell_time(time)} builds on {gaps.broken[time]}"
        elif time := gaps.last:
            gap = f"elt_loads has a load of {spell_time(time)}"
        else:
            return found
        if options.allow_gaps or (self.can_read_all and time not in gaps.broken):
            self.warnings.append(f"{gap}, which the lake lacks. The history goes on without it.")
            return found
        # Refuse a rebuild before its first load. After that load, the audit table would no longer
        # show which earlier loads are missing.
        refusal = RefusedError(f"{gap}, which the lake lacks. {self._ways_past_gap(bool(times))}")
        return found | {time if until else min([*times, time]): refusal}

    def _ways_past_gap(self, is_any_left: bool) -> str:
        ways = (
            "Restore the missing batches or files and run again. Or, to do without their changes,"
        )
        if not is_any_left:
            return f"{ways} run elt-dbt run {self.select} --allow-gaps."
        ways += f" run elt-dbt backfill {self.source} {self.select} --allow-gaps."
        if self.can_read_all and not self.position.loaded_until and self.own.options.is_backfill:
            ways += (
                " To start a new history from the source as it is now, use run in place of"
                " backfill."
            )
        return ways

    def _can_replay(self, batches: Collection[Landing]) -> bool:
        """Whether a plain run may replay these batches. They must be known as this history's."""
        labels = [batch.label for batch in batches]
        return bool(self.position.loaded_until) and all(
            label
            and label.origin
            and (
                not label.loaded
                or label.loaded.load in (None, label.load_under(self.settings.load))
            )
            for label in labels
        )

    def _check_last_load(self) -> None:
        """Detect a warehouse restored to before an undo, or from another target's backup."""
        last, options = self.position.last, self.own.options
        landing = self.own.archive.find(last.state.get("landing", "")) if last else None
        if not landing or options.allow_gaps or not (landing.was_undone or self.others):
            return
        if self.own.is_own(landing):
            if landing.was_undone:
                raise RefusedError(
                    f"The history has the load of {spell_time(landing.as_of)}, which the lake says"
                    " was undone. Take it back again, with elt-dbt undo"
                    f" {self.select}. To keep it, delete the .undone file in"
                    f" {landing.place}."
                )
        elif landing.label and not (options.is_backfill and options.from_target):
            target = target_of(landing.label)
            if any(each.label and target_of(each.label) == target for each in self.others):
                self._go_on_without(
                    f"This history was last loaded for the target {target}, of which the lake has"
                    " later loads.",
                    f"{self.source} --from-target {target}",
                )

    def _go_on_without(self, lacking: str, backfill: str) -> None:
        """Warn that batches are being skipped, or refuse if the next load depends on them."""
        is_purged = self.settings.load != "full" and any(map(_lacked_keys, self.ahead.values()))
        is_safe = self.can_read_all and not is_purged
        if not is_safe and not self.own.options.allow_gaps:
            raise RefusedError(
                f"{lacking} To load them first, run elt-dbt backfill {backfill}{self._target}. To"
                f" go on without them, run with {self.select} --allow-gaps."
            )
        self.warnings.append(
            f"{lacking} To include them, rename the history's table and run elt-dbt backfill"
            f" {backfill}{self._target}."
        )

    def _from_first_complete(self, batches: dict[datetime, Landing]) -> dict[datetime, Landing]:
        """Start a rebuild at the first batch that still has all of its extracts.

        Retention may have removed the oldest batches of one extract before those of another.
        """
        start = next((time for time, batch in batches.items() if batch.is_whole), None)
        if self.position.loaded_until or not start or start == min(batches):
            return batches
        self.warnings.append(
            f"{batches[min(batches)].place} is incomplete, so the history starts with a later"
            " batch."
        )
        return {time: batch for time, batch in batches.items() if time >= start}

    def _warn_of_other_mode(self, times: Collection[datetime]) -> None:
        """Warn if a batch was first loaded under another `load` setting.

        The current setting wins, because a rebuild is also how a user corrects a wrong one.
        """
        for time in sorted(times):
            label = self.ahead[time].label
            loaded = label and label.loaded
            if label and loaded and loaded.load not in (None, label.load_under(self.settings.load)):
                self.warnings.append(
                    f"The batch of {spell_time(time)} was first loaded under load: {loaded.load},"
                    f" and now under {self.settings.load}, so rows may be added or closed"
                    " differently. To get the same history, rebuild in steps with --as-of, each"
                    " with the load setting that applied at that time."
                )
                return

    def _warn_of_undated(self, batches: Collection[Landing], files: Collection[datetime]) -> None:
        """Warn of an undated batch that may hold the same rows as the dated files.

        Until date_pattern was set, all of a table's files may have been read as one delivery.
        """
        later = (each for each in batches if files and min(files) < each.as_of)
        if batch := next(
            (each for each in later if each.label and not each.label.dated_file), None
        ):
            self.warnings.append(
                f"The batch of {spell_time(batch.as_of)} was read from undated files, and is loaded"
                " after dated ones. If it holds those same files, take it back with elt-dbt undo."
            )

    def _warn_of_missed(self) -> None:
        until, archived = self.position.loaded_until, self.own.archive.archived()
        behind = (each for each in archived if until and each.as_of <= until)
        missed = (each for each in behind if not self.position.has_loaded(each.as_of))
        if batch := next(filter(self.own.is_own, missed), None):
            self.warnings.append(
                f"{batch.place} is older than the history's last load, and is not part of it."
                " To rebuild the history, rename its table and backfill again."
            )


def _lacked_keys(batch: Landing) -> bool:
    """Whether the batch was a full extract that lacked some of the history's open keys."""
    label = batch.label
    if not (label and label.loaded and label.loaded.load) or label.follows:
        return False
    return label.loaded.since != label.as_of
