"""A webhook on loopback that records what it receives, and can misbehave in several ways."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "T0KEN-in-the-path"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Type"] == "application/json":
            server.received.append(json.loads(body))
        if server.answer == "hang":
            server.closing.wait()
        elif server.answer == "drip":
            self._drip()
        elif server.answer != "hang up":
            self.send_response(server.answer, self.path)  # a server may echo the secret
            self.send_header("Location", self.path)
            self.end_headers()

    def _drip(self):
        """Sends endless headers, just fast enough that no socket timeout fires."""
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.closing.wait(0.05):
                self.wfile.write(b".")

    def log_message(self, *_):
        pass


@contextmanager
def webhook_server():
    """Yields a server with a `url` and a list of the JSON that it has `received`.

    Set its `answer` to an HTTP status, "hang", "drip" or "hang up".
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/services/{TOKEN}"
        server.received, server.answer, server.closing = [], 200, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
