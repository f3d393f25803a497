"""DuckDB and PostgreSQL behind one small interface. clouds.py has the other warehouses."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import ClassVar

import duckdb
import psycopg2


def literal(value):
    return "null" if value is None else "'" + str(value).replace("'", "''") + "'"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def table_sql(table, columns, rows):
    """Statements that leave `table` with just these columns and rows."""
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    insert = f"insert into {table} values {values};" if rows else ""
    return f"drop table if exists {table}; create table {table} ({columns}); {insert}"


class Warehouse:
    prefix = table_options = ""

    def hold(self):
        """Keeps the database open between dbt's calls in this process."""

    def release(self):
        """Closes the database, so that another process can open it."""

    def localize(self, text):
        """Rewrites the schema names raw and ods, on warehouses that use scratch schemas."""
        return text

    def test_name(self, name):
        """Converts a name from the warehouse's spelling to the tests' spelling."""
        return name

    def fold(self, text):
        """Lowers the text on warehouses that change the letter case of names."""
        return text

    def rows(self, sql):
        with self.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    def value(self, sql):
        ((value,),) = self.rows(sql)
        return value

    def execute(self, sql):
        with self.cursor() as cursor:
            cursor.execute(sql)

    def execute_native(self, statements):
        self.execute(";".join(statements))

    def texts(self, rows):
        """Each row's id, and its v as text."""
        return self.rows(f"select id, v::text from {rows}")

    def read_schema(self, schema, suffix=""):
        """The rows, as dicts, of each table whose name ends in `suffix`, a string or a tuple."""
        names = [name for name in self.tables(schema) if name.endswith(suffix)]
        return {
            name: [dict(zip(columns, row, strict=True)) for row in rows]
            for name, (columns, rows) in zip(names, self.read_tables(schema, names), strict=True)
        }

    def read_tables(self, schema, names):
        with self.cursor() as cursor:
            for name in names:
                cursor.execute(f"select * from {schema}.{quoted(name)}")
                yield [column[0] for column in cursor.description], cursor.fetchall()

    def tables(self, schema):
        sql = f"select table_name from information_schema.tables where table_schema = '{schema}'"
        return sorted(name for (name,) in self.rows(sql))

    def columns(self, schema, table):
        sql = (
            "select column_name from information_schema.columns"
            f" where table_schema = '{schema}' and table_name = '{table}' order by ordinal_position"
        )
        return [name for (name,) in self.rows(sql)]


class DuckDb(Warehouse):
    name = "duckdb"

    _held: ClassVar = {}  # kept open, since opening the file takes 30 ms

    def __init__(self, folder):
        self.path = str(folder / "warehouse.duckdb")
        self.zone = "UTC"

    def _connect(self):
        return duckdb.connect(self.path, config={"autoinstall_known_extensions": False})

    def hold(self):
        if self.path not in self._held:
            self.release()
            self._held[self.path] = self._connect()

    def release(self):
        while self._held:
            self._held.popitem()[1].close()

    @contextmanager
    def cursor(self):
        with self._connect() as connection:
            connection.execute("set timezone = 'UTC'")
            yield connection

    def profile(self):
        return {
            "type": "duckdb",
            "path": self.path,
            "config_options": {"autoinstall_known_extensions": False},
            "settings": {"TimeZone": self.zone},
        }

    def set_zone(self, zone):
        self.zone = zone

    def save(self):
        self.release()
        shutil.copy(self.path, f"{self.path}.saved")

    def restore(self):
        self.release()
        shutil.copy(f"{self.path}.saved", self.path)


class Postgres(Warehouse):
    name = "postgres"
    _numbers = itertools.count()

    def __init__(self, port):
        self.port, self.database = port, f"test_{next(self._numbers)}"
        self._administer(f"create database {self.database}")

    @contextmanager
    def cursor(self, database=None):
        login = {"host": "127.0.0.1", "port": self.port, "user": "postgres"}
        with closing(
            psycopg2.connect(dbname=database or self.database, options="-c timezone=UTC", **login)
        ) as connection:
            connection.autocommit = True
            yield connection.cursor()

    def profile(self):
        login = {"host": "127.0.0.1", "port": self.port, "user": "postgres", "password": "dummy"}
        return {"type": "postgres", "dbname": self.database, **login}

    def set_zone(self, zone):
        self.execute(f"alter database {self.database} set timezone = '{zone}'")

    def save(self):
        self._administer(f"drop database if exists {self.database}_saved")
        self._administer(f"create database {self.database}_saved template {self.database}")

    def restore(self):
        self._administer(f"drop database {self.database}")
        self._administer(f"create database {self.database} template {self.database}_saved")

    def _administer(self, sql):
        with self.cursor("postgres") as cursor:
            cursor.execute(sql)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@cache
def find_initdb():
    """The path of initdb, which Debian keeps off the PATH, or None if it is not installed."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1] if found else shutil.which("initdb")


@contextmanager
def postgres_server(*settings):
    """A throwaway server on loopback. Yields its port."""
    if not find_initdb():
        raise RuntimeError("PostgreSQL is not installed. Run: make test-all")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root
    with tempfile.TemporaryDirectory(prefix="elt-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(find_initdb()).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        options = [
            f"port={port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *settings,
        ]
        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", " ".join(f"-c {option}" for option in options))
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
