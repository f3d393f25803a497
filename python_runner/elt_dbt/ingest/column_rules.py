"""What a table's settings say about the columns of its source."""

from collections.abc import Collection
from dataclasses import dataclass

from elt_dbt.config.lock import LockedTable
from elt_dbt.errors import RefusedError, did_you_mean
from elt_dbt.names import find_name, is_positional, pair_names, stored_name


@dataclass(frozen=True)
class ColumnRules:
    entry: LockedTable
    followed: Collection[str] | None  # under follow: target, the history's columns
    forbidden: Collection[str] = ()  # what elt.yml excludes, which discovery may not have seen

    def keep(self, names: list[str]) -> list[str]:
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
        # The load needs these too, if only to say that the history lacks them.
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
        """The column that a setting means, which may know it by an earlier name."""
        return next(filter(None, (find_name(each, names) for each in self.later_names(name))), None)

    def landed_name(self, name: str, landed: Collection[str]) -> str | None:
        """The column of a landing, of any age, that a setting or the history calls so."""
        renames = self.renames(landed)
        present = {renames.get(each, each): each for each in landed}
        stored = {stored_name(today): each for today, each in present.items()}
        return present.get(self.find(name, present) or "") or stored.get(
            self.find(name, stored) or ""
        )

    def renames(self, names: Collection[str]) -> dict[str, str]:
        """A landing from before a rename is read under today's names."""
        renames: dict[str, str] = {}
        for name in names:
            _, *later = self.later_names(name)
            # A source's default does not mean a table that has kept the old name.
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
        """The declared columns that are not among these, and so are NULL, with their types."""
        settings = self.entry.settings
        declared = {
            column.name or name: self._landed_type(name, column.type)
            for extract in settings.all_extracts().values()
            for name, column in extract.columns.items()
            if column.type and not find_name(name, met) and not find_name(column.name or name, met)
        }
        # NULL must not stand in for a key, or for a column that is there under its other name.
        spared = [*self.entry.key, *settings.renamed, *settings.renamed.values()]
        return {n: declared[n] for n in self.keep(list(declared)) if not find_name(n, spared)}

    def unknown_names(
        self, met: Collection[str], needed: Collection[str], lacking: Collection[str]
    ) -> list[str]:
        """A misspelt name would leave a column untyped, or a secret one stored.

        One that is `lacking` counts only if it is close to a name that the source has.
        """
        entry = self.entry
        known = {*met, *entry.columns, *entry.settings.renamed}
        own = [] if "exclude_columns" in entry.inherited else entry.settings.exclude_columns
        named = dict.fromkeys(needed, "An expression")
        # A side note, which is excluded by its position, is there only on some days.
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
        renamed, names = self.entry.settings.renamed, [name]
        for _ in renamed:
            names += [renamed[old] for old in [find_name(names[-1], renamed)] if old]
        return names
