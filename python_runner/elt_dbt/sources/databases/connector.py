"""The connector for a source with a `url`."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from elt_dbt.config import Extract, Source
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.names import a_few_of_each, find_name
from elt_dbt.secrets import describe_error, keep_secret
from elt_dbt.sources.catalog import CatalogTable
from elt_dbt.sources.databases.instant import Instant, NoInstantError, Read
from elt_dbt.sources.databases.mysql import MySql
from elt_dbt.sources.databases.oracle import Oracle
from elt_dbt.sources.databases.postgres import Postgres
from elt_dbt.sources.databases.query import QueryReader, touching_select
from elt_dbt.sources.databases.sqlite import Sqlite
from elt_dbt.sources.databases.sqlserver import SqlServer
from elt_dbt.sources.databases.vendor import Vendor, reason_of
from elt_dbt.sources.reader import Connector, MissingTableError, Reader, SourceError

_VENDORS = {
    "postgresql": Postgres,
    "mysql": MySql,
    "mariadb": MySql,
    "sqlite": Sqlite,
    "mssql": SqlServer,
    "oracle": Oracle,
}
# The drivers that our extras install.
_DRIVERS = {
    "postgres": "postgresql+psycopg2",
    "postgresql": "postgresql+psycopg2",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
    "oracle": "oracle+oracledb",
}
_PACKAGES = {"psycopg2": "psycopg2-binary", "MySQLdb": "mysqlclient"}
_CHECK = "Check that it is up, and its url in elt.yml."
_CORRECT = "Correct that, in the source or in elt.yml, and run again."


class Database(Connector):
    def __init__(self, name: str, source: Source, root: Path) -> None:
        self._name, self._schema = name, source.schema_name
        url = _read_url(source.url or "", name)
        self.address = f"{url.host}:{url.port}/{url.database}/{source.schema_name}"
        self.vendor = _VENDORS.get(url.get_backend_name(), Vendor)()
        self._names: list[str] | None = None
        self._listing = threading.Lock()
        stated = source.consistent
        self._is_consistent = self.vendor.is_consistent if stated is None else stated
        self._instant: Instant | None = None
        self._no_instant: str | None = None  # why there is no snapshot, if one was wanted
        self._needs_instant, self._warnings = False, list[str]()
        try:
            self._engine = self.vendor.engine(url, root)
        except ModuleNotFoundError as error:
            package = _PACKAGES.get(error.name or "", error.name)
            raise ConfigError(
                f"The driver for source {name} is not installed. Run: pip install {package}"
            ) from None
        except ImportError as error:  # such as pyodbc without unixODBC
            raise ConfigError(
                f"The driver for source {name} cannot be loaded: {describe_error(error)}. Install"
                " the library that it needs."
            ) from None
        except (sa.exc.ArgumentError, ValueError, TypeError) as error:
            raise ConfigError(
                f"SQLAlchemy cannot use the url of source {name}: {describe_error(error)}. Correct"
                " it, or install that dialect."
            ) from None

    def catalog(self, warnings: list[str]) -> dict[str, CatalogTable]:
        with self.connection() as connection:
            names = self._table_names(connection)
            warnings += [f"{self._name}: {text}" for text in self.vendor.doubts(connection)]
            return self.vendor.catalog(connection, self._schema, names)

    @contextmanager
    def open(self, table: str, extract: Extract, when: datetime | None = None) -> Iterator[Reader]:
        with self._explaining(_CORRECT), ExitStack() as cleanup:
            connection = self._at_the_instant(table, extract, cleanup)
            if not connection:
                connection = cleanup.enter_context(self.connection())
                self._warn_of_no_instant()
            if not (read := self._read(table, extract, self._table_names(connection))):
                raise MissingTableError(f"table {extract.table or table}")
            self.use_schema(connection)
            reader = QueryReader(connection, self.vendor, self._schema, read.table, extract)
            yield cleanup.enter_context(closing(reader))

    @contextmanager
    def holding(self) -> Iterator[sa.Connection]:
        """Inside `one_instant`, yield the connection that holds the locks and the snapshot."""
        if not self._instant:
            raise self._not_at_one_instant(self._no_instant)
        with self._explaining(_CORRECT):
            yield self._instant.holder

    def listing(self, connection: sa.Connection) -> tuple[str, list[str]]:
        """Return the schema and its tables, as the catalog spells them."""
        names = self._table_names(connection)
        return self._schema or connection.dialect.default_schema_name or "", names

    @contextmanager
    def one_instant(
        self, reads: Sequence[tuple[str, Extract]], warnings: list[str], *, is_needed: bool = False
    ) -> Iterator[None]:
        self._warnings, self._needs_instant = warnings, is_needed
        with ExitStack() as cleanup:
            try:
                if is_needed or self._is_consistent:
                    self._instant = self._hold(reads, cleanup)
            except NoInstantError as error:
                self._no_instant = str(error)
            except Exception as error:  # if the error persists, each table reports it itself
                self._no_instant = f"the first attempt failed: {describe_error(error)}"
            try:
                yield
            finally:
                self._instant = self._no_instant = None

    def _hold(self, reads: Sequence[tuple[str, Extract]], cleanup: ExitStack) -> Instant:
        if not self.vendor.instant:
            raise NoInstantError("that needs PostgreSQL, MariaDB, MySQL or SQLite")
        with ExitStack() as attempt:
            holder = attempt.enter_context(self.connection())
            try:
                names = self._table_names(holder)
                found = list(filter(None, (self._read(*read, names) for read in reads)))
                instant = self.vendor.instant(holder, self._schema, self._start, self._joining)
                instant.hold(found)
                outsiders = instant.outsiders(found)
            except sa.exc.SQLAlchemyError as error:
                raise NoInstantError(f"the server said: {reason_of(error)}") from None
            cleanup.push(attempt.pop_all())
        start, end = f"{self._name}: ", ", so it is not read at the same instant as the others."
        self._warnings += a_few_of_each(("", f"{start}{text}{end}") for text in outsiders)
        return instant

    def _at_the_instant(
        self, table: str, extract: Extract, cleanup: ExitStack
    ) -> sa.Connection | None:
        if not self._instant:
            return None
        if not (read := self._read(table, extract, self._names or [])):
            raise MissingTableError(f"table {extract.table or table}")
        try:
            return cleanup.enter_context(self._instant.reading(read))
        except NoInstantError as error:
            if self._needs_instant:
                raise self._not_at_one_instant(error) from None
            self._no_instant = str(error)
            return None

    def _not_at_one_instant(self, why: object) -> SourceError:
        since = str(why).rstrip(".")
        return SourceError(
            f"Source {self._name} could not be read at one instant, since {since}. Run again."
        )

    def _warn_of_no_instant(self) -> None:
        if not (why := self._no_instant):
            return
        way = "" if self._needs_instant else " If that does not matter, set consistent: false."
        warning = f"{self._name}: Its tables were not all read at one instant, since {why}"
        with self._listing:
            if (warning := f"{warning.rstrip('.')}.{way}") not in self._warnings:
                self._warnings.append(warning)

    def _read(self, table: str, extract: Extract, names: list[str]) -> Read | None:
        """Describe what an extract reads, or return None if its table is missing."""
        name = None if extract.query else _listed(extract.table or table, names)
        if not name and not extract.query:
            return None
        return Read(name, touching_select(self.vendor, self._schema, name, extract))

    def _start(self, connection: sa.Connection) -> None:
        self.vendor.start(connection)
        self.use_schema(connection)

    def use_schema(self, connection: sa.Connection) -> None:
        if self._schema:
            self.vendor.use_schema(connection, self._schema)

    @contextmanager
    def _joining(self, first: Sequence[str]) -> Iterator[sa.Connection]:
        with self.connection(first) as connection:
            self.use_schema(connection)
            yield connection

    def _table_names(self, connection: sa.Connection) -> list[str]:
        with self._listing:
            if self._names is None:
                self._schema = self._schema and self._spelled_schema(connection, self._schema)
                self._names = self.vendor.table_names(connection, self._schema)
            return self._names

    def _spelled_schema(self, connection: sa.Connection, wanted: str) -> str:
        schemas = sa.inspect(connection).get_schema_names()
        if not (schema := _listed(wanted, schemas)):
            raise ConfigError(
                f"Source {self._name} names the schema {wanted}, which its database does not have."
                f" Correct schema in elt.yml.{did_you_mean(wanted, schemas)}"
            )
        return schema

    @contextmanager
    def connection(self, first: Sequence[str] = ()) -> Iterator[sa.Connection]:
        """Open a connection outside the snapshot. `first` runs before the session's settings."""
        with self._explaining(_CHECK), self._engine.connect() as connection:
            for statement in first:
                connection.exec_driver_sql(statement)
            self.vendor.start(connection)
            try:
                with self._explaining(_CORRECT):
                    yield connection
            finally:
                # Closing would first read the rest of an abandoned result.
                connection.invalidate()

    @contextmanager
    def _explaining(self, remedy: str) -> Iterator[None]:
        driver_errors = (sa.exc.SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error)
        try:
            yield
        except (*driver_errors, UnicodeError) as error:
            text = reason_of(error)
            raise SourceError(f"Source {self._name} could not be read: {text}. {remedy}") from None


def _listed(wanted: str, names: list[str]) -> str | None:
    """Return the name's object from the list, which records whether SQLAlchemy must quote it."""
    name = find_name(wanted, names)
    return names[names.index(name)] if name else None


def _read_url(text: str, source: str) -> sa.URL:
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise ConfigError(
            f"The url of source {source} is not a SQLAlchemy URL. Write it like"
            " postgresql://user:password@host/database, with %40 for an @ in the password."
        )
    keep_secret(url.password)
    for name, values in url.normalized_query.items():
        for value in values if re.search("(?i)pass|pwd|secret|token|key|odbc", name) else ():
            keep_secret(value)
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
