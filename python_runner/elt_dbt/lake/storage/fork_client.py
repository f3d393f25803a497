"""Lets a forked process use obstore, whose calls would otherwise hang.

A fork copies obstore's tokio runtime without its threads, and the runtime cannot be restarted. The
calls are therefore sent to a new process.
"""

import os
import pickle
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from elt_dbt.errors import StoreError
from elt_dbt.lake.storage import fork_server


class ForkClient:
    """A proxy for the methods that we call on an obstore store. `opener` creates the real store."""

    def __init__(self, opener: Callable[[], Any]) -> None:
        self._opener = pickle.dumps(opener)
        self._control, theirs = socket.socketpair()
        theirs.setblocking(True)  # override any default timeout of the host process
        path = os.pathsep.join(map(str, sys.path))
        with theirs, _explaining():
            server = subprocess.Popen(
                [sys.executable, "-P", fork_server.__file__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": path},
            )
        weakref.finalize(self, _stop, server, self._control, os.getpid())

    def head(self, key: str) -> Any:
        return self._call("head", key)

    def list_with_delimiter(self, folder: str | None) -> Any:
        return self._call("list_with_delimiter", folder)

    def list(self, folder: str, **options: Any) -> Iterator[Any]:
        return _answers(self._ask("list", folder, **options))

    def get(self, key: str, **options: Any) -> "_Download":
        answers = _answers(line := self._ask("get", key, **options))
        return _Download(next(answers), line, answers)

    def put(self, key: str, content: bytes | Path | Iterator[Any], **options: Any) -> None:
        if isinstance(content, bytes | Path):
            whole = content.absolute() if isinstance(content, Path) else content
            self._call("put", key, whole, **options)
        else:
            (_,) = _answers(self._ask("put_chunks", key, **options), content)

    def copy(self, key: str, to: str) -> None:
        self._call("copy", key, to)

    def delete(self, key: str) -> None:
        self._call("delete", key)

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        (answer,) = _answers(self._ask(method, *arguments, **options))
        return answer

    def _ask(self, method: str, *arguments: Any, **options: Any) -> Connection:
        """Send a call over its own pipe, so that threads and open streams never wait for others."""
        line, theirs = Pipe()
        with _explaining():
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            line.send((self._opener, method, arguments, options))
        return line


@dataclass(frozen=True)
class _Download:
    meta: dict[str, Any]
    line: Connection
    answers: Iterator[bytes]

    def stream(self, size: int) -> Iterator[bytes]:
        with _explaining():
            self.line.send(size)
        return self.answers


def _answers(line: Connection, chunks: Iterator[Any] | None = None) -> Iterator[Any]:
    with line:
        while True:
            with _explaining():
                kind, value = line.recv()
            if kind == "end":
                return
            if kind == "error":
                raise value
            if kind == "value":
                yield value
            elif chunks:
                _send_next(line, chunks)


def _send_next(line: Connection, chunks: Iterator[Any]) -> None:
    try:
        chunk = next(chunks, None)
    except Exception:
        with _explaining():
            line.send("abort")
            line.recv()  # wait until the uploaded parts are removed
        raise
    with _explaining():
        line.send(None if chunk is None else bytes(chunk))


def _stop(server: "subprocess.Popen[bytes]", control: socket.socket, owner: int) -> None:
    control.close()
    if os.getpid() == owner:
        server.kill()
        server.wait()


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise StoreError(
            "A forked process reaches S3 and Azure through a second Python process, which has"
            " ended or did not start. Run again, or start this one with spawn in place of fork."
        ) from None
