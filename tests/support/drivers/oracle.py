"""A fake python-oracledb and Oracle. It converts values as the driver's converters.pyx does."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum

from support.drivers import engine
from support.drivers.engine import DatabaseError, in_utc, split_time, to_microseconds

DbType = Enum(
    "DbType",
    [
        f"DB_TYPE_{name}"
        for name in [
            "NUMBER",
            "BINARY_DOUBLE",
            "VARCHAR",
            "NVARCHAR",
            "CHAR",
            "NCHAR",
            "RAW",
            "CLOB",
            "NCLOB",
            "BLOB",
            "JSON",
            "DATE",
            "TIMESTAMP",
            "TIMESTAMP_TZ",
            "TIMESTAMP_LTZ",
            "INTERVAL_DS",
        ]
    ],
)
_KINDS = {
    "FLOAT": "NUMBER",
    "VARCHAR2": "VARCHAR",
    "VARCHAR2 IS JSON": "VARCHAR",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP_TZ",
    "TIMESTAMP WITH LOCAL TIME ZONE": "TIMESTAMP_LTZ",
    "INTERVAL DAY TO SECOND": "INTERVAL_DS",
}
_ALIASES = {
    "STRING": "VARCHAR",
    "DATETIME": "DATE",
    "NATIVE_FLOAT": "BINARY_DOUBLE",
    "FIXED_CHAR": "CHAR",
    "FIXED_NCHAR": "NCHAR",
    "NCHAR": "NVARCHAR",
    "LOB": "BLOB",
    **{name: name for name in ("NUMBER", "CLOB", "NCLOB", "BLOB", "TIMESTAMP")},
}
_CATALOG = """
    create table dual as select 'X' as dummy;
    create table all_users as select 'SHOP' as username;
    create table all_tables (owner, table_name, tablespace_name, iot_name, duration);
    create table all_views (owner, view_name);
    create table all_mviews (owner, mview_name);
    create table all_objects (owner, object_name, object_type, "temporary");
    create table all_tab_cols (owner, table_name, column_name, column_id, data_type,
        data_precision, data_scale, char_length default 9, data_length default 9,
        nullable default 'Y', data_default, virtual_column, default_on_null,
        hidden_column default 'NO');
    create table all_col_comments (owner, table_name, column_name, comments);
    create table all_tab_comments (owner, table_name, table_type, comments);
    create table all_mview_comments (owner, mview_name, comments);
    create table all_tab_identity_cols (owner, table_name, column_name, generation_type,
        identity_options);
    create table all_constraints (owner, table_name, constraint_name, constraint_type,
        search_condition, delete_rule, r_owner, r_constraint_name);
    create table all_cons_columns (owner, table_name, constraint_name, column_name, position);
    create table all_indexes (owner, index_name, table_owner, table_name, index_type, uniqueness,
        compression, prefix_length);
    create table all_ind_columns (index_owner, index_name, table_name, column_name,
        column_position, descend);
    create table all_ind_expressions (index_owner, index_name, column_position, column_expression);
