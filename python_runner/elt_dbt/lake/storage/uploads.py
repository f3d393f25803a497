"""Streams a new object to S3 or Azure in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

PART_BYTES = 8 * 2**20

# S3 takes 10,000 parts and Azure 50,000. The margin is for content that gzip makes larger.
_MAX_PARTS = 9_000
_PARTS_AT_ONCE = 2


def create(store: Any, key: str, chunks: Iterable[bytes], about_bytes: int) -> None:
    """Create an object unless it exists. obstore's conditional write holds the whole object in
    memory, so it is used only for small ones.
    """
    rest = iter(chunks)
    head, size = deque[bytes](), 0
    while size <= PART_BYTES:
        if (chunk := next(rest, None)) is None:
            store.put(key, b"".join(head), mode="create")
            return
        head.append(chunk)
        size += len(chunk)
    # put() pulls from inside its event loop, where another call to obstore would panic.
    with ThreadPoolExecutor(1) as reader:
        content = _unless_taken(store, key, head, rest)
        store.put(
            key,
            iter(lambda: reader.submit(next, content, None).result(), None),
            chunk_size=part_bytes(about_bytes),
            max_concurrency=_PARTS_AT_ONCE,
        )


def part_bytes(total: int) -> int:
    return max(PART_BYTES, total // _MAX_PARTS)


def _unless_taken(
    store: Any, key: str, head: deque[bytes], rest: Iterator[bytes]
) -> Iterator[bytes]:
    """Yield the content, then check that the key is still free. Raising aborts the upload."""
    while head:
        yield head.popleft()
    yield from rest
    try:
        store.head(key)
    except FileNotFoundError:
        return
    raise FileExistsError("it already exists")
