"""An object store on loopback that records requests, breaks downloads and delays copies.

moto and Azurite can do none of these.
"""

import hashlib
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message


class MockStore(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.objects, self.requests = {}, []
        self.cuts = []  # the next downloads break after this many bytes each
        self.after_cut = lambda: None
        self.copy_polls = 0  # the number of polls for which a copy stays pending
        self.pending = {}


@contextmanager
def mock_store():
    with MockStore() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        is_valid = super().parse_request()
        self.key, _, query = self.path.partition("?")
        self.server.requests.append(Request(self.command, self.key, query, self.headers))
        return is_valid

    def do_GET(self):
        if (content := self.server.objects.get(self.key)) is None:
            return self._answer(404)
        status, headers, size = 200, {"ETag": f'"{hashlib.md5(content).hexdigest()}"'}, len(content)
        if asked := self.headers["Range"]:
            start = int(asked.removeprefix("bytes=").partition("-")[0])
            status, content = 206, content[start:]
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self._answer(status, headers, len(content))
        if self.command != "HEAD":
            with suppress(ConnectionError):
                self.wfile.write(self._cut(content))
        return None

    def do_POST(self):
        """Answers a request for a token."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def do_HEAD(self):
        self._advance_copy()
        self.do_GET()

    def do_PUT(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.key.startswith("/latest/"):  # the answer on a machine without an IAM role
            return self._answer(404)
        self.server.objects[self.key] = content
        if source := self.headers["x-ms-copy-source"]:
            # Azure "creates a committed blob of zero length before returning".
            self.server.pending[self.key] = urlsplit(source).path, self.server.copy_polls
            return self._answer(202, {"x-ms-copy-status": "pending"})
        return self._answer(201, {"ETag": '"new"'})

    def log_message(self, *_):
        pass

    def _advance_copy(self):
        """Advances a pending copy. If its source is gone, the copy fails and stays empty."""
        if self.key in self.server.pending:
            source, polls = self.server.pending.pop(self.key)
            if polls:
                self.server.pending[self.key] = source, polls - 1
            else:
                self.server.objects[self.key] = self.server.objects.get(source, b"")

    def _cut(self, content):
        if not self.server.cuts:
            return content
        self.server.after_cut()
        return content[: self.server.cuts.pop(0)]

    def _answer(self, status, headers=None, length=0):
        self.send_response(status)
        modified = "Mon, 01 Jan 2024 00:00:00 GMT"
        headers = {"Content-Length": length, "Last-Modified": modified, **(headers or {})}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
