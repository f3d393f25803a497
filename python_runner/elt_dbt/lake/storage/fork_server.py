"""The process that executes a `ForkClient`'s calls. It is run by its path, to start quickly.

Its standard input is a socket, over which it receives another socket for each call.
"""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pickle import loads
from typing import Any


def main() -> None:
    # Stay alive after Ctrl+C, so the client can clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    control = socket.socket(fileno=0)
    while handles := socket.recv_fds(control, 1, 1)[1]:  # until the client has ended
        threading.Thread(target=_serve, args=[Connection(handles[0])], daemon=True).start()


def _serve(line: Connection) -> None:
    with suppress(EOFError, ConnectionError), line:  # the client abandoned the call
        opener, method, arguments, options = line.recv()
        try:
            for value in _call(_store(opener), method, arguments, options, line):
                line.send(("value", value))
            line.send(("end", None))
        except Exception as error:
            line.send(("error", error))


@cache
def _store(opener: bytes) -> Any:
    return loads(opener)()


def _call(store: Any, method: str, arguments: Any, options: Any, line: Connection) -> Iterator[Any]:
    if method == "get":
        answer = store.get(*arguments, **options)
        yield answer.meta
        yield from map(bytes, answer.stream(line.recv()))
    elif method == "list":
        yield from store.list(*arguments, **options)
    elif method == "put_chunks":
        yield store.put(*arguments, _pulled(line), **options)
    else:
        yield getattr(store, method)(*arguments, **options)


def _pulled(line: Connection) -> Iterator[bytes]:
    """Yield the chunks that the client sends. Raising makes put() abort the upload."""
    while True:
        line.send(("pull", None))
        if (chunk := line.recv()) is None:
            return
        if chunk == "abort":
            raise EOFError
        yield chunk


if __name__ == "__main__":
    main()
