"""A MariaDB server, as a source."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress

import pymysql
from pymysql.constants import CLIENT

from support.warehouses import free_port


class Server:
    def __init__(self, port):
        self.port = port

    def connect(self, **options):
        return closing(pymysql.connect(host="127.0.0.1", port=self.port, user="root", **options))

    def execute(self, statements):
        with self.connect(autocommit=True, client_flag=CLIENT.MULTI_STATEMENTS) as connection:
            cursor = connection.cursor()
            cursor.execute(statements)
            while cursor.nextset():
                pass


@contextmanager
def mariadb_server():
    """A throwaway server on loopback, in a zone that is not UTC. Yields its Server."""
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        raise RuntimeError("MariaDB is not installed. Run: make test-all")
    with tempfile.TemporaryDirectory(prefix="elt-mariadb-") as folder:
        port = free_port()
        shared = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        shared += ["--user=root"] * (os.geteuid() == 0)
        subprocess.run(
            ["mariadb-install-db", *shared, "--skip-test-db"], check=True, capture_output=True
        )
        own = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        own += ["--skip-grant-tables", "--default-time-zone=+05:30", "--sql-mode="]
        with subprocess.Popen([program, *shared, *own], stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with suppress(pymysql.OperationalError):
                        Server(port).execute("select 1")
                        break
                    time.sleep(0.1)
                yield Server(port)
            finally:
                server.kill()
