"""The PostgreSQL database behind a stand-in."""

import itertools
import re
import threading
from contextlib import closing, suppress
from pathlib import Path

import psycopg2

from standins.statement import quoted

# Sessions use these zones in turn, so that any dependence on the zone shows up.
ZONES = itertools.cycle(["America/Los_Angeles", "Asia/Kolkata"])
DESCRIBE = """
    select attname, trim('"' from format_type(atttypid, atttypmod)),
        attcollation::regcollation::text
    from pg_attribute
    where attrelid = %s::regclass and attnum > 0 and not attisdropped
    order by attnum
"""


class Engine:
    def __init__(self, port, name):
        self.port, self.database = port, name
        with closing(self.connect(database="postgres")) as connection:
            # In this encoding a varchar's length counts bytes, as Redshift's does.
            encoding = "sql_ascii" if name == "redshift" else "utf8"
            connection.cursor().execute(
                f"create database {name} template template0 encoding {encoding}"
            )
            connection.cursor().execute(f"alter database {name} set search_path = public, vendor")
        scripts = [name] if name == "snowflake" else ["trailing_spaces", name]
        with closing(self.connect()) as connection:
            for script in scripts:
                connection.cursor().execute(Path(__file__).with_name(f"{script}.sql").read_text())
        self._admin, self._lock, self._domains = self.connect(), threading.RLock(), set()
        self.views = LateBoundViews(self)

    def connect(self, zone="UTC", database=None):
        connection = psycopg2.connect(
            host="127.0.0.1",
            port=self.port,
            user="postgres",
            dbname=database or self.database,
            client_encoding="utf8",
            options=f"-c timezone={zone}",
        )
        connection.autocommit = True
        return connection

    def ask(self, sql, *parameters):
        """Runs a query outside any session's transaction."""
        with self._lock, self._admin.cursor() as cursor:
            cursor.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def domain(self, name, definition):
        """Creates a domain named after a vendor's type, so that the catalog reports that name."""
        with self._lock:
            if name not in self._domains:
                self.ask(f"create domain vendor.{quoted(name)} as {definition}")
                self._domains.add(name)
        return f"vendor.{quoted(name)}"


def describe(cursor, relation):
    """Each column's name, type and collation."""
    cursor.execute(DESCRIBE, [relation])
    return cursor.fetchall()


def describe_query(cursor, select):
    cursor.execute(f"create temporary view described as {select}")
    columns = describe(cursor, "described")
    cursor.execute("drop view described")
    return columns


class LateBoundViews:
    """Imitates views that do not block changes to their tables, as PostgreSQL's views would.

    The views are dropped before a change, and recreated as soon as that is possible.
    """

    def __init__(self, engine):
        self._engine, self._waiting, self._lock = engine, {}, threading.Lock()

    def around(self, relation, change):
        dependents = """
            with recursive views (id) as (
                select to_regclass(%s)::oid
                union
                select ev_class from views, pg_depend, pg_rewrite
                where refobjid = id and pg_rewrite.oid = objid
            )
            select id::regclass::text, pg_get_viewdef(id) from views offset 1
        """
        with self._lock:
            aside = self._engine.ask(dependents, relation)
            for name, _ in aside:
                self._engine.ask(f"drop view if exists {name} cascade")
        try:
            return change()
        finally:
            # Queue the views only after the change. Otherwise another session could recreate them
            # first, and block it.
            with self._lock:
                for name, definition in aside:
                    # Remove the casts that PostgreSQL added for the columns' old types.
                    self._waiting[name] = re.sub(r"(\(\w+\.\w+\))::\w+", r"\1", definition)
            self.restore()

    def restore(self):
        with self._lock:
            for name, definition in list(self._waiting.items()):
                with suppress(psycopg2.Error):
                    self._engine.ask(f"create view {name} as {definition}")
                    del self._waiting[name]
