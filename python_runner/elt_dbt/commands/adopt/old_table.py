"""The table to adopt: which columns hold its validity, and what the others are named here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any
from zoneinfo import available_timezones

from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.names import bare, find_column, find_name, pair_names, stored_name
from elt_dbt.warehouse.dbt import Dbt

UNITS = ("day", "second", "millisecond", "microsecond")
_TOOL_COLUMNS = ["dbt_scd_id", "dbt_updated_at", "_dlt_id", "_dlt_load_id", "_elt_copy"]

Columns = Mapping[str, Mapping[str, Any]]  # by name, as the macros describe them


@dataclass(frozen=True)
class OldTable:
    name: str
    valid_from: str | None = None
    valid_to: str | None = None
    open_end: datetime | None = None
    inclusive_end: str | None = None
    timezone: str | None = None
    deleted: str | None = None
    drop: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    allow_gaps: bool = False

    def __post_init__(self) -> None:
        if self.inclusive_end not in (None, *UNITS):
            raise ConfigError(
                f"--inclusive-end is {self.inclusive_end}. Give the step from one version's end to"
                f" the next one's start: {', '.join(UNITS[:-1])} or {UNITS[-1]}."
            )
        if self.timezone not in (None, "UTC"):
            _check_zone(self.timezone or "")

    def snapshot_in(self, dbt: Dbt) -> Any:
        """The project's snapshot with this name or table, even if it is disabled."""
        nodes: list[Any] = [*dbt.manifest.nodes.values(), *chain(*dbt.manifest.disabled.values())]
        for node in nodes:
            if node.resource_type == "snapshot":
                table = f"{node.schema}.{node.alias}"
                names = [node.name, table, f"{node.database}.{table}"]
                if self.name.replace('"', "").lower() in map(str.lower, names):
                    return node
        return None

    def for_macro(self, snapshot: Any) -> dict[str, Any]:
        renamed = snapshot.config.snapshot_table_column_names if snapshot else {}
        return {
            "name": self.name,
            "path": snapshot and [snapshot.database, snapshot.schema, snapshot.alias],
            "open_end": self.open_end and self.open_end.replace(tzinfo=None),
            "open_end_sql": snapshot and snapshot.config.dbt_valid_to_current,
            "inclusive_end": self.inclusive_end,
            "timezone": self.timezone,
            "checks_gaps": not self.allow_gaps,
            "lay_out": partial(self._lay_out, renamed),
        }

    def _lay_out(
        self,
        renamed: Mapping[str, str],
        described: list[dict[str, Any]],
        source_names: list[str],
        excluded: list[str],
    ) -> dict[str, Any]:
        """The macro calls this once it knows the columns of the old table and of the source."""
        columns = {column["name"]: column for column in described}
        names = list(columns)
        # A stage lacks the excluded columns, which the old table may still have.
        source_names = [*source_names, *(n for n in excluded if not find_name(n, source_names))]

        def usual(*spellings: str) -> str | None:
            """The first of these columns that the old tool added itself and did not copy."""
            found = (find_name(n, names) for own in spellings for n in [renamed.get(own, own), own])
            return next((n for n in found if n and not _is_copied(n, names, source_names)), None)

        start, end = (
            self._time_column(side, usual(f"dbt_{side}", f"_dlt_{side}", side), columns)
            for side in ("valid_from", "valid_to")
        )
        deleted = self._find(self.deleted, names) if self.deleted else usual("dbt_is_deleted")
        own = [n for n in (start, end, deleted) if n and not _is_copied(n, names, source_names)]
        own += [name for name in (start, end) if stored_name(name) != name]
        left_out = {*own, *map(usual, _TOOL_COLUMNS), *(self._find(n, names) for n in self.drop)}
        new_names = self._new_names([n for n in names if n not in left_out], source_names)
        secret = [stored_name(name) for name in pair_names(excluded, source_names).values()]
        if not (kept := {new: columns[n] for n, new in new_names.items() if new not in secret}):
            raise ConfigError(f"No column of {self.name} is left to adopt. Check --drop.")
        return {
            "columns": kept,
            "valid_from": columns[start],
            "valid_to": columns[end],
            "deleted": deleted and columns[deleted],
            "tool": "dbt" if usual("dbt_scd_id") else "dlt" if usual("_dlt_id") else None,
        }

    def _time_column(self, side: str, usual: str | None, columns: Columns) -> str:
        given = getattr(self, side)
        name = self._find(given, list(columns)) if given else usual
        families = {name: column["type"]["family"] for name, column in columns.items()}
        times = [n for n in columns if families[n] in ("date", "timestamp", "instant")]
        if not name:
            raise ConfigError(
                f"{self.name} has neither dbt's nor dlt's validity columns. Name its own with"
                f" --valid-from and --valid-to. Its times are: {', '.join(times) or 'none'}."
            )
        if name not in times:
            raise ConfigError(
                f"--{side.replace('_', '-')} is {name}, which is {columns[name]['declared']}. Cast"
                " it to a date or a timestamp in a view, and adopt that."
            )
        if (side, families[name]) == ("valid_to", "date") and self.inclusive_end in UNITS[1:]:
            raise ConfigError(
                f"--inclusive-end is {self.inclusive_end}, but {name} holds dates. Give day."
            )
        return name

    def _new_names(self, kept: list[str], source_names: list[str]) -> dict[str, str]:
        """Maps old names to the source's. dlt, for example, turns OrderId into order_id."""
        pairs = {
            self._find(old, kept): find_column("The source", new, source_names)
            for old, new in self.rename.items()
        }
        for spell in (stored_name, bare):
            ours = _unambiguous([name for name in kept if name not in pairs], spell)
            theirs = _unambiguous([n for n in source_names if n not in pairs.values()], spell)
            pairs |= {ours[a]: theirs[b] for a, b in pair_names(ours, theirs).items()}
        names = {name: stored_name(pairs.get(name, name)) for name in kept}
        for new in names.values():
            if len(both := [name for name in kept if names[name] == new]) > 1:
                raise ConfigError(
                    f"{' and '.join(both)} would share the name {new}. Leave one out with --drop."
                )
        return names

    def _find(self, name: str, names: list[str]) -> str:
        return find_column(self.name, name, names)


def _check_zone(name: str) -> None:
    """Requires a region's name: PostgreSQL reads +02:00 as west, and CET as without summer time."""
    zones = {zone for zone in available_timezones() if "/" in zone}
    if name not in zones and not name.endswith(" Time"):
        raise ConfigError(
            f"--timezone is {name}. Give a name such as Europe/Berlin or, on Synapse,"
            f" W. Europe Standard Time.{did_you_mean(name, zones)}"
        )


def _is_copied(name: str, names: list[str], source_names: list[str]) -> bool:
    """Whether the source has this column too. Our tables store its valid_from as src_valid_from."""
    is_moved = stored_name(name) != name and find_name(stored_name(name), names)
    return bare(name) in map(bare, source_names) and not is_moved


def _unambiguous(names: list[str], spell: Callable[[str], str]) -> dict[str, str]:
    spelled = list(map(spell, names))
    return {own: name for own, name in zip(spelled, names, strict=True) if spelled.count(own) == 1}
