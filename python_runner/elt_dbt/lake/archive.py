"""Manages one table's folders in the lake.

A folder is valid only while it has a manifest. The manifest is written last and deleted first, so
any step can be interrupted and repeated.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from elt_dbt.errors import EltError, FileTakenError, MissingFileError, RefusedError
from elt_dbt.lake.landing import Folder, Landing, read_manifest
from elt_dbt.lake.manifest import ID, MANIFEST, Loaded, Manifest, new_id, time_of
from elt_dbt.lake.storage.store import Store, StoredFile

_ERASURES = "_erased"
_ERASURE = re.compile(rf"[^/]+/{_ERASURES}/\d{{6}}_({ID})\.parquet")
_OUR_FOLDER = re.compile(r"[^/]+/[^/]+/(landing|(archive|refused)/\d{4}-\d\d-\d\d)/[^/]+")
_OUR_FILE = re.compile(rf"({ID})(-\d{{5,}}\.(parquet|csv|csv\.gz)|\.refused|\.undone)")


class TableArchive:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self._listed: dict[str, Landing] | None = None

    def waiting(self) -> list[Landing]:
        """Return the landings that are not loaded yet, oldest first."""
        return _in_order(
            each for each in self._landings.values() if each.is_finished and each.is_in("landing")
        )

    def archived(self) -> list[Landing]:
        """Return the archived batches, oldest first, including damaged but not undone ones."""
        return [landing for landing in self.whole_archive() if not landing.was_undone]

    def whole_archive(self) -> list[Landing]:
        return _in_order(
            landing
            for landing in self._landings.values()
            if not landing.is_in("landing") and any(f.state == "archive" for f in landing.folders)
        )

    def landings(self) -> list[Landing]:
        """Return the landings in every state, oldest first."""
        return _in_order(self._landings.values())

    def other_files(self) -> list[str]:
        """Return the keys of the files in the table's folder that elt-dbt did not write."""
        return [file.key for file in self.store.files_below(self.name) if not _is_ours(file)]

    def erasures(self) -> dict[str, datetime]:
        """Map each erasure record's key to the time of the last file it covers, oldest first."""
        files = self.store.files_below(f"{self.name}/{_ERASURES}")
        found = filter(None, (_ERASURE.fullmatch(file.key) for file in files))
        return {each[0]: time_of(each[1]) for each in sorted(found, key=lambda each: each[0])}

    def add_erasure(self, record: Path, until: datetime) -> None:
        numbers = (int(key.rpartition("/")[2][:6]) for key in self.erasures())
        name = f"{max(numbers, default=0) + 1:06}_{new_id(until)}.parquet"
        self.store.write(f"{self.name}/{_ERASURES}/{name}", record)

    def find(self, id: str) -> Landing | None:
        return self._landings.get(id)

    def latest(self, extract: str) -> str:
        return f"{self.name}/{extract}/landing/latest"

    def make_room(self) -> None:
        """Move a waiting landing out of `latest`, and remove what interrupted runs have left."""
        for landing in list(self._landings.values()):
            if not any(folder.state == "landing" for folder in landing.folders):
                continue
            if not landing.is_finished:
                self.remove(landing)
            elif any(folder.is_latest and folder.published for folder in landing.folders):
                self._move(landing, f"landing/{landing.id}")
            else:
                self._remove_folders(landing, [f for f in landing.folders if not f.published])

    def remove_leftovers(self) -> None:
        for landing in self.landings():
            self._remove_folders(landing, landing.leftovers)

    def finish_archiving(self) -> None:
        for landing in self.archived():
            if landing.is_finished:
                self._remove_folders(landing, [f for f in landing.folders if f.state == "landing"])

    def publish(self, manifests: list[Manifest]) -> Landing:
        """Finish a landing whose files are in `latest` by writing its manifests."""
        landing = Landing(self.store, manifests[0].id)
        overtaken = EltError(
            f"Another run is landing {self.name} too. Run again when it has ended."
        )
        for manifest in manifests:
            path, names = self.latest(manifest.extract), [part.name for part in manifest.files]
            if set(names) - {file.name for file in self.store.entries(path)[0]}:
                raise overtaken
            try:
                self._write_manifest(path, manifest, replace=False)
            except FileTakenError:
                raise overtaken from None
            landing.folders.append(Folder(path, names, datetime.now(UTC), manifest))
        self._landings[landing.id] = landing
        return landing

    def mark_refused(self, landing: Landing, reason: str) -> None:
        self._add_marker(landing, "refused", reason)

    def mark_undone(self, landing: Landing) -> None:
        self._add_marker(landing, "undone", "Its load was taken back, so backfill leaves it out.")

    def keep(self, landing: Landing, batch: str, loaded: Loaded | None) -> None:
        """Move a loaded landing into the archive."""
        for folder in landing.folders:
            if (marker := f"{landing.id}.refused") in folder.files:
                self.store.delete(f"{folder.path}/{marker}")
                folder.files.remove(marker)
        self._move(landing, f"archive/{landing.as_of.date()}/{batch}", loaded)

    def note_loaded(self, landing: Landing, loaded: Loaded) -> None:
        """Update the load record of a batch that is already archived."""
        for extract, manifest in landing.manifests.items():
            home = landing.homes[extract]
            home.manifest = manifest.model_copy(update={"loaded": loaded})
            self._write_manifest(home.path, home.manifest)

    def postpone(self, landing: Landing) -> Landing:
        """Move a waiting landing to the next free microsecond, since load times must be unique."""
        as_of = landing.as_of
        while any(each.as_of == as_of for each in self._landings.values()):
            as_of += timedelta(microseconds=1)
        later = Landing(self.store, new_id(as_of))
        for extract, manifest in landing.manifests.items():
            path, parts = f"{self.name}/{extract}/landing/{later.id}", []
            for part in manifest.files:
                parts.append(
                    part.model_copy(update={"name": part.name.replace(landing.id, later.id)})
                )
                self.store.copy(
                    f"{landing.homes[extract].path}/{part.name}", f"{path}/{parts[-1].name}"
                )
            self._write_manifest(
                path, manifest.model_copy(update={"id": later.id, "as_of": as_of, "files": parts})
            )
            later.folders.append(Folder(path, [part.name for part in parts], datetime.now(UTC)))
        self._landings[later.id] = later
        self.remove(landing)
        return later

    def set_aside(self, landing: Landing) -> None:
        self._move(landing, f"refused/{landing.as_of.date()}/{landing.id}")

    def remove(self, landing: Landing) -> None:
        self._remove_folders(landing, landing.folders)

    def remove_extract(self, landing: Landing, extract: str) -> None:
        self._remove_folders(landing, [f for f in landing.folders if f.extract == extract])

    def _write_manifest(self, path: str, manifest: Manifest, *, replace: bool = True) -> None:
        content = manifest.model_dump_json(indent=2).encode()
        self.store.write(f"{path}/{MANIFEST}", content, replace=replace)

    def _add_marker(self, landing: Landing, marker: str, reason: str) -> None:
        name = f"{landing.id}.{marker}"
        for folder in landing.homes.values():
            self.store.write(f"{folder.path}/{name}", f"{reason}\n".encode())
            folder.files = sorted({*folder.files, name})

    def _move(self, landing: Landing, place: str, loaded: Loaded | None = None) -> None:
        moved, manifests = [], landing.manifests if loaded and landing.is_whole else {}
        for extract, home in landing.homes.items():
            path, manifest = f"{self.name}/{extract}/{place}", home.manifest
            for name in home.files if home.path != path else []:
                self.store.copy(f"{home.path}/{name}", f"{path}/{name}")
            if extract in manifests:
                manifest = manifests[extract].model_copy(update={"loaded": loaded, "came": None})
                self._write_manifest(path, manifest)
            elif home.path != path:
                self.store.copy(f"{home.path}/{MANIFEST}", f"{path}/{MANIFEST}")
            moved.append(Folder(path, list(home.files), datetime.now(UTC), manifest))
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
        """The landings by ID, listed on first use.

        Python 3.11's cached_property has one lock for all instances, so it would list only one
        table at a time.
        """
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


def _is_ours(file: StoredFile) -> bool:
    is_named = file.name == MANIFEST or _OUR_FILE.fullmatch(file.name)
    return bool((is_named and _OUR_FOLDER.fullmatch(file.folder)) or _ERASURE.fullmatch(file.key))


def _in_order(landings: Iterable[Landing]) -> list[Landing]:
    """Sort landings by their as-of time, and then by when they arrived."""
    found = list(landings)
    times = Counter(landing.as_of for landing in found)

    def order(landing: Landing) -> tuple[datetime, bool, datetime]:
        # An erasure rewrites the manifest, which then holds the original arrival time. Read it only
        # to break a tie.
        came = landing.came if times[landing.as_of] > 1 else landing.as_of
        return landing.as_of, any(f.is_latest and f.published for f in landing.folders), came

    return sorted(found, key=order)
