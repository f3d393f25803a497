"""The server for odbc/pyodbc.py. It receives pickled batches and returns their results."""

import pickle
import socketserver
from contextlib import closing, suppress

from standins.synapse.session import Session


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with closing(Session(self.server.engine)) as session, suppress(EOFError, OSError):
            while True:
                self.wfile.write(pickle.dumps(session.execute(pickle.load(self.rfile))))


def server(engine):
    listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    listener.engine, listener.daemon_threads = engine, True
    return listener
