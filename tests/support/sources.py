"""Sources outside the warehouse, and what the tests read of the lake."""

import io
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pymysql
from pyarrow import parquet
from pymysql.constants import CLIENT

from elt_dbt.lake.storage import open_store
from support.warehouses import free_port


@contextmanager
def mariadb_server():
    """A throwaway server on loopback, in a zone that is not UTC. Yields its port."""
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        raise RuntimeError("MariaDB is not installed. Run: sudo apt-get install mariadb-server")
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
                        mariadb_execute(port, "select 1")
                        break
                    time.sleep(0.1)
                yield port
            finally:
                server.kill()


def mariadb_execute(port, statements):
    login = {"host": "127.0.0.1", "port": port, "user": "root", "autocommit": True}
    with closing(pymysql.connect(**login, client_flag=CLIENT.MULTI_STATEMENTS)) as connection:
        cursor = connection.cursor()
        cursor.execute(statements)
        while cursor.nextset():
            pass


def postgres_url(database):
    return f"postgresql://postgres:dummy@127.0.0.1:{database.port}/{database.database}"


def put(sandbox, files):
    for name, content in files.items():
        path = sandbox.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def parquet_bytes(table, **options):
    parquet.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def discover(sandbox, lake=None, **source):
    """Discovers the source `s`, and returns its tables by their own names."""
    sandbox.write("elt.yml", {"sources": {"s": source}, "lake": lake})
    return {table.table: table for table in sandbox.project.discover().tables}


class LakeView:
    def __init__(self, sandbox, url="lake"):
        self.store = open_store(url, {}, sandbox.root, "the lake")

    def keys(self, table, state=""):
        keys = (file.key for file in self.store.files_below(f"s_{table}"))
        return sorted(key for key in keys if key.split("/")[2].startswith(state))

    def manifests(self, table, state=""):
        """By their folders, oldest first."""
        found = {
            str(Path(key).parent): json.loads(self.store.read(key))
            for key in self.keys(table, state)
            if key.endswith("manifest.json")
        }
        return dict(sorted(found.items(), key=lambda item: item[1]["id"]))

    def newest(self, table):
        """The types and the rows of a table's newest landing."""
        folder, manifest = self.manifests(table).popitem()
        parts = (self.store.read(f"{folder}/{part['name']}") for part in manifest["files"])
        rows = [row for part in parts for row in parquet.read_table(io.BytesIO(part)).to_pylist()]
        return {column["name"]: column["type"] for column in manifest["columns"]}, rows
