"""A proxy on loopback that records the HTTP requests that pass through it."""

import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class _Forwarder(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        with socket.create_connection(self.server.upstream) as server, suppress(ConnectionError):
            while True:
                ready = select.select([client, server], [], [])[0][0]
                if not (data := ready.recv(2**16)):
                    return
                if ready is client:
                    self.server.requests += re.findall(rb"([A-Z]+ /\S*) HTTP/1", data)
                (server if ready is client else client).sendall(data)


@contextmanager
def relay(url):
    """Yields a URL to use in place of `url`, and the list of request lines."""
    parts = urlsplit(url)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Forwarder) as server:
        server.daemon_threads = True
        server.upstream, server.requests = (parts.hostname, parts.port), []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{parts.path}", server.requests
        finally:
            server.shutdown()