"""


class Oracle(engine.Server):
    url = "oracle://shop:dummy@127.0.0.1/?service_name=shop"
    paramstyle, version = "named", "3.4.0"
    __version__ = version

    def __init__(self, folder):
        super().__init__(folder)
        self.execute(_CATALOG)
        self.names = {"SHOP"}
        vars(self).update(DbType.__members__)
        vars(self).update({own: DbType[f"DB_TYPE_{name}"] for own, name in _ALIASES.items()})

    def makedsn(self, *_, **__):
        return "fake"

    def connect(self, **_):
        return _Connection(self)

    def table(self, name, columns, *rows):
        """Creates a table whose first column is the primary key."""
        self.create(name, columns)
        self.insert(f'"{name}"', *rows)
        self.names |= {name, *columns}
        self.insert("all_tables", ("SHOP", name, "USERS", None, None))
        self.insert("all_objects", ("SHOP", name, "TABLE", "N"))
        for place, (column, type) in enumerate(columns.items()):
            precision, scale = _sizes(type)
            own = {"owner": "SHOP", "table_name": name, "column_name": column, "column_id": place}
            own["data_type"] = re.sub(r"\(.*\)| IS JSON", "", type)
            own["data_precision"] = precision or None
            self.insert("all_tab_cols", own | {"data_scale": None if scale == -127 else scale})
        self.insert("all_constraints", ("SHOP", name, f"PK_{name}", "P", *[None] * 4))
        self.insert("all_cons_columns", ("SHOP", name, f"PK_{name}", next(iter(columns)), 1))


class _Connection:
    version, max_identifier_length, outputtypehandler = "19.3.0.0.0", 128, None

    def __init__(self, server):
        self.server, self.database = server, server.open()
        self.zone = timezone(timedelta(hours=-8))  # the real driver uses the client's zone
        functions = {"sys_context": lambda *_: "SHOP", "sys_extract_utc": in_utc}
        functions |= {"to_char": self._to_char, "json_serialize": str}
        functions |= {"to_date": _to_date, "to_timestamp_tz": _to_timestamp_tz}
        for name, function in functions.items():
            self.database.create_function(name, -1, engine.strict(function))

    def cursor(self):
        return _Cursor(self)

    def rollback(self):
        pass

    def close(self):
        self.database.close()

    def local(self, text):
        """A TIMESTAMP WITH LOCAL TIME ZONE is stored here with a Z, and shown in this zone."""
        if not text.endswith("Z"):
            return text
        seconds, fraction = split_time(text)
        return f"{seconds.astimezone(self.zone).replace(tzinfo=None)}.{fraction}"

    def _to_char(self, text, pattern=None):
        if not pattern:
            return text
        assert re.fullmatch(r"S?YYYY-MM-DD HH24:MI:SS(\.FF9)?", pattern)
        sign = ("-" if text[0] == "-" else " ") * (pattern[0] == "S")
        seconds, fraction = split_time(self.local(text.lstrip("-")))
        return f"{sign}{seconds.replace(tzinfo=None)}" + f".{fraction}" * ("FF9" in pattern)


@dataclass
class _Variable:
    type: object
    outconverter: object


class _Cursor(engine.Cursor):
    outputtypehandler = None

    def var(self, type, size=0, arraysize=1, outconverter=None):
        return _Variable(type, outconverter)

    def run(self, statement, parameters):
        connection = self.connection
        if statement.startswith("alter session set"):
            if zone := re.search("time_zone = '(.+)'", statement):
                connection.zone = datetime.strptime(zone[1], "%z").tzinfo
            return []
        self._check_names(statement)
        select = statement.replace(" returning clob)", ")").replace(" MINUS ", " except ")
        columns = connection.server.describe(connection.database, select)
        self.description = [self._described(name, type, select) for name, type in columns]
        handler = self.outputtypehandler or connection.outputtypehandler
        fetches = [
            (type, handler(self, name, kind, size, precision or 0, scale or 0))
            for (_, type), (name, kind, _, size, precision, scale, _) in zip(
                columns, self.description, strict=True
            )
        ]
        bound = {name: _bound(value) for name, value in dict(parameters).items()}
        rows = connection.database.execute(select, bound).fetchall()
        return (tuple(map(self._fetch, row, fetches)) for row in rows)

    def _check_names(self, statement):
        """Checks the letter case of names, which SQLite ignores.

        Oracle folds a bare name to upper case, and keeps a quoted name as it is.
        """
        names = self.connection.server.names
        for quoted, bare in re.findall(r"""'[^']*'|"([^"]+)"|(\w+)""", statement):
            name = quoted or bare.upper()
            if name not in names and name.upper() in map(str.upper, names):
                raise DatabaseError(f'ORA-00904: "{name}": invalid identifier')

    def _described(self, name, type, select):
        is_exact = name in self.connection.server.names or f'"{name}"' in select
        kind = re.sub(r"\(.*?\)", "", type or "VARCHAR2")
        kind = DbType[f"DB_TYPE_{_KINDS.get(kind, kind)}"]
        return (name if is_exact else name.upper(), kind, None, 4000, *_sizes(type or ""), True)

    def _fetch(self, value, fetch):
        type, variable = fetch
        if value is None:
            return None
        if variable:
            value = _FETCHED_AS[variable.type](value)
            return variable.outconverter(value) if variable.outconverter else value
        if not type:
            return value
        if type.startswith(("NUMBER", "FLOAT")):
            return int(value) if _sizes(type)[1] == 0 else float(value)
        if type.startswith(("DATE", "TIMESTAMP")):
            return to_microseconds(self.connection.local(value)).replace(tzinfo=None)
        if type.endswith("JSON"):
            return json.loads(value)
        if type.endswith("LOB"):
            return object()  # a LOB locator, not the value
        return float(value) if type == "BINARY_DOUBLE" else value


_FETCHED_AS = {
    Decimal: Decimal,
    DbType.DB_TYPE_BINARY_DOUBLE: float,
    DbType.DB_TYPE_VARCHAR: str,
    DbType.DB_TYPE_NVARCHAR: str,
    DbType.DB_TYPE_RAW: bytes,
}


def _sizes(type):
    if sizes := re.fullmatch(r"NUMBER\((\d+),(-?\d+)\)", type):
        return int(sizes[1]), int(sizes[2])
    return {"NUMBER": (0, -127), "FLOAT": (126, -127)}.get(type, (None, None))


def _bound(value):
    """The driver sends a datetime as a DATE, without its fraction and offset."""
    return str(value.replace(microsecond=0, tzinfo=None)) if isinstance(value, datetime) else value


def _to_date(text, pattern):
    assert pattern == "YYYY-MM-DD HH24:MI:SS"
    return str(datetime.strptime(text, "%Y-%m-%d %H:%M:%S"))


def _to_timestamp_tz(text, pattern):
    assert pattern == "YYYY-MM-DD HH24:MI:SSTZH:TZM"
    return str(datetime.strptime(text, "%Y-%m-%d %H:%M:%S%z"))
