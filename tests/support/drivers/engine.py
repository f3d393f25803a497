"""What both fakes share: SQLite holds the catalog and the rows, and runs the statements."""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

_TIME = re.compile(r"(.{19})(?:\.(\d+))? ?([-+]\d\d:\d\d|Z)?")


class Error(Exception):
    pass


class DatabaseError(Error):
    pass


class ProgrammingError(DatabaseError):
    pass


class InterfaceError(Error):
    pass


def split_time(text):
    """Splits a timestamp into a datetime of whole seconds and a nine-digit fraction."""
    seconds, fraction, offset = _TIME.fullmatch(text).groups("")
    return datetime.fromisoformat(seconds + offset), fraction.ljust(9, "0")


def in_utc(text):
    seconds, fraction = split_time(text)
    seconds = seconds.astimezone(UTC).replace(tzinfo=None) if seconds.tzinfo else seconds
    return f"{seconds}.{fraction}"


def to_microseconds(text):
    seconds, fraction = split_time(text)
    return seconds.replace(microsecond=int(fraction[:6]))


def strict(function):
    return lambda *values: None if None in values else function(*values)


def _by_value(*texts):
    one, other = (in_utc(text) if _TIME.fullmatch(text) else Decimal(text) for text in texts)
    return (one > other) - (one < other)


class Server:
    """A fake server, which the tests also put in sys.modules in place of the driver."""

    Error, DatabaseError = Error, DatabaseError
    ProgrammingError, InterfaceError = ProgrammingError, InterfaceError
    schemas = ()

    def __init__(self, folder):
        self._folder, self._types, self.sent = folder, [], []

    def open(self):
        database = sqlite3.connect(self._folder / "main.fake", isolation_level=None)
        for schema in self.schemas:
            database.execute(f"attach ? as {schema}", [str(self._folder / f"{schema}.fake")])
        for schema in ("main", *self.schemas):
            database.execute(f"pragma {schema}.synchronous = off")
        database.create_collation("by_value", _by_value)
        return database

    def execute(self, script):
        with closing(self.open()) as database:
            database.executescript(script)

    def insert(self, table, *rows):
        with closing(self.open()) as database:
            for row in rows:
                names = f"({', '.join(row)})" if isinstance(row, dict) else ""
                values = list(row.values()) if names else row
                marks = ", ".join("?" * len(row))
                database.execute(f"insert into {table} {names} values ({marks})", values)

    def create(self, table, columns):
        """Declares each column as text_<n>, where n is the index of its vendor type.

        SQLite keeps that name in a view, which is how `describe` finds a query's types.
        """
        definitions = []
        for name, type in columns.items():
            order = (
                "by_value" if re.match("(?i)datetime|date$|timestamp|number", type) else "binary"
            )
            definitions.append(f'"{name}" text_{len(self._types)} collate {order}')
            self._types.append(type)
        self.execute(f'create table "{table}" ({", ".join(definitions)})')

    def describe(self, database, select):
        """Each column's name and type. Expressions and catalog columns have the type None."""
        select = re.sub(r"('[^']*')|\?|:\w+", lambda match: match[1] or "null", select)
        # A CASE with one result has that result's type.
        select = re.sub(r"CASE WHEN (?:(?! THEN ).)+ THEN (\S+) END", r"\1", select)
        database.execute(f"create temp view described as {select}")
        try:
            columns = database.execute("pragma table_info(described)").fetchall()
        finally:
            database.execute("drop view described")
        return [
            (name, self._types[int(type[5:])] if type.startswith("text_") else None)
            for _, name, type, *_ in columns
        ]


class Cursor:
    """A subclass defines `run`, which sets the description and returns the rows."""

    description, rowcount, arraysize = None, -1, 100

    def __init__(self, connection):
        self.connection, self._rows = connection, iter(())

    def execute(self, statement, parameters=()):
        self.connection.server.sent.append(statement)
        self.description = None
        try:
            self._rows = iter(self.run(statement.strip(), parameters))
        except sqlite3.Error as error:
            raise ProgrammingError(str(error)) from None

    def fetchone(self):
        return next(self._rows, None)

    def fetchmany(self, size):
        return [row for _, row in zip(range(size), self._rows, strict=False)]

    def fetchall(self):
        return list(self._rows)

    def setinputsizes(self, *_, **__):
        pass

    def close(self):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass
