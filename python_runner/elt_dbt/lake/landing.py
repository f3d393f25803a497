"""A landing and its folders, as found by listing the lake."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import ValidationError

from elt_dbt.errors import EltError, RefusedError
from elt_dbt.lake.manifest import KEY_ONLY, MANIFEST, LandedColumn, Manifest, Part, time_of
from elt_dbt.lake.storage.store import Store
from elt_dbt.secrets import masked


class DamagedError(RefusedError):
    """A landing's files are missing or have changed since they were written."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault} Restore it, or extract the table again.")
        self.fault = masked(fault)


@dataclass
class Folder:
    """One extract's files in one folder. An interrupted move leaves an extract in two folders."""

    path: str  # <name>/<extract>/<state>/…
    files: list[str]  # without the manifest
    published: datetime | None  # when the manifest was written here, or None without one
    manifest: Manifest | None = None  # once it has been read

    @property
    def extract(self) -> str:
        return self.path.split("/")[1]

    @property
    def state(self) -> str:
        return self.path.split("/")[2]

    @property
    def is_latest(self) -> bool:
        return self.path.endswith("/landing/latest")


@dataclass
class Landing:
    store: Store
    id: str
    folders: list[Folder] = field(default_factory=list)

    @property
    def as_of(self) -> datetime:
        return time_of(self.id)

    @property
    def homes(self) -> dict[str, Folder]:
        """For each extract, the folder that has its manifest."""
        whole = sorted(filter(lambda f: f.published, self.folders), key=lambda f: f.is_latest)
        return {folder.extract: folder for folder in reversed(whole)}

    @property
    def came(self) -> datetime:
        """When the landing arrived in its current folders."""
        times = []
        for folder in self.folders:
            times.append(folder.published or self.as_of)
            with suppress(EltError):
                times[-1] = (folder.published and self.manifest_in(folder).came) or times[-1]
        return max(times)

    @property
    def is_finished(self) -> bool:
        return set(self.homes) == {folder.extract for folder in self.folders}

    @property
    def leftovers(self) -> list[Folder]:
        """The folders left by an interrupted run: an unfinished landing, or partial copies."""
        if not self.is_finished and any(folder.state == "landing" for folder in self.folders):
            return list(self.folders)
        return [f for f in self.folders if not f.published and f.extract in self.homes]

    def is_in(self, state: str) -> bool:
        return any(folder.published and folder.state == state for folder in self.folders)

    @property
    def was_refused(self) -> bool:
        return any(f"{self.id}.refused" in folder.files for folder in self.folders)

    @property
    def was_undone(self) -> bool:
        return any(f"{self.id}.undone" in folder.files for folder in self.folders)

    @property
    def place(self) -> str:
        folders = self.homes.values() or self.folders
        return " and ".join(sorted(self.store.show(folder.path) for folder in folders))

    @property
    def manifests(self) -> dict[str, Manifest]:
        manifests = {name: self.manifest_in(self.homes[name]) for name in sorted(self.homes)}
        if not manifests or any(set(m.extracts) != set(manifests) for m in manifests.values()):
            raise DamagedError(f"The landing in {self.place} lacks a {MANIFEST}.")
        return manifests

    @property
    def is_whole(self) -> bool:
        """Whether every extract has a valid manifest."""
        with suppress(RefusedError):
            return bool(self.manifests)
        return False

    @property
    def manifest(self) -> Manifest:
        """The first extract's manifest, for the fields that all extracts share."""
        return next(iter(self.manifests.values()))

    @property
    def label(self) -> Manifest | None:
        """Any readable manifest, or None.

        Unlike `manifest`, this works after an extract has expired, so it can always tell whose
        landing this is.
        """
        for home in self.homes.values():
            with suppress(RefusedError):
                return self.manifest_in(home)
        return None

    @property
    def notes(self) -> list[str]:
        return [note for manifest in self.manifests.values() for note in manifest.notes]

    @property
    def doubts(self) -> dict[str, str]:
        return {k: v for manifest in self.manifests.values() for k, v in manifest.doubts.items()}

    @property
    def rows(self) -> int:
        return sum(manifest.rows for manifest in self.manifests.values())

    @property
    def erased(self) -> int | None:
        """How many rows erasures have removed, or None if no erasure has changed the landing."""
        counts = [m.erased for m in self.manifests.values() if m.erased is not None]
        return sum(counts) if counts else None

    @property
    def blanked(self) -> set[str]:
        return {name for manifest in self.manifests.values() for name in manifest.blanked}

    @property
    def bare_keys(self) -> int:
        """The number of key-only rows, which `detect_deletes` lands."""
        marks = (column for column in self.columns if column.name == KEY_ONLY)
        return self.rows - next(marks).nulls if self.manifest.holds == "keys" else 0

    @property
    def columns(self) -> list[LandedColumn]:
        """The columns, which all extracts share, with their statistics combined."""
        return [
            LandedColumn(
                name=alike[0].name,
                type=alike[0].type,
                nulls=sum(column.nulls for column in alike),
                empties=sum(column.empties for column in alike),
                has_zero_byte=any(column.has_zero_byte for column in alike),
                longest=max(column.longest for column in alike),
            )
            for alike in zip(*(m.columns for m in self.manifests.values()), strict=True)
        ]

    def parts(self) -> Iterator[tuple[str, Part]]:
        """Yield each data file with its key in the store."""
        for name, manifest in self.manifests.items():
            folder = self.homes[name]
            for part in manifest.files:
                if part.name not in folder.files:
                    shown = self.store.show(f"{folder.path}/{part.name}")
                    raise DamagedError(f"{shown} is missing from its landing.")
                yield f"{folder.path}/{part.name}", part

    def faults(self) -> Iterator[str]:
        """Read every file, and describe each that is missing or altered.

        Extracts are checked separately, because retention may have removed some of them.
        """
        for extract in sorted({folder.extract for folder in self.folders}):
            if not (folder := self.homes.get(extract)):
                yield f"The batch of {extract} in {self.place} lacks its {MANIFEST}."
                continue
            try:
                parts = self.manifest_in(folder).files
            except DamagedError as error:
                yield error.fault
                continue
            for part in parts:
                key = f"{folder.path}/{part.name}"
                if part.name not in folder.files:
                    yield f"{self.store.show(key)} is missing."
                elif self.store.checksum(key) != part.sha256:
                    yield f"{self.store.show(key)} was altered after it landed."

    def manifest_in(self, folder: Folder) -> Manifest:
        key = f"{folder.path}/{MANIFEST}"
        manifest = folder.manifest = folder.manifest or read_manifest(self.store, key)
        listed = sum(part.rows for part in manifest.files)
        if manifest.id != self.id or not manifest.files or listed != manifest.rows:
            raise DamagedError(f"{self.store.show(key)} does not match its files.")
        return manifest


def read_manifest(store: Store, key: str) -> Manifest:
    try:
        return Manifest.model_validate_json(store.read(key))
    except ValidationError as invalid:
        if invalid.errors()[0]["loc"] == ("format_version",):
            raise EltError(f"A newer elt-dbt wrote {store.show(key)}. Upgrade elt-dbt.") from None
        raise DamagedError(f"{store.show(key)} is damaged.") from None
