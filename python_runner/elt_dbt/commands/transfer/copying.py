"""Copies one file to the destination, unzipping it if the transfer says so."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from zipfile import ZipInfo

from elt_dbt.commands.transfer.archive import Archive, check_distinct, path_of
from elt_dbt.commands.transfer.route import Route
from elt_dbt.errors import EltError, FileTakenError, RefusedError
from elt_dbt.lake.storage.store import StoredFile, checksum_of
from elt_dbt.secrets import describe_error

# Passes a file's chunks through, given their total size. It may raise to cancel the copy.
Watch = Callable[[Iterable[bytes], int], Iterator[bytes]]


def copy_file(route: Route, file: StoredFile, watch: Watch) -> list[str]:
    """Returns its keys at the destination. Raises FileTakenError if another writer was first."""
    chunks = watch(route.source.stream(file), file.bytes)
    if not route.unzips(file.name):
        key = route.key_for(file.name)
        route.destination.create(key, route.content_for(file.name, chunks), file.bytes)
        return [key]
    try:
        # An archive's index is at its end, so it cannot be read as a stream.
        with tempfile.TemporaryFile() as spool:
            spool.writelines(chunks)
            keys = _Unzipping(route, Archive(spool, route.settings), watch).run()
    except OSError as error:
        raise EltError(
            f"Cannot hold the archive in a temporary file: {describe_error(error)}. Point TMPDIR"
            " at a folder with room for it."
        ) from None
    route.destination.create(route.proof_for(file.name), [], 0)
    return keys


class _Unzipping:
    def __init__(self, route: Route, archive: Archive, watch: Watch) -> None:
        self._route, self._archive, self._watch = route, archive, watch

    def run(self) -> list[str]:
        """Every member is read once before any is written, so a refused archive leaves nothing."""
        members = self._archive.members
        keys = list(map(self._key, members))
        check_distinct(keys)
        for member in [each for each in members if not self._is_there(each)]:
            try:
                self._route.destination.create(
                    self._key(member), self._content(member), member.file_size
                )
            except FileTakenError:
                if not self._is_there(member):
                    raise self._clash(member) from None
        return keys

    def _is_there(self, member: ZipInfo) -> bool:
        """Whether an interrupted pass already wrote it. Another file of that name is a clash."""
        destination, key = self._route.destination, self._key(member)
        if not destination.encloses(key):
            raise RefusedError(
                f"A link on the way to {destination.show(key)} leads out of the destination."
                " Remove the link."
            )
        if not (there := destination.find(key)):
            deque(self._chunks(member), maxlen=0)  # reading it to the end verifies it
            return False
        stored = self._watch(destination.stream(there), there.bytes)
        if checksum_of(self._content(member)) != checksum_of(stored):
            raise self._clash(member)
        return True

    def _key(self, member: ZipInfo) -> str:
        return self._route.key_for(path_of(member))

    def _chunks(self, member: ZipInfo) -> Iterator[bytes]:
        return self._watch(self._archive.chunks(member), member.file_size)

    def _content(self, member: ZipInfo) -> Iterable[bytes]:
        return self._route.content_for(path_of(member), self._chunks(member))

    def _clash(self, member: ZipInfo) -> RefusedError:
        return RefusedError(
            f"{self._route.destination.show(self._key(member))} is already there, and differs from"
            " the member of that name. Move that file away, or leave the archive out with match."
        )
