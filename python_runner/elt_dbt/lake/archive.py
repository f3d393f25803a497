"""
One table's part of the lake. A folder counts only while it has a manifest, so that is written
last and deleted first, and a step that is stopped anywhere can be taken again.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from elt_dbt.errors import EltError, FileTakenError, MissingFileError, RefusedError
from elt_dbt.lake.landing import Folder, Landing, read_manifest
from elt_dbt.lake.manifest import ID, MANIFEST, Manifest
from elt_dbt.lake.storage.store import Store, StoredFile

_OUR_FOLDER = re.compile(r"[^/]+/[^/]+/(landing|(archive|refused)/\d{4}-\d\d-\d\d)/[^/]+")
_OUR_FILE = re.compile(rf"({ID})(-\d{{5,}}\.(parquet|csv|csv\.gz)|\.refused|\.undone)")


class TableArchive:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self._listed: dict[str, Landing] | None = None

    def waiting(self) -> list[Landing]:
        """Those that are not loaded yet, oldest first."""
        return _in_order(
            each for each in self._landings.values() if each.is_finished and each.is_in("landing")
        )

    def archived(self) -> list[Landing]:
        """Oldest first, and damaged ones too, but none whose load was taken back."""
        return [landing for landing in self.whole_archive() if not landing.was_undone]

    def whole_archive(self) -> list[Landing]:
        return _in_order(
            landing
            for landing in self._landings.values()
            if not landing.is_in("landing") and any(f.state == "archive" for f in landing.folders)
        )

    def last_before(self, time: datetime) -> Landing | None:
        """The newest sound landing before that time that was not refused."""
        for landing in reversed(_in_order([*self.archived(), *self.waiting()])):
            if landing.as_of < time and not landing.was_refused and landing.is_whole:
                return landing
        return None

    def latest(self, extract: str) -> str:
        return f"{self.name}/{extract}/landing/latest"

    def make_room(self) -> None:
        """Moves a waiting landing out of `latest`, and removes what stopped runs have left."""
        for landing in list(self._landings.values()):
            if not any(folder.state == "landing" for folder in landing.folders):
                continue
            if not landing.is_finished:
                self.remove(landing)
            elif any(folder.is_latest and folder.published for folder in landing.folders):
                self._move(landing, f"landing/{landing.id}")
            else:
                self._remove_folders(landing, [f for f in landing.folders if not f.published])

    def finish_archiving(self) -> None:
        for landing in self.archived():
            if landing.is_finished:
                self._remove_folders(landing, [f for f in landing.folders if f.state == "landing"])

    def publish(self, manifests: list[Manifest]) -> Landing:
        """Finishes a landing whose files are in `latest`."""
        landing = Landing(self.store, manifests[0].id)
        overtaken = EltError(
            f"Another run is landing {self.name} too. Run again when it has ended."
        )
        for manifest in manifests:
            path, names = self.latest(manifest.extract), [part.name for part in manifest.files]
            if set(names) - {file.name for file in self.store.entries(path)[0]}:
                raise overtaken
            content = manifest.model_dump_json(indent=2).encode()
            try:
                self.store.write(f"{path}/{MANIFEST}", content, replace=False)
            except FileTakenError:
                raise overtaken from None
            landing.folders.append(Folder(path, names, datetime.now(UTC)))
        self._landings[landing.id] = landing
        return landing

    def mark_refused(self, landing: Landing, reason: str) -> None:
        self._add_marker(landing, "refused", reason)

    def mark_undone(self, ids: Iterable[str], batch: str) -> None:
        for landing in filter(None, map(self._landings.get, ids)):
            if landing.is_in("landing"):  # its run stopped before the archive
                self.keep(landing, batch)
            if not landing.was_undone:
                self._add_marker(
                    landing, "undone", "Its load was taken back, so backfill leaves it out."
                )

    def keep(self, landing: Landing, batch: str) -> None:
        """Moves a landing that is loaded into the archive."""
        for folder in landing.folders:
            if (marker := f"{landing.id}.refused") in folder.files:
                self.store.delete(f"{folder.path}/{marker}")
                folder.files.remove(marker)
        self._move(landing, f"archive/{landing.as_of.date()}/{batch}")

    def set_aside(self, landing: Landing) -> None:
        self._move(landing, f"refused/{landing.as_of.date()}/{landing.id}")

    def remove(self, landing: Landing) -> None:
        self._remove_folders(landing, landing.folders)

    def expire(self, extract: str, days: int) -> None:
        """Removes an extract's archived batches of more than that many days ago, but the newest."""
        today = datetime.now(UTC).date()
        newest = next((each for each in reversed(self.archived()) if extract in each.homes), None)
        for landing in self.whole_archive():
            if landing is not newest and today - landing.as_of.date() > timedelta(min(days, 10**6)):
                self._remove_folders(landing, [f for f in landing.folders if f.extract == extract])

    def _add_marker(self, landing: Landing, marker: str, reason: str) -> None:
        name = f"{landing.id}.{marker}"
        for folder in landing.homes.values():
            self.store.write(f"{folder.path}/{name}", f"{reason}\n".encode())
            folder.files = sorted({*folder.files, name})

    def _move(self, landing: Landing, place: str) -> None:
        moved = []
        for extract, home in landing.homes.items():
            path = f"{self.name}/{extract}/{place}"
            for name in [*home.files, MANIFEST] if home.path != path else []:
                self.store.copy(f"{home.path}/{name}", f"{path}/{name}")
            moved.append(Folder(path, list(home.files), datetime.now(UTC)))
        left = [f for f in landing.folders if f.path not in [folder.path for folder in moved]]
        landing.folders = moved + left
        self._remove_folders(landing, left)

    def _remove_folders(self, landing: Landing, folders: list[Folder]) -> None:
        for folder in list(folders):
            key = f"{folder.path}/{MANIFEST}"
            # Another machine may have put the next landing into `latest` since it was listed.
            if folder.published and not (folder.is_latest and self._is_anothers(key, landing)):
                self.store.delete(key)
            for name in folder.files:
                self.store.delete(f"{folder.path}/{name}")
            landing.folders.remove(folder)
        if not landing.folders:
            self._landings.pop(landing.id, None)

    def _is_anothers(self, key: str, landing: Landing) -> bool:
        with suppress(RefusedError, MissingFileError):
            owner = read_manifest(self.store, key).id
            names = [file.name for file in self.store.entries(key.rpartition("/")[0])[0]]
            return owner != landing.id and any(name.startswith(owner) for name in names)
        return False

    @property
    def _landings(self) -> dict[str, Landing]:
        """Listed on first use. A cached_property would let only one table be listed at a time."""
        if self._listed is None:
            folders, self._listed = defaultdict(list), {}
            for file in self.store.files_below(self.name):
                folders[file.folder].append(file)
            for path in filter(_OUR_FOLDER.fullmatch, folders):
                self._note_folder(path, folders[path])
        return self._listed

    def _note_folder(self, path: str, files: list[StoredFile]) -> None:
        names = defaultdict(list)
        for file in files:
            if match := _OUR_FILE.fullmatch(file.name):
                names[match[1]].append(file.name)
        manifest = next((file for file in files if file.name == MANIFEST), None)
        owner = max(names, default=None)
        if manifest and len(names) != 1:
            with suppress(RefusedError):
                owner = read_manifest(self.store, manifest.key).id
        for id in filter(None, {*names, owner}):
            published = manifest.modified if manifest and id == owner else None
            landing = self._landings.setdefault(id, Landing(self.store, id))
            landing.folders.append(Folder(path, names[id], published))


def _in_order(landings: Iterable[Landing]) -> list[Landing]:
    """By their time and, within one time, by when they came."""

    def order(landing: Landing) -> tuple[datetime, bool, datetime]:
        came = max(folder.published or landing.as_of for folder in landing.folders)
        return landing.as_of, any(f.is_latest and f.published for f in landing.folders), came

    return sorted(landings, key=order)
