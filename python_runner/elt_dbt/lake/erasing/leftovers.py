"""What the lake holds of a table beside its landings' rows, and that may have values too."""

from elt_dbt.lake import dry_run, load_files
from elt_dbt.lake.archive import TableArchive
from elt_dbt.lake.storage.store import Store

_REFUSED = b"It was refused. An erasure has removed the reason, which may have quoted values.\n"


def remove_leftovers(archive: TableArchive) -> None:
    """What stopped runs have left. The next run would remove it too, or never look at it."""
    archive.store.remove_unfinished(archive.name)
    archive.remove_unpublished()


def remove_scratch_files(store: Store, node: str) -> None:
    """A dry run's files do not say whose they are, so all of those go."""
    for folder in (f"{load_files.FOLDER}/{node}", dry_run.FOLDER):
        store.remove_unfinished(folder)
        for file in store.files_below(folder):
            store.delete(file.key)


def clear_refusals(archive: TableArchive) -> None:
    for landing in archive.landings():
        name = f"{landing.id}.refused"
        for key in (f"{folder.path}/{name}" for folder in landing.folders if name in folder.files):
            if archive.store.read(key) != _REFUSED:
                archive.store.write(key, _REFUSED)
