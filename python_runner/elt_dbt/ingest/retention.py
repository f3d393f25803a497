"""Removes the archived batches that are older than retention_days."""

from datetime import UTC, datetime, timedelta

from elt_dbt.config import Table
from elt_dbt.ingest.chain import link_of
from elt_dbt.ingest.provenance import OwnLandings
from elt_dbt.lake.landing import Landing
from elt_dbt.values.times import spell_time


def expire(own: OwnLandings, settings: Table, lake_days: int) -> list[str]:
    """Remove the expired batches, but never an extract's newest.

    Returns a warning if the history can no longer be rebuilt from the lake.
    """
    removed: list[datetime] = []
    for name, extract in settings.all_extracts().items():
        if days := lake_days if extract.retention_days is None else extract.retention_days:
            removed += _expire_extract(own, name, timedelta(min(days, 10**6)))
    newest = next(own.newest_first(), None) if removed else None
    if not newest or not _depends_on(newest, max(removed), settings.load):
        return []
    way = ""
    if settings.detects_deletes or settings.is_captured:
        way = " or run with --full once within that time"
    elif settings.load == "incremental":
        way = (
            ". Or, if its source has every row, run with --full once within that time. That run"
            " needs detect_deletes: true, or load: full for files and functions"
        )
    return [
        f"retention_days has removed the batch of {spell_time(max(removed))}, on which later ones"
        " build, so this history can no longer be rebuilt from the lake. Back it up. To keep a"
        f" rebuild possible, set retention_days: 0 for the table{way}."
    ]


def _expire_extract(own: OwnLandings, extract: str, kept: timedelta) -> list[datetime]:
    """Remove one extract's expired batches, and return the times of this history's among them."""
    today, removed = datetime.now(UTC).date(), []
    newest = [  # the newest batch of any target, and the newest of this target
        next((each for each in landings if extract in each.homes), None)
        for landings in (reversed(own.archive.archived()), own.newest_first())
    ]
    for landing in own.archive.whole_archive():
        is_old = landing not in newest and today - landing.as_of.date() > kept
        if is_old and any(folder.extract == extract for folder in landing.folders):
            removed += [landing.as_of] if own.is_own(landing) and not landing.was_undone else []
            own.archive.remove_extract(landing, extract)
    return removed


def _depends_on(landing: Landing, time: datetime, load: str) -> bool:
    loaded = landing.label and landing.label.loaded
    since = loaded.since if loaded else None
    return not link_of(landing, load).is_complete and (not since or since <= time)
