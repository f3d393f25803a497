"""Records or replaces the statements that an adapter sends."""

import re
from contextlib import contextmanager
from importlib.util import find_spec

import pytest
from dbt.adapters.sql import SQLConnectionManager

READ = r"(select|with|describe|show|set (?!xact)|exec sp_describe)"
WORK = r"(if object_id[^\n]*)?(create|drop) [a-z ]*(table|view) [^(]*_elt_(work|described|source)"


def leaves_a_trace(sql):
    """False for a read, and for a statement about a temporary table."""
    return not re.match(rf"(?s)\s*(/\*.*?\*/\s*)?({READ}|{WORK})", sql)


def connection_managers():
    """Synapse's adapter, which make test does not install, has an add_query of its own."""
    yield SQLConnectionManager
    if find_spec("dbt.adapters.fabric"):
        from dbt.adapters.fabric import FabricConnectionManager

        yield FabricConnectionManager


@contextmanager
def intercepted(intercept):
    """Calls intercept(node name, SQL, connection) for each statement.

    If the call returns SQL, that is sent instead.
    """

    def wrap(real):
        def add_query(manager, sql, *arguments, **options):
            connection = manager.get_thread_connection()
            sql = intercept(connection.name.split(".")[-1], sql, connection) or sql
            return real(manager, sql, *arguments, **options)

        return add_query

    with pytest.MonkeyPatch.context() as patch:
        for manager in connection_managers():
            patch.setattr(manager, "add_query", wrap(manager.add_query))
        yield


@contextmanager
def recorded():
    """Yields a list that receives each statement, with its whitespace collapsed."""
    sent = []
    with intercepted(lambda _, sql, __: sent.append(" ".join(sql.split()))):
        yield sent
