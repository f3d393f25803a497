"""Keeps a local lake out of version control, since it holds every source's rows."""

from collections.abc import Collection
from contextlib import suppress

from elt_dbt.lake import claims
from elt_dbt.lake.storage.store import Store

_NAME, _EVERYTHING = ".gitignore", b"*\n"


def ignore_in_git(lake: Store, tables: Collection[str], known: Collection[str]) -> None:
    """Ignore the whole lake or, if it holds more than the `known` tables, each table's folder."""
    if not (root := lake.directory):
        return
    with suppress(OSError):  # the first real write to the lake reports the problem
        root.mkdir(parents=True, exist_ok=True)
        if (root / _NAME).is_file() and (root / _NAME).read_bytes() == _EVERYTHING:
            return
        there = {path.name for path in root.iterdir()} - {claims.FOLDER}
        own = [root / name for name in {*tables, *there.intersection(known)}]
        for folder in own if there - {*known} else [root]:
            folder.mkdir(exist_ok=True)
            if not (folder / _NAME).exists():
                (folder / _NAME).write_bytes(_EVERYTHING)
