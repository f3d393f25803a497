"""Lists a source's files, and caches each folder's listing for the run."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile

from elt_dbt.lake.storage.store import Store, StoredFile
from elt_dbt.sources.files.naming import is_visible
from elt_dbt.sources.reader import SourceError


class Listing:
    def __init__(self, store: Store) -> None:
        if store.directory and not store.directory.is_dir():
            raise SourceError(f"There is no folder {store.show()}. Correct path in elt.yml.")
        self.store = store
        self.entries = cache(store.entries)
        self.below = cache(store.files_below)

    def matching(self, pattern: str) -> tuple[list[StoredFile], list[StoredFile]]:
        """The files that a pattern matches, and all that were listed to find them."""
        steps = pattern.split("/")
        fixed = list(takewhile(lambda step: not set(step) & set("*?["), steps[:-1]))
        folder, steps = "/".join(fixed), steps[len(fixed) :]
        is_flat = len(steps) == 1 and steps != ["**"]
        listed = self.entries(folder)[0] if is_flat else self.below(folder)
        paths = ((file, file.key.split("/")[len(fixed) :]) for file in listed)
        return [file for file, path in paths if _matches(steps, path)], listed


def matches(pattern: str, key: str) -> bool:
    return _matches(pattern.split("/"), key.split("/"))


def _matches(steps: Sequence[str], path: Sequence[str]) -> bool:
    """Match in any letter case. As in a shell, a wildcard does not match a hidden name."""
    if not steps or not path:
        return not steps and not path
    if steps[0] == "**":
        rest = steps[1:] or ["*"]
        return _matches(rest, path) or (is_visible(path[0]) and _matches(steps, path[1:]))
    is_meant = is_visible(path[0]) or not is_visible(steps[0])
    is_alike = fnmatchcase(path[0].lower(), steps[0].lower())
    return is_meant and is_alike and _matches(steps[1:], path[1:])
