"""Streams an object from S3 or Azure, and resumes a download that breaks.

obstore resumes only within `retry_timeout` of the download's start. That limit has to stay short,
because it also bounds the wait for a server that does not answer.
"""

from collections.abc import Iterator
from typing import Any

from obstore import exceptions

_BREAKS_IN_A_ROW = 3


class ChangedError(Exception):
    """The object changed after it was listed, or during the download."""


def chunks(store: Any, key: str, chunk_bytes: int, size: int | None = None) -> Iterator[Any]:
    """Yield chunks of a single version of the object, which must have `size` bytes if given."""
    answer = store.get(key)
    meta, done, breaks = answer.meta, 0, 0
    if size not in (None, meta["size"]):
        raise ChangedError
    while True:
        try:
            for chunk in answer.stream(chunk_bytes):
                done, breaks = done + len(chunk), 0
                yield chunk
            return
        except exceptions.GenericError:
            breaks += 1
            if done == meta["size"]:
                return
            if breaks == _BREAKS_IN_A_ROW or not meta["e_tag"]:
                raise
        answer = store.get(key, options={"range": {"offset": done}})
        if (answer.meta["e_tag"], answer.meta["size"]) != (meta["e_tag"], meta["size"]):
            raise ChangedError
