"""A fake pyodbc and SQL Server. It converts values as pyodbc's src/getdata.cpp does."""

import re
import struct
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from support.drivers import engine
from support.drivers.engine import ProgrammingError, in_utc, split_time, to_microseconds

_CLR = ("geography", "geometry", "hierarchyid")
_CATALOG = """
    create table information_schema.schemata as select 'dbo' as schema_name;
    create table information_schema.tables (table_schema, table_name, table_type);
    create table sys.databases as select 'shop' as name, 0 as is_read_only,
        0 as is_read_committed_snapshot_on, 1 as snapshot_isolation_state;
    create table sys.system_views (name);
    create table sys.schemas as select 1 as schema_id, 'dbo' as name;
    create table sys.objects (object_id, name, schema_id, type);
    create table sys.types (name, user_type_id, system_type_id);
    create table sys.columns (object_id, column_id, name, user_type_id, precision, scale,
        max_length default 20, is_nullable default 1, collation_name, default_object_id);
    create table sys.default_constraints (object_id, parent_column_id, definition);
    create table sys.computed_columns (object_id, column_id, definition, is_persisted);
    create table sys.identity_columns (object_id, column_id, is_identity, seed_value,
        increment_value);
    create table sys.extended_properties (class, name, major_id, minor_id, value);
    create table sys.key_constraints (parent_object_id, name, type, unique_index_id);
    create table sys.indexes (object_id, index_id, name, type, is_primary_key, is_unique,
        filter_definition);
    create table sys.index_columns (object_id, index_id, column_id, key_ordinal,
        is_included_column);
"""
_RESPELLINGS = {
    r"CAST\(SERVERPROPERTY.*": "'16.0.1000.6'",
    r"WITH \(READPAST\)": "",
    r"\bN'": "'",
    r"convert\(varchar\((\d+)\),": r"convert(\1,",
    r"CAST\(((?:[^()]|\([^()]*\))+?) AS (DATETIME\w+|\w+\(max\)|NVARCHAR\(4000\))\)": (
        r"cast_as(\1, '\2')"
    ),
}


class SqlServer(engine.Server):
    url = "mssql://me:dummy@127.0.0.1/shop?driver=Fake"
    schemas = ("sys", "information_schema")
    paramstyle, version, Cursor = "qmark", "5.3.0", engine.Cursor
    SQL_VARCHAR, SQL_WVARCHAR, SQL_DECIMAL = 12, -9, 3
    STRING, NUMBER, DATETIME, BINARY = str, float, datetime, bytearray

    def __init__(self, folder):
        super().__init__(folder)
        self.execute(_CATALOG)
        self.denied = set()  # the columns that the user may not select
        self.remote = set()  # views over a database that forbids snapshot isolation
        self.levels = []  # the isolation level of each read of rows
        self._count = 0

    def connect(self, _):
        return _Connection(self)

    def table(self, name, columns, *rows):
        """Creates a table whose first column is the primary key."""
        self.create(name, columns)
        self.insert(f'"{name}"', *rows)
        table = self._count = self._count + 1
        self.insert("information_schema.tables", ("dbo", name, "BASE TABLE"))
        self.insert("sys.objects", (table, name, 1, "U"))
        for place, (column, type) in enumerate(columns.items(), 1):
            kind, *sizes = re.findall(r"\w+", type)
            precision, scale = map(int, sizes) if kind == "decimal" else (53, 0)
            own = {"object_id": table, "column_id": place, "name": column}
            own |= {"user_type_id": table * 100 + place, "precision": precision, "scale": scale}
            self.insert("sys.columns", own)
            self.insert("sys.types", (kind, own["user_type_id"], own["user_type_id"]))
        self.insert("sys.key_constraints", (table, f"pk_{name}", "PK", 1))
        self.insert("sys.indexes", (table, 1, f"pk_{name}", 1, 1, 1, None))
        self.insert("sys.index_columns", (table, 1, 1, 1, 0))


class _Connection:
    def __init__(self, server):
        self.server, self.database, self.converters = server, server.open(), {}
        self.level, self.started_in = "read committed", None
        functions = {"schema_name": lambda: "dbo", "db_name": lambda: "shop"}
        functions |= {"convert": _convert, "cast_as": _cast, "switchoffset": _switch_offset}
        for name, function in functions.items():
            self.database.create_function(name, -1, engine.strict(function))

    def cursor(self):
        return _Cursor(self)

    def add_output_converter(self, type, function):
        self.converters[type] = function

    def rollback(self):
        self.started_in = None

    def close(self):
        self.database.close()


