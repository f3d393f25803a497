"""Clears away waiting landings that are already loaded, or that a later landing replaces."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from elt_dbt.errors import RefusedError
from elt_dbt.ingest.capture.backlog import Backlog, holds_changes
from elt_dbt.ingest.column_rules import ColumnRules
from elt_dbt.ingest.position import Position
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.landing import Landing
from elt_dbt.lake.manifest import Loaded
from elt_dbt.values.times import spell_time


@dataclass
class WaitingLandings:
    own: OwnLandings
    position: Position
    rules: ColumnRules
    notes: list[str]

    def check_former_folder(self) -> None:
        """Refuse a renamed table while landings wait under its old name, where no run looks."""
        entry, store = self.rules.entry, self.own.archive.store
        needs_none = entry.settings.load == "full" and not entry.settings.is_captured
        if not entry.former_name or needs_none:
            return
        former = replace(self.own, archive=TableArchive(store, entry.former_name))
        if any(each.label and former.is_own(each) for each in former.archive.waiting()):
            raise RefusedError(
                f"Landings still wait in {store.show(entry.former_name)}, under this table's former"
                f" name. Move that folder's contents to {store.show(entry.name)}, or delete the"
                " folder to discard them."
            )

    def recover(self) -> None:
        """Bring the lake in line with the audit table.

        A run may have stopped between loading and archiving, or the lake may be new.
        """
        archive, record, last = self.own.archive, self.position.record, self.position.last
        archive.finish_archiving()
        if record and record.undo:
            undone = record.undo.state["undone_landings"]
            self.own.mark_undone(undone, record.undo.batch, is_copy=bool(record.copy))
        landing = archive.find(last.state.get("landing", "")) if last else None
        if last and landing and landing.is_in("landing"):
            self.archive_loaded(landing, last.batch, last.state.get("chain"))
        for landing in self.own.waiting():
            if self._is_loaded_already(landing):
                self._keep_once(landing)
            elif last and landing.as_of == last.as_of:
                self.set_aside(landing, "Another of that time is loaded")

    def archive_loaded(self, landing: Landing, batch: str, chain: Mapping[str, Any] | None) -> None:
        """Archive a loaded landing. `chain` is its load's dependencies, from the macro chain_of."""
        known = {
            k: v if k in ("load", "is_short") else f"{v}Z" for k, v in (chain or {}).items() if v
        }
        loaded = Loaded.model_validate({**known, "target": self.own.options.target})
        if landing.is_in("landing"):
            if loaded.load and not loaded.since:
                loaded.since = self._since_before(landing)
            self.own.archive.keep(landing, batch, loaded)
            return
        # The batch may have started a second history, which was later replaced by the original one.
        before = landing.manifest.loaded
        was_first = before and before.since == landing.as_of and not before.previous
        if before and was_first and loaded.previous and before.target == loaded.target:
            self.own.archive.note_loaded(landing, loaded)

    def set_aside_replaced(self) -> None:
        """Set aside a refused landing, and those that follow it, if a later landing covers it."""
        blocked: list[Landing] = []
        for landing in self.own.waiting():
            follows = landing.label and landing.label.follows
            if landing.was_refused or follows in [each.id for each in blocked]:
                blocked.append(landing)
        # No extract can recover captured changes, so keep them and the landings that they follow.
        is_kept = self.rules.entry.settings.is_captured and any(map(holds_changes, blocked))
        for earlier in [] if is_kept and not self.own.options.gives_up_changes else blocked:
            sound = [e for e in self.own.waiting() if e not in blocked and e.is_whole]
            later = [each for each in sound if each.as_of >= earlier.as_of]
            twin = next((each for each in later if each.as_of == earlier.as_of), None)
            if later and self._replaces(twin or later[-1], earlier):
                self.set_aside(earlier, "A later one has replaced it")
            elif twin:
                self.own.archive.postpone(twin)

    def set_aside_stranded(self, backlog: Backlog) -> None:
        """Set aside captured changes that can never load, once a later full extract has landed."""
        whole = [each.as_of for each in backlog.waiting if each.label and not each.label.follows]
        for landing in backlog.stranded():
            if any(time > landing.as_of for time in whole):
                self.set_aside(landing, "The history lacks the load that its changes follow")

    def set_aside_without_file(self, files: Collection[datetime]) -> None:
        """Set aside a refused or late landing once the user has moved its dated file away."""
        until = self.position.loaded_until
        for landing in self.own.waiting():
            is_stuck = landing.was_refused or (until and landing.as_of <= until)
            if is_stuck and landing.as_of not in files:
                self.set_aside(landing, "Its file is gone")

    def set_aside(self, landing: Landing, reason: str) -> None:
        self.own.archive.set_aside(landing)
        self.notes.append(
            f"The landing of {spell_time(landing.as_of)} was not loaded. {reason}, and it is kept"
            f" in {landing.place}."
        )

    def _since_before(self, landing: Landing) -> datetime | None:
        """Take the chain's start from the previous batch, for when the audit table was lost."""
        earlier = next((e for e in self.own.newest_first() if e.as_of < landing.as_of), None)
        loaded = earlier.label.loaded if earlier and earlier.label else None
        return loaded.since if loaded else None

    def _is_loaded_already(self, landing: Landing) -> bool:
        """Whether the history has this landing, as when a dated file lands a second time.

        If the audit table was lost, only the time of the history's last change shows that.
        """
        load, frozen = self.rules.entry.settings.load, self.position.frozen_until
        is_feed = (landing.label.load_under(load) if landing.label else load) == "events"
        if is_feed and not self.position.last and not (frozen and landing.as_of <= frozen):
            return False  # a feed's versions do not show load times, and reloading is harmless
        is_file = landing.label and landing.label.dated_file
        is_last = landing.as_of == self.position.last_change
        return is_last or bool(is_file and self.position.has_loaded(landing.as_of))

    def _keep_once(self, landing: Landing) -> None:
        """Archive a duplicate landing if its batch was lost, and otherwise set it aside."""
        archive = self.own.archive
        if any(
            each.as_of == landing.as_of and self.own.is_own(each) for each in archive.archived()
        ):
            self.set_aside(landing, "Another of that time is loaded")
        else:
            self.archive_loaded(landing, self.position.batches.get(landing.as_of, landing.id), None)

    def _replaces(self, later: Landing, earlier: Landing) -> bool:
        from elt_dbt.lake.coverage import covers  # DuckDB is slow to import

        settings = self.rules.entry.settings
        if later.manifest.dated_file:
            return later.as_of == earlier.as_of
        if later.manifest.follows or later.manifest.load_under(settings.load) == "full":
            return not later.manifest.follows
        is_timed = settings.load == "events"
        identity = [*self.rules.entry.key, *[settings.changed_at or ""] * is_timed]
        if not earlier.is_whole or not self.rules.entry.key:
            return False
        pairs = [(self._column(later, name), self._column(earlier, name)) for name in identity]
        return all(map(all, pairs)) and covers(later, earlier, pairs, is_timed)

    def _column(self, landing: Landing, name: str) -> str:
        """Return the landing's name for a column in the settings, or an empty string."""
        return self.rules.landed_name(name, [column.name for column in landing.columns]) or ""
