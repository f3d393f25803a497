"""Snowflake, Redshift and Synapse through their own drivers: a stand-in, or a real account.

Tests write PostgreSQL's SQL with the schemas raw and ods. Here that becomes the warehouse's own
SQL, in scratch schemas that `drop` removes.
"""

import re
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

from dbt.adapters.contracts.connection import Connection
from dbt.adapters.factory import get_adapter_class_by_name, load_plugin

from support.warehouses import Warehouse, quoted

SCHEMAS = re.compile(
    r"""\b(?:raw|ods)(?:_vault)?(?=\.)|(?:(?<=schema: )|(?<=schema )|(?<=name: ))(?:raw|ods)\b"""
    r"|(?<=schema: )ods_vault\b",
    re.I,
)


@contextmanager
def standin(name, postgres_port):
    """Yields the profile of a stand-in on loopback."""
    command = [sys.executable, "-m", "standins", name, str(postgres_port)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE
    ) as process:
        try:
            port = process.stdout.readline()
            if not port:
                raise RuntimeError(f"The {name} stand-in did not start. Run: make test-all")
            yield {
                "type": name,
                "database": name,
                "user": "postgres",
                "password": "dummy",
                **CLOUDS[name].address(int(port)),
            }
        finally:
            process.kill()


class Cloud(Warehouse):
    def __init__(self, profile, rendered):
        """`rendered` is `profile` with its env_var calls resolved, so it is never saved."""
        self._profile, self._rendered = profile, rendered
        self.prefix = f"elt_test_{uuid.uuid4().hex[:8]}_"
        self._handle = None

    def profile(self):
        return self._profile

    def connect(self):
        """A connection of the vendor's driver, opened as the adapter opens it."""
        credentials = load_plugin(self.name)
        settings = {k: v for k, v in self._rendered.items() if k not in ("type", "threads")}
        settings = credentials.translate_aliases({**settings, "schema": f"{self.prefix}ods"})
        connection = Connection(self.name, "tests", credentials=credentials.from_dict(settings))
        return get_adapter_class_by_name(self.name).ConnectionManager.open(connection).handle

    def send(self, sql):
        """Runs the warehouse's own SQL. Returns the names of the columns, and the rows."""
        self._handle = self._handle or self.connect()
        cursor = self._handle.cursor()
        cursor.execute(self.localize(sql))
        if not cursor.description:
            return [], []
        rows = [tuple(map(self._unprefixed, row)) for row in cursor.fetchall()]
        return [self.test_name(column[0]) for column in cursor.description], rows

    def localize(self, text):
        return SCHEMAS.sub(lambda match: self.prefix + match[0], text)

    def _unprefixed(self, value):
        return value.replace(self.prefix, "") if isinstance(value, str) else value

    def own_name(self, name):
        return name

    def translate(self, sql):
        from support.translation import translate  # make test has no sqlglot

        return translate(self.localize(sql), self)

    def execute(self, sql):
        for statement in self.translate(sql):
            self.send(statement)

    def rows(self, sql):
        (statement,) = self.translate(sql)
        return self.send(statement)[1]

    def execute_native(self, statements):
        for statement in statements:
            self.send(statement)

    def texts(self, rows):
        """Converts the values to text in Python, since a warehouse's own text may be inexact."""
        return [
            (id, v if v is None else str(v)) for id, v in self.send(f"select id, v from {rows}")[1]
        ]

    def read_table(self, schema, name):
        return self.send(f"select * from {schema}.{quoted(self.own_name(name))}")

    def read_tables(self, schema, names):
        return [self.read_table(schema, name) for name in names]

    def _listing(self, schema):
        sql = (
            "select TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.TABLES"
            f" where lower(TABLE_SCHEMA) like '{self.prefix}{schema}'"
        )
        return self.send(sql)[1]

    def tables(self, schema):
        """Leaves out the lock tables, which are expected to remain after a load."""
        names = (self.test_name(name) for name, _ in self._listing(schema))
        return sorted(name for name in names if not re.fullmatch("_elt_.*_lock", name))

    def columns(self, schema, table):
        return self.read_table(schema, table)[0]

    def set_zone(self, zone):
        """Does nothing: a stand-in varies its sessions' zones, and an account is left alone."""

    def drop(self):
        for schema in ("ods_vault", "ods", "raw"):
            self.drop_schema(self.prefix + schema)
        self.disconnect()

    def disconnect(self):
        self._handle.close()
        self._handle = None

    def drop_schema(self, schema):
        self.send(f"drop schema if exists {schema} cascade")


class Snowflake(Cloud):
    name = dialect = "snowflake"

    @staticmethod
    def address(port):
        return {
            "account": "standin",
            "host": "127.0.0.1",
            "port": port,
            "protocol": "http",
            "insecure_mode": True,
            "platform_detection_timeout_seconds": 0.0,
            "connect_retries": 0,
        }

    def own_name(self, name):
        """Swaps all-lower and all-upper names, since Snowflake folds the opposite way."""
        return name.swapcase() if re.fullmatch("[a-z_0-9]+|[A-Z_0-9]+", name) else name

    test_name = own_name
    fold = staticmethod(str.lower)


class Redshift(Cloud):
    name = dialect = "redshift"
    fold = staticmethod(str.lower)

    def send(self, sql):
        """Adds a unique comment, or the driver could reuse a plan from before a DDL change."""
        return super().send(f"{sql} -- {uuid.uuid4()}")

    @staticmethod
    def address(port):
        return {"host": "127.0.0.1", "port": port, "sslmode": "disable", "region": "us-east-1"}


class Synapse(Cloud):
    name, dialect = "synapse", "tsql"
    table_options = " with (distribution = round_robin, heap)"

    @staticmethod
    def address(port):
        return {"driver": "stand-in", "host": f"127.0.0.1,{port}", "authentication": "sql"}

    def drop_schema(self, schema):
        for name, kind in sorted(
            self._listing(schema.removeprefix(self.prefix)), key=lambda row: row[1] != "VIEW"
        ):
            self.send(f"drop {kind.removeprefix('BASE ')} if exists {schema}.{quoted(name)}")
        self.send(f"if schema_id('{schema}') is not null drop schema {schema}")


CLOUDS = {cloud.name: cloud for cloud in (Snowflake, Redshift, Synapse)}
