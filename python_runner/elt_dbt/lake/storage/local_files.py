"""Lists, reads and creates the files of a local folder that others also write to.

obstore does not serve here. It hides names that end in #1, fails a whole listing on one odd name,
and creates a file exclusively only from memory.
"""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from elt_dbt.names import digest

_PARTIAL = re.compile(r"\.elt-dbt-([0-9a-f]{8})-[0-9a-f]{32}\.partial")


class ChangedError(Exception):
    """A file is no longer what its listing said."""


def list_files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # it has just been moved
                if entry.is_file() and not _PARTIAL.fullmatch(entry.name):
                    yield entry.name, entry.stat()


def read(path: Path, size: int, chunk_bytes: int) -> Iterator[bytes]:
    """Raises in place of ending if the file does not have `size`, or is written to meanwhile."""
    with path.open("rb") as file:
        opened = os.fstat(file.fileno())
        while True:
            chunk, now = file.read(chunk_bytes), os.fstat(file.fileno())
            if (now.st_size, now.st_mtime_ns) != (size, opened.st_mtime_ns):
                raise ChangedError
            if not chunk:
                return
            yield chunk


def create(path: Path, chunks: Iterable[bytes], staging: Path) -> None:
    """Fill a hidden file in `staging`, then link it: unlike a rename, that replaces nothing."""
    partial = staging / f".elt-dbt-{_mark(path)}-{uuid4().hex}.partial"
    try:
        with partial.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name without the content
        path.hardlink_to(partial)
    except FileNotFoundError:
        if path.exists():  # whoever was first has swept our file away
            raise FileExistsError(errno.EEXIST, "File exists") from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def sweep(staging: Path, created: Iterable[Path]) -> None:
    """Delete what killed writers left of files that now exist. Any other may still be in use."""
    marks = set(map(_mark, created))
    with suppress(OSError):
        for path in staging.iterdir():
            if (match := _PARTIAL.fullmatch(path.name)) and match[1] in marks:
                path.unlink()


def _mark(path: Path) -> str:
    return digest(ascii(str(path)))