class _Cursor(engine.Cursor):
    def run(self, statement, parameters):
        connection = self.connection
        if level := re.fullmatch("set transaction isolation level (.+)", statement):
            connection.level = level[1]
            return []
        connection.started_in = connection.started_in or connection.level
        if connection.level == "snapshot" != connection.started_in:
            raise ProgrammingError("42000", "The transaction did not start in snapshot. (3951)")
        if statement == "exec sp_describe_first_result_set ?":
            return self._describe_first_result_set(*parameters)
        if "fn_listextendedproperty" in statement:
            statement = "select 1"
        select, columns = self._compile(statement)
        if "_elt_0" in select:
            self._read_rows(select)
        self.description = [(name, str, None, 0, 0, 0, True) for name, _ in columns]
        rows = connection.database.execute(select, list(map(_bound, parameters))).fetchall()
        return (tuple(map(self._fetch, row, (type for _, type in columns))) for row in rows)

    def _compile(self, select):
        server = self.connection.server
        if re.search(r"(?i)\(\s*(--.*\s*)*;?with\b", select):
            raise ProgrammingError("42000", "Incorrect syntax near the keyword 'with'. (156)")
        for pattern, replacement in _RESPELLINGS.items():
            select = re.sub(pattern, replacement, select)
        columns = server.describe(self.connection.database, select)
        for name in server.denied:
            if name in dict(columns) or f"[{name}]" in select:
                raise ProgrammingError("42000", f"SELECT was denied on the column '{name}'. (230)")
        return select, columns

    def _describe_first_result_set(self, select):
        self.connection.server.sent.append(select)
        names = ("name", "system_type_id", "system_type_name", "user_type_name")
        self.description = [(name, str, None, 0, 0, 0, True) for name in names]
        return [
            (name, 240, None, type) if type in _CLR else (name, 0, type or "varchar(30)", None)
            for name, type in self._compile(select)[1]
        ]

    def _read_rows(self, select):
        server, level = self.connection.server, self.connection.level
        ((state,),) = self.connection.database.execute(
            "select snapshot_isolation_state from sys.databases"
        )
        if level == "snapshot" and (state != 1 or any(name in select for name in server.remote)):
            raise ProgrammingError("42000", "Snapshot isolation is not allowed. (3952)")
        server.levels.append(level)

    def _fetch(self, value, type):
        kind = (type or "").partition("(")[0]
        if kind in _CLR:
            raise ProgrammingError("ODBC SQL type -151 is not yet supported.", "HY106")
        if kind == "datetimeoffset" and value:
            moment, fraction = split_time(value)
            offset = divmod(int(moment.utcoffset().total_seconds()) // 60, 60)
            packed = struct.pack("<6hI2h", *moment.timetuple()[:6], int(fraction), *offset)
            return self.connection.converters[-155](packed)
        return _FETCHES[kind](value) if kind in _FETCHES and value is not None else value


def _to_milliseconds(text):
    """A datetime is stored and compared in 1/300 seconds, but fetched rounded to milliseconds."""
    seconds, fraction = split_time(text)
    return seconds + timedelta(milliseconds=round(int(fraction) / 10**6))


_FETCHES = {
    "int": int,
    "bigint": int,
    "bit": lambda text: text == "1",
    "float": float,
    "decimal": Decimal,
    "money": Decimal,
    "date": date.fromisoformat,
    "time": lambda text: time.fromisoformat(text[:15]),
    "datetime": _to_milliseconds,
    "datetime2": to_microseconds,
}


def _bound(value):
    """pyodbc sends a datetime as a datetime2, without its offset."""
    return str(value.replace(tzinfo=None)) if isinstance(value, datetime) else value


def _convert(length, text, style):
    assert style == 121
    return text[:length]


def _switch_offset(text, offset):
    assert offset == "+00:00"
    return f"{in_utc(text)[:27]} +00:00"


def _cast(value, type):
    if type == "DATETIME2":  # it has seven digits and no offset
        seconds, fraction = split_time(value)
        return f"{seconds.replace(tzinfo=None)}.{fraction[:7]}"
    return value
