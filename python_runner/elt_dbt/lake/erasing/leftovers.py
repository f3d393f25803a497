"""Erases the other places in the lake that may hold a table's values, such as temporary files."""

from collections.abc import Sequence

from elt_dbt.lake import dry_run, load_files
from elt_dbt.lake.archive import TableArchive

_REFUSED = b"It was refused. An erasure has removed the reason, which may have quoted values.\n"


def count_leftovers(archives: Sequence[TableArchive], node: str) -> int:
    """Count the files that interrupted runs have left behind."""
    landings = (landing for archive in archives for landing in archive.landings())
    unpublished = sum(len(folder.files) for each in landings for folder in each.leftovers)
    return unpublished + len(_stray_files(archives, node))


def remove_leftovers(archives: Sequence[TableArchive], node: str) -> None:
    for key in _stray_files(archives, node):
        archives[0].store.delete(key)
    for archive in archives:
        archive.remove_leftovers()
        _clear_refusals(archive)


def _stray_files(archives: Sequence[TableArchive], node: str) -> list[str]:
    """Return the temporary files.

    A dry run's files do not name their table, so all are included.
    """
    store, scratch = archives[0].store, [f"{load_files.FOLDER}/{node}", dry_run.FOLDER]
    folders = [*scratch, *(archive.name for archive in archives)]
    keys = [file.key for folder in scratch for file in store.files_below(folder)]
    return keys + [key for folder in folders for key in store.unfinished(folder)]


def _clear_refusals(archive: TableArchive) -> None:
    for landing in archive.landings():
        name = f"{landing.id}.refused"
        for key in (f"{folder.path}/{name}" for folder in landing.folders if name in folder.files):
            if archive.store.read(key) != _REFUSED:
                archive.store.write(key, _REFUSED)
