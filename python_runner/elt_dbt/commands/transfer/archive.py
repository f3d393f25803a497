"""Reads an untrusted zip archive."""

import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from elt_dbt.commands.transfer.route import RECEIPTS
from elt_dbt.config import Transfer
from elt_dbt.errors import RefusedError
from elt_dbt.lake.storage.store import STREAM_BYTES
from elt_dbt.secrets import describe_error

_REMEDY = "Ask its sender for another archive, or leave it out with match."
_ENCRYPTED = 0x1
# zipfile expands the other methods without a bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNSOUND = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Archive:
    """Checks the archive's index on opening. A member that exceeds its declared size fails."""

    def __init__(self, file: IO[bytes], limits: Transfer) -> None:
        with _reading():
            self._zip = zipfile.ZipFile(file)
        entries = self._zip.infolist()
        self.members = [entry for entry in entries if not entry.filename.endswith(("/", "\\"))]
        _check_limits(self.members, limits)
        for member in self.members:
            if fault := _fault(member):
                raise RefusedError(f"Its member {member.filename} {fault}. {_REMEDY}")

    def chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        """zipfile stops at the declared size, so a longer member fails its checksum."""
        with _reading(), self._zip.open(member) as content:
            while chunk := content.read(STREAM_BYTES):
                yield chunk


def path_of(member: zipfile.ZipInfo) -> str:
    """Some Windows tools separate folders with backslashes."""
    return PurePosixPath(member.filename.replace("\\", "/")).as_posix()


def check_distinct(keys: list[str]) -> None:
    """No two members may share a name, nor may one be another's folder."""
    taken = {str(folder) for key in keys for folder in PurePosixPath(key).parents}
    for key in keys:
        if key in taken:
            raise RefusedError(f"Two of its members need the name {key}. {_REMEDY}")
        taken.add(key)


def _check_limits(members: list[zipfile.ZipInfo], limits: Transfer) -> None:
    if len(members) > limits.max_members:
        raise RefusedError(
            f"It has {len(members):,} members, and max_members is {limits.max_members:,}."
            " If you trust the archive, raise that setting."
        )
    if (size := sum(member.file_size for member in members)) > limits.max_unzipped_mb * 2**20:
        raise RefusedError(
            f"It unzips to {size / 2**20:,.1f} MB, and max_unzipped_mb is"
            f" {limits.max_unzipped_mb:,g}. If you trust the archive, raise that setting."
        )


def _fault(member: zipfile.ZipInfo) -> str | None:
    path = path_of(member)
    if re.match("/|[A-Za-z]:", path) or ".." in path.split("/"):
        return "would land outside the destination"
    if path.lower().split("/")[0] in (".", RECEIPTS) or re.search("[\x00-\x1f\x7f]", path):
        return "has a name that is reserved, or that stores do not take"
    if stat.S_IFMT(member.external_attr >> 16) == stat.S_IFLNK:
        return "is a symbolic link"
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted"
    if member.compress_type not in _METHODS:
        return "is compressed with a method other than deflate"
    return None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except _UNSOUND as error:
        cause = describe_error(error) or "it ends too early"
        raise RefusedError(f"It is not a sound zip archive: {cause}. {_REMEDY}") from None
