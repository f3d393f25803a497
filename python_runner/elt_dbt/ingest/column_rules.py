"""Applies a table's column settings: exclusions, renames and declared types."""

from collections.abc import Collection
from dataclasses import dataclass

from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import RefusedError, did_you_mean
from elt_dbt.names import find_name, is_positional, pair_names, stored_name


@dataclass(frozen=True)
class ColumnRules:
    entry: LockedTable
    followed: Collection[str] | None  # under follow: target, the history's columns
    forbidden: Collection[str] = ()  # excluded in elt.yml, perhaps since the last discover

    def keep(self, names: list[str]) -> list[str]:
        """Return the columns to read. Refuses a column that elt.yml excludes and the stub keeps."""
        names = self.entry.without_excluded(names)
        names = names if self.followed is None else self._followed(names, self.followed)
        if found := pair_names(self.forbidden, names):
            raise RefusedError(
                f"elt.yml excludes the column {min(found.values())}, and this table's stub would"
                " store it. Run elt-dbt discover."
            )
        return names

    def _followed(self, names: list[str], followed: Collection[str]) -> list[str]:
        settings = self.entry.settings
        # Keep the columns that settings name, so that the load can report if the history lacks one.
        roles = [*self.entry.key, settings.watermark, settings.dedupe_by, settings.changed_at]
        renamed = [*settings.renamed, *settings.renamed.values()]
        kept = {name.lower() for name in [*followed, *roles, *renamed] if name}
        condition = f"{settings.deleted_when or ''} {settings.skip_when or ''}".lower()
        return [
            n for n in names if {n.lower(), stored_name(n).lower()} & kept or n.lower() in condition
        ]

    def watermark_in(self, names: Collection[str]) -> str | None:
        watermark = self.entry.settings.watermark
        return self.find(watermark, names) if watermark else None

    def key_in(self, names: Collection[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.find(n, names) for n in self.entry.key))))

    def find(self, name: str, names: Collection[str]) -> str | None:
        """Return the column that a setting refers to, even if the setting uses a former name."""
        return next(filter(None, (find_name(each, names) for each in self.later_names(name))), None)

    def landed_name(self, name: str, landed: Collection[str]) -> str | None:
        """Return a landing's name for a column, which may date from before a rename."""
        renames = self.renames(landed)
        present = {renames.get(each, each): each for each in landed}
        stored = {stored_name(today): each for today, each in present.items()}
        return present.get(self.find(name, present) or "") or stored.get(
            self.find(name, stored) or ""
        )

    def renames(self, names: Collection[str]) -> dict[str, str]:
        """Map the former column names among `names` to their current names."""
        renames: dict[str, str] = {}
        for name in names:
            _, *later = self.later_names(name)
            # A rename inherited from the source does not apply to a table that kept the old name.
            is_meant = later and (
                "renamed" not in self.entry.inherited or find_name(later[-1], self.entry.columns)
            )
            if is_meant and not any(find_name(new, [*names, *renames.values()]) for new in later):
                renames[name] = later[-1]
        return renames

    def declared_type(self, name: str) -> str | None:
        extracts = self.entry.settings.all_extracts().values()
        columns = (item for extract in extracts for item in extract.columns.items())
        found = {(own.name or key).lower(): own.type for key, own in columns}.get(name.lower())
        return found and self._landed_type(name, found)

    def _landed_type(self, name: str, type: str) -> str:
        return "text" if name.lower() in self.entry.settings.hashed_names() else type

    def lacking(self, met: Collection[str]) -> dict[str, str]:
        """Return the types of the declared columns that are not in `met`, and so land as NULL."""
        settings = self.entry.settings
        declared = {
            column.name or name: self._landed_type(name, column.type)
            for extract in settings.all_extracts().values()
            for name, column in extract.columns.items()
            if column.type and not find_name(name, met) and not find_name(column.name or name, met)
        }
        # Never fill in NULL for a key column, or for a column that is present under its other name.
        spared = [*self.entry.key, *settings.renamed, *settings.renamed.values()]
        return {n: declared[n] for n in self.keep(list(declared)) if not find_name(n, spared)}

    def unknown_names(
        self, met: Collection[str], needed: Collection[str], lacking: Collection[str]
    ) -> list[str]:
        """Return a message for each column that the settings name and the source does not have.

        A misspelt name would leave a column untyped, or store a column that should be excluded. A
        name in `lacking` is reported only if it resembles one of the source's columns.
        """
        entry = self.entry
        known = {*met, *entry.columns, *entry.settings.renamed}
        own = [] if "exclude_columns" in entry.inherited else entry.settings.exclude_columns
        named = dict.fromkeys(needed, "An expression")
        # An unnamed column, which is excluded by its position, may appear in only some files.
        named |= {name: "exclude_columns" for name in own if not is_positional(name)}
        for extract in entry.settings.all_extracts().values():
            for name, column in extract.columns.items():
                if not find_name(column.name or name, known):
                    named[name] = "columns"
        hints = {name: did_you_mean(name, known) for name in named if not find_name(name, known)}
        return [
            f"{named[name]} names {name}, which the source does not have.{hint}"
            for name, hint in hints.items()
            if hint or name not in lacking
        ]

    def later_names(self, name: str) -> list[str]:
        """Return the name, followed by each name that `renamed` has given the column since."""
        renamed, names = self.entry.settings.renamed, [name]
        for _ in renamed:
            names += [renamed[old] for old in [find_name(names[-1], renamed)] if old]
        return names
