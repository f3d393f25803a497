"""Finds data that elt.yml excludes, but that an outdated or edited stub would still store."""

from elt_dbt.config import Config, Table
from elt_dbt.config.lock import Lock, LockedTable

# For each model, the columns that it must not store, or the reason why it must not load at all.
Forbidden = dict[str, list[str] | str]


def find_forbidden(config: Config, lock: Lock) -> Forbidden:
    found: Forbidden = {}
    stale = lock.stale_sources(config)
    for name, source in config.sources.items():
        tables = lock.sources[name].tables if name in lock.sources else {}
        own = source.settings_of(tables)
        for table, entry in tables.items():
            if entry.active and (name in stale or "stub" in entry.by_user):
                settings = source.settings_for(own[table], table)[0]
                change = name in stale and _new_restriction(entry, settings, source.wants(table))
                if change:
                    found[entry.node] = (
                        f"elt.yml now {change}, and the table's stub is out of date. Run elt-dbt"
                        " discover."
                    )
                elif excluded := settings.excluded_names():
                    found[entry.node] = sorted(excluded)
    return found


def _new_restriction(entry: LockedTable, now: Table, is_wanted: bool) -> str | None:
    """Describes a change that keeps data out, if a list of excluded columns cannot express it."""
    before = entry.settings
    if not is_wanted:
        return "leaves this table out"
    if now.skip_when not in (None, before.skip_when):
        return "has a different skip_when"
    if more := now.hashed_names() - before.hashed_names():
        return f"hashes the column {min(more)}"
    if now.follow == "target" != before.follow:
        return "has follow: target"
    if before.method == "snapshot" and (more := now.excluded_names() - before.excluded_names()):
        return f"excludes the column {min(more)}"
    return None
